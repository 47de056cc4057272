"""Paired scores, the test of their difference, and their tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from .._utils import TIE, Array

Interval = tuple[float, float]


@dataclass(frozen=True)
class SplitDesign:
    """What the test needs to know about the splits behind the scores."""

    variance_factor: float  # turns the variance between splits into that of their mean
    n_tested: int  # distinct rows
    counts_rows: bool  # whether the score is a share of right answers
    confidence: float

    def mean_test(self, values: Array) -> tuple[Interval, float]:
        """Return the interval of the mean over splits, and the p-value against a mean of 0."""
        mean = float(values.mean())
        unit = float(np.abs(values).max()) or 1.0  # squares of raw errors may overflow
        error = unit * np.std(values / unit, ddof=1) * np.sqrt(self.variance_factor)
        # Repeating the folds of a handful of rows adds no evidence.
        degrees = max(min(len(values), self.n_tested) - 1, 1)
        margin = float(error * stdtrit(degrees, (1 + self.confidence) / 2))
        pvalue = 2 * stdtr(degrees, -abs(mean) / error) if error else mean == 0
        return (mean - margin, mean + margin), float(pvalue)

    def difference_test(self, differences: Array) -> tuple[Interval, float]:
        """Do as ``mean_test``, but never be surer than the number of rows won allows."""
        (low, high), pvalue = self.mean_test(differences)
        if not self.counts_rows:
            return (low, high), pvalue
        # Small folds can agree by chance and show no variance. McNemar's test, in the best case
        # that no row was lost, bounds the evidence.
        mean = float(differences.mean())
        rows_won = abs(mean) * self.n_tested
        margin = float(ndtri((1 + self.confidence) / 2) * np.sqrt(rows_won) + 1) / self.n_tested
        bound = float(2 * ndtr((1 - rows_won) / np.sqrt(rows_won))) if rows_won > 1 else 1.0
        return (min(low, mean - margin), max(high, mean + margin)), max(pvalue, bound)


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """The result of :func:`~skmanifoldtopo.compare_to_baseline`; prints as a table.

    Attributes
    ----------
    scores, baseline_scores : ndarray of shape (n_splits,)
        Scores on the same test rows; higher is better.
    difference : float
        The mean of ``scores - baseline_scores``.
    interval : tuple of float
        The confidence interval of the difference.
    pvalue : float
        Two-sided, against no difference.
    verdict : {"better", "worse", "inconclusive"}
        "inconclusive" when the interval holds 0. That does not show the two to be equal.
    score_interval, baseline_interval : tuple of float
        Confidence intervals of the two mean scores.
    fit_times, baseline_fit_times : ndarray of shape (n_splits,)
        Seconds spent in ``fit``.
    estimator, baseline : estimator
        The two models, unfitted.
    scoring : str
        The name of the score.
    confidence : float
        The level of the intervals.
    n_tested : int
        The number of distinct rows tested.
    """

    scores: Array
    baseline_scores: Array
    difference: float
    interval: Interval
    pvalue: float
    verdict: str
    score_interval: Interval
    baseline_interval: Interval
    fit_times: Array
    baseline_fit_times: Array
    estimator: Any
    baseline: Any
    scoring: str
    confidence: float
    n_tested: int

    def _layout(self) -> tuple[str, list[list[str]], list[str]]:
        title = (
            f"Verdict: {self.verdict} (p = {self.pvalue:.2g}; {len(self.scores)} paired splits, "
            f"{self.n_tested:,} rows tested)"
        )
        rows = [["", self.scoring, _interval_heading(self), "fit (s)"]]
        for name, scores, interval, times in (
            ("model", self.scores, self.score_interval, self.fit_times),
            ("baseline", self.baseline_scores, self.baseline_interval, self.baseline_fit_times),
        ):
            rows.append([name, _number(scores.mean()), _range(interval), f"{times.mean():.2g}"])
        rows.append(["difference", _number(self.difference, "+"), _range(self.interval, "+"), ""])
        return title, rows, _name_models(self)

    def __repr__(self) -> str:
        return _as_text(*self._layout())

    def _repr_html_(self) -> str:
        return _as_html(*self._layout())


def summarize(
    scores: Array, times: Array, design: SplitDesign, models: Sequence[Any], scoring: str
) -> Comparison:
    """Test two rows of scores, the model's and the baseline's, against each other."""
    differences = scores[0] - scores[1]
    differences[np.abs(differences) <= TIE * np.abs(scores).max(axis=0)] = 0
    interval, pvalue = design.difference_test(differences)
    own_intervals = [design.mean_test(row)[0] for row in scores]
    if design.counts_rows:
        own_intervals = [(max(low, 0.0), min(high, 1.0)) for low, high in own_intervals]
    return Comparison(
        scores=scores[0],
        baseline_scores=scores[1],
        difference=float(differences.mean()),
        interval=interval,
        pvalue=pvalue,
        verdict="better" if interval[0] > 0 else "worse" if interval[1] < 0 else "inconclusive",
        score_interval=own_intervals[0],
        baseline_interval=own_intervals[1],
        fit_times=times[0],
        baseline_fit_times=times[1],
        estimator=models[0],
        baseline=models[1],
        scoring=scoring,
        confidence=design.confidence,
        n_tested=design.n_tested,
    )


@dataclass(frozen=True, repr=False, eq=False)
class LabelCurve:
    """The result of :func:`~skmanifoldtopo.model_selection.label_curve`; prints as a table.

    Attributes
    ----------
    n_labels : ndarray of shape (n_counts,)
        The numbers of labels kept in training, ascending.
    per_class : bool
        Whether they count the labels of each class, or all labels.
    comparisons : tuple of Comparison
        One for each number, with its intervals and verdict.
    """

    n_labels: Array
    per_class: bool
    comparisons: tuple[Comparison, ...]

    @property
    def scores(self) -> Array:
        """The model's scores, of shape (n_counts, n_splits)."""
        return np.array([one.scores for one in self.comparisons])

    @property
    def baseline_scores(self) -> Array:
        """The baseline's scores, of shape (n_counts, n_splits)."""
        return np.array([one.baseline_scores for one in self.comparisons])

    def _layout(self) -> tuple[str, list[list[str]], list[str]]:
        first = self.comparisons[0]
        counted = "labels a class" if self.per_class else "labels"
        rows = [[counted, "model", "baseline", "difference", _interval_heading(first), "verdict"]]
        for count, one in zip(self.n_labels, self.comparisons, strict=True):
            means = [_number(one.scores.mean()), _number(one.baseline_scores.mean())]
            gain = [_number(one.difference, "+"), _range(one.interval, "+")]
            rows.append([str(count), *means, *gain, one.verdict])
        return f"Mean {first.scoring} over {len(first.scores)} splits", rows, _name_models(first)

    def __repr__(self) -> str:
        return _as_text(*self._layout())

    def _repr_html_(self) -> str:
        return _as_html(*self._layout())


def _number(value: float, sign: str = "") -> str:
    style = ".3f" if value == 0 or 5e-4 <= abs(value) < 1e4 else ".2e"
    return format(value, sign + style)


def _range(interval: Interval, sign: str = "") -> str:
    return f"{_number(interval[0], sign)} to {_number(interval[1], sign)}"


def _interval_heading(comparison: Comparison) -> str:
    return f"{100 * comparison.confidence:g}% interval"


def _name_models(comparison: Comparison) -> list[str]:
    models = {"model": comparison.estimator, "baseline": comparison.baseline}
    return [f"{role}: {' '.join(repr(model).split())}" for role, model in models.items()]


def _as_text(title: str, rows: list[list[str]], notes: list[str]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in rows
    ]
    return "\n".join([title, *lines, *notes])


def _as_html(title: str, rows: list[list[str]], notes: list[str]) -> str:
    def line(cells: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(line(row, "td") for row in rows[1:])
    return (
        f"<div><p><strong>{escape(title)}</strong></p>"
        f"<table><thead>{line(rows[0], 'th')}</thead><tbody>{body}</tbody></table>"
        + "".join(f"<p><code>{escape(note)}</code></p>" for note in notes)
        + "</div>"
    )
