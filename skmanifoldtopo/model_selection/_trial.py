"""Models on the same splits: the splits, the fits and the scores."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import is_classifier
from sklearn.metrics import get_scorer, r2_score
from sklearn.model_selection import PredefinedSplit
from sklearn.utils import check_random_state

from .._utils import Array, MatrixLike, check_int, check_real, joblib_map, warn_of
from . import _order
from ._contest import Contest, set_up_contest
from ._evidence import design_of, reads_probabilities, weighs_rows_alike
from ._results import Comparison, summarize
from ._split import LabeledKFold, Split, split_labeled_rows
from ._unlabeled import mark_unlabeled

_N_FOLDS, _N_REPEATS = 5, 3


class _Outcome(NamedTuple):
    score: float
    seconds: float
    losses: Array | None  # of each test row


@dataclass
class Trial:
    """A contest, its splits and its score."""

    contest: Contest
    splits: list[Split]
    seeds: Array
    scorer: Any
    scoring: str
    confidence: float
    ignores_order: bool  # whether the splits part consecutive rows
    is_dependent: bool  # whether consecutive rows are alike

    def most_labels(self) -> int:
        """Return the size of the largest class that every training set can supply."""
        strata = self.contest.strata
        return min(np.bincount(strata[train] + 1)[1:].max() for train, _ in self.splits)

    def compare(
        self, counts: Sequence[int | None], n_jobs: int | None, verbose: int
    ) -> tuple[Comparison, ...]:
        """Return a comparison for each number of labels kept; None keeps all."""
        models, n_splits = self.contest.models, len(self.splits)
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
        contest, (train, test) = self.contest, self.splits[split]
        labeled = _keep_labels(contest.strata[train], count, self.seeds[split])
        start = time.perf_counter()
        fitted, train = contest.fit(model, train, labeled)
        seconds = time.perf_counter() - start
        X, truth = contest.rows(model, test, train), contest.labels[test]
        if not self.ignores_order:
            return _Outcome(self.scorer(fitted, X, truth), seconds, None)
        guesses = np.ravel(fitted.predict(X))
        losses = guesses != truth if is_classifier(model) else np.abs(guesses - 1.0 * truth)
        if self.scoring == "accuracy":  # the default scores need not predict again
            score = np.mean(guesses == truth)
        else:
            score = (
                r2_score(truth, guesses) if self.scoring == "r2" else self.scorer(fitted, X, truth)
            )
        return _Outcome(score, seconds, losses)

    def _summarize(self, count: int | None, outcomes: list[list[_Outcome]]) -> Comparison:
        contest = self.contest
        scores, times = np.array([[one[:2] for one in row] for row in outcomes]).transpose(2, 0, 1)
        if not np.isfinite(scores).all():
            raise ValueError(
                f"The score {self.scoring!r} is undefined on some test set; the smallest has "
                f"{min(len(test) for _, test in self.splits)} labelled rows. Use fewer folds, or a "
                'score of single rows such as "accuracy" or "neg_mean_absolute_error".'
            )
        notes, inflations = list(contest.notes), self._inflations(outcomes)
        has_unlabeled = bool((contest.strata < 0).any())
        if has_unlabeled or count is not None:
            notes += contest.denials()
        summary = partial(
            summarize,
            scores,
            times,
            design_of(self.splits, contest.strata, contest.groups, self.scorer),
            contest.baselines,
            estimator=contest.estimator,
            scoring=self.scoring,
            confidence=self.confidence,
            _can_query=has_unlabeled and is_classifier(contest.estimator),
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
            _order.variance_inflation(other - own, self.contest.levels[rows], self.is_dependent)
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


def set_up_trial(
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
) -> Trial:
    """Check the arguments of a comparison, and draw its splits."""
    confidence = check_real(confidence, "confidence", above=0, below=1)
    if not (scoring is None or isinstance(scoring, str) or callable(scoring)):
        raise ValueError(f"scoring must be one name or one scorer; got {scoring!r}.")
    scorer = get_scorer(scoring or "accuracy")
    balanced = not (weighs_rows_alike(scorer) or reads_probabilities(scorer))
    contest = set_up_contest(
        estimator, X, y, baseline, unlabeled, groups=groups, cv=cv, balanced=balanced
    )
    classifies, strata, groups = is_classifier(estimator), contest.strata, contest.groups
    if scoring is None:
        scoring = "accuracy" if classifies else "r2"
    name = scoring if isinstance(scoring, str) else getattr(scoring, "__name__", repr(scoring))
    if callable(scoring) and name in ("accuracy", "r2"):  # a namesake, which must be called
        name += "()"
    scorer, rng = get_scorer(scoring), check_random_state(random_state)

    rows, levels = np.flatnonzero(strata >= 0), contest.levels
    dependence = _order.serial_dependence(contest.X, rows, levels[rows]) if groups is None else None
    is_serial = dependence == "strong"
    is_default = cv is None or isinstance(cv, Integral)
    if is_default:
        splits = _default_splits(strata, cv, classifies, scorer, groups, is_serial, rng)
    else:
        target = mark_unlabeled(contest.labels[rows], strata >= 0, np.nan)
        splits = split_labeled_rows(cv, contest.X, target, np.nan, groups)
    if len(splits) < 2:
        raise ValueError(
            f"cv gives {len(splits)} split with labelled test rows, and an interval needs at "
            "least 2. Pass more splits, or cv=None."
        )
    if groups is not None and len(np.unique(groups[rows])) == 2:
        contest.notes.append("Two groups cannot give a verdict; it takes at least three.")
    ignores_order = groups is None and _order.splits_interleave(splits, rows)
    if is_serial and (is_default or ignores_order):
        action = "so blocks of rows were held out" if is_default else "which flatters every score"
        contest.notes.append(
            f"Consecutive rows are dependent, and shuffled folds put near copies of the test rows "
            f"in training, {action}. {_order.REMEDY}"
        )
        warn_of(contest.notes[-1])
    seeds = rng.randint(2**31 - 1, size=len(splits))
    return Trial(contest, splits, seeds, scorer, name, confidence, ignores_order, bool(dependence))


def _default_splits(
    strata: Array,
    n_folds: Any,
    classifies: bool,
    scorer: Any,
    groups: MatrixLike,
    in_blocks: bool,
    rng: np.random.RandomState,
) -> list[Split]:
    sizes = np.bincount(strata[strata >= 0], minlength=1)
    if classifies and sizes.max() < 2:
        raise ValueError(
            "Every class has one labelled row, so none can be held out for testing. Label at least "
            "two rows a class, call compare_on_disagreements, or pass fully labelled data with "
            "n_labels=1."
        )
    # A class's only label cannot be predicted once it is held out, so it always trains.
    testable = np.where(np.isin(strata, np.flatnonzero(sizes > 1)), strata, -1)
    n_repeats = 1
    if n_folds is None:
        if not classifies:
            supported = sizes[0] // 2  # R2 needs two test rows
        elif weighs_rows_alike(scorer):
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
