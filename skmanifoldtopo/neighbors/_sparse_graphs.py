"""The one graph builder. A graph is a symmetric CSR array of lengths; zeros are edges too."""

import numpy as np
from scipy import sparse

from .._utils import Array, kernel, kernel_array


def symmetric_graph(
    rows: Array, columns: Array, lengths: Array, n_vertices: int
) -> sparse.csr_array:
    """Return the undirected graph of the edges, without loops; of repeats the shortest stays."""
    rows, columns = (kernel_array(ends, np.intp) for ends in (rows, columns))
    degrees = np.bincount(rows, minlength=n_vertices) + np.bincount(columns, minlength=n_vertices)
    indptr = np.concatenate([[0], np.cumsum(degrees)]).astype(np.int32)
    indices, data = np.empty(indptr[-1], dtype=np.int32), np.empty(indptr[-1])
    lengths = kernel_array(lengths, np.float64)
    _scatter_both_ways(rows, columns, lengths, indptr[:-1].copy(), indices, data)
    n_kept = _merge_repeats(indptr, indices, data, np.full(n_vertices, -1))
    graph = sparse.csr_array((data[:n_kept], indices[:n_kept], indptr), (n_vertices, n_vertices))
    graph.sort_indices()
    return graph


def csr_from_sorted_rows(
    rows: Array, columns: Array, values: Array, shape: tuple[int, int]
) -> sparse.csr_array:
    """Build a CSR array that keeps zeros and the order of the entries within each row."""
    indptr = np.concatenate([[0], np.cumsum(np.bincount(rows, minlength=shape[0]))])
    return sparse.csr_array((values, columns.astype(np.int32), indptr.astype(np.int32)), shape)


def csr_from_neighbors(distances: Array, indices: Array, n_columns: int) -> sparse.csr_array:
    """Store the output of ``kneighbors`` as a CSR array, nearest first."""
    indptr = np.arange(len(indices) + 1, dtype=np.int32) * np.int32(indices.shape[1])
    entries = (distances.ravel(), indices.ravel().astype(np.int32), indptr)
    return sparse.csr_array(entries, (len(indices), n_columns))


@kernel
def _scatter_both_ways(
    rows: Array, columns: Array, lengths: Array, next_slot: Array, indices: Array, data: Array
) -> None:
    for edge in range(len(rows)):
        vertex, other = rows[edge], columns[edge]
        for _ in range(2):
            indices[next_slot[vertex]] = other
            data[next_slot[vertex]] = lengths[edge]
            next_slot[vertex] += 1
            vertex, other = other, vertex


@kernel
def _merge_repeats(indptr: Array, indices: Array, data: Array, slot_of: Array) -> int:
    """Compact the rows in place, and return the number of entries left."""
    n_kept = 0
    for vertex in range(len(indptr) - 1):
        start, row_start = indptr[vertex], n_kept
        indptr[vertex] = row_start
        for entry in range(start, indptr[vertex + 1]):
            other = indices[entry]
            if slot_of[other] >= row_start:
                data[slot_of[other]] = min(data[slot_of[other]], data[entry])
            elif other != vertex:
                slot_of[other] = n_kept
                indices[n_kept], data[n_kept] = other, data[entry]
                n_kept += 1
    indptr[len(indptr) - 1] = n_kept
    return n_kept
