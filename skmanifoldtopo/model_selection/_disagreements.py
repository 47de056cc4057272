"""Settle a comparison by labelling rows on which the models disagree."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import betaincinv
from scipy.stats import binomtest
from sklearn.utils import check_random_state

from .._utils import Array, MatrixLike, check_int, check_real, is_auto, joblib_map, split_labels
from ._contest import Contest
from ._evidence import Gap, Interval, gap_to_best
from ._results import Layout, Table, conclude, gap_cells, gap_headings


@dataclass(frozen=True, repr=False, eq=False)
class Judgement(Table):
    """The result of :meth:`Disagreements.judge`; prints as a table.

    Attributes
    ----------
    difference : float
        The model's estimated accuracy less that of the best baseline, on all unlabelled rows.
    interval : tuple of float
        Its confidence interval.
    pvalue : float
        Of the exact two-sided sign test.
    verdict : {"better", "worse", "inconclusive"}
        "inconclusive" when the interval holds 0.
    conclusion : str
        The verdict in words: what it rules out and, if it is open, how to settle it.
    notes : tuple of str
        What else bears on the verdict.
    """

    difference: float
    interval: Interval
    pvalue: float
    verdict: str
    conclusion: str
    notes: tuple[str, ...]
    _rows: list[list[str]]

    def _layout(self) -> Layout:
        title = f"Verdict: {self.verdict} (p = {self.pvalue:.2g})"
        return title, self._rows, [self.conclusion, *self.notes]


@dataclass(frozen=True, repr=False, eq=False)
class Disagreements:
    """The result of :func:`~skmanifoldtopo.compare_on_disagreements`: rows to label, then judge.

    Attributes
    ----------
    indices : ndarray of shape (n_rows,)
        Positions in ``X`` of the rows to label, in random order.
    rate : float
        The share of the unlabelled rows on which the models disagree, which bounds the gap.
    predictions : ndarray of shape (n_rows,)
        The model's answers on those rows. Keep them from whoever labels.
    baseline_predictions : dict of ndarray of shape (n_rows,)
        Each baseline's answers, by its name.
    n_unlabeled : int
        The number of unlabelled rows.
    confidence : float
        The level of the interval.
    notes : tuple of str
        What else bears on the verdict.
    """

    indices: Array
    rate: float
    predictions: Array
    baseline_predictions: dict[str, Array]
    n_unlabeled: int
    confidence: float
    notes: tuple[str, ...]
    _classes: Array
    _marker: Any

    def judge(self, labels: MatrixLike) -> Judgement:
        """Give the verdict on the true classes of the rows.

        Parameters
        ----------
        labels : array-like of shape (n_rows,)
            The class of each of ``indices``, in that order. Rows left unlabelled are skipped,
            which is fair if you stop early, but not if you skip the hard ones.

        Returns
        -------
        judgement : Judgement
            The gap in accuracy, its interval and p-value, and the verdict.
        """
        known, truth = split_labels(labels, np.nan if is_auto(self._marker) else self._marker)
        if len(known) != len(self.indices):
            raise ValueError(
                f"labels must hold the class of each of the {len(self.indices)} rows in indices, "
                f"in that order; got {len(known)} values."
            )
        if len(known) and not set(truth.tolist()) & set(self._classes.tolist()):
            raise ValueError(
                f"labels holds none of the classes {self._classes[:5].tolist()}; got "
                f"{truth[:5].tolist()}. Write them as they are in y."
            )
        is_right = self.predictions[known] == truth
        rows, tests = [["", "rows won", "rows lost", *gap_headings(self.confidence)]], []
        for name, answers in self.baseline_predictions.items():
            is_wrong = answers[known] != truth
            won, lost = int((is_right & is_wrong).sum()), int((~is_right & ~is_wrong).sum())
            tests.append(partial(self._sign_test, won, lost, len(truth)))
            rows.append([name, str(won), str(lost), *gap_cells(tests[-1](self.confidence))])
        gap = gap_to_best(tests, self.confidence)
        advice = "To narrow this, ask for more rows: four times as many halve it."
        if len(truth) == round(self.rate * self.n_unlabeled):
            advice = "Every disagreement has been judged, so only new rows can narrow this."
        return Judgement(*gap, gap.verdict, conclude(gap, True, advice), self.notes, rows)

    def _sign_test(self, won: int, lost: int, n_judged: int, confidence: float) -> Gap:
        """Bound the gap as a product: rate x share that one side got right x margin among those."""

        def share(count: int, total: int) -> Array:
            tail = (1 - confidence) / 2  # Clopper and Pearson's exact bounds
            low = betaincinv(count, total - count + 1, tail) if count else 0.0
            high = betaincinv(count + 1, total - count, 1 - tail) if count < total else 1.0
            return np.array([low, high])

        rate = share(round(self.rate * self.n_unlabeled), self.n_unlabeled)
        corners = np.outer(rate * share(won + lost, n_judged), 2 * share(won, won + lost) - 1)
        pvalue = float(binomtest(won, won + lost).pvalue) if won + lost else 1.0
        difference = self.rate * (won - lost) / max(n_judged, 1)
        return Gap(difference, (float(corners.min()), float(corners.max())), pvalue)

    def __repr__(self) -> str:
        summary = (
            f"The models disagree on {self.rate:.1%} of {self.n_unlabeled:,} unlabelled rows. "
            f"Label the {len(self.indices)} in .indices, and pass their classes to .judge."
        )
        return "\n".join([summary, *self.notes])


def compare_on_disagreements(
    estimator: Any,
    X: MatrixLike,
    y: MatrixLike,
    *,
    baseline: Any = None,
    n_queries: int = 50,
    unlabeled: Any = "auto",
    confidence: float = 0.95,
    n_jobs: int | None = None,
    verbose: int = 0,
    random_state: Any = 0,
) -> Disagreements:
    """Name the unlabelled rows whose labels best tell whether a classifier beats its baseline.

    Two fitted classifiers differ in accuracy only where they disagree, so a label anywhere else
    is wasted. Both are fitted once, on all the labels, and rows are drawn at random from their
    disagreements (compare Sawade, Landwehr and Scheffer, 2012). The verdict is about these two
    fits, on rows like the unlabelled ones.

    Parameters
    ----------
    estimator : classifier
        It is cloned, and may be a Pipeline or a search.
    X : array-like of length n_samples
        Whatever the estimator takes.
    y : array-like of shape (n_samples,)
        Classes, with the unlabelled rows marked. One label a class is enough.
    baseline : estimator, dict of estimators or "common", default=None
        As in :func:`compare_to_baseline`. Several baselines share the queries, so ask for more.
    n_queries : int, default=50
        The number of rows to name, or all disagreements if there are fewer.
    unlabeled, confidence, n_jobs, verbose, random_state : object
        As in :func:`compare_to_baseline`. ``random_state`` seeds the draw.

    Returns
    -------
    disagreements : Disagreements
        Label the rows in its ``indices``, and pass their classes to its ``judge``.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_circles
    >>> from skmanifoldtopo import ManifoldThenClassify, compare_on_disagreements
    >>> X, y = make_circles(300, noise=0.03, factor=0.5, random_state=0)
    >>> few = np.where(np.arange(300) < 4, y, np.nan)
    >>> queries = compare_on_disagreements(ManifoldThenClassify(), X, few, n_queries=10)
    >>> queries.judge(y[queries.indices]).verdict
    'better'
    """
    n_queries = check_int(n_queries, "n_queries")
    confidence = check_real(confidence, "confidence", above=0, below=1)
    contest = Contest(estimator, X, y, baseline, unlabeled)
    pool = np.flatnonzero(contest.strata < 0)
    if not (contest.classifies and len(pool)):
        raise ValueError(
            f"compare_on_disagreements needs a classifier and unlabelled rows; got {estimator!r} "
            f"and {len(pool)} such rows. Use compare_to_baseline."
        )

    def predict_pool(model: Any) -> Array:
        fitted, train = contest.fit(model, np.arange(len(contest.strata)), contest.strata >= 0)
        return np.asarray(fitted.predict(contest.rows(model, pool, train)))

    own, *others = joblib_map(
        predict_pool, contest.models, n_jobs=n_jobs, verbose=verbose, description="Fits"
    )
    disputed = np.flatnonzero(np.any([answers != own for answers in others], axis=0))
    drawn = check_random_state(random_state).permutation(disputed)[:n_queries]
    return Disagreements(
        indices=pool[drawn],
        rate=len(disputed) / len(pool),
        predictions=own[drawn],
        baseline_predictions={
            name: answers[drawn] for name, answers in zip(contest.baselines, others, strict=True)
        },
        n_unlabeled=len(pool),
        confidence=confidence,
        notes=(*contest.notes, *contest.denials()),
        _classes=np.unique(contest.labels[contest.strata >= 0]),
        _marker=contest.marker,
    )
