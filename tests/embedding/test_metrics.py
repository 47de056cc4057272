"""``metric=`` means the same to the embeddings, the clustering and the lightest complex."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist, minkowski
from sklearn.neighbors import KNeighborsTransformer, kneighbors_graph

from skmanifoldtopo import (
    CircularCoordinates,
    GeodesicIsomap,
    GeodesicMetric,
    LaplacianEigenmaps,
    LocalityPreservingProjection,
    LocallyLinearMap,
    TopologicalClustering,
)
from skmanifoldtopo.complexes import lightest_complex

BY_DISTANCES = [GeodesicIsomap, LaplacianEigenmaps, CircularCoordinates, TopologicalClustering]
BY_COORDINATES = [LocallyLinearMap, LocalityPreservingProjection]


def noisy_ring(n_rows, seed):
    rng = np.random.default_rng(seed)
    angles = (np.arange(n_rows) + rng.random(n_rows)) * 2 * np.pi / n_rows
    ring = np.column_stack([1.3 * np.cos(angles), np.sin(angles), 0.2 * np.sin(2 * angles)])
    return ring + rng.normal(scale=0.02, size=ring.shape), angles


OLD, NEW = noisy_ring(121, 0)[0], noisy_ring(15, 1)[0]


def outputs(kind, old=OLD, new=NEW, y=None, **options):
    model = kind(**options)
    if isinstance(model, TopologicalClustering):
        return np.concatenate([model.fit_predict(old, y), model.predict(new), model.scale_range_])
    return np.vstack([model.fit_transform(old, y), model.transform(new)])


def assert_same(kind, ours, theirs):
    if kind is CircularCoordinates:  # up to the zero and the direction
        turns = np.exp(1j * (ours + [1, -1] * theirs))
        assert np.abs(turns.mean(axis=0)).max() > 0.99
        assert np.ptp(ours) > 6
    else:
        assert_allclose(np.abs(ours), np.abs(theirs), atol=1e-6)


@pytest.mark.parametrize("kind", BY_DISTANCES + BY_COORDINATES)
def test_parameters_reach_names_and_callables(kind):
    weights = np.array([1.0, 2.0, 3.0])
    expected = outputs(kind, metric=partial(minkowski, p=3, w=weights))
    for metric in ("minkowski", minkowski):
        assert_allclose(
            outputs(kind, metric=metric, metric_params={"p": 3, "w": weights}), expected, atol=1e-6
        )
    assert not np.allclose(expected, outputs(kind), atol=1e-6)


@pytest.mark.parametrize("kind", BY_DISTANCES)
def test_a_geodesic_metric_stands_for_its_distances(kind):
    metric = GeodesicMetric(n_neighbors=6)
    ours = outputs(kind, metric=metric)
    assert not hasattr(metric, "graph_")
    tables = metric.fit_transform(OLD), metric.transform(NEW)
    assert_same(kind, ours, outputs(kind, *tables, metric="precomputed"))


@pytest.mark.parametrize("kind", BY_COORDINATES)
def test_a_geodesic_metric_only_picks_the_neighbours_of_coordinates(kind):
    # With an edge to each neighbour, the nearest along the graph are the nearest.
    assert_same(kind, outputs(kind, metric=GeodesicMetric(n_neighbors=12)), outputs(kind))


@pytest.mark.parametrize("kind", [GeodesicIsomap, LaplacianEigenmaps, *BY_COORDINATES])
def test_automatic_dimension_under_any_metric(kind):
    for options in [{"metric": GeodesicMetric()}, {"metric": minkowski, "metric_params": {"p": 3}}]:
        assert kind("auto", **options).fit(noisy_ring(40, 0)[0]).n_components_ == 1


@pytest.mark.parametrize("kind", [*BY_DISTANCES, LocallyLinearMap])
def test_dense_distances_with_copies(kind):
    old = np.vstack([OLD, OLD[:30]])
    ours = outputs(kind, cdist(old, old), cdist(NEW, old), metric="precomputed")
    assert_same(kind, ours, outputs(kind, old))


@pytest.mark.parametrize("kind", [GeodesicIsomap, LaplacianEigenmaps, CircularCoordinates])
def test_sparse_graphs_with_copies(kind):
    old = np.vstack([OLD, OLD[:30]])
    search = KNeighborsTransformer(n_neighbors=30)
    ours = outputs(kind, search.fit_transform(old), search.transform(NEW), metric="precomputed")
    assert_same(kind, ours, outputs(kind, old))


@pytest.mark.parametrize("n_rows", [60, 600])
def test_angles_from_a_graph_of_few_neighbours(n_rows):
    X, angles = noisy_ring(n_rows, 2)
    graph = kneighbors_graph(X, 7, mode="distance")
    found = CircularCoordinates(metric="precomputed").fit_transform(graph)
    assert_same(CircularCoordinates, found, angles[:, None])


@pytest.mark.parametrize(
    ("kind", "reason"),
    [
        (LocallyLinearMap, "between a row's neighbours"),
        (TopologicalClustering, "gaps between clusters"),
        (partial(CircularCoordinates, distance="ambient"), "all landmarks"),
    ],
)
def test_a_graph_is_refused_with_advice_that_works(kind, reason):
    search = KNeighborsTransformer(n_neighbors=15)
    graphs = search.fit_transform(OLD), search.transform(NEW)
    with pytest.raises(ValueError, match=reason):
        kind(metric="precomputed").fit(graphs[0])
    with pytest.raises(ValueError, match=reason):
        outputs(kind, cdist(OLD, OLD), graphs[1], metric="precomputed")
    metric = GeodesicMetric(metric="precomputed")
    tables = metric.fit_transform(graphs[0]), metric.transform(graphs[1])
    ours, theirs = (
        outputs(kind, *graphs, metric=metric),
        outputs(kind, *tables, metric="precomputed"),
    )
    assert_same(getattr(kind, "func", kind), ours, theirs)


@pytest.mark.parametrize("metric", ["precomputed", GeodesicMetric(metric="precomputed")])
def test_a_linear_map_refuses_distances(metric):
    with pytest.raises(ValueError, match="needs coordinates"):
        LocalityPreservingProjection(metric=metric).fit(cdist(OLD, OLD))


@pytest.mark.parametrize(
    "kind", [GeodesicIsomap, LaplacianEigenmaps, partial(TopologicalClustering, (1,))]
)
def test_classes_reach_a_metric_that_needs_them(rng, kind):
    metric = GeodesicMetric(method="posterior")
    first, second = (outputs(kind, y=y, metric=metric) for y in rng.integers(4, size=(2, len(OLD))))
    assert not np.allclose(first, second)


def test_lightest_complex():
    def weight(X, **options):
        return lightest_complex(X, (1, 300), **options).weight

    table = cdist(OLD, OLD, "minkowski", p=3)
    for metric in ("minkowski", minkowski):
        found = weight(OLD, metric=metric, metric_params={"p": 3})
        assert found == pytest.approx(weight(table, metric="precomputed"))
    table = GeodesicMetric(n_neighbors=3).fit_transform(OLD)
    expected = pytest.approx(weight(table, metric="precomputed"))
    assert weight(OLD) != expected
    assert weight(OLD, metric=GeodesicMetric(n_neighbors=3, n_landmarks=5)) == expected
    graph = kneighbors_graph(OLD, 120, mode="distance")
    assert weight(graph, metric=GeodesicMetric(n_neighbors=3, metric="precomputed")) == expected
    with pytest.raises(ValueError, match="goes with a name"):
        weight(table, metric="precomputed", metric_params={"p": 3})
