"""The two default scores, without the checks that take scikit-learn longer than a small fit.

Only plain vectors are scored here. All else goes to scikit-learn, for its answer or its error.
"""

from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import accuracy_score, get_scorer, r2_score

from .._utils import Array, MatrixLike


def quick_scorer(scoring: Any) -> Any:
    """Do as ``get_scorer``, for a scorer that is passed no metadata."""
    metric = _METRICS.get(scoring) if isinstance(scoring, str) else None
    return partial(_score_predictions, metric) if metric else get_scorer(scoring)


def _score_predictions(metric: Any, estimator: Any, X: MatrixLike, y: Array) -> float:
    return metric(y, estimator.predict(X))


def _accuracy(y: Array, predicted: Any) -> float:
    if _is_like(predicted, y) and (
        (_is_whole(y) and _is_whole(predicted)) or (_is_text(y) and _is_text(predicted))
    ):
        return int(np.count_nonzero(y == predicted)) / len(y)
    return accuracy_score(y, predicted)


def _r2(y: Array, predicted: Any) -> float:
    if _is_like(predicted, y) and y.dtype.kind in "iuf" and predicted.dtype == np.float64:
        values = y.astype(np.float64)
        if np.isfinite(values).all() and np.isfinite(predicted).all():
            total = np.sum((values - values.mean()) ** 2)
            if total > 0:
                return float(1 - np.sum((values - predicted) ** 2) / total)
    return r2_score(y, predicted)


def _is_like(predicted: Any, y: Array) -> bool:
    return type(predicted) is np.ndarray and predicted.shape == y.shape


def _is_whole(values: Array) -> bool:
    if values.dtype.kind != "f":
        return values.dtype.kind in "biu"
    return float(np.abs(values).max()) < 2**53 and bool((values == np.floor(values)).all())


def _is_text(values: Array) -> bool:
    return values.dtype.kind == "U" or (values.dtype.kind == "O" and {*map(type, values)} == {str})


_METRICS = {"accuracy": _accuracy, "r2": _r2}
