"""Candidates for the nearest neighbours in many dimensions, from float32 matrix products."""

import numpy as np

from .._utils import Array, kernel, row_blocks, thread_map
from ._distances import squared_distance, typical_row

_TILE = 1024
_STRIP = 64  # entries tested at once in SIMD lanes; few strips hold a candidate
_FARTHEST = 1e15  # clipping a query keeps its squares finite and only brings it closer
_UNDERFLOW = 1e-30


class Shortlist:
    """Centred float32 copies of rows, whose products bound squared distances from below."""

    def __init__(self, points: Array) -> None:
        self.points = points
        self.center = typical_row(points)
        spread = np.maximum(points.max(axis=0) - self.center, self.center - points.min(axis=0))
        self.unit = float(spread.max()) or 1.0
        self.rounded, self.half_norms = self._round(points)

    def _round(self, X: Array) -> tuple[Array, Array]:
        rounded = np.empty(X.shape, dtype=np.float32)
        _center_and_round(X, self.center, 1 / self.unit, rounded)
        norms = np.einsum("ij,ij->i", rounded, rounded)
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
        bounds = np.full((len(X), n_candidates), np.inf, dtype=np.float32)
        candidates = np.zeros(bounds.shape, dtype=np.intp)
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
                lists = (bounds, candidates, worst)
                _offer_tile(products, top, start, half_norms, self.half_norms, mirrored, *lists)
        floors = np.sqrt(2 * np.maximum(bounds, 0), dtype=np.float64) * self.unit
        distances = np.empty(bounds.shape)
        thread_map(
            lambda rows: _measure(
                X[rows], self.points, candidates[rows], floors[rows], n_needed, distances[rows]
            ),
            row_blocks(len(X), 0, max_rows=_TILE),
            n_jobs=n_jobs,
        )
        return distances, candidates, floors[:, -1]


@kernel
def _center_and_round(X: Array, center: Array, factor: float, rounded: Array) -> None:
    for row in range(len(X)):
        for feature in range(X.shape[1]):
            value = (X[row, feature] - center[feature]) * factor
            rounded[row, feature] = min(max(value, -_FARTHEST), _FARTHEST)


@kernel
def _insert(bounds: Array, candidates: Array, row: int, bound: float, candidate: int) -> float:
    """Put a candidate into a row's sorted list, and return the list's last bound."""
    position = bounds.shape[1] - 1
    while position > 0 and bounds[row, position - 1] > bound:
        bounds[row, position] = bounds[row, position - 1]
        candidates[row, position] = candidates[row, position - 1]
        position -= 1
    bounds[row, position] = bound
    candidates[row, position] = candidate
    return bounds[row, bounds.shape[1] - 1]


@kernel
def _offer_tile(
    products: Array,
    top: int,
    start: int,
    row_half_norms: Array,
    column_half_norms: Array,
    mirrored: bool,
    bounds: Array,
    candidates: Array,
    worst: Array,
) -> None:
    """Offer a tile's columns to its rows' lists and, if ``mirrored``, the reverse."""
    # Unsigned indices need no test for wrapping round, which would stop vectorisation.
    first_column, n_columns = np.uint64(start), np.uint64(products.shape[1])
    for i in range(len(products)):
        row = top + i
        half_norm = row_half_norms[row]
        for strip in range(np.uint64(0), n_columns, np.uint64(_STRIP)):
            stop = min(strip + np.uint64(_STRIP), n_columns)
            row_worst, has_candidate = worst[row], False
            for j in range(strip, stop):
                bound = half_norm + column_half_norms[first_column + j] - products[i, j]
                has_candidate |= bound < row_worst
                if mirrored:
                    has_candidate |= bound < worst[first_column + j]
            if not has_candidate:
                continue
            for j in range(strip, stop):
                column = np.int64(first_column + j)
                bound = half_norm + column_half_norms[column] - products[i, j]
                if bound < worst[row]:
                    worst[row] = _insert(bounds, candidates, row, bound, column)
                if mirrored and bound < worst[column]:
                    worst[column] = _insert(bounds, candidates, column, bound, row)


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
