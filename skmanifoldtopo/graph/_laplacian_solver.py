"""The one solver for linear systems in a graph Laplacian."""

import warnings
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components, reverse_cuthill_mckee
from scipy.sparse.linalg import splu
from sklearn.exceptions import ConvergenceWarning

from .._utils import Array, aligned_zeros, kernel, row_blocks, thread_map

_ALWAYS_FACTORIZED = 2500  # rows
_LARGEST_ENVELOPE = 5e7  # entries, which bounds the memory of the factors
# Steps of banded elimination, for each entry, that cost about what 50 iterative solves do. A sheet
# needs far fewer steps than its band suggests, whereas a thick tube needs them all.
_BREAK_EVEN, _BREAK_EVEN_OF_SHEET = 5e3, 5e4
_GROWTH_OF_SHEET = 3.2  # most vertices within two hops for each within one
_COARSEST = 400  # groups with a neighbour
_LANES = 8  # right-hand sides that share one pass over the matrix


class LaplacianSolver:
    """Solve ``matrix @ x = b`` for a graph Laplacian plus a positive diagonal.

    Small or thin graphs are factorised. The factors of the others would fill in, so they go to
    conjugate gradients with multigrid: the smooth part of the solution, which plain iteration
    finds slowly, is solved on ever smaller graphs of tightly joined groups.

    Parameters
    ----------
    matrix : csr_array of shape (n, n)
        Symmetric and positive definite, with no positive entry off the diagonal.
    tol : float, default=1e-6
        Relative residual at which iteration stops.
    max_iter : int, default=500
        Steps after which iteration gives up with a ``ConvergenceWarning``.
    """

    def __init__(self, matrix: sparse.csr_array, *, tol: float = 1e-6, max_iter: int = 500) -> None:
        self.matrix = matrix
        self.tol = tol
        self.max_iter = max_iter

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_method"}

    @cached_property
    def _method(self) -> "_Factors | _Multigrid":
        matrix = self.matrix
        if matrix.shape[0] <= _ALWAYS_FACTORIZED:
            return _Factors(matrix)
        order = reverse_cuthill_mckee(matrix, symmetric_mode=True)
        # Elimination in this order fills each row from its first neighbour on. The order that is
        # used does better, but shows its fill only once the work is done.
        ranks = _inverse(order)
        widths = 1.0 + ranks - np.minimum.reduceat(ranks[matrix.indices], matrix.indptr[:-1])
        sample = matrix[:: len(order) // 256]
        is_sheet = (sample @ matrix).nnz <= _GROWTH_OF_SHEET * sample.nnz
        affordable = (_BREAK_EVEN_OF_SHEET if is_sheet else _BREAK_EVEN) * matrix.nnz
        if widths.sum() <= _LARGEST_ENVELOPE and widths @ widths <= affordable:
            return _Factors(matrix)
        return _Multigrid(matrix, order, self.tol, self.max_iter)

    def solve(self, rhs: Array, *, n_jobs: int | None = None, out: Array | None = None) -> Array:
        """Return one solution for each column of ``rhs``, in ``out`` if that is given.

        ``out`` may be ``rhs`` itself.
        """
        size, n_columns = rhs.shape
        out = np.empty(rhs.shape) if out is None else out
        if size <= 200:
            factor = linalg.cho_factor(self.matrix.toarray(), overwrite_a=True, check_finite=False)
            out[:] = linalg.cho_solve(factor, rhs, check_finite=False)
            return out
        method, rhs = self._method, np.ascontiguousarray(rhs, dtype=float)

        def solve_lanes(first: int) -> float:
            block = aligned_zeros(size, _LANES)
            _load(rhs, first, method.ranks, block)
            solution, error = method.solve(block)
            _store(solution, method.ranks, out, first)
            return error

        firsts, errors = range(0, n_columns, _LANES), [0.0]
        # Each thread holds about eight blocks, so the working memory limits how many run at once.
        for batch in row_blocks(len(firsts), 8 * 8 * _LANES * size):
            errors += thread_map(solve_lanes, firsts[batch], n_jobs=n_jobs)
        worst = np.max(errors)
        if not worst <= self.tol:
            warnings.warn(
                f"The graph solver did not converge: after {self.max_iter} steps the relative "
                f"residual is {worst:.1e}, so the result may be inaccurate. A larger "
                "n_neighbors makes the system easier.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return out


def _inverse(order: Array) -> Array:
    ranks = np.empty(len(order), dtype=np.int32)
    ranks[order] = np.arange(len(order))
    return ranks


def _parts(matrix: sparse.csr_array) -> tuple[Array, Array, Array, Array]:
    """Return where each row starts and stops, the columns and the entries."""
    # Unsigned, so that numba does not test each index for being negative.
    bounds = matrix.indptr.astype(np.uint64)
    return bounds[:-1], bounds[1:], matrix.indices.astype(np.uint32), matrix.data


class _Factors:
    """Sparse triangular factors of the matrix, whose row i is their row ``ranks[i]``."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        factors = splu(
            matrix.T,
            permc_spec="MMD_AT_PLUS_A",
            diag_pivot_thresh=0,
            relax=1,
            panel_size=4,
            options={"SymmetricMode": True, "Equil": False},
        )
        # The matrix is symmetric, so the factors' columns serve as the rows of their transposes.
        self.ranks = factors.perm_c.astype(np.int32)
        self.lower = (*_parts(factors.U), 1 / factors.U.diagonal())
        self.upper = (*_parts(factors.L), np.ones(len(self.ranks)))

    def solve(self, block: Array) -> tuple[Array, float]:
        """Overwrite a block with its solution, several times as fast as SuperLU does."""
        halfway = aligned_zeros(len(block), _LANES)
        _sweep(*self.lower, block, halfway, False)
        block.fill(0)
        _sweep(*self.upper, halfway, block, True)
        return block, 0.0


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

    def __init__(self, matrix: sparse.csr_array, masses: Array) -> None:
        matrix.sort_indices()
        size = len(masses)
        self.matrix, self.reciprocals = _parts(matrix), 1 / matrix.diagonal()
        groups = _tightest_groups(matrix, masses)
        membership = sparse.csr_array((np.ones(size), groups, np.arange(size + 1)))
        restriction = membership.T.tocsr()
        coarse = restriction @ matrix @ membership
        upper = sparse.triu(matrix, k=1, format="csr")
        starts, stops, columns, entries = self.matrix
        self.lower = starts, stops - np.diff(upper.indptr).astype(np.uint64), columns, entries
        # After a forward sweep from zero, only the upper triangle leaves a residual.
        leftover = -restriction @ upper
        # A second step on the coarser graph keeps the error from growing with each level.
        self.n_coarse_steps = 2 if 2.5 * coarse.nnz < matrix.nnz else 1
        self.coarser: _Level | _Factors
        if np.count_nonzero(np.diff(coarse.indptr) > 1) > _COARSEST:
            self.coarser = _Level(coarse, restriction @ masses)
        else:
            self.coarser = _Factors(coarse)
            groups, leftover = self.coarser.ranks[groups], leftover[_inverse(self.coarser.ranks)]
        self.groups, self.leftover = groups.astype(np.uint32), _parts(leftover)

    def _cycle(self, residual: Array, guess: Array) -> None:
        """Set ``guess`` to a rough solution: smooth, correct on the groups, and smooth back."""
        guess.fill(0)
        _sweep(*self.lower, self.reciprocals, residual, guess, False)
        coarse = aligned_zeros(len(self.leftover[0]), _LANES)
        _multiply(*self.leftover, guess, coarse)
        if isinstance(self.coarser, _Factors):
            shifts = self.coarser.solve(coarse)[0]
        else:
            shifts = self.coarser.iterate(coarse, 0.0, self.n_coarse_steps)[0]
        _add_rows(shifts, self.groups, guess)
        _sweep(*self.matrix, self.reciprocals, residual, guess, True)

    def iterate(self, residual: Array, tol: float, max_iter: int) -> tuple[Array, float]:
        """Run flexible conjugate gradients; return the solution and the worst relative residual."""
        solution, guess, direction, image = (aligned_zeros(len(residual), _LANES) for _ in range(4))
        squares, curvatures = np.ones((2, _LANES))
        if tol:
            squares = np.einsum("ij,ij,i->j", residual, residual, self.reciprocals)
        initial = np.maximum(squares, np.finfo(float).tiny)
        for _ in range(max_iter):
            # A column rests once it has converged, so it never depends on the others.
            active = squares > tol**2 * initial
            if not active.any():
                break
            self._cycle(residual, guess)
            _turn(direction, guess, image, curvatures)
            _multiply(*self.matrix, direction, image)
            _advance(
                solution, residual, direction, image, self.reciprocals, active, curvatures, squares
            )
        return solution, float(np.sqrt(np.max(squares / initial)))


class _Multigrid:
    """The hierarchy on the matrix, whose row i is its row ``ranks[i]``, near its neighbours."""

    def __init__(self, matrix: sparse.csr_array, order: Array, tol: float, max_iter: int) -> None:
        self.ranks, self.tol, self.max_iter = _inverse(order), tol, max_iter
        matrix = matrix[order][:, order]
        self.finest = _Level(matrix, matrix.diagonal())

    def solve(self, block: Array) -> tuple[Array, float]:
        """Return the solution and the worst relative residual; ``block`` is overwritten."""
        return self.finest.iterate(block, self.tol, self.max_iter)


@kernel
def _load(table: Array, first: int, ranks: Array, block: Array) -> None:
    for row in range(len(table)):
        for lane in range(min(_LANES, table.shape[1] - first)):
            block[ranks[row], lane] = table[row, first + lane]


@kernel
def _store(block: Array, ranks: Array, table: Array, first: int) -> None:
    for row in range(len(table)):
        for lane in range(min(_LANES, table.shape[1] - first)):
            table[row, first + lane] = block[ranks[row], lane]


@kernel(fastmath={"contract"}, inline="always")
def _row_product(
    start: int, stop: int, columns: Array, entries: Array, source: Array
) -> tuple[float, ...]:
    # Named totals stay in registers, which an array of them does not.
    a = b = c = d = e = f = g = h = 0.0
    for edge in range(start, stop):
        entry, column = entries[edge], columns[edge]
        a, b = a + entry * source[column, 0], b + entry * source[column, 1]
        c, d = c + entry * source[column, 2], d + entry * source[column, 3]
        e, f = e + entry * source[column, 4], f + entry * source[column, 5]
        g, h = g + entry * source[column, 6], h + entry * source[column, 7]
    return a, b, c, d, e, f, g, h


@kernel(fastmath={"contract"})
def _multiply(
    starts: Array, stops: Array, columns: Array, entries: Array, source: Array, out: Array
) -> None:
    for row in range(len(out)):
        totals = _row_product(starts[row], stops[row], columns, entries, source)
        for lane in range(_LANES):
            out[row, lane] = totals[lane]


@kernel(fastmath={"contract"})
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
    """Satisfy each equation in turn (Gauss-Seidel), which solves a triangular system."""
    for step in range(len(guess)):
        row = len(guess) - 1 - step if backwards else step
        totals = _row_product(starts[row], stops[row], columns, entries, guess)
        reciprocal = reciprocals[row]
        for lane in range(_LANES):
            guess[row, lane] += (rhs[row, lane] - totals[lane]) * reciprocal


@kernel
def _add_rows(shifts: Array, groups: Array, guess: Array) -> None:
    for row in range(len(guess)):
        group = groups[row]
        for lane in range(_LANES):
            guess[row, lane] += shifts[group, lane]


@kernel(fastmath={"contract"})
def _turn(direction: Array, guess: Array, image: Array, curvatures: Array) -> None:
    """Replace the direction by the part of ``guess`` that is conjugate to it."""
    shares = np.zeros(_LANES)
    for row in range(len(guess)):
        for lane in range(_LANES):
            shares[lane] += guess[row, lane] * image[row, lane]
    for lane in range(_LANES):
        shares[lane] = shares[lane] / curvatures[lane] if curvatures[lane] > 0 else 0.0
    for row in range(len(guess)):
        for lane in range(_LANES):
            direction[row, lane] = guess[row, lane] - shares[lane] * direction[row, lane]


@kernel(fastmath={"contract"})
def _advance(
    solution: Array,
    residual: Array,
    direction: Array,
    image: Array,
    reciprocals: Array,
    active: Array,
    curvatures: Array,
    squares: Array,
) -> None:
    """Take the best step along the direction, and record its curvature and the residual's size."""
    steps, bends, sums = np.zeros(_LANES), np.zeros(_LANES), np.zeros(_LANES)
    for row in range(len(solution)):
        for lane in range(_LANES):
            steps[lane] += direction[row, lane] * residual[row, lane]
            bends[lane] += direction[row, lane] * image[row, lane]
    for lane in range(_LANES):
        steps[lane] = steps[lane] / bends[lane] if active[lane] and bends[lane] > 0 else 0.0
    for row in range(len(solution)):
        reciprocal = reciprocals[row]
        for lane in range(_LANES):
            solution[row, lane] += steps[lane] * direction[row, lane]
            value = residual[row, lane] - steps[lane] * image[row, lane]
            residual[row, lane] = value
            sums[lane] += value * value * reciprocal
    for lane in range(_LANES):
        curvatures[lane], squares[lane] = bends[lane], sums[lane]
