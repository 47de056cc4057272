"""The one solver for linear systems in a graph Laplacian."""

import warnings

import numpy as np
from joblib import effective_n_jobs
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from .._utils import Array, get_memory_limit, in_background, row_blocks, thread_map
from ._cholesky import Cholesky
from ._hops import graph_shape
from ._multigrid import Multigrid
from ._ordering import minimum_degree

_ALWAYS_FACTORIZED = 2500  # rows
# Multiply-adds of a factorisation that last as long as multigrid does, for each matrix entry.
_COST_OF_SETUP, _COST_OF_SOLVE = 1000, 40


def _cheap_order(matrix: sparse.csr_array, work_per_entry: float) -> tuple[Array, Array] | None:
    if matrix.shape[0] <= _ALWAYS_FACTORIZED:
        return minimum_degree(matrix)
    work = work_per_entry * matrix.nnz
    # Some cut nearly as wide as the widest level fills in, and even ordering would then be slow.
    if graph_shape(matrix)[1] > 3 * np.cbrt(work):
        return None
    ranks, counts = in_background(lambda: minimum_degree(matrix))
    # Factors may take a quarter of the memory, at 12 bytes an entry.
    if counts @ counts / 2 > work or 48 * counts.sum() > get_memory_limit() * 2**30:
        return None
    return ranks, counts


class LaplacianSolver:
    """Solve ``matrix @ x = b`` for a graph Laplacian plus a positive diagonal.

    Small or thin graphs are factorised. The factors of the others would fill in, so they go to
    conjugate gradients with multigrid: the smooth part of the solution, which plain iteration
    finds slowly, is solved on ever smaller graphs of tightly joined groups.

    The more columns ``n_solves`` foresees, the sooner factors pay. Iteration stops at a relative
    residual of ``tol``, or with a ``ConvergenceWarning`` after ``max_iter`` steps. A solver
    ``like`` this one, for a matrix of the same pattern, lends its choice of method and order.
    """

    def __init__(
        self,
        matrix: sparse.csr_array,
        *,
        n_solves: int = 100,
        tol: float = 1e-6,
        max_iter: int = 500,
        like: "LaplacianSolver | None" = None,
    ) -> None:
        self.tol, self.max_iter = tol, max_iter
        work = _COST_OF_SETUP + _COST_OF_SOLVE * n_solves
        order = like._order if like else _cheap_order(matrix, work)
        self._order: tuple[Array, Array] | None = order
        self._method = Cholesky(matrix, *order) if order else Multigrid(matrix, tol, max_iter)

    def solve(self, rhs: Array, *, n_jobs: int | None = None, tol: float = 0.0) -> Array:
        """Return a solution for each column of ``rhs``, which is spent; ``tol`` can only loosen."""
        tol = max(tol, self.tol)
        method, table = self._method, np.ascontiguousarray(rhs, np.result_type(rhs, np.float32))
        firsts = range(0, table.shape[1], method.lanes)
        # Each thread holds about nine blocks, so the working memory limits their number.
        most_threads = row_blocks(len(firsts) + 1, 9 * 64 * len(table))[0].stop
        errors = thread_map(
            lambda first: method.solve(table[:, first : first + method.lanes], tol),
            firsts,
            n_jobs=min(effective_n_jobs(n_jobs), most_threads),
            description="Solving" if table.size > 2**20 else None,
        )
        if not all(error <= tol for error in errors):
            warnings.warn(
                f"The graph solver did not converge: after {self.max_iter} steps the relative "
                f"residual is {np.max(errors):.1e}, so the result may be inaccurate. A larger "
                "n_neighbors makes the system easier.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return table
