"""The sweep: find the edges whose links have homology.

A new edge attaches a cone to the suspension of its link, so only homology in the link changes that
of the complex. An empty link joins components or opens a loop (degree 0). Each further component
of a link fills a loop or closes a void (degree 1). Each loop in a link may fill a void (degree 2).
Nearly all links are cones, which a few operations on bitsets show.

Findings are rows ``(edge, a, b, flag)`` of an array of events. In degree 1, ``a`` and ``b`` lie in
different components. In degree 2 they are one step of a loop, flagged ``CONTINUES`` unless it is
the last.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from .._utils import Array, kernel
from ._rips_graph import inline_kernel, inner_kernel, plain_kernel

CONTINUES, OPEN, KILLS = -1, 0, 1

# The bitsets: these scratch rows, then each vertex's neighbours and itself.
_LINK, _REST, _DONE, _NEAR, _APART, _REACHED, _QUEUE, _SPARE, _VERTEX = range(9)
_ONE = np.uint64(1)


@kernel
def empty_bitsets(n_vertices: int) -> Array:
    """Return the bitsets of a graph without edges."""
    bits = np.zeros((_VERTEX + n_vertices, (n_vertices + 63) // 64), np.uint64)
    for vertex in range(n_vertices):
        _flip(bits, _VERTEX + vertex, vertex)
    return bits


@inline_kernel
def _flip(bits: Array, row: int, vertex: int) -> None:
    bits[np.uint64(row), np.uint64(vertex >> 6)] ^= _ONE << np.uint64(vertex & 63)


@inline_kernel
def _member(bits: Array, row: int, word: int) -> int:
    return -1 if word < 0 else 64 * word + np.int64(trailing_zeros(bits[row, word]))  # type: ignore[return-value]


@inline_kernel
def _both(bits: Array, out: int, a: int, b: int) -> int:
    """Set a row to ``a & b``, and return one of its members or -1."""
    last = -1
    for word in range(bits.shape[1]):
        value = bits[a, word] & bits[b, word]
        bits[out, word] = value
        last = max(last, word if value else -1)
    return _member(bits, out, last)


@inline_kernel
def _both_but(bits: Array, out: int, a: int, b: int, c: int, d: int) -> int:
    """Set a row to ``a & b & ~c & ~d``, and return one of its members or -1."""
    last = -1
    for word in range(bits.shape[1]):
        value = bits[a, word] & bits[b, word] & ~(bits[c, word] | bits[d, word])
        bits[out, word] = value
        last = max(last, word if value else -1)
    return _member(bits, out, last)


@inner_kernel
def _next_component(bits: Array, whole: int, vertex: int) -> int:
    """Shrink ``_APART``, which holds ``vertex``, until a component falls wholly inside it.

    Return a vertex of that component, which is removed, or -1 if the rest of ``whole`` reaches all.
    """
    apart = np.int64(_APART)
    while vertex >= 0:
        row = _VERTEX + vertex
        bridge = _both_but(bits, np.int64(_SPARE), whole, row, apart, apart)
        if bridge >= 0:
            vertex = _both_but(bits, apart, apart, apart, row, _VERTEX + bridge)
            continue
        for word in range(bits.shape[1]):
            bits[_REACHED, word] = bits[whole, word] & ~bits[_APART, word]
            bits[_QUEUE, word] = 0
        _flip(bits, np.int64(_QUEUE), vertex)
        current, touches, queued, left = vertex, False, -1, -1
        while current >= 0 and not touches:
            queued = left = -1
            for word in range(bits.shape[1]):
                near = bits[_VERTEX + current, word]
                touches |= (near & bits[_REACHED, word]) != 0
                bits[_QUEUE, word] |= near & bits[_APART, word]
                bits[_APART, word] &= ~near
                left = max(left, word if bits[_APART, word] else -1)
            _flip(bits, np.int64(_QUEUE), current)
            for word in range(bits.shape[1]):
                queued = max(queued, word if bits[_QUEUE, word] else -1)
            current = _member(bits, np.int64(_QUEUE), queued)
        if not touches:
            return vertex
        vertex = _member(bits, apart, left)
    return -1


@inline_kernel
def _emit(events: Array, count: int, edge: int, a: int, b: int, flag: int) -> int:
    if count < len(events):
        events[count, 0], events[count, 1], events[count, 2], events[count, 3] = edge, a, b, flag
    return count + 1


@inner_kernel
def _emit_loop(
    events: Array, count: int, edge: int, parents: Array, vertex: int, first: int, second: int
) -> int:
    """Emit the loop from ``vertex`` through ``first`` to the root, and back through ``second``."""
    continues = np.int64(CONTINUES)
    count = _emit(events, count, edge, vertex, first, continues)
    while parents[first] >= 0:
        count = _emit(events, count, edge, first, parents[first], continues)
        first = parents[first]
    step = second
    while parents[step] >= 0:
        count = _emit(events, count, edge, parents[step], step, continues)
        step = parents[step]
    return _emit(events, count, edge, second, vertex, np.int64(OPEN))


@inner_kernel
def _find_loops(
    bits: Array, center: int, edge: int, parents: Array, events: Array, count: int
) -> int:
    """Emit loops that span the link's, by adding its vertices one by one to the centre's star."""
    link, rest, done = np.int64(_LINK), np.int64(_REST), np.int64(_DONE)
    near, apart = np.int64(_NEAR), np.int64(_APART)
    _both(bits, done, link, _VERTEX + center)
    waiting = _both_but(bits, rest, link, link, done, done)
    parents[center] = -1
    # A loop that a later vertex fills is wasted work, so the first pass adds none.
    may_close_loops = False
    while waiting >= 0:
        waiting, has_grown = -1, not may_close_loops
        for word in range(bits.shape[1]):
            pending = bits[rest, word]
            while pending:
                vertex = 64 * word + np.int64(trailing_zeros(pending))
                pending &= pending - _ONE
                parent = _both(bits, near, done, _VERTEX + vertex)
                if parent < 0:
                    waiting = vertex
                    continue
                row = _VERTEX + parent
                other = _next_component(bits, near, _both_but(bits, apart, near, near, row, row))
                if other >= 0 and not may_close_loops:
                    waiting = vertex
                    continue
                _join_star(bits, parents, center, parent)
                while other >= 0:
                    _join_star(bits, parents, center, other)
                    count = _emit_loop(events, count, edge, parents, vertex, parent, other)
                    other = _next_component(bits, near, _both(bits, apart, apart, apart))
                parents[vertex], has_grown = parent, True
                _flip(bits, rest, vertex)
                _flip(bits, done, vertex)
        if not has_grown and waiting >= 0:
            parents[waiting] = -1
            _flip(bits, rest, waiting)
            _flip(bits, done, waiting)
        may_close_loops = True
    return count


@inline_kernel
def _join_star(bits: Array, parents: Array, center: int, vertex: int) -> None:
    """Hang a vertex from the centre if they are neighbours; few are ever asked for a parent."""
    if vertex != center and bits[_VERTEX + center, vertex >> 6] >> np.uint64(vertex & 63) & _ONE:
        parents[vertex] = center


@inline_kernel
def _toggle_edge(bits: Array, ends: Array, edge: int) -> None:
    i, j = np.int64(ends[edge, 0]), np.int64(ends[edge, 1])
    _flip(bits, _VERTEX + i, j)
    _flip(bits, _VERTEX + j, i)


@plain_kernel
def sweep_links(
    degree: int,
    ends: Array,
    apexes: Array,
    n_owners: int,
    bits: Array,
    n_held: int,
    start: int,
    stop: int,
    parents: Array,
    events: Array,
) -> tuple[int, int]:
    """Examine a range of edges, skipping those whose first end is not below ``n_owners``.

    ``bits`` holds the first ``n_held`` edges. Degree 0 writes ``apexes``, which the others read.
    Return the edge reached, short of ``stop`` if ``events`` filled up, and the number of events.
    """
    link, apart, candidates = np.int64(_LINK), np.int64(_APART), np.int64(_NEAR)
    for edge in range(min(n_held, start), max(n_held, start)):
        _toggle_edge(bits, ends, edge)
    count = 0
    for edge in range(start, stop):
        i, j, count_before = _VERTEX + ends[edge, 0], _VERTEX + ends[edge, 1], count
        apex = np.int64(apexes[edge])
        if ends[edge, 0] >= n_owners:
            pass
        elif degree == 0:
            apexes[edge] = apex = _both(bits, link, i, j)
            if apex < 0:
                count = _emit(events, count, edge, apex, apex, np.int64(OPEN))
        elif apex >= 0:
            outsider = _both_but(bits, apart, i, j, _VERTEX + apex, _VERTEX + apex)
            if outsider >= 0:
                _both(bits, link, i, j)
            if degree == 1:
                while outsider >= 0:
                    other = _next_component(bits, link, outsider)
                    if other < 0:
                        break
                    count = _emit(events, count, edge, other, apex, np.int64(OPEN))
                    outsider = _both(bits, apart, apart, apart)
            else:
                # The tip of a cone is next to every vertex, so each outsider rules out candidates.
                pool = link
                while outsider >= 0:
                    tip = _both(bits, candidates, pool, _VERTEX + outsider)
                    if tip < 0:
                        count = _find_loops(bits, apex, edge, parents, events, count)
                        break
                    apex, pool = tip, candidates
                    outsider = _both_but(bits, apart, link, link, _VERTEX + tip, _VERTEX + tip)
        if count > len(events):
            return edge, count_before
        _toggle_edge(bits, ends, edge)
    return stop, count
