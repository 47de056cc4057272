"""Coordinates on the span of cluster centres, fitted on other rows than they describe."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from .._utils import Array, MatrixLike, check_points, check_real
from ..neighbors import NeighborIndex, unique_rows
from ._clusterer import centred, check_clusterer, cluster_means, fit_copy, is_kmeans, is_tame


@dataclass(frozen=True, eq=False)
class CenterProjection:
    """The result of :func:`project_on_centers`.

    Attributes
    ----------
    rows : ndarray of shape (n_shown,)
        The rows of the data that took no part in clustering.
    coordinates : ndarray of shape (n_shown, n_axes)
        Their coordinates, in the data's unit. The centres spread most along the first axis.
    labels : ndarray of shape (n_shown,)
        The nearest centre to each, which is the same in the span as in the whole space.
    centers : ndarray of shape (n_clusters, n_axes)
        The coordinates of the cluster means.
    """

    rows: Array
    coordinates: Array
    labels: Array
    centers: Array


def project_on_centers(
    X: MatrixLike, clusterer: Any, *, test_size: float = 0.5, random_state: Any = 0
) -> CenterProjection:
    """Cluster some of the rows, and project the others on the span of the cluster means.

    With many features, pure noise looks well separated along centres that were fitted to it. Rows
    that took no part in the fit look separated only if they are.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The rows. Copies of a row stay on one side of the split. A few wild rows, several times
        as far out as the rest, are left out.
    clusterer : estimator
        Anything with ``fit_predict``. A copy of it is fitted.
    test_size : float, default=0.5
        The share of distinct rows to project.
    random_state : int, RandomState or None, default=0
        Draws the split, and seeds the clusterer if it has no seed.

    Returns
    -------
    CenterProjection
        With at most ``n_clusters - 1`` axes.
    """
    check_clusterer(clusterer)
    test_size = check_real(test_size, "test_size", above=0, below=1)
    random_state = check_random_state(random_state)
    X = check_points(X, metric="euclidean")
    kept = np.flatnonzero(is_tame(X))
    X = X[kept]
    first, inverse = unique_rows(X)
    if len(first) < 3:
        raise ValueError(f"At least 3 distinct rows are needed; got {len(first)} sample(s).")
    n_shown = np.clip(round(test_size * len(first)), 1, len(first) - 2)
    is_shown = (random_state.permutation(len(first)) < n_shown)[inverse]
    fitted, shown = np.flatnonzero(~is_shown), np.flatnonzero(is_shown)
    fitted = fitted[np.argsort(inverse[fitted])]
    rows, scale = centred(X)
    given = rows if is_kmeans(clusterer) else X  # its squares would overflow in an extreme unit
    labels = fit_copy(clusterer, given[fitted], random_state.randint(2**31))[1]
    means = cluster_means(rows[fitted], labels)[0]
    if len(means) < 2:
        raise ValueError(
            f"The clusterer found {len(means)} cluster(s) in the {len(fitted)} rows that it was "
            "given, and a span needs two. Change its parameters or lower test_size."
        )
    middle = means.mean(axis=0)
    axes = np.linalg.svd(means - middle, full_matrices=False)[2][: len(means) - 1]
    axes *= np.where(axes @ (means[0] - middle) > 0, -1, 1)[:, None]
    centers, coordinates = (means - middle) @ axes.T, (rows[shown] - middle) @ axes.T
    nearest = NeighborIndex(centers).kneighbors(1, coordinates)[1][:, 0]
    return CenterProjection(kept[shown], coordinates * scale, nearest, centers * scale)
