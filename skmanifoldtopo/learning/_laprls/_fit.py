"""The fit that the LapRLS classifier and regressor share."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted

from ..._utils import (
    Array,
    Estimator,
    MatrixLike,
    check_int,
    check_option,
    densify_if_cheap,
    is_auto,
    validate_points,
)
from ...geometry import Gaussian, spread_over
from ...graph import AffinityGraph
from .._features import (
    GaussianFeatures,
    LinearFeatures,
    check_feature_memory,
    number_or_none,
)
from .._metric import GaussianMixin, use_raw_metric
from ._penalties import LaplacianLeastSquares, choose_penalties

_MOST_JUDGES = 500  # labelled rows whose leave-one-out loss chooses the penalties
_N_TYPICAL = 8  # further rows on which the prior's variance is measured

_PARAMETERS = """kernel : {"rbf", "linear"}, default="rbf"
        The kind of function.
    alpha : float or "auto", default="auto"
        Weight of the squared norm, as in :class:`~sklearn.kernel_ridge.KernelRidge`.
    graph_weight : float or "auto", default="auto"
        Weight of the roughness along the graph. 0 is kernel ridge regression on centred targets.
        Under "auto" leave-one-out on the labelled rows chooses ``alpha``, and between 0 and a
        multiple of ``alpha`` that grows with the rows for each label.
    gamma : float or "auto", default="auto"
        The RBF kernel is ``exp(-gamma * distance**2)``. "auto" is 2 over the mean squared distance,
        and with a graph term up to 16 times that where the centres lie close enough. Metrics
        that act as squares, such as "cosine" and "manhattan", are not squared again.
    n_neighbors : int, default=10
        Neighbours of each row in the graph, which is that of :class:`GraphKernel`.
    n_components : int or "auto", default="auto"
        Most RBF centres, labelled rows first, or most principal axes. The fit is exact if no more
        are needed. "auto" is the number of labels, but at least 1,000 and at most 2,048.
    metric : str, callable or GeodesicMetric, default="euclidean"
        The distance of the graph and the RBF kernel, as in :class:`GraphKernel`. A linear function
        needs coordinates, so it cannot take "precomputed".
    metric_params : dict, default=None
        Keyword arguments of a metric given by name or as a callable.
    n_jobs : int, default=None
        Number of threads for the neighbour search."""

_ATTRIBUTES = """alpha_, graph_weight_, gamma_ : float
        The values in use.
    graph_ : scipy.sparse.csr_array of shape (n_vertices, n_vertices) or None
        Edge weights between the distinct rows; None under ``graph_weight=0``.
    vertices_ : ndarray of shape (n_samples,)
        The vertex of each fitted row.
    coef_, intercept_ : ndarray
        The linear function, under ``kernel="linear"`` only.
    n_features_in_ : int
        Number of columns seen in ``fit``."""


def with_shared_docs(estimator: Any) -> Any:
    """Fill a class docstring's gaps with the parameters and attributes of both."""
    estimator.__doc__ = (estimator.__doc__ or "").format(
        parameters=_PARAMETERS, attributes=_ATTRIBUTES
    )
    return estimator


