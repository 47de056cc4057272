"""``metric=`` means the same in every call."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.neighbors import kneighbors_graph, radius_neighbors_graph

from skmanifoldtopo import (
    GeodesicMetric,
    NerveBetti,
    PersistenceDiagrams,
    PersistenceFeatures,
    betti_numbers,
    confidence_band,
    infer_topology,
    nerve,
    persistence,
)
from skmanifoldtopo.datasets import make_circle

pytestmark = pytest.mark.filterwarnings("ignore::skmanifoldtopo.UnreliableTopologyWarning")

X = make_circle(90, noise=0.03)[0]
RADII = np.linspace(0.02, 1.2, 40)
CALLS = {
    "persistence": lambda X, **m: np.concatenate(persistence(X, **m))[:, 1],
    "weights": lambda X, **m: persistence(X, dtm_neighbors=3, **m)[1],
    "betti_numbers": lambda X, **m: betti_numbers(X, **m),
    "radii": lambda X, **m: betti_numbers(X, RADII, max_dim=1, **m),
    "infer_topology": lambda X, **m: infer_topology(X, **m).betti,
    "nerve": lambda X, **m: nerve(X, 0.2, **m).f_vector,
    "NerveBetti": lambda X, **m: NerveBetti(**m).fit_transform([X]),
    "NerveBetti table": lambda X, **m: NerveBetti(n_neighbors=12, **m).fit_transform(X),
    "features": lambda X, **m: PersistenceFeatures("betti", filtration="rips", **m).fit_transform(
        [X]
    ),
    "features table": lambda X, **m: PersistenceFeatures(**m).fit_transform(X),
    "diagrams": lambda X, **m: PersistenceDiagrams(filtration="rips", **m).fit_transform([X])[0][1],
}
NEED_ALL_PAIRS = ["betti_numbers", "infer_topology", "NerveBetti", "NerveBetti table"]
NEED_ALL_PAIRS += ["features table"]


def cubic(first, second, p=3):
    return np.linalg.norm(first - second, p)


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize(
    ("options", "table"),
    [
        ({}, cdist(X, X)),
        ({"metric": "minkowski", "metric_params": {"p": 1}}, cdist(X, X, "cityblock")),
        ({"metric": "minkowski", "metric_params": {"p": 3}}, cdist(X, X, cubic)),
        ({"metric": cubic, "metric_params": {"p": 1}}, cdist(X, X, "cityblock")),
        ({"metric": GeodesicMetric()}, GeodesicMetric().fit_transform(X)),
    ],
    ids=["euclidean", "p=1", "p=3", "callable", "geodesic"],
)
def test_a_metric_gives_what_its_table_gives(name, options, table):
    assert_allclose(CALLS[name](X, **options), CALLS[name](table, metric="precomputed"), atol=1e-7)


@pytest.mark.parametrize("name", [*NEED_ALL_PAIRS, "confidence_band"])
def test_a_graph_is_refused_with_advice_that_works(name):
    call, graph = CALLS.get(name, confidence_band), kneighbors_graph(X, 10, mode="distance")
    with pytest.raises(ValueError, match="graph is not enough here"):
        call(graph, metric="precomputed")
    found = call(graph, metric=GeodesicMetric(metric="precomputed"))
    assert_allclose(
        found, call(X, metric=GeodesicMetric()), atol=1e-7, rtol=0.3 * (name not in CALLS)
    )


def test_a_graph_lists_the_balls_that_may_meet():
    graph = radius_neighbors_graph(X, 0.6, mode="distance", metric="manhattan")
    assert CALLS["nerve"](graph, metric="precomputed") == CALLS["nerve"](X, metric="manhattan")
    assert betti_numbers(graph, 0.3, metric="precomputed") == (1, 1, 0)
    counts = NerveBetti(0.3, metric="precomputed").fit_transform([graph])
    assert counts.tolist() == [[1, 1]]
    assert np.isinf(PersistenceDiagrams(metric="precomputed").fit_transform([graph])[0][1]).any()


def test_the_nerve_of_boxes_is_exact(rng):
    points = rng.integers(0, 6, (14, 3))
    sizes = range(1, len(points) + 1)
    counts = [sum(np.ptp(s, axis=0).max() <= 3 for s in combinations(points, k)) for k in sizes]
    found = nerve(points, 1.5, max_dim=None, metric="chebyshev")
    assert found.f_vector == tuple(filter(None, counts))
    row = NerveBetti(1.5, euler=True, metric="chebyshev").fit_transform([points])[0]
    assert row[-1] == sum(counts[::2]) - sum(counts[1::2])


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("unit", [1e-20, 1, 1e20])
def test_distances_of_points_keep_the_hole_between_three_balls(dtype, unit):
    points = np.vstack([[[0, 0], [0, 0], [1, 0], [0.5, 0.866]], X + 5])
    table = (unit * cdist(points, points)).astype(dtype)
    assert betti_numbers(table, 0.55 * unit, metric="precomputed") == (2, 2, 0)


def test_the_band_follows_the_metric():
    doubled = confidence_band(X, metric="minkowski", metric_params={"p": 2, "w": [4, 4]})
    assert doubled == pytest.approx(2 * confidence_band(X))


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("metric", ["precomputed", GeodesicMetric()])
def test_parameters_are_never_ignored(name, metric):
    data = cdist(X, X) if metric == "precomputed" else X
    with pytest.raises(ValueError, match="metric_params"):
        CALLS[name](data, metric=metric, metric_params={"p": 3})
