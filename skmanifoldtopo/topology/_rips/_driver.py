"""Rips persistence in degrees 0 to 2: the driver of the edge sweep.

Edges come in order of length (``_edges``), their links yield events (``_links``), and the
events pair births with deaths (``_classes``). Every kernel call here is short, so that Python
can draw progress and answer Ctrl-C between them.
"""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from scipy import sparse
from tqdm import tqdm

from ..._utils import Array, check_memory, thread_map
from ._bars import merge_components, new_components
from ._bitsets import empty_bitsets
from ._blocks import iter_blocks, sparse_edge_graph
from ._classes import add_cells, apply_events, next_useful_edge
from ._edges import choose_witnesses, last_empty_link, scan_rows, sorted_edges
from ._graph import NEVER, EdgeGraph, record_ages
from ._links import sweep_links
from ._state import (
    DEATH_EDGE,
    N_CLASSES,
    WANTS_POOL,
    Reduction,
    bytes_wanted,
    new_reduction,
    with_room,
    without_garbage,
)

REMEDY = "Set n_landmarks or a lower max_scale"
# A new thread takes milliseconds to reach a core of its own, so shorter work stays on one.
_LEAST_ROWS_FOR_THREADS = 1500
_FEW_ROWS = 700
_LEAST_EDGES_PER_THREAD = (2**18, 2**15, 2**13)  # by degree
_LEAST_STEP = (0, 2**13, 2**11)
_MOST_EDGES_PER_BAND = 2**23
_LEAST_POOL_TO_CLEAN = 2**22


def _map_rows(function: Callable[[int, int], Any], n_rows: int, n_jobs: int | None) -> list[Any]:
    """Apply a kernel to strips of the rows of a square table."""
    if n_rows < _LEAST_ROWS_FOR_THREADS:
        return [function(0, n_rows)]
    strips = range(0, n_rows, 256)
    return thread_map(
        lambda row: function(row, min(row + 256, n_rows)), strips[::-1], n_jobs=n_jobs
    )


def scan_table(distances: Array, n_jobs: int | None) -> tuple[float, float]:
    """Return the enclosing radius, from which on the complex is a cone, and the largest asymmetry.

    The asymmetry is infinite for NaN, negative entries or a diagonal that is not zero.
    """
    # The usual small table is settled sooner than the kernel compiles.
    if len(distances) < _FEW_ROWS and (distances == distances.T).all() and distances.min() >= 0:
        return float(distances.max(axis=1).min()), math.inf if distances.trace() else 0.0
    parts = _map_rows(lambda start, stop: scan_rows(distances, start, stop), len(distances), n_jobs)
    return min(radius for radius, _ in parts), max(gap for _, gap in parts)


