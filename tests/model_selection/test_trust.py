"""No verdict where there is no difference. The larger simulations are in benchmarks/comparison."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse, stats
from scipy.signal import lfilter
from scipy.spatial.distance import cdist
from sklearn import datasets
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import KFold, TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from skmanifoldtopo import compare_on_disagreements, compare_to_baseline
from skmanifoldtopo.model_selection._wild import tame_wild_cells


class Nearest(ClassifierMixin, BaseEstimator):
    """The nearest row by one pair of columns; the pairs are equally informative."""

    def __init__(self, pair=0):
        self.pair = pair

    def fit(self, X, y):
        self.rows_, self.y_, self.classes_ = X[:, self.pair :: 2], y, np.unique(y)
        return self

    def predict(self, X):
        return self.y_[cdist(X[:, self.pair :: 2], self.rows_).argmin(axis=1)]


def compare(X, y, **options):
    return compare_to_baseline(Nearest(0), X, y, baseline=Nearest(1), **options)


def wander(rng, n_columns):
    return lfilter([0.25], [1, -0.97], rng.normal(size=(400, n_columns)), axis=0)[-200:]


@pytest.mark.parametrize("n_groups", [2, 3])
def test_few_groups(rng, n_groups):
    y, groups = np.arange(40 * n_groups) % 2, np.repeat(np.arange(n_groups), 40)
    shifts = 1.5 * rng.normal(size=(50, n_groups, 4))[:, groups]
    tables = 3 * y[:, None] + shifts + rng.normal(size=shifts.shape)
    assert sum(compare(X, y, groups=groups).verdict != "inconclusive" for X in tables) <= 3


@pytest.mark.parametrize("scoring", ["f1", "recall", "balanced_accuracy"])
def test_a_rare_class(rng, scoring):
    y = (np.arange(100) < 3).astype(int)
    tables = 2 * y[:, None] + rng.normal(size=(12, 100, 4))
    assert {compare(X, y, scoring=scoring, cv=3).verdict for X in tables} == {"inconclusive"}


@pytest.mark.parametrize(
    "scoring", ["f1", "roc_auc", "neg_brier_score", "matthews_corrcoef", make_scorer(f1_score)]
)
def test_two_rows_won_are_no_proof_but_thirty_are(scoring):
    for n_rare, verdict in [(2, "inconclusive"), (30, "better")]:
        y = (np.arange(300) < n_rare).astype(int)
        result = compare_to_baseline(
            KNeighborsClassifier(1),
            y[:, None],
            y,
            baseline=DummyClassifier(),
            scoring=scoring,
            cv=2,
        )
        assert (result.verdict, result.pvalue < 0.05) == (verdict, n_rare == 30)


def test_repeats_are_no_evidence():
    X, y = datasets.load_diabetes(return_X_y=True)
    folds = list(KFold(5, shuffle=True, random_state=0).split(X))
    for cv in (None, 3 * folds):
        result = compare_to_baseline(Ridge(0.1), X, y, baseline=Ridge(1), cv=cv)
        variance = (result.scores - result.baseline_scores).var() * 5 / 4
        error = np.sqrt((1 / 5 + 1 / 4) * variance)
        assert result.interval == pytest.approx(
            stats.t.interval(0.95, 14, result.difference, error)
        )


def test_drifting_columns_are_noticed_and_held_out_in_blocks(rng):
    verdicts = []
    for _ in range(30):
        y = (wander(rng, 1)[:, 0] > 0).astype(int)
        y[:10] = np.arange(10) % 2
        X = y[:, None] + wander(rng, 4)
        with pytest.warns(UserWarning, match="blocks of rows were held out.*TimeSeriesSplit"):
            verdicts.append(compare(X, y).verdict)
    assert verdicts.count("inconclusive") >= 29
    assert "TimeSeriesSplit" not in repr(compare(X, y, cv=TimeSeriesSplit()))
    with pytest.warns(UserWarning, match="TimeSeriesSplit"):
        assert "flatters" in compare(X, y, cv=KFold(shuffle=True, random_state=0)).notes[0]


def test_a_drifting_signal_widens_the_interval(rng):
    y = rng.integers(2, size=200)
    strength = np.repeat([[0, 3, 0, 3], [3, 0, 3, 0]], [40, 160], axis=0)
    X = strength * y[:, None] + rng.normal(size=(200, 4))
    with pytest.warns(UserWarning, match="TimeSeriesSplit"):
        result = compare(X, y)
    assert result.verdict == "inconclusive"
    assert "TimeSeriesSplit" in result.notes[0]
    order = rng.permutation(200)
    assert compare(X[order], y[order]).verdict == "better"


@pytest.mark.parametrize("name", ["iris", "wine", "digits", "breast_cancer", "diabetes"])
def test_clean_tables_keep_their_cells_and_shuffled_folds_even_when_sorted(name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    assert tame_wild_cells(X, np.zeros(len(y), dtype=int))[0] is X
    model = DummyRegressor() if name == "diabetes" else DummyClassifier()
    for order in (slice(None), np.argsort(y, kind="stable"))[: 1 + (name != "digits")]:
        assert len(compare_to_baseline(model, X[order], y[order], baseline=model).scores) == 15


@pytest.mark.parametrize(
    "form", [np.array, np.ndarray.tolist, pd.DataFrame, pl.DataFrame, sparse.csr_array]
)
@pytest.mark.parametrize(
    ("rows", "value"), [([7], -999), ([7, 80], 2**31 - 1), (range(0, 150, 5), 99)]
)
def test_wild_cells_cripple_nobody(form, rows, value):
    X, y = datasets.load_iris(return_X_y=True)
    X[rows, 2] = value
    given = form(X)
    result = compare_to_baseline(KNeighborsClassifier(), given, y, baseline=SVC(), cv=3)
    assert result.baseline_scores.mean() > 0.9
    assert f"Wild cells ({len(rows)}," in result.notes[0]
    assert (
        sparse.csr_array(given if sparse.issparse(given) else np.array(given))
        != sparse.csr_array(X)
    ).nnz == 0


def test_scattered_outliers_cripple_nobody(rng):
    X, y = datasets.make_moons(300, noise=0.1, random_state=0)
    X[:15] = rng.normal(0, 30, size=(15, 2))
    assert compare_to_baseline(KNeighborsClassifier(), X, y, baseline=SVC()).difference < 0.04


def test_far_values_that_mark_a_class_are_kept(rng):
    X, y = rng.normal(size=(200, 3)), (np.arange(200) < 8).astype(int)
    X[:8, 0] += 1000
    assert tame_wild_cells(X, y)[0] is X
    assert tame_wild_cells(X, rng.permutation(y))[0].max() < 10


def test_a_heavy_tail_that_drives_the_target_is_kept(rng):
    X = rng.lognormal(0, 2.5, size=(300, 1))
    result = compare_to_baseline(Ridge(), X, X[:, 0], baseline=DummyRegressor(), cv=3)
    assert result.scores.min() > 0.999


class Column(ClassifierMixin, BaseEstimator):
    """Answers what a column says."""

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return X[:, self.column]


@pytest.mark.parametrize("accuracies", [(0.7, 0.7), (0.8, 0.7), (0.99, 0.5)])
def test_intervals_from_disagreements_cover_the_true_gap(rng, accuracies):
    y = np.arange(2000) % 3
    is_right = rng.random((2000, 2)) < accuracies
    X = (y[:, None] + ~is_right * rng.integers(1, 3, size=(2000, 2))) % 3
    gap = -np.diff(is_right[3:].mean(axis=0))[0]
    few, covered = np.where(np.arange(2000) < 3, y, np.nan), 0
    for seed in range(20):
        queries = compare_on_disagreements(Column(0), X, few, baseline=Column(1), random_state=seed)
        low, high = queries.judge(y[queries.indices]).interval
        covered += low <= gap <= high
    assert covered >= 19


def test_disagreements_get_an_exact_sign_test():
    names = np.array(["cat", "dog"])
    y = names[np.arange(104) % 2]
    X = np.c_[y, y]
    X[4:22, 1], X[22:24, 0] = "bird", "bird"
    few = [*y[:4], *[None] * 100]
    queries = compare_on_disagreements(Column(0), X, few, baseline=Column(1))
    assert (sorted(queries.indices), queries.rate) == (list(range(4, 24)), 0.2)
    result = queries.judge(pd.Series(y[queries.indices]))
    assert (result.verdict, result.difference) == ("better", pytest.approx(0.16))
    assert result.pvalue == pytest.approx(2 * (1 + 20 + 190) / 2**20)
    assert queries.judge([*y[queries.indices[:3]], *[None] * 17]).verdict == "inconclusive"
    for labels, message in [(y, "each of the 20"), ([0] * 20, "none of the classes")]:
        with pytest.raises(ValueError, match=message):
            queries.judge(labels)
    rivals = {"same": Column(0), "other": Column(1)}
    both = compare_on_disagreements(Column(0), X, few, baseline=rivals)
    assert both.judge(y[both.indices]).verdict == "inconclusive"
    tie = compare_on_disagreements(Column(0), X, few, baseline=Column(0)).judge([])
    assert tie.conclusion.startswith("Any gain is under 3.7 points")
    with pytest.raises(ValueError, match="unlabelled rows"):
        compare_on_disagreements(Column(0), X, y, baseline=Column(1))
