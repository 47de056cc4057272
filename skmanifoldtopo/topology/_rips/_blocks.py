"""Cut a large sparse graph into overlapping blocks, so that bitsets stay short.

An edge belongs to its end of lower degree, and its link lies among that owner's neighbours. A block
is a cluster of owners with all their neighbours.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._utils import Array, kernel
from .._merges import stable_order
from ._graph import NEVER, EdgeGraph

_LEAST_BLOCK = 512


class Block(NamedTuple):
    """A subgraph, whose first ``n_owners`` vertices own the edges to examine."""

    vertices: Array
    n_owners: int
    ranks: Array  # of its edges, rising
    ends: Array  # as positions in ``vertices``, the owner first


def sparse_edge_graph(distances: sparse.csr_array) -> EdgeGraph:
    """Return the ranked edges of a symmetric CSR matrix with sorted rows and no diagonal."""
    n_vertices = distances.shape[0]
    indptr, columns = distances.indptr.astype(np.int64), distances.indices.astype(np.int64)
    rows = np.repeat(np.arange(n_vertices), np.diff(indptr))
    lower = np.flatnonzero(rows > columns)
    lower = lower[stable_order(distances.data[lower])]
    ages = np.zeros(len(columns), np.int32)
    ages[lower] = NEVER - np.arange(len(lower))
    ages += sparse.csr_array((ages, columns, indptr), shape=distances.shape).tocsc().data
    ends = np.column_stack([rows[lower], columns[lower]]).astype(np.int32)
    apexes = np.empty(len(ends), np.int32)
    return EdgeGraph(n_vertices, ends, apexes, distances.data, ages, indptr, columns)


def iter_blocks(graph: EdgeGraph) -> Iterator[Block]:
    """Yield blocks that between them own each edge once."""
    degrees = np.diff(graph.indptr)
    priority = degrees * graph.n_vertices + np.arange(graph.n_vertices)
    owned = np.flatnonzero(np.repeat(priority, degrees) < priority[graph.columns])
    owned_indptr = np.searchsorted(owned, graph.indptr)
    is_waiting = np.diff(owned_indptr) > 0
    size = max(_LEAST_BLOCK, int(16 * degrees.mean()))
    places, seed = np.full(graph.n_vertices, -1), 0
    vertices, keys = np.empty(graph.n_vertices, np.int64), np.empty(len(owned), np.int64)
    ends = np.empty((len(owned), 2), np.int32)
    while True:
        seed, n_owners, n_vertices = _grow_cluster(graph, is_waiting, seed, size, places, vertices)
        if n_owners == 0:
            return
        members = vertices[:n_vertices]
        n_edges = _induced_edges(graph, owned, owned_indptr, members, places, keys, ends)
        order = np.sort(keys[:n_edges])
        yield Block(members.copy(), n_owners, order >> 32, ends.take(order & 0xFFFFFFFF, axis=0))


@kernel
def _grow_cluster(
    graph: EdgeGraph, is_waiting: Array, seed: int, size: int, places: Array, vertices: Array
) -> tuple[int, int, int]:
    """Take owners breadth first until they and their neighbours number ``size``."""
    n_owners = n_vertices = visit = 0
    while n_vertices < size:
        if visit == n_vertices:
            while seed < len(is_waiting) and not is_waiting[seed]:
                seed += 1
            if seed == len(is_waiting):
                break
            vertices[n_vertices], places[seed] = seed, 0
            n_vertices += 1
        vertex = vertices[visit]
        if is_waiting[vertex]:
            is_waiting[vertex] = False
            vertices[visit], vertices[n_owners] = vertices[n_owners], vertex
            n_owners += 1
            for position in range(graph.indptr[vertex], graph.indptr[vertex + 1]):
                neighbor = graph.columns[position]
                if places[neighbor] < 0:
                    vertices[n_vertices], places[neighbor] = neighbor, 0
                    n_vertices += 1
        visit += 1
    return seed, n_owners, n_vertices


@kernel
def _induced_edges(
    graph: EdgeGraph,
    owned: Array,
    owned_indptr: Array,
    vertices: Array,
    places: Array,
    keys: Array,
    ends: Array,
) -> int:
    """List the edges among ``vertices``, with keys that sort by rank, and clear ``places``."""
    for place in range(len(vertices)):
        places[vertices[place]] = place
    size = 0
    for place in range(len(vertices)):
        for index in range(owned_indptr[vertices[place]], owned_indptr[vertices[place] + 1]):
            other = places[graph.columns[owned[index]]]
            if other >= 0:
                keys[size] = np.int64(NEVER - graph.ages[owned[index]]) << 32 | size
                ends[size, 0], ends[size, 1] = place, other
                size += 1
    for vertex in vertices:
        places[vertex] = -1
    return size
