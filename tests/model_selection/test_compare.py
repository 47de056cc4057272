import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse, stats
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_diabetes, load_iris, make_circles
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    PredefinedSplit,
    StratifiedKFold,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import LabelSpreading
from sklearn.svm import SVC

from skmanifoldtopo import LabeledKFold, ManifoldThenClassify, compare_to_baseline
from skmanifoldtopo.model_selection import label_curve
from skmanifoldtopo.plotting import plot_comparison, plot_label_curve

X, Y = make_circles(200, noise=0.03, factor=0.5, random_state=0)
FEW = np.where(np.arange(200) < 40, Y, -1)
NEAREST = KNeighborsClassifier(1)
SPREADING = LabelSpreading(gamma=200, alpha=0.9, max_iter=500)


class Recorder(ClassifierMixin, BaseEstimator):
    """Notes the rows and labels that it is given; the first column numbers the rows."""

    calls = None

    def __init__(self, unlabeled="auto"):
        self.unlabeled = unlabeled

    def fit(self, X, y):
        self.rows_, self.y_, self.classes_ = X[:, 0], y, np.array([0, 1])
        return self

    def predict(self, X):
        self.calls.append((self.rows_, self.y_, X[:, 0]))
        return np.zeros(len(X), dtype=int)


@pytest.fixture
def record(monkeypatch):
    def run(y, marker=-1, function=compare_to_baseline, **options):
        monkeypatch.setattr(Recorder, "calls", [])
        rows = np.arange(len(y))[:, None]
        function(Recorder(marker), rows, y, baseline=DummyClassifier(), **options)
        return Recorder.calls

    return run


def test_scores_and_test_match_the_textbook():
    X, y = load_diabetes(return_X_y=True)
    cv = KFold(13, shuffle=True, random_state=0)
    result = compare_to_baseline(Ridge(0.1), X, y, baseline=Ridge(1), cv=cv)
    differences = cross_val_score(Ridge(0.1), X, y, cv=cv) - cross_val_score(Ridge(1), X, y, cv=cv)
    error = np.sqrt((1 / 13 + 1 / 12) * differences.var(ddof=1))
    np.testing.assert_allclose(result.scores - result.baseline_scores, differences)
    assert result.difference == pytest.approx(differences.mean())
    assert result.interval == pytest.approx(stats.t.interval(0.95, 12, differences.mean(), error))
    assert result.pvalue == pytest.approx(2 * stats.t.sf(abs(differences.mean()) / error, 12))


def test_three_verdicts():
    good, bad = SVC(), SVC(kernel="linear")
    pairs = [(good, bad), (bad, good), (good, good)]
    results = [compare_to_baseline(a, X, Y, baseline=b, cv=5) for a, b in pairs]
    assert [one.verdict for one in results] == ["better", "worse", "inconclusive"]
    assert (results[2].difference, results[2].pvalue) == (0, 1)


def test_a_handful_of_labels_proves_nothing():
    points, y = [[0], [1], [10], [11]], [0, 0, 1, 1]
    result = compare_to_baseline(NEAREST, points, y, baseline=DummyClassifier())
    assert set(result.scores - result.baseline_scores) == {0.5}
    assert result.verdict == "inconclusive"
    assert result.pvalue > 0.05


@pytest.mark.parametrize(
    "cv",
    [
        None,
        4,
        StratifiedKFold(4),
        LabeledKFold(4),
        PredefinedSplit(np.arange(200) % 4),
        list(KFold(4, shuffle=True, random_state=0).split(X)),
    ],
)
def test_unlabeled_rows_always_train_and_are_never_tested(record, cv):
    for train, y, test in record(FEW, cv=cv):
        assert sorted([*train, *test]) == list(range(200))
        assert test.max() < 40
        np.testing.assert_array_equal(y, FEW[train])


@pytest.mark.parametrize("cv", [None, GroupKFold(4)])
def test_groups_do_not_leak(record, cv):
    groups = np.arange(200) % 8
    for train, _, test in record(FEW, cv=cv, groups=groups):
        assert not set(groups[train]) & set(groups[test])


def test_an_only_label_always_trains(record):
    assert all(4 in train for train, _, _ in record(np.array([0, 0, 1, 1, 2, -1])))


