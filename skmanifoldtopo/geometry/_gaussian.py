"""The self-scaling kernel of the raw metric, and its low-rank features."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, sparse

from .._utils import Array, MatrixLike, call_lapack, row_blocks
from ..graph import EUCLIDEAN, pairwise_distances

# For these exp(-d) is positive definite, as exp(-d**2) is for the Euclidean distance.
_LIKE_SQUARES = ("cityblock", "correlation", "cosine", "hamming", "l1", "manhattan", "sqeuclidean")
_N_REFERENCES = 512
_NEGLIGIBLE = 1e-11  # of the kernel's diagonal; features below it are dropped


def spread_over(order: Array, count: int) -> Array:
    """Return at most ``count`` entries of ``order``, evenly spaced."""
    count = min(count, len(order))
    return order[(2 * np.arange(count) + 1) * len(order) // max(2 * count, 1)]


class Gaussian:
    """The kernel ``exp(-(distance / width) ** 2)`` between queries and fixed distinct rows.

    ``width`` starts where the exponent's mean over pairs of rows is -2, and may be set.
    """

    def __init__(self, points: MatrixLike, metric: Any, n_jobs: int | None) -> None:
        self.points, self.metric, self.n_jobs = points, metric, n_jobs
        self.power = 1 if metric in _LIKE_SQUARES else 2
        self.is_definite = metric in (*EUCLIDEAN, *_LIKE_SQUARES)
        self._remoteness, unit = self._measure_remoteness()
        self.width = unit * float(self._remoteness.mean() / 2) ** (1 / self.power) or 1.0

    def _measure_remoteness(self) -> tuple[Array, float]:
        """Return each row's mean power of the distance to the others, and the unit of length."""
        everything = np.arange(self.points.shape[0])
        if self.metric in EUCLIDEAN:
            origin = 0 if sparse.issparse(self.points) else self.points[0]
            sums = [(rows - origin).sum(axis=0) for _, rows in self.blocks(self.points, 0)]
            mean = (origin + np.sum(sums, axis=0) / len(everything))[None]
            radii = np.concatenate(
                [pairwise_distances(rows, mean)[:, 0] for _, rows in self.blocks(self.points, 0)]
            )
            unit = float(radii.max()) or 1.0
            squares = (radii / unit) ** 2
            return squares + squares.mean(), unit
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
        return np.argsort(self._remoteness.round(9), kind="stable")

    @staticmethod
    def blocks(X: MatrixLike, n_columns: int) -> Iterator[tuple[slice, MatrixLike]]:
        """Yield slices of rows, and those rows, small enough to get ``n_columns`` values each."""
        width = n_columns + (0 if sparse.issparse(X) else X.shape[1]) + 1
        for rows in row_blocks(X.shape[0], 24 * width, max_rows=2**21 // width + 256):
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
        values = self._distances(queries, rows)
        # The cap keeps out overflow, and subnormal numbers, which slow every later product.
        np.minimum(values, self.width * 200 ** (1 / self.power), out=values)
        values /= self.width
        values **= self.power
        return np.exp(np.negative(values, out=values), out=values)

    def expand(self, queries: MatrixLike, rows: Array, coefficients: Array) -> Array:
        """Return ``kernel(queries, rows) @ coefficients``, a block at a time."""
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
