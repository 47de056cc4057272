"""Distances in numbers of edges."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from .._utils import Array


def count_hops(graph: sparse.csr_array, sources: Array) -> Array:
    """Return the fewest edges from any source to each vertex, or -1 where there is no path."""
    # scipy takes 32-bit indices only, and warns of negative entries.
    pattern = np.ones(graph.nnz), graph.indices.astype(np.int32), graph.indptr.astype(np.int32)
    hops = dijkstra(sparse.csr_array(pattern, graph.shape), indices=sources, min_only=True)
    return np.nan_to_num(hops, posinf=-1).astype(np.intp)


def graph_shape(graph: sparse.csr_array) -> tuple[int, float]:
    """Return the number of breadth-first levels from a far vertex, and the largest one's size."""
    far = count_hops(graph, np.array([0])).argmax(axis=0, keepdims=True)
    sizes = np.bincount(count_hops(graph, far) + 1)[1:]
    return len(sizes), float(sizes.max())
