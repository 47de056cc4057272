"""The one solver for linear systems in a graph Laplacian."""

import warnings
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import SuperLU, splu
from sklearn.exceptions import ConvergenceWarning

from .._utils import Array, kernel, thread_map

_LARGEST_FACTORIZED = 2500  # above this the factors of a high-dimensional graph fill in
_MOST_GROUPS = 2000
_LANES = 8  # right-hand sides that share one pass over the matrix


class LaplacianSolver:
    """Solve ``matrix @ x = b`` for a graph Laplacian plus a positive diagonal.

    Small systems are factorised. Large ones go to conjugate gradients, deflated by groups of
    tightly joined vertices: the smooth part of the solution, which plain iteration finds slowly,
    is solved exactly on the graph of those groups.

    Parameters
    ----------
    matrix : csr_array of shape (n, n)
        Symmetric and positive definite, with no positive entry off the diagonal.
    tol : float, default=1e-6
        Relative residual at which iteration stops.
    max_iter : int, default=5000
        Steps after which iteration gives up with a ``ConvergenceWarning``.
    """

    def __init__(
        self, matrix: sparse.csr_array, *, tol: float = 1e-6, max_iter: int = 5000
    ) -> None:
        self.matrix = matrix
        self.tol = tol
        self.max_iter = max_iter

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("_factors", "_deflated")}

    @cached_property
    def _factors(self) -> SuperLU:
        return _factorize(self.matrix)

    @cached_property
    def _deflated(self) -> "_DeflatedSystem":
        return _DeflatedSystem(self.matrix)

    def solve(self, rhs: Array, *, n_jobs: int | None = None, out: Array | None = None) -> Array:
        """Return one solution for each column of ``rhs``, in ``out`` if that is given.

        ``out`` may be ``rhs`` itself.
        """
        size, n_columns = rhs.shape
        out = np.empty(rhs.shape) if out is None else out
        if size <= max(4 * n_columns, 200):  # a dense matrix is then little larger than rhs
            factor = linalg.cho_factor(self.matrix.toarray(), overwrite_a=True, check_finite=False)
            out[:] = linalg.cho_solve(factor, rhs, check_finite=False)
        elif size <= _LARGEST_FACTORIZED:
            out[:] = self._factors.solve(rhs)
        else:
            system = self._deflated
            worst = max(
                thread_map(
                    lambda lanes: system.iterate(
                        rhs[:, lanes], out[:, lanes], self.tol, self.max_iter
                    ),
                    [slice(first, first + _LANES) for first in range(0, n_columns, _LANES)],
                    n_jobs=n_jobs,
                )
            )
            if not worst <= self.tol:
                warnings.warn(
                    f"The graph solver did not converge: after {self.max_iter} steps the relative "
                    f"residual is {worst:.1e}, so the result may be inaccurate. A larger "
                    "n_neighbors makes the system easier.",
                    ConvergenceWarning,
                    stacklevel=2,
                )
        return out


def _factorize(matrix: sparse.csr_array) -> SuperLU:
    return splu(
        matrix.tocsc(),
        permc_spec="MMD_AT_PLUS_A",
        diag_pivot_thresh=0,
        options={"SymmetricMode": True},
    )


def _membership(groups: Array, values: Array) -> sparse.csr_array:
    return sparse.csr_array((values, groups, np.arange(len(groups) + 1)))


def _group_vertices(matrix: sparse.csr_array, most_groups: int) -> Array:
    """Merge each group with its most tightly joined neighbour, until few have any neighbour."""
    groups, masses = np.arange(matrix.shape[0]), matrix.diagonal()
    while np.count_nonzero((counts := np.diff(matrix.indptr)) > 1) > most_groups:
        # The diagonal scores below every edge, so only a group without edges picks itself.
        ties = -matrix.data * (np.repeat(1 / masses, counts) + 1 / masses[matrix.indices])
        tightest = np.repeat(np.maximum.reduceat(ties, matrix.indptr[:-1]), counts)
        chosen = np.flatnonzero(ties == tightest)
        partners = matrix.indices[chosen[np.searchsorted(chosen, matrix.indptr[:-1])]]
        links = sparse.csr_array(
            (np.ones(len(masses)), partners, np.arange(len(masses) + 1)), matrix.shape
        )
        merged = connected_components(links, directed=False)[1]
        membership = _membership(merged, np.ones(len(merged)))
        matrix = membership.T.tocsr() @ matrix @ membership
        groups, masses = merged[groups], membership.T @ masses
    return groups


def _parts(matrix: sparse.csr_array) -> tuple[Array, Array, Array]:
    # Unsigned, so that numba does not test each index for being negative.
    return matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32), matrix.data


