"""A picture of the bars behind a decision, on the sample itself."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from scipy import sparse

from .._utils import Array, MatrixLike, check_points
from ..topology import Explanation
from ._layout import graph_layout
from ._view import documents_axes, in_view


@documents_axes
def plot_explanation(
    explanation: Explanation, *, positions: MatrixLike = None, ax: Axes | None = None
) -> Axes:
    """Mark the points or pixels of each bar of an explanation on its sample, with its effect.

    Parameters
    ----------
    explanation : Explanation
        From :func:`~skmanifoldtopo.explain_bars`. In an image a bar is a line from its birth pixel
        to a cross at its death pixel; a volume is averaged along its first axis.
    positions : array-like of shape (n_points, n_features), default=None
        Where to draw the points of a cloud, the vertices of a graph or the rows of the fitted
        table, which has no default. More than two columns are projected on their principal axes.
    """
    kind, sample = explanation.input_type, explanation.sample
    if kind == "table" and positions is None:
        raise ValueError("These bars lie among the rows of a table. Pass positions=, the fitted X.")
    ax = plt.subplots()[1] if ax is None else ax
    if kind == "images":
        places = _draw_image(sample, [bar.points for bar in explanation.bars], ax)
    elif kind == "series":
        ax.plot(sample, color="0.6", linewidth=1)
        places = []
        for bar in explanation.bars:
            channel = int("".join(filter(str.isdigit, bar.view)) or 0)  # views name their channel
            places.append(np.column_stack([bar.points, sample[bar.points, channel]]))
    else:
        edges = np.column_stack(sparse.coo_array(sample).nonzero()) if kind == "graphs" else None
        if positions is None:
            positions = sample if edges is None else graph_layout(edges, np.shape(sample)[0])
        points = check_points(positions)
        points = in_view(points, np.arange(len(points)), ax)
        ax.plot(*points.T, ".", color="0.6", markersize=3)
        if edges is not None:
            ax.plot(*points[edges].T, color="0.8", linewidth=0.8, zorder=0)
        ax.set_aspect("equal")
        places = [points[bar.points] for bar in explanation.bars]
    for rank, (bar, points) in enumerate(zip(explanation.bars, places, strict=True)):
        is_path = kind == "images" or (kind in ("clouds", "table") and bar.degree < 2)
        is_loop = is_path and kind != "images" and bar.degree == 1
        label = f"{bar.effect:+.2g}  {bar.view} H{bar.degree}"
        style: dict[str, Any] = {"color": f"C{rank}", "zorder": 3 + 1 / (1 + rank)}
        path = np.vstack([points, points[:is_loop]])
        ax.plot(*path.T, "o-" if is_path else "o", markersize=4, label=label, **style)
        if kind == "images":
            ax.plot(*points[1:].T, "X", markersize=9, **style)
    if explanation.bars:
        ax.legend(title="Effect", loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    subject = "prediction" if explanation.target is None else f"{explanation.target}: score"
    ax.set_title(f"{subject} {explanation.score:.2g}", parse_math=False)
    return ax


def _draw_image(image: Array, pixels: list[Array], ax: Axes) -> list[Array]:
    """Show the image in grey, and return the places of the pixels on it."""
    has_colours_last = image.ndim == 3 and image.shape[2] <= 4
    ax.imshow(image.mean(2 if has_colours_last else 0) if image.ndim == 3 else image, cmap="gray")
    return [indices[:, :-3:-1] for indices in pixels]
