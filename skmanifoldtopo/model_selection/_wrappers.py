"""Looking inside composite estimators, and standing in for them."""

from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.metaestimators import available_if

from .._utils import Array, Estimator, MatrixLike, encode_classes


def is_estimator(value: Any) -> bool:
    """Tell an estimator from its class and from other settings."""
    return hasattr(value, "get_params") and not isinstance(value, type)


def is_search(estimator: Any) -> bool:
    """Tell scikit-learn's searches, and those that follow them, from other estimators."""
    return all(hasattr(estimator, name) for name in ("estimator", "cv", "scoring", "error_score"))


def parts_of(value: Any) -> Iterator[Any]:
    """Yield every estimator in ``value``, grids included, but nothing inside a frozen one."""
    if is_estimator(value):
        yield value
        value = None if isinstance(value, FrozenEstimator) else value.get_params(deep=False)
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from parts_of(item)


def _forward(method: str) -> Any:
    def call(self: "Rewritten", *arguments: Any, **options: Any) -> Any:
        return getattr(self.estimator_, method)(*arguments, **options)

    call.__name__ = method
    exists = available_if(lambda self: hasattr(getattr(self, "estimator_", self.estimator), method))
    return exists(call)


class Rewritten(Estimator):
    """An estimator that is changed just before each fit, so after a search has set it up.

    It has the parameters of ``estimator``. Each of ``rewrites`` takes and returns an unfitted
    estimator, and also gets ``X`` and ``y``.
    """

    def __init__(self, estimator: Any, rewrites: tuple[Callable[..., Any], ...] = ()) -> None:
        self.estimator = estimator
        self.rewrites = rewrites

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the estimator's parameters or, for ``clone``, the wrapper's."""
        return self.estimator.get_params() if deep else super().get_params(deep=False)

    def set_params(self, **params: Any) -> Self:
        """Set the estimator's parameters."""
        self.estimator.set_params(**params)
        return self

    def fit(self, X: MatrixLike, y: MatrixLike, **params: Any) -> Self:
        """Rewrite a clone, and fit it."""
        model = clone(self.estimator)
        for rewrite in self.rewrites:
            model = rewrite(model, X, y)
        self.estimator_ = model.fit(X, y, **params)
        return self

    predict = _forward("predict")
    predict_proba = _forward("predict_proba")
    decision_function = _forward("decision_function")
    score = _forward("score")

    @property
    def classes_(self) -> Array:
        """The classes of the fitted estimator."""
        return self.estimator_.classes_

    def get_metadata_routing(self) -> Any:
        """Return the estimator's routing."""
        return get_routing_for_object(self.estimator)

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.estimator)

    def __repr__(self) -> str:
        return repr(self.estimator)


class Recoded(Rewritten):
    """Gives class numbers to a learner that takes every -1 for an unlabelled row."""

    def fit(self, X: MatrixLike, y: MatrixLike, **params: Any) -> Self:
        """Fit on the class numbers; missing values of ``y`` become -1."""
        labeled, self._classes, codes = encode_classes(y, np.nan)
        target = np.full(len(labeled), -1)
        target[labeled] = codes
        return super().fit(X, target, **params)

    def predict(self, X: MatrixLike) -> Array:
        """Return the classes as they were given."""
        return self._classes[self.estimator_.predict(X)]

    def score(self, X: MatrixLike, y: MatrixLike) -> float:
        """Return the accuracy."""
        return accuracy_score(y, self.predict(X))

    @property
    def classes_(self) -> Array:
        """The classes as they were given."""
        return self._classes
