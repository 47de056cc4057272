import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_moons
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate
from sklearn.semi_supervised import LabelSpreading

from skmanifoldtopo import LabeledKFold, labeled_scorer

CODES = np.array([0] * 7 + [1] * 3 + [2] * 2 + [-1] * 8)
NAMES = np.array(["a", "b", "c", None])[CODES]


@pytest.mark.parametrize(
    ("y", "marker"),
    [
        (CODES, -1),
        (CODES.tolist(), -1),
        (np.where(CODES < 0, np.nan, CODES), "auto"),
        (np.where(CODES < 0, np.nan, np.arange(20) / 7), -1),
        (NAMES, -1),
        (pd.Series(NAMES, dtype="string"), "auto"),
        (np.array(["a", "b", "c", "?"])[CODES], "?"),
    ],
)
def test_unlabeled_rows_always_train_and_labeled_rows_are_tested_once(y, marker):
    cv = LabeledKFold(4, unlabeled=marker)
    splits = list(cv.split(np.zeros((20, 1)), y))
    assert len(splits) == cv.get_n_splits() == 4
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(12))
    for train, test in splits:
        assert sorted([*train, *test]) == list(range(20))


def test_small_classes_are_spread_and_repeats_differ():
    cv = LabeledKFold(5, unlabeled=-1, n_repeats=10)
    tests = [test for _, test in cv.split(CODES, CODES)]
    assert max(np.count_nonzero(CODES[test] == code) for test in tests for code in (1, 2)) == 1
    assert len({tuple(test) for test in tests}) > 25
    assert [list(test) for _, test in cv.split(CODES, CODES)] == [list(test) for test in tests]


def test_groups_never_straddle_a_split():
    y, groups = np.tile([0, 1, -1], 12), np.repeat(np.arange(6), 6)
    for train, test in LabeledKFold(3, unlabeled=-1).split(y, y, groups):
        assert set(groups[train]) == set(range(6)) - set(groups[test])
        assert (y[test] >= 0).all()


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([-1] * 6, "0 labelled rows"),
        ([-1, 1] * 3, "unlabeled=None"),
        ([0, 1, 2, -1, -1, -1], "two rows a class"),
        ([0, 1] * 2, "inconsistent"),
        (None, "requires y"),
    ],
)
def test_impossible_splits_are_explained(y, message):
    with pytest.raises(ValueError, match=message):
        list(LabeledKFold(2, unlabeled=-1).split(np.zeros((6, 1)), y))


def test_cross_validation_with_four_fifths_unlabeled():
    X, y = make_moons(200, noise=0.03, random_state=0)
    y[40:] = -1
    model = LabelSpreading()
    assert cross_val_score(model, X, y, cv=LabeledKFold(unlabeled=-1)).mean() == 1
    scoring = labeled_scorer(["accuracy", "roc_auc"], unlabeled=-1)
    scores = cross_validate(model, X, y, cv=3, scoring=scoring)
    assert scores["test_accuracy"].mean() == scores["test_roc_auc"].mean() == 1
    search = GridSearchCV(
        model,
        {"alpha": [0.2]},
        cv=LabeledKFold(unlabeled=-1),
        scoring=labeled_scorer(None, unlabeled=-1),
    )
    assert pickle.loads(pickle.dumps(search.fit(X, y))).score(X, y) == 1


def test_minus_one_is_never_dropped_unasked():
    def n_tested(y, **options):
        return sum(len(test) for _, test in LabeledKFold(2, **options).split(y, y))

    with pytest.raises(ValueError, match="unlabeled=None"):
        n_tested([-1, 0, 1] * 2)
    assert n_tested([-1, 0, 1] * 2, unlabeled=None) == n_tested([-1, 1] * 3) == 6
    assert n_tested([-1, 0.5, 1] * 2) == n_tested([-1, 0, 1] * 2, stratify=False) == 6
