"""Pictures of a model against its baseline."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from ._view import documents_axes

_MODEL, _BASELINE = "tab:blue", "tab:gray"


@documents_axes
def plot_comparison(comparison: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the paired scores of each split, their means and the verdict.

    Parameters
    ----------
    comparison : Comparison
        The result of :func:`~skmanifoldtopo.compare_to_baseline`.
    """
    ax = plt.subplots(layout="constrained")[1] if ax is None else ax
    ax.set_ylabel(comparison.scoring, parse_math=False)
    baselines = comparison.baselines or {"baseline": comparison}
    columns = [
        (one.baseline_scores, one.baseline_interval, _BASELINE) for one in baselines.values()
    ]
    columns.append((comparison.scores, comparison.score_interval, _MODEL))
    places = np.arange(len(columns))
    splits = [scores for scores, _, _ in columns]
    beside = places + np.where(places < places[-1], 0.15, -0.15)
    ax.plot(beside, splits, color="0.7", linewidth=0.8, marker=".", zorder=1)
    for place, (scores, interval, colour) in enumerate(columns):
        ax.vlines(place, *interval, color=colour, linewidth=2)
        ax.plot(place, scores.mean(), "o", color=colour, markersize=8)
    ax.set_xticks(places, [*baselines, "model"], parse_math=False)
    ax.set_xlim(-0.4, places[-1] + 0.4)
    ax.set_title(comparison.headline)
    return ax


@documents_axes
def plot_label_curve(curve: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the mean scores and their intervals against the number of labels.

    Parameters
    ----------
    curve : LabelCurve
        The result of :func:`~skmanifoldtopo.model_selection.label_curve`.
    """
    points = curve.comparisons
    ax = plt.subplots(layout="constrained")[1] if ax is None else ax
    ax.set_ylabel(points[0].scoring, parse_math=False)
    rival = "best baseline" if len(points[0].baselines) > 1 else "baseline"
    lines: list[tuple[str, str, Any, Any]] = [
        ("model", _MODEL, curve.scores, [one.score_interval for one in points]),
        (rival, _BASELINE, curve.baseline_scores, [one.baseline_interval for one in points]),
    ]
    for name, colour, scores, intervals in lines:
        low, high = np.transpose(intervals)
        ax.fill_between(curve.n_labels, low, high, color=colour, alpha=0.2)
        ax.plot(curve.n_labels, scores.mean(axis=1), "o-", color=colour, label=name)
    ax.set_xscale("log")
    ax.set_xticks(curve.n_labels, [str(count) for count in curve.n_labels])
    ax.set_xticks([], minor=True)
    ax.set_xlabel("labels a class" if curve.per_class else "labels")
    ax.legend()
    return ax
