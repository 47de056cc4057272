import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn import config_context
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVR

from skmanifoldtopo import GeodesicMetric, PluginClassifier


@pytest.fixture
def data(rng):
    X = rng.normal(size=(150, 2))
    return X, np.digitize(X[:, 0] + rng.normal(size=150), [-0.7, 0.7]), 2 * rng.normal(size=(40, 2))


def test_neighbour_estimate_equals_scikit_learns(data):
    X, y, queries = data
    model = PluginClassifier().fit(X, y)
    assert model.n_neighbors_ == 7
    assert_allclose(
        model.predict_proba(queries), KNeighborsClassifier(7).fit(X, y).predict_proba(queries)
    )


def test_kernel_estimate_is_nadaraya_watson(data):
    X, y, queries = data
    expected = softmax(-cdist(queries, X, "sqeuclidean") / (2 * 0.4**2), axis=1) @ np.eye(3)[y]
    model = PluginClassifier("kernel", bandwidth=0.4).fit(X, y)
    with config_context(working_memory=0.05):
        assert_allclose(model.predict_proba(queries.tolist()), expected, atol=1e-12)


@pytest.mark.parametrize("regressor", ["knn", "kernel"])
def test_the_default_estimate_converges(rng, regressor):
    def posterior(X):
        return (1 + 0.8 * np.sin(6 * X[:, 0])) / 2

    queries, errors = rng.random((300, 2)), []
    for n_rows in (100, 6000):
        X = rng.random((n_rows, 2))
        model = PluginClassifier(regressor).fit(X, rng.random(n_rows) < posterior(X))
        errors.append(np.mean((model.predict_proba(queries)[:, 1] - posterior(queries)) ** 2))
    assert errors[1] < errors[0] / 4


def test_two_classes_are_split_at_one_half(data):
    X, y, queries = data
    estimate = LinearRegression().fit(X, y > 0).predict(queries)
    model = PluginClassifier(LinearRegression()).fit(X, y > 0)
    assert_array_equal(model.predict(queries), estimate > 0.5)
    assert_allclose(model.predict_proba(queries)[:, 1], estimate.clip(0, 1), atol=1e-12)


@pytest.mark.parametrize("regressor", [LinearRegression(), SVR()])
def test_several_classes_take_the_largest_estimate(data, regressor):
    X, y, queries = data
    model = PluginClassifier(regressor).fit(X, y)
    estimates = [regressor.fit(X, 1.0 * (y == label)).predict(queries) for label in range(3)]
    assert_array_equal(model.predict(queries), np.argmax(estimates, axis=0))
    assert model.predict_proba(queries).min() >= 0
    assert_allclose(model.predict_proba(queries).sum(axis=1), 1)


@pytest.mark.parametrize(
    "model",
    [
        PluginClassifier(n_neighbors=3, metric="precomputed", unlabeled=-1),
        PluginClassifier(KNeighborsRegressor(3, metric="precomputed"), unlabeled=-1),
    ],
)
def test_precomputed_distances_with_unlabelled_rows(data, model):
    X, y, queries = data
    model.fit(cdist(X, X), np.where(np.arange(150) < 50, y, -1))
    expected = KNeighborsClassifier(3).fit(X[:50], y[:50]).predict_proba(queries)
    assert_allclose(model.predict_proba(cdist(queries, X)), expected, atol=1e-12)


@pytest.mark.parametrize("regressor", ["knn", "kernel"])
def test_rows_out_of_reach_get_the_class_frequencies(arc, regressor):
    y = np.full(120, np.nan)
    y[:4] = 0, 0, 0, 1
    model = PluginClassifier(regressor, metric=GeodesicMetric(disconnected="inf"))
    assert_allclose(
        model.fit(np.vstack([arc, arc + 9]), y).predict_proba(arc[:1] + 9), [[0.75, 0.25]]
    )


def test_conflicting_copies_vote_together():
    model = PluginClassifier(n_neighbors=1).fit([[0], [0], [0], [0], [5]], [0, 1, 1, 1, 0])
    assert_allclose(model.predict_proba([[0]]), [[0.25, 0.75]])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"regressor": "tree"}, "regressor"),
        ({"n_neighbors": 0}, "n_neighbors"),
        ({"regressor": "kernel", "bandwidth": 0}, "bandwidth"),
        ({"regressor": SVR(), "metric": GeodesicMetric()}, "built-in"),
    ],
)
def test_bad_settings_are_named(data, settings, message):
    with pytest.raises(ValueError, match=message):
        PluginClassifier(**settings).fit(*data[:2])
