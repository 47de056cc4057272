"""The reduction: decide which class each event of the sweep kills.

Every edge (degree 1) or triangle (degree 2), a *cell*, is homologous to a combination of the living
classes: its *value*. The few critical cells are given theirs. Any other is a face of a simplex
whose other faces come earlier, so its value follows by recursion, on demand and with a memo. An
event states that a sum of cells is zero; if the sum's value is not, its youngest class dies.
"""

import numpy as np

from ..._utils import Array, inline_kernel, inner_kernel, modular_inverse, plain_kernel
from ._graph import NEVER, ZERO, EdgeGraph, ends_of, first_common_neighbor, list_link, rank_of
from ._links import CONTINUES, KILLS
from ._state import (
    BIRTH_EDGE,
    BIRTH_VERTEX,
    CLASS,
    DEATH_A,
    DEATH_B,
    DEATH_EDGE,
    ENTRIES,
    EXPRESSION,
    FACTOR_BITS,
    FACTOR_MASK,
    FORWARD,
    LENGTH,
    N_CLASSES,
    N_DEAD,
    OLDEST,
    POOL_END,
    STAMP,
    UNIT,
    WANTS_CLASSES,
    WANTS_STACK,
    WORK,
    Reduction,
    forwarded,
    key_of,
    lacks_room,
    remember,
    scaled,
    slot_of,
    write_unit,
)

_WORK_PER_CALL = 2**24  # about a tenth of a second, after which Python may see Ctrl-C


@inline_kernel
def oldest_birth(state: Reduction) -> int:
    """Return the birth edge of the oldest living class. All earlier cells have value zero."""
    oldest = state.counts[OLDEST]
    return state.classes[oldest, BIRTH_EDGE] if oldest < state.counts[N_CLASSES] else NEVER


@plain_kernel
def next_useful_edge(state: Reduction, edge: int) -> int:
    """Return the first edge from ``edge`` on that could kill a class."""
    return max(edge, oldest_birth(state) + 1)


@plain_kernel
def add_cells(state: Reduction, events: Array, start: int) -> int:
    """Enter the events of the degree below: each that killed nothing there is a birth here.

    Return the row reached, short of the end if the buffers need :func:`with_room`.
    """
    counts, classes, pool = state.counts, state.classes, state.pool
    for row in range(start, len(events)):
        if counts[N_CLASSES] == len(classes):
            counts[WANTS_CLASSES] = len(classes)
            return row
        if lacks_room(state, np.int64(1)):
            return row
        edge, vertex, handle = np.int64(events[row, 0]), np.int64(events[row, 1]), ZERO
        if state.degree == 2:
            state.roots[edge] = events[row, 2] + 1
        if events[row, 3] != KILLS:
            index, unit = counts[N_CLASSES], counts[POOL_END]
            handle = unit << FACTOR_BITS | 1
            write_unit(pool, unit, index)
            classes[index, BIRTH_EDGE], classes[index, BIRTH_VERTEX] = edge, vertex
            classes[index, DEATH_EDGE], classes[index, UNIT] = NEVER, unit
            counts[N_CLASSES], counts[POOL_END] = index + 1, unit + CLASS + 1
        remember(state, key_of(edge, vertex), handle)
    return len(events)


@inline_kernel
def _push_face(graph: EdgeGraph, state: Reduction, top: int, a: int, b: int, c: int) -> int:
    """Push the oriented edge ``a, b`` or triangle ``a, b, c``, unless it is plainly zero."""
    edge, vertex, is_forward = rank_of(graph, a, b), c, a > b
    if c >= 0:
        second, third = rank_of(graph, b, c), rank_of(graph, c, a)
        if second > edge:
            edge, vertex, is_forward = second, a, b > c
        if third > edge:
            edge, vertex, is_forward = third, b, c > a
    state.stack[top, 0] = key_of(edge, vertex)
    state.stack[top, 1] = 1 if is_forward else state.field - 1
    return top + (edge >= oldest_birth(state))


@inline_kernel
def _push_step(graph: EdgeGraph, state: Reduction, top: int, edge: int, a: int, b: int) -> int:
    """Push the suspension, between an edge's ends, of the link's vertex ``a`` or step ``a, b``."""
    i, j = ends_of(graph, edge)
    first, second = ((i, a, b), (a, j, b)) if b < 0 else ((j, a, b), (i, b, a))
    top = _push_face(graph, state, top, first[0], first[1], first[2])
    return _push_face(graph, state, top, second[0], second[1], second[2])


