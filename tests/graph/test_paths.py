import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from skmanifoldtopo.graph import (
    extend_paths,
    farthest_vertices,
    nearest_source,
    shortest_paths,
    truncated_paths,
)
from skmanifoldtopo.neighbors import NeighborIndex, csr_from_neighbors, symmetric_graph


@pytest.fixture(params=["surface", "curve", "split", "steep", "zeros", "random"])
def graph(request, rng):
    X = rng.random((300, 1 if request.param == "curve" else 2))
    distances, indices = NeighborIndex(X).kneighbors(2 if request.param == "split" else 8)
    if request.param == "steep":
        distances = distances**8
    elif request.param == "zeros":
        distances = np.round(distances * 15)
    elif request.param == "random":
        indices = rng.integers(300, size=(300, 2))
        distances = rng.random((300, 2))
    return symmetric_graph(
        np.indices(indices.shape)[0].ravel(), indices.ravel(), distances.ravel(), 300
    )


def test_all_pairs_equal_scipy(graph):
    table = shortest_paths(graph)
    assert_allclose(table, dijkstra(graph), rtol=1e-13)
    assert_array_equal(table, table.T)
    assert_array_equal(table, shortest_paths(graph, n_jobs=2))


@pytest.mark.parametrize("n_sources", [1, 7, 33, 400])
def test_chosen_sources_and_targets(graph, rng, n_sources):
    sources, targets = rng.integers(300, size=n_sources), rng.integers(300, size=50)
    expected = dijkstra(graph, indices=sources)[:, targets]
    assert_array_equal(shortest_paths(graph, sources, targets=targets), expected)


def test_new_points_enter_by_their_edges(graph, rng):
    lengths, vertices = rng.random((70, 3)), rng.integers(300, size=(70, 3))
    table = dijkstra(graph)
    expected = np.vstack([(lengths[..., None] + table[vertices]).min(axis=1), np.full(300, np.inf)])
    with_no_edge = sparse.csr_array((1, 300))
    new = sparse.vstack([csr_from_neighbors(lengths, vertices, 300), with_no_edge], format="csr")
    assert_allclose(shortest_paths(graph, new), expected)
    assert_allclose(extend_paths(table, new), expected)


@pytest.mark.parametrize(("limit", "n_nearest"), [(np.inf, 5), (0.2, None), (0.1, 3)])
def test_truncated_search_is_the_start_of_the_full_one(graph, rng, limit, n_nearest):
    targets = rng.integers(300, size=200)
    found = truncated_paths(graph, targets=targets, limit=limit, n_nearest=n_nearest)
    for row, full in enumerate(dijkstra(graph)[:, targets]):
        entries = slice(*found.indptr[row : row + 2])
        expected = np.sort(full[np.isfinite(full) & (full <= limit)])[:n_nearest]
        assert_array_equal(found.data[entries], expected)
        assert_array_equal(full[found.indices[entries]], expected)


def test_nearest_source(graph):
    sources = np.array([5, 100, 250])
    table = dijkstra(graph, indices=sources)
    distances, positions = nearest_source(graph, sources)
    assert_array_equal(distances, table.min(axis=0))
    assert_array_equal(positions < 0, np.isinf(distances))
    assert_array_equal(table[positions, np.arange(300)], distances)


def test_farthest_vertices(graph):
    landmarks, radii = farthest_vertices(graph, 20, start=3)
    nearest = np.minimum.accumulate(dijkstra(graph, indices=landmarks))
    assert_allclose(radii, nearest.max(axis=1))
    assert_allclose(nearest[np.arange(len(radii) - 1), landmarks[1:]], radii[:-1])


def test_zero_and_tiny_edges_are_edges():
    graph = symmetric_graph([0, 1, 2, 2, 3], [1, 2, 1, 3, 3], [0.0, 5.0, 1e-9, 1e-9, 1.0], 4)
    assert graph.nnz == 6
    assert_allclose(shortest_paths(graph)[0], [0, 0, 1e-9, 2e-9])
