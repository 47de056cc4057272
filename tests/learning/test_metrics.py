"""``metric=`` means the same on every estimator that learns from few labels."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.datasets import make_moons
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph
from sklearn.preprocessing import StandardScaler

from skmanifoldtopo import (
    GeodesicMetric,
    GraphKernel,
    LabeledKFold,
    LapRLSClassifier,
    LapRLSRegressor,
    ManifoldThenClassify,
    OptimalDesign,
    PluginClassifier,
    compare_to_baseline,
)

X, TRUTH = make_moons(200, noise=0.06, random_state=0)
Y = np.where(np.arange(200) < 40, TRUTH, np.nan)
NEW = X[:30] + 0.01
GRAPH = kneighbors_graph(X, 14, mode="distance")
MODELS = [
    ManifoldThenClassify(),
    ManifoldThenClassify("passthrough"),
    PluginClassifier(),
    PluginClassifier("kernel"),
    LapRLSClassifier(),
    LapRLSRegressor(),
]
DESIGNS = [OptimalDesign(), OptimalDesign(kernel="rbf", graph_weight=0.1)]


def using(model, metric, metric_params=None):
    return clone(model).set_params(metric=metric, metric_params=metric_params)


def answers(model, rows, queries):
    model.fit(rows, Y)
    if isinstance(model, OptimalDesign):
        return model.indices_
    names = ("transform", "predict_proba", "predict")
    return next(getattr(model, name) for name in names if hasattr(model, name))(queries)


def stretched(a, b, factor):
    return np.hypot(a[0] - b[0], factor * (a[1] - b[1]))


@pytest.mark.parametrize("model", [*MODELS, *DESIGNS, GraphKernel()], ids=repr)
def test_a_name_a_callable_and_a_table_equal_the_coordinates(model):
    rows, queries = X * [1, 3], NEW * [1, 3]
    expected = answers(clone(model), rows, queries)
    for found in (
        answers(using(model, "minkowski", {"p": 2, "w": np.array([1, 9])}), X, NEW),
        answers(using(model, stretched, {"factor": 3}), X, NEW),
        answers(using(model, "precomputed"), cdist(rows, rows), cdist(queries, rows)),
    ):
        assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize(
    ("metric", "rows"),
    [(GeodesicMetric(), X), ("precomputed", GRAPH), ("precomputed", cdist(X, X))],
    ids=["geodesic", "graph", "table"],
)
def test_every_form_is_cross_validated_and_compared(model, metric, rows):
    model = using(model, metric)
    stored = pickle.loads(pickle.dumps(clone(model).fit(rows, Y)))
    assert stored.score(rows, TRUTH) > 0.85
    scores = cross_val_score(model, rows, Y, cv=LabeledKFold(2), error_score="raise")
    assert scores.mean() > 0.7
    if repr(model.raw_baseline()) != repr(model):
        assert compare_to_baseline(model, rows, Y, cv=2).scores.mean() > 0.7


@pytest.mark.parametrize("model", DESIGNS, ids=repr)
@pytest.mark.parametrize(("metric", "rows"), [(GeodesicMetric(), X), ("precomputed", GRAPH)])
def test_designs_along_a_graph_cover_both_moons(model, metric, rows):
    assert 3 <= TRUTH[using(model, metric).fit(rows).indices_].sum() <= 7


@pytest.mark.filterwarnings("ignore:.*hold no label")
@pytest.mark.parametrize("model", [*MODELS[:5], *DESIGNS], ids=repr)
def test_a_graph_may_have_small_pieces(model):
    graph = kneighbors_graph(np.vstack([X, X[:7] / 10 + 50]), 6, mode="distance")
    model = using(model, "precomputed").fit(graph, np.append(Y, np.full(7, np.nan)))
    if isinstance(model, OptimalDesign):
        assert len(set(model.indices_)) == 10
    else:
        probabilities = model.predict_proba(graph)
        assert np.mean(probabilities[:200].argmax(axis=1) == TRUTH) > 0.95
        assert_allclose(probabilities[200:], 0.5, atol=0.2)


@pytest.mark.parametrize("model", [ManifoldThenClassify(), LapRLSClassifier(), GraphKernel()])
def test_the_raw_twin_measures_no_geodesics(model):
    geodesic = using(model, GeodesicMetric())
    expected = answers(model.raw_baseline(), X, NEW)
    assert_allclose(answers(geodesic.raw_baseline(), X, NEW), expected)
    assert geodesic.metric.method == "knn"


@pytest.mark.parametrize(
    "model",
    [LapRLSRegressor(kernel="linear", alpha=0.1), OptimalDesign(criterion="D", graph_weight=1e-3)],
)
def test_a_linear_model_takes_the_metric_for_its_graph_alone(model):
    rows = np.vstack([X[:-20], 2 * X[:20]])  # parallel rows are not copies
    plain = clone(model).set_params(graph_weight=0)
    assert_allclose(answers(using(plain, "cosine"), rows, NEW), answers(plain, rows, NEW))
    assert np.isfinite(answers(using(model, "cosine"), rows, NEW)).all()
    with pytest.raises(ValueError, match="needs coordinates"):
        using(model, "precomputed").fit(cdist(X, X), Y)


def test_the_metric_reaches_a_given_step_or_is_refused():
    vote = ManifoldThenClassify("passthrough", KNeighborsClassifier(metric="precomputed"))
    expected = KNeighborsClassifier(metric="cosine").fit(X[:40], Y[:40]).predict(NEW)
    assert_array_equal(using(vote, "cosine").fit(X, Y).predict(NEW), expected)
    model = ManifoldThenClassify(GraphKernel(), metric="manhattan").fit(X, Y)
    assert (model.manifold_.metric, model.manifold.metric) == ("manhattan", "euclidean")
    for step in (StandardScaler(), GraphKernel(metric="cosine")):
        with pytest.raises(ValueError, match="has no use"):
            ManifoldThenClassify(step, metric="manhattan").fit(X, Y)
