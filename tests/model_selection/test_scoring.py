import re

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.linear_model import LinearRegression
from sklearn.metrics import accuracy_score, get_scorer, make_scorer
from sklearn.model_selection import cross_validate
from sklearn.neighbors import KNeighborsClassifier

from skmanifoldtopo import labeled_scorer

CODES = np.array([0, 1, 1, 2, 0, 1])
VECTORS = [
    CODES,
    CODES > 0,
    CODES.astype(np.uint8),
    CODES.astype(np.float32),
    CODES * 1.0,
    CODES / 3,
    np.float32(CODES / 3),
    CODES * 1e30,
    CODES * 0.0,
    np.where(CODES, CODES, np.inf),
    np.array(["a", "b", "c"])[CODES],
    np.array(["a", "b", "c"], dtype=object)[CODES],
    CODES.astype(bytes),
]
ODD_PREDICTIONS = [
    CODES[:5],
    CODES[:, None],
    CODES.tolist(),
    CODES.astype(object),
    pd.Series(CODES),
    np.where(CODES, CODES, np.nan),
    np.array(["a", 1, None], dtype=object)[CODES],
]


class Fixed(BaseEstimator):
    def __init__(self, predictions):
        self.predictions = predictions

    def predict(self, X):
        return self.predictions


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
@pytest.mark.parametrize("scoring", ["accuracy", "r2"])
@pytest.mark.parametrize("y", VECTORS)
def test_scores_and_errors_are_those_of_scikit_learn(scoring, y):
    ours, theirs = labeled_scorer(scoring, unlabeled=None), get_scorer(scoring)
    for predictions in VECTORS + ODD_PREDICTIONS:
        arguments = Fixed(predictions), np.zeros((6, 1)), y[::-1]
        try:
            expected = theirs(*arguments)
        except (ValueError, TypeError, Warning) as error:
            with pytest.raises(type(error), match=re.escape(str(error))):
                ours(*arguments)
        else:
            assert ours(*arguments) == expected


def test_scorer_slices_any_metadata_of_rows():
    def metric(y, predicted, costs, factor):
        return factor * np.sum(costs * (y != predicted))

    with config_context(enable_metadata_routing=True):
        scorer = labeled_scorer(
            make_scorer(metric).set_score_request(costs=True, factor=True), unlabeled=-1
        )
        for costs in ([1, 2, 4], np.array([1, 2, 4])):
            model = Fixed(np.array([1, 1]))
            assert scorer(model, [[0], [1], [2]], [0, -1, 0], costs=costs, factor=10) == 50


def test_scorer_slices_weights_and_passes_on_requests():
    X, y, weights = [[0], [1], [2], [3]], ["a", None, "a", "b"], [1, 100, 2, 1]
    model = KNeighborsClassifier(1).fit([[0], [3]], ["a", "b"])
    assert labeled_scorer("accuracy")(model, X, y, sample_weight=weights) == 0.5
    with config_context(enable_metadata_routing=True):
        inner = make_scorer(accuracy_score).set_score_request(sample_weight=True)
        scores = cross_validate(
            KNeighborsClassifier(1),
            X,
            np.array(y),
            cv=[([0, 3], [0, 1, 2, 3])],
            scoring=labeled_scorer(inner),
            params={"sample_weight": weights},
        )
    assert scores["test_score"] == [0.5]


def test_scorer_refuses_to_score_nothing_or_half_of_a_signed_problem():
    model = KNeighborsClassifier(1).fit([[0], [3]], [-1, 1])
    with pytest.raises(ValueError, match="LabeledKFold"):
        labeled_scorer("accuracy", unlabeled=-1)(model, [[0]], [-1])
    with pytest.raises(ValueError, match="unlabeled=None"):
        labeled_scorer("accuracy", unlabeled=-1)(model, [[0], [3]], [-1, 1])
    assert labeled_scorer("accuracy", unlabeled=None)(model, [[0], [0]], [-1, 1]) == 0.5


@pytest.mark.parametrize("y", [[-1, 1], [-1, 0], [0, 1]])
def test_minus_one_is_never_dropped_unasked(y):
    X, scorer = [[0], [3]], labeled_scorer("accuracy")
    assert scorer(KNeighborsClassifier(1).fit(X, [-1, 1]), X, [1, -1]) == 0
    three = KNeighborsClassifier(1).fit([[0], [3], [6]], [-1, 0, 1])
    with pytest.raises(ValueError, match="unlabeled=None"):
        scorer(three, X, y)
    assert labeled_scorer("r2")(LinearRegression().fit(X, y), X, y) == pytest.approx(1)
