"""How often the comparisons give a verdict, with and without a true difference.

Two copies of one learner each see their own three columns. When both sets are equally
informative the copies are equally good, so any verdict but "inconclusive" is false.
"""

import argparse
import warnings
from functools import partial

import numpy as np
from scipy.signal import lfilter
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.model_selection import RepeatedStratifiedKFold, TimeSeriesSplit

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


def table(rng, y, advantage, noise=None, strength=1.5, n_sets=2):
    """Return sets of three columns; after the first, the signal is divided by ``advantage``."""
    is_number = y.dtype.kind == "f"
    centres = None if is_number else np.random.default_rng(0).normal(size=(y.max() + 1, 3))
    signal = y[:, None] * np.ones(3) if is_number else centres[y]
    signal = np.hstack([signal] + [signal / advantage] * (n_sets - 1))
    return strength * signal + (rng.normal(size=signal.shape) if noise is None else noise)


def independent(n_classes, n_rows, rng, advantage, n_sets=2):
    y = np.arange(n_rows) % n_classes if n_classes else rng.normal(size=n_rows)
    return table(rng, y, advantage, strength=1.5 if n_classes else 1, n_sets=n_sets), y, {}


def grouped(n_groups, rng, advantage):
    """Each group is shifted as a whole."""
    y, groups = np.arange(60 * n_groups) % 2, np.repeat(np.arange(n_groups), 60)
    noise = rng.normal(size=(len(y), 6)) + 1.5 * rng.normal(size=(n_groups, 6))[groups]
    return table(rng, y, advantage, noise, strength=3), y, {"groups": groups}


def rare(n_rare, rng, advantage):
    y = rng.permutation(np.arange(300) < n_rare).astype(int)
    return table(rng, y, advantage, strength=3), y, {}


def wander(rng, n_columns, memory):
    steps = rng.normal(size=(1400, n_columns)) * np.sqrt(1 - memory**2)
    return lfilter([1], [1, -memory], steps, axis=0)[-400:]


def drifting_columns(jitter, rng, advantage):
    """Classes come in runs, and every column wanders."""
    y = (wander(rng, 1, 0.9)[:, 0] > 0).astype(int)
    noise = wander(rng, 6, 0.97) + jitter * rng.normal(size=(400, 6))
    return table(rng, y, advantage, noise, strength=4), y, {}


def drifting_signal(memory, rng, advantage):
    """The strength of each set's signal wanders, under independent noise."""
    y = rng.integers(2, size=400)
    strength = np.repeat(2 * np.exp(0.7 * wander(rng, 2, memory)), 3, axis=1)
    return table(rng, y, advantage, strength=strength), y, {}


def settings():
    def case(name, draw, *arguments, **options):
        return name, partial(draw, *arguments), options

    yield case("2 classes, 3 labels each", independent, 2, 6)
    yield case("10 classes, 2 labels each", independent, 10, 20)
    yield case("10 classes, 3 labels each", independent, 10, 30)
    yield case("2 classes, 100 rows", independent, 2, 100)
    yield case("10 classes, 500 rows", independent, 10, 500)
    yield case("the same, `cv=5`", independent, 10, 500, cv=5)
    yield case("the same, `n_labels=1`", independent, 10, 500, n_labels=1)
    repeated = RepeatedStratifiedKFold(n_splits=2, n_repeats=10, random_state=0)
    yield case("10 classes, 100 rows, 2 folds drawn 10 times", independent, 10, 100, cv=repeated)
    yield case("regression, 20 rows", independent, 0, 20)
    yield case("regression, 200 rows", independent, 0, 200)
    for n_groups in (2, 3, 5, 10):
        yield case(f"{n_groups} groups", grouped, n_groups)
    for n_rare, scoring in [(3, "f1"), (6, "recall"), (10, "balanced_accuracy"), (30, "f1")]:
        yield case(f"{n_rare} rare rows in 300, `{scoring}`", rare, n_rare, scoring=scoring)
    yield case("time order, drifting columns", drifting_columns, 0.3)
    yield case("the same, `TimeSeriesSplit`", drifting_columns, 0.3, cv=TimeSeriesSplit())
    yield case("time order, drift under twice as much noise", drifting_columns, 2)
    yield case("time order, signal drifting over 30 rows", drifting_signal, 0.97)
    yield case("time order, signal drifting over 100 rows", drifting_signal, 0.99)
    yield case("the same, `TimeSeriesSplit`", drifting_signal, 0.99, cv=TimeSeriesSplit())
    rivals = {str(column): NearestRow(column) for column in (3, 6, 9, 12)}
    yield case("four baselines", partial(independent, n_sets=5), 10, 200, baseline=rivals, cv=5)


def compare(draw, options, rng, advantage):
    X, y, given = draw(rng, advantage)
    learner = NearestMean if y.dtype.kind == "f" else NearestRow
    with warnings.catch_warnings(action="ignore"), config_context(skip_parameter_validation=True):
        return compare_to_baseline(learner(0), X, y, **{"baseline": learner(3), **given, **options})


def verdict_rates(n_runs, words):
    for name, draw, options in settings():
        if any(word in name for word in words):
            rng = np.random.default_rng(1)
            equal = [compare(draw, options, rng, 1) for _ in range(n_runs)]
            unequal = [compare(draw, options, rng, 2) for _ in range(n_runs // 5)]
            shares = (
                np.mean([one.verdict != "inconclusive" for one in equal]),
                np.mean([any("onsecutive" in note for note in one.notes) for one in equal]),
                np.mean([one.verdict == "better" for one in unequal]),
            )
            gain = np.mean([one.difference for one in unequal])
            yield name, *(f"{share:.1%}" for share in shares), f"{gain:.2f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""], help="run the rows that hold one")
    parser.add_argument("--runs", type=int, default=400)
    arguments = parser.parse_args()
    print_table(
        ["Data", "False verdicts", "Dependence noted", "True gain found", "Its size"],
        verdict_rates(arguments.runs, arguments.words),
    )
