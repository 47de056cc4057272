"""Cross-validate a model and its raw-metric baseline on the same splits."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._utils import MatrixLike, check_int
from ._results import Comparison, LabelCurve
from ._trial import Trial


def compare_to_baseline(
    estimator: Any,
    X: MatrixLike,
    y: MatrixLike,
    *,
    baseline: Any = None,
    cv: Any = None,
    scoring: Any = None,
    unlabeled: Any = "auto",
    n_labels: int | None = None,
    groups: MatrixLike = None,
    confidence: float = 0.95,
    n_jobs: int | None = None,
    verbose: int = 0,
    random_state: Any = 0,
) -> Comparison:
    """Tell whether a model beats the same model on the raw metric.

    Both are cross-validated on the same splits. The differences get a t-test whose variance is
    corrected for overlapping training sets (Nadeau and Bengio, 2003). Unlabelled rows are never
    tested; they are in every training set of a model that can use them.

    Parameters
    ----------
    estimator : classifier or regressor
        It is cloned, and may be a Pipeline or a search.
    X : array-like of length n_samples
        Whatever the estimator takes: a table, distances or a collection of clouds.
    y : array-like of shape (n_samples,)
        Classes or numbers, with any unlabelled rows marked.
    baseline : estimator, dict of estimators or "common", default=None
        By default :func:`~skmanifoldtopo.model_selection.raw_baseline` derives it. "common" is that
        twin, a linear model, nearest neighbours and a random forest. With several, "better" means
        better than each, and "worse" worse than some.
    cv : int, splitter or iterable of splits, default=None
        By default 5 shuffled folds, drawn 3 times, and fewer folds for smaller classes. A class
        with one label then always trains. If consecutive rows are dependent, the folds are blocks
        of rows and a warning says so. A splitter is applied to the labelled rows.
    scoring : str or callable, default=None
        One score, higher being better. By default accuracy, or R2 for a regressor.
    unlabeled : object, default="auto"
        The value of ``y`` that marks unlabelled rows. "auto" takes the marker of the estimator,
        the baseline or ``cv``, and otherwise NaN, None and NA.
    n_labels : int, default=None
        Hide all but this many labels in each training set: so many a class for a classifier, so
        many in all for a regressor. It shows how the two would do with few labels.
    groups : array-like of shape (n_samples,), default=None
        Rows of one group are never on both sides of a default split, or of a model's inner search.
    confidence : float, default=0.95
        The level of the interval, which decides the verdict.
    n_jobs : int, default=None
        Number of fits run at once.
    verbose : int, default=0
        Whether to show a progress bar.
    random_state : int, RandomState or None, default=0
        Seeds the default folds and the choice of labels to keep.

    Returns
    -------
    comparison : Comparison
        The scores, their mean difference, its interval and p-value, and the verdict.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> from skmanifoldtopo import ManifoldThenClassify, compare_to_baseline
    >>> X, y = make_circles(300, noise=0.03, factor=0.5, random_state=0)
    >>> compare_to_baseline(ManifoldThenClassify(), X, y, n_labels=1).verdict
    'better'
    """
    count = None if n_labels is None else check_int(n_labels, "n_labels")
    trial = Trial(
        estimator, X, y, baseline, cv, scoring, unlabeled, groups, confidence, random_state
    )
    return trial.compare([count], n_jobs, verbose)[0]


def label_curve(
    estimator: Any,
    X: MatrixLike,
    y: MatrixLike,
    *,
    n_labels: Sequence[int] | None = None,
    baseline: Any = None,
    cv: Any = None,
    scoring: Any = None,
    unlabeled: Any = "auto",
    groups: MatrixLike = None,
    confidence: float = 0.95,
    n_jobs: int | None = None,
    verbose: int = 0,
    random_state: Any = 0,
) -> LabelCurve:
    """Score a model and its raw-metric baseline against the number of labels.

    Each training set keeps all its rows but only some labels, a larger choice holding the smaller
    ones. Scores are on rows that neither model has seen.

    Parameters
    ----------
    estimator : classifier or regressor
        It is cloned, and may be a Pipeline or a search.
    X : array-like of length n_samples
        Whatever the estimator takes.
    y : array-like of shape (n_samples,)
        Classes or numbers, with any unlabelled rows marked.
    n_labels : sequence of int, default=None
        Labels kept: so many a class for a classifier (a smaller class keeps all), so many in all
        for a regressor. By default five counts in geometric steps, up to all that there are.
    baseline, cv, scoring, unlabeled, groups, confidence, n_jobs, verbose, random_state : object
        As in :func:`~skmanifoldtopo.compare_to_baseline`.

    Returns
    -------
    curve : LabelCurve
        A comparison for each count. :func:`~skmanifoldtopo.plotting.plot_label_curve` draws it.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> from skmanifoldtopo import ManifoldThenClassify
    >>> from skmanifoldtopo.model_selection import label_curve
    >>> X, y = make_circles(300, noise=0.03, factor=0.5, random_state=0)
    >>> curve = label_curve(ManifoldThenClassify(), X, y, n_labels=[1, 100])
    >>> [one.verdict for one in curve.comparisons]
    ['better', 'inconclusive']
    """
    trial = Trial(
        estimator, X, y, baseline, cv, scoring, unlabeled, groups, confidence, random_state
    )
    if n_labels is None:
        most = trial.most_labels()
        fewest = min(1 if trial.classifies else 5, most)
        n_labels = np.rint(np.geomspace(fewest, most, 5)).astype(int).tolist()
    if np.ndim(n_labels) != 1 or not len(n_labels):
        raise ValueError(f"n_labels must list counts, such as [1, 3, 10]; got {n_labels!r}.")
    counts = sorted({check_int(count, "Each of n_labels") for count in n_labels})
    return LabelCurve(np.array(counts), trial.classifies, trial.compare(counts, n_jobs, verbose))
