"""Distances between rows that keep their digits at any offset and in any unit."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import metrics

from .._utils import (
    Array,
    MatrixLike,
    check_memory,
    dense_blocks,
    densify_if_cheap,
    fill_lanes,
    kernel,
    lane_squares,
    load_lanes,
    plain_kernel,
    power_of_two_scale,
    row_blocks,
    store_lanes,
    thread_map,
    to_dense,
)

EUCLIDEAN = ("euclidean", "l2", "minkowski")
_TAKE_SPARSE = ("cityblock", "cosine", "l1", "manhattan")
FITTED = ("mahalanobis", "seuclidean")  # these take parameters from the rows
_BOOLEAN = ("dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule")
_MOST_HEAVY = 16  # columns of sparse rows that are measured as dense ones
_LANES, _STRIP = 32, 128
_TILE = 256  # rows and columns that are transposed within the cache
_MOST_COLUMNS_FOR_DIFFERENCES = 64  # above this a matrix product is faster
_LITTLE_WORK = 2**21  # differences, which scipy sums in a millisecond with nothing to compile
# A squared distance under this share of the squared norms has lost too many digits to cancellation.
_CANCELLATION = 1e-3


@dataclass(eq=False)
class NamedMetric:
    """A name or a callable, with its ``metric_params``."""

    name: Any
    parameters: dict[str, Any]


class PathMetric(ABC):
    """Distances along a fitted graph, found when asked for.

    Its rows are codes that say where each enters the graph. Those of ``Y`` must be fitted rows.
    """

    @abstractmethod
    def table(self, X: Array, Y: Array, n_jobs: int | None) -> Array:
        """Return every distance from ``X`` to ``Y``."""

    @abstractmethod
    def nearest(
        self, X: Array, Y: Array, count: int | None, limit: float, n_jobs: int | None
    ) -> sparse.csr_array:
        """Return each row's ``count`` nearest of ``Y`` within ``limit``, nearest first."""

    @abstractmethod
    def remoteness(self, Y: Array) -> Array:
        """Return values that are largest at an end of the data, whatever the order of the rows."""


def pairwise_distances(
    X: MatrixLike,
    Y: MatrixLike = None,
    *,
    metric: Any = "euclidean",
    n_jobs: int | None = None,
) -> Array:
    """Return the distances from the rows of ``X`` to those of ``Y``.

    Without ``Y`` the table is exactly symmetric with a zero diagonal. Metrics that have fitted
    parameters ("seuclidean", "mahalanobis") take them from ``Y``, so no row depends on its batch.
    """
    if metric == "precomputed":
        return X
    is_square = Y is None
    Y = X if is_square else Y
    check_table_memory(X.shape[0], Y.shape[0])
    Y = densify_if_cheap(Y.astype(float, copy=False))
    X = Y if is_square else densify_if_cheap(X.astype(float, copy=False))
    if isinstance(metric, PathMetric):
        table = np.ascontiguousarray(metric.table(X, Y, n_jobs))
    elif metric not in EUCLIDEAN:
        table = _other_distances(X, Y, metric)
    elif sparse.issparse(X) or sparse.issparse(Y):
        table = _sparse_euclidean(sparse.csr_array(X), sparse.csr_array(Y))
    else:
        table = _dense_euclidean(X, Y, n_jobs)
        if X.shape[1] <= _MOST_COLUMNS_FOR_DIFFERENCES:
            return table
    if is_square:
        symmetrize(table, n_jobs=n_jobs)
        np.fill_diagonal(table, 0)
    return table


def check_table_memory(n_rows: int, n_columns: int) -> None:
    """Refuse a dense table of distances that passes the memory limit."""
    check_memory(
        8.0 * n_rows * n_columns,
        f"A table of {n_rows:,} x {n_columns:,} distances",
        'Set n_landmarks, or GeodesicMetric\'s output="neighbors"',
    )


def safe_unit(*arrays: MatrixLike) -> float:
    """Return a power of two to divide by, so that squares neither overflow nor vanish."""
    unit = max(map(power_of_two_scale, arrays))
    return 1.0 if 1e-100 < unit < 1e100 else unit


