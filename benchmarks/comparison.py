"""How often compare_to_baseline gives a verdict, with and without a true difference.

Two copies of one learner each see their own three columns. When both sets are equally
informative the copies are equally good, so any verdict but "inconclusive" is false.
"""

import sys

import numpy as np
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from skmanifoldtopo import compare_to_baseline

from .harness import print_table


class Nearest(BaseEstimator):
    """Nearest neighbours on some columns, without the overhead that would dominate here."""

    def __init__(self, first_column=0):
        self.first_column = first_column

    def fit(self, X, y):
        self.rows_, self.y_, self.classes_ = X[:, self.first_column :][:, :3], y, np.unique(y)
        return self

    def distances(self, X):
        return cdist(X[:, self.first_column :][:, :3], self.rows_)


class NearestRow(ClassifierMixin, Nearest):
    def predict(self, X):
        return self.y_[self.distances(X).argmin(axis=1)]


class NearestMean(RegressorMixin, Nearest):
    def predict(self, X):
        return self.y_[self.distances(X).argsort(axis=1)[:, :5]].mean(axis=1)


def simulate(rng, n_classes, n_rows, advantage, **options):
    y = np.arange(n_rows) % n_classes if n_classes else rng.normal(size=n_rows)
    centres = np.random.default_rng(0).normal(size=(n_classes, 3))
    signal = 1.5 * centres[y] if n_classes else y[:, None] * np.ones(3)
    X = np.hstack([signal, signal / advantage]) + rng.normal(size=(n_rows, 6))
    learner = NearestRow if n_classes else NearestMean
    return compare_to_baseline(learner(0), X, y, baseline=learner(3), **options)


def verdict_rates(n_runs):
    settings = [
        ("2 classes, 3 labels each", 2, 6, {}),
        ("10 classes, 2 labels each", 10, 20, {}),
        ("10 classes, 3 labels each", 10, 30, {}),
        ("2 classes, 100 rows", 2, 100, {}),
        ("10 classes, 500 rows", 10, 500, {}),
        ("10 classes, 500 rows, `cv=5`", 10, 500, {"cv": 5}),
        ("10 classes, 500 rows, `n_labels=1`", 10, 500, {"n_labels": 1}),
        ("regression, 20 rows", 0, 20, {}),
        ("regression, 200 rows", 0, 200, {}),
    ]
    rng = np.random.default_rng(1)
    for name, n_classes, n_rows, options in settings:
        equal = [simulate(rng, n_classes, n_rows, 1, **options) for _ in range(n_runs)]
        unequal = [simulate(rng, n_classes, n_rows, 2, **options) for _ in range(n_runs // 5)]
        plain = [stats.ttest_rel(one.scores, one.baseline_scores).pvalue < 0.05 for one in equal]
        shares = (
            np.mean([one.verdict != "inconclusive" for one in equal]),
            np.mean(plain),
            np.mean([one.verdict == "better" for one in unequal]),
        )
        gain = np.mean([one.difference for one in unequal])
        yield name, *(f"{share:.1%}" for share in shares), f"{gain:.2f}"


if __name__ == "__main__":
    print_table(
        ["Data", "False verdicts", "With a plain t-test", "True gain found", "Its size"],
        verdict_rates(int(sys.argv[1]) if len(sys.argv) > 1 else 400),
    )
