"""Spanning forests and short edges."""

from heapq import heappop, heappush, heapreplace

import numpy as np

from .._utils import Array, find_root, kernel


@kernel
def spanning_tree(distances: Array) -> Array:
    """Return the edges of a minimum spanning tree, by Prim's algorithm."""
    n_points = len(distances)
    edges = np.zeros((n_points - 1, 2), dtype=np.int64)
    lengths = np.full(n_points - 1, np.inf)
    for i in range(n_points - 1):
        edges[i, 1] = i + 1
    newest = 0
    for done in range(n_points - 1):
        best = done
        for i in range(done, n_points - 1):
            if distances[newest, edges[i, 1]] < lengths[i]:
                lengths[i] = distances[newest, edges[i, 1]]
                edges[i, 0] = newest
            if lengths[i] < lengths[best]:
                best = i
        for end in range(2):
            edges[done, end], edges[best, end] = edges[best, end], edges[done, end]
        lengths[best] = lengths[done]
        newest = edges[done, 1]
    return edges


@kernel
def join(edges: Array, parents: Array, n_joins: int) -> Array:
    """Merge components along the first ``n_joins`` edges that link two, and mark those edges.

    On return ``parents`` holds the root of each vertex.
    """
    is_used = np.zeros(len(edges), dtype=np.bool_)
    for i in range(len(edges)):
        first, second = find_root(parents, edges[i, 0]), find_root(parents, edges[i, 1])
        if n_joins > 0 and first != second:
            parents[first] = second
            is_used[i] = True
            n_joins -= 1
    for vertex in range(len(parents)):
        parents[vertex] = find_root(parents, vertex)
    return is_used


@kernel
def shortest_edges(distances: Array, groups: Array, n_edges: int) -> Array:
    """Return up to ``n_edges`` shortest edges that have both ends in one group, longest first."""
    heap = [(-np.inf, 0, 0)]
    heap.pop()
    for i in range(len(distances)):
        for j in range(i + 1, len(distances)):
            if groups[i] != groups[j]:
                continue
            if len(heap) < n_edges:
                heappush(heap, (-distances[i, j], i, j))
            elif -distances[i, j] > heap[0][0]:
                heapreplace(heap, (-distances[i, j], i, j))
    edges = np.empty((len(heap), 2), dtype=np.int64)
    for row in range(len(edges)):
        _, edges[row, 0], edges[row, 1] = heappop(heap)
    return edges
