"""The fit that the LapRLS classifier and regressor share."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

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
    progress_bars,
    validate_points,
)
from ...geometry import Gaussian, spread_over
from .._base import check_weights, count_or_none, drop_weightless, labeled_rows, number_or_none
from .._features import GaussianFeatures, LinearFeatures, check_feature_memory
from .._metric import GaussianMixin, use_raw_metric
from .._pooled_labels import Labels
from ._penalties import LaplacianLeastSquares, LeaveOneOut, Loss, Penalties

_PARAMETERS = """kernel : {"rbf", "linear"}, default="rbf"
        The kind of function.
    alpha : float or "auto", default="auto"
        Weight of the squared norm, as in :class:`~sklearn.kernel_ridge.KernelRidge`.
    graph_weight : float or "auto", default="auto"
        Weight of the roughness along the graph. 0 is kernel ridge regression on centred targets.
        Under "auto" the labelled rows choose ``alpha``, and between 0 and a
        multiple of ``alpha`` that grows with the rows for each label.
    gamma : float or "auto", default="auto"
        The RBF kernel is ``exp(-gamma * distance**2)``. "auto" starts from 2 over the mean squared
        distance. With a graph term it is up to 16 times that, where the centres lie close enough;
        without, the labels choose from 4 times that down to a nearly linear function. Metrics
        that act as squares, such as "cosine" and "manhattan", are not squared again.
    n_neighbors : int, default=10
        Neighbours of each row in the graph, which is that of :class:`GraphKernel`.
    search : {"auto", "exact", "approximate"}, default="auto"
        How neighbours are found; see :class:`NeighborGraph`.
    n_components : int or "auto", default="auto"
        Most RBF centres, labelled rows first, or most principal axes. The fit is exact if no more
        are needed. "auto" is the number of labels, but at least 1,000 and at most 2,048.
    metric : str, callable or GeodesicMetric, default="euclidean"
        The distance of the graph and the RBF kernel, as in :class:`GraphKernel`. A linear function
        needs coordinates, so it cannot take "precomputed".
    metric_params : dict, default=None
        Keyword arguments of a metric given by name or as a callable.
    n_jobs : int, default=None
        Number of threads for the neighbour search.
    verbose : int, default=0
        Show progress bars."""

_ATTRIBUTES = """alpha_, graph_weight_, gamma_ : float
        The values in use.
    graph_ : scipy.sparse.csr_array of shape (n_vertices, n_vertices) or None
        Edge weights between the distinct rows; None under ``graph_weight=0``.
    vertices_ : ndarray of shape (n_samples,)
        The vertex of each fitted row; -1 for one that a weight of 0 left out.
    recall_ : float
        Share of the true neighbours found; 1 if the search was exact.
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


def _narrow(gaussian: Gaussian, n_centres: int) -> None:
    """A wide kernel cannot bend round thin shapes, and a narrow one ripples between centres."""
    centres = spread_over(gaussian.order, max(min(n_centres, 2048), 2))
    table = gaussian.distances(gaussian.points[centres], centres)
    np.fill_diagonal(table, np.inf)
    spacing, power = float(np.median(table.min(axis=1))), 2 / gaussian.power
    gaussian.width = min(max(6**power * spacing, gaussian.width / 4**power), gaussian.width)


