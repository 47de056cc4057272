import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist

from skmanifoldtopo import MemoryLimitError, memory_limit
from skmanifoldtopo.graph import bridge_components
from skmanifoldtopo.neighbors import (
    NeighborIndex,
    _searches,
    farthest_points,
    pairwise_distances,
    symmetric_graph,
    unique_rows,
)


@pytest.fixture(autouse=True, params=[0, _searches.FEW_POINTS], ids=["full", "shortcut"])
def few_points(request, monkeypatch):
    """Run each test without and with the shortcut for small searches."""
    monkeypatch.setattr(_searches, "FEW_POINTS", request.param)


def brute_force(X, k, queries=None, metric="euclidean"):
    table = cdist(X if queries is None else queries, X, metric)
    if queries is None:
        np.fill_diagonal(table, np.inf)
    indices = np.argsort(table, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(table, indices, axis=1), indices


def assert_same_neighbors(found, expected, unit=1.0):
    assert_array_equal(found[1], expected[1])
    assert_allclose(found[0] / unit, expected[0], rtol=1e-9, atol=1e-14)


@pytest.mark.parametrize("n_features", [1, 3, 20, 70])
@pytest.mark.parametrize(("n_rows", "k"), [(2, 1), (12, 11), (300, 120), (1100, 7), (1300, 30)])
@pytest.mark.parametrize("ties", [False, True])
def test_neighbors_equal_brute_force(rng, n_features, n_rows, k, ties):
    X, queries = rng.normal(size=(n_rows, n_features)), rng.normal(size=(40, n_features))
    if ties:
        X, queries = np.unique(np.round(X * 2), axis=0), np.round(queries * 2)
        k = min(k, len(X) - 1)
    index = NeighborIndex(X)
    assert_same_neighbors(index.kneighbors(k, n_jobs=2), brute_force(X, k))
    index = pickle.loads(pickle.dumps(index))
    assert_same_neighbors(index.kneighbors(k, queries), brute_force(X, k, queries))


@pytest.mark.parametrize("n_features", [2, 20, 70])
@pytest.mark.parametrize(("offset", "unit"), [(1e6, 1), (1e9, 1), (0, 1e-170), (0, 1e170)])
def test_offset_and_unit_change_nothing(rng, n_features, offset, unit):
    X = rng.normal(size=(200, n_features)) + offset
    assert_same_neighbors(NeighborIndex(X * unit).kneighbors(5), brute_force(X, 5), unit)
    assert_allclose(pairwise_distances(X * unit) / unit, cdist(X, X), rtol=1e-11)


def test_tight_clusters_far_apart_are_beyond_float32(rng):
    X = rng.normal(size=(300, 60)) + 1e7 * rng.normal(size=(3, 60))[rng.integers(3, size=300)]
    assert_same_neighbors(NeighborIndex(X).kneighbors(5), brute_force(X, 5))


@pytest.mark.parametrize("n_features", [2, 20, 70])
def test_twins_are_at_distance_zero(rng, n_features):
    X = np.tile(rng.normal(size=(50, n_features)), (2, 1)) + 100
    distances, indices = NeighborIndex(X).kneighbors(1)
    assert not distances.any()
    assert_array_equal(indices[:, 0], (np.arange(100) + 50) % 100)
    assert not pairwise_distances(X)[:50, 50:].diagonal().any()


def test_flat_data_in_many_columns_is_searched_exactly(rng):
    X = rng.random((10_000, 2)) @ rng.normal(size=(2, 12))
    assert_same_neighbors(
        NeighborIndex(X).kneighbors(4, X[:50] + 0.01), brute_force(X, 4, X[:50] + 0.01)
    )


@pytest.mark.parametrize("n_features", [3, 12])
@pytest.mark.parametrize(
    "metric", ["euclidean", "cosine", "sqeuclidean", "cityblock", "chebyshev", "correlation"]
)
def test_metrics(rng, metric, n_features):
    X, queries = rng.normal(size=(80, n_features)), rng.normal(size=(9, n_features))
    index = NeighborIndex(X, metric)
    assert_same_neighbors(index.kneighbors(4, queries), brute_force(X, 4, queries, metric))
    table = cdist(X, X, metric)
    np.fill_diagonal(table, 0)
    radius = np.quantile(table, 0.2001)
    assert_allclose(index.radius_neighbors(radius).toarray(), table * (table <= radius), atol=1e-12)
    assert_same_neighbors(NeighborIndex(table, "precomputed").kneighbors(4), index.kneighbors(4))


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_fitted_metrics_do_not_depend_on_the_batch(rng, metric):
    X, queries = rng.normal(size=(50, 3)), 10 * rng.normal(size=(9, 3))
    index = NeighborIndex(X, metric)
    assert_allclose(index.kneighbors(3, queries)[0][:1], index.kneighbors(3, queries[:1])[0])


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock"])
def test_wide_sparse_rows_equal_dense_ones(metric):
    X = sparse.random_array((60, 80_000), density=0.01, rng=0, format="csr")
    X = sparse.vstack([X, X[:5]], format="csr")
    expected = brute_force(X.toarray(), 3, metric=metric)[0]
    assert_allclose(NeighborIndex(X, metric).kneighbors(3)[0], expected, atol=1e-12)
    assert_array_equal(np.sort(unique_rows(X, metric)[0]), np.arange(60))


@pytest.mark.parametrize("n_repeats", [1, 40])
def test_unique_rows_equal_numpy(rng, n_repeats):
    X = rng.integers(-1, 2, size=(500, 4)) * rng.choice([-1.0, 1.0], size=(500, 1))
    X = np.repeat(X, n_repeats, axis=1)
    _, first, inverse = np.unique(X + 0.0, axis=0, return_index=True, return_inverse=True)
    assert_array_equal(unique_rows(X)[0], first)
    assert_array_equal(unique_rows(X)[1], inverse.ravel())


def test_a_radius_that_joins_everything_is_refused(rng):
    with memory_limit(0.1), pytest.raises(MemoryLimitError, match="Lower the radius"):
        NeighborIndex(rng.random((20_000, 2))).radius_neighbors(5)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_farthest_points_equal_the_definition(rng, metric):
    X = rng.normal(size=(200, 4))
    landmarks, radii = farthest_points(X, 30, metric=metric)
    nearest = np.minimum.accumulate(cdist(X[landmarks], X, metric))
    assert_array_equal(landmarks[1:], nearest.argmax(axis=1)[:-1])
    assert_allclose(radii, nearest.max(axis=1))
    assert len(farthest_points(np.tile(X[:5], (3, 1)), 10, metric=metric)[0]) == 5


@pytest.mark.parametrize("n_features", [2, 20])
def test_bridges_are_the_minimum_spanning_tree_of_the_components(rng, n_features):
    X = np.repeat(rng.random((150, n_features)), 6, axis=0)
    X += 1e-5 * rng.normal(size=X.shape)
    index = NeighborIndex(X)
    distances, indices = index.kneighbors(5)
    graph = symmetric_graph(np.repeat(np.arange(900), 5), indices.ravel(), distances.ravel(), 900)
    rows, columns, lengths, n_components = bridge_components(graph, index)
    assert n_components == connected_components(graph)[0] == len(lengths) + 1 == 150
    gaps = cdist(X, X).reshape(150, 6, 150, 6).min(axis=(1, 3))
    assert_allclose(lengths.sum(), minimum_spanning_tree(gaps).sum())
    assert_allclose(lengths, np.linalg.norm(X[rows] - X[columns], axis=1))


@pytest.mark.parametrize("n_varying", [0, 10])
def test_queries_may_vary_where_the_fitted_rows_do_not(rng, n_varying):
    X, queries = rng.normal(size=(90, 20)) * (np.arange(20) < n_varying), rng.normal(size=(9, 20))
    assert_same_neighbors(NeighborIndex(X).kneighbors(3, queries), brute_force(X, 3, queries))


def awkward_rows(rng, kind, n_rows):
    X = rng.normal(size=(n_rows, 3))
    return {
        "sorted": np.sort(X, axis=0),
        "grid": np.round(3 * X),
        "mostly copies": X * (rng.random((n_rows, 1)) < 0.05),
        "heavy tails": X**3,
    }[kind]


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "chebyshev"])
@pytest.mark.parametrize("kind", ["sorted", "grid", "mostly copies", "heavy tails"])
@pytest.mark.parametrize(("n_rows", "k"), [(1025, 1), (700, 40)])
def test_tree_equals_brute_force_on_awkward_rows(rng, metric, kind, n_rows, k):
    X, queries = awkward_rows(rng, kind, n_rows), awkward_rows(rng, kind, 203)
    index = NeighborIndex(X, metric)
    assert_same_neighbors(index.kneighbors(k), brute_force(X, k, metric=metric))
    assert_same_neighbors(index.kneighbors(k, queries), brute_force(X, k, queries, metric))
    table = cdist(queries, X, metric)
    for radius in 0, 1, np.inf:
        found = index.radius_neighbors(radius, queries).tocoo()
        assert_array_equal(found.coords, np.nonzero(table <= radius))
        assert_allclose(found.data, table[table <= radius])


