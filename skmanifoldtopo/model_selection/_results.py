"""Paired scores, their verdict, and their tables."""

import math
import textwrap
from dataclasses import dataclass, replace
from functools import partial
from html import escape
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline

from .._utils import TIE, Array
from ._evidence import Gap, Interval, SplitDesign, gap_to_best

Layout = tuple[str, list[list[str]], list[str]]


class Table:
    """A result that prints as a title, a table and remarks, in a terminal or a notebook."""

    def _layout(self) -> Layout:
        raise NotImplementedError

    def __repr__(self) -> str:
        title, rows, remarks = self._layout()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
            for row in rows
        ]
        wrapped = [textwrap.fill(remark, 100, subsequent_indent="  ") for remark in remarks]
        return "\n".join([title, *lines, *wrapped])

    def _repr_html_(self) -> str:
        def line(cells: list[str], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        title, rows, remarks = self._layout()
        body = "".join(line(row, "td") for row in rows[1:])
        return (
            f"<div><p><strong>{escape(title)}</strong></p>"
            f"<table><thead>{line(rows[0], 'th')}</thead><tbody>{body}</tbody></table>"
            + "".join(f"<p>{escape(remark)}</p>" for remark in remarks)
            + "</div>"
        )


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Table):
    """The result of :func:`~skmanifoldtopo.compare_to_baseline`; prints as a table.

    With several baselines the attributes describe the one that scores highest, and the interval,
    p-value and verdict are those of the lead over the best.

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
    conclusion : str
        The verdict in words: what it rules out and, if it is open, how to settle it.
    headline : str
        The same in a few words, as for the title of a plot.
    notes : tuple of str
        What else bears on the verdict, such as dependent rows or wild cells.
    baselines : dict of Comparison
        The comparison with each baseline alone, by its name. Their own ``baselines`` are empty.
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
    notes: tuple[str, ...]
    baselines: dict[str, "Comparison"]
    _in_points: bool
    _can_query: bool

    @property
    def headline(self) -> str:
        """The verdict and its size in a few words, as for the title of a plot."""
        return headline(self, self._in_points)

    @property
    def conclusion(self) -> str:
        """The verdict in words."""
        advice = "More labelled rows narrow this: four times as many halve it."
        if self._can_query:
            advice = "To settle it, label the rows that compare_on_disagreements names."
        return conclude(self, self._in_points, advice)

    def _layout(self) -> Layout:
        title = (
            f"Verdict: {self.verdict} (p = {self.pvalue:.2g}; {len(self.scores)} paired splits, "
            f"{self.n_tested:,} rows tested)"
        )
        rows = [
            ["", self.scoring, "fit (s)", *gap_headings(self.confidence)],
            ["model", _number(self.scores.mean()), f"{self.fit_times.mean():.2g}", "", "", ""],
        ]
        for name, one in (self.baselines or {"baseline": self}).items():
            seconds = f"{one.baseline_fit_times.mean():.2g}"
            rows.append([name, _number(one.baseline_scores.mean()), seconds, *gap_cells(one)])
        return title, rows, [self.conclusion, *self.notes, *_name_models(self)]


def summarize(
    scores: Array,
    times: Array,
    design: SplitDesign,
    baselines: dict[str, Any],
    inflations: list[float],
    **shared: Any,
) -> Comparison:
    """Test the first row of scores, the model's, against each of the others."""
    confidence = shared["confidence"]
    is_share = is_classifier(shared["estimator"]) and scores.min() >= 0 and scores.max() <= 1
    intervals = [design.mean_test(row, confidence).interval for row in scores]
    if is_share:
        intervals = [(max(low, 0.0), min(high, 1.0)) for low, high in intervals]
    tests, pairs = [], {}
    for row, (name, baseline) in enumerate(baselines.items(), start=1):
        differences = scores[0] - scores[row]
        differences[np.abs(differences) <= TIE * np.abs(scores[[0, row]]).max(axis=0)] = 0
        tests.append(partial(design.difference_test, differences, inflations[row - 1]))
        gap = tests[-1](confidence)
        pairs[name] = Comparison(
            scores=scores[0],
            baseline_scores=scores[row],
            **gap._asdict(),
            verdict=gap.verdict,
            score_interval=intervals[0],
            baseline_interval=intervals[row],
            fit_times=times[0],
            baseline_fit_times=times[row],
            baseline=baseline,
            n_tested=design.n_tested,
            baselines={},
            _in_points=bool(is_share),
            **shared,
        )
    gap = gap_to_best(tests, confidence)
    strongest = min(pairs.values(), key=lambda pair: pair.difference)
    return replace(strongest, **gap._asdict(), verdict=gap.verdict, baselines=pairs)


