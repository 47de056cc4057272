"""How each kind of estimator wants to be told that a row has no label."""

from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin, clone, is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.semi_supervised import LabelPropagation, LabelSpreading, SelfTrainingClassifier
from sklearn.utils import _safe_indexing

from .._utils import Array, Estimator, MatrixLike, is_auto, is_ours, split_labels
from ._scoring import labeled_scorer
from ._split import LabeledKFold, split_labeled_rows
from ._wrappers import Recoded, Rewritten, is_estimator, is_search, parts_of

_READ_MINUS_ONE = LabelPropagation | LabelSpreading | SelfTrainingClassifier


def takes_unlabeled(model: Any) -> bool:
    """Tell whether ``fit`` can be given rows without a label."""
    if isinstance(model, FrozenEstimator):
        return False
    if is_search(model) or isinstance(model, Rewritten):
        return takes_unlabeled(model.estimator)
    if isinstance(model, Pipeline):
        return takes_unlabeled(model.steps[-1][1])
    # Our regressors have no marker to set, and read NaN.
    is_learner = hasattr(model, "unlabeled") or hasattr(model, "raw_baseline")
    return is_learner or isinstance(model, _READ_MINUS_ONE)


def denial_notes(name: str, model: Any) -> list[str]:
    """Say so if some part could use the unlabelled rows, but the whole cannot take them."""
    denied = [part for part in parts_of(model) if takes_unlabeled(part) or is_ours(part)]
    denied = [part for part in denied if not isinstance(part, Rewritten | Pipeline)]
    if takes_unlabeled(model) or not denied:
        return []
    return [
        f"{name} was fitted on the labelled rows only: {type(model).__name__} cannot pass "
        f"unlabelled rows on to its {type(denied[0]).__name__}. To use them, end the model in "
        "ManifoldThenClassify(manifold, classifier) and put the rest inside it."
    ]


def declared_marker(y: MatrixLike, models: list[Any], cv: Any) -> Any:
    """Return the first marker that the models or the splitter were given, or "auto"."""
    parts = list(parts_of(models))
    for holder in (*parts, cv):
        if not is_auto(marker := getattr(holder, "unlabeled", "auto")):
            return marker
    if any(isinstance(part, _READ_MINUS_ONE) for part in parts):
        values = set(split_labels(y, np.nan)[1].tolist())
        if values & {-1, "-1"} and values not in ({-1, 1}, {"-1", "1"}):
            return -1
    return "auto"


def mark_unlabeled(labels: Array, labeled: Array, marker: float) -> Array:
    """Return a target with ``labels`` where ``labeled`` holds, and -1 or NaN elsewhere."""
    if labeled.all():
        return labels
    # NaN would turn whole-number classes into floats.
    keeps_kind = labels.dtype.kind == "f" or marker == -1
    target = np.full(
        len(labeled), marker, np.result_type(labels, np.int8) if keeps_kind else object
    )
    target[labeled] = labels
    return target


def prepare(model: Any, X: MatrixLike, y: Array, marker: Any, groups: MatrixLike = None) -> Any:
    """Change an unfitted clone so that all its parts respect the marker and the groups."""
    labeled, labels = split_labels(y, marker)
    if isinstance(model, FrozenEstimator):
        return model
    if isinstance(model, Rewritten):
        return Rewritten(model.estimator, (*model.rewrites, partial(prepare, marker=marker)))
    if isinstance(model, _READ_MINUS_ONE):
        return model if marker == -1 else Recoded(model)
    if isinstance(model, Pipeline):
        *head, (name, last) = model.steps
        if not labeled.all():
            head = [(key, _Step(one, marker) if is_estimator(one) else one) for key, one in head]
        return model.set_params(steps=[*head, (name, prepare(last, X, y, marker, groups))])
    if hasattr(model, "unlabeled"):
        model.set_params(unlabeled=None if labeled.all() else marker)
    if is_ours(model) and is_estimator(getattr(model, "classifier", None)):
        kept = None if groups is None else groups[labeled]
        model.classifier = prepare(model.classifier, labels, labels, np.nan, kept)
    if hasattr(model, "cv") and (groups is not None or not labeled.all()):
        model.cv = _inner_folds(model, y, marker, groups)
    if is_search(model) and takes_unlabeled(model):
        model.estimator = prepare(Rewritten(model.estimator), X, y, marker)
        if not labeled.all():
            model.scoring = labeled_scorer(model.scoring, unlabeled=marker)
    return model


def _inner_folds(model: Any, y: Array, marker: Any, groups: MatrixLike) -> Any:
    """List a model's own folds, since few wrappers would hand the groups to a splitter."""
    if hasattr(model.cv, "split"):
        return split_labeled_rows(model.cv, y, y, marker, groups)
    if not (isinstance(model.cv, Integral) or (model.cv is None and is_search(model))):
        return model.cv
    labeled = split_labels(y, marker)[0]
    n_units = labeled.sum() if groups is None else len(np.unique(groups[labeled]))
    n_folds = max(min(int(model.cv or 5), int(n_units)), 2)
    folds = LabeledKFold(n_folds, unlabeled=marker, stratify=is_classifier(model))
    return list(folds.split(y, y, groups))


class _Step(TransformerMixin, Estimator):
    """A Pipeline's transformer, fitted on the labelled rows if it needs ``y``, and else on all."""

    def __init__(self, step: Any, marker: Any) -> None:
        self.step = step
        self.marker = marker

    def fit_transform(self, X: MatrixLike, y: Array) -> MatrixLike:
        step = self.step_ = clone(self.step)
        if takes_unlabeled(step):
            self.step_ = prepare(step, X, y, self.marker)
            return self.step_.fit_transform(X, y)
        try:
            return make_pipeline(step).fit_transform(X)
        except Exception:  # tags do not tell who needs y: SelectKBest's deny it
            labeled, labels = split_labels(y, self.marker)
            return step.fit(_safe_indexing(X, np.flatnonzero(labeled)), labels).transform(X)

    def fit(self, X: MatrixLike, y: Array) -> Self:
        self.fit_transform(X, y)
        return self

    def transform(self, X: MatrixLike) -> MatrixLike:
        return self.step_.transform(X)
