"""The estimator of the regularised Laplacian kernel."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted

from ..._utils import (
    NEGLIGIBLE,
    Array,
    Estimator,
    MatrixLike,
    check_int,
    check_memory,
    check_option,
    encode_classes,
    is_auto,
    power_of_two_scale,
    progress_bars,
    validate_points,
)
from ...geometry import choose_rows
from ...graph import Placement
from ...neighbors import symmetrize
from .._base import number_or_none, split_values
from .._calibration import check_class_memory
from .._metric import GaussianMixin, as_target, use_raw_metric
from .._pooled_labels import Labels, indicators
from ._blend import Blend, weigh_for_values
from ._ridges import GraphPrior

_MOST_LONE_CLASSES = 100


class GraphKernel(GaussianMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """A kernel under which rows are alike if many short paths join them.

    It is the regularised Laplacian kernel of a neighbour graph on all fitted rows, labelled or
    not, mixed with a Gaussian kernel of the raw metric. ``transform`` gives it between queries and
    the fitted rows, ready for any estimator with ``kernel="precomputed"``. A query averages its
    fitted neighbours and never sees another query; one that equals a fitted row gets that row's
    values. Repeated rows share a vertex.

    Parameters
    ----------
    n_neighbors : int, default=10
        Neighbours of each row. Lowered if there are too few rows.
    ambient_weight : float or "auto", default="auto"
        Share of the raw metric's kernel, from 0 to 1. "auto" learns it from held-out labels, or
        with one a class from how far the graph carries them. Without labels it is 0.
    n_principal_axes : int or None, default=48
        Euclidean neighbours are sought within this many principal axes, which removes noise and
        saves time. None keeps every column, as the raw metric's kernel always does. So does the
        graph of up to 50,000 short texts, whose neighbours share rare words that the axes miss.
    search : {"auto", "exact", "approximate"}, default="auto"
        How neighbours are found; see :class:`NeighborGraph`.
    unlabeled : "auto", None or a label, default="auto"
        The value of ``y`` that marks unlabelled rows, as in :class:`ManifoldThenClassify`.
    metric : str, callable or GeodesicMetric, default="euclidean"
        The raw metric: any of scikit-learn's, or "precomputed" for a dense table or a sparse
        neighbour graph. Distances that a graph does not list are the shortest paths through it.
    metric_params : dict, default=None
        Keyword arguments of a metric given by name or as a callable.
    n_jobs : int, default=None
        Number of threads; -1 uses every core.
    verbose : int, default=0
        Show progress bars.

    Attributes
    ----------
    ambient_weight_ : float
        The share in use. Near 1, the labels found no use for the graph.
    graph_ : scipy.sparse.csr_array of shape (n_vertices, n_vertices) or None
        Edge weights between the distinct rows; None under ``ambient_weight=1``.
    vertices_ : ndarray of shape (n_samples,)
        The vertex of each fitted row.
    unreached_ : ndarray of bool of shape (n_samples,)
        The rows whose component of the graph holds no label.
    recall_ : float
        Share of the true neighbours found; 1 if the search was exact.
    n_features_in_ : int
        Number of columns seen in ``fit``.

    Notes
    -----
    With degrees D and normalised Laplacian L, the graph's part is
    ``D**-0.5 (L + shift)**-2 D**-0.5``, centred and divided by its typical diagonal entry. The
    shift is small enough for the kernel to span the gaps between labels. ``fit`` stores the sparse
    graph, and each column of the kernel costs two sparse solves.

    References
    ----------
    .. [1] Smola and Kondor, "Kernels and regularization on graphs", 2003.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.svm import SVC
    >>> from skmanifoldtopo import GraphKernel
    >>> X, y = make_moons(200, noise=0.05, random_state=0)
    >>> model = make_pipeline(GraphKernel(), SVC(kernel="precomputed"))
    >>> model.fit(X[:150], y[:150]).score(X[150:], y[150:])
    1.0
    """

    _keeps_float32 = True

    def __init__(
        self,
        *,
        n_neighbors: int = 10,
        ambient_weight: float | str = "auto",
        n_principal_axes: int | None = 48,
        search: str = "auto",
        unlabeled: Any = "auto",
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.ambient_weight = ambient_weight
        self.n_principal_axes = n_principal_axes
        self.unlabeled = unlabeled
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.search = search
        self.verbose = verbose

    def fit(self, X: MatrixLike, y: MatrixLike = None) -> Self:
        """Build the graph, and weigh it against the raw metric.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows, or square distances under ``metric="precomputed"``.
        y : array-like of shape (n_samples,), default=None
            Classes, or real values with NaN where they are unknown.

        Returns
        -------
        self : GraphKernel
            The fitted estimator.
        """
        X = self._read_rows(X)
        return self._fit(X, *_read_targets(y, self.unlabeled))

    def _read_rows(self, X: MatrixLike) -> MatrixLike:
        return validate_points(self, X, reset=True, keep_sparse=True, keep_float32=True)

    def _fit(
        self, X: MatrixLike, labeled: Array | None, targets: Array, weights: Array | None = None
    ) -> Self:
        """Fit on validated rows, and the labelled ones' class codes or columns of real values."""
        n_neighbors, weight = check_int(self.n_neighbors, "n_neighbors"), self._given_weight()
        if self.n_principal_axes is not None:
            check_int(self.n_principal_axes, "n_principal_axes")
        check_option(self.search, "search", ("auto", "exact", "approximate"))
        if labeled is not None:
            check_consistent_length(X, labeled)
        self._n_features_out = X.shape[0]
        classes = None if labeled is None or targets.ndim == 2 else as_target(labeled, targets)
        self._gaussian, self.vertices_ = self._distinct_rows(X, classes)
        self._graph = self.graph_ = None
        if weight != 1 and len(self._first) > 1:
            self._graph = self._build_graph(
                self._gaussian.points, n_neighbors, self.n_principal_axes
            )
            self.graph_ = self._graph.weights
        return self._fit_labels(labeled, targets, weights)

    def _fit_labels(self, labeled: Array | None, targets: Array, weights: Array | None) -> Self:
        """Do the part of the fit that depends on the labels."""
        gaussian, weight, labels = self._gaussian, self._given_weight(), None
        if labeled is not None:
            weights = np.ones(len(targets)) if weights is None else weights
            weights = np.maximum(weights, NEGLIGIBLE * weights.max())  # the noise is its reciprocal
            if targets.ndim == 1:
                check_class_memory(len(labeled), targets.max() + 1)
            table = indicators(targets) if targets.ndim == 1 else targets
            labels = Labels.pool(gaussian.ranks, self.vertices_[labeled], table, weights)
        self._prior, self.unreached_ = None, np.zeros(len(self.vertices_), dtype=bool)
        self._blend: Blend | None = None
        self._labels, self.ambient_weight_ = labels, 1.0
        if self._graph is None:
            return self
        self._prior = GraphPrior(self._graph, labels and labels.vertices, gaussian.order)
        self.unreached_ = ~self._prior.is_reached[self.vertices_]
        if weight is not None or labels is None:
            self.ambient_weight_ = weight or 0.0
        elif targets.ndim == 2:
            with progress_bars(self.verbose):
                self.ambient_weight_ = weigh_for_values(gaussian, self._prior, labels)
        else:
            self._blend = self._fit_blend()
            self.ambient_weight_ = self._blend.ambient_weight
        return self

    def _given_weight(self) -> float | None:
        return number_or_none(self.ambient_weight, "ambient_weight", at_least=0, at_most=1)

    def _fit_blend(self, stiffness: float | None = None) -> Blend:
        assert self._labels is not None
        with progress_bars(self.verbose):
            return Blend(self._gaussian, self._prior, self._labels, self._given_weight(), stiffness)

    def _read_queries(self, X: MatrixLike) -> MatrixLike:
        check_is_fitted(self, "ambient_weight_")
        return self._queries(self._validate(X, reset=False))

    def transform(self, X: MatrixLike) -> Array:
        """Return the kernel between each query and the fitted rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features)
            Rows, or their raw distances to the fitted rows under ``metric="precomputed"``.

        Returns
        -------
        kernel : ndarray of shape (n_queries, n_samples_fit)
            The similarities.
        """
        return self._table(self._read_queries(X), self.vertices_)

    def fit_transform(self, X: MatrixLike, y: MatrixLike = None) -> Array:
        """Fit, and return the kernel of the fitted rows, which is exactly symmetric.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows, or square distances under ``metric="precomputed"``.
        y : array-like of shape (n_samples,), default=None
            Classes, or real values with NaN where they are unknown.

        Returns
        -------
        kernel : ndarray of shape (n_samples, n_samples)
            The similarities.
        """
        X = self._read_rows(X)
        _check_table_memory(X.shape[0], X.shape[0])
        table = self._fit(X, *_read_targets(y, self.unlabeled)).pairwise()
        symmetrize(table, n_jobs=self.n_jobs)
        return table

    def pairwise(self, X: MatrixLike = None, to: MatrixLike = None) -> Array:
        """Return chosen columns of the kernel, computing no others.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features), default=None
            The queries; None stands for the fitted rows.
        to : array-like of int or bool, default=None
            Indices or a mask of fitted rows; None stands for all.

        Returns
        -------
        kernel : ndarray of shape (n_queries, n_chosen)
            The similarities.
        """
        check_is_fitted(self, "ambient_weight_")
        columns = self.vertices_[choose_rows(to, len(self.vertices_))]
        return self._table(None if X is None else self._read_queries(X), columns)

    def _table(self, queries: MatrixLike, columns: Array) -> Array:
        """Return the kernel between the queries, or else the fitted rows, and some vertices."""
        is_fitted, weight = queries is None, self.ambient_weight_
        _check_table_memory(len(self.vertices_) if is_fitted else queries.shape[0], len(columns))
        table = None
        if weight > 0:
            rows = self._gaussian.points[self.vertices_] if is_fitted else queries
            table = self._gaussian.kernel(rows, columns)
            if weight == 1:
                return table
            table *= weight
        assert self._prior is not None
        vertices, shares = (
            Placement.at(self.vertices_) if is_fitted else self._prior.graph.place(queries)
        )
        placed = Placement(vertices, shares * ((1 - weight) / self._prior.unit))
        with progress_bars(self.verbose):
            on_graph = self._prior.diffusion.between(placed, Placement.at(columns))
        return on_graph if table is None else np.add(table, on_graph, out=table)

    def raw_baseline(self) -> "GraphKernel":
        """Return an unfitted twin that uses the raw metric alone.

        Returns
        -------
        twin : GraphKernel
            The same settings with ``ambient_weight=1``.
        """
        return use_raw_metric(clone(self)).set_params(ambient_weight=1.0)