class _LinkSweep:
    """Finds the events of ranges of edges, on threads that each keep their own bitsets."""

    def __init__(
        self, ends: Array, apexes: Array, n_vertices: int, n_owners: int, n_threads: int
    ) -> None:
        self.ends, self.apexes = ends, apexes
        self.n_vertices, self.n_owners, self.n_threads = n_vertices, n_owners, n_threads
        self.bitsets: dict[tuple[int, int], tuple[Array, int]] = {}

    def most_edges(self, degree: int) -> int:
        """Return how many edges take a fraction of a second at worst."""
        n = self.n_vertices + 256
        return 2**36 // n**2 + 256 if degree == 2 else 2**30 // n

    def events(self, degree: int, start: int, stop: int) -> Array:
        n_parts = min(self.n_threads, (stop - start) // _LEAST_EDGES_PER_THREAD[degree])
        if n_parts <= 1:
            return self._sweep(degree, 0, start, stop)
        cuts = [start + (stop - start) * part // n_parts for part in range(n_parts + 1)]
        parts = thread_map(
            lambda part: self._sweep(degree, part, cuts[part], cuts[part + 1]),
            range(n_parts),
            n_jobs=n_parts,
        )
        return np.concatenate(parts)

    def _sweep(self, degree: int, part: int, start: int, stop: int) -> Array:
        bits, n_held = self.bitsets.get((degree, part)) or (empty_bitsets(self.n_vertices), 0)
        parents, found, room = np.empty(self.n_vertices, np.int64), [], 2**13
        while start < stop:
            check_memory(64.0 * room, "The list of critical simplices", REMEDY)
            events = np.empty((room, 4), np.int32)
            n_held, count = sweep_links(
                degree,
                self.ends,
                self.apexes,
                self.n_owners,
                bits,
                n_held,
                start,
                stop,
                parents,
                events,
            )
            found.append(events[:count])
            start, room = n_held, 2 * room
        self.bitsets[degree, part] = bits, n_held
        return found[0] if len(found) == 1 else np.concatenate(found)


class Pairing:
    """The classes of each degree, with the simplices at which they are born and die."""

    def __init__(self, graph: EdgeGraph, births: Array, max_dim: int, field: int) -> None:
        self.graph, self.births, self.max_dim = graph, births, max_dim
        self.n_edges = 0  # swept so far
        self._n_recorded = NEVER if len(graph.indptr) else 0
        self.components = new_components(graph.n_vertices)
        roots = np.zeros(len(graph.ends) if max_dim == 2 else 0, np.int32)
        self.reductions = {
            degree: Reduction(*new_reduction(degree, field, graph.n_vertices, roots))
            for degree in range(1, max_dim + 1)
        }

    def classes(self, degree: int) -> Array:
        """Return the table of classes of one degree."""
        if degree == 0:
            return self.components
        state = self.reductions[degree]
        return state.classes[: state.counts[N_CLASSES]]

    def is_acyclic(self) -> bool:
        """Tell whether the graph is connected and no class lives."""
        degrees = range(self.max_dim + 1)
        return sum(np.count_nonzero(self.classes(k)[:, DEATH_EDGE] == NEVER) for k in degrees) == 1

    def next_useful_edge(self, degree: int, edge: int) -> int:
        """Skip edges whose events kill nothing, unless the degree above needs them as births."""
        return (
            next_useful_edge(self.reductions[degree], edge) if 0 < degree == self.max_dim else edge
        )

    def record_ages(self, n_edges: int) -> None:
        """Let the first edges be found by their ends. Those past the last event never need to."""
        if n_edges > self._n_recorded:
            record_ages(self.graph, self._n_recorded, n_edges)
            self._n_recorded = n_edges

    def take(self, degree: int, events: Array) -> None:
        """Apply the events of one degree, and hand those that kill nothing to the next."""
        if degree == 0:
            merge_components(self.graph, self.births, self.components, events)
        elif len(events):
            self.record_ages(int(events[-1, 0]) + 1)
            self._run(degree, len(events), lambda s, row: apply_events(self.graph, s, events, row))
        if degree < self.max_dim:
            self._run(degree + 1, len(events), lambda s, row: add_cells(s, events, row))

    def _run(self, degree: int, n_rows: int, step: Callable[[Reduction, int], int]) -> None:
        state, row = self.reductions[degree], 0
        while (row := step(state, row)) < n_rows:
            if state.counts[WANTS_POOL] >= _LEAST_POOL_TO_CLEAN:
                state = self.reductions[degree] = Reduction(*without_garbage(state))
            check_memory(bytes_wanted(state), f"The reduction in degree {degree}", REMEDY)
            state = self.reductions[degree] = Reduction(*with_room(state))


def sweep_table(
    distances: Array,
    births: Array,
    longest: float,
    *,
    max_dim: int,
    field: int,
    n_jobs: int | None,
    verbose: int,
) -> Pairing:
    """Sweep a square table's edges up to the length ``longest``, or until no bar can change."""
    n, no_rows = len(distances), np.empty(0, np.int64)
    n_pairs = n * (n - 1) // 2
    n_threads = effective_n_jobs(n_jobs)
    # Pages of these arrays that the sweep never reaches take no memory.
    ends, apexes = np.empty((n_pairs, 2), np.int32), np.empty(n_pairs, np.int32)
    graph = EdgeGraph(
        n, ends, apexes, distances.ravel(), np.zeros(n * n, np.int32), no_rows, no_rows
    )
    pairing, links = (
        Pairing(graph, births, max_dim, field),
        _LinkSweep(ends, apexes, n, n, n_threads),
    )
    last_birth = {0: -math.inf, 1: None, 2: math.inf}[max_dim]
    n_sorters = n_threads if n >= 2 * _LEAST_ROWS_FOR_THREADS else 1
    bands, n_expected = _plan_bands(distances, longest, max_dim, n_sorters)
    with _Progress(n_expected * (max_dim + 1), verbose) as progress:
        for high, band in _sorted_bands(distances, bands, n_sorters):
            start, stop = pairing.n_edges, pairing.n_edges + len(band)
            ends[start:stop], pairing.n_edges = band, stop
            _sweep_band(pairing, links, start, stop, progress)
            if high < longest and max_dim < 2 and pairing.is_acyclic():
                if last_birth is None:
                    last_birth = _last_birth(distances, pairing, high, longest, n_jobs)
                if last_birth <= high:
                    break
    return pairing


def _plan_bands(
    distances: Array, longest: float, max_dim: int, n_sorters: int
) -> tuple[list[tuple[float, float]], int]:
    """Return ranges of length that hold growing numbers of edges, and about how many in all."""
    n = len(distances)
    n_pairs = n * (n - 1) // 2
    # A stride near the golden section of the table spreads the sample over rows and columns.
    sample = distances.ravel()[np.arange(4 * n) * (int(0.618034 * n * n) | 1) % (n * n)]
    sample = np.sort(sample[sample <= longest])
    n_expected = len(sample) * n_pairs // (4 * n)
    cuts, n_edges = [-math.inf], 0
    while True:
        wanted = (
            n_expected - n_edges + n
            if max_dim == 2
            else max(3 * n_edges // 2, 16 * n, n_pairs // 16)
        )
        for _ in range(n_sorters):
            n_edges += min(wanted // n_sorters + 1, _MOST_EDGES_PER_BAND)
            index = n_edges * 4 * n // max(n_pairs, 1)
            if index >= len(sample):
                return list(pairwise([*cuts, longest])), n_expected
            if cuts[-1] < sample[index] < longest:
                cuts.append(float(sample[index]))


def _sorted_bands(
    distances: Array, bands: list[tuple[float, float]], n_sorters: int
) -> Iterator[tuple[float, Array]]:
    for first in range(0, len(bands), n_sorters):
        batch = bands[first : first + n_sorters]
        edges = thread_map(lambda band: sorted_edges(distances, *band), batch, n_jobs=n_sorters)
        yield from zip([high for _, high in batch], edges, strict=True)


def _sweep_band(
    pairing: Pairing, links: _LinkSweep, start: int, stop: int, progress: "_Progress"
) -> None:
    for degree in range(pairing.max_dim + 1):
        reached = start
        while (edge := pairing.next_useful_edge(degree, reached)) < stop:
            size = links.most_edges(degree)
            if 0 < degree == pairing.max_dim:  # short steps, to stop soon after the last death
                size = min(size, max(edge // 3, _LEAST_STEP[degree]))
            end = min(edge + size, stop)
            pairing.take(degree, links.events(degree, edge, end))
            progress.update(end - reached)
            reached = end
        progress.update(stop - reached)


def _last_birth(
    distances: Array, pairing: Pairing, low: float, high: float, n_jobs: int | None
) -> float:
    graph, swept = pairing.graph, slice(pairing.n_edges)
    witnesses = choose_witnesses(graph.ends[swept], graph.apexes[swept], graph.n_vertices)
    return max(
        _map_rows(
            lambda start, stop: last_empty_link(distances, witnesses, low, high, start, stop),
            len(distances),
            n_jobs,
        )
    )


def sweep_sparse(
    distances: sparse.csr_array,
    births: Array,
    *,
    max_dim: int,
    field: int,
    n_jobs: int | None,
    verbose: int,
) -> Pairing:
    """Sweep every edge of a symmetric sparse graph, in memory proportional to their number."""
    graph, n_threads = sparse_edge_graph(distances), effective_n_jobs(n_jobs)
    pairing = Pairing(graph, births, max_dim, field)
    pairing.n_edges = len(graph.ends)
    found = [[np.empty((0, 4), np.int32)] for _ in range(max_dim + 1)]
    n_events = 0
    with _Progress(pairing.n_edges, verbose) as progress:
        for vertices, n_owners, ranks, ends in iter_blocks(graph):
            apexes, names = np.empty(len(ends), np.int32), np.append(vertices, -1)
            links = _LinkSweep(ends, apexes, len(vertices), n_owners, n_threads)
            for degree in range(max_dim + 1):
                for start in range(0, len(ends), size := links.most_edges(degree)):
                    events = links.events(degree, start, min(start + size, len(ends)))
                    events[:, 0], events[:, 1:3] = ranks[events[:, 0]], names[events[:, 1:3]]
                    found[degree].append(events)
                    n_events += len(events)
                    check_memory(56.0 * n_events, "The list of critical simplices", REMEDY)
            owned = np.flatnonzero(ends[:, 0] < n_owners)
            graph.apexes[ranks[owned]] = names[apexes[owned]]
            progress.update(len(owned))
        for degree, parts in enumerate(found):
            events = np.concatenate(parts)
            pairing.take(degree, events.take(np.argsort(events[:, 0], kind="stable"), axis=0))
    return pairing


class _Progress:
    """A tqdm bar over edges that costs nothing when silent, and ends full after an early stop."""

    def __init__(self, total: int, verbose: int) -> None:
        self.bar = tqdm(total=total, desc="Rips edges", unit_scale=True) if verbose else None

    def update(self, n_edges: int) -> None:
        if self.bar is not None:
            self.bar.update(min(n_edges, self.bar.total - self.bar.n))

    def __enter__(self) -> "_Progress":
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        if self.bar is not None:
            self.update(0 if error_type else self.bar.total)
            self.bar.close()
