"""A picture of a cycle over its cloud."""

from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from mpl_toolkits.mplot3d.art3d import Line3DCollection, Poly3DCollection

from .._utils import MatrixLike, check_points
from ..topology import Chain
from ._view import documents_axes, in_view


@documents_axes
def plot_cycle(X: MatrixLike, cycle: Chain, *, color: Any = "C1", ax: Axes | None = None) -> Axes:
    """Draw the edges or triangles of a cycle over the points.

    A new figure is 3-D for three columns or for triangles.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The rows given to :func:`~skmanifoldtopo.persistence`, or any embedding of them. With more
        columns than the axes have, they are projected on the principal axes of the cycle.
    cycle : Chain
        From :meth:`~skmanifoldtopo.Diagrams.cycle` or :meth:`~skmanifoldtopo.Diagrams.cocycle`.
    color : matplotlib colour, default="C1"
        The colour of the cycle.
    """
    points = check_points(X)
    if not isinstance(cycle, Chain):
        raise ValueError(f"cycle must be a Chain, as from diagrams.cycle(1); got {type(cycle)}.")
    if cycle.simplices.max() >= len(points):
        raise ValueError(
            f"The cycle touches row {cycle.simplices.max()}, but X has {len(points)} rows. Pass "
            "all the rows that the diagrams came from."
        )
    is_surface = cycle.simplices.shape[1] == 3
    if ax is None:
        is_solid = points.shape[1] == 3 or (is_surface and points.shape[1] > 3)
        ax = plt.figure().add_subplot(projection="3d" if is_solid else None)
    points = in_view(points, cycle.vertices, ax)
    ax.plot(*points.T, ".", color="0.6", markersize=3, zorder=1)
    corners = points[cycle.simplices]
    if is_surface:
        faces: Any = Poly3DCollection if ax.name == "3d" else PolyCollection
        shapes = faces(corners, facecolor=(color, 0.3), edgecolor=color, linewidth=0.5)
    else:
        lines: Any = Line3DCollection if ax.name == "3d" else LineCollection
        shapes = lines(corners, color=color, linewidth=2)
    ax.add_collection(shapes, autolim=False)
    ax.set_aspect("equal")
    return ax
