"""Breadth-first search."""

import numpy as np
from scipy import sparse

from .._utils import Array, plain_kernel
from ._blocks import csr_parts


def count_hops(graph: sparse.csr_array, sources: Array) -> Array:
    """Return the fewest edges from any source to each vertex, or -1 where there is no path."""
    hops = np.full(graph.shape[0], -1, dtype=np.int32)
    hops[sources] = 0
    _search(*csr_parts(graph)[:3], hops, np.empty(len(hops), dtype=np.uint32))
    return hops


@plain_kernel
def _search(starts: Array, stops: Array, ends: Array, hops: Array, queue: Array) -> None:
    n_done = n_queued = 0
    for vertex in range(len(hops)):
        queue[n_queued] = vertex
        n_queued += hops[vertex] == 0
    while n_done < n_queued:
        vertex = queue[n_done]
        n_done += 1
        for edge in range(starts[vertex], stops[vertex]):
            if hops[ends[edge]] < 0:
                hops[ends[edge]], queue[n_queued] = hops[vertex] + 1, ends[edge]
                n_queued += 1