@dataclass(kw_only=True, repr=False, eq=False)
class BaseLapRLS(GaussianMixin, Estimator):
    kernel: str = "rbf"
    alpha: float | str = "auto"
    graph_weight: float | str = "auto"
    gamma: float | str = "auto"
    n_neighbors: int = 10
    search: str = "auto"
    n_components: int | str = "auto"
    metric: Any = "euclidean"
    metric_params: dict[str, Any] | None = None
    n_jobs: int | None = None
    verbose: int = 0
    _doubt: ClassVar[float]  # log-likelihood by which the graph must beat any plain kernel

    def _pool(
        self,
        X: MatrixLike,
        labeled: Array,
        targets: MatrixLike,
        sample_weight: MatrixLike,
        classes: Array | None = None,
    ) -> tuple[Gaussian, MatrixLike, Labels]:
        """Return the kernel, the distinct rows as the function takes them, and their labels."""
        check_option(self.kernel, "kernel", ("rbf", "linear"))
        is_linear = self.kernel == "linear"
        X = validate_points(self, X, reset=True, keep_sparse=True)
        check_consistent_length(X, labeled)
        X, kept, counts = drop_weightless(self, X, labeled, sample_weight)
        if sample_weight is not None and not np.isscalar(sample_weight):
            sample_weight = labeled_rows(sample_weight, counts)
        weights = check_weights(sample_weight, counts.sum())
        classes = None if classes is None else classes[kept]
        gaussian, vertices = self._distinct_rows(X, classes, is_linear=is_linear)
        if len(self._first) < 2:
            raise ValueError("X holds 1 sample, or copies of it. Pass at least two distinct rows.")
        self.vertices_ = np.full(len(kept), -1)
        self.vertices_[kept] = vertices
        points = densify_if_cheap(X[self._first]) if is_linear else gaussian.points
        targets = targets[np.flatnonzero(counts[labeled])]
        labels = Labels.pool(gaussian.ranks, self.vertices_[counts], targets, weights)
        return gaussian, points, labels

    def _fit(
        self, gaussian: Gaussian, points: MatrixLike, labels: Labels, judges: Array, loss: Loss
    ) -> tuple[Array, Array]:
        """Fit the function; return the judges' held-out scores, and the scores of every vertex."""
        alpha = number_or_none(self.alpha, "alpha", above=0)
        graph_weight = number_or_none(self.graph_weight, "graph_weight", at_least=0)
        n_neighbors, n_labels = check_int(self.n_neighbors, "n_neighbors"), len(labels.vertices)
        count, graph = self._count_features(points, n_labels, graph_weight != 0), None
        if graph_weight != 0:
            graph = self._build_graph(gaussian.points, n_neighbors)
        self.graph_ = None if graph is None else graph.weights
        trial = LeaveOneOut(labels, judges, gaussian.order, loss)
        is_linear = self.kernel == "linear"
        plain_width, plain_loss = gaussian.width, np.inf
        if not is_linear and is_auto(self.gamma) and not graph_weight:
            plain_width, plain_loss = trial.width(gaussian, alpha)

        def attempt(graph_weight: float | None) -> tuple[LaplacianLeastSquares, Penalties, Array]:
            self._map = self._feature_map(gaussian, points, labels.vertices, count)
            with progress_bars(self.verbose):
                if graph_weight == 0 and not is_linear:  # no other row enters the fit
                    used = np.union1d(labels.vertices, trial.vertices)
                    values = np.zeros((points.shape[0], self._map.basis.shape[1]))
                    values[used] = self._map.expand(points[used])
                else:
                    values = self._map.expand(points)
            # A linear function gets a free intercept; the Gaussian kernel none, as in KernelRidge.
            origin = np.zeros(values.shape[1])
            if is_linear:
                origin = np.average(values[labels.vertices], axis=0, weights=labels.weights)
                values -= origin
            problem = LaplacianLeastSquares(values, None if graph_weight == 0 else graph)
            ridge = alpha and alpha / self._map.unit / self._map.unit
            found = trial.penalties(
                problem, len(values) / n_labels, ridge, graph_weight, has_intercept=is_linear
            )
            return problem, found, origin

        if graph is not None:
            if not is_linear:
                _narrow(gaussian, count)
            problem, penalties, origin = attempt(graph_weight)
        # Without the graph, its narrow kernel has no use either.
        if graph is None or (
            plain_loss < np.inf
            and (not penalties.graph_weight or plain_loss < penalties.loss + self._doubt)
        ):
            gaussian.width, count = plain_width, self._count_features(points, n_labels, False)
            problem, penalties, origin = attempt(0.0)
        self.alpha_ = alpha or penalties.alpha * self._map.unit * self._map.unit
        self.graph_weight_ = graph_weight or float(penalties.graph_weight)
        weights = problem.solve(labels, penalties)
        self._map.basis = self._map.basis @ weights  # so its features are now the scores
        self._offset = labels.mean - origin @ weights
        if problem.volume:  # with the graph, every row's features are at hand
            return penalties.held_out, problem.values @ weights + labels.mean
        return penalties.held_out, self._map.expand(points) + self._offset

    def _count_features(self, points: MatrixLike, n_labels: int, has_graph: bool) -> int:
        """Return the most features to use, or refuse them before any work is done."""
        count = count_or_none(self.n_components, "n_components") or min(max(n_labels, 1000), 2048)
        n_rows = points.shape[0]
        if self.kernel == "linear":
            count = min(count, n_rows - 1, points.shape[1])
        else:
            count = min(count, n_rows if has_graph else n_labels)
        # RBF centres that add nothing are dropped, so only the first few are sure to be needed.
        check_feature_memory(n_rows, count, 3 if self.kernel == "linear" else 0)
        check_feature_memory(n_rows, min(count, 100), 3)
        return count

    def _feature_map(
        self, gaussian: Gaussian, points: MatrixLike, known: Array, count: int
    ) -> LinearFeatures | GaussianFeatures:
        gamma = number_or_none(self.gamma, "gamma", above=0)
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
