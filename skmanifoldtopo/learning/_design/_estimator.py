"""The estimator that chooses which rows to label."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any, Self

import numpy as np

from ..._utils import (
    Array,
    Estimator,
    MatrixLike,
    check_int,
    check_option,
    check_real,
    densify_if_cheap,
    is_auto,
    power_of_two_scale,
    progress_bars,
    split_labels,
    steps,
    to_dense,
    validate_points,
)
from ...geometry import Gaussian, choose_rows
from .._base import count_or_none, number_or_none
from .._features import GaussianFeatures, LinearFeatures, check_feature_memory
from .._metric import GaussianMixin
from ._cells import graph_picks
from ._greedy import greedy_picks

_ALPHAS = {"graph": 0.01, "rbf": 0.01, "linear": 1e-6}


class OptimalDesign(GaussianMixin, Estimator):
    """Choose the rows whose labels would teach a least-squares model most.

    It needs no labels. Rows are picked one at a time, each lowering the uncertainty that the ones
    before it leave, so the first k picks are the design of size k.

    Parameters
    ----------
    n_queries : int, default=10
        Number of rows to choose.
    criterion : {"auto", "A", "D", "E", "V"}, default="auto"
        What to lower: the trace ("A"), determinant ("D") or largest eigenvalue ("E") of the
        coefficients' covariance, or the mean variance of the predictions at all rows ("V"). "auto"
        is "V", which picks typical rows and suits classification; the others pick extreme ones.
    kernel : {"auto", "graph", "rbf", "linear"}, default="auto"
        The model: the Laplacian kernel of :class:`GraphKernel`'s graph, coarsened into cells, or
        that of :class:`LapRLSRegressor`. "auto" is "graph" for "V" and "linear" otherwise.
    alpha : float or "auto", default="auto"
        The ridge, which must be positive. "auto" is 0.01, and under "linear" a negligible share of
        the variance, which gives the classical designs.
    graph_weight : float, default=0.0
        Weight of the Laplacian penalty under "rbf" and "linear", as in :class:`LapRLSRegressor`.
    gamma : float or "auto", default="auto"
        The RBF kernel is ``exp(-gamma * distance**2)``. "auto" is 2 over the mean squared distance.
    fit_intercept : bool, default=True
        Whether the linear model has an intercept. Without one the design depends on the origin.
    n_neighbors : int, default=10
        Neighbours of each row in the graph.
    search : {"auto", "exact", "approximate"}, default="auto"
        How neighbours are found; see :class:`NeighborGraph`.
    n_components : int or "auto", default="auto"
        Most features of the model: cells of the graph, RBF centres or principal axes. "auto" is
        1,000; under "graph" it grows with the labels, from 128 to 1,024.
    unlabeled : "auto", None or a label, default="auto"
        The value of ``y`` that marks unlabelled rows, as in :class:`ManifoldThenClassify`.
    metric : str, callable or GeodesicMetric, default="euclidean"
        The distance of the graph and the RBF kernel, as in :class:`GraphKernel`. The linear model
        needs coordinates, so it cannot take "precomputed".
    metric_params : dict, default=None
        Keyword arguments of a metric given by name or as a callable.
    n_jobs : int, default=None
        Number of threads; -1 uses every core.
    verbose : int, default=0
        Show a progress bar.

    Attributes
    ----------
    indices_ : ndarray of shape (n_queries,)
        The chosen rows, in the order chosen. None is labelled already, and a copy of a labelled or
        chosen row is taken only when no other is left.
    criterion_, kernel_ : str
        The values in use.
    n_features_in_ : int
        Number of columns seen in ``fit``.

    References
    ----------
    .. [1] Yu, Bi and Tresp, "Active learning via transductive experimental design", 2006.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import load_digits
    >>> from skmanifoldtopo import ManifoldThenClassify, OptimalDesign
    >>> X, y = load_digits(return_X_y=True)
    >>> chosen = OptimalDesign(30).fit(X).indices_
    >>> few = np.full(len(y), -1)
    >>> few[chosen] = y[chosen]
    >>> ManifoldThenClassify(unlabeled=-1).fit(X, few).score(X, y) > 0.95
    True
    >>> OptimalDesign(5).fit(X, labeled=chosen).indices_.shape
    (5,)
    """

    def __init__(
        self,
        n_queries: int = 10,
        *,
        criterion: str = "auto",
        kernel: str = "auto",
        alpha: float | str = "auto",
        graph_weight: float = 0.0,
        gamma: float | str = "auto",
        fit_intercept: bool = True,
        n_neighbors: int = 10,
        search: str = "auto",
        n_components: int | str = "auto",
        unlabeled: Any = "auto",
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_queries = n_queries
        self.criterion = criterion
        self.kernel = kernel
        self.alpha = alpha
        self.graph_weight = graph_weight
        self.gamma = gamma
        self.fit_intercept = fit_intercept
        self.n_neighbors = n_neighbors
        self.n_components = n_components
        self.unlabeled = unlabeled
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.search = search
        self.verbose = verbose

    def fit(self, X: MatrixLike, y: MatrixLike = None, *, labeled: MatrixLike = None) -> Self:
        """Choose rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            All rows, labelled or not.
        y : array-like, default=None
            Partial labels as the classifiers take them, which stand in for ``labeled``. A complete
            ``y``, as a Pipeline passes, is ignored.
        labeled : array-like of int or bool, default=None
            Indices or a mask of the rows that have a label already.

        Returns
        -------
        self : OptimalDesign
            The fitted estimator.
        """
        n_queries = self._check_parameters()
        X = validate_points(
            self, X, reset=True, keep_sparse=True, keep_float32=self.kernel_ == "graph"
        )
        known = self._known_rows(y, labeled, X.shape[0])
        if n_queries > X.shape[0] - len(known):
            raise ValueError(
                f"n_queries={n_queries} is more than the {X.shape[0] - len(known)} sample(s) "
                "without a label. Lower n_queries."
            )
        gaussian, vertices = self._distinct_rows(X, is_linear=self.kernel_ == "linear")
        first = self._first
        taken = np.flatnonzero(np.bincount(vertices[known]))
        n_picks = min(n_queries, len(first) - len(taken))
        picks = np.zeros(n_picks, dtype=np.intp)
        if n_picks and len(first) > 1:
            with progress_bars(self.verbose):
                rows = islice(self._picks(X, gaussian, taken), n_picks)
                picks[:] = list(steps(rows, "Choosing rows", n_picks))
        is_left = np.ones(X.shape[0], dtype=bool)
        is_left[known] = is_left[first[picks]] = False
        copies = np.flatnonzero(is_left)[: n_queries - n_picks]
        self.indices_ = np.concatenate([first[picks], copies])
        return self

    def _check_parameters(self) -> int:
        check_option(self.criterion, "criterion", ("auto", "A", "D", "E", "V"))
        check_option(self.kernel, "kernel", ("auto", "graph", "rbf", "linear"))
        check_option(self.fit_intercept, "fit_intercept", (True, False))
        check_real(self.graph_weight, "graph_weight", at_least=0)
        check_int(self.n_neighbors, "n_neighbors")
        self.criterion_ = "V" if is_auto(self.criterion) else self.criterion
        usual = "graph" if self.criterion_ == "V" else "linear"
        self.kernel_ = usual if is_auto(self.kernel) else self.kernel
        if self.kernel_ == "graph" and self.graph_weight:
            raise ValueError(
                f"graph_weight={self.graph_weight} has no meaning for the graph's own kernel. "
                'Pass kernel="rbf" or kernel="linear".'
            )
        return check_int(self.n_queries, "n_queries")

    def _known_rows(self, y: MatrixLike, labeled: MatrixLike, n_rows: int) -> Array:
        if labeled is None and y is not None:
            has_label = split_labels(y, self.unlabeled)[0]
            if len(has_label) != n_rows:
                raise ValueError(
                    f"y has {len(has_label)} labels for {n_rows} rows. Pass the indices of the "
                    "labelled rows by keyword, as in fit(X, labeled=indices)."
                )
            labeled = None if has_label.all() else has_label
        marks = np.asarray([] if labeled is None else labeled)
        if not marks.size or (marks.dtype == bool and not marks.any()):
            return np.empty(0, dtype=np.intp)
        rows = np.unique(choose_rows(marks, n_rows))
        if marks.dtype != bool and len(rows) < len(marks) == n_rows:
            raise ValueError(
                "labeled has an entry for each row, but is not boolean. Pass a boolean mask, such "
                "as y != -1, or the indices of the labelled rows."
            )
        return rows

    def _picks(self, X: MatrixLike, gaussian: Gaussian, taken: Array) -> Iterator[int]:
        """Return the distinct rows that are not taken, in the order that they are picked."""
        alpha = number_or_none(self.alpha, "alpha", above=0)
        count = count_or_none(self.n_components, "n_components")
        if self.kernel_ == "graph":
            build = partial(self._build_graph, n_neighbors=self.n_neighbors)
            ridge = alpha or _ALPHAS["graph"]
            return graph_picks(gaussian, taken, self.criterion_, ridge, build, count)
        features, precision = self._model(X, gaussian, alpha, count or 1000)
        counts = np.ones(len(features), dtype=np.intp)
        return greedy_picks(features, precision, self.criterion_, taken, counts)

    def _model(
        self, X: MatrixLike, gaussian: Gaussian, alpha: float | None, count: int
    ) -> tuple[Array, Array]:
        """Return each distinct row's features, and their information matrix before any label."""
        points = gaussian.points if self.kernel_ == "rbf" else densify_if_cheap(X[self._first])
        unit = 1.0
        if self.kernel_ == "rbf":
            gamma = number_or_none(self.gamma, "gamma", above=0)
            features = GaussianFeatures(gaussian, gamma, count, np.empty(0)).expand(points)
        elif self.fit_intercept:
            linear = LinearFeatures(points, count)
            features, unit = np.insert(linear.expand(points), 0, 1.0, axis=1), linear.unit
        else:
            check_feature_memory(points.shape[0], points.shape[1], 3)
            unit = power_of_two_scale(points)
            features = to_dense(points) / unit
        ridge = _ALPHAS[self.kernel_] if alpha is None else alpha / unit / unit
        precision = ridge * np.eye(features.shape[1])
        if self.graph_weight:
            graph = self._build_graph(gaussian.points, self.n_neighbors)
            precision += self.graph_weight * graph.roughness(features)
        return features, precision
