"""The self-scaling kernel of the raw metric, and its low-rank features."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, sparse

from .._utils import Array, MatrixLike, call_lapack, inline_kernel, plain_kernel, row_blocks
from ..neighbors import EUCLIDEAN, check_table_memory, pairwise_distances

# For these exp(-d) is positive definite, as exp(-d**2) is for the Euclidean distance.
_LIKE_SQUARES = ("cityblock", "correlation", "cosine", "hamming", "l1", "manhattan", "sqeuclidean")
_GOLDEN = (5**0.5 - 1) / 2
_N_REFERENCES = 512
_SMALLEST_BLOCK = 256  # rows
# Dot products leave an exponent off by 1e-16 times the squared radius of the rows, in widths.
_LARGEST_RADIUS = 100.0
_SMALLEST_EXPONENT = -200.0  # keeps out subnormal numbers, which slow every later product
_NEGLIGIBLE = 1e-11  # of the kernel's diagonal; features below it are dropped


def spread_over(order: Array, count: int) -> Array:
    """Return one entry from each of ``count`` equal runs of ``order``, or all if it has no more."""
    if len(order) <= count:
        return order.copy()
    runs = np.arange(count + 1)
    bounds = runs * len(order) // max(count, 1)
    # A fixed stride would take the same one of each set of mirror images, as on a grid.
    offsets = runs[:-1] * _GOLDEN % 1 * (bounds[1:] - bounds[:-1])
    return order[bounds[:-1] + offsets.astype(np.intp)]


class Gaussian:
    """The kernel ``exp(-(distance / width) ** 2)`` between queries and fixed distinct rows.

    ``width`` starts where the exponent's mean over pairs of rows is -2, and may be set.
    """

    def __init__(self, points: MatrixLike, metric: Any, n_jobs: int | None) -> None:
        self.points, self.metric, self.n_jobs = points, metric, n_jobs
        self.power = 1 if metric in _LIKE_SQUARES else 2
        self.is_definite = metric in (*EUCLIDEAN, *_LIKE_SQUARES)
        self._mean, self._radius = np.empty(0), np.inf  # of dense Euclidean rows
        self._remoteness, unit = self._measure_remoteness()
        mean = float(self._remoteness.sum()) / len(self._remoteness)
        self.width = unit * (mean / 2) ** (1 / self.power) or 1.0

    def _measure_remoteness(self) -> tuple[Array, float]:
        """Return each row's mean power of the distance to the others, and the unit of length."""
        if self.metric in EUCLIDEAN:
            if sparse.issparse(self.points):
                mean = self.points.mean(axis=0)[None]
                blocks = self.blocks(self.points, 0)
                radii = np.concatenate([pairwise_distances(rows, mean)[:, 0] for _, rows in blocks])
                unit = float(radii.max()) or 1.0
                squares = (radii / unit) ** 2
            else:
                self.points = np.ascontiguousarray(self.points)
                self._mean, extents = np.zeros((2, self.points.shape[1]))
                squares = np.empty(len(self.points))
                unit = _measure_spread(self.points, self._mean, extents, squares)
                self._radius = unit * math.sqrt(squares.max())
            return squares + squares.sum() / len(squares), unit
        everything = np.arange(self.points.shape[0])
        references = everything
        if self.metric != "precomputed":
            references = spread_over(everything, _N_REFERENCES)
        unit = float(self._distances(self.points[:1], references).max()) or 1.0
        means = [
            ((self._distances(rows, references) / unit) ** self.power).mean(axis=1)
            for _, rows in self.blocks(self.points, len(references))
        ]
        return np.concatenate(means), unit

    @cached_property
    def order(self) -> Array:
        """The rows from the centre outwards, which no shift, rotation or shuffle changes."""
        levels = np.rint(self._remoteness * (1e9 / (self._remoteness.max() or 1.0)))
        # Keys that never tie allow the fastest sort.
        size = len(levels)
        return np.sort(levels.astype(np.int64) * size + np.arange(size)) % size

    @cached_property
    def ranks(self) -> Array:
        """The position of each row in ``order``."""
        ranks = np.empty_like(self.order)
        ranks[self.order] = np.arange(len(ranks))
        return ranks

    @staticmethod
    def blocks(X: MatrixLike, n_columns: int) -> Iterator[tuple[slice, MatrixLike]]:
        """Yield slices of rows, and those rows, small enough to get ``n_columns`` values each."""
        width = n_columns + (0 if sparse.issparse(X) else X.shape[1]) + 1
        for rows in row_blocks(X.shape[0], 24 * width, max_rows=2**21 // width + _SMALLEST_BLOCK):
            yield rows, X[rows]

    def _distances(self, queries: MatrixLike, rows: Array) -> Array:
        if self.metric == "precomputed":
            return queries[:, rows]
        if self.metric in ("seuclidean", "mahalanobis"):  # whose parameters come from all rows
            return pairwise_distances(queries, self.points, metric=self.metric)[:, rows]
        return pairwise_distances(
            queries, self.points[rows], metric=self.metric, n_jobs=self.n_jobs
        )

    def kernel(self, queries: MatrixLike, rows: Array) -> Array:
        """Return the kernel between the queries and some of the fixed rows."""
        if self._radius / self.width <= _LARGEST_RADIUS and not sparse.issparse(queries):
            check_table_memory(len(queries), len(rows))
            left = self._lift(np.ascontiguousarray(queries), np.arange(len(queries)), 0)
            values = left @ self._lift(self.points, rows, 1).T
            return np.exp(np.maximum(values, _SMALLEST_EXPONENT, out=values), out=values)
        values = self._distances(queries, rows)
        np.minimum(values, self.width * (-_SMALLEST_EXPONENT) ** (1 / self.power), out=values)
        values /= self.width
        values **= self.power
        return np.exp(np.negative(values, out=values), out=values)

    def _lift(self, X: Array, rows: Array, side: int) -> Array:
        """Return rows whose dot products with those of the other side are the exponents."""
        lifted = np.empty((len(rows), X.shape[1] + 2))
        _lift(X, np.ascontiguousarray(rows), self._mean, self.width / math.sqrt(2), side, lifted)
        return lifted

    def expand(self, queries: MatrixLike, rows: Array, coefficients: Array) -> Array:
        """Return ``kernel(queries, rows) @ coefficients``, a block at a time."""
        if queries.shape[0] <= _SMALLEST_BLOCK:
            return self.kernel(queries, rows) @ coefficients
        values = np.empty((queries.shape[0], coefficients.shape[1]))
        for block, some in self.blocks(queries, len(rows)):
            values[block] = self.kernel(some, rows) @ coefficients
        return values

    def nystrom(self, centres: Array) -> tuple[Array, Array]:
        """Return the centres that matter, and the coefficients that expand to kernel features.

        Inner products of the features reproduce the kernel wherever one row is a centre.
        """
        gram = self.kernel(self.points[centres], centres)
        if not self.is_definite:
            values, vectors = np.linalg.eigh(gram)
            # Positive eigenvalues no larger than the negative ones are as much an artefact.
            kept = values > max(_NEGLIGIBLE, -values[0])
            return centres, vectors[:, kept] / np.sqrt(values[kept])
        factor, pivots, rank, _ = call_lapack(
            linalg.lapack.dpstrf, gram.T, tol=_NEGLIGIBLE, overwrite_a=True
        )
        inverse = call_lapack(linalg.lapack.dtrtri, factor[:rank, :rank], overwrite_c=True)[0]
        return centres[pivots[:rank] - 1], np.triu(inverse)


@inline_kernel(fastmath={"reassoc", "contract"})
def _add_square(total: float, value: float) -> float:
    """Let a loop reorder its sum, but not its differences, which keep the digits of an offset."""
    return total + value * value


@plain_kernel
def _measure_spread(X: Array, mean: Array, extents: Array, squares: Array) -> float:
    """Fill in the mean and each row's squared distance from it, in a unit that is returned."""
    for row in range(len(X)):
        for column in range(len(mean)):
            step = X[row, column] - X[0, column]
            mean[column] += step
            extents[column] = max(extents[column], abs(step))
    unit = 0.0
    for column in range(len(mean)):
        mean[column] = X[0, column] + mean[column] / len(X)
        unit = max(unit, extents[column])
    unit = unit or 1.0
    for row in range(len(X)):
        total = 0.0
        for column in range(len(mean)):
            total = _add_square(total, (X[row, column] - mean[column]) / unit)
        squares[row] = total
    return unit


@plain_kernel
def _lift(X: Array, rows: Array, mean: Array, unit: float, side: int, lifted: Array) -> None:
    n_columns = len(mean)
    for position in range(len(rows)):
        row, total = rows[position], 0.0
        for column in range(n_columns):
            # The cap keeps a far query's square finite.
            value = min(max((X[row, column] - mean[column]) / unit, -1e100), 1e100)
            lifted[position, column], total = value, _add_square(total, value)
        lifted[position, n_columns + side] = -total / 2
        lifted[position, n_columns + 1 - side] = 1.0
