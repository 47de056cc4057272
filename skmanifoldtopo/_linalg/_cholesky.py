"""Sparse Cholesky factors, computed and applied to eight vectors at a time."""

import numpy as np
from scipy import sparse

from .._utils import (
    Array,
    aligned_zeros,
    fill_lanes,
    inline_kernel,
    load_lanes,
    plain_kernel,
    steps,
    store_lanes,
    trailing_zeros,
)
from ._blocks import LANES, row_product
from ._ordering import minimum_degree

_STRETCH = 32 * LANES  # rows that are factorised between two chances to hear Ctrl-C


class Cholesky:
    """The factors ``L D L.T`` of a positive definite matrix, in the order of ``minimum_degree``."""

    lanes = LANES  # columns that are solved at once

    def __init__(self, matrix: sparse.csr_array, ranks: Array, counts: Array) -> None:
        size = len(ranks)
        starts = np.zeros(size + 1, dtype=np.uint64)
        np.cumsum(counts, out=starts[1:])
        rows, entries = np.empty(starts[-1], dtype=np.uint32), np.empty(starts[-1])
        self.ranks, order = ranks, np.argsort(ranks)
        self.factors = starts[:-1], starts[:-1].copy(), rows, entries, np.empty(size)
        given = matrix.indptr.astype(np.uint64), ranks[matrix.indices], matrix.data, order
        block, lanes_of = aligned_zeros(size, LANES), np.zeros(size, dtype=np.uint8)
        pending = np.zeros(size // 64 + 1, dtype=np.uint64)
        for begin in steps(range(0, size, _STRETCH), "Factorising" if size > 2**16 else None):
            _factorize(begin, *given, *self.factors, block, lanes_of, pending)

    def solve(self, table: Array, tol: float = 0.0) -> float:
        """Overwrite the columns with their solutions; return a residual of zero, within any tol."""
        block = aligned_zeros(len(table), LANES)
        for first in range(0, table.shape[1], LANES):
            columns = table[:, first : first + LANES]
            block[self.ranks, : columns.shape[1]] = columns
            _solve(*self.factors, block)
            columns[:] = block.take(self.ranks, axis=0)[:, : columns.shape[1]]
        return 0.0


def factorize(matrix: sparse.csr_array) -> Cholesky:
    """Return the factors, whatever they cost."""
    return Cholesky(matrix, *minimum_degree(matrix))


@inline_kernel
def _eliminate_column(
    column: int, start: int, stop: int, rows: Array, entries: Array, block: Array
) -> None:
    source = load_lanes(block, column, LANES)
    for entry in range(start, stop):
        row = rows[entry]
        store_lanes(block, row, load_lanes(block, row, LANES) - source * entries[entry])


@plain_kernel
def _factorize(
    begin: int,
    bounds: Array,
    columns: Array,
    values: Array,
    order: Array,
    starts: Array,
    stops: Array,
    rows: Array,
    entries: Array,
    reciprocals: Array,
    block: Array,
    lanes_of: Array,
    pending: Array,
) -> None:
    """Append a stretch of rows to the columns of L, a row in each lane, by forward substitution.

    ``lanes_of`` has a bit for each lane with an entry in a column, and ``pending`` a bit for each
    column that has any.
    """
    one = np.uint64(1)
    for first in range(begin, min(begin + _STRETCH, len(order)), LANES):
        stop, lowest = min(first + LANES, len(order)), first
        for row in range(first, stop):
            for entry in range(bounds[order[row]], bounds[order[row] + 1]):
                column = columns[entry]
                if column <= row:
                    block[column, row - first] = values[entry]
                    lanes_of[column] |= 1 << (row - first)
                    pending[column >> 6] |= one << np.uint64(column & 63)
                    lowest = min(lowest, column)
        for word in range(lowest >> 6, (stop + 63) >> 6):
            while pending[word]:
                column = 64 * word + np.int64(trailing_zeros(pending[word]))
                pending[word] &= pending[word] - one
                lanes = np.int64(lanes_of[column])
                if column >= first:
                    reciprocals[column] = 1 / block[column, column - first]
                    lanes &= -2 << (column - first)
                start, end, remaining = starts[column], stops[column], lanes
                while remaining:
                    lane = trailing_zeros(remaining)
                    remaining &= remaining - 1
                    rows[end] = first + lane
                    entries[end] = block[column, lane] * reciprocals[column]
                    end += one
                if lanes:
                    # A row that has an entry in a column has one in its parent's too.
                    parent = rows[start]
                    lanes_of[parent] |= lanes
                    pending[parent >> 6] |= one << np.uint64(parent & 63)
                    _eliminate_column(column, start, end, rows, entries, block)
                stops[column], lanes_of[column] = end, 0
                store_lanes(block, column, fill_lanes(0.0, LANES))


@plain_kernel
def _solve(
    starts: Array, stops: Array, rows: Array, entries: Array, reciprocals: Array, block: Array
) -> None:
    zeros = fill_lanes(0.0, LANES)
    for column in range(len(block)):
        source = load_lanes(block, column, LANES)
        if (source < zeros) | (zeros < source):  # few are, where the sources are points
            _eliminate_column(column, starts[column], stops[column], rows, entries, block)
    for column in range(len(block) - 1, -1, -1):
        known = row_product(starts[column], stops[column], rows, entries, block)
        store_lanes(block, column, load_lanes(block, column, LANES) * reciprocals[column] - known)
