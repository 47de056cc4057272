"""Distances in numbers of edges."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from .._utils import Array


def count_hops(graph: sparse.csr_array, sources: Array) -> Array:
    """Return the fewest edges from any source to each vertex, or -1 where there is no path."""
    # scipy takes 32-bit indices only, and warns of negative entries even where it ignores them.
    ends = graph.indices.astype(np.int32), graph.indptr.astype(np.int32)
    edges = sparse.csr_array((np.ones(graph.nnz), *ends), graph.shape)
    hops = dijkstra(edges, indices=sources, min_only=True)
    return np.where(np.isfinite(hops), hops, -1).astype(np.intp)
