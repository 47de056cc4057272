"""Weights under which no wild cell or sentinel sets a mean, a width or an axis."""

import numpy as np
from scipy import sparse

from ._parallel import row_blocks
from ._typing import Array, MatrixLike

_FENCE = 4.0  # times the length that nine in ten stay within; 6.6 deviations of a normal column


def some_rows(X: MatrixLike, count: int = 256) -> MatrixLike:
    """Return about ``count`` evenly spaced rows, enough to tell what is ordinary."""
    return X[:: X.shape[0] // count | 1]  # an even stride would see half of alternating rows


def length_weights(lengths: Array) -> Array:
    """Return 1 for each ordinary length, and for a wild one what brings its square to the fence.

    The lengths are distances from a centre that no wild row moves, such as each row's median
    distance to the others.
    """
    positive = lengths[lengths > 0]
    if len(positive) < 5:  # too few to say what is ordinary
        return np.ones(len(lengths))
    fence = _FENCE * np.quantile(positive, 0.9, method="lower")
    return np.divide(fence, lengths, out=np.ones(len(lengths)), where=lengths > fence) ** 2


def robust_weights(X: MatrixLike) -> Array:
    """Return :func:`length_weights` of dense or sparse rows; on clean data all are exactly 1.

    Under them a wild row adds to a covariance what a row at the fence would, so a small, remote
    cluster still gets its axis. Under their squares it adds nothing.
    """
    if sparse.issparse(X):
        unit = np.median(np.abs(X.data)) if X.nnz else 1.0
        with np.errstate(over="ignore"):
            return length_weights(np.sqrt((X / (unit or 1.0)).power(2) @ np.ones(X.shape[1])))
    weights = length_weights(_radii(X, np.median(some_rows(X), axis=0)))
    if weights.min() == 1:
        return weights
    # Unlike the median of some rows, this centre follows a rotation and ignores their order.
    return length_weights(_radii(X, X.mean(axis=0, where=weights[:, None] == 1, dtype=float)))


def all_but_strays(weights: Array) -> Array:
    """Mark all rows but the wild ones, if those are few; more may be a remote cluster, and stay."""
    is_wild = weights < 1
    return ~is_wild | (is_wild.sum() > max(len(weights) // 100, min(len(weights) // 10, 4)))


def _radii(X: Array, centre: Array) -> Array:
    unit = np.median(np.abs(some_rows(X) - centre).max(axis=1)) or 1.0
    squares = np.empty(len(X))
    with np.errstate(over="ignore"):
        for rows in row_blocks(len(X), 0, max_rows=2**17 // X.shape[1] + 1):
            steps = (X[rows] - centre) / unit
            squares[rows] = np.einsum("ij,ij->i", steps, steps)
    return np.sqrt(squares)


def typical_distance(distances: Array) -> float:
    """Return the median positive entry, without the largest value, which may mean "no edge"."""
    values = some_rows(distances, 4096 if distances.ndim == 1 else 16)
    values = values[(values > 0) & (values < np.inf)]
    inner = values[values < values.max(initial=0)]
    return float(np.median(inner) if len(inner) else values.max(initial=0))
