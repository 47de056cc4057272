"""Sparse graphs and geodesics as the metric of a neighbour search."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsTransformer, kneighbors_graph

from skmanifoldtopo import GeodesicMetric, IntrinsicDimension, memory_limit
from skmanifoldtopo.neighbors import NeighborIndex, pairwise_distances, resolve_metric


def test_a_short_list_is_completed_by_paths():
    line = np.cumsum(np.arange(1.0, 21))[:, None]
    index = NeighborIndex(kneighbors_graph(line, 4, mode="distance"), "precomputed")
    query = sparse.csr_array(([0.5], ([0], [0])), (1, 20))
    distances, indices = index.kneighbors(4, query)
    np.testing.assert_allclose(distances, cdist(line[:1] - 0.5, line[:4]))
    assert indices.tolist() == [[0, 1, 2, 3]]
    with pytest.raises(ValueError, match="leads to 0 distinct"):
        index.kneighbors(1, sparse.csr_array((1, 20)))


def test_stored_zeros_merge_copies(rng):
    X, new = rng.random((100, 2))[np.arange(130) % 100], rng.random((9, 2))
    search = KNeighborsTransformer(n_neighbors=21).fit(X)
    model = GeodesicMetric(metric="precomputed").fit(search.transform(X))
    expected = GeodesicMetric().fit(X)
    np.testing.assert_allclose(model.pairwise(), expected.pairwise())
    np.testing.assert_allclose(model.transform(search.transform(new)), expected.transform(new))


@pytest.mark.parametrize("method", ["mle", "twonn", "growth"])
def test_dimension_uses_the_neighbours_that_a_graph_stores(rng, method):
    X = rng.random((1000, 2))
    graph = kneighbors_graph(X, 7, mode="distance")
    model = IntrinsicDimension(method, metric="precomputed")
    local = model.fit_transform(graph)
    assert model.dimension_ == pytest.approx(2, abs=0.2)
    assert np.median(local) == pytest.approx(2, abs=0.4)
    if method == "mle":
        np.testing.assert_allclose(local, IntrinsicDimension(n_neighbors=7).fit_transform(X))


def test_graphs_that_cannot_give_a_dimension(rng):
    X = rng.random((100, 2))
    with pytest.raises(ValueError, match='mode="distance"'):
        IntrinsicDimension(metric="precomputed").fit(kneighbors_graph(X, 7))
    with pytest.raises(ValueError, match="needs 25 neighbours a row, not 7"):
        IntrinsicDimension("packing", metric="precomputed").fit(
            kneighbors_graph(X, 7, mode="distance")
        )


@pytest.mark.parametrize("method", ["knn", "radius", "posterior"])
def test_a_geodesic_metric_is_searched_like_its_table(rng, method):
    X, new = rng.random((150, 2)), rng.random((9, 2))
    y = (X[:, 0] > 0.5).astype(int)
    rows, metric, place = resolve_metric(X, GeodesicMetric(method), y=y)
    table = GeodesicMetric(method).fit(X, y).transform(new)
    np.testing.assert_allclose(
        pairwise_distances(place(new), rows, metric=metric), table, atol=1e-12
    )
    index = NeighborIndex(rows, metric)
    np.testing.assert_allclose(index.kneighbors(30, place(new))[0], np.sort(table)[:, :30])
    near = index.radius_neighbors(0.33, place(new))
    np.testing.assert_allclose(near.toarray(), np.where(table <= 0.33, table, 0))


def test_geodesic_neighbours_need_no_square_table(rng):
    with memory_limit(0.01):  # the table would take 0.07 GiB
        model = IntrinsicDimension(n_neighbors=10, metric=GeodesicMetric()).fit(
            rng.random((3000, 2))
        )
    assert model.dimension_ == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("name", ["seuclidean", "mahalanobis"])
def test_a_subset_keeps_the_parameters_of_all_rows(rng, name):
    X = rng.random((40, 3))
    rows, metric, _ = resolve_metric(X, name)
    distances = NeighborIndex(rows, metric).subset(np.arange(5)).kneighbors(5, X)[0]
    np.testing.assert_allclose(distances, np.sort(pairwise_distances(X, metric=name)[:, :5]))


@pytest.mark.parametrize(
    ("parameters", "message"), [({"p": 3}, r"take the metric_params \['p'\]"), (3, "a dict")]
)
def test_parameters_that_do_not_fit_the_metric(rng, parameters, message):
    with pytest.raises(ValueError, match=message):
        resolve_metric(rng.random((5, 2)), "euclidean", parameters)
