"""Distances in numbers of edges."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra

from .._utils import Array


def count_hops(graph: sparse.csr_array, sources: Array) -> Array:
    """Return the fewest edges from any source to each vertex, or -1 where there is no path."""
    # scipy takes 32-bit indices only, and warns of negative entries.
    pattern = np.ones(graph.nnz), graph.indices.astype(np.int32), graph.indptr.astype(np.int32)
    hops = dijkstra(sparse.csr_array(pattern, graph.shape), indices=sources, min_only=True)
    return np.nan_to_num(hops, posinf=-1).astype(np.intp)


def graph_shape(graph: sparse.csr_array) -> tuple[int, float]:
    """Return the most breadth-first levels of any component, and the size of the largest level."""
    labels = connected_components(graph, connection="strong")[1]
    hops = count_hops(graph, np.unique(labels, return_index=True)[1])
    depth = int(hops.max()) + 1
    sizes = np.unique(labels * np.intp(depth) + hops, return_counts=True)[1]
    return depth, float(sizes.max())
