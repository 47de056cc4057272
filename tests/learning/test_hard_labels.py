"""Inputs on which label propagation is silently wrong, for each of our classifiers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

from skmanifoldtopo import GeodesicMetric, LapRLSClassifier, ManifoldThenClassify, PluginClassifier

TRUTH = np.repeat([0, 1], 30)


@pytest.fixture(
    params=[
        ManifoldThenClassify(),
        ManifoldThenClassify("passthrough"),
        ManifoldThenClassify(GeodesicMetric()),
        PluginClassifier(),
        PluginClassifier("kernel", metric=GeodesicMetric()),
        LapRLSClassifier(),
    ],
    ids=repr,
)
def model(request):
    return clone(request.param)


def ends(first, last, marker=np.nan):
    return [first, *[marker] * 58, last]


@pytest.mark.parametrize(("unit", "offset"), [(100, 0), (1e-20, 0), (1e170, 0), (1, 1e9)])
def test_any_unit_or_offset(model, arc, unit, offset):
    expected = clone(model).fit(arc, ends(0, 1)).predict_proba(arc)
    moved = arc * unit + offset
    assert model.fit(moved, ends(0, 1)).score(moved, TRUTH) == 1
    assert_allclose(model.predict_proba(moved), expected, atol=1e-3 if offset else 1e-6)


@pytest.mark.parametrize("distance", [1e3, 1e30])
def test_far_queries_get_probabilities(model, arc, distance):
    probabilities = model.fit(arc, ends(0, 1)).predict_proba([[distance, -distance]])
    assert probabilities.min() >= 0
    assert_allclose(probabilities.sum(), 1)


@pytest.mark.parametrize(
    ("classes", "marker", "unlabeled"),
    [
        ([-1, 1], np.nan, "auto"),
        ([3, 7], -1, -1),
        (["cat", "dog"], -1, -1),
        (["cat", "dog"], None, "auto"),
        (["cat", "dog"], "?", "?"),
    ],
)
def test_any_class_names(model, arc, classes, marker, unlabeled):
    model.set_params(unlabeled=unlabeled).fit(arc, pd.Series(ends(*classes, marker)))
    assert_array_equal(model.classes_, classes)
    assert_array_equal(model.predict(arc), np.repeat(classes, 30))
    assert model.score(arc[:5], [classes[0]] * 5) == 1


def test_missing_or_ambiguous_labels_are_refused(model, arc):
    with pytest.raises(ValueError, match="no labelled row"):
        model.fit(arc, np.full(60, np.nan))
    with pytest.raises(ValueError, match="unlabeled=-1"):
        model.fit(arc, ends(0, 1, -1))


def test_repeated_rows_change_nothing(model, arc):
    y = np.full(480, np.nan)
    y[[0, -1]] = 0, 1
    expected = clone(model).fit(arc, ends(0, 1)).predict_proba(arc)
    assert_allclose(model.fit(np.repeat(arc, 8, axis=0), y).predict_proba(arc), expected)


def test_cross_validation_scores_labelled_rows_only(model, rng):
    classes = np.tile([0, 1], 100)
    X = rng.normal(size=(200, 2)) + 20 * classes[:, None]
    y = np.where(np.arange(200) % 5 == 0, classes, -1)
    assert_array_equal(cross_val_score(model.set_params(unlabeled=-1), X, y), 1)


def test_rotation_and_row_order_change_nothing(model, rng):
    X = rng.normal(size=(120, 4))
    y = np.where(np.arange(120) < 30, X[:, 0] > 0, np.nan)
    order, rotation = rng.permutation(120), np.linalg.qr(rng.normal(size=(4, 4)))[0]
    expected = clone(model).fit(X, y).predict_proba(X)
    model.fit(X[order] @ rotation, y[order])
    assert_allclose(model.predict_proba(X @ rotation), expected, atol=1e-6)
