"""Distances in numbers of edges."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order

from .._utils import Array


def count_hops(graph: sparse.csr_array, sources: Array) -> Array:
    """Return the fewest edges from any source to each vertex, or -1 where there is no path."""
    size = graph.shape[0]
    # One more vertex leads to the sources. scipy takes 32-bit indices only.
    columns = np.concatenate([graph.indices, sources], dtype=np.int32)
    bounds = np.append(graph.indptr, len(columns)).astype(np.int32)
    edges = sparse.csr_array((np.ones(len(columns)), columns, bounds), (size + 1, size + 1))
    order, parents = breadth_first_order(edges, size)
    hops = np.full(size + 1, -1)
    hops[order] = np.arange(len(order))
    # Parents come in the order of their children, so a level ends where the children of its own do.
    parents, stops = hops[parents[order[1:]]], [1]
    while stops[-1] < len(order):
        stops.append(1 + int(parents.searchsorted(stops[-1])))
    hops[order[1:]] = np.repeat(np.arange(len(stops) - 1), np.diff(stops))
    return hops[:size]


def graph_shape(graph: sparse.csr_array) -> tuple[int, float]:
    """Return the number of breadth-first levels from a far vertex, and the largest one's size."""
    far = count_hops(graph, np.array([0])).argmax(axis=0, keepdims=True)
    sizes = np.bincount(count_hops(graph, far) + 1)[1:]
    return len(sizes), float(sizes.max())