def _check_table_memory(n_rows: int, n_columns: int) -> None:
    check_memory(
        24.0 * n_rows * n_columns,
        f"A kernel table of {n_rows:,} x {n_columns:,}",
        "Use ManifoldThenClassify with classifier=None, or pairwise(X, to=...) for some columns",
    )


def _are_quantities(values: Array) -> bool:
    """Tell classes from fractions, and from whole numbers that seldom repeat, such as prices."""
    if values.dtype.kind not in "fiu":
        return False
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    return bool((distinct % 1).any()) or bool(
        len(distinct) > _MOST_LONE_CLASSES and np.median(counts) < 3
    )


def _read_targets(y: MatrixLike, unlabeled: Any) -> tuple[Array | None, Array]:
    """Return the mask of labelled rows, and their class codes or their columns of real values."""
    if y is None:
        return None, np.empty(0)
    given = np.ma.asarray(y if np.ma.is_masked(y) else np.asarray(y))
    if (given.ndim == 2 and given.shape[1] > 1) or _are_quantities(given.compressed()):
        has_marker = unlabeled is not None and not is_auto(unlabeled)
        labeled, values = split_values(y, unlabeled if has_marker else np.nan)
        return labeled, values.reshape(len(values), -1) / power_of_two_scale(values)
    labeled, _, codes = encode_classes(y, unlabeled)
    return labeled, codes


class BlendedRidge:
    """The classifier that a fitted :class:`GraphKernel` holds; it forms no table of the kernel.

    Small probabilities decide if classes have costs. Those of noisy classes need a stiffer raw
    model than the likeliest class does, so it then serves unless it is clearly worse.
    """

    def __init__(self, kernel: GraphKernel, has_costs: bool) -> None:
        self.kernel, self.blend = kernel, kernel._blend or kernel._fit_blend()
        if has_costs:
            stiff = kernel._fit_blend(stiffness=1.0)
            if stiff.calibration.evidence > self.blend.calibration.evidence - 2:
                self.blend = stiff
        if kernel._graph is None or kernel._graph.axes is not None:  # or it holds the rows too
            kernel._gaussian.exact_rows = self.blend.labels.vertices

    def predict_proba(self, X: MatrixLike) -> Array:
        """Return the probability of each class for the kernel's input, or None for its own rows."""
        with progress_bars(self.kernel.verbose):
            if X is None:
                return self.blend.probabilities()[self.kernel.vertices_]
            return self.blend.probabilities(self.kernel._read_queries(X))
