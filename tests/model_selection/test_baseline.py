import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, make_circles
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import Isomap
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skmanifoldtopo import (
    DistanceKernel,
    GeodesicIsomap,
    GeodesicMetric,
    GraphKernel,
    IntrinsicDimension,
    LaplacianEigenmaps,
    LapRLSClassifier,
    LapRLSRegressor,
    ManifoldThenClassify,
    NeighborGraph,
    NerveBetti,
    PersistenceFeatures,
    PluginClassifier,
    compare_to_baseline,
)
from skmanifoldtopo.model_selection import raw_baseline

X, Y = make_circles(200, noise=0.03, factor=0.5, random_state=0)
NEAREST = KNeighborsClassifier(1, metric="precomputed")


@pytest.mark.parametrize(
    "model",
    [
        ManifoldThenClassify(),
        ManifoldThenClassify(unlabeled=-1),
        ManifoldThenClassify(GeodesicMetric(edge_power=2), NEAREST),
        ManifoldThenClassify(make_pipeline(StandardScaler(), LaplacianEigenmaps())),
        ManifoldThenClassify(GraphKernel(), SVC(kernel="precomputed")),
        make_pipeline(StandardScaler(), ManifoldThenClassify()),
        PluginClassifier(metric=GeodesicMetric(edge_power=4)),
        LapRLSClassifier(),
    ],
)
def test_two_labels_on_two_rings_beat_the_derived_baseline(model):
    result = compare_to_baseline(model, X, Y, n_labels=1, cv=5)
    assert result.verdict == "better"
    assert result.baseline_scores.mean() < 0.7


def test_a_regressor_keeps_its_unlabeled_rows():
    result = compare_to_baseline(LapRLSRegressor(), X, 2.0 * Y - 1, n_labels=10, cv=5)
    assert np.median(result.scores) > 0.9 > np.median(result.baseline_scores)


@pytest.mark.parametrize("marker", [-1, "?", None])
def test_the_marker_is_read_from_the_model_and_never_scored(marker):
    y = np.array(["in", "out"], dtype=object)[Y]
    y[30:] = marker
    model = ManifoldThenClassify(unlabeled="auto" if marker is None else marker)
    search = GridSearchCV(model, {"manifold": [None, "passthrough"]}, cv=2)
    for estimator in (model, search):
        result = compare_to_baseline(estimator, X, y, cv=2)
        assert (result.n_tested, result.scores.mean()) == (30, 1)


@pytest.mark.parametrize(
    ("model", "raw"),
    [
        (make_pipeline(GeodesicMetric(edge_power=3), NEAREST), KNeighborsClassifier(1)),
        (
            make_pipeline(StandardScaler(), GeodesicIsomap(), SVC()),
            make_pipeline(StandardScaler(), SVC()),
        ),
        (make_pipeline(Isomap(), SVC(C=3)), SVC(C=3)),
        (make_pipeline(Isomap(), NeighborGraph(), NEAREST), KNeighborsClassifier(1)),
        (make_pipeline(PersistenceFeatures(), SVC()), SVC()),
        (make_pipeline(make_union(IntrinsicDimension()), SVC()), SVC()),
        (VotingClassifier([("one", make_pipeline(GeodesicIsomap(), SVC()))]), SVC()),
    ],
)
def test_the_twin_predicts_as_the_raw_model(model, raw):
    X, y = load_digits(return_X_y=True)
    before = repr(model)
    twin = raw_baseline(model).fit(X[:100], y[:100])
    np.testing.assert_array_equal(
        twin.predict(X[100:200]), raw.fit(X[:100], y[:100]).predict(X[100:200])
    )
    assert repr(model) == before


def test_a_kernel_model_gets_an_rbf_kernel():
    twin = raw_baseline(
        make_pipeline(GeodesicMetric(), DistanceKernel(), SVC(kernel="precomputed"))
    )
    kernel = twin[:2].fit_transform(X[:30])
    rates = np.log(kernel[0, 1:]) / np.square(X[1:30] - X[0]).sum(axis=1)
    np.testing.assert_allclose(rates, rates[0], rtol=1e-3)


def test_a_search_tunes_what_is_left_of_its_grid():
    model = Pipeline([("map", GeodesicIsomap()), ("svc", SVC())])
    grid = {"map__n_neighbors": [5, 10], "svc__C": [1e-3, 10]}
    for search in (
        GridSearchCV(model, grid, cv=2),
        RandomizedSearchCV(model, grid, n_iter=4, cv=2),
    ):
        twin = raw_baseline(search).fit(X, Y)
        candidates = twin.param_grid["model"]
        assert sorted((one["map"], one["svc"].C) for one in candidates) == [
            ("passthrough", 1e-3),
            ("passthrough", 10),
        ]
        assert twin.score(X, Y) == 1


def noisy_rings(rng, count):
    """Closed and open rings of varying size, each at its own place."""
    y = np.arange(count) % 2
    angles = [
        np.linspace(0, 6.2 - 2 * label, rng.integers(25, 35)) + rng.uniform(0, 7) for label in y
    ]
    return [np.column_stack([np.cos(one), np.sin(one)]) + rng.normal(size=2) for one in angles], y


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(PersistenceFeatures(), LogisticRegression()),
        make_pipeline(NerveBetti(0.4), LogisticRegression()),
        ManifoldThenClassify(PersistenceFeatures(), LogisticRegression()),
    ],
)
@pytest.mark.parametrize("container", [list, pd.Series])
def test_clouds_are_compared_with_a_histogram_of_their_points(rng, model, container):
    clouds, y = noisy_rings(rng, 60)
    assert compare_to_baseline(model, container(clouds), y, cv=4).verdict == "better"


def test_the_histogram_wins_where_position_is_the_signal(rng):
    y = np.arange(40) % 2
    clouds = 1e-20 * (rng.normal(size=(40, 20, 3)) + 2 * y[:, None, None])
    result = compare_to_baseline(make_pipeline(PersistenceFeatures(), SVC()), clouds, y, cv=4)
    assert (result.verdict, result.baseline_scores.mean()) == ("worse", 1)


@pytest.mark.parametrize(
    "model",
    [
        SVC(),
        PluginClassifier(),
        ManifoldThenClassify("passthrough"),
        GridSearchCV(SVC(), {"C": np.logspace(0, 1, 2)}),
        make_pipeline(GeodesicMetric("ambient"), NEAREST),
        make_pipeline(GeodesicIsomap(metric="precomputed"), SVC()),
    ],
)
def test_no_baseline_is_invented(model):
    with pytest.raises(ValueError, match="Pass baseline="):
        raw_baseline(model)
