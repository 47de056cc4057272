"""Farthest-point landmarks among rows."""

from typing import Any

import numpy as np
from scipy import sparse

from .._utils import Array, MatrixLike, densify_if_cheap, fill_missing, first_largest, kernel
from ._distances import EUCLIDEAN, PathMetric, pairwise_distances, safe_unit, squared_distance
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
    by_differences = metric in EUCLIDEAN and not sparse.issparse(X)
    unit = safe_unit(X) if by_differences else 1.0
    if by_differences:
        X = np.ascontiguousarray(X if unit == 1 else X / unit)
    nearest, owner = np.full(X.shape[0], np.inf), np.zeros(X.shape[0], dtype=np.intp)
    landmarks = np.empty(min(n_landmarks, X.shape[0]), dtype=np.intp)
    radii = np.empty(len(landmarks))
    for count in range(len(landmarks)):
        landmarks[count] = landmark
        if by_differences:
            _cover(X, landmarks[: count + 1], nearest, owner, np.empty(count + 1))
        else:
            np.minimum(nearest, pairwise_distances(X[[landmark]], X, metric=metric)[0], out=nearest)
            nearest[landmark] = 0
        radii[count] = nearest.max()
        if radii[count] == 0:
            return landmarks[: count + 1], radii[: count + 1] * unit
        landmark = int(first_largest(nearest))
    return landmarks, radii * unit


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


@kernel
def _cover(X: Array, landmarks: Array, nearest: Array, owner: Array, half_gaps: Array) -> None:
    """Hand to the last landmark the rows that are nearer to it than to their owner."""
    newest = len(landmarks) - 1
    for position in range(len(landmarks)):
        half_gaps[position] = (
            np.sqrt(squared_distance(X, landmarks[position], X, landmarks[newest])) / 2
        )
    for row in range(len(X)):
        # By the triangle inequality a row within half the gap stays with its owner.
        if nearest[row] > half_gaps[owner[row]]:
            distance = np.sqrt(squared_distance(X, row, X, landmarks[newest]))
            if distance < nearest[row]:
                nearest[row], owner[row] = distance, newest
