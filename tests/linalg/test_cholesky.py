import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.csgraph import shortest_path
from scipy.sparse.linalg import splu

from skmanifoldtopo._linalg import count_hops
from skmanifoldtopo._linalg._cholesky import factorize
from skmanifoldtopo._linalg._ordering import minimum_degree
from skmanifoldtopo.graph import affinity_graph, laplacian
from skmanifoldtopo.neighbors import NeighborIndex


def random_graph(rng, size, density):
    graph = np.triu(rng.random((size, size)) * (rng.random((size, size)) < density), 1)
    return graph + graph.T


def system(graph):
    return laplacian(sparse.csr_array(graph), plus=np.full(graph.shape[0], 0.01))


def star(size):
    graph = np.zeros((size, size))
    graph[0, 1:] = graph[1:, 0] = 1
    return graph


def graphs(rng):
    for size in (1, 2, 7, 8, 9, 63, 64, 65, 200):
        for density in (0, 0.01, 0.03, 0.1, 0.5, 1):
            yield random_graph(rng, size, density)
    yield star(150)
    yield np.eye(150, k=1) + np.eye(150, k=-1)
    yield np.kron(random_graph(rng, 40, 0.1) + np.eye(40), np.ones((4, 4)))  # twins
    yield random_graph(rng, 900, 0.005)


def test_solutions_equal_lapacks_and_the_counts_are_the_factors(rng):
    for graph in graphs(rng):
        matrix = system(graph)
        rhs = rng.normal(size=(len(graph), 11)) * (rng.random((len(graph), 1)) < 0.3)
        expected = np.linalg.solve(matrix.toarray(), rhs)
        factorize(matrix).solve(rhs)
        assert_allclose(rhs, expected, atol=1e-8)
        ranks, counts = minimum_degree(matrix)
        order = np.argsort(ranks)
        assert_array_equal(ranks[order], np.arange(len(graph)))
        factor = np.linalg.cholesky(matrix.toarray()[np.ix_(order, order)])
        assert_array_equal(counts, np.count_nonzero(factor, axis=0) - 1)


@pytest.mark.parametrize("n_columns", [2, 5])
def test_the_order_fills_about_as_little_as_superlus(rng, n_columns):
    matrix = system(affinity_graph(*NeighborIndex(rng.random((1500, n_columns))).kneighbors(8)))
    theirs = splu(matrix.T, "MMD_AT_PLUS_A", 0, relax=1, options={"SymmetricMode": True}).L.nnz
    assert minimum_degree(matrix)[1].sum() + 1500 < 1.1 * theirs


def test_hops_equal_scipys(rng):
    graph, sources = sparse.csr_array(random_graph(rng, 200, 0.01)), np.array([3, 3, 70])
    expected = shortest_path(graph, unweighted=True, indices=sources).min(axis=0)
    assert_array_equal(count_hops(graph, sources), np.where(np.isinf(expected), -1, expected))
