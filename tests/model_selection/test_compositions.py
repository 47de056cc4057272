"""scikit-learn's wrappers and learners on either side of a comparison."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_diabetes, load_iris, make_moons
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import VotingClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    HalvingGridSearchCV,
    HalvingRandomSearchCV,
    RandomizedSearchCV,
    TimeSeriesSplit,
    TunedThresholdClassifierCV,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.semi_supervised import LabelSpreading, SelfTrainingClassifier
from sklearn.svm import SVC

from skmanifoldtopo import (
    GeodesicIsomap,
    GeodesicMetric,
    LabeledKFold,
    ManifoldThenClassify,
    PersistenceFeatures,
    PluginClassifier,
    compare_to_baseline,
    labeled_scorer,
)
from skmanifoldtopo.model_selection import label_curve, raw_baseline
from skmanifoldtopo.plotting import plot_comparison

X, Y = make_moons(160, noise=0.05, random_state=0)
NEAREST = KNeighborsClassifier(1)
SPREADING = LabelSpreading(max_iter=500)


class Spy(DummyClassifier):
    """Notes the rows of each fit and test; the first column numbers them."""

    seen = None

    def __init__(self, unlabeled="auto"):
        super().__init__()
        self.unlabeled = unlabeled

    def fit(self, X, y):
        self.rows_ = X[:, 0]
        return super().fit(X, y)

    def predict(self, X):
        self.seen.append((self.rows_, X[:, 0]))
        return super().predict(X)


@pytest.fixture
def seen(monkeypatch):
    monkeypatch.setattr(Spy, "seen", [])
    return Spy.seen


@pytest.mark.parametrize(
    "baseline",
    [
        SPREADING,
        SelfTrainingClassifier(KNeighborsClassifier(3)),
        GridSearchCV(make_pipeline(StandardScaler(), SPREADING), {}, cv=2),
    ],
)
@pytest.mark.filterwarnings("ignore:y contains no unlabeled")
@pytest.mark.parametrize("n_labels", [None, 5])
def test_the_names_of_classes_change_no_score(baseline, n_labels):
    def scores(y):
        options = {"baseline": baseline, "n_labels": n_labels, "cv": 2}
        return compare_to_baseline(NEAREST, X, y, **options).baseline_scores.tolist()

    assert scores(Y) == scores(2 * Y - 1) == scores(np.array(["a", "b"])[Y])


def test_a_real_class_minus_one_reaches_every_model():
    X, y = load_iris(return_X_y=True)
    model = PluginClassifier(unlabeled=None)
    for options in ({"cv": LabeledKFold(2)}, {"cv": 2, "n_labels": 10}):
        result = compare_to_baseline(model, X, y - 1, baseline=SPREADING, **options)
        assert result.n_tested == 150
        assert min(result.scores.mean(), result.baseline_scores.mean()) > 0.85


def test_random_searches_try_the_same_candidates():
    model = Pipeline([("map", GeodesicIsomap()), ("svc", SVC())])
    search = RandomizedSearchCV(model, {"svc__C": stats.loguniform(1e-3, 1e3)}, n_iter=2, cv=2)
    result = compare_to_baseline(search, X, Y, cv=2)
    tried = [one["svc__C"] for one in result.estimator.fit(X, Y).cv_results_["params"]]
    assert [one["svc"].C for one in result.baseline.param_grid["model"]] == tried
    assert search.random_state is None


@pytest.mark.parametrize("kind", [HalvingGridSearchCV, HalvingRandomSearchCV])
def test_halving_searches_keep_their_schedule(kind):
    def search(first):
        model = Pipeline([("map", first), ("knn", KNeighborsClassifier())])
        resources = {"resource": "knn__n_neighbors", "min_resources": 3, "max_resources": 9}
        return kind(model, {"knn__p": [1, 2, 3]}, cv=2, random_state=0, **resources)

    twin, raw = raw_baseline(search(GeodesicIsomap())).fit(X, Y), search("passthrough").fit(X, Y)
    for key in ("params", "mean_test_score"):
        assert list(twin.cv_results_[key]) == list(raw.cv_results_[key])
    with pytest.raises(ValueError, match="Pass baseline="):
        raw_baseline(search("passthrough"))


@pytest.mark.filterwarnings("ignore:.*components of the graph")
def test_a_halving_search_takes_unlabeled_rows():
    grid = {"manifold__n_neighbors": [5, 8]}
    search = HalvingGridSearchCV(ManifoldThenClassify(), grid, cv=2)
    result = compare_to_baseline(search, X, Y, cv=2, n_labels=10)
    assert min(result.scores.mean(), result.baseline_scores.mean()) > 0.8


def test_frozen_steps_stay_as_they_are():
    scaler, metric = StandardScaler().fit(X), GeodesicMetric().fit(X)
    last = KNeighborsClassifier(1, metric="precomputed")
    twin = raw_baseline(make_pipeline(FrozenEstimator(scaler), FrozenEstimator(metric), last))
    assert twin[0].estimator is scaler
    assert (twin[1].method, metric.method) == ("ambient", GeodesicMetric().method)
    model = make_pipeline(FrozenEstimator(GeodesicIsomap().fit(X)), SVC())
    result = compare_to_baseline(model, X, Y, cv=2)
    assert result.baseline[0] == "passthrough"
    assert "frozen" in result.notes[0]


@pytest.mark.parametrize("routing", [False, True])
def test_a_supervised_step_never_sees_a_marker(routing):
    def relevance(X, y):
        assert np.bincount(y).tolist() == [5, 5]
        return np.array([1, 1, 0])

    model = make_pipeline(StandardScaler(), SelectKBest(relevance, k=2), SPREADING)
    search = GridSearchCV(model, {"selectkbest__k": [2]}, cv=[(np.arange(80),) * 2])
    for estimator in (model, search):
        with config_context(enable_metadata_routing=routing):
            result = compare_to_baseline(
                estimator, np.c_[X, Y], Y, baseline=NEAREST, n_labels=5, cv=2
            )
        assert result.scores.mean() > 0.9


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("cv", [2, GroupKFold(2)])
@pytest.mark.parametrize("n_labels", [None, 30])
def test_groups_reach_an_inner_search(seen, routing, cv, n_labels):
    rows, groups = np.arange(160)[:, None], np.arange(160) // 20
    search = GridSearchCV(Spy(), {}, cv=cv, error_score="raise")
    for model in (search, make_pipeline("passthrough", search)):
        with config_context(enable_metadata_routing=routing):
            compare_to_baseline(
                model, rows, Y, baseline=NEAREST, groups=groups, cv=2, n_labels=n_labels
            )
    assert len(seen) == 12
    assert not any(set(groups[train]) & set(groups[test]) for train, test in seen)


def test_groups_reach_a_search_inside_another_wrapper(seen):
    rows, groups = np.arange(160)[:, None], np.arange(160) // 20
    model = VotingClassifier([("search", GridSearchCV(Spy(), {}, cv=GroupKFold(2)))])
    compare_to_baseline(model, rows, Y, baseline=NEAREST, groups=groups, cv=2)
    assert len(seen) == 6
    assert not any(set(groups[train]) & set(groups[test]) for train, test in seen)


def test_routing_brings_groups_to_the_splitter(seen):
    rows, groups = np.arange(160)[:, None], np.arange(160) // 20
    options = {"cv": LabeledKFold(2), "scoring": labeled_scorer("accuracy")}
    with config_context(enable_metadata_routing=True):
        cross_val_score(Spy(), rows, Y, params={"groups": groups}, **options)
    assert [set(groups[train]) & set(groups[test]) for train, test in seen] == [set(), set()]


@pytest.mark.parametrize("gap", [0, 3])
def test_no_future_row_trains(seen, gap):
    few = np.where(np.arange(160) % 3, np.nan, Y)
    cv = TimeSeriesSplit(gap=gap)
    compare_to_baseline(Spy(), np.arange(160)[:, None], few, baseline=NEAREST, cv=cv)
    assert len(seen) == 5
    for train, test in seen:
        assert train.tolist() == list(range(test.min() - 3 * gap - 2))


def test_a_learner_that_is_denied_the_unlabeled_rows_is_reported():
    inner = ManifoldThenClassify()
    for model in (VotingClassifier([("m", inner)]), TunedThresholdClassifierCV(inner, cv=2)):
        result = compare_to_baseline(model, X, Y, n_labels=15, cv=2)
        assert f"{type(model).__name__} cannot pass unlabelled rows" in result.notes[0]
        assert min(result.scores.mean(), result.baseline_scores.mean()) > 0.7
    assert not compare_to_baseline(inner, X, Y, baseline=NEAREST, n_labels=5, cv=2).notes


def test_better_means_better_than_each():
    linear, dummy = LogisticRegression(), DummyClassifier()

    def compare(model, **baselines):
        return compare_to_baseline(model, X, Y, baseline=baselines, cv=8)

    assert compare(NEAREST, dummy=dummy, linear=linear).verdict == "better"
    assert compare(NEAREST, dummy=dummy, same=NEAREST).verdict == "inconclusive"
    result = compare(linear, **{"<i>$_$": dummy, "nearest": NEAREST})
    assert [one.verdict for one in (*result.baselines.values(), result)] == [
        "better",
        "worse",
        "worse",
    ]
    assert result.difference == result.baselines["nearest"].difference
    assert "&lt;i&gt;" in result._repr_html_()
    plot_comparison(result).figure.canvas.draw()


def test_common_baselines_share_the_preprocessing():
    table = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "kind": np.array(["x", "y"])[Y]})
    encode = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    model = make_pipeline(encode, ManifoldThenClassify())
    result = compare_to_baseline(model, table, Y, baseline="common", cv=2, n_labels=2)
    assert list(result.baselines) == ["raw metric", "linear", "neighbours", "forest"]
    assert all(one.baseline_scores.mean() > 0.8 for one in result.baselines.values())
    assert not result.notes


def test_common_baselines_take_clouds_sparse_rows_and_numbers(rng):
    clouds = [rng.normal(3 * label, size=(rng.integers(9, 14), 2)) for label in Y[:24]]
    model = make_pipeline(PersistenceFeatures(), SVC())
    result = compare_to_baseline(model, clouds, Y[:24], baseline="common", cv=2)
    assert all(one.baseline_scores.mean() > 0.9 for one in result.baselines.values())
    X, y = load_diabetes(return_X_y=True)
    options = {"baseline": "common", "cv": 2, "n_labels": [60]}
    curve = label_curve(DummyRegressor(), sparse.csr_array(X), y, **options)
    assert curve.comparisons[0].baselines["linear"].baseline_scores.mean() > 0.3
    assert "forest" in repr(curve)


def test_an_open_verdict_says_what_it_rules_out_and_how_to_settle_it():
    rows, y = np.tile([[0], [1]], (2000, 1)), np.tile([0, 1], 2000)
    tie = compare_to_baseline(NEAREST, rows, y, baseline=NEAREST, cv=2)
    assert tie.conclusion == "Any gain is under 0.1 points, and any loss under 0.1 points."
    assert plot_comparison(tie).get_title() == "inconclusive: any gain is under 0.1 points"
    few = compare_to_baseline(NEAREST, X, [*Y[:10], *[None] * 150], baseline=SVC(), cv=2)
    assert "compare_on_disagreements" in few.conclusion
