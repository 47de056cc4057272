import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse.csgraph import laplacian
from sklearn.datasets import load_digits, make_circles, make_swiss_roll
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge, RidgeClassifier, RidgeCV
from sklearn.metrics.pairwise import rbf_kernel

from skmanifoldtopo import LapRLSClassifier, LapRLSRegressor, MemoryLimitError, memory_limit


@pytest.fixture
def data(rng):
    X = 3 * rng.normal(size=(70, 4)) + 5
    y = np.sin(X[:, 0]) + X[:, 1]
    y[25:] = np.nan
    return X, y, 3 * rng.normal(size=(9, 4)) + 5


def row_laplacian(model):
    return laplacian(model.graph_.toarray()[np.ix_(model.vertices_, model.vertices_)])


def test_kernel_fit_equals_the_closed_form(data):
    X, y, queries = data
    model = LapRLSRegressor(alpha=0.01, graph_weight=0.3, gamma=0.05).fit(X, y)
    kernel, mean = rbf_kernel(X, gamma=0.05), np.nanmean(y)
    system = (np.diag(~np.isnan(y)) + 0.3 * row_laplacian(model)) @ kernel + 0.01 * np.eye(70)
    dual = np.linalg.solve(system, np.nan_to_num(y - mean))
    assert_allclose(model.predict(queries), rbf_kernel(queries, X, gamma=0.05) @ dual + mean)


@pytest.mark.parametrize("settings", [{}, {"alpha": 0.01}, {"graph_weight": 0.3}])
@pytest.mark.parametrize("most_judges", [500, 10])
def test_chosen_penalties_give_the_closed_form(rng, monkeypatch, settings, most_judges):
    monkeypatch.setattr("skmanifoldtopo.learning._laprls._estimators._MOST_JUDGES", most_judges)
    X, position = make_swiss_roll(200, random_state=0)
    monkeypatch.setattr(LapRLSRegressor, "_doubt", -np.inf)  # the graph is what is tested
    rows = np.r_[:5, :200]  # five rows are labelled twice
    y = np.where(rows < 25, position[rows] + 0.1 * rng.normal(size=205), np.nan)
    model = LapRLSRegressor(**settings).fit(X[rows], y)
    kernel, mean = rbf_kernel(X, gamma=model.gamma_), np.nanmean(y)
    order, picks = model.vertices_[5:], np.eye(200)[rows[:30]]
    bending = model.graph_weight_ * laplacian(model.graph_.toarray()[np.ix_(order, order)])
    system = (picks.T @ picks + bending) @ kernel + model.alpha_ * np.eye(200)
    expected = kernel @ np.linalg.solve(system, picks.T @ (y[:30] - mean)) + mean
    assert model.graph_weight_ > 0
    assert_allclose(model.predict(X), expected, atol=1e-6)


def test_weights_are_those_of_kernel_ridge(data, rng):
    X, y, queries = data
    weights = 0.1 + rng.random(70)
    model = LapRLSRegressor(graph_weight=0).fit(X, y, sample_weight=weights)
    mean = np.average(y[:25], weights=weights[:25])
    ridge = KernelRidge(alpha=model.alpha_, kernel="rbf", gamma=model.gamma_)
    expected = ridge.fit(X[:25], y[:25] - mean, weights[:25]).predict(queries) + mean
    assert_allclose(model.predict(queries), expected)


def test_a_masked_target_is_unlabelled(data):
    X, y, queries = data
    masked = np.ma.masked_equal(np.nan_to_num(y, nan=-999), -999)
    expected = LapRLSRegressor().fit(X, y).predict(queries)
    assert_allclose(LapRLSRegressor().fit(X, masked).predict(queries), expected)


def test_no_class_takes_all_where_there_are_no_clusters(rng):
    X = rng.standard_t(4, size=(600, 12))
    for first in range(0, 12, 2):
        y = np.full(600, np.nan)
        y[[first, first + 1]] = 0, 1
        assert 0.15 < LapRLSClassifier(n_components=200).fit(X, y).predict(X).mean() < 0.85


def test_a_graph_that_misleads_is_dropped(rng):
    X = rng.normal(size=(300, 5))
    model = LapRLSRegressor().fit(X, np.where(np.arange(300) < 100, X[:, 0], np.nan))
    assert model.graph_weight_ == 0
    assert model.score(X, X[:, 0]) > 0.999
    twin = model.raw_baseline().fit(X, np.where(np.arange(300) < 100, X[:, 0], np.nan))
    assert_allclose(model.predict(X), twin.predict(X))


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("alpha", ["auto", 1e-300, 1e300])
@pytest.mark.parametrize("graph_weight", ["auto", 0, 1e-300, 1e30])
@pytest.mark.parametrize("gamma", ["auto", 1e-30, 1e30])
def test_extreme_penalties_stay_finite(data, kernel, alpha, graph_weight, gamma):
    X, y, queries = data
    model = LapRLSRegressor(kernel=kernel, alpha=alpha, graph_weight=graph_weight, gamma=gamma)
    assert np.isfinite(model.fit(np.r_[X, X[:3]], np.r_[y, y[3:6]]).predict(queries)).all()


