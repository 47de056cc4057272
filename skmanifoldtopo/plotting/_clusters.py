"""A picture of clusters that cannot be flattered by the fit."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from .._utils import MatrixLike
from ..cluster import project_on_centers
from ._view import documents_axes


@documents_axes
def plot_cluster_span(
    X: MatrixLike,
    clusterer: Any,
    *,
    test_size: float = 0.5,
    random_state: Any = 0,
    ax: Axes | None = None,
) -> Axes:
    """Cluster some of the rows, and draw the others on the span of the cluster means.

    Two centres span a line, which is drawn as a histogram. More are drawn on the plane in which
    they spread most. Colours give the nearest centre, so look for gaps, not for changes of colour.

    See Also
    --------
    skmanifoldtopo.cluster.project_on_centers : The coordinates that are drawn.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The rows.
    clusterer : estimator
        Anything with ``fit_predict``. A copy of it is fitted.
    test_size : float, default=0.5
        The share of rows to draw.
    random_state : int, RandomState or None, default=0
        Draws the split, and seeds the clusterer if it has no seed.
    """
    found = project_on_centers(X, clusterer, test_size=test_size, random_state=random_state)
    ax = plt.subplots()[1] if ax is None else ax
    colors = plt.colormaps["tab10"](np.arange(len(found.centers)) % 10)
    crosses: dict[str, Any] = {"marker": "X", "color": "black", "zorder": 3, "clip_on": False}
    if found.centers.shape[1] == 1:
        groups = [found.coordinates[found.labels == label, 0] for label in range(len(colors))]
        n_bins = int(np.clip(2 * len(found.rows) ** 0.5, 5, 60))
        ax.hist(groups, bins=n_bins, stacked=True, color=list(colors))
        ax.scatter(found.centers, np.zeros(len(colors)), **crosses)
        ax.set(xlabel="along the line of the centres", ylabel="rows")
    else:
        x, y = found.coordinates.T[:2]
        ax.scatter(x, y, s=10, c=colors[found.labels], linewidths=0)
        ax.scatter(*found.centers.T[:2], **crosses)
        ax.set(xlabel="first axis of the centres", ylabel="second axis", aspect="equal")
    ax.set_title(f"{len(found.rows):,} rows that took no part in clustering")
    return ax
