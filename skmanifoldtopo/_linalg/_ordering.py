"""An order of elimination that keeps a sparse Cholesky factor sparse."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import depth_first_order
from scipy.sparse.linalg import spilu

from .._utils import Array, plain_kernel

# For SuperLU, on a matrix whose pattern is nearly symmetric.
BY_MINIMUM_DEGREE = {
    "permc_spec": "MMD_AT_PLUS_A",
    "relax": 1,
    "options": {"SymmetricMode": True, "Equil": False},
}


def minimum_degree(matrix: sparse.csr_array) -> tuple[Array, Array]:
    """Return each row's rank in the order, and by rank the factor's entries below the diagonal."""
    size = matrix.shape[0]
    # scipy gives SuperLU's order only with factors, so these drop every entry.
    ranks = spilu(
        matrix.T, np.inf, 1, "basic", diag_pivot_thresh=0, panel_size=1, **BY_MINIMUM_DEGREE
    ).perm_c.astype(np.intp)
    parents, counts, marks = np.full(size, size), np.zeros(size, np.intp), np.empty(size, np.intp)
    bounds = matrix.indptr.astype(np.intp)
    _climb_tree(bounds, ranks[matrix.indices], np.argsort(ranks), parents, counts, marks)
    # The rows of a subtree are alike in the factor, so they are ranked together.
    ends = parents.astype(np.int32), np.arange(size, dtype=np.int32)
    tree = sparse.csr_array((np.ones(size), ends), (size + 1, size + 1))
    order = depth_first_order(tree, size, return_predecessors=False)[:0:-1]
    return np.argsort(order)[ranks].astype(np.uint32), counts[order]


@plain_kernel
def _climb_tree(
    bounds: Array, columns: Array, order: Array, parents: Array, counts: Array, marks: Array
) -> None:
    """Grow the elimination tree; a row of the factor has the paths from the matrix's entries up."""
    for row in range(len(order)):
        marks[row] = row
        for entry in range(bounds[order[row]], bounds[order[row] + 1]):
            column = columns[entry]
            while column < row and marks[column] != row:
                marks[column], parents[column] = row, min(parents[column], row)
                counts[column] += 1
                column = parents[column]