def test_linear_fit_equals_the_closed_form(data):
    X, y, queries = data
    model = LapRLSRegressor(kernel="linear", alpha=2.0, graph_weight=0.3).fit(X, y)
    centred = X[:25] - X[:25].mean(axis=0)
    system = centred.T @ centred + 0.3 * X.T @ row_laplacian(model) @ X + 2 * np.eye(4)
    assert_allclose(model.coef_, np.linalg.solve(system, centred.T @ y[:25]))
    assert_allclose(model.predict(queries), queries @ model.coef_ + model.intercept_)


@pytest.mark.parametrize("settings", [{}, {"alpha": 0.5, "gamma": 0.1}])
def test_without_the_graph_it_is_kernel_ridge(data, settings):
    X, y, queries = data
    model = LapRLSRegressor(**settings).raw_baseline().fit(X, y)
    ridge = KernelRidge(alpha=model.alpha_, kernel="rbf", gamma=model.gamma_)
    expected = ridge.fit(X[:25], y[:25] - y[:25].mean()).predict(queries) + y[:25].mean()
    assert_allclose(model.predict(queries), expected)


@pytest.mark.parametrize("n_columns", [4, 100])
def test_without_the_graph_the_linear_models_are_ridge(rng, n_columns):
    X, y = rng.normal(size=(40, n_columns)), rng.normal(size=(40, 2))
    settings = {"kernel": "linear", "alpha": 3.0, "graph_weight": 0}
    assert_allclose(LapRLSRegressor(**settings).fit(X, y).coef_, Ridge(3).fit(X, y).coef_)
    for classes in (np.arange(40) % 2, np.arange(40) % 3):
        ours, theirs = (
            LapRLSClassifier(**settings).fit(X, classes),
            RidgeClassifier(3).fit(X, classes),
        )
        assert_allclose(ours.decision_function(X), theirs.decision_function(X))
        assert_allclose(ours.intercept_, theirs.intercept_)


def test_defaults_gain_from_unlabelled_rows_with_fewer_centres_than_rows():
    X, position = make_swiss_roll(1500, random_state=0)
    position = np.abs(position - 9.5)  # the position itself is a smooth function of the columns
    few = np.where(np.arange(1500) < 20, position, np.nan)
    model = LapRLSRegressor(n_components=300)
    assert model.fit(X, few).score(X, position) > 0.95
    assert model.raw_baseline().fit(X, few).score(X, position) < 0.75


def test_twenty_noisy_targets_are_level_with_linear_ridge(rng):
    X = rng.normal(size=(200, 8))
    y, gaps = X @ np.linspace(0, 1, 8) + rng.normal(size=200), []
    for labeled in np.arange(200) % 10 == np.arange(10)[:, None]:
        ours = LapRLSRegressor().fit(X, np.where(labeled, y, np.nan))
        gaps.append(ours.score(X, y) - RidgeCV().fit(X[labeled], y[labeled]).score(X, y))
    assert np.mean(gaps) > -0.02


@pytest.mark.parametrize("n_inner", [1, 5])
def test_lopsided_labels_keep_the_graph(n_inner):
    X, inner = make_circles(200, noise=0.03, factor=0.5, shuffle=False, random_state=0)
    few, rows = (
        np.full(200, np.nan),
        np.r_[np.arange(10 - n_inner) * 11, 100 + np.arange(n_inner) * 17],
    )
    few[rows] = inner[rows]
    assert LapRLSRegressor().fit(X, few).score(X, inner) > 0.9


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_defaults_follow_the_units_of_rows_and_targets(data, kernel):
    X, y, queries = data
    expected = LapRLSRegressor(kernel=kernel).fit(X, y).predict(queries)
    model = LapRLSRegressor(kernel=kernel).fit(X * 1e-20, y * 1e170)
    assert_allclose(model.predict(queries * 1e-20) / 1e170, expected, rtol=1e-5)


def test_linear_penalties_are_not_chosen_on_leaked_labels():
    X, y = load_digits(return_X_y=True)
    few = np.where(np.arange(600) < 50, y[:600], -1)
    assert LapRLSClassifier(kernel="linear", unlabeled=-1).fit(X[:600], few).score(X, y) > 0.7


def test_bad_input_is_named(data):
    X, y, _ = data
    with pytest.raises(ValueError, match="some targets only"):
        LapRLSRegressor().fit(X, np.column_stack([y, np.ones(70)]))
    with pytest.raises(ValueError, match="no labelled row"):
        LapRLSRegressor().fit(X, y * np.nan)
    for name in ("kernel", "alpha", "graph_weight", "gamma", "n_neighbors", "n_components"):
        with pytest.raises(ValueError, match=name):
            LapRLSRegressor(**{name: -1}).fit(X, y)
    with memory_limit(1e-4), pytest.raises(MemoryLimitError, match="n_components"):
        LapRLSRegressor().fit(X, y)


@pytest.mark.parametrize(("kernel", "n_components"), [("rbf", 10**5), ("rbf", 100), ("linear", 30)])
def test_too_many_features_are_refused_before_the_graph(rng, monkeypatch, kernel, n_components):
    monkeypatch.setattr("skmanifoldtopo.learning._metric.AffinityGraph", pytest.fail)
    X = rng.normal(size=(5000, 30))
    with memory_limit(3e-3), pytest.raises(MemoryLimitError, match="features for 5,000 rows"):
        LapRLSRegressor(kernel=kernel, n_components=n_components).fit(X, X[:, 0])
