"""Choosing rows, labelling them, checking them, and doing it again."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_digits, make_blobs, make_classification, make_moons
from sklearn.ensemble import BaggingClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.validation import has_fit_parameter

from skmanifoldtopo import GeodesicMetric, LapRLSClassifier, ManifoldThenClassify, PluginClassifier
from skmanifoldtopo._linalg._multigrid import Multigrid
from skmanifoldtopo.neighbors import NeighborIndex

X, Y = make_moons(200, noise=0.15, random_state=0)
X, Y = np.r_[X, X[:20]], np.array(["up", "down"], dtype=object)[np.r_[Y, Y[:20]]]
MODELS = [
    ManifoldThenClassify(),
    ManifoldThenClassify(class_weight="balanced", metric="manhattan"),
    ManifoldThenClassify("passthrough"),
    ManifoldThenClassify(StandardScaler()),
    ManifoldThenClassify(GeodesicMetric()),
    ManifoldThenClassify(classifier=SVC(kernel="precomputed")),
]


def first(count):
    return np.where(np.arange(len(Y)) < count, Y, None)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_relabel_and_transduction_equal_a_fresh_fit(model, rng):
    labels, weights = first(40), 0.5 + rng.random(len(Y))
    labels[-30:-25] = "new"
    fresh = clone(model).fit(X, labels, sample_weight=weights)
    model = clone(model).fit(X, first(6)).relabel(labels, weights)
    method = "predict_proba" if model.classifier is None else "decision_function"
    assert_allclose(getattr(model, method)(X + 0.01), getattr(fresh, method)(X + 0.01), atol=1e-8)
    assert_array_equal(model.transduction_, fresh.predict(X))


def test_relabel_reuses_iterative_solves_as_labels_come_and_go(rng):
    rows, classes = make_classification(6000, 12, n_informative=10, random_state=0)
    model = ManifoldThenClassify().fit(rows, np.where(np.arange(6000) < 30, classes, np.nan))
    assert isinstance(model.manifold_._prior.diffusion._solver._method, Multigrid)
    for count in (20, 35, 50):
        labels = np.where(np.isin(np.arange(6000), rng.permutation(60)[:count]), classes, np.nan)
        model.relabel(labels)
    expected = clone(model).fit(rows, labels).predict_proba(rows[:200])
    assert_allclose(model.predict_proba(rows[:200]), expected, atol=1e-8)


def test_relabel_and_transduction_need_no_search(monkeypatch):
    model = ManifoldThenClassify().fit(X, first(6))
    monkeypatch.setattr(NeighborIndex, "kneighbors", pytest.fail)
    assert np.mean(model.relabel(first(30)).transduction_ == Y) > 0.9


@pytest.mark.parametrize(
    "model",
    [
        ManifoldThenClassify(SelectKBest(k=1)),
        ManifoldThenClassify(GeodesicMetric("posterior")),
        ManifoldThenClassify(StandardScaler(), SVC()),
    ],
    ids=repr,
)
def test_relabel_refuses_what_it_cannot_redo(model):
    with pytest.raises(ValueError, match="fit"):
        clone(model).fit(X, first(20)).relabel(first(30))


def test_rows_of_weight_zero_keep_their_places():
    weights = np.arange(len(Y)) % 7 > 0
    model = ManifoldThenClassify().fit(X, first(40), sample_weight=weights)
    is_used = weights & (np.arange(len(Y)) < 40)
    assert_array_equal(model.transduction_, model.predict(X))
    assert_array_equal(np.isfinite(model.label_quality_), is_used)
    assert is_used[model.explain(X)].all()


@pytest.mark.parametrize("n_labels", [300, 1797])
def test_wrong_labels_are_found_and_outvoted(rng, n_labels):
    X, y = load_digits(return_X_y=True)
    is_labeled = rng.permutation(len(y)) < n_labels
    is_wrong = is_labeled & (rng.random(len(y)) < 0.2)
    given = np.where(is_labeled, (y + is_wrong * rng.integers(1, 10, len(y))) % 10, np.nan)
    model = ManifoldThenClassify().fit(X, given)
    assert_array_equal(np.isnan(model.label_quality_), ~is_labeled)
    assert roc_auc_score(is_wrong[is_labeled], -model.label_quality_[is_labeled]) > 0.98
    assert np.mean(model.transduction_ == y) > 0.95


def test_every_one_of_many_labels_gets_a_quality():
    X, y = make_moons(4500, noise=0.1, random_state=0)
    y[::450] ^= 1
    quality = ManifoldThenClassify().fit(X, y).label_quality_
    assert quality[::450].max() < 0.1 < 0.9 < np.median(quality)


def test_a_lone_label_has_no_quality():
    labels = first(20)
    labels[50] = "lone"
    assert np.isnan(ManifoldThenClassify().fit(X, labels).label_quality_[50])


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_explain_gives_near_labels_of_the_answer(model):
    model = clone(model).fit(X, first(40))
    rows = model.explain(X[40:200], n_rows=2)
    assert rows.shape == (160, 2)
    assert rows.max() < 40
    assert (Y[rows] == model.predict(X[40:200])[:, None]).all()
    assert np.median(np.linalg.norm(X[rows[:, 0]] - X[40:200], axis=1)) < 0.4


def test_balanced_weights_are_level_with_logistic_regression():
    X, y = make_classification(1500, weights=[0.88], class_sep=0.8, random_state=0)
    few = np.where(np.arange(1500) < 300, y, np.nan)
    plain, ours = (ManifoldThenClassify(class_weight=w).fit(X, few) for w in (None, "balanced"))
    peer = LogisticRegression(class_weight="balanced").fit(X[:300], y[:300])
    scores = [balanced_accuracy_score(y[300:], m.predict(X[300:])) for m in (plain, ours, peer)]
    assert scores[1] > max(scores[0] + 0.03, scores[2] - 0.02)


@pytest.mark.parametrize(
    ("model", "takes_weights"),
    [
        (ManifoldThenClassify(), True),
        (ManifoldThenClassify(classifier=SVC()), True),
        (ManifoldThenClassify(classifier=KNeighborsClassifier()), False),
        (PluginClassifier(), True),
        (LapRLSClassifier(), True),
    ],
    ids=repr,
)
def test_wrappers_see_whether_weights_are_taken(model, takes_weights):
    assert has_fit_parameter(model, "sample_weight") == takes_weights
    assert BaggingClassifier(model, 2, random_state=0).fit(X, Y).score(X, Y) > 0.85


@pytest.mark.parametrize("n_columns", [2, 12])
def test_roots_in_float32_give_the_same_probabilities(monkeypatch, n_columns):
    rows, classes = make_blobs(4000, n_columns, cluster_std=3, random_state=0)
    labels = np.where(np.arange(4000) < 30, classes, np.nan)
    expected = ManifoldThenClassify().fit(rows, labels).predict_proba(rows)
    monkeypatch.setattr("skmanifoldtopo.graph._diffusion._MOST_VERTICES_FOR_FLOAT64", 0)
    model = ManifoldThenClassify().fit(rows, labels)
    assert model.manifold_._prior.diffusion._roots[0][1].dtype == np.float32
    assert_allclose(model.predict_proba(rows), expected, atol=1e-4)
