"""The self-scaling kernel of the raw metric, and its low-rank features."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, sparse

from .._utils import (
    NEGLIGIBLE,
    TIE,
    Array,
    MatrixLike,
    length_weights,
    robust_weights,
    row_blocks,
    steps,
)
from ..neighbors import EUCLIDEAN, PathMetric, check_table_memory, pairwise_distances

# For these exp(-d) is positive definite, as exp(-d**2) is for the Euclidean distance.
_LIKE_SQUARES = ("cityblock", "correlation", "cosine", "hamming", "l1", "manhattan", "sqeuclidean")
_GOLDEN = (5**0.5 - 1) / 2
_N_REFERENCES = 512
_SMALLEST_BLOCK = 256  # rows
_WIDE, _LARGE = 128, 2**22  # columns and bytes from which rows are most of a model's pickle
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

    ``width`` starts where the exponent's mean over pairs of rows is -2, and may be set. Wild rows
    do not count in that mean.
    """

    def __init__(self, points: MatrixLike, metric: Any, n_jobs: int | None) -> None:
        self.points, self.metric, self.n_jobs = points, metric, n_jobs
        self.power = 1 if metric in _LIKE_SQUARES else 2
        self.is_definite = metric in (*EUCLIDEAN, *_LIKE_SQUARES)
        self._radius = np.inf  # measured for dense Euclidean rows only
        self.exact_rows: Array | None = None  # if set, a pickle may round the others
        remoteness, is_ordinary, unit = self._measure_remoteness()
        mean = float(remoteness[is_ordinary].mean())
        self.width = unit * (mean / 2) ** (1 / self.power) or 1.0
        levels = np.minimum(remoteness / (remoteness[is_ordinary].max() or 1.0), 1e100)
        # The rows from the centre outwards, which no shift, rotation or shuffle changes.
        self.order = np.argsort(np.rint(levels / TIE), kind="stable")

    def _measure_remoteness(self) -> tuple[Array, Array, float]:
        """Return each row's mean power of its distances, the rows that are not wild, and a unit."""
        points = self.points
        if self.metric in EUCLIDEAN:
            is_ordinary = robust_weights(points) == 1
            shares = is_ordinary / is_ordinary.sum()
            if sparse.issparse(points):
                self._mean = shares @ points
            else:  # differences keep the digits of rows that share an offset
                first, blocks = points[is_ordinary.argmax()].astype(float), self.blocks(points, 0)
                self._mean = first + sum(shares[block] @ (rows - first) for block, rows in blocks)
            blocks, mean = self.blocks(points, 0), self._mean[None]
            radii = np.concatenate([pairwise_distances(rows, mean)[:, 0] for _, rows in blocks])
            if not sparse.issparse(points):
                self._radius = float(radii.max())
            unit = float(radii[is_ordinary].max()) or 1.0
            squares = np.minimum(radii / unit, 1e100) ** 2
            return squares + squares @ shares, is_ordinary, unit
        everything = np.arange(points.shape[0])
        if isinstance(self.metric, PathMetric):
            ends_last = np.argsort(self.metric.remoteness(points), kind="stable")
            # Each reference costs a search of the whole graph, so a large one gets fewer.
            count = int(np.clip(2**21 // len(everything), 32, _N_REFERENCES))
            references = spread_over(ends_last, count)
            table = self.distances(points, references)
            # Rows that no path joins count as the farthest that one does.
            np.minimum(table, table.max(where=np.isfinite(table), initial=0), out=table)
            among, tables = table[references], iter([table])
        else:
            is_given = self.metric == "precomputed"
            references = everything if is_given else spread_over(everything, _N_REFERENCES)
            among = points if is_given else self.distances(points[references], references)
            tables = (
                self.distances(rows, references) for _, rows in self.blocks(points, len(among))
            )
        # Medians are what no wild row moves.
        lengths = np.concatenate([np.median(rows, axis=1) for _, rows in self.blocks(among, 0)])
        counts = length_weights(lengths ** (self.power / 2)) == 1
        unit = float(lengths[counts].max()) or 1.0
        powers = (np.minimum(table[:, counts] / unit, 1e100) ** self.power for table in tables)
        means = np.concatenate([table.mean(axis=1) for table in powers])
        return means, length_weights(np.sqrt(means)) == 1, unit

    def widened(self, factor: float) -> "Gaussian":
        """Return the kernel on the same rows whose exponents are ``factor**2`` times smaller."""
        wider = object.__new__(Gaussian)
        vars(wider).update(vars(self), width=self.width * factor ** (2 / self.power))
        return wider

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name != "ranks"}
        points = self.points
        is_wide = isinstance(points, np.ndarray) and points.shape[1] >= _WIDE
        if self.exact_rows is None or not is_wide or self.metric not in EUCLIDEAN:
            return state
        if points.nbytes < _LARGE or 2 * len(self.exact_rows) > len(points):
            return state
        levels = np.empty(points.shape, f"i{points.itemsize // 2}")
        spacings = np.empty((len(points), 1))
        for block, rows in self.blocks(points, 0):
            offsets = rows - self._mean
            largest = np.abs(offsets).max(axis=1, keepdims=True)
            spacings[block] = (largest + (largest == 0)) / np.iinfo(levels.dtype).max
            levels[block] = np.rint(offsets / spacings[block])
        return {**state, "points": points[self.exact_rows], "rounded": (levels, spacings)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "rounded" in state:
            levels, spacings = vars(self).pop("rounded")
            self.points = np.empty(levels.shape, state["points"].dtype)
            for block, rows in self.blocks(levels, 0):
                self.points[block] = rows * spacings[block] + self._mean
            self.points[self.exact_rows] = state["points"]

    @cached_property
    def ranks(self) -> Array:
        """The position of each row in ``order``."""
        return np.argsort(self.order)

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
        description = "Scoring rows" if len(values) * len(rows) > 2**26 else None
        for block, some in steps(self.blocks(queries, len(rows)), description):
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
