"""What the estimators that take unlabelled rows share: scoring, and passing on fit parameters."""

import inspect
from collections.abc import Callable, Iterator
from functools import wraps
from types import MethodType
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn import get_config
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import _safe_indexing, check_array, check_consistent_length, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.validation import has_fit_parameter

from .._utils import (
    Array,
    Estimator,
    MatrixLike,
    check_int,
    check_real,
    encode_classes,
    is_auto,
    row_blocks,
    split_labels,
)


def number_or_none(value: float | str, name: str, **bounds: Any) -> float | None:
    """Return a checked number, or None for "auto"."""
    return None if is_auto(value) else check_real(value, f'{name}, unless "auto",', **bounds)


def count_or_none(value: int | str, name: str) -> int | None:
    """Return a checked positive integer, or None for "auto"."""
    return None if is_auto(value) else check_int(value, f'{name}, unless "auto",')


def labeled_rows(X: MatrixLike, labeled: Array) -> MatrixLike:
    """Return the labelled rows of any container, in the same kind of container."""
    check_consistent_length(X, labeled)
    return X if labeled.all() else _safe_indexing(indexable(X)[0], np.flatnonzero(labeled))


def split_rows(X: MatrixLike, n_rows: int, row_bytes: int) -> Iterator[tuple[slice, MatrixLike]]:
    """Yield slices that fit the working memory, and those rows of any container."""
    blocks = row_blocks(n_rows, row_bytes)
    for rows in blocks:
        yield rows, X if len(blocks) == 1 else _safe_indexing(*indexable(X), rows)


def split_values(y: MatrixLike, marker: float = np.nan) -> tuple[Array, Array]:
    """Return the mask of rows that have real values, and those values."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if np.ma.is_masked(y):
        y = y.astype(float).filled(np.nan)
    values = check_array(
        y, dtype=float, ensure_2d=False, ensure_all_finite="allow-nan", input_name="y"
    )
    missing = np.isnan(values).reshape(len(values), -1)
    labeled = ~missing.all(axis=1) & (values != marker).reshape(missing.shape).any(axis=1)
    if not labeled.any():
        raise ValueError("y has no labelled row: every value is missing. Give at least one.")
    if missing[labeled].any():
        raise ValueError(
            f"Row {np.argmax(labeled & missing.any(axis=1))} of y has NaN for some targets only. "
            "Fit one model for each target, or set the whole row to NaN."
        )
    return labeled, values[labeled]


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


def drop_weightless(
    estimator: Any, X: MatrixLike, labeled: Array, sample_weight: MatrixLike
) -> tuple[MatrixLike, Array, Array]:
    """Return the rows that stay in the fit, their mask, and the mask of the labels that do.

    A labelled row of weight 0 is as if absent, as everywhere in scikit-learn. Where the columns
    stand for the rows, or there is no ``X`` to cut, it stays as an unlabelled row.
    """
    has_weight = labeled.copy()
    if _count_rows(sample_weight) == len(labeled):
        has_weight[labeled] = check_weights(labeled_rows(sample_weight, labeled), labeled.sum()) > 0
    if X is None or get_tags(estimator).input_tags.pairwise:
        return X, np.ones(len(labeled), dtype=bool), has_weight
    kept = has_weight | ~labeled
    return X if kept.all() else labeled_rows(X, kept), kept, has_weight


class PartlyLabeledClassifier(ClassifierMixin, Estimator):
    """Base of classifiers with the parameter ``unlabeled``."""

    unlabeled: Any
    classes_: Array

    def predict(self, X: MatrixLike) -> Array:
        """Return the likeliest class of each row; a tie goes to the first.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features)
            Fitted or new rows.

        Returns
        -------
        y : ndarray of shape (n_queries,)
            Classes.
        """
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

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


class Training(NamedTuple):
    """The rows that a fit keeps, which of them have a label, and the inner fit's parameters."""

    X: MatrixLike
    kept: Array
    labeled: Array
    classes: Array
    codes: Array
    params: dict[str, Any]

    @property
    def labels(self) -> Array:
        """The class of each label."""
        return self.classes[self.codes]

    @property
    def weights(self) -> Array:
        """The weight of each label."""
        return check_weights(self.params.get("sample_weight"), len(self.codes))

    @property
    def rows(self) -> Array:
        """The position of each label among the rows as they were given."""
        return np.flatnonzero(self.kept)[self.labeled]


class weighted_if_inner_is:
    """Hide ``sample_weight`` from the signature of ``fit`` where the inner estimator takes none.

    Wrappers such as Bagging read the signature to choose between weights and resampling.
    """

    def __init__(self, fit: Callable[..., Any]) -> None:
        self.weighted = fit
        self.unweighted = wraps(fit)(lambda *args, **params: fit(*args, **params))
        shown = [p for p in inspect.signature(fit).parameters.values() if p.name != "sample_weight"]
        self.unweighted.__signature__ = inspect.Signature(shown)  # type: ignore[attr-defined]

    def __get__(self, estimator: Any, owner: Any = None) -> Any:
        if estimator is None:
            return self.weighted
        inner = estimator._given_estimator()
        takes_weights = not hasattr(inner, "fit") or has_fit_parameter(inner, "sample_weight")
        return MethodType(self.weighted if takes_weights else self.unweighted, estimator)


class WrappingClassifier(PartlyLabeledClassifier):
    """Base of classifiers that hand their labelled rows to an inner estimator."""

    def _given_estimator(self) -> Any:
        """Return the user's inner estimator, or None if a built-in one serves."""
        raise NotImplementedError

    def _read_training(
        self, X: MatrixLike, y: MatrixLike, sample_weight: MatrixLike, params: dict[str, Any]
    ) -> Training:
        """Route the parameters, and cut those with a value for each row to the labelled rows."""
        labeled, classes, codes = encode_classes(y, self.unlabeled, X)
        if sample_weight is not None:
            params = {**params, "sample_weight": sample_weight}
        if get_config()["enable_metadata_routing"]:
            params = process_routing(self, "fit", **params).estimator.fit
        if self._given_estimator() is None and set(params) - {"sample_weight"}:
            raise ValueError(
                f"The built-in model takes only sample_weight in fit; got {sorted(params)}. "
                "Pass an estimator that takes the others."
            )
        X, kept, counts = drop_weightless(self, X, labeled, params.get("sample_weight"))
        present, codes = np.unique(codes[counts[labeled]], return_inverse=True)
        if len(present) == 1 < len(classes):
            raise ValueError(
                "sample_weight is zero on every class but one. Give weight to two classes."
            )
        params = {
            name: labeled_rows(value, counts) if _count_rows(value) == len(labeled) else value
            for name, value in params.items()
        }
        return Training(X, kept, counts[kept], classes[present], codes, params)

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
    if hasattr(value, "__array__") and not hasattr(value, "shape"):
        value = np.asarray(value)
    return next(iter(getattr(value, "shape", ())), None)
