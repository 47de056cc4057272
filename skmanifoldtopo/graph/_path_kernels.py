"""Compiled shortest paths: a heap for one source, and SIMD lanes for many that lie close."""

from typing import NamedTuple

import numpy as np

from .._utils import Array, load_lanes, plain_kernel, store_lanes

LANES = 32


class Edges(NamedTuple):
    """The arrays of a CSR matrix: a graph, or the edges from each source into a graph."""

    indptr: Array
    indices: Array
    lengths: Array


class Search(NamedTuple):
    """The state of Dijkstra's algorithm, reused from one source to the next."""

    distance: Array
    settled: Array
    heap_keys: Array
    heap_vertices: Array


def new_search(graph: Edges, n_seeds: int) -> Search:
    """Allocate a search in which no vertex is reached."""
    n_vertices, capacity = len(graph.indptr) - 1, len(graph.indices) + n_seeds + 2
    settled = np.empty(n_vertices, np.int32)
    heap = np.empty(capacity), np.empty(capacity, np.int32)
    return Search(np.full(n_vertices, np.inf), settled, *heap)


@plain_kernel
def dijkstra(
    graph: Edges,
    seeds: Edges,
    source: int,
    limit: float,
    worth: Array,
    enough: int,
    search: Search,
) -> int:
    """Settle vertices outwards from a source, and return how many.

    The search stops at ``limit``, or once the settled vertices' ``worth`` adds up to ``enough``.
    It only lowers ``search.distance``, so distances left by an earlier search prune it.
    """
    distance, settled, keys, vertices = search
    size = n_settled = 0
    edges, start, stop = seeds, seeds.indptr[source], seeds.indptr[source + 1]
    base = 0.0
    while True:
        for entry in range(start, stop):
            other, key = np.uint32(edges.indices[entry]), base + edges.lengths[entry]
            if key < distance[other] and key <= limit:
                distance[other] = key
                size += 1
                slot = np.uint32(size)
                while slot > 1 and keys[slot >> 1] > key:
                    keys[slot], vertices[slot] = keys[slot >> 1], vertices[slot >> 1]
                    slot = np.uint32(slot >> 1)
                keys[slot], vertices[slot] = key, other
        vertex = -1
        while size > 0 and vertex < 0:
            base = keys[1]
            if base == distance[vertices[1]]:  # otherwise a shorter path has replaced this entry
                vertex = vertices[1]
            key, other = keys[size], np.uint32(vertices[size])
            size -= 1
            slot, child = np.uint32(1), np.uint32(2)
            while child <= size:
                child = np.uint32(child + (keys[child + 1] < keys[child]))
                if keys[child] >= key:
                    break
                keys[slot], vertices[slot] = keys[child], vertices[child]
                slot, child = child, np.uint32(2 * child)
            keys[slot], vertices[slot] = key, other
        if vertex < 0:
            return n_settled
        settled[n_settled] = vertex
        n_settled += 1
        enough -= worth[vertex]
        if enough <= 0:
            for waiting in range(1, size + 1):
                if keys[waiting] == distance[vertices[waiting]]:
                    distance[vertices[waiting]] = np.inf
            return n_settled
        edges, start, stop = graph, graph.indptr[vertex], graph.indptr[vertex + 1]


@plain_kernel
def collect_nearest(
    graph: Edges,
    seeds: Edges,
    sources: Array,
    limit: float,
    n_nearest: int,
    n_targets_at: Array,
    targets_at: Edges,
    search: Search,
    found: Edges,
) -> int:
    """List each source's nearest targets in ``found`` while it has room; return how many fit."""
    size = found.indptr[0] = 0
    for position in range(len(sources)):
        if size + n_nearest > len(found.indices):
            return position
        source, stop = sources[position], size + n_nearest
        n_settled = dijkstra(graph, seeds, source, limit, n_targets_at, n_nearest, search)
        for vertex in search.settled[:n_settled]:
            first = targets_at.indptr[vertex]
            for entry in range(first, first + min(n_targets_at[vertex], stop - size)):
                found.indices[size] = targets_at.indices[entry]
                found.lengths[size] = search.distance[vertex]
                size += 1
            search.distance[vertex] = np.inf
        found.indptr[position + 1] = size
    return len(sources)


@plain_kernel
def group_nearby(
    graph: Edges,
    seeds: Edges,
    n_left_at: Array,
    sources_at: Edges,
    search: Search,
    is_grouped: Array,
    grouped: Array,
) -> None:
    """Order the sources in ``grouped`` so that each run of ``LANES`` lies close together."""
    size = 0
    for source in sources_at.indices:
        while not is_grouped[source]:
            stop = (size // LANES + 1) * LANES
            n_settled = dijkstra(
                graph, seeds, np.int64(source), np.inf, n_left_at, stop - size, search
            )
            for vertex in search.settled[:n_settled]:
                search.distance[vertex] = np.inf
                while n_left_at[vertex] > 0 and size < stop:
                    grouped[size] = sources_at.indices[
                        sources_at.indptr[vertex + 1] - n_left_at[vertex]
                    ]
                    is_grouped[grouped[size]] = True
                    n_left_at[vertex] -= 1
                    size += 1


@plain_kernel
def relax_together(
    graph: Edges,
    seeds: Edges,
    sources: Array,
    order: Array,
    most_visits: int,
    lanes: Array,
    has_changed: Array,
) -> bool:
    """Find distances from up to ``LANES`` sources, one in each column of ``lanes``.

    Passes over the changed vertices in ``order`` until none is left, or gives up and returns False
    after ``most_visits``.
    """
    for lane in range(len(sources)):
        for entry in range(seeds.indptr[sources[lane]], seeds.indptr[sources[lane] + 1]):
            vertex = seeds.indices[entry]
            lanes[vertex, lane] = min(lanes[vertex, lane], seeds.lengths[entry])
            has_changed[vertex] = True
    n_passes, is_active = 0, True
    while is_active and most_visits > 0:
        is_active = False
        n_passes += 1
        # Paths from outlying sources first run inwards, against the order.
        is_inward = n_passes % 2 == 1
        for step in range(len(order)):
            vertex = order[len(order) - 1 - step if is_inward else step]
            if has_changed[np.uint32(vertex)]:
                has_changed[vertex], is_active = False, True
                most_visits -= 1
                here = load_lanes(lanes, vertex, LANES)
                for entry in range(
                    np.uint32(graph.indptr[vertex]), np.uint32(graph.indptr[vertex + 1])
                ):
                    other = np.uint32(graph.indices[entry])
                    offered, held = here + graph.lengths[entry], load_lanes(lanes, other, LANES)
                    store_lanes(lanes, other, min(offered, held))
                    has_changed[other] |= (offered < held) != 0
        most_visits -= len(order) // 32
    return not is_active


@plain_kernel
def extend_table(table: Array, seeds: Edges, extended: Array) -> None:
    """Give each source the least, over its edges, of the length plus that vertex's row."""
    for source in range(len(extended)):
        for entry in range(seeds.indptr[source], seeds.indptr[source + 1]):
            row, length = table[seeds.indices[entry]], seeds.lengths[entry]
            for column in range(len(row)):
                extended[source, column] = min(extended[source, column], row[column] + length)
