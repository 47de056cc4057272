"""A model, its baselines and their data: what every kind of comparison starts from."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse
from scipy.stats import rankdata
from sklearn import config_context
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.frozen import FrozenEstimator
from sklearn.utils import _safe_indexing, get_tags, indexable
from sklearn.utils.metadata_routing import get_routing_for_object

from .._utils import Array, MatrixLike, encode_classes, is_auto, split_labels
from ._baseline import common_baselines, raw_baseline
from ._unlabeled import declared_marker, denial_notes, mark_unlabeled, prepare, takes_unlabeled
from ._wild import tame_wild_cells
from ._wrappers import is_search, parts_of


class Contest:
    """Unfitted models, with the baselines that were not given, and the rows on which they meet."""

    def __init__(
        self,
        estimator: Any,
        X: MatrixLike,
        y: MatrixLike,
        baseline: Any,
        unlabeled: Any,
        groups: MatrixLike = None,
        cv: Any = None,
        balanced: bool = False,
    ) -> None:
        self.classifies = _classifies(estimator, "estimator")
        self.estimator = estimator = _seeded(estimator)
        if isinstance(baseline, str) and baseline == "common":
            baseline = common_baselines(estimator, X, balanced)
        elif not isinstance(baseline, Mapping):
            baseline = {"baseline": raw_baseline(estimator, X) if baseline is None else baseline}
        if {_classifies(one, "baseline") for one in baseline.values()} != {self.classifies}:
            raise ValueError(
                f"estimator and baseline must both classify or both regress; got {estimator!r} and "
                f"{list(baseline.values())!r}."
            )
        self.baselines = {str(name): _seeded(one) for name, one in baseline.items()}
        self.models = [estimator, *self.baselines.values()]

        X, y, groups = indexable(X, y, groups)
        self.groups = None if groups is None else np.asarray(groups)
        self.marker = declared_marker(y, self.models, cv) if is_auto(unlabeled) else unlabeled
        self.labels, self.strata, self.levels = _read_target(y, self.marker, self.classifies)
        is_table = get_tags(estimator).input_tags.pairwise
        self.X, self.notes = (X, []) if is_table else tame_wild_cells(X, self.levels)
        if any(isinstance(part, FrozenEstimator) for part in parts_of(self.models)):
            self.notes.append(
                "A frozen step is not refitted: if it has seen these labels, scores are high."
            )

    def denials(self) -> list[str]:
        """Return a note on each model that is kept from unlabelled rows that it could use."""
        names = ["The model", *(f"The baseline {name!r}" for name in self.baselines)]
        pairs = zip(names, self.models, strict=True)
        return [note for name, model in pairs for note in denial_notes(name, model)]

    def fit(self, model: Any, train: Array, labeled: Array) -> tuple[Any, Array]:
        """Fit a clone on some rows, showing the labels in a mask; return it and the rows it got."""
        labels = self.labels[train[labeled]]
        if not takes_unlabeled(model):
            train, labeled = train[labeled], labeled[labeled]
        is_free = is_classifier(model) and labels.dtype.kind in "iuf" and labels.min() >= 0
        marker: Any = -1 if is_free and labels.dtype != np.uint64 else np.nan
        X, y = self.rows(model, train, train), mark_unlabeled(labels, labeled, marker)
        groups = None if self.groups is None else self.groups[train]
        model = prepare(clone(model), X, y, marker, groups)
        if groups is None or not _still_needs_groups(model):
            return model.fit(X, y), train
        with config_context(enable_metadata_routing=True):
            return model.fit(X, y, groups=groups), train

    def rows(self, model: Any, rows: Array, fitted: Array) -> MatrixLike:
        """Return some rows, as a model that was fitted on others takes them."""
        X = _safe_indexing(self.X, rows)
        if get_tags(model).input_tags.pairwise:
            return (X if sparse.issparse(X) else np.asarray(X))[:, fitted]
        return X


def _still_needs_groups(model: Any) -> bool:
    """Tell whether some group splitter lies too deep for its folds to have been listed."""
    splitters = [getattr(part, "cv", None) for part in parts_of(model)]
    return any(get_routing_for_object(cv).consumes("split", ["groups"]) for cv in splitters)


def _seeded(model: Any) -> Any:
    """Return a clone whose random searches draw the same candidates as those of its twin."""
    model = clone(model)
    for part in parts_of(model):
        if is_search(part) and vars(part).get("random_state", 0) is None:
            part.random_state = 0
    return model


def _classifies(model: Any, name: str) -> bool:
    is_instance = hasattr(model, "__sklearn_tags__") and not isinstance(model, type)
    if not (is_instance and (is_classifier(model) or is_regressor(model))):
        raise ValueError(
            f"{name} must be a classifier or a regressor; got {model!r}. Put a transformer in a "
            'Pipeline or in ManifoldThenClassify. baseline also takes a dict, or "common".'
        )
    return is_classifier(model)


def _read_target(y: MatrixLike, marker: Any, classifies: bool) -> tuple[Array, Array, Array]:
    """Return each row's label, stratum and level; the last two are -1 where it has no label.

    Both number the classes. A regression target is one stratum, and its levels are its deciles.
    """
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
        codes = (rankdata(known, "min") - 1) * 10 // len(known)
    labels, levels = np.zeros(len(labeled), dtype=known.dtype), np.full(len(labeled), -1)
    labels[labeled], levels[labeled] = known, codes
    return labels, levels if classifies else np.minimum(levels, 0), levels
