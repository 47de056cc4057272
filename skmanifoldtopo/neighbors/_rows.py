"""Distinct rows, in an order that does not depend on how they were given."""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from .._utils import (
    Array,
    MatrixLike,
    densify_if_cheap,
    fill_missing,
    power_of_two_scale,
    row_blocks,
)
from ._distances import PathMetric
from ._twins import near_twins, twins_in_graph, twins_in_table


def unique_rows(X: MatrixLike, metric: Any = "euclidean") -> tuple[Array, Array]:
    """Return the first copy of each distinct row, and each row's position among those.

    Copies may differ by the rounding of float32. Coordinates come in lexicographic order, so a tie
    that is broken by position is broken in the same way however the rows were shuffled.
    Precomputed rows keep their order.
    """
    if metric == "precomputed":
        return group_twins(twins_in_graph(X) if sparse.issparse(X) else twins_in_table(X))
    X = densify_if_cheap(X)
    if metric == "cosine":
        X = unit_rows(X)
        X = X if sparse.issparse(X) else X.round(13, out=X)  # parallel rows differ by rounding
    elif metric == "nan_euclidean":
        X = fill_missing(X)
    first, inverse = _equal_rows(X)
    if isinstance(metric, PathMetric) or metric in ("hamming", "jaccard"):
        return first, inverse
    kept, merged = group_twins(near_twins(X, first))
    return first[kept], merged[inverse]


def _equal_rows(X: MatrixLike) -> tuple[Array, Array]:
    if sparse.issparse(X):
        return _unique_sparse(X)
    order, inverse = np.argsort(X[:, 0]), np.empty(len(X), dtype=np.intp)
    is_new, start = np.append(True, X[order[1:], 0] != X[order[:-1], 0]), 1
    # Ever more columns are read, but only of the rows that those before left tied.
    while start < X.shape[1] and not is_new.all():
        tied = np.flatnonzero(~is_new | ~np.append(is_new[1:], True))
        stop = start + min(4 * start, 64)
        keys = _sortable(np.column_stack([np.cumsum(is_new[tied]), X[order[tied], start:stop]]))
        by_key = keys.argsort(kind="stable")
        order[tied], keys, start = order[tied[by_key]], keys[by_key], stop
        is_new[tied[1:]] = keys[1:] != keys[:-1]
    inverse[order] = np.cumsum(is_new) - 1
    return np.minimum.reduceat(order, np.flatnonzero(is_new)), inverse


def _sortable(X: Array) -> Array:
    """Return a string of bytes for each row, which sort as the rows do."""
    bits = np.add(X, 0.0, order="C").view(np.int64)  # adding 0 turns -0.0 into 0.0
    bits ^= bits >> 63 | np.iinfo(np.int64).min
    return bits.astype(">i8").view(f"S{8 * X.shape[1]}")[:, 0]


def take_rows(X: MatrixLike, rows: Array, metric: Any = "euclidean") -> MatrixLike:
    """Return the chosen rows, and the same columns if ``X`` holds precomputed distances."""
    if metric != "precomputed":
        return X[rows]
    return X[rows][:, rows] if sparse.issparse(X) else X[np.ix_(rows, rows)]


def unit_rows(X: MatrixLike) -> MatrixLike:
    """Scale rows to length 1, so that half a squared distance is the cosine distance.

    All-zero rows get an extra axis of their own, at cosine distance 1 from every other row.
    """
    if sparse.issparse(X):
        X = X / power_of_two_scale(X)
        norms = np.sqrt((X * X).sum(axis=1))[:, None]
        is_zero = norms == 0
        return sparse.hstack([X / (norms + is_zero), sparse.csr_array(is_zero)], format="csr")
    units = np.empty((len(X), X.shape[1] + 1), X.dtype)
    for rows in row_blocks(len(X), 0, max_rows=2**17 // X.shape[1] + 1):
        block = X[rows].astype(float)
        block /= power_of_two_scale(block)
        norms = np.sqrt((block * block).sum(axis=1))
        units[rows, -1] = is_zero = norms == 0
        units[rows, :-1] = block / (norms + is_zero)[:, None]
    return units


def group_twins(twin: Array) -> tuple[Array, Array]:
    """Do as :func:`unique_rows`, given for each row an earlier copy of it, or else itself."""
    while (twin != twin[twin]).any():
        twin = twin[twin]
    is_first = twin == np.arange(len(twin))
    return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[twin]


def _unique_sparse(X: MatrixLike) -> tuple[Array, Array]:
    X = sparse.csr_array(X, copy=True)
    X.sum_duplicates()
    X.eliminate_zeros()
    keys = [X.indices[a:b].tobytes() + X.data[a:b].tobytes() for a, b in pairwise(X.indptr)]
    return np.unique(np.array(keys, dtype=object), return_index=True, return_inverse=True)[1:]
