"""What the estimators that take unlabelled rows share: scoring, and passing on fit parameters."""

from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import _safe_indexing, check_array, check_consistent_length, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing

from .._utils import Array, Estimator, MatrixLike, is_auto, split_labels


def labeled_rows(X: MatrixLike, labeled: Array) -> MatrixLike:
    """Return the labelled rows of any container, in the same kind of container."""
    check_consistent_length(X, labeled)
    return X if labeled.all() else _safe_indexing(indexable(X)[0], np.flatnonzero(labeled))


def check_weights(sample_weight: MatrixLike, n_rows: int) -> Array:
    """Return a non-negative weight for each row."""
    if sample_weight is None:
        return np.ones(n_rows)
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (n_rows,) or weights.min() < 0 or not weights.any():
        raise ValueError(
            "sample_weight must hold one non-negative number for each row, and not all zero on "
            f"the labelled rows; got shape {weights.shape} and least value {weights.min():g}."
        )
    return weights


class PartlyLabeledClassifier(ClassifierMixin, Estimator):
    """Base of classifiers with the parameter ``unlabeled``."""

    unlabeled: Any
    classes_: Array

    def score(self, X: MatrixLike, y: MatrixLike, sample_weight: MatrixLike = None) -> float:
        """Return the accuracy on the labelled rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Test rows.
        y : array-like of shape (n_samples,)
            Their classes. Unlabelled rows are ignored.
        sample_weight : array-like of shape (n_samples,), default=None
            Their weights.

        Returns
        -------
        score : float
            The share that is predicted correctly.
        """
        marker = self.unlabeled
        if is_auto(marker) and {-1, "-1"} & set(getattr(self, "classes_", np.empty(0)).tolist()):
            marker = np.nan  # fit settled that -1 is a class, even if these rows hold no +1
        labeled, labels = split_labels(y, marker)
        if not labeled.any():
            raise ValueError(
                "y has no labelled row to score. Cross-validate with LabeledKFold, which keeps "
                "unlabelled rows out of the test folds."
            )
        weights = None if sample_weight is None else labeled_rows(sample_weight, labeled)
        return accuracy_score(labels, self.predict(labeled_rows(X, labeled)), sample_weight=weights)


class _BuiltIn(Estimator):
    """Stands for a built-in model in metadata routing; all of them take weights."""

    __metadata_request__fit = {"sample_weight": True}  # noqa: RUF012

    def fit(self, X: MatrixLike, y: MatrixLike, sample_weight: MatrixLike = None) -> Self:
        return self


class WrappingClassifier(PartlyLabeledClassifier):
    """Base of classifiers that hand their labelled rows to an inner estimator."""

    def _given_estimator(self) -> Any:
        """Return the user's inner estimator, or None if a built-in one serves."""
        raise NotImplementedError

    def _inner_fit_params(
        self, params: dict[str, Any], labeled: Array, codes: Array
    ) -> dict[str, Any]:
        """Route the parameters, and cut those with a value for each row to the labelled rows."""
        if get_config()["enable_metadata_routing"]:
            params = process_routing(self, "fit", **params).estimator.fit
        if self._given_estimator() is None and set(params) - {"sample_weight"}:
            raise ValueError(
                f"The built-in model takes only sample_weight in fit; got {sorted(params)}. "
                "Pass an estimator that takes the others."
            )
        params = {
            name: labeled_rows(value, labeled) if _count_rows(value) == len(labeled) else value
            for name, value in params.items()
        }
        if params.get("sample_weight") is not None:
            check_weights(params["sample_weight"], len(codes))
            counted = codes[np.broadcast_to(params["sample_weight"], codes.shape) > 0]
            if codes.any() and counted.min() == counted.max():
                raise ValueError(
                    "sample_weight is zero on every class but one. Give weight to two classes."
                )
        return params

    def get_metadata_routing(self) -> MetadataRouter:
        """Return the routing of ``fit``'s parameters to the inner estimator.

        Returns
        -------
        routing : MetadataRouter
            For scikit-learn's metadata routing.
        """
        inner = self._given_estimator()
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        return router.add(
            estimator=_BuiltIn() if inner is None else inner,
            method_mapping=MethodMapping().add(caller="fit", callee="fit"),
        )


def _count_rows(value: Any) -> int | None:
    if isinstance(value, list | tuple):
        return len(value)
    return next(iter(getattr(value, "shape", ())), None)
