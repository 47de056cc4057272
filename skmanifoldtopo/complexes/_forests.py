"""Spanning forests and short edges."""

from heapq import heappop, heappush, heapreplace

import numpy as np

from .._utils import Array, find_root, kernel


@kernel(fastmath={"reassoc", "contract"})
def spanning_tree(X: Array, is_table: bool) -> Array:
    """Return the edges of a minimum spanning tree of distances or points, by Prim's algorithm."""
    n_edges = len(X) - 1
    # Each point's nearest in the tree so far. The first places hold the edges that are done.
    inside, outside = np.zeros(n_edges, dtype=np.int64), np.arange(1, len(X))
    costs = np.full(n_edges, np.inf)
    newest = 0
    for done in range(n_edges):
        best, least = done, np.inf
        for i in range(done, n_edges):
            cost = X[newest, outside[i]] if is_table else 0.0
            for column in range(0 if is_table else X.shape[1]):
                cost += (X[newest, column] - X[outside[i], column]) ** 2
            if cost < costs[i]:
                costs[i], inside[i] = cost, newest
            if costs[i] < least:
                best, least = i, costs[i]
        inside[done], inside[best] = inside[best], inside[done]
        outside[done], outside[best] = outside[best], outside[done]
        costs[best], newest = costs[done], outside[done]
    return np.column_stack((inside, outside))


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
