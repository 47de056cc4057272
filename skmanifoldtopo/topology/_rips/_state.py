"""The buffers of the reduction, which Python grows between calls of its kernels.

Values are sparse vectors in one pool. A *handle* packs a vector's offset with a scalar factor, and
a vector's entries are handles of the classes' unit vectors. A vector that has been rewritten, like
the unit vector of a dead class, forwards to its replacement, as in a union-find forest.
"""

from typing import NamedTuple

import numpy as np

from ..._utils import Array, inline_kernel, inner_kernel, kernel, plain_kernel
from ._graph import NEVER

# Columns of the table of classes. A cell is its last edge and, for a triangle, the third vertex.
BIRTH_EDGE, BIRTH_VERTEX, DEATH_EDGE, DEATH_A, DEATH_B, UNIT, EXPRESSION, N_COLUMNS = range(8)
# Counters, then the sizes that a kernel asks the buffers to reach.
N_CLASSES, OLDEST, N_DEAD, N_CELLS, POOL_END, WORK = range(6)
WANTS_CLASSES, WANTS_CELLS, WANTS_POOL, WANTS_STACK = range(6, 10)
# A vector's header. A unit vector uses its stamp to accumulate sums, and ends in its class.
FORWARD, LENGTH, STAMP, ENTRIES, CLASS = range(5)
FACTOR_BITS = 16
FACTOR_MASK = 2**FACTOR_BITS - 1


class Reduction(NamedTuple):
    """The state of the reduction in one degree.

    Kernels return its fields as a plain tuple, for the reason given in ``_compiled._interrupt``.
    """

    degree: int
    field: int
    counts: Array
    classes: Array  # in order of birth
    cells: Array  # hash table of rows (key, handle)
    pool: Array
    stack: Array  # rows (key of a cell to look up or 0, handle)
    roots: Array  # by edge, 1 + the link vertex whose triangle has value zero, once chosen
    queue: Array


@kernel
def new_reduction(degree: int, field: int, n_vertices: int, roots: Array) -> tuple:
    """Return a reduction without classes; ``roots`` is zero for each edge, in degree 2."""
    size = 64
    while size < (32 if degree == 2 else 4) * n_vertices:
        size *= 2
    counts, pool = np.zeros(WANTS_STACK + 1, np.int64), np.empty(4 * size, np.int64)
    pool[FORWARD], pool[LENGTH], counts[POOL_END] = -1, 0, ENTRIES  # the zero vector
    classes, cells = np.empty((size, N_COLUMNS), np.int64), np.zeros((size, 2), np.int64)
    stack, queue = np.empty((size, 2), np.int64), np.empty(2 * n_vertices, np.int64)
    return degree, field, counts, classes, cells, pool, stack, roots, queue


@plain_kernel
def bytes_wanted(state: Reduction) -> int:
    """Return a bound on the memory in use while :func:`with_room` runs."""
    held = state.classes.size + state.cells.size + state.pool.size + state.stack.size
    counts = state.counts
    wanted = (
        N_COLUMNS * counts[WANTS_CLASSES]
        + 2 * (counts[WANTS_CELLS] + counts[WANTS_STACK])
        + counts[WANTS_POOL]
    )
    return 8 * (held + 2 * wanted)


@kernel
def with_room(state: Reduction) -> tuple:
    """Return the reduction with the larger buffers that the last kernel asked for, if any."""
    degree, field, counts, classes, cells, pool, stack, roots, queue = state
    if counts[WANTS_CLASSES]:
        classes = np.empty((2 * counts[WANTS_CLASSES], N_COLUMNS), np.int64)
        for row in range(counts[N_CLASSES]):
            for column in range(N_COLUMNS):
                classes[row, column] = state.classes[row, column]
    if counts[WANTS_POOL]:
        pool = np.empty(2 * counts[WANTS_POOL], np.int64)
        for offset in range(counts[POOL_END]):
            pool[offset] = state.pool[offset]
    if counts[WANTS_STACK]:
        stack = np.empty((2 * counts[WANTS_STACK], 2), np.int64)
    if counts[WANTS_CELLS]:
        cells = np.zeros((2 * counts[WANTS_CELLS], 2), np.int64)
        for row in range(len(state.cells)):
            key = state.cells[row, 0]
            if key:
                slot = slot_of(cells, key)
                cells[slot, 0], cells[slot, 1] = key, state.cells[row, 1]
    counts[WANTS_CLASSES] = counts[WANTS_CELLS] = counts[WANTS_POOL] = counts[WANTS_STACK] = 0
    return degree, field, counts, classes, cells, pool, stack, roots, queue


@inline_kernel
def lacks_room(state: Reduction, n_entries: int) -> bool:
    """Tell whether one more cell and vector would not fit, and if so ask for room."""
    counts = state.counts
    if 2 * counts[N_CELLS] >= len(state.cells):
        counts[WANTS_CELLS] = len(state.cells)
        return True
    if counts[POOL_END] + CLASS + n_entries > len(state.pool):
        counts[WANTS_POOL] = len(state.pool) + n_entries
        return True
    return False


