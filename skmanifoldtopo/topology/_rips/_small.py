"""The whole sweep in one kernel, for clouds so small that calls from Python would dominate.

The features of a table sweep one neighbourhood for each row, which this makes over twice as fast.
"""

import numpy as np

from ..._utils import Array, kernel
from ._bars import bars_of, merge_components, new_components
from ._bitsets import empty_bitsets
from ._classes import add_cells, apply_events, next_useful_edge
from ._graph import ZERO, EdgeGraph, record_ages
from ._links import sweep_links
from ._state import N_CLASSES, Reduction, bytes_wanted, new_reduction, with_room

SMALL = 256  # points
_MOST_BYTES = 2**25


@kernel
def small_sweep(
    distances: Array,
    ends: Array,
    births: Array,
    max_dim: int,
    field: int,
    scales: tuple[float, float, float],
) -> tuple[bool, Array, Array, Array]:
    """Return whether the job proved small enough, and the bars of degrees 0 to 2."""
    n, n_edges = len(distances), len(ends)
    no_rows, roots = np.empty(0, np.int64), np.zeros(n_edges, np.int32)
    ages, apexes = np.zeros(n * n, np.int32), np.empty(n_edges, np.int32)
    graph = EdgeGraph(n, ends, apexes, distances.reshape(n * n), ages, no_rows, no_rows)
    bits, parents = empty_bitsets(n), np.empty(n, np.int64)
    events = np.empty((n_edges + 16 * n, 4), np.int32)
    n_held, count = sweep_links(ZERO, ends, apexes, n, bits, ZERO, ZERO, n_edges, parents, events)
    components = new_components(n)
    merge_components(graph, births, components, events[:count])
    points = bars_of(graph, births, components, scales)[0]
    loops = voids = points[:0]
    for degree in range(1, max_dim + 1):
        state, row = Reduction(*new_reduction(degree, field, n, roots)), ZERO
        while row < count:
            row = add_cells(state, events[:count], row)
            state = Reduction(*with_room(state)) if row < count else state
        # The top degree matters only while a class lives; the one below supplies all its births.
        is_top = degree == max_dim
        bits, n_held, n_recorded, count = empty_bitsets(n), ZERO, ZERO, ZERO
        while True:
            start = next_useful_edge(state, n_held) if is_top else n_held
            if start >= n_edges:
                break
            stop = min(start + n // 2 + start // 16, n_edges) if is_top else n_edges
            n_held, count = sweep_links(
                degree, ends, apexes, n, bits, n_held, start, stop, parents, events
            )
            if n_held == start or (n_held < stop and not is_top):
                return False, points, loops, voids
            record_ages(graph, n_recorded, n_held)
            n_recorded, row = n_held, ZERO
            while row < count:
                row = apply_events(graph, state, events[:count], row)
                if bytes_wanted(state) > _MOST_BYTES:
                    return False, points, loops, voids
                state = Reduction(*with_room(state)) if row < count else state
        classes = state.classes[: state.counts[N_CLASSES]]
        bars = bars_of(graph, births, classes, scales)[0]
        loops, voids = (bars, voids) if degree == 1 else (loops, bars)
    return True, points, loops, voids
