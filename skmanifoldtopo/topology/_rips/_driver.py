"""Rips persistence in degrees 0 to 2: the driver of the edge sweep.

Edges come in order of length (``_edges``), their links yield events (``_links``), and the
events pair births with deaths (``_classes``). Every kernel call here is short, so that Python
can draw progress and answer Ctrl-C between them.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
from joblib import effective_n_jobs
from scipy import sparse
from tqdm import tqdm

from ..._utils import Array, check_memory, row_blocks, thread_map
from .._options import Options
from ._bars import merge_components, new_components
from ._bitsets import empty_bitsets
from ._blocks import iter_blocks, sparse_edge_graph
from ._classes import add_cells, apply_events, next_useful_edge
from ._edges import choose_witnesses, last_empty_link, sorted_edges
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
_LEAST_EDGES_PER_THREAD = (2**18, 2**15, 2**13)  # by degree
_LEAST_STEP = (0, 2**13, 2**11)
_MOST_EDGES_PER_BAND = 2**23
_LEAST_POOL_TO_CLEAN = 2**22

Advance = Callable[[int], object]  # tells a progress bar of more edges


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

    def __init__(self, graph: EdgeGraph, births: Array, options: Options) -> None:
        max_dim, field = min(options.max_dim, 2), options.field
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
        is_top = 0 < degree == self.max_dim
        return next_useful_edge(self.reductions[degree], edge) if is_top else edge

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


def sweep_table(distances: Array, births: Array, longest: float, options: Options) -> Pairing:
    """Sweep a square table's edges up to the length ``longest``, or until no bar can change."""
    n, no_rows = len(distances), np.empty(0, np.int64)
    n_pairs = n * (n - 1) // 2
    # Pages of these arrays that the sweep never reaches take no memory.
    ends, apexes = np.empty((n_pairs, 2), np.int32), np.empty(n_pairs, np.int32)
    ages = np.zeros(n * n, np.int32)
    graph = EdgeGraph(n, ends, apexes, distances.ravel(), ages, no_rows, no_rows)
    pairing = Pairing(graph, births, options)
    links = _LinkSweep(ends, apexes, n, n, effective_n_jobs(options.n_jobs))
    last_birth = None if pairing.max_dim else -math.inf
    bands, n_expected = _plan_bands(distances, longest, pairing.max_dim)
    with _progress(n_expected * (pairing.max_dim + 1), options.verbose) as advance:
        for low, high in bands:
            band, start = sorted_edges(distances, low, high), pairing.n_edges
            ends[start : start + len(band)], pairing.n_edges = band, start + len(band)
            _sweep_band(pairing, links, start, advance)
            if high < longest and pairing.max_dim < 2 and pairing.is_acyclic():
                if last_birth is None:
                    last_birth = _last_birth(distances, pairing, high, longest, options.n_jobs)
                if last_birth <= high:
                    break
    return pairing


def _plan_bands(
    distances: Array, longest: float, max_dim: int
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
        wanted = n_pairs + 1 if max_dim == 2 else max(3 * n_edges // 2, 16 * n, n_pairs // 16)
        n_edges += min(wanted, _MOST_EDGES_PER_BAND)
        index = n_edges * 4 * n // max(n_pairs, 1)
        if index >= len(sample):
            return list(pairwise([*cuts, longest])), n_expected
        if cuts[-1] < sample[index] < longest:
            cuts.append(float(sample[index]))


def _sweep_band(pairing: Pairing, links: _LinkSweep, start: int, advance: Advance) -> None:
    stop = pairing.n_edges
    for degree in range(pairing.max_dim + 1):
        reached = start
        while (edge := pairing.next_useful_edge(degree, reached)) < stop:
            size = links.most_edges(degree)
            if 0 < degree == pairing.max_dim:  # short steps, to stop soon after the last death
                size = min(size, max(edge // 3, _LEAST_STEP[degree]))
            end = min(edge + size, stop)
            pairing.take(degree, links.events(degree, edge, end))
            advance(end - reached)
            reached = end
        advance(stop - reached)


def _last_birth(
    distances: Array, pairing: Pairing, low: float, high: float, n_jobs: int | None
) -> float:
    graph, swept = pairing.graph, slice(pairing.n_edges)
    witnesses = choose_witnesses(graph.ends[swept], graph.apexes[swept], graph.n_vertices)

    def last_in(rows: slice) -> float:
        return last_empty_link(distances, witnesses, low, high, rows.start, rows.stop)

    return max(thread_map(last_in, row_blocks(len(distances), 0, max_rows=512), n_jobs=n_jobs))


def sweep_sparse(distances: sparse.csr_array, births: Array, options: Options) -> Pairing:
    """Sweep every edge of a symmetric sparse graph, in memory proportional to their number."""
    graph, n_threads = sparse_edge_graph(distances), effective_n_jobs(options.n_jobs)
    pairing = Pairing(graph, births, options)
    pairing.n_edges = len(graph.ends)
    found = [[np.empty((0, 4), np.int32)] for _ in range(pairing.max_dim + 1)]
    n_events = 0
    with _progress(pairing.n_edges, options.verbose) as advance:
        for vertices, n_owners, ranks, ends in iter_blocks(graph):
            apexes, names = np.empty(len(ends), np.int32), np.append(vertices, -1)
            links = _LinkSweep(ends, apexes, len(vertices), n_owners, n_threads)
            for degree in range(len(found)):
                for start in range(0, len(ends), size := links.most_edges(degree)):
                    events = links.events(degree, start, min(start + size, len(ends)))
                    events[:, 0], events[:, 1:3] = ranks[events[:, 0]], names[events[:, 1:3]]
                    found[degree].append(events)
                    n_events += len(events)
                    check_memory(56.0 * n_events, "The list of critical simplices", REMEDY)
            owned = np.flatnonzero(ends[:, 0] < n_owners)
            graph.apexes[ranks[owned]] = names[apexes[owned]]
            advance(len(owned))
        for degree, parts in enumerate(found):
            events = np.concatenate(parts)
            pairing.take(degree, events.take(np.argsort(events[:, 0], kind="stable"), axis=0))
    return pairing


@contextmanager
def _progress(total: int, verbose: int) -> Iterator[Advance]:
    """Show a bar over edges that costs nothing when silent, and ends full after an early stop."""
    if not verbose:
        yield lambda _: None
        return
    with tqdm(total=total, desc="Rips edges", unit_scale=True) as bar:
        yield lambda n_edges: bar.update(min(n_edges, total - bar.n))
        bar.update(total - bar.n)
