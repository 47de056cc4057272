"""Conjugate gradients with multigrid, for graphs whose factors would fill in."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, reverse_cuthill_mckee

from .._utils import Array, aligned_zeros, load_line, plain_kernel, steps, store_lanes
from ._blocks import csr_parts, multiply, row_product
from ._cholesky import Cholesky, factorize

_COARSEST = 400  # groups with a neighbour


class Multigrid:
    """The hierarchy on the matrix, whose row i is its row ``ranks[i]``, near its neighbours."""

    def __init__(self, matrix: sparse.csr_array, tol: float, max_iter: int) -> None:
        order = reverse_cuthill_mckee(matrix, symmetric_mode=True)
        self.order, self.max_iter = order, max_iter
        matrix = matrix[order][:, order]
        # float32 solves twice the columns in a pass, but rounds away a tiny excess of the diagonal.
        is_rough = tol >= 1e-4 and matrix.sum() >= 1e-4 * matrix.trace()
        dtype, masses = np.float32 if is_rough else np.float64, matrix.diagonal()
        self.finest = _Level(matrix, masses, dtype)
        self.lanes = self.finest.lanes

    def solve(self, columns: Array, tol: float) -> float:
        """Overwrite up to ``lanes`` columns with their solutions; return the worst residual."""
        block, width = self.finest.zeros(len(columns)), columns.shape[1]
        units = np.sqrt(_dots(columns, columns))
        np.divide(columns[self.order], units + (units == 0), out=block[:, :width])
        block, error = self.finest.iterate(block, tol, self.max_iter)
        columns[self.order] = block[:, :width] * units
        return error


def _dots(left: Array, right: Array) -> Array:
    return np.einsum("ij,ij->j", left, right)


def _tightest_groups(matrix: sparse.csr_array, masses: Array) -> Array:
    """Merge each vertex with its most tightly joined neighbour, and return its group."""
    counts = np.diff(matrix.indptr)
    # The diagonal scores below every edge, so only a vertex without edges picks itself.
    ties = -matrix.data * (np.repeat(1 / masses, counts) + 1 / masses[matrix.indices])
    tightest = np.repeat(np.maximum.reduceat(ties, matrix.indptr[:-1]), counts)
    chosen = np.flatnonzero(ties == tightest)
    partners = matrix.indices[chosen[np.searchsorted(chosen, matrix.indptr[:-1])]]
    links = (np.ones(len(masses)), partners, np.arange(len(masses) + 1))
    return connected_components(sparse.csr_array(links, matrix.shape), directed=False)[1]


class _Level:
    """One graph of the hierarchy, and through ``coarser`` all the smaller ones."""

    def __init__(self, matrix: sparse.csr_array, masses: Array, dtype: type) -> None:
        self.dtype, self.lanes, size = dtype, 64 // np.dtype(dtype).itemsize, len(masses)
        matrix.sort_indices()
        self.matrix = csr_parts(matrix, dtype)
        self.reciprocals = (1 / matrix.diagonal()).astype(dtype)
        self.groups = groups = _tightest_groups(matrix, masses)
        membership = sparse.csr_array((np.ones(size), groups, np.arange(size + 1, dtype=np.int32)))
        restriction = membership.T.tocsr()
        coarse = restriction @ matrix @ membership
        upper = sparse.triu(matrix, k=1, format="csr")
        starts, stops, columns, entries = self.matrix
        self.lower = starts, stops - np.diff(upper.indptr).astype(np.uint64), columns, entries
        # After a forward sweep from zero, only the upper triangle leaves a residual.
        self.leftover = csr_parts(-restriction @ upper, dtype)
        # A second step on the coarser graph keeps the error from growing with each level.
        self.n_coarse_steps = 2 if 2.5 * coarse.nnz < matrix.nnz else 1
        is_last = np.count_nonzero(np.diff(coarse.indptr) > 1) <= _COARSEST
        self.coarser = factorize(coarse) if is_last else _Level(coarse, restriction @ masses, dtype)

    def zeros(self, n_rows: int) -> Array:
        """Return a block for the columns that are solved at once."""
        return aligned_zeros(n_rows, self.lanes, self.dtype)

    def _cycle(self, residual: Array, guess: Array) -> None:
        """Set ``guess`` to a rough solution: smooth, correct on the groups, and smooth back."""
        guess.fill(0)
        _sweep(*self.lower, self.reciprocals, residual, guess, False)
        shifts = self.zeros(len(self.leftover[0]))
        multiply(*self.leftover, guess, shifts)
        if isinstance(self.coarser, Cholesky):
            self.coarser.solve(shifts)
        else:
            shifts = self.coarser.iterate(shifts, 0.0, self.n_coarse_steps)[0]
        guess += shifts.take(self.groups, axis=0)
        _sweep(*self.matrix, self.reciprocals, residual, guess, True)

    def iterate(self, residual: Array, tol: float, max_iter: int) -> tuple[Array, float]:
        """Run flexible conjugate gradients; return the solution and the worst relative residual."""
        solution, guess, direction, image = (self.zeros(len(residual)) for _ in range(4))
        curvatures, squares = self.zeros(2) + 1
        if tol:
            squares = np.einsum("i,ij->j", self.reciprocals, residual**2)
        initial = np.maximum(squares, np.finfo(self.dtype).tiny)
        for _ in steps(range(max_iter)):
            # A column rests once it has converged, so it never depends on the others.
            active = squares > tol**2 * initial
            if not active.any():
                break
            self._cycle(residual, guess)
            direction *= -_dots(guess, image) / curvatures
            direction += guess
            multiply(*self.matrix, direction, image)
            curvatures = _dots(direction, image)
            curvatures[curvatures <= 0] = np.inf
            lengths = active * _dots(direction, residual) / curvatures
            solution += np.multiply(direction, lengths, out=guess)
            residual -= np.multiply(image, lengths, out=guess)
            if tol:
                squares = np.einsum("i,ij->j", self.reciprocals, np.square(residual, out=guess))
        return solution, float(np.sqrt(np.max(squares / initial)))


@plain_kernel
def _sweep(
    starts: Array,
    stops: Array,
    columns: Array,
    entries: Array,
    reciprocals: Array,
    rhs: Array,
    guess: Array,
    backwards: bool,
) -> None:
    """Satisfy each equation in turn (Gauss-Seidel)."""
    for step in range(len(guess)):
        row = len(guess) - 1 - step if backwards else step
        known = row_product(starts[row], stops[row], columns, entries, guess)
        change = (load_line(rhs, row) - known) * reciprocals[row]
        store_lanes(guess, row, load_line(guess, row) + change)