@pytest.mark.parametrize("n_rows", [1, 16, 17, 33])
def test_a_tiny_tree_serves_many_queries(rng, n_rows):
    X, queries = rng.normal(size=(n_rows, 2)), rng.normal(size=(700, 2))
    index, table = NeighborIndex(X), cdist(queries, X)
    assert_same_neighbors(index.kneighbors(n_rows, queries), brute_force(X, n_rows, queries))
    assert_allclose(index.radius_neighbors(np.inf, queries).toarray(), table)


def test_a_query_too_far_to_measure_is_refused(rng):
    with pytest.raises(ValueError, match="same unit"):
        NeighborIndex(rng.random((900, 2))).kneighbors(3, 1e200 * rng.random((90, 2)))


def test_a_tie_among_thousands_of_copies_goes_to_the_first(rng):
    indices = NeighborIndex(np.ones((5000, 2))).kneighbors(3, rng.normal(size=(40, 2)))[1]
    assert_array_equal(indices, np.tile([0, 1, 2], (40, 1)))


def test_swapping_two_axes_keeps_every_distance_to_the_last_bit(rng):
    X = rng.random((300, 2))
    assert_array_equal(pairwise_distances(X), pairwise_distances(X[:, ::-1]))
    assert_array_equal(NeighborIndex(X).radius_neighbors(2).toarray(), pairwise_distances(X))


@pytest.mark.parametrize("n_features", [3, 20, 64, 90])
def test_a_small_batch_gets_the_digits_of_a_large_one(rng, n_features):
    X, queries = rng.normal(size=(400, n_features)), rng.normal(size=(5000, n_features))
    index = NeighborIndex(X)
    for few, many in zip(
        index.kneighbors(9, queries[:7]), index.kneighbors(9, queries), strict=True
    ):
        assert_array_equal(few, many[:7])
    assert_allclose(pairwise_distances(queries[:7], X), pairwise_distances(queries, X)[:7], 1e-14)
