"""Candidates for the nearest neighbours in many dimensions, from float32 matrix products."""

from collections.abc import Iterable
from itertools import product

import numpy as np

from .._utils import Array, kernel, row_blocks, some_rows, steps, trailing_zeros
from ._distances import typical_row

_STRIP = 64  # entries tested at once in SIMD lanes, one for each bit of a mask
_FARTHEST = 1e15  # clipping a row keeps its squares finite and only brings it closer
_UNDERFLOW = 1e-30
_INFINITE_ENTRY = np.float32(np.inf).view(np.int32).item() << 32


class Shortlist:
    """Centred float32 copies of rows, whose products bound squared distances from below."""

    def __init__(self, points: Array) -> None:
        self.center = typical_row(points).astype(float)
        spread = np.maximum(points.max(axis=0) - self.center, self.center - points.min(axis=0))
        # In the unit of a wild cell the other rows' squares would vanish.
        usual = np.median(np.abs(some_rows(points, 32) - self.center).max(axis=1))
        self.unit = float(usual or spread.max()) or 1.0
        self.varying = np.flatnonzero(spread)  # constant columns add nothing to a product
        self.rounded, self.half_norms = self._round(points)

    def _round(self, X: Array) -> tuple[Array, Array]:
        rounded = np.empty((len(X), len(self.varying)), dtype=np.float32)
        norms = np.empty(len(X), dtype=np.float32)
        for rows in row_blocks(len(X), 0, max_rows=2**16 // X.shape[1] + 1):
            with np.errstate(over="ignore"):
                block = ((X[rows] - self.center) / self.unit).astype(np.float32)
            block.clip(-_FARTHEST, _FARTHEST, out=block)
            norms[rows] = np.einsum("ij,ij->i", block, block, dtype=float)
            block.take(self.varying, axis=1, out=rounded[rows], mode="clip")
        # Lowered by the worst rounding error of the inputs, the norms and a dot product.
        slack = (X.shape[1] + 8) * np.finfo(np.float32).eps
        return rounded, np.float32(max(1 - slack, 0) / 2) * norms - np.float32(_UNDERFLOW)

    def search(self, queries: Array | None, n_candidates: int) -> tuple[Array, Array]:
        """Return each query's candidates and rising lower bounds on their distances.

        The last bound also holds for every row that is not listed.
        """
        is_self = queries is None
        rounded, half_norms = (
            (self.rounded, self.half_norms) if queries is None else self._round(queries)
        )
        # A float32 bound's bits above an index's, so that one integer comparison sorts both.
        lists = np.full((len(rounded), n_candidates), _INFINITE_ENTRY)
        worst = np.full(len(rounded), np.inf, dtype=np.float32)
        is_long = len(self.varying) > 128  # otherwise a tile's trip through the cache costs most
        height = 1024 if is_long else 512
        width = height * max(1, height // len(rounded))
        tiles: Iterable[tuple[int, int]]
        tiles = product(range(0, len(rounded), height), range(0, len(self.rounded), width))
        if is_self:
            # A tile serves its rows and its columns. The diagonal gives every list a start.
            tiles = sorted(((a, b) for a, b in tiles if a <= b), key=lambda t: t[1] - t[0])
        scratch = np.empty(min(height, len(rounded)) * min(width, len(self.rounded)), np.float32)
        for top, start in steps(tiles, "Neighbours"):
            left, right = rounded[top : top + height], self.rounded[start : start + width]
            products = scratch[: len(left) * len(right)].reshape(len(left), len(right))
            # For A @ A.T numpy computes one triangle and mirrors it, which only pays on long rows.
            np.matmul(left if is_long else left.copy(), right.T, out=products)
            mirrored = is_self and start != top
            _offer_tile(products, top, start, half_norms, self.half_norms, mirrored, lists, worst)
        bounds = (lists >> 32).astype(np.int32).view(np.float32)
        return lists & 0xFFFFFFFF, np.sqrt(2 * bounds, dtype=np.float64) * self.unit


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
                bound = half_norm + (column_half_norms[column] - products[i, strip + bit])
                for_row |= np.uint64(bound < row_worst) << bit
                if mirrored:
                    for_columns |= np.uint64(bound < worst[column]) << bit
            for mask, is_for_row in ((for_row, True), (for_columns, False)):
                while mask:
                    j = strip + np.uint64(trailing_zeros(mask))
                    mask &= mask - np.uint64(1)
                    column = first_column + j
                    bound = half_norm + (column_half_norms[column] - products[i, j])
                    owner, candidate = (row, column) if is_for_row else (column, row)
                    _insert(lists, worst, owner, bound, candidate)
