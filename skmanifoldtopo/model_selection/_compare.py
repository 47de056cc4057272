"""Cross-validate a model and its raw-metric baseline on the same splits."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.utils import check_random_state, get_tags, indexable

from .._utils import (
    Array,
    MatrixLike,
    check_int,
    check_real,
    encode_classes,
    is_auto,
    joblib_map,
    split_labels,
)
from ._baseline import raw_baseline
from ._indexing import select_columns, select_rows
from ._metrics import quick_scorer
from ._results import Comparison, LabelCurve, SplitDesign, summarize
from ._split import LabeledKFold, OnLabeledRows, Split
from ._unlabeled import declared_marker, mark_unlabeled, marker_of, with_labeled_folds

_N_FOLDS, _N_REPEATS = 5, 3
_SHARES_OF_ROWS = ("accuracy", "balanced_accuracy", "f1", "jaccard", "precision", "recall")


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
    baseline : estimator, default=None
        By default :func:`~skmanifoldtopo.model_selection.raw_baseline` derives it.
    cv : int, splitter or iterable of splits, default=None
        By default 5 shuffled folds, drawn 3 times, and fewer folds for smaller classes. A class
        with one label then always trains. A splitter is applied to the labelled rows.
    scoring : str or callable, default=None
        One score, higher being better. By default accuracy, or R2 for a regressor.
    unlabeled : object, default="auto"
        The value of ``y`` that marks unlabelled rows. "auto" takes the marker of the estimator,
        the baseline or ``cv``, and otherwise NaN, None and NA.
    n_labels : int, default=None
        Hide all but this many labels in each training set: so many a class for a classifier, so
        many in all for a regressor. It shows how the two would do with few labels.
    groups : array-like of shape (n_samples,), default=None
        Rows of one group are never on both sides of a default split.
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
    trial = _set_up(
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
    trial = _set_up(
        estimator, X, y, baseline, cv, scoring, unlabeled, groups, confidence, random_state
    )
    per_class = is_classifier(estimator)
    if n_labels is None:
        most = trial.most_labels()
        n_labels = (
            np.rint(np.geomspace(min(1 if per_class else 5, most), most, 5)).astype(int).tolist()
        )
    if np.ndim(n_labels) != 1 or not len(n_labels):
        raise ValueError(f"n_labels must list counts, such as [1, 3, 10]; got {n_labels!r}.")
    counts = sorted({check_int(count, "Each of n_labels") for count in n_labels})
    return LabelCurve(np.array(counts), per_class, trial.compare(counts, n_jobs, verbose))


@dataclass
class _Trial:
    """Two models, their data and their splits."""

    models: tuple[Any, Any]
    X: MatrixLike
    labels: Array  # one for each row; meaningless where the row is unlabelled
    strata: Array  # class index, 0 for a regression target, or -1 where unlabelled
    splits: list[Split]
    seeds: Array
    scorer: Any
    scoring: str
    design: SplitDesign

    def most_labels(self) -> int:
        """Return the size of the largest class that every training set can supply."""
        return min(np.bincount(self.strata[train] + 1)[1:].max() for train, _ in self.splits)

    def compare(
        self, counts: Sequence[int | None], n_jobs: int | None, verbose: int
    ) -> tuple[Comparison, ...]:
        n_splits = len(self.splits)
        tasks = [(n, model, i) for n in counts for model in self.models for i in range(n_splits)]
        results = joblib_map(
            self._fit_and_score, tasks, n_jobs=n_jobs, verbose=verbose, description="Fits"
        )
        table = np.reshape(results, (len(counts), 2, n_splits, 2))
        if not np.isfinite(table).all():
            raise ValueError(
                f"The score {self.scoring!r} is undefined on some test set; the smallest has "
                f"{min(len(test) for _, test in self.splits)} labelled rows. Use fewer folds, or a "
                'score of single rows such as "accuracy" or "neg_mean_absolute_error".'
            )
        return tuple(
            summarize(one[..., 0], one[..., 1], self.design, self.models, self.scoring)
            for one in table
        )

    def _fit_and_score(self, task: tuple[int | None, Any, int]) -> tuple[float, float]:
        count, model, split = task
        train, test = self.splits[split]
        labeled = _keep_labels(self.strata[train], count, self.seeds[split])
        labels, marker = self.labels[train[labeled]], marker_of(model)
        if marker is None or labeled.all():
            model, train, target = clone(model), train[labeled], labels
        else:
            model = with_labeled_folds(model, marker, labels)
            target = mark_unlabeled(labels, labeled, marker)
        X_train, X_test = select_rows(self.X, train), select_rows(self.X, test)
        if get_tags(model).input_tags.pairwise:
            X_train, X_test = (select_columns(part, train) for part in (X_train, X_test))
        start = time.perf_counter()
        model.fit(X_train, target)
        seconds = time.perf_counter() - start
        return self.scorer(model, X_test, self.labels[test]), seconds


def _keep_labels(strata: Array, count: int | None, seed: int) -> Array:
    """Return the mask of ``count`` random labelled rows of each stratum, or of all of them."""
    if count is None:
        return strata >= 0
    order = np.random.default_rng(seed).permutation(len(strata))
    keep = np.zeros(len(strata), dtype=bool)
    for stratum in range(strata.max() + 1):
        keep[order[strata[order] == stratum][:count]] = True
    return keep


def _set_up(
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
) -> _Trial:
    confidence = check_real(confidence, "confidence", above=0, below=1)
    classifies = _classifies(estimator, "estimator")
    if baseline is None:
        baseline = raw_baseline(estimator, X)
    if _classifies(baseline, "baseline") != classifies:
        raise ValueError(
            f"estimator and baseline must both classify or both regress; got {estimator!r} and "
            f"{baseline!r}."
        )
    if scoring is None:
        scoring = "accuracy" if classifies else "r2"
    if not (isinstance(scoring, str) or callable(scoring)):
        raise ValueError(f"scoring must be one name or one scorer; got {scoring!r}.")
    name = scoring if isinstance(scoring, str) else getattr(scoring, "__name__", repr(scoring))

    X, y, groups = indexable(X, y, groups)
    marker = declared_marker(estimator, baseline, cv) if is_auto(unlabeled) else unlabeled
    labels, strata = _read_target(y, marker, classifies)
    rng = check_random_state(random_state)
    if cv is None or isinstance(cv, Integral):
        splits = _default_splits(strata, cv, classifies, name, groups, rng)
    else:
        labeled = strata >= 0
        target = mark_unlabeled(labels[labeled], labeled, np.nan)
        splits = list(OnLabeledRows(cv, np.nan).split(X, target, groups))
        splits = [(train, test) for train, test in splits if len(test)]
    if len(splits) < 2:
        raise ValueError(
            f"cv gives {len(splits)} split with labelled test rows, and an interval needs at "
            "least 2. Pass more splits, or cv=None."
        )
    n_test = sum(len(test) for _, test in splits)
    n_train = sum(np.count_nonzero(strata[train] >= 0) for train, _ in splits)
    # Our repeats only steady the estimate. Counted as evidence they gave up to 9% false verdicts.
    n_independent = len(splits) // (_N_REPEATS if cv is None else 1)
    design = SplitDesign(
        variance_factor=1 / n_independent + n_test / n_train,
        n_tested=int(np.count_nonzero(np.bincount(np.concatenate([test for _, test in splits])))),
        counts_rows=isinstance(scoring, str) and scoring.startswith(_SHARES_OF_ROWS),
        confidence=confidence,
    )
    seeds = rng.randint(2**31 - 1, size=len(splits))
    scorer = quick_scorer(scoring)
    models = clone(estimator), clone(baseline)
    return _Trial(models, X, labels, strata, splits, seeds, scorer, name, design)


def _classifies(model: Any, name: str) -> bool:
    is_instance = hasattr(model, "__sklearn_tags__") and not isinstance(model, type)
    if not (is_instance and (is_classifier(model) or is_regressor(model))):
        raise ValueError(
            f"{name} must be a classifier or a regressor; got {model!r}. Put a transformer in a "
            "Pipeline or in ManifoldThenClassify."
        )
    return is_classifier(model)


def _read_target(y: MatrixLike, marker: Any, classifies: bool) -> tuple[Array, Array]:
    if classifies:
        labeled, classes, codes = encode_classes(y, marker)
        known = classes[codes]
        if len(classes) < 2:
            raise ValueError(
                f"y has only the class {classes.tolist()[0]!r} (unlabeled={marker!r}). Label "
                "another class, or pass unlabeled=None if the marker is one."
            )
    else:
        labeled, known = split_labels(y, np.nan if is_auto(marker) else marker)
        codes = np.zeros(len(known), dtype=int)
    labels, strata = np.zeros(len(labeled), dtype=known.dtype), np.full(len(labeled), -1)
    labels[labeled], strata[labeled] = known, codes
    return labels, strata


def _default_splits(
    strata: Array,
    n_folds: Any,
    classifies: bool,
    scoring: str,
    groups: MatrixLike,
    rng: np.random.RandomState,
) -> list[Split]:
    sizes = np.bincount(strata[strata >= 0], minlength=1)
    if classifies and sizes.max() < 2:
        raise ValueError(
            "Every class has one labelled row, so none can be held out for testing. Label at least "
            "two rows a class, or pass fully labelled data with n_labels=1."
        )
    # A class's only label cannot be predicted once it is held out, so it always trains.
    testable = np.where(np.isin(strata, np.flatnonzero(sizes > 1)), strata, -1)
    n_repeats = 1
    if n_folds is None:
        if not classifies:
            supported = sizes[0] // 2  # R2 needs two test rows
        elif scoring == "accuracy":
            supported = sizes.max()
        else:
            supported = sizes[sizes > 1].min()  # other scores need every class in every fold
        if groups is not None:
            supported = min(supported, len(np.unique(np.asarray(groups)[testable >= 0])))
        n_folds, n_repeats = int(np.clip(supported, 2, _N_FOLDS)), _N_REPEATS
    stratify = bool(np.count_nonzero(sizes > 1) > 1)
    folds = LabeledKFold(
        check_int(n_folds, "cv", at_least=2),
        n_repeats=n_repeats,
        stratify=stratify,
        random_state=rng,
    )
    return list(folds.split(testable, testable, groups))