def typical_row(X: Array) -> Array:
    """Return a centre made of values from ``X``, so that whole numbers stay whole when centred."""
    sample = X[:: max(1, len(X) // 31)]
    return np.sort(sample, axis=0)[len(sample) // 2]


def _dense_euclidean(X: Array, Y: Array, n_jobs: int | None) -> Array:
    is_square = X is Y
    unit = safe_unit(Y)
    if unit != 1:
        X, Y = X / unit, Y / unit
    X, Y = np.ascontiguousarray(X, float), np.ascontiguousarray(Y, float)
    blocks = row_blocks(len(X), 0, max_rows=2**22 // (Y.size + 1) + 128)
    if X.shape[1] <= _MOST_COLUMNS_FOR_DIFFERENCES and len(X) * Y.size <= _LITTLE_WORK:
        table = cdist(X, Y)
    elif X.shape[1] <= _MOST_COLUMNS_FOR_DIFFERENCES:
        table = np.empty((len(X), len(Y)))
        thread_map(lambda rows: _differences(X[rows], Y, table[rows]), blocks, n_jobs=n_jobs)
    else:
        center = typical_row(Y)
        right = Y - center
        left = right if is_square else X - center  # numpy halves the work for A @ A.T
        table = left @ right.T
        x_norms, y_norms = (np.einsum("ij,ij->i", side, side) for side in (left, right))
        thread_map(
            lambda rows: _products_to_distances(table[rows], X[rows], Y, x_norms[rows], y_norms),
            blocks,
            n_jobs=n_jobs,
        )
    return table if unit == 1 else np.multiply(table, unit, out=table)


def _sparse_euclidean(X: sparse.csr_array, Y: sparse.csr_array) -> Array:
    unit = safe_unit(Y)
    X, Y = X / unit, Y / unit
    # A year or a price beside counts of words would cancel the digits of every pair.
    energies = np.bincount(Y.indices, Y.data**2, Y.shape[1])
    largest = np.argpartition(-energies, min(_MOST_HEAVY, Y.shape[1] - 1))[:_MOST_HEAVY]
    heavy = largest[energies[largest] > np.delete(energies, largest).sum()]
    x_heavy, y_heavy = X[:, heavy].toarray(), Y[:, heavy].toarray()
    for side in (X, Y):
        side.data[np.isin(side.indices, heavy)] = 0
        side.eliminate_zeros()
    x_norms, y_norms = X.power(2).sum(axis=1), Y.power(2).sum(axis=1)
    table = np.empty((X.shape[0], Y.shape[0]))
    transposed, bytes_per_pair = Y.T.tocsr(), 64 * (1 + np.diff(Y.indptr).max())
    for rows in row_blocks(X.shape[0], 40 * Y.shape[0], max_rows=512):
        norms, block = x_norms[rows, None] + y_norms, X[rows]
        squares = norms - 2 * (block @ transposed).toarray()
        i, j = np.nonzero(squares < _CANCELLATION * norms)
        for pairs in row_blocks(len(i), 0, max_rows=2**24 // bytes_per_pair + 1):
            squares[i[pairs], j[pairs]] = (block[i[pairs]] - Y[j[pairs]]).power(2).sum(axis=1)
        if len(heavy):
            squares += cdist(x_heavy[rows], y_heavy, "sqeuclidean")
        table[rows] = np.sqrt(squares) * unit
    return table


def fitted_parameters(Y: Array, metric: Any) -> dict[str, Array]:
    """Return the parameters that a metric takes from the rows, if any."""
    ddof = min(1, Y.shape[0] - 1)
    if metric == "seuclidean":
        variances = Y.var(axis=0, ddof=ddof)
        return {"V": np.where(variances > 0, variances, np.inf)}
    if metric == "mahalanobis":
        return {"VI": np.linalg.pinv(np.atleast_2d(np.cov(Y.T, ddof=ddof)), hermitian=True)}
    return {}


def _other_distances(X: MatrixLike, Y: MatrixLike, metric: Any) -> Array:
    given, parameters = metric, {}
    if isinstance(metric, NamedMetric):
        metric, parameters = metric.name, metric.parameters
    if metric not in _TAKE_SPARSE:
        if len(parts := dense_blocks(X)) > 1:
            return np.vstack([_other_distances(X[rows], Y, given) for rows in parts])
        X = to_dense(X)
        if len(parts := dense_blocks(Y)) > 1 and (parameters or metric not in FITTED):
            return np.hstack([_other_distances(X, Y[rows], given) for rows in parts])
        Y = to_dense(Y)
    if metric in _BOOLEAN:
        X, Y = X.astype(bool), Y.astype(bool)
    if metric == "cosine":  # scikit-learn takes rows of tiny norm for zero
        X, Y = X / power_of_two_scale(Y), Y / power_of_two_scale(Y)
    parameters = parameters or fitted_parameters(Y, metric)
    if metric == "nan_euclidean" and not parameters:
        return _nan_euclidean(X, Y)
    table = metrics.pairwise_distances(X, Y, metric=metric, **parameters)
    if not np.isfinite(table).all() or table.min(initial=0) < 0:
        raise ValueError(
            f"metric={metric!r} gives a NaN, infinite or negative distance on these rows, as it "
            "may on constant or all-zero ones. Drop those rows or choose another metric."
        )
    return np.ascontiguousarray(table, dtype=np.float64)


def _nan_euclidean(X: Array, Y: Array) -> Array:
    """Return scikit-learn's distances of that name, but from differences, so copies are at 0."""
    unit, table = safe_unit(np.nan_to_num(Y)), np.empty((len(X), len(Y)))
    _shared_differences(np.ascontiguousarray(X / unit), np.ascontiguousarray(Y / unit), table)
    if np.isnan(table).any():
        raise ValueError(
            'Two rows have no column in which neither is NaN, so metric="nan_euclidean" gives '
            "them no distance. Drop the emptiest rows, or impute first."
        )
    return np.multiply(table, unit, out=table)


@kernel(fastmath={"reassoc", "contract"})
def _shared_differences(X: Array, Y: Array, table: Array) -> None:
    for row in range(len(X)):
        for other in range(len(Y)):
            total, n_shared = 0.0, 0.0
            for feature in range(X.shape[1]):
                square = (X[row, feature] - Y[other, feature]) ** 2
                total += square if square >= 0 else 0.0
                n_shared += 1.0 if square >= 0 else 0.0
            table[row, other] = np.sqrt(total * X.shape[1] / n_shared)


def symmetrize(table: Array, *, n_jobs: int | None = None) -> None:
    """Remove the rounding differences between the triangles of a square table, in place."""

    def mirror(rows: slice) -> None:
        corner = table[rows, rows]
        np.minimum(corner, corner.T, out=corner)
        for start in range(0, rows.start, _TILE):
            table[rows, start : start + _TILE] = table[start : start + _TILE, rows].T

    thread_map(mirror, row_blocks(len(table), 0, max_rows=_TILE), n_jobs=n_jobs)


@kernel
def _differences(X: Array, Y: Array, table: Array) -> None:
    """Fill ``table`` with distances, a strip of ``Y`` at a time, transposed to fill SIMD lanes."""
    n_features = X.shape[1]
    strip, sums = np.zeros((_STRIP // _LANES, n_features, _LANES)), np.empty(_STRIP)
    for start in range(0, len(Y), _STRIP):
        width = min(_STRIP, len(Y) - start)
        for other in range(width):
            for feature in range(n_features):
                strip[other // _LANES, feature, other % _LANES] = Y[start + other, feature]
        for row in range(len(X)):
            for tile in range(-(-width // _LANES)):
                total = fill_lanes(0.0, _LANES)
                for feature in range(n_features):
                    gap = load_lanes(strip, tile * n_features + feature, _LANES) - X[row, feature]
                    total = total + lane_squares(gap)  # so that swapping two axes keeps a tie
                store_lanes(sums, tile, total)
            for other in range(np.uint64(width)):
                table[row, np.uint64(start) + other] = np.sqrt(sums[other])


@plain_kernel(fastmath={"reassoc", "contract"})
def squared_distance(X: Array, row: int, Y: Array, other: int) -> float:
    """Return the squared distance between ``X[row]`` and ``Y[other]``, from differences."""
    total = 0.0
    for feature in range(X.shape[1]):
        difference = np.float64(X[row, feature]) - Y[other, feature]
        total += difference * difference
    return total


@kernel
def _products_to_distances(
    table: Array, X: Array, Y: Array, x_norms: Array, y_norms: Array
) -> None:
    for row in range(len(X)):
        for other in range(len(Y)):
            norms = x_norms[row] + y_norms[other]
            square = norms - 2 * table[row, other]
            if square < _CANCELLATION * norms:
                square = squared_distance(X, row, Y, other)
            table[row, other] = np.sqrt(square)
