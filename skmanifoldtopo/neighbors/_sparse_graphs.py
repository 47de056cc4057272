"""Sparse arrays of lengths, in which zeros are entries too. A graph is a symmetric one."""

import numpy as np
from scipy import sparse

from .._utils import Array


def symmetric_graph(
    rows: Array, columns: Array, lengths: Array, n_vertices: int
) -> sparse.csr_array:
    """Return the undirected graph of the edges, without loops; of repeats the shortest stays."""
    apart = np.not_equal(rows, columns)
    rows, columns, lengths = (np.asarray(part)[apart] for part in (rows, columns, lengths))
    ends = np.append(rows, columns), np.append(columns, rows)
    return shortest_entries(*ends, np.tile(lengths, 2), (n_vertices, n_vertices))


def shortest_entries(
    rows: Array, columns: Array, lengths: Array, shape: tuple[int, int]
) -> sparse.csr_array:
    """Build a CSR array with sorted columns, in which the shortest of repeated entries stays."""
    # With a column for each entry scipy groups them by row, in linear time, and sums none.
    entries = np.arange(len(rows) + 1)
    grouped = sparse.csc_array((lengths, rows, entries), (shape[0], len(rows))).tocsr()
    grouped = sparse.csr_array((grouped.data, columns[grouped.indices], grouped.indptr), shape)
    grouped.sort_indices()
    rows, columns = row_of_each_entry(grouped), grouped.indices
    starts = np.flatnonzero(np.diff(rows, prepend=-1) | np.diff(columns, prepend=-1))
    shortest = np.minimum.reduceat(grouped.data, starts).astype(np.float64, copy=False)
    return csr_from_sorted_rows(rows[starts], columns[starts], shortest, shape)


def row_of_each_entry(matrix: sparse.csr_array) -> Array:
    """Return the row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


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


def keep_nearest(graph: sparse.csr_array, n_nearest: int) -> sparse.csr_array:
    """Keep at most the ``n_nearest`` shortest entries of each row, nearest first."""
    edges = graph.tocoo()
    order = np.lexsort((edges.col, edges.data, edges.row))
    order = order[np.arange(len(order)) - graph.indptr[edges.row] < n_nearest]
    return csr_from_sorted_rows(edges.row[order], edges.col[order], edges.data[order], graph.shape)
