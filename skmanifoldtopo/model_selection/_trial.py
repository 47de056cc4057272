"""Models on the same splits: the splits, the fits and the scores."""

import time
from collections.abc import Sequence
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import get_scorer, r2_score
from sklearn.model_selection import PredefinedSplit
from sklearn.utils import check_random_state

from .._utils import Array, MatrixLike, check_int, check_real, joblib_map, warn_of
from . import _order
from ._contest import Contest
from ._evidence import design_of, reads_probabilities, weighs_rows_alike
from ._results import Comparison, summarize
from ._split import LabeledKFold, Split, split_labeled_rows
from ._unlabeled import mark_unlabeled

_N_FOLDS, _N_REPEATS = 5, 3
_METRICS = {"accuracy": lambda truth, guesses: np.mean(guesses == truth), "r2": r2_score}


class _Outcome(NamedTuple):
    score: float
    seconds: float
    losses: Array | None  # of each test row


class Trial(Contest):
    """A contest with its splits and its score."""

    def __init__(
        self,
        estimator: Any,
        X: MatrixLike,
        y: MatrixLike,
        baseline: Any,
        cv: Any,
        scoring: Any,
        unlabeled: Any,
        groups: MatrixLike,
        confidence: float,
        random_state: Any,
    ) -> None:
        self.confidence = check_real(confidence, "confidence", above=0, below=1)
        if not (scoring is None or isinstance(scoring, str) or callable(scoring)):
            raise ValueError(f"scoring must be one name or one scorer; got {scoring!r}.")
        scorer = get_scorer(scoring or "accuracy")
        balanced = not (weighs_rows_alike(scorer) or reads_probabilities(scorer))
        super().__init__(estimator, X, y, baseline, unlabeled, groups, cv, balanced)
        scoring = scoring or ("accuracy" if self.classifies else "r2")
        self.scorer, self.metric = get_scorer(scoring), None
        self.scoring = getattr(scoring, "__name__", str(scoring))
        if isinstance(scoring, str):
            self.metric = _METRICS.get(scoring)
        self._split(cv, check_random_state(random_state))

    def _split(self, cv: Any, rng: np.random.RandomState) -> None:
        """Draw the splits, and see how they bear on the order of the rows."""
        rows, groups = np.flatnonzero(self.strata >= 0), self.groups
        dependence = groups is None and _order.serial_dependence(self.X, rows, self.levels[rows])
        self.is_dependent, is_serial = bool(dependence), dependence == "strong"
        if is_default := cv is None or isinstance(cv, Integral):
            self.splits = self._default_splits(cv, is_serial, rng)
        else:
            target = mark_unlabeled(self.labels[rows], self.strata >= 0, np.nan)
            self.splits = split_labeled_rows(cv, self.X, target, np.nan, groups)
        if len(self.splits) < 2:
            raise ValueError(
                f"cv gives {len(self.splits)} split with labelled test rows, and an interval needs "
                "at least 2. Pass more splits, or cv=None."
            )
        if groups is not None and len(np.unique(groups[rows])) == 2:
            self.notes.append("Two groups cannot give a verdict; it takes at least three.")
        self.ignores_order = groups is None and _order.splits_interleave(self.splits, rows)
        if is_serial and (is_default or self.ignores_order):
            how = "so blocks of rows were held out" if is_default else "which flatters every score"
            self.notes.append(
                "Consecutive rows are dependent, and shuffled folds put near copies of the test "
                f"rows in training, {how}. {_order.REMEDY}"
            )
            warn_of(self.notes[-1])
        self.seeds = rng.randint(2**31 - 1, size=len(self.splits))

    def _default_splits(self, n_folds: Any, in_blocks: bool, rng: Any) -> list[Split]:
        strata, groups = self.strata, self.groups
        sizes = np.bincount(strata[strata >= 0], minlength=1)
        if self.classifies and sizes.max() < 2:
            raise ValueError(
                "Every class has one labelled row, so none can be held out for testing. Label at "
                "least two rows a class, call compare_on_disagreements, or pass fully labelled "
                "data with n_labels=1."
            )
        # A class's only label cannot be predicted once it is held out, so it always trains.
        testable = np.where(np.isin(strata, np.flatnonzero(sizes > 1)), strata, -1)
        n_repeats = 1
        if n_folds is None:
            if not self.classifies:
                supported = sizes[0] // 2  # R2 needs two test rows
            elif weighs_rows_alike(self.scorer):
                supported = sizes.max()
            else:
                supported = sizes[sizes > 1].min()  # other scores need every class in every fold
            n_groups = np.inf if groups is None else len(np.unique(groups[testable >= 0]))
            n_folds = int(np.clip(min(supported, n_groups), 2, _N_FOLDS))
            n_repeats = _N_REPEATS if n_groups > n_folds else 1  # or they would be the same folds
        n_folds = check_int(n_folds, "cv", at_least=2)
        if in_blocks:
            return list(PredefinedSplit(_order.consecutive_folds(testable, n_folds)).split())
        stratify = bool(np.count_nonzero(sizes > 1) > 1)
        folds = LabeledKFold(
            n_folds, unlabeled=-1, n_repeats=n_repeats, stratify=stratify, random_state=rng
        )
        return list(folds.split(testable, testable, groups))

    def most_labels(self) -> int:
        """Return the size of the largest class that every training set can supply."""
        return min(np.bincount(self.strata[train] + 1)[1:].max() for train, _ in self.splits)

    def compare(
        self, counts: Sequence[int | None], n_jobs: int | None, verbose: int
    ) -> tuple[Comparison, ...]:
        """Return a comparison for each number of labels kept; None keeps all."""
        models, n_splits = self.models, len(self.splits)
        tasks = [(n, model, i) for n in counts for model in models for i in range(n_splits)]
        outcomes = iter(
            joblib_map(self._run, tasks, n_jobs=n_jobs, verbose=verbose, description="Fits")
        )
        return tuple(
            self._summarize(count, [[next(outcomes) for _ in self.splits] for _ in models])
            for count in counts
        )

    def _run(self, task: tuple[int | None, Any, int]) -> _Outcome:
        count, model, split = task
        train, test = self.splits[split]
        labeled = _keep_labels(self.strata[train], count, self.seeds[split])
        start = time.perf_counter()
        fitted, train = self.fit(model, train, labeled)
        seconds = time.perf_counter() - start
        X, truth = self.rows(model, test, train), self.labels[test]
        if not self.ignores_order:
            return _Outcome(self.scorer(fitted, X, truth), seconds, None)
        guesses = np.ravel(fitted.predict(X))
        losses = guesses != truth if self.classifies else np.abs(guesses - 1.0 * truth)
        if self.metric:  # which need not predict again
            return _Outcome(self.metric(truth, guesses), seconds, losses)
        return _Outcome(self.scorer(fitted, X, truth), seconds, losses)

    def _summarize(self, count: int | None, outcomes: list[list[_Outcome]]) -> Comparison:
        scores, times = np.array([[one[:2] for one in row] for row in outcomes]).transpose(2, 0, 1)
        if not np.isfinite(scores).all():
            raise ValueError(
                f"The score {self.scoring!r} is undefined on some test set; the smallest has "
                f"{min(len(test) for _, test in self.splits)} labelled rows. Use fewer folds, or a "
                'score of single rows such as "accuracy" or "neg_mean_absolute_error".'
            )
        notes, inflations = list(self.notes), self._inflations(outcomes)
        has_unlabeled = bool((self.strata < 0).any())
        if has_unlabeled or count is not None:
            notes += self.denials()
        summary = partial(
            summarize,
            scores,
            times,
            design_of(self.splits, self.strata, self.groups, self.scorer),
            self.baselines,
            estimator=self.estimator,
            scoring=self.scoring,
            confidence=self.confidence,
            _can_query=has_unlabeled and self.classifies,
        )
        if max(inflations) > 1:
            remedy = f" {_order.REMEDY}" if self.ignores_order else ""
            notes.append(
                f"The interval is up to {max(inflations) ** 0.5:.1f} times as wide as for "
                f"independent rows, since consecutive rows are not.{remedy}"
            )
        result = summary(inflations, notes=tuple(notes))
        is_withheld = result.verdict != summary([1] * len(scores), notes=()).verdict
        if is_withheld and self.is_dependent and self.ignores_order:
            warn_of(f"The verdict is withheld. {notes[-1]}")
        return result

    def _inflations(self, outcomes: list[list[Any]]) -> list[float]:
        if not self.ignores_order:
            return [_order.BLOCKED_INFLATION if self.is_dependent else 1.0] * (len(outcomes) - 1)
        rows, places, repeats = np.unique(
            np.concatenate([test for _, test in self.splits]),
            return_inverse=True,
            return_counts=True,
        )
        own, *others = (
            np.bincount(places, np.concatenate([one.losses for one in row])) / repeats
            for row in outcomes
        )
        return [
            _order.variance_inflation(other - own, self.levels[rows], self.is_dependent)
            for other in others
        ]


def _keep_labels(strata: Array, count: int | None, seed: int) -> Array:
    """Return the mask of ``count`` random labelled rows of each stratum, or of all of them."""
    if count is None:
        return strata >= 0
    order = np.random.default_rng(seed).permutation(len(strata))
    keep = np.zeros(len(strata), dtype=bool)
    for stratum in range(strata.max() + 1):
        keep[order[strata[order] == stratum][:count]] = True
    return keep
