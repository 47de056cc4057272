"""The one meaning of ``metric=``.

Whatever users pass becomes a pair ``(X, metric)`` that every function of this subpackage takes.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._utils import (
    Array,
    MatrixLike,
    check_distances,
    check_zero_diagonal,
    raw_metric,
    robust_weights,
    to_dense,
)
from ._distances import FITTED, NamedMetric, PathMetric, fitted_parameters, pairwise_distances
from ._rows import unique_rows

_MINKOWSKI_NAMES = {1: "manhattan", 2: "euclidean", np.inf: "chebyshev"}


class Measured(NamedTuple):
    """Rows in the form that ``metric`` takes, and the function that gives new rows that form."""

    X: MatrixLike
    metric: Any
    place: Callable[[MatrixLike], MatrixLike]


def resolve_metric(
    X: MatrixLike,
    metric: Any,
    metric_params: dict[str, Any] | None = None,
    *,
    y: MatrixLike = None,
    needs_all_distances: str | None = None,
    n_jobs: int | None = None,
) -> Measured:
    """Fit a user's metric to validated rows; a pair that this gave comes back as it is.

    A ``GeodesicMetric`` is cloned and fitted, with ``y`` if it needs classes. A sparse graph gets
    its zero diagonal, or is refused for the reason that ``needs_all_distances`` gives.
    """
    check_metric(metric, metric_params)
    if _is_geodesic(metric):
        measured = metric._measure(X, y, n_jobs)
    elif metric == "precomputed":
        X = check_distances(X)
        X = _with_diagonal(X) if sparse.issparse(X) else X
        measured = Measured(X, metric, partial(check_distances, square=False))
    else:
        measured = Measured(X, _bind(X, metric, metric_params or {}), _unchanged)
    if needs_all_distances:
        refuse_graph(measured.X, measured.metric, needs_all_distances)
    return measured


def check_metric(metric: Any, metric_params: dict[str, Any] | None) -> None:
    """Check the types of a user's metric and its parameters, and that they go together."""
    is_object = isinstance(metric, (NamedMetric, PathMetric)) or _is_geodesic(metric)
    if isinstance(metric, type) or not (is_object or isinstance(metric, str) or callable(metric)):
        raise ValueError(
            f'metric must be a name, "precomputed", a callable or a GeodesicMetric; got {metric!r}.'
        )
    if not (metric_params is None or isinstance(metric_params, dict)):
        raise ValueError(f"metric_params must be a dict or None; got {metric_params!r}.")
    if metric_params and (is_object or metric == "precomputed"):
        raise ValueError(
            f"metric_params={metric_params!r} goes with a name or a callable, not with "
            f"metric={metric!r}. A GeodesicMetric takes its own metric_params."
        )


def refuse_graph(X: MatrixLike, metric: Any, reason: str) -> None:
    """Stop a call that cannot work from a sparse neighbour graph alone, and say why."""
    if metric == "precomputed" and sparse.issparse(X):
        raise ValueError(
            f"A sparse neighbour graph is not enough here: {reason}. Pass dense distances with no "
            'inf, or the rows and their metric, or metric=GeodesicMetric(metric="precomputed") to '
            "measure along the graph."
        )


def takes_distances(metric: Any) -> bool:
    """Tell whether the input under a user's metric holds distances, and not coordinates."""
    return raw_metric(metric) == "precomputed"


def keeps_distances(metric: Any) -> bool:
    """Tell whether a user's metric resolves to "precomputed"."""
    if _is_geodesic(metric):
        return metric.method == "ambient" and keeps_distances(metric.metric)
    return metric == "precomputed"


def _is_geodesic(metric: Any) -> bool:
    return hasattr(type(metric), "_measure")  # the class itself is built on this subpackage


def _bind(X: MatrixLike, metric: Any, parameters: dict[str, Any]) -> Any:
    """Return the metric with its parameters, so that no subset of the rows changes them."""
    if metric == "minkowski" and parameters.keys() == {"p"} and parameters["p"] in _MINKOWSKI_NAMES:
        return _MINKOWSKI_NAMES[parameters["p"]]
    if metric in FITTED and not parameters:
        distinct = to_dense(X[unique_rows(X)[0]])
        parameters = fitted_parameters(distinct[robust_weights(distinct) == 1], metric)
    if not parameters:
        return metric
    bound = NamedMetric(metric, parameters)
    try:
        pairwise_distances(X[:1], X[-1:], metric=bound)
    except TypeError as error:
        raise ValueError(
            f"metric={metric!r} does not take the metric_params {list(parameters)}. Pass its own "
            'keyword arguments, such as {"p": 3} for "minkowski".'
        ) from error
    return bound


def _unchanged(X: MatrixLike) -> MatrixLike:
    return X


def _with_diagonal(graph: MatrixLike) -> sparse.csr_array:
    """Store each row's distance to itself, so that fitted rows can also serve as queries."""
    check_zero_diagonal(graph, 1e-3 * graph.data.max(initial=0))
    edges = sparse.coo_array(graph)
    apart, every_row = edges.row != edges.col, np.arange(graph.shape[0], dtype=edges.row.dtype)
    lengths: Array = np.append(edges.data[apart], np.zeros(len(every_row)))
    ends = (np.append(edges.row[apart], every_row), np.append(edges.col[apart], every_row))
    return sparse.csr_array((lengths, ends), graph.shape)
