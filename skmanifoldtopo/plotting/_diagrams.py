"""Pictures of persistence diagrams."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from .._utils import Array, check_int, check_real
from ..topology import FILTRATIONS, as_degrees
from ._view import documents_axes

_MARKERS = "o^sDv"  # so that degrees differ without colour


@documents_axes
def plot_diagram(diagrams: Any, *, band: float | None = None, ax: Axes | None = None) -> Axes:
    """Draw each bar as the point (birth, death). Real features lie far above the diagonal.

    Parameters
    ----------
    diagrams : Diagrams or list of arrays
        The bars of each degree. Immortal ones are drawn on a dashed line at the top.
    band : float, default=None
        Shade the bars that live no longer than this, such as the width of a confidence band or
        twice a landmark ``error_bound``.
    """
    degrees = as_degrees(diagrams)
    band = None if band is None else check_real(band, "band", at_least=0)
    low, top = _extent(degrees)
    limits = np.array([low, top]) + 0.04 * (top - low) * np.array([-1, 1])
    ax = plt.subplots()[1] if ax is None else ax
    ax.plot(limits, limits, color="0.4", linewidth=0.8)
    for degree, bars in enumerate(degrees):
        marker = _MARKERS[degree % len(_MARKERS)]
        deaths = np.minimum(bars[:, 1], top)
        ax.scatter(bars[:, 0], deaths, s=20, marker=marker, alpha=0.8, **_style(degrees, degree))
    if band is not None:
        label = f"lifetime \N{LESS-THAN OR EQUAL TO} {band:.3g}"
        ax.fill_between(limits, limits, limits + band, color="0.88", zorder=0, label=label)
    if any(np.isinf(bars).any() for bars in degrees):
        ax.axhline(top, color="0.4", linewidth=0.8, linestyle="--", zorder=0.5, label="immortal")
    ax.set(xlim=limits, ylim=limits, aspect="equal")
    ax.set(xlabel=_label("Birth", diagrams), ylabel=_label("Death", diagrams))
    ax.legend(loc="lower right")
    return ax


@documents_axes
def plot_barcode(diagrams: Any, *, max_bars: int | None = 30, ax: Axes | None = None) -> Axes:
    """Draw each bar as a line from its birth to its death, the longest of each degree on top.

    Parameters
    ----------
    diagrams : Diagrams or list of arrays
        The bars of each degree. Immortal ones end in an arrow.
    max_bars : int or None, default=30
        Draw at most this many of each degree's longest bars; the legend counts the rest.
    """
    degrees = as_degrees(diagrams)
    max_bars = None if max_bars is None else check_int(max_bars, "max_bars")
    top, first_row = _extent(degrees)[1], 0
    ax = plt.subplots()[1] if ax is None else ax
    for degree, bars in enumerate(degrees):
        shown = bars[np.argsort(bars[:, 0] - bars[:, 1], kind="stable")[:max_bars]]
        rows, style = -first_row - np.arange(len(shown)), _style(degrees, degree)
        if len(shown) < len(bars):
            style["label"] += f" ({len(shown):,} of {len(bars):,})"
        ax.hlines(rows, shown[:, 0], np.minimum(shown[:, 1], top), linewidth=2, **style)
        immortal = rows[np.isinf(shown[:, 1])]
        ax.scatter(np.full(len(immortal), top), immortal, s=25, marker=">", color=style["color"])
        first_row += len(shown) + 2
    ax.set(xlabel=_label("Scale", diagrams), yticks=[])
    ax.legend(loc="lower left")
    return ax


@documents_axes
def plot_betti_curves(diagrams: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the number of bars alive at each scale, on an axis that is logarithmic above 5.

    Parameters
    ----------
    diagrams : Diagrams or list of arrays
        The bars of each degree.
    """
    degrees = as_degrees(diagrams)
    low, top = _extent(degrees)
    top = min(top, getattr(diagrams, "max_scale", np.inf))
    ax, highest = plt.subplots()[1] if ax is None else ax, 0
    for degree, bars in enumerate(degrees):
        scales = np.union1d(bars[np.isfinite(bars)], [low, top])
        born, dead = (np.searchsorted(ends, scales, side="right") for ends in np.sort(bars.T))
        ax.step(scales, born - dead, where="post", **_style(degrees, degree))
        highest = max(highest, (born - dead).max())
    if highest > 10:
        ax.set_yscale("symlog", linthresh=5)
        ticks = [0, 1, 2, 3, 4, 5, *10 ** np.arange(1, len(str(highest)))]
        ax.set_yticks(ticks, [f"{tick:,}" for tick in ticks])
        ax.set_ylim(-0.2, 1.3 * highest)
    else:
        ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel=_label("Scale", diagrams), ylabel="Betti number")
    ax.legend(loc="upper right")
    return ax


def _extent(degrees: Sequence[Array]) -> tuple[float, float]:
    """Return the least scale to show, and a scale past all finite ones that stands for infinity."""
    values = np.concatenate([[0.0], *(bars[np.isfinite(bars)] for bars in degrees)])
    return values.min(), values.max() + (0.08 * np.ptp(values) or 1.0)


def _style(degrees: Sequence[Array], degree: int) -> dict[str, Any]:
    # A bare array of bars does not say which degree it is.
    label = "bars" if isinstance(degrees, list) else f"$H_{{{degree}}}$"
    return {"color": f"C{degree}", "label": label}


def _label(name: str, diagrams: Any) -> str:
    filtration = FILTRATIONS.get(getattr(diagrams, "filtration", ""))
    return f"{name} ({filtration.scale})" if filtration else name
