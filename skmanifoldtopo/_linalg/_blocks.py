"""Blocks of eight vectors, or sixteen in float32, which share one pass over a sparse matrix."""

from typing import Any

import numpy as np
from scipy import sparse

from .._utils import Array, inline_kernel, load_line, plain_kernel, store_lanes, zero_line

LANES = 8


def csr_parts(matrix: sparse.csr_array, dtype: Any = float) -> tuple[Array, Array, Array, Array]:
    """Return where each row starts and stops, the columns and the entries."""
    # Unsigned, so that numba does not test each index for being negative.
    bounds = matrix.indptr.astype(np.uint64)
    entries = matrix.data.astype(dtype, copy=False)
    return bounds[:-1], bounds[1:], matrix.indices.astype(np.uint32), entries


@inline_kernel
def row_product(
    start: np.uint64, stop: np.uint64, columns: Array, entries: Array, block: Array
) -> Any:
    """Return the lanes of one sparse row times a block."""
    # Two totals hide the latency of an addition. The first entry comes last, because in a
    # backward substitution it waits for the row before.
    total = other = zero_line(block)
    one, two = np.uint64(1), np.uint64(2)
    while stop > start + one:
        stop -= two
        other = other + load_line(block, columns[stop + one]) * entries[stop + one]
        total = total + load_line(block, columns[stop]) * entries[stop]
    if stop > start:
        other = other + load_line(block, columns[start]) * entries[start]
    return total + other


@plain_kernel
def multiply(
    starts: Array, stops: Array, columns: Array, entries: Array, block: Array, out: Array
) -> None:
    """Set ``out`` to a sparse matrix times a block."""
    for row in range(len(out)):
        store_lanes(out, row, row_product(starts[row], stops[row], columns, entries, block))
