"""Pictures of a report on a cloud's topology."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from .._utils import MatrixLike, check_points
from ..topology import TopologyReport
from ._view import documents_axes, in_view

_MOST_IN_LEGEND = 10


@documents_axes
def plot_topology(X: MatrixLike, report: TopologyReport, *, ax: Axes | None = None) -> Axes:
    """Draw the components and loops of a report over the points, and mark the outliers.

    Loops that were left out are dashed. A void's wall is most of its component, so voids show in
    the title and in :func:`plot_evidence` only. A new figure is 3-D for three columns or more.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The rows given to :func:`~skmanifoldtopo.infer_topology`, or any embedding of them. With
        more columns than the axes have, they are projected on their principal axes.
    report : TopologyReport
        From :func:`~skmanifoldtopo.infer_topology`.
    """
    points, names = check_points(X), _names(report)
    if report.sample.max() >= len(points):
        raise ValueError(
            f"The report covers row {report.sample.max()}, but X has {len(points)} rows. Pass all "
            "the rows that it came from."
        )
    if ax is None:
        ax = plt.figure().add_subplot(projection="3d" if points.shape[1] > 2 else None)
    points = in_view(points, report.sample, ax)
    for position, (name, bar) in enumerate(zip(names, report.bars, strict=True)):
        label = name if position < _MOST_IN_LEGEND else None
        style: dict[str, Any] = {"color": f"C{position}", "label": label}
        if bar.degree == 0 and bar.counted:
            ax.plot(*points[bar.points].T, ".", markersize=3, alpha=0.4, **style)
        elif bar.degree == 1:
            closed = np.append(bar.points, bar.points[0])
            ax.plot(*points[closed].T, "-" if bar.counted else "--", linewidth=2, **style)
    if len(report.outliers):
        ax.plot(*points[report.outliers].T, "x", color="0.3", markersize=4, label="set aside")
    ax.set(aspect="equal", title=_title(report))
    ax.locator_params(nbins=4)
    ax.legend(fontsize="small", loc="upper left", bbox_to_anchor=(1.08, 1))
    return ax


@documents_axes
def plot_evidence(report: TopologyReport, *, ax: Axes | None = None) -> Axes:
    """Draw the evidence for each bar of a report. A bar counts if it passes 1.

    Parameters
    ----------
    report : TopologyReport
        From :func:`~skmanifoldtopo.infer_topology`.
    """
    names = _names(report)
    ax = plt.subplots(layout="constrained")[1] if ax is None else ax
    colors = [f"C{row}" if bar.counted else "0.7" for row, bar in enumerate(report.bars)]
    ax.barh(names, [bar.evidence - 1 for bar in report.bars], left=1, height=0.6, color=colors)
    ax.axvline(1, color="black", linewidth=0.8)
    ax.set(xlim=(0.78, 1.27), ylim=(len(names) - 0.5, -0.5), title=_title(report))
    ax.set_xlabel("Evidence: left out below 1, counted above")
    return ax


def _names(report: TopologyReport) -> list[str]:
    if not isinstance(report, TopologyReport):
        raise ValueError(f"report must come from infer_topology; got {type(report)}.")
    degrees = [bar.degree for bar in report.bars]
    return [f"{bar.kind} {degrees[:i].count(bar.degree) + 1}" for i, bar in enumerate(report.bars)]


def _title(report: TopologyReport) -> str:
    return f"Betti numbers {report.betti}, confidence {report.confidence:.2f}"
