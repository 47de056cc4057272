"""Scores that leave out the unlabelled rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer
from sklearn.utils import _safe_indexing, check_consistent_length
from sklearn.utils.metadata_routing import get_routing_for_object

from .._utils import MatrixLike, is_auto, split_labels


def labeled_scorer(scoring: Any, *, unlabeled: Any = "auto") -> Any:
    """Make a scorer that ignores unlabelled rows.

    Parameters
    ----------
    scoring : str, callable, None, list or dict
        Anything that scikit-learn takes as ``scoring``. None is the estimator's ``score``.
    unlabeled : "auto", None or a label, default="auto"
        The value of ``y`` that marks unlabelled rows, as in :class:`LabeledKFold`.

    Returns
    -------
    scorer : callable or dict of callables
        To pass as ``scoring``, or to call as ``scorer(estimator, X, y)``.

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from skmanifoldtopo import labeled_scorer
    >>> model = KNeighborsClassifier(1).fit([[0], [3]], [0, 1])
    >>> labeled_scorer("accuracy", unlabeled=-1)(model, [[0], [1], [2], [3]], [0, -1, -1, 1])
    1.0
    """
    if isinstance(scoring, list | tuple | set):
        scoring = {name: name for name in scoring}
    if isinstance(scoring, Mapping):
        return {name: labeled_scorer(one, unlabeled=unlabeled) for name, one in scoring.items()}
    return _LabeledScorer(scoring, unlabeled)


class _LabeledScorer:
    def __init__(self, scoring: Any, unlabeled: Any) -> None:
        self.scoring = scoring
        self.unlabeled = unlabeled
        self._scorer = get_scorer(scoring)

    def __call__(
        self, estimator: Any, X: MatrixLike, y: MatrixLike, sample_weight: Any = None, **params: Any
    ) -> float:
        labeled, labels = split_labels(y, np.nan if is_auto(self.unlabeled) else self.unlabeled)
        if is_auto(self.unlabeled) and hasattr(estimator, "classes_"):
            # A test set may lack some classes, so all of them decide whether -1 is ambiguous.
            values = np.concatenate([estimator.classes_, np.unique(labels)], dtype=object)
            split_labels(values, "auto")
        check_consistent_length(X, labeled, sample_weight)
        if not labeled.any():
            raise ValueError(
                f"None of the {len(labeled)} rows to score is labelled (unlabeled="
                f"{self.unlabeled!r}). Split with LabeledKFold, which tests labelled rows only."
            )
        if not labeled.all():
            self._refuse_marker_as_class(estimator)
            rows = np.flatnonzero(labeled)
            X = _safe_indexing(X, rows)
            for name, value in params.items():
                if _has_rows(value, len(labeled)):
                    params[name] = _safe_indexing(value, rows)
        if sample_weight is not None:
            params["sample_weight"] = np.asarray(sample_weight)[labeled]
        if self._scorer is None:
            return estimator.score(X, labels, **params)
        return self._scorer(estimator, X, labels, **params)

    def _refuse_marker_as_class(self, estimator: Any) -> None:
        if self.unlabeled == -1 and list(getattr(estimator, "classes_", ())) == [-1, 1]:
            raise ValueError(
                "The estimator's classes are -1 and +1, so unlabeled=-1 would score one class "
                "only. Pass unlabeled=None to labeled_scorer."
            )

    def get_metadata_routing(self) -> Any:
        return get_routing_for_object(self._scorer)

    def __repr__(self) -> str:
        return f"labeled_scorer({self.scoring!r}, unlabeled={self.unlabeled!r})"


def _has_rows(metadata: Any, n_rows: int) -> bool:
    shape = (len(metadata),) if isinstance(metadata, list) else getattr(metadata, "shape", ())
    return shape[:1] == (n_rows,)
