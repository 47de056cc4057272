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

from ..._utils import Array, inline_kernel, inner_kernel, plain_kernel, trailing_zeros
from ._bitsets import (
    APART,
    DONE,
    FRESH,
    LINK,
    NEAR,
    NOTHING,
    REACHED,
    REST,
    SPARE,
    VERTEX,
    flip,
    holds,
    select,
)
from ._graph import ZERO

CONTINUES, OPEN, KILLS = np.arange(-1, 2, dtype=np.int64)


@inline_kernel
def _both(bits: Array, out: int, a: int, b: int) -> int:
    return select(bits, out, a, b, NOTHING, NOTHING)


@inner_kernel
def _next_component(bits: Array, whole: int, vertex: int) -> int:
    """Shrink ``APART``, which holds ``vertex``, until a component falls wholly inside it.

    Return a vertex of that component, which is removed, or -1 if the rest of ``whole`` reaches all.
    """
    while vertex >= 0:
        bridge = select(bits, SPARE, whole, VERTEX + vertex, APART, APART)
        if bridge >= 0:
            vertex = select(bits, APART, APART, APART, VERTEX + vertex, VERTEX + bridge)
            continue
        # Flood from the vertex. Members of FRESH that have left APART wait to be visited.
        select(bits, REACHED, whole, whole, APART, APART)
        _both(bits, FRESH, APART, APART)
        current = vertex
        while current >= 0 and _both(bits, SPARE, REACHED, VERTEX + current) < 0:
            select(bits, APART, APART, APART, VERTEX + current, VERTEX + current)
            flip(bits, FRESH, current)
            current = select(bits, SPARE, FRESH, FRESH, APART, APART)
        if current < 0:
            return vertex
        vertex = select(bits, APART, APART, APART, VERTEX + current, VERTEX + current)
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
    """Emit the loop from ``vertex`` up the tree from ``first``, and down again to ``second``."""
    count = _emit(events, count, edge, vertex, first, CONTINUES)
    while True:
        step = second
        while step != first and step >= 0:
            step = parents[step]
        if step == first:
            break
        count = _emit(events, count, edge, first, parents[first], CONTINUES)
        first = parents[first]
    step = second
    while step != first:
        count = _emit(events, count, edge, parents[step], step, CONTINUES)
        step = parents[step]
    return _emit(events, count, edge, second, vertex, OPEN)


@inner_kernel
def _find_loops(
    bits: Array, center: int, edge: int, parents: Array, events: Array, count: int
) -> int:
    """Emit loops that span the link's, by adding its vertices one by one to the centre's star."""
    _both(bits, DONE, LINK, VERTEX + center)
    waiting = select(bits, REST, LINK, LINK, DONE, DONE)
    parents[center] = -1
    # A loop that a later vertex fills is wasted work, so the first pass adds none.
    may_close_loops = False
    while waiting >= 0:
        waiting, has_grown = np.int64(-1), not may_close_loops
        for word in range(bits.shape[1]):
            pending = bits[REST, word]
            while pending:
                vertex = 64 * word + np.int64(trailing_zeros(pending))
                pending &= pending - np.uint64(1)
                parent = _both(bits, NEAR, DONE, VERTEX + vertex)
                if parent < 0:
                    waiting = vertex
                    continue
                other = select(bits, APART, NEAR, NEAR, VERTEX + parent, VERTEX + parent)
                other = _next_component(bits, NEAR, other)
                if other >= 0 and not may_close_loops:
                    waiting = vertex
                    continue
                _join_star(bits, parents, center, parent)
                while other >= 0:
                    _join_star(bits, parents, center, other)
                    count = _emit_loop(events, count, edge, parents, vertex, parent, other)
                    other = _next_component(bits, NEAR, _both(bits, SPARE, APART, APART))
                parents[vertex], has_grown = parent, True
                flip(bits, REST, vertex)
                flip(bits, DONE, vertex)
        if not has_grown and waiting >= 0:
            parents[waiting] = -1
            flip(bits, REST, waiting)
            flip(bits, DONE, waiting)
        may_close_loops = True
    return count


@inline_kernel
def _join_star(bits: Array, parents: Array, center: int, vertex: int) -> None:
    """Hang a vertex from the centre if they are neighbours; few are ever asked for a parent."""
    if vertex != center and holds(bits, VERTEX + center, vertex):
        parents[vertex] = center


@inline_kernel
def _toggle_edge(bits: Array, ends: Array, edge: int) -> None:
    i, j = np.int64(ends[edge, 0]), np.int64(ends[edge, 1])
    flip(bits, VERTEX + i, j)
    flip(bits, VERTEX + j, i)


@plain_kernel(is_hot=True)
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
    for edge in range(min(n_held, start), max(n_held, start)):
        _toggle_edge(bits, ends, edge)
    count = ZERO
    for edge in range(start, stop):
        i, j, count_before = VERTEX + ends[edge, 0], VERTEX + ends[edge, 1], count
        apex = np.int64(apexes[edge])
        if ends[edge, 0] >= n_owners:
            pass
        elif degree == 0:
            apexes[edge] = apex = _both(bits, LINK, i, j)
            if apex < 0:
                count = _emit(events, count, edge, apex, apex, OPEN)
        elif apex >= 0:
            _both(bits, LINK, i, j)
            outsider = select(bits, APART, i, j, VERTEX + apex, VERTEX + apex)
            if degree == 1:
                while outsider >= 0:
                    other = _next_component(bits, LINK, outsider)
                    if other < 0:
                        break
                    count = _emit(events, count, edge, other, apex, OPEN)
                    outsider = _both(bits, SPARE, APART, APART)
            else:
                # The tip of a cone is next to every vertex, so each outsider rules out candidates.
                candidates = LINK
                while outsider >= 0:
                    tip = _both(bits, NEAR, candidates, VERTEX + outsider)
                    if tip < 0:
                        count = _find_loops(bits, apex, edge, parents, events, count)
                        break
                    apex, candidates = tip, NEAR
                    outsider = select(bits, APART, LINK, LINK, VERTEX + tip, VERTEX + tip)
        if count > len(events):
            return edge, count_before
        _toggle_edge(bits, ends, edge)
    return stop, count