def _aligned_zeros(n_rows: int) -> Array:
    """Return a block whose rows each fill one cache line, rather than straddle two."""
    flat = np.zeros((n_rows + 1) * _LANES)
    return flat[-flat.ctypes.data // 8 % _LANES :][: n_rows * _LANES].reshape(n_rows, _LANES)


class _DeflatedSystem:
    """The matrix with a unit diagonal and each group's rows together, and its coarse form."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        most_groups = min(_MOST_GROUPS, int(6 * np.sqrt(matrix.shape[0])))
        groups = _group_vertices(matrix, most_groups)
        self.order = np.argsort(groups, kind="stable")
        self.groups = groups[self.order].astype(np.uint32)
        self.roots = np.sqrt(matrix.diagonal())[self.order]
        scaled = matrix[self.order][:, self.order]
        scaled.data /= np.repeat(self.roots, np.diff(scaled.indptr)) * self.roots[scaled.indices]
        basis = _membership(groups[self.order], self.roots)
        self.restriction = basis.T.tocsr()
        image = self.restriction @ scaled
        coarse = image @ basis
        self.solve_coarse = (
            partial(_dense_product, np.linalg.inv(coarse.toarray()))
            if coarse.shape[0] <= most_groups
            else _factorize(coarse).solve  # mostly whole components, which do not fill in
        )
        self.matrix, self.correction = _parts(scaled), _parts(self.restriction - image)

    def iterate(self, rhs: Array, out: Array, tol: float, max_iter: int) -> float:
        """Solve for a few columns, and return the worst relative residual."""
        width = rhs.shape[1]
        solution, residual, direction, image = (_aligned_zeros(len(rhs)) for _ in range(4))
        residual[:, :width] = rhs[self.order] / self.roots[:, None]
        initial = np.maximum(np.einsum("ij,ij->j", residual, residual), np.finfo(float).tiny)
        coarse = np.ascontiguousarray(self.solve_coarse(self.restriction @ residual))
        squares, curvatures = np.empty((2, _LANES))
        # The first step goes the whole way to the solution on the groups.
        _turn(direction, image, coarse, self.groups, self.roots, np.zeros(_LANES))
        _multiply(*self.matrix, direction, image, curvatures)
        _advance(solution, residual, direction, image, np.ones(_LANES), squares)
        previous = np.full(_LANES, np.inf)
        for _ in range(max_iter):
            # A column rests once it has converged, so it never depends on the others.
            active = squares > tol**2 * initial
            if not active.any():
                break
            _multiply(*self.correction, residual, coarse, curvatures)
            shifts = np.ascontiguousarray(self.solve_coarse(coarse))
            _turn(direction, residual, shifts, self.groups, self.roots, squares / previous)
            _multiply(*self.matrix, direction, image, curvatures)
            steps = np.divide(squares, curvatures, out=np.zeros(_LANES), where=active)
            previous = np.where(active, squares, np.inf)
            _advance(solution, residual, direction, image, steps, squares)
        out[self.order] = solution[:, :width] / self.roots[:, None]
        return float(np.sqrt(np.max(squares / initial)))


@kernel(fastmath={"contract"})
def _multiply(
    starts: Array, columns: Array, entries: Array, source: Array, out: Array, dots: Array
) -> None:
    """Set ``out`` to the sparse matrix times ``source``, and ``dots`` to their inner products."""
    sums = np.zeros(_LANES)
    for row in range(len(out)):
        # Named totals stay in registers, which an array of them does not.
        a = b = c = d = e = f = g = h = 0.0
        for edge in range(starts[row], starts[row + 1]):
            entry, column = entries[edge], columns[edge]
            a, b = a + entry * source[column, 0], b + entry * source[column, 1]
            c, d = c + entry * source[column, 2], d + entry * source[column, 3]
            e, f = e + entry * source[column, 4], f + entry * source[column, 5]
            g, h = g + entry * source[column, 6], h + entry * source[column, 7]
        totals = (a, b, c, d, e, f, g, h)
        for lane in range(_LANES):
            out[row, lane] = totals[lane]
            sums[lane] += totals[lane] * source[row, lane]
    for lane in range(_LANES):
        dots[lane] = sums[lane]


@kernel(fastmath={"contract", "reassoc"})
def _dense_product(matrix: Array, block: Array) -> Array:
    """Multiply without BLAS, whose threads would fight those that call this."""
    lanes, out = np.empty((_LANES, len(block))), np.empty(block.shape)
    for row in range(len(block)):
        for lane in range(_LANES):
            lanes[lane, row] = block[row, lane]
    for row in range(len(block)):
        for lane in range(_LANES):
            total = 0.0
            for column in range(len(block)):
                total += matrix[row, column] * lanes[lane, column]
            out[row, lane] = total
    return out


@kernel(fastmath={"contract"})
def _advance(
    solution: Array, residual: Array, direction: Array, image: Array, steps: Array, squares: Array
) -> None:
    sums = np.zeros(_LANES)
    for row in range(len(solution)):
        for lane in range(_LANES):
            solution[row, lane] += steps[lane] * direction[row, lane]
            value = residual[row, lane] - steps[lane] * image[row, lane]
            residual[row, lane] = value
            sums[lane] += value * value
    for lane in range(_LANES):
        squares[lane] = sums[lane]


@kernel(fastmath={"contract"})
def _turn(
    direction: Array, residual: Array, shifts: Array, groups: Array, roots: Array, memory: Array
) -> None:
    for row in range(len(direction)):
        group, root = groups[row], roots[row]
        for lane in range(_LANES):
            direction[row, lane] = (
                residual[row, lane]
                + root * shifts[group, lane]
                + memory[lane] * direction[row, lane]
            )
