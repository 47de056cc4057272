"""A picture of a nerve over its balls."""

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection

from .._utils import MatrixLike, check_points, check_real
from ..topology import nerve
from ._view import documents_axes


@documents_axes
def plot_nerve(X: MatrixLike, radius: float, *, ax: Axes | None = None) -> Axes:
    """Draw the discs round planar points, and the edges and triangles of their nerve.

    The title gives the Betti numbers of the union of the discs.

    Parameters
    ----------
    X : array-like of shape (n_samples, 2)
        The centres.
    radius : float
        The radius of each disc.
    """
    points, radius = check_points(X), check_real(radius, "radius", at_least=0)
    if points.shape[1] != 2:
        raise ValueError(
            f"plot_nerve draws points in the plane; got {points.shape[1]} coordinates. Project "
            "them first, for example with PCA(2), bearing in mind that this changes the nerve."
        )
    complex_ = nerve(points, radius)
    ax = plt.subplots()[1] if ax is None else ax
    # Opaque fills, so that a hole in the union or in the nerve shows however many pieces overlap.
    discs = EllipseCollection(
        2 * radius, 2 * radius, 0, units="xy", offsets=points, offset_transform=ax.transData
    )
    discs.set(facecolor="#dbe9f6", edgecolor="none")
    ax.add_collection(discs, autolim=False)
    ax.add_collection(PolyCollection(points[complex_.simplices(2)], color="#fdc692", linewidth=0))
    ax.add_collection(LineCollection(points[complex_.simplices(1)], color="#b5540b", linewidth=0.6))
    ax.scatter(points[:, 0], points[:, 1], s=8, color="black", zorder=3)
    ax.update_datalim([points.min(axis=0) - radius, points.max(axis=0) + radius])
    ax.autoscale_view()
    ax.set_aspect("equal")
    ax.set_title(f"radius {radius:.3g}: Betti numbers {complex_.betti_numbers(max_dim=1)}")
    return ax