def test_label_curve_hides_nested_sets_of_labels(record):
    calls = record(Y, function=label_curve, n_labels=[3, 1], cv=2)
    kept = [train[y >= 0] for train, y, _ in calls]
    assert [np.bincount(Y[rows]).tolist() for rows in kept] == [[1, 1], [1, 1], [3, 3], [3, 3]]
    assert set(kept[0]) < set(kept[2])
    assert all(len(train) == 100 for train, _, _ in calls)


def test_label_curve_finds_the_gain_and_its_end():
    curve = label_curve(SPREADING, X, Y, baseline=NEAREST, cv=5)
    assert curve.n_labels.tolist() == [1, 3, 9, 27, 80]
    assert curve.scores.shape == curve.baseline_scores.shape == (5, 5)
    assert [curve.comparisons[i].verdict for i in (0, -1)] == ["better", "inconclusive"]
    assert "labels a class" in repr(curve)
    lines = plot_label_curve(curve).get_lines()
    np.testing.assert_allclose(lines[1].get_ydata(), curve.baseline_scores.mean(axis=1))


def test_label_curve_of_a_regressor_counts_all_labels():
    X, y = load_diabetes(return_X_y=True)
    curve = label_curve(Ridge(0.1), X, y - 100, baseline=DummyRegressor(), n_labels=[5, 300], cv=5)
    assert not curve.per_class
    assert curve.scores[0].mean() < 0.2 < 0.4 < curve.scores[1].mean()


def test_containers_markers_and_threads_change_nothing():
    def scores(X, y, model=NEAREST, **options):
        return compare_to_baseline(model, X, y, baseline=model, cv=3, **options).scores.tolist()

    names = np.array(["a", "b", None])[FEW]
    expected = scores(X, FEW, unlabeled=-1)
    assert scores(X.tolist(), names.tolist(), n_jobs=2) == expected
    assert scores(pd.DataFrame(X, index=range(200, 0, -1)), pd.Series(names)) == expected
    assert scores(pl.DataFrame(X), pl.Series(names.tolist())) == expected
    assert scores(sparse.coo_array(X), np.where(FEW < 0, np.nan, FEW)) == expected
    assert scores(cdist(X, X), names, KNeighborsClassifier(1, metric="precomputed")) == expected


def test_a_search_validates_on_labeled_rows_only():
    search = GridSearchCV(SPREADING, {"gamma": [0.01, 200]}, scoring="accuracy", cv=2)
    assert compare_to_baseline(search, X, FEW, baseline=NEAREST, cv=2).scores.tolist() == [1, 1]
    assert search.cv == 2


def test_tables_and_plot_keep_text_as_text():
    def scorer(model, X, y):
        return model.score(X, y)

    scorer.__name__ = "<b>$x_$"
    result = compare_to_baseline(SVC(), X, Y, baseline=DummyClassifier(), cv=2, scoring=scorer)
    assert repr(pickle.loads(pickle.dumps(result))).startswith("Verdict: better")
    assert "<b>" not in result._repr_html_()
    assert "&lt;b&gt;" in result._repr_html_()
    ax = plot_comparison(result)
    ax.figure.canvas.draw()
    assert ax.get_title().startswith("better by 50.0 points")


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (FEW, {}, "unlabeled=-1"),
        (np.r_[0, 1, [np.nan] * 198], {}, "two rows a class"),
        (np.zeros(200), {}, "only the class"),
        (Y[:9], {}, "inconsistent"),
        (Y, {"baseline": None}, "Pass baseline="),
        (Y, {"baseline": Ridge()}, "both classify"),
        (Y, {"baseline": SVC}, "classifier or a regressor"),
        (Y, {"cv": [(range(100), range(100, 200))]}, "at least 2"),
        (Y, {"scoring": ["accuracy"]}, "one name"),
        (Y, {"scoring": lambda *_: np.nan}, "undefined"),
        (Y, {"n_labels": 0}, "n_labels"),
    ],
)
def test_bad_input(y, options, message):
    with pytest.raises(ValueError, match=message):
        compare_to_baseline(NEAREST, X, y, **{"baseline": NEAREST, **options})


def test_a_pipeline_prints_as_its_steps():
    X, y = load_iris(return_X_y=True)
    columns = make_column_transformer((StandardScaler(), make_column_selector()))
    model = make_pipeline(columns, ManifoldThenClassify())
    text = repr(compare_to_baseline(model, pd.DataFrame(X).add_prefix("x"), y, cv=2))
    assert "model: ColumnTransformer(...) > ManifoldThenClassify()" in text
