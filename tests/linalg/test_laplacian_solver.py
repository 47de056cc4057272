import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from skmanifoldtopo import memory_limit
from skmanifoldtopo._linalg import LaplacianSolver
from skmanifoldtopo.graph import affinity_graph, laplacian
from skmanifoldtopo.neighbors import NeighborIndex


def system(X, n_neighbors=6):
    weights = affinity_graph(*NeighborIndex(X).kneighbors(n_neighbors))
    return laplacian(weights) + sparse.diags_array(1e-4 * weights.sum(axis=1), format="csr")


@pytest.mark.parametrize(
    ("shape", "n_neighbors"),
    [((50, 2), 6), ((800, 8), 6), ((3000, 2), 6), ((6000, 10), 6), ((3000, 2), 1)],
    ids=["dense", "small", "thin", "iterative", "many components"],
)
def test_known_solutions_are_recovered(rng, shape, n_neighbors):
    matrix = system(rng.random(shape), n_neighbors)
    expected = rng.normal(size=(shape[0], 11)) + 5
    expected[:, 3] = 0
    rhs = matrix @ expected
    solver = LaplacianSolver(matrix, tol=1e-10)
    assert_allclose(solver.solve(rhs.copy()), expected, atol=1e-8 * np.abs(expected).max())
    rhs = np.tile(rhs, 3)
    twin = pickle.loads(pickle.dumps(solver))
    assert_array_equal(twin.solve(rhs.copy(), n_jobs=2), solver.solve(rhs))


def test_a_column_does_not_depend_on_the_others(rng):
    solver, rhs = LaplacianSolver(system(rng.random((6000, 10)))), rng.normal(size=(6000, 5))
    assert_allclose(solver.solve(rhs[:, 2:3].copy()), solver.solve(rhs)[:, 2:3], rtol=1e-8)


def test_thin_graphs_need_no_iteration(rng):
    matrix, rhs = system(rng.random((6000, 2))), rng.normal(size=(6000, 2))
    assert_allclose(matrix @ LaplacianSolver(matrix, max_iter=1).solve(rhs.copy()), rhs, atol=1e-8)


def test_factors_must_fit_the_memory_limit(rng):
    matrix = system(rng.random((6000, 2)))
    with memory_limit(1e-3), pytest.warns(ConvergenceWarning):
        LaplacianSolver(matrix, max_iter=1).solve(rng.random((6000, 1)))


def test_a_thick_tube_is_not_factorised(rng):
    matrix = system(rng.random((8000, 8)) * [5, 1, 1, 1, 1, 1, 1, 1], 10)
    with pytest.warns(ConvergenceWarning):
        LaplacianSolver(matrix, max_iter=1).solve(rng.random((8000, 1)))


def test_a_wide_component_among_thin_ones_converges_in_few_steps(rng):
    pairs = [system(rng.random((2, 2)), 1)] * 500
    parts = [system(rng.random((3000, 2))), *pairs, system(rng.random((20_000, 4)))]
    matrix = sparse.csr_array(sparse.block_diag(parts))
    expected = rng.normal(size=(matrix.shape[0], 3))
    rhs = np.asfortranarray(matrix @ expected)
    assert_allclose(LaplacianSolver(matrix, tol=1e-10, max_iter=40).solve(rhs), expected, atol=1e-5)
    with pytest.warns(ConvergenceWarning):
        LaplacianSolver(matrix, max_iter=1).solve(rhs)


def test_giving_up_is_reported(rng):
    with pytest.warns(ConvergenceWarning, match="did not converge"):
        LaplacianSolver(system(rng.random((6000, 10))), max_iter=2).solve(rng.random((6000, 1)))


def test_rough_solutions_in_single_precision(rng):
    weights = affinity_graph(*NeighborIndex(rng.random((6000, 10))).kneighbors(8))
    matrix = laplacian(weights, plus=2e-4 * weights.sum(axis=1))
    rhs = np.eye(6000, 21) * np.geomspace(1e-60, 1e60, 21)
    solver, exact = LaplacianSolver(matrix, tol=1e-4), LaplacianSolver(matrix, tol=1e-10)
    found, expected = solver.solve(rhs.copy(), n_jobs=2), exact.solve(rhs.copy())
    assert solver._method.lanes == 16
    assert (np.abs(found - expected).max(axis=0) < 1e-4 * np.abs(expected).max(axis=0)).all()
    assert_allclose(solver.solve(rhs[:, 17:18].copy()), found[:, 17:18], rtol=1e-12)
