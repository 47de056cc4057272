"""Candidates for the nearest neighbours in many dimensions, from float32 matrix products."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from .._utils import Array, kernel, row_blocks, thread_map
from ._distances import squared_distance, typical_row

_TILE = 1024
_STRIP = 64  # entries tested at once in SIMD lanes, one for each bit of a mask
_FARTHEST = 1e15  # clipping a query keeps its squares finite and only brings it closer
_UNDERFLOW = 1e-30


class Shortlist:
    """Centred float32 copies of rows, whose products bound squared distances from below."""

    def __init__(self, points: Array) -> None:
        self.points = points
        self.center = typical_row(points)
        spread = np.maximum(points.max(axis=0) - self.center, self.center - points.min(axis=0))
        self.unit = float(spread.max()) or 1.0
        self.varying = np.flatnonzero(spread)  # constant columns add nothing to a product
        self.rounded, self.half_norms = self._round(points)

    def _round(self, X: Array) -> tuple[Array, Array]:
        rounded = np.empty((len(X), len(self.varying)), dtype=np.float32)
        norms = np.empty(len(X), dtype=np.float32)
        _center_and_round(X, self.center, 1 / self.unit, self.varying, rounded, norms)
        # Lowered by the worst rounding error of the inputs, the norms and a dot product.
        slack = (X.shape[1] + 8) * np.finfo(np.float32).eps
        return rounded, np.float32(max(1 - slack, 0) / 2) * norms - np.float32(_UNDERFLOW)

    def search(
        self, queries: Array | None, n_needed: int, n_candidates: int, n_jobs: int | None
    ) -> tuple[Array, Array, Array]:
        """Return the candidates' exact distances and indices, and a floor for all other rows.

        A candidate that cannot be among the nearest ``n_needed`` gets an infinite distance.
        """
        is_self = queries is None
        X = self.points if queries is None else queries
        rounded, half_norms = (self.rounded, self.half_norms) if is_self else self._round(X)
        # A float32 bound's bits above an index's, so that one integer comparison sorts both.
        lists = np.full((len(X), n_candidates), np.float32(np.inf).view(np.int32).item() << 32)
        worst = np.full(len(X), np.inf, dtype=np.float32)
        width = _TILE * max(1, _TILE // max(len(X), 16))
        scratch = np.empty(min(_TILE, len(X)) * min(width, len(self.points)), dtype=np.float32)
        for top in range(0, len(X), _TILE):
            left = rounded[top : top + _TILE]
            # Among the fitted rows a tile serves its rows and its columns, which halves the work.
            for start in range(top if is_self else 0, len(self.points), width):
                right = self.rounded[start : start + width]
                products = scratch[: len(left) * len(right)].reshape(len(left), len(right))
                np.matmul(left, right.T, out=products)
                mirrored = is_self and start != top
                _offer_tile(
                    products, top, start, half_norms, self.half_norms, mirrored, lists, worst
                )
        bounds, candidates = (lists >> 32).astype(np.int32).view(np.float32), lists & 0xFFFFFFFF
        floors = np.sqrt(2 * bounds, dtype=np.float64) * self.unit
        distances = np.empty(bounds.shape)
        thread_map(
            lambda rows: _measure(
                X[rows], self.points, candidates[rows], floors[rows], n_needed, distances[rows]
            ),
            row_blocks(len(X), 0, max_rows=_TILE),
            n_jobs=n_jobs,
        )
        return distances, candidates, floors[:, -1]


@kernel(fastmath={"reassoc"})
def _sum_of_squares(values: Array) -> float:
    total = 0.0
    for position in range(len(values)):
        total += values[position] * values[position]
    return total


@kernel
def _center_and_round(
    X: Array, center: Array, factor: float, varying: Array, rounded: Array, norms: Array
) -> None:
    centered = np.empty(X.shape[1])
    for row in range(len(X)):
        for feature in range(X.shape[1]):
            value = (X[row, feature] - center[feature]) * factor
            centered[feature] = min(max(value, -_FARTHEST), _FARTHEST)
        norms[row] = _sum_of_squares(centered)
        for column in range(len(varying)):
            rounded[row, column] = centered[np.uint64(varying[column])]


@kernel(inline="always")
def _insert(lists: Array, worst: Array, row: int, bound: float, candidate: int) -> None:
    """Merge a candidate into a row's sorted list, without branches."""
    entry = np.int64(np.float32(max(bound, 0)).view(np.int32)) << 32 | np.int64(candidate)
    before = np.int64(0)
    for position in range(lists.shape[1]):
        held = lists[row, position]
        lists[row, position] = min(held, max(before, entry))
        before = held
    worst[row] = np.int32(lists[row, lists.shape[1] - 1] >> 32).view(np.float32)


@kernel
def _offer_tile(
    products: Array,
    top: int,
    start: int,
    row_half_norms: Array,
    column_half_norms: Array,
    mirrored: bool,
    lists: Array,
    worst: Array,
) -> None:
    """Offer a tile's columns to its rows' lists and, if ``mirrored``, the reverse."""
    # Unsigned indices need no test for wrapping round, which would stop vectorisation.
    first_column, n_columns = np.uint64(start), np.uint64(products.shape[1])
    for i in range(len(products)):
        row = np.uint64(top + i)
        half_norm = row_half_norms[row]
        for strip in range(np.uint64(0), n_columns, np.uint64(_STRIP)):
            row_worst, for_row, for_columns = worst[row], np.uint64(0), np.uint64(0)
            for bit in range(min(np.uint64(_STRIP), n_columns - strip)):
                column = first_column + strip + bit
                bound = half_norm + column_half_norms[column] - products[i, strip + bit]
                for_row |= np.uint64(bound < row_worst) << bit
                if mirrored:
                    for_columns |= np.uint64(bound < worst[column]) << bit
            for mask, is_for_row in ((for_row, True), (for_columns, False)):
                while mask:
                    j = strip + np.uint64(trailing_zeros(mask))
                    mask &= mask - np.uint64(1)
                    column = first_column + j
                    bound = half_norm + column_half_norms[column] - products[i, j]
                    owner, candidate = (row, column) if is_for_row else (column, row)
                    _insert(lists, worst, owner, bound, candidate)


@kernel
def _measure(
    X: Array, points: Array, candidates: Array, floors: Array, n_needed: int, distances: Array
) -> None:
    for row in range(len(X)):
        reach = 0.0
        for rank in range(candidates.shape[1]):
            distance = np.inf
            if rank < n_needed or floors[row, rank] <= reach:
                distance = np.sqrt(squared_distance(X, row, points, candidates[row, rank]))
            if rank < n_needed:
                reach = max(reach, distance)
            distances[row, rank] = distance