@inner_kernel
def _step_to_root(graph: EdgeGraph, state: Reduction, edge: int, vertex: int, root: int) -> int:
    """Return a neighbour in the link that is nearer to the root or to a triangle of known value."""
    i, j = ends_of(graph, edge)
    step = first_common_neighbor(graph, i, j, vertex, root, edge)
    if step >= 0:
        return step
    members, first_steps = state.queue, state.queue[graph.n_vertices :]
    size, n_reached = list_link(graph, edge, members), 0
    for visit in range(-1, size):
        current = vertex if visit < 0 else members[visit]
        state.counts[WORK] += size
        for position in range(n_reached, size):
            member = members[position]
            if member != vertex and rank_of(graph, current, member) < edge:
                step = member if visit < 0 else first_steps[visit]
                is_known = state.cells[slot_of(state.cells, key_of(edge, member)), 0] != 0
                if is_known or rank_of(graph, root, member) < edge:
                    return step
                members[position] = members[n_reached]
                members[n_reached], first_steps[n_reached] = member, step
                n_reached += 1
    return -1  # unreachable: every component of a link holds the root or a critical vertex


@inline_kernel
def _push_earlier_faces(graph: EdgeGraph, state: Reduction, top: int, key: int) -> int:
    """Push at most three earlier cells whose sum is homologous to the cell ``key``."""
    edge, vertex = (key >> 32) - 1, (key & 0xFFFFFFFF) - 1
    if vertex < 0:
        return _push_step(graph, state, top, edge, np.int64(graph.apexes[edge]), vertex)
    if state.roots[edge] == 0:
        # The link's first vertex is central, which keeps the recursion shallow.
        i, j = ends_of(graph, edge)
        state.roots[edge] = first_common_neighbor(graph, i, j, i, j, edge) + 1
    step = root = state.roots[edge] - 1
    if vertex == root:
        return top
    if rank_of(graph, root, vertex) > edge:
        step = _step_to_root(graph, state, edge, vertex, root)
        state.stack[top, 0], state.stack[top, 1] = key_of(edge, step), 1
        top += 1
    return _push_step(graph, state, top, edge, vertex, step)


@inline_kernel
def _holds_dead_class(pool: Array, vector: int, n_dead: int) -> bool:
    if pool[vector + LENGTH] < 2 or pool[vector + STAMP] == n_dead:
        return False
    for entry in range(vector + ENTRIES, vector + ENTRIES + pool[vector + LENGTH]):
        if pool[(pool[entry] >> FACTOR_BITS) + FORWARD] >= 0:
            return True
    pool[vector + STAMP] = n_dead
    return False


@inline_kernel
def _sum(state: Reduction, start: int, stop: int) -> int:
    """Return a handle of the sum of a range of the stack, or -1 if the pool lacks room."""
    pool, stack, field = state.pool, state.stack, state.field
    n_entries = n_terms = handle = 0
    for row in range(start, stop):
        if stack[row, 1]:
            handle = stack[row, 1]
            n_terms, n_entries = n_terms + 1, n_entries + pool[(handle >> FACTOR_BITS) + LENGTH]
    if lacks_room(state, min(n_entries, state.counts[N_CLASSES]) + 1):
        return -1
    state.counts[WORK] += 16 + n_entries
    if n_terms < 2:
        return handle
    result = state.counts[POOL_END]
    first = end = result + ENTRIES
    for row in range(start, stop):
        vector, factor = stack[row, 1] >> FACTOR_BITS, stack[row, 1] & FACTOR_MASK
        for entry in range(vector + ENTRIES, vector + ENTRIES + pool[vector + LENGTH]):
            unit = pool[entry] >> FACTOR_BITS
            pool[end] = unit
            end += pool[unit + STAMP] == 0
            pool[unit + STAMP] += factor * (pool[entry] & FACTOR_MASK)
    length = ZERO
    for entry in range(first, end):
        unit = pool[entry]
        factor = np.int64(np.uint64(pool[unit + STAMP]) % np.uint64(field))
        pool[first + length], pool[unit + STAMP] = unit << FACTOR_BITS | factor, 0
        length += factor != 0
    return _close_vector(state, length)


@inline_kernel
def _close_vector(state: Reduction, length: int) -> int:
    """Return a handle of the vector whose entries were just written at the end of the pool."""
    pool, vector = state.pool, state.counts[POOL_END]
    if length < 2:
        return pool[vector + ENTRIES] if length else 0
    pool[vector + FORWARD], pool[vector + LENGTH] = -1, length
    pool[vector + STAMP] = state.counts[N_DEAD]
    state.counts[POOL_END] = vector + ENTRIES + length
    return vector << FACTOR_BITS | 1