@inline_kernel
def key_of(edge: int, vertex: int) -> int:
    """Return the key of a triangle, or of an edge if ``vertex`` is -1."""
    return np.int64(edge + 1) << 32 | (vertex + 1)  # type: ignore[return-value]


@inline_kernel
def slot_of(cells: Array, key: int) -> int:
    """Return the row that holds a key, or else the free row where it belongs."""
    mask = len(cells) - 1
    slot = (int(key ^ key >> 29) * 0x2545F4914F6CDD1D >> 32) & mask
    while cells[slot, 0] != key and cells[slot, 0] != 0:
        slot = (slot + 1) & mask
    return slot


@inline_kernel
def remember(state: Reduction, key: int, handle: int) -> None:
    """Store the value of a new cell."""
    slot = slot_of(state.cells, key)
    state.cells[slot, 0], state.cells[slot, 1] = key, handle
    state.counts[N_CELLS] += 1


@inline_kernel
def scaled(handle: int, factor: int, field: int) -> int:
    """Return a handle of a multiple of the same vector."""
    if factor == 1:
        return handle
    product = np.uint32((handle & FACTOR_MASK) * factor) % np.uint32(field)
    return handle & ~FACTOR_MASK | np.int64(product)  # type: ignore[return-value]


@inline_kernel
def forwarded(pool: Array, handle: int, field: int) -> int:
    """Return a handle of a vector's latest replacement, halving the path to it."""
    while pool[(handle >> FACTOR_BITS) + FORWARD] >= 0:
        target = pool[(handle >> FACTOR_BITS) + FORWARD]
        further = pool[(target >> FACTOR_BITS) + FORWARD]
        if further >= 0:
            target = scaled(further, target & FACTOR_MASK, field)
            pool[(handle >> FACTOR_BITS) + FORWARD] = target
        handle = scaled(target, handle & FACTOR_MASK, field)
    return handle


@kernel
def without_garbage(state: Reduction) -> tuple:
    """Copy the vectors still in use to a new pool, and withdraw a request for room if half is free.

    Every death leaves outdated vectors behind, and without geometry these are long.
    """
    degree, field, counts, classes, cells, old, stack, roots, queue = state
    pool, living_or_dead = np.empty(len(old), np.int64), classes[: counts[N_CLASSES]]
    pool[FORWARD], pool[LENGTH], counts[POOL_END] = -1, 0, ENTRIES
    # Unit vectors go first, in order of birth. A stamp of -offset marks a vector as moved.
    for index, record in enumerate(living_or_dead):
        unit = counts[POOL_END]
        write_unit(pool, unit, index)
        old[record[UNIT] + STAMP], counts[POOL_END] = -unit, unit + CLASS + 1
    for record in living_or_dead:
        unit = -old[record[UNIT] + STAMP]
        if record[DEATH_EDGE] < NEVER:
            value = forwarded(old, record[UNIT] << FACTOR_BITS | 1, field)
            pool[unit + FORWARD] = _move(old, pool, counts, value)
            record[EXPRESSION] = _move(old, pool, counts, record[EXPRESSION])
        record[UNIT] = unit
    for cell in cells:
        cell[1] = _move(old, pool, counts, forwarded(old, cell[1], field))
    if 2 * counts[POOL_END] < len(pool):
        counts[WANTS_POOL] = 0
    return degree, field, counts, classes, cells, pool, stack, roots, queue


@inner_kernel
def _move(old: Array, pool: Array, counts: Array, handle: int) -> int:
    if handle == 0:
        return handle
    vector = handle >> FACTOR_BITS
    if old[vector + STAMP] >= 0:
        moved, length = counts[POOL_END], old[vector + LENGTH]
        pool[moved + FORWARD], pool[moved + LENGTH] = -1, length
        pool[moved + STAMP], old[vector + STAMP] = old[vector + STAMP], -moved
        for place in range(ENTRIES, ENTRIES + length):
            entry = old[vector + place]
            unit = -old[(entry >> FACTOR_BITS) + STAMP]
            pool[moved + place] = unit << FACTOR_BITS | entry & FACTOR_MASK
        counts[POOL_END] = moved + ENTRIES + length
    return -old[vector + STAMP] << FACTOR_BITS | handle & FACTOR_MASK


@inline_kernel
def write_unit(pool: Array, unit: int, index: int) -> None:
    """Write the unit vector of a living class at an offset of the pool."""
    pool[unit + FORWARD], pool[unit + LENGTH], pool[unit + STAMP] = -1, 1, 0
    pool[unit + ENTRIES], pool[unit + CLASS] = unit << FACTOR_BITS | 1, index
