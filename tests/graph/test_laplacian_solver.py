import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.linalg import spsolve
from sklearn.exceptions import ConvergenceWarning

from skmanifoldtopo.graph import LaplacianSolver, NeighborIndex, affinity_graph, laplacian


def system(X, n_neighbors=6):
    weights = affinity_graph(*NeighborIndex(X).kneighbors(n_neighbors))
    return laplacian(weights) + sparse.diags_array(1e-4 * weights.sum(axis=1), format="csr")


@pytest.mark.parametrize(
    ("n_rows", "n_neighbors"),
    [(50, 6), (800, 6), (3000, 6), (3000, 1)],
    ids=["dense", "factorised", "iterative", "many components"],
)
def test_solutions_equal_scipys(rng, n_rows, n_neighbors):
    matrix = system(rng.random((n_rows, 2)), n_neighbors)
    rhs = rng.normal(size=(n_rows, 11))
    rhs[:, 3] = 0
    expected = spsolve(matrix.tocsc(), rhs)
    solver = LaplacianSolver(matrix, tol=1e-10)
    assert_allclose(solver.solve(rhs), expected, atol=1e-8 * np.abs(expected).max())
    assert_array_equal(pickle.loads(pickle.dumps(solver)).solve(rhs, n_jobs=2), solver.solve(rhs))


def test_a_column_does_not_depend_on_the_others(rng):
    solver, rhs = LaplacianSolver(system(rng.random((3000, 2)))), rng.normal(size=(3000, 5))
    assert_allclose(solver.solve(rhs[:, 2:3]), solver.solve(rhs)[:, 2:3], rtol=1e-8)


def test_giving_up_is_reported(rng):
    with pytest.warns(ConvergenceWarning, match="did not converge"):
        LaplacianSolver(system(rng.random((3000, 2))), max_iter=2).solve(rng.random((3000, 1)))
