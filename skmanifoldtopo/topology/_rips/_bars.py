"""Degree 0 of the sweep, and the step from classes to bars."""

import numpy as np

from ..._utils import Array, find_root, kernel, plain_kernel
from ._graph import NEVER, EdgeGraph, ends_of, position_of, sort_together
from ._links import KILLS
from ._state import BIRTH_EDGE, BIRTH_VERTEX, DEATH_EDGE, UNIT

_PARENT = UNIT


@kernel
def new_components(n_vertices: int) -> Array:
    """Return the table of classes in degree 0, which is also a union-find forest."""
    components = np.empty((n_vertices, _PARENT + 1), np.int64)
    for vertex in range(n_vertices):
        components[vertex, BIRTH_EDGE], components[vertex, DEATH_EDGE] = -1, NEVER
        components[vertex, BIRTH_VERTEX] = components[vertex, _PARENT] = vertex
    return components


@plain_kernel
def merge_components(graph: EdgeGraph, births: Array, components: Array, events: Array) -> None:
    """Join components along the edges with empty links, flagging those that do; elders survive."""
    parents = components[:, _PARENT]
    for row in range(len(events)):
        a, b = ends_of(graph, np.int64(events[row, 0]))
        a, b = find_root(parents, a), find_root(parents, b)
        if a != b:
            if births[a] < births[b] or (births[a] == births[b] and a < b):
                a, b = b, a
            parents[a], components[a, DEATH_EDGE] = b, events[row, 0]
            events[row, 3] = KILLS


@kernel
def bars_of(
    graph: EdgeGraph, births: Array, classes: Array, scales: tuple[float, float, float]
) -> tuple[Array, Array]:
    """Return the bars, shortest first, and the row of ``classes`` behind each.

    Classes that are still alive die at ``last_death``, but for the eldest component. Bars born past
    ``max_scale``, or no longer than ``rounding`` times their birth, are left out.
    """
    max_scale, last_death, rounding = scales
    spans, lifetimes = np.empty((len(classes), 2)), np.empty(len(classes))
    rows, size, eldest = np.empty(len(classes), np.int64), np.int64(0), 0
    for vertex in range(len(births)):
        eldest = vertex if births[vertex] < births[eldest] else eldest
    for row in range(len(classes)):
        spans[row, 1] = last_death
        if classes[row, BIRTH_EDGE] < 0:
            spans[row, 0], spans[row, 1] = births[row], np.inf if row == eldest else last_death
        for side, edge in enumerate((classes[row, BIRTH_EDGE], classes[row, DEATH_EDGE])):
            if 0 <= edge < NEVER:
                i, j = ends_of(graph, edge)
                spans[row, side] = graph.lengths[position_of(graph, i, j)]
        lifetimes[size], rows[size] = spans[row, 1] - spans[row, 0], row
        size += lifetimes[size] > rounding * spans[row, 0] and spans[row, 0] <= max_scale
    sort_together(lifetimes, rows, size)
    bars = np.empty((size, 2))
    for bar in range(size):
        bars[bar, 0], bars[bar, 1] = spans[rows[bar], 0], spans[rows[bar], 1]
    return bars, rows[:size]