class BaseLapRLS(GaussianMixin, Estimator):
    def __init__(
        self,
        *,
        kernel: str = "rbf",
        alpha: float | str = "auto",
        graph_weight: float | str = "auto",
        gamma: float | str = "auto",
        n_neighbors: int = 10,
        n_components: int | str = "auto",
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.alpha = alpha
        self.graph_weight = graph_weight
        self.gamma = gamma
        self.n_neighbors = n_neighbors
        self.n_components = n_components
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def _fit(
        self,
        X: MatrixLike,
        labeled: Array,
        targets: Array,
        loss: Callable[[Array, Array], Array],
        classes: Array | None = None,
    ) -> tuple[Array, Array, Array]:
        """Return the judges among the labels, their held-out scores, and typical rows' scores."""
        check_option(self.kernel, "kernel", ("rbf", "linear"))
        alpha = number_or_none(self.alpha, "alpha", above=0)
        graph_weight = number_or_none(self.graph_weight, "graph_weight", at_least=0)
        n_neighbors = check_int(self.n_neighbors, "n_neighbors")
        X = validate_points(self, X, reset=True, keep_sparse=True)
        check_consistent_length(X, labeled)
        is_linear = self.kernel == "linear"
        gaussian, self.vertices_ = self._distinct_rows(X, classes, is_linear=is_linear)
        first = self._first
        if len(first) < 2:
            raise ValueError("X holds 1 sample, or copies of it. Pass at least two distinct rows.")
        points = densify_if_cheap(X[first]) if is_linear else gaussian.points
        vertices = self.vertices_[labeled]
        known, has_graph = np.flatnonzero(np.bincount(vertices)), graph_weight != 0
        count = self._count_features(points, len(known), has_graph)
        self._map = self._feature_map(gaussian, points, known, count, has_graph)
        values = self._map.expand(points)
        # A linear function gets a free intercept; the Gaussian kernel has none, as in KernelRidge.
        origin = np.zeros(values.shape[1])
        if is_linear:
            origin = values[vertices].mean(axis=0)
            values -= origin
        graph = None
        if has_graph:
            graph = AffinityGraph(
                gaussian.points, n_neighbors, metric=self._metric, n_jobs=self.n_jobs
            )
        self.graph_ = None if graph is None else graph.weights
        problem = LaplacianLeastSquares(values, graph)
        mean, unit = targets.mean(axis=0), self._map.unit
        order = np.lexsort((*targets.T, gaussian.ranks[vertices]))
        judges = spread_over(order, _MOST_JUDGES)
        penalties = choose_penalties(
            problem,
            vertices[judges],
            targets[judges] - mean,
            spread_over(gaussian.order, _N_TYPICAL),
            len(first) / len(known),
            (alpha and alpha / unit / unit, graph_weight),
            lambda scores: loss(scores + mean, judges),
            has_intercept=is_linear,
        )
        self.alpha_ = alpha or penalties.alpha * unit * unit
        self.graph_weight_ = graph_weight or float(penalties.graph_weight)
        weights = problem.solve(vertices[order], targets[order] - mean, penalties)
        self._map.combine(weights)
        self._offset = mean - origin @ weights
        typical = (values @ weights)[spread_over(gaussian.order, 128)]
        return judges, penalties.held_out + mean, typical + mean

    def _count_features(self, points: MatrixLike, n_labels: int, has_graph: bool) -> int:
        """Return the most features to use, or refuse them before any work is done."""
        count = min(max(n_labels, 1000), 2048)
        if not is_auto(self.n_components):
            count = check_int(self.n_components, 'n_components, unless "auto",')
        n_rows = points.shape[0]
        if self.kernel == "linear":
            count = min(count, n_rows - 1, points.shape[1])
        else:
            count = min(count, n_rows if has_graph else n_labels)
        check_feature_memory(n_rows, count, 3 if self.kernel == "linear" else 0)
        return count

    def _feature_map(
        self, gaussian: Gaussian, points: MatrixLike, known: Array, count: int, has_graph: bool
    ) -> LinearFeatures | GaussianFeatures:
        gamma = number_or_none(self.gamma, "gamma", above=0)
        if has_graph and self.kernel == "rbf":
            # A wide kernel cannot bend round thin shapes, and a narrow one ripples between centres.
            centres = spread_over(gaussian.order, max(count, 2))
            table = gaussian.distances(points[centres], centres)
            np.fill_diagonal(table, np.inf)
            spacing = float(np.median(table.min(axis=1)))
            power = 2 / gaussian.power
            narrow = max(6**power * spacing, gaussian.width / 4**power)
            gaussian.width = min(narrow, gaussian.width)
        self.gamma_ = gamma or 1 / gaussian.width / gaussian.width ** (gaussian.power - 1)
        if self.kernel == "linear":
            return LinearFeatures(points, count)
        return GaussianFeatures(gaussian, gamma, count, known)

    def _scores(self, X: MatrixLike) -> Array:
        check_is_fitted(self, "alpha_")
        X = validate_points(self, X, reset=False, keep_sparse=True)
        if self.kernel != "linear":
            X = self._queries(self._measured(X, reset=False))
        return self._map.expand(X) + self._offset

    def _set_linear_function(self, columns: Any, factor: float) -> None:
        """Express the chosen columns of the scores, times ``factor``, in the user's coordinates."""
        for name in ("coef_", "intercept_"):
            self.__dict__.pop(name, None)
        if isinstance(self._map, LinearFeatures):
            at_origin = self._map.expand(np.zeros((1, self.n_features_in_)))[0] + self._offset
            self.coef_ = factor * self._map.slopes().T[columns]
            self.intercept_ = factor * at_origin[columns]

    def raw_baseline(self) -> Self:
        """Return an unfitted twin that uses the raw metric alone.

        Returns
        -------
        twin : estimator
            The same settings with ``graph_weight=0``.
        """
        return use_raw_metric(clone(self)).set_params(graph_weight=0.0)
