"""``metric=`` means the same in every estimator and function that takes it."""

import inspect
import pickle

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, minkowski
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.neighbors import KNeighborsTransformer, kneighbors_graph
from sklearn.utils import get_tags

import skmanifoldtopo
from skmanifoldtopo import GeodesicMetric
from skmanifoldtopo.complexes import SimplicialComplex

CALLS = {
    name: call
    for name in skmanifoldtopo.__all__
    if callable(call := getattr(skmanifoldtopo, name))
    and not (inspect.isclass(call) and issubclass(call, Exception))
    and "metric" in inspect.signature(call).parameters
    and name != "DiagramDistance"  # its metric is one between diagrams
}
OPTIONS = {
    "CircularCoordinates": {"distance": "geodesic"},  # the only kind that a graph can give
    "LapRLSRegressor": {"graph_weight": 0.01},  # or the linear target would drop the graph
    "NerveBetti": {"input_type": "table"},
    "confidence_band": {"n_subsamples": 2000},
    "nerve": {"radius": 0.1},
    "PersistenceFeatures": {"input_type": "table", "filtration": "rips"},
    "TopologicalClustering": {"betti": (2,)},
}
TAKE_CLOUDS = {"PersistenceDiagrams"}
NEED_COORDINATES = {"LocalityPreservingProjection"}
NEED_ALL_DISTANCES = {
    "LocallyLinearMap",
    "Mapper",
    "NerveBetti",
    "PersistenceFeatures",
    "TopologicalClustering",
    "betti_numbers",
    "confidence_band",
    "infer_topology",
}
NO_GRAPH = "A sparse neighbour graph is not enough here: "
every_call = pytest.mark.parametrize("name", CALLS)


def ring(n_rows, seed):
    """Return rows in lexicographic order, in which coordinates and tables break ties alike."""
    rng = np.random.default_rng(seed)
    angles = 2 * np.pi * (np.arange(n_rows) + rng.random(n_rows)) / n_rows
    X = np.column_stack([np.cos(angles), np.sin(angles)]) + 0.02 * rng.normal(size=(n_rows, 2))
    return X[np.argsort(X[:, 0])]


X, NEW = ring(80, 0), ring(7, 1)


def named(name):
    # The weights of LocallyLinearMap come from coordinates where there are any.
    return {"metric": "minkowski", "metric_params": {"p": 2 if name == "LocallyLinearMap" else 3}}


def numbers(result):
    if isinstance(result, skmanifoldtopo.Diagrams):
        return np.concatenate([np.ravel(bars) for bars in result])
    if isinstance(result, skmanifoldtopo.TopologyReport):
        return np.array(result.betti)
    if isinstance(result, SimplicialComplex):
        return np.array(result.f_vector)
    if isinstance(result, list):
        return np.concatenate([numbers(item) for item in result])
    return np.ravel(result.toarray() if sparse.issparse(result) else result)


def answer(name, fitted, new, **metric):
    """Return what a call says of the fitted rows and, through a pickle, of new ones."""
    call, options = CALLS[name], {**OPTIONS.get(name, {}), **metric}
    if not inspect.isclass(call):
        return numbers(call(fitted, **options))
    model = call(**options)
    if name in TAKE_CLOUDS:
        return numbers(list(model.fit_transform([fitted])))
    y = X[:, 1] if is_regressor(model) else (X[:, 1] > 0).astype(int)
    model.fit(fitted, y if is_regressor(model) or is_classifier(model) else None)
    model = pickle.loads(pickle.dumps(model))
    for method in ("predict_proba", "transform", "predict"):
        if hasattr(model, method):
            return numbers(getattr(model, method)(new))
    return numbers(model.indices_)


def assert_same(name, result, expected):
    # Each form of input orders the rows in its own way, and so draws other subsamples.
    rtol = 0.05 if name == "confidence_band" else 1e-4
    np.testing.assert_allclose(result, expected, rtol=rtol, atol=1e-5)


def graphs(name, n_neighbors, has_diagonal=True):
    power = named(name)["metric_params"]
    search = KNeighborsTransformer(n_neighbors=n_neighbors, **power).fit(X)
    without = kneighbors_graph(X, n_neighbors, mode="distance", **power)
    return search.transform(X) if has_diagonal else without, search.transform(NEW)


@every_call
def test_a_callable_equals_its_name(name):
    result = answer(name, X, NEW, **{**named(name), "metric": minkowski})
    assert_same(name, result, answer(name, X, NEW, **named(name)))


@every_call
def test_a_table_equals_its_name(name):
    given = [cdist(rows, X, "minkowski", **named(name)["metric_params"]) for rows in (X, NEW)]
    if name in NEED_COORDINATES:
        with pytest.raises(ValueError, match="needs coordinates"):
            answer(name, *given, metric="precomputed")
    else:
        assert_same(
            name, answer(name, *given, metric="precomputed"), answer(name, X, NEW, **named(name))
        )


@every_call
def test_a_geodesic_metric_equals_its_table_and_is_left_alone(name):
    metric = GeodesicMetric(n_neighbors=6, **named(name))
    before, own = dict(vars(metric)), clone(metric).fit(X)
    result = answer(name, X, NEW, metric=metric)
    assert vars(metric) == before
    if name in NEED_COORDINATES:
        assert np.isfinite(result).all()
        return
    table = answer(name, own.pairwise(), own.pairwise(NEW), metric="precomputed")
    along_graph = GeodesicMetric(n_neighbors=6, metric="precomputed")
    assert_same(name, answer(name, *graphs(name, 6), metric=along_graph), table)
    if name != "LocallyLinearMap":
        assert_same(name, result, table)


@every_call
def test_an_ambient_geodesic_metric_equals_its_raw_metric(name):
    result = answer(name, X, NEW, metric=GeodesicMetric("ambient", **named(name)))
    assert_same(name, result, answer(name, X, NEW, **named(name)))


@pytest.mark.parametrize("name", sorted(set(CALLS) - NEED_COORDINATES))
def test_a_sparse_graph_equals_its_name_or_is_refused_with_a_reason(name):
    if name in NEED_ALL_DISTANCES:
        with pytest.raises(ValueError, match=NO_GRAPH):
            answer(name, *graphs(name, 8), metric="precomputed")
        return
    whole = answer(name, *graphs(name, len(X) - 1), metric="precomputed")
    assert_same(name, whole, answer(name, X, NEW, **named(name)))
    short = answer(name, *graphs(name, 8), metric="precomputed")
    assert not np.isnan(short).any()
    assert_same(
        name, answer(name, *graphs(name, 8, has_diagonal=False), metric="precomputed"), short
    )


@every_call
def test_bad_metrics_are_named(name):
    with pytest.raises(ValueError, match="metric must be a name"):
        answer(name, X, NEW, metric=3)
    with pytest.raises(ValueError, match="metric_params"):
        answer(name, X, NEW, metric=GeodesicMetric(), metric_params={"p": 3})


@pytest.mark.parametrize("name", [name for name in CALLS if inspect.isclass(CALLS[name])])
def test_distances_are_split_as_pairwise_input(name):
    for metric in ("precomputed", GeodesicMetric(metric="precomputed")):
        tags = get_tags(CALLS[name](**OPTIONS.get(name, {}), metric=metric))
        assert tags.input_tags.pairwise == (name not in TAKE_CLOUDS)
