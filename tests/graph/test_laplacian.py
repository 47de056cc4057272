import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from skmanifoldtopo.graph import (
    affinity_graph,
    average_directions,
    extension_shares,
    laplacian,
    local_scales,
)
from skmanifoldtopo.graph._laplacian import shared_neighbor_graph


@pytest.fixture
def points(rng):
    return rng.normal(size=(50, 3))


@pytest.fixture
def neighbors(points):
    distances, indices = KDTree(points).query(points, 6)
    return distances[:, 1:], indices[:, 1:]


@pytest.mark.parametrize("unit", [1, 1e-170, 1e170])
def test_affinities_follow_their_formula_in_any_unit(points, neighbors, unit):
    distances, indices = neighbors
    table, scales = cdist(points, points), distances[:, -1]
    is_neighbor = (table > 0) & (table <= scales[:, None] + 1e-12)
    directed = is_neighbor * np.exp(-4 * np.minimum(table**2 / np.outer(scales, scales), 4))
    assert_allclose(
        affinity_graph(distances * unit, indices).toarray(), (directed + directed.T) / 2
    )


def test_weights_stay_finite_when_all_neighbours_are_duplicates(points):
    repeated = np.repeat(points, 8, axis=0)
    weights = affinity_graph(*KDTree(repeated).query(repeated, 5))
    assert set(weights.data) <= {0.5, 1.0}


def test_laplacian_equals_scipys(neighbors):
    weights = affinity_graph(*neighbors)
    expected = csgraph.laplacian(weights.toarray())
    assert_allclose(laplacian(weights).toarray(), expected)


def test_extension_keeps_fitted_rows_and_averages_for_others(points, neighbors):
    queries = np.vstack([points + 1e-12, [[0, 0, 0], [1e100, 0, 0]]])
    distances, indices = KDTree(points).query(queries, 5)
    shares = extension_shares(distances, indices, local_scales(neighbors[0]))
    assert_allclose(shares[:50], np.eye(5)[[0] * 50])
    assert_allclose(shares.sum(axis=1), 1)
    assert shares[50:].all()


def test_shared_neighbours_equal_a_count_by_sets(neighbors):
    distances, indices = neighbors
    around = [{row, *others} for row, others in enumerate(indices)]
    expected = np.zeros((50, 50))
    for i, position in np.ndindex(50, 4):
        j = indices[i, position]
        ratio = distances[i, position] ** 2 / (distances[i, 2] * distances[j, 2])
        expected[i, j] = np.exp(-5 * min(ratio, 4)) * np.sqrt(len(around[i] & around[j]) / 6)
    assert_allclose(shared_neighbor_graph(*neighbors, 4).toarray(), (expected + expected.T) / 2)


def test_directions_are_averaged_and_a_zero_weight_is_no_edge(rng, neighbors):
    indices = neighbors[1]
    weights = rng.random(indices.shape) * (rng.random(indices.shape) < 0.7)
    directed = np.zeros((50, 50))
    np.put_along_axis(directed, indices, weights, axis=1)
    graph = average_directions(weights, indices)
    assert_allclose(graph.toarray(), (directed + directed.T) / 2)
    assert graph.nnz == np.count_nonzero(directed + directed.T)


def test_laplacian_of_loops_and_lone_vertices():
    weights = sparse.csr_array([[2.0, 1, 0], [1, 0, 0], [0, 0, 0]])
    assert_allclose(
        laplacian(weights, plus=np.arange(3)).toarray(), [[1, -1, 0], [-1, 2, 0], [0, 0, 2]]
    )
