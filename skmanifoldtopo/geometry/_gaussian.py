"""The self-scaling kernel of the raw metric, and its low-rank features."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, sparse

from .._utils import NEGLIGIBLE, TIE, Array, MatrixLike, row_blocks
from ..neighbors import EUCLIDEAN, PathMetric, check_table_memory, pairwise_distances

# For these exp(-d) is positive definite, as exp(-d**2) is for the Euclidean distance.
_LIKE_SQUARES = ("cityblock", "correlation", "cosine", "hamming", "l1", "manhattan", "sqeuclidean")
_GOLDEN = (5**0.5 - 1) / 2
_N_REFERENCES = 512
_SMALLEST_BLOCK = 256  # rows
# Dot products leave an exponent off by 1e-16 times the squared radius of the rows, in widths.
_LARGEST_RADIUS = 100.0
_SMALLEST_EXPONENT = -200.0  # keeps out subnormal numbers, which slow every later product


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
        self._radius = np.inf  # measured for dense Euclidean rows only
        self._remoteness, unit = self._measure_remoteness()
        mean = float(self._remoteness.mean())
        self.width = unit * (mean / 2) ** (1 / self.power) or 1.0

    def _measure_remoteness(self) -> tuple[Array, float]:
        """Return each row's mean power of the distance to the others, and the unit of length."""
        if self.metric in EUCLIDEAN:
            if sparse.issparse(self.points):
                self._mean = self.points.mean(axis=0)
            else:  # differences keep the digits of rows that share an offset
                first, blocks = self.points[0], self.blocks(self.points, 0)
                steps = sum((rows - first).sum(axis=0) for _, rows in blocks)
                self._mean = first + steps / len(self.points)
            blocks, mean = self.blocks(self.points, 0), self._mean[None]
            radii = np.concatenate([pairwise_distances(rows, mean)[:, 0] for _, rows in blocks])
            unit = float(radii.max()) or 1.0
            if not sparse.issparse(self.points):
                self._radius = unit
            squares = (radii / unit) ** 2
            return squares + squares.mean(), unit
        everything = np.arange(self.points.shape[0])
        if isinstance(self.metric, PathMetric):
            ends_last = np.argsort(self.metric.remoteness(self.points), kind="stable")
            # Each reference costs a search of the whole graph, so a large one gets fewer.
            count = int(np.clip(2**21 // len(everything), 32, _N_REFERENCES))
            table = self.distances(self.points, spread_over(ends_last, count))
            # Rows that no path joins count as the farthest that one does.
            unit = float(table.max(where=np.isfinite(table), initial=0)) or 1.0
            return (np.minimum(table / unit, 1) ** 2).mean(axis=1), unit
        references = everything
        if self.metric != "precomputed":
            references = spread_over(everything, _N_REFERENCES)
        unit = float(self.distances(self.points[:1], references).max()) or 1.0
        means = [
            ((self.distances(rows, references) / unit) ** self.power).mean(axis=1)
            for _, rows in self.blocks(self.points, len(references))
        ]
        return np.concatenate(means), unit

    @cached_property
    def order(self) -> Array:
        """The rows from the centre outwards, which no shift, rotation or shuffle changes."""
        levels = np.rint(self._remoteness / (self._remoteness.max() or 1.0) / TIE)
        return np.argsort(levels, kind="stable")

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

    def distances(self, queries: MatrixLike, rows: Array) -> Array:
        """Return a new table of distances from the queries to some of the fixed rows."""
        if self.metric == "precomputed":
            return queries[:, rows]
        return pairwise_distances(
            queries, self.points[rows], metric=self.metric, n_jobs=self.n_jobs
        )

    def kernel(self, queries: MatrixLike, rows: Array) -> Array:
        """Return the kernel between the queries and some of the fixed rows."""
        if self._radius / self.width <= _LARGEST_RADIUS and not sparse.issparse(queries):
            check_table_memory(len(queries), len(rows))
            (left, left_halves), (right, right_halves) = map(
                self._standardize, (queries, self.points[rows])
            )
            values = left @ right.T
            values -= left_halves[:, None]
            values -= right_halves
            return np.exp(np.maximum(values, _SMALLEST_EXPONENT, out=values), out=values)
        values = self.distances(queries, rows)
        np.minimum(values, self.width * (-_SMALLEST_EXPONENT) ** (1 / self.power), out=values)
        values /= self.width
        values **= self.power
        return np.exp(np.negative(values, out=values), out=values)

    def _standardize(self, X: Array) -> tuple[Array, Array]:
        """Return rows whose exponents are minus half their squared distances, and half squares."""
        rows = X - self._mean
        with np.errstate(over="ignore"):
            rows /= self.width / math.sqrt(2)
        np.clip(rows, -1e100, 1e100, out=rows)  # keeps a far query's square finite
        return rows, np.einsum("ij,ij->i", rows, rows) / 2

    def expand(self, queries: MatrixLike, rows: Array, coefficients: Array) -> Array:
        """Return ``kernel(queries, rows) @ coefficients``, a block at a time."""
        values = np.zeros((queries.shape[0], coefficients.shape[1]))
        if isinstance(self.metric, PathMetric):  # one search from a row serves every query
            for block in row_blocks(len(rows), 24 * len(values)):
                values += self.kernel(queries, rows[block]) @ coefficients[block]
            return values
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
            kept = values > max(NEGLIGIBLE, -values[0])
            return centres, vectors[:, kept] / np.sqrt(values[kept])
        factor, pivots, rank, _ = linalg.lapack.dpstrf(gram.T, tol=NEGLIGIBLE, overwrite_a=True)
        inverse = linalg.lapack.dtrtri(factor[:rank, :rank], overwrite_c=True)[0]
        return centres[pivots[:rank] - 1], np.triu(inverse)