@inner_kernel
def _evaluate(graph: EdgeGraph, state: Reduction, top: int) -> int:
    """Return the value of the cells on the stack, or -1 to be called again.

    A row that needs work opens a frame of terms, under which lies the place to resume.
    """
    pool, stack, cells, counts = state.pool, state.stack, state.cells, state.counts
    start = row = ZERO
    while True:
        if row == top:
            handle = _sum(state, start, top)
            if handle < 0 or start == 0:
                return handle
            top = start - 1
            start, row = stack[top, 0], stack[top, 1]
            if stack[row, 0]:
                remember(state, stack[row, 0], handle)
            else:
                pool[(stack[row, 1] >> FACTOR_BITS) + FORWARD] = handle
            if counts[WORK] > _WORK_PER_CALL:
                return -1
            stack[row, 0] = 0
            stack[row, 1] = scaled(handle, stack[row, 1] & FACTOR_MASK, state.field)
            row += 1
            continue
        key, handle, vector = stack[row, 0], stack[row, 1], 0
        if key:
            slot = slot_of(cells, key)
            if cells[slot, 0]:
                key, handle = 0, scaled(cells[slot, 1], handle, state.field)
        if not key:
            stack[row, 0] = 0
            stack[row, 1] = handle = forwarded(pool, handle, state.field)
            vector = handle >> FACTOR_BITS
            if not _holds_dead_class(pool, vector, counts[N_DEAD]):
                row += 1
                continue
        length = pool[vector + LENGTH]
        if top + length + 4 > len(stack):
            counts[WANTS_STACK] = top + length + 4
            return -1
        stack[top, 0], stack[top, 1] = start, row
        start = row = top = top + 1
        if key:
            top = _push_earlier_faces(graph, state, top, key)
        for entry in range(vector + ENTRIES, vector + ENTRIES + length):
            stack[top, 0], stack[top, 1] = 0, pool[entry]
            top += 1


@inline_kernel
def _kill_youngest(state: Reduction, handle: int) -> int:
    """Solve ``value = 0`` for its youngest class, and return that class."""
    pool, counts, field = state.pool, state.counts, state.field
    vector = handle >> FACTOR_BITS
    entries = range(vector + ENTRIES, vector + ENTRIES + pool[vector + LENGTH])
    youngest = 0
    for entry in entries:
        youngest = max(youngest, pool[entry])
    factor = field - modular_inverse(youngest & FACTOR_MASK, field)
    length = ZERO
    for entry in entries:
        pool[counts[POOL_END] + ENTRIES + length] = pool[entry]
        length += pool[entry] != youngest
    counts[N_DEAD] += 1
    unit = youngest >> FACTOR_BITS
    index = pool[unit + CLASS]
    expression = scaled(_close_vector(state, length), factor, field)
    pool[unit + FORWARD] = state.classes[index, EXPRESSION] = expression
    return index


@plain_kernel
def apply_events(graph: EdgeGraph, state: Reduction, events: Array, start: int) -> int:
    """Kill classes, flagging the events that do.

    Return the row reached. If it is short of the end, call :func:`with_room` and go on from there.
    """
    counts, classes, none = state.counts, state.classes, np.int64(-1)
    counts[WORK] = 0
    top = ZERO
    for row in range(start, len(events)):
        edge, a, b = np.int64(events[row, 0]), np.int64(events[row, 1]), np.int64(events[row, 2])
        if edge <= oldest_birth(state):
            start = row + 1
            continue
        if top + 4 > len(state.stack):
            counts[WANTS_STACK] = top + 4
            return start
        top = _push_step(graph, state, top, edge, a, b if state.degree == 2 else none)
        if events[row, 3] == CONTINUES:
            continue
        if state.degree == 1:
            middle, top = top, _push_step(graph, state, top, edge, b, none)
            for term in range(middle, top):
                state.stack[term, 1] = state.field - state.stack[term, 1]
        handle = _evaluate(graph, state, top)
        if handle < 0 or lacks_room(state, state.pool[(handle >> FACTOR_BITS) + LENGTH]):
            return start
        if handle:
            index = _kill_youngest(state, handle)
            classes[index, DEATH_EDGE], classes[index, DEATH_A] = edge, a
            classes[index, DEATH_B], events[row, 3] = b, KILLS
            while (
                counts[OLDEST] < counts[N_CLASSES] and classes[counts[OLDEST], DEATH_EDGE] < NEVER
            ):
                counts[OLDEST] += 1
        start, top = row + 1, ZERO
    return len(events)
