"""How each kind of estimator wants to be told that a row has no label."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.semi_supervised import LabelPropagation, LabelSpreading, SelfTrainingClassifier

from .._utils import Array, is_auto
from ._scoring import labeled_scorer
from ._split import LabeledKFold, OnLabeledRows


def is_search(estimator: Any) -> bool:
    """Tell scikit-learn's searches, and those that follow them, from other estimators."""
    return all(hasattr(estimator, name) for name in ("estimator", "cv", "refit", "scoring"))


def marker_of(estimator: Any) -> Any:
    """Return the marker that ``fit`` understands, "auto" for NaN, or None if it knows none."""
    if is_search(estimator):
        return marker_of(estimator.estimator)
    if isinstance(estimator, Pipeline):
        return marker_of(estimator.steps[-1][1])
    if isinstance(estimator, LabelPropagation | LabelSpreading | SelfTrainingClassifier):
        return -1
    # Our regressors have no marker to set, and read NaN.
    return getattr(estimator, "unlabeled", "auto" if hasattr(estimator, "raw_baseline") else None)


def declared_marker(estimator: Any, *others: Any) -> Any:
    """Return the first marker that the estimators or splitters were given, or "auto"."""
    for holder in (estimator, *others):
        marker = marker_of(holder)
        if marker is not None and not is_auto(marker):
            return marker
    settings = estimator.get_params()
    names = [name for name in settings if name.rpartition("__")[2] == "unlabeled"]
    return next((settings[name] for name in names if not is_auto(settings[name])), "auto")


def mark_unlabeled(labels: Array, labeled: Array, marker: Any) -> Array:
    """Return a target with ``labels`` where ``labeled`` holds and the marker elsewhere."""
    if labeled.all():
        return labels
    if is_auto(marker):
        marker = np.nan
    is_numeric = labels.dtype.kind in "biuf" and isinstance(marker, Real)
    # NaN would turn whole-number classes into floats.
    keeps_kind = is_numeric and (labels.dtype.kind == "f" or isinstance(marker, Integral))
    dtype = np.result_type(labels.dtype, np.min_scalar_type(marker)) if keeps_kind else object
    target = np.full(len(labeled), marker, dtype=dtype)
    target[labeled] = labels
    return target


def with_labeled_folds(estimator: Any, marker: Any, labels: Array) -> Any:
    """Return a clone whose search, if it ends in one, validates on labelled rows only."""
    estimator = search = clone(estimator)
    while isinstance(search, Pipeline):
        search = search.steps[-1][1]
    if not is_search(search):
        return estimator
    marker = np.nan if is_auto(marker) else marker
    if search.cv is None or isinstance(search.cv, Integral):
        n_folds = int(search.cv or min(5, len(labels)))
        search.cv = LabeledKFold(n_folds, unlabeled=marker, stratify=is_classifier(search))
    else:
        search.cv = OnLabeledRows(search.cv, marker)
    search.scoring = labeled_scorer(search.scoring, unlabeled=marker)
    return estimator
