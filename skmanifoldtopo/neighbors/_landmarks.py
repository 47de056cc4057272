"""Farthest-point landmarks among rows."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from .._utils import Array, MatrixLike, densify_if_cheap, fill_missing, first_largest
from ._distances import EUCLIDEAN, PathMetric, pairwise_distances, safe_unit
from ._metric import refuse_graph


def farthest_points(
    X: MatrixLike, n_landmarks: int, *, metric: Any = "euclidean", start: int | None = None
) -> tuple[Array, Array]:
    """Choose landmarks one by one, each the row farthest from those before it.

    Returns their indices and the cover radius after each. There are fewer than ``n_landmarks`` if
    the distinct rows run out. The default ``start`` is :func:`outermost_row`.
    """
    refuse_graph(X, metric, "landmarks are chosen by their distances to all rows")
    X = densify_if_cheap(X)
    landmark = outermost_row(X, metric) if start is None else int(start)
    measure, unit = partial(pairwise_distances, metric=metric), 1.0
    if metric in EUCLIDEAN and not sparse.issparse(X):  # spares each step a copy of the rows
        measure, unit = partial(cdist), safe_unit(X)
        X = np.divide(X, unit, dtype=float, order="C")
    nearest, landmarks, radii = np.full(X.shape[0], np.inf), [], []
    for _ in range(n_landmarks):
        landmarks.append(landmark)
        np.minimum(nearest, measure(X[[landmark]], X)[0], out=nearest)
        nearest[landmark] = 0
        radii.append(nearest.max())
        if radii[-1] == 0:
            break
        landmark = int(first_largest(nearest))
    return np.array(landmarks), np.array(radii) * unit


def outermost_row(X: MatrixLike, metric: Any = "euclidean") -> int:
    """Return the row farthest from the mean, which no shift, rotation or shuffle changes."""
    if metric == "precomputed":
        remoteness = X.sum(axis=1)
    elif isinstance(metric, PathMetric):
        remoteness = metric.remoteness(X)
    else:
        X = fill_missing(X) if metric == "nan_euclidean" else X
        X = X if sparse.issparse(X) else X - X[0]
        remoteness = pairwise_distances(np.asarray(X.mean(axis=0)).reshape(1, -1), X)[0]
    return int(first_largest(remoteness))
