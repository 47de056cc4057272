"""The one shortest-path engine.

A source is a vertex of the graph, or a new point given by its edges into the graph: a row of a
CSR array with one column for each vertex. No path runs through a new point.
"""

import numpy as np
from joblib import effective_n_jobs
from scipy import sparse
from scipy.sparse import csgraph

from .._utils import (
    Array,
    MatrixLike,
    aligned_zeros,
    check_memory,
    first_largest,
    kernel_array,
    row_blocks,
    thread_map,
)
from ..neighbors import check_table_memory, symmetrize
from ._path_kernels import (
    LANES,
    Edges,
    Search,
    collect_nearest,
    dijkstra,
    extend_table,
    group_nearby,
    new_search,
    relax_together,
)

_FEWEST_FOR_LANES = 6
_MOST_VERTICES_PER_SOURCE = 300  # more scattered sources share too few steps for lanes to pay


def shortest_paths(
    graph: sparse.csr_array,
    sources: MatrixLike = None,
    *,
    targets: Array | None = None,
    n_jobs: int | None = None,
) -> Array:
    """Return the lengths of the shortest paths from each source to each target.

    Both default to every vertex. If they are the same vertices the table is exactly symmetric.
    Unreachable targets are at ``inf``.
    """
    edges, seeds = _as_edges(graph), _as_seeds(sources, graph)
    targets = np.arange(graph.shape[0]) if targets is None else kernel_array(targets, np.intp)
    n_sources, n_vertices = len(seeds.indptr) - 1, graph.shape[0]
    check_table_memory(n_sources, len(targets))
    table = np.empty((n_sources, len(targets)))
    if n_sources >= max(_FEWEST_FOR_LANES, n_vertices / _MOST_VERTICES_PER_SOURCE):
        order, step = _group_sources(edges, seeds), LANES
        table[np.diff(seeds.indptr) == 0] = np.inf
    else:
        order, step = np.arange(n_sources), 1
    # Small enough to balance the threads and to answer Ctrl-C.
    share = min(2**19 // n_vertices, len(order) // (4 * step * effective_n_jobs(n_jobs)))
    task_size = step * max(1, share)
    thread_map(
        lambda start: _fill_rows(
            edges, seeds, order[start : start + task_size], step, targets, table
        ),
        range(0, len(order), task_size),
        n_jobs=n_jobs,
        description="Shortest paths",
    )
    if not sparse.issparse(sources) and np.array_equal(seeds.indices, targets):
        symmetrize(table, n_jobs=n_jobs)
    return table


def _fill_rows(
    edges: Edges, seeds: Edges, sources: Array, step: int, targets: Array, table: Array
) -> None:
    n_vertices = len(edges.indptr) - 1
    lanes = aligned_zeros(n_vertices, LANES) if step > 1 else None
    for start in range(0, len(sources), step):
        group = sources[start : start + step]
        if lanes is not None and len(group) >= _FEWEST_FOR_LANES:
            distances, order = _settle_all(edges, seeds, group[0])
            order = np.concatenate([order, np.flatnonzero(distances == np.inf)], dtype=np.int32)
            lanes.fill(np.inf)
            budget = len(group) * n_vertices  # what the sources would cost one by one
            if relax_together(
                edges, seeds, group, order, budget, lanes, np.zeros(n_vertices, bool)
            ):
                for first in range(0, len(targets), 1024):  # a strip is transposed in the cache
                    strip = slice(first, first + 1024)
                    table[group, strip] = lanes.take(targets[strip], axis=0).T[: len(group)]
                continue
        for source in group:
            table[source] = _settle_all(edges, seeds, source)[0].take(targets)


def _settle_all(
    edges: Edges, seeds: Edges, source: int, search: Search | None = None
) -> tuple[Array, Array]:
    """Return the distances from a source, and the vertices that it reaches, nearest first."""
    search = search or new_search(edges, len(seeds.indices))
    worthless = np.zeros(len(search.distance), dtype=np.int32)
    n_settled = dijkstra(edges, seeds, int(source), np.inf, worthless, 1, search)
    return search.distance, search.settled[:n_settled]


def _group_sources(edges: Edges, seeds: Edges) -> Array:
    """Order the sources that have an edge so that neighbours in the order lie close."""
    attached = np.flatnonzero(np.diff(seeds.indptr))
    if len(attached) <= LANES:
        return attached
    anchors = seeds.indices[seeds.indptr[attached]]
    n_at, sources_at = _list_by_vertex(anchors, len(edges.indptr) - 1)
    order = np.empty(len(attached), dtype=np.intp)
    search = new_search(edges, 1)
    is_grouped = np.zeros(len(attached), dtype=bool)
    group_nearby(edges, _vertex_seeds(anchors), n_at, sources_at, search, is_grouped, order)
    return attached[order]


def extend_paths(table: Array, new_points: sparse.csr_array) -> Array:
    """Return new points' distances to the targets, given a ``(n_vertices, n_targets)`` table."""
    check_table_memory(new_points.shape[0], table.shape[1])
    extended = np.full((new_points.shape[0], table.shape[1]), np.inf)
    extend_table(kernel_array(table, np.float64), _as_edges(new_points), extended)
    return extended


def truncated_paths(
    graph: sparse.csr_array,
    sources: MatrixLike = None,
    *,
    targets: Array | None = None,
    limit: float = np.inf,
    n_nearest: int | None = None,
    n_jobs: int | None = None,
) -> sparse.csr_array:
    """Return each source's ``n_nearest`` targets within ``limit``, nearest first, zeros kept."""
    edges, seeds = _as_edges(graph), _as_seeds(sources, graph)
    targets = np.arange(graph.shape[0]) if targets is None else targets
    n_sources = len(seeds.indptr) - 1
    most = len(targets) if n_nearest is None else int(min(n_nearest, len(targets)))
    n_at, targets_at = _list_by_vertex(targets, graph.shape[0])

    def search_from(pending: Array) -> sparse.csr_array:
        search, parts = new_search(edges, len(seeds.indices)), []
        while len(pending):
            room = most + min(most * len(pending), 2**20)
            found = Edges(
                np.empty(len(pending) + 1, np.int32), np.empty(room, np.int32), np.empty(room)
            )
            n_done = collect_nearest(
                edges, seeds, pending, float(limit), most, n_at, targets_at, search, found
            )
            size, pending = found.indptr[n_done], pending[n_done:]
            entries = found.lengths[:size], found.indices[:size], found.indptr[: n_done + 1]
            parts.append(sparse.csr_array(entries, (n_done, len(targets)), copy=True))
        return sparse.vstack(parts, format="csr")

    every_source = np.arange(n_sources)
    if n_sources * most > 2**24:
        sample = search_from(every_source[:: max(1, n_sources // 8)].copy())
        n_entries = sample.nnz * n_sources / sample.shape[0]
        check_memory(
            24 * n_entries,
            f"A sparse table of about {n_entries:,.0f} path lengths",
            "Lower the radius or the number of neighbours",
        )
    blocks = [
        every_source[rows] for rows in row_blocks(n_sources, 12 * min(most, 1000), max_rows=2**13)
    ]
    return sparse.vstack(
        thread_map(search_from, blocks, n_jobs=n_jobs, description="Shortest paths"), format="csr"
    )


def nearest_source(graph: sparse.csr_array, sources: Array) -> tuple[Array, Array]:
    """Return each vertex's distance to the nearest source, and that source's position (or -1)."""
    found = csgraph.dijkstra(graph, indices=sources, min_only=True, return_predecessors=True)
    positions = np.full(graph.shape[0] + 1, -1)
    positions[sources] = np.arange(len(sources))
    return found[0], positions[np.maximum(found[2], -1)]


def farthest_vertices(
    graph: sparse.csr_array, n_landmarks: int, *, start: int = 0, min_radius: float = 0.0
) -> tuple[Array, Array]:
    """Choose landmarks, each the farthest along the graph from those before it.

    Returns them and the cover radius after each, stopping once that is at most ``min_radius``.
    """
    edges, every_vertex = _as_edges(graph), _as_seeds(None, graph)
    search = new_search(edges, 1)
    landmarks, radii, landmark = [], [], start
    for _ in range(n_landmarks):
        landmarks.append(landmark)
        _settle_all(edges, every_vertex, landmark, search)
        radii.append(search.distance.max())
        if radii[-1] <= min_radius:
            break
        landmark = int(first_largest(search.distance))
    return np.array(landmarks, dtype=np.intp), np.array(radii)


def _as_edges(matrix: sparse.csr_array) -> Edges:
    indptr, indices = (kernel_array(part, np.int32) for part in (matrix.indptr, matrix.indices))
    return Edges(indptr, indices, kernel_array(matrix.data, np.float64))


def _as_seeds(sources: MatrixLike, graph: sparse.csr_array) -> Edges:
    if sparse.issparse(sources):
        return _as_edges(sources)
    return _vertex_seeds(np.arange(graph.shape[0]) if sources is None else sources)


def _vertex_seeds(vertices: Array) -> Edges:
    indptr = np.arange(len(vertices) + 1, dtype=np.int32)
    return Edges(indptr, np.array(vertices, dtype=np.int32), np.zeros(len(vertices)))


def _list_by_vertex(vertices: Array, n_vertices: int) -> tuple[Array, Edges]:
    """Return how often each vertex occurs in ``vertices``, and the positions where it does."""
    counts = np.bincount(vertices, minlength=n_vertices).astype(np.int32)
    indptr = np.concatenate([[0], np.cumsum(counts)]).astype(np.int32)
    return counts, Edges(indptr, np.argsort(vertices, kind="stable").astype(np.int32), np.empty(0))