@dataclass(frozen=True, repr=False, eq=False)
class LabelCurve(Table):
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

    def _layout(self) -> Layout:
        first = self.comparisons[0]
        counted = "labels a class" if self.per_class else "labels"
        rows = [[counted, "model", *first.baselines, *gap_headings(first.confidence)]]
        for count, one in zip(self.n_labels, self.comparisons, strict=True):
            scores = [one.scores, *(pair.baseline_scores for pair in one.baselines.values())]
            rows.append([str(count), *(_number(row.mean()) for row in scores), *gap_cells(one)])
        notes = dict.fromkeys(note for one in self.comparisons for note in one.notes)
        title = f"Mean {first.scoring} over {len(first.scores)} splits"
        return title, rows, [*notes, *_name_models(first)]


def headline(gap: Gap | Comparison, in_points: bool) -> str:
    """Give a verdict and its size in a few words."""
    if gap.interval == (0, 0):
        return "inconclusive: the same scores"
    if gap.verdict == "inconclusive":
        return f"inconclusive: any gain is under {_bound(gap.interval[1], in_points)}"
    scale, style, unit = (100, ".1f", " points") if in_points else (1, ".3g", "")
    size, *ends = (abs(scale * value) for value in (gap.difference, *gap.interval))
    return f"{gap.verdict} by {size:{style}}{unit} ({min(ends):{style}} to {max(ends):{style}})"


def conclude(gap: Gap | Comparison, in_points: bool, advice: str) -> str:
    """Say in a sentence what a result shows or rules out, and how to settle one that is open."""
    if gap.verdict != "inconclusive":
        return f"The model is {headline(gap, in_points)}."
    if gap.interval == (0, 0):
        return "The two scored exactly the same on every split."
    loss, gain = (_bound(abs(end), in_points) for end in gap.interval)
    is_settled = max(map(abs, gap.interval)) <= (0.01 if in_points else 0)
    return f"Any gain is under {gain}, and any loss under {loss}." + f" {advice}" * (not is_settled)


def _bound(value: float, in_points: bool) -> str:
    """Round upwards, so that what is ruled out stays ruled out."""
    if in_points:
        return f"{math.ceil(1000 * value) / 10:.1f} points"
    step = 10.0 ** (math.floor(math.log10(value or 1)) - 1)
    return f"{math.ceil(value / step) * step:.2g}"


def gap_headings(confidence: float) -> list[str]:
    """Return the headings of :func:`gap_cells`."""
    return ["model's lead", f"{100 * confidence:g}% interval", "verdict"]


def gap_cells(gap: Gap | Comparison) -> list[str]:
    """Return a difference, its interval and its verdict as text."""
    difference, low, high = (_number(value, "+") for value in (gap.difference, *gap.interval))
    return [difference, f"{low} to {high}", gap.verdict]


def _number(value: float, sign: str = "") -> str:
    style = ".3f" if value == 0 or 5e-4 <= abs(value) < 1e4 else ".2e"
    return format(value, sign + style)


def _name_models(comparison: Comparison) -> list[str]:
    pairs = comparison.baselines or {"baseline": comparison}
    models = [("model", comparison.estimator), *((name, pairs[name].baseline) for name in pairs)]
    return [f"{name}: {_describe(model)}" for name, model in models]


def _describe(model: Any) -> str:
    """Name a model in one line, by its steps if it is a Pipeline."""
    if isinstance(model, Pipeline):
        return " > ".join(_describe(step) for _, step in model.steps)
    text = " ".join(repr(model).split())
    if len(text) <= 100:
        return text
    inner = _describe(model.estimator) if hasattr(model, "estimator") else "..."
    return f"{type(model).__name__}({inner})"
