"""Classification by thresholding a regression estimate of the posterior."""

from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import Tags, check_consistent_length, get_tags
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.validation import check_is_fitted, validate_data

from .._utils import Array, MatrixLike, check_option, progress_bars
from ..geometry import GeodesicMetric
from ._base import (
    Training,
    WrappingClassifier,
    count_or_none,
    labeled_rows,
    number_or_none,
    weighted_if_inner_is,
)
from ._graph_model._kernel import GraphKernel
from ._local_average import LocalVote
from ._metric import complete_graph, is_euclidean, use_raw_metric
from ._steps import fit_step, labeled_block, labeled_columns


def project_on_simplex(scores: Array) -> Array:
    """Return the nearest probability vector to each row; the order of its entries is kept."""
    scores = scores - scores.max(axis=1, keepdims=True)
    excess = np.sort(scores, axis=1)[:, ::-1].cumsum(axis=1) - 1
    level = (excess / np.arange(1, scores.shape[1] + 1)).max(axis=1, keepdims=True)
    return np.maximum(scores - level, 0)


class PluginClassifier(WrappingClassifier):
    """Estimate each class's posterior probability by regression, and predict the largest.

    With two classes that is a threshold at 1/2. The excess risk over the Bayes rule is at most
    twice the L2 error of the estimate, so a consistent regressor gives a consistent classifier.

    Parameters
    ----------
    regressor : regressor, "knn", "kernel" or None, default=None
        Any regressor, fitted to class indicators; or a built-in estimate: the frequencies among the
        nearest labelled rows ("knn" or None), or under Gaussian weights ("kernel").
    n_neighbors : int or "auto", default="auto"
        Voters under "knn". "auto" is the square root of the number of labels a class, rounded
        down, which makes the rule consistent.
    bandwidth : float or "auto", default="auto"
        Standard deviation of the weights under "kernel". "auto" makes them fall to ``exp(-2)``
        over a typical row's ``n_neighbors`` nearest.
    metric : str, callable or GeodesicMetric, default="euclidean"
        The distance of the built-in estimates, as in :class:`GraphKernel`. A
        :class:`GeodesicMetric` is fitted on all rows, labelled or not.
    metric_params : dict, default=None
        Keyword arguments of a metric given by name or as a callable.
    unlabeled : "auto", None or a label, default="auto"
        The value of ``y`` that marks unlabelled rows, as in :class:`ManifoldThenClassify`.
    search : {"auto", "exact", "approximate"}, default="auto"
        How neighbours are found under a metric given by name; see :class:`NeighborGraph`.
    n_jobs : int, default=None
        Number of threads for a metric given by name.
    verbose : int, default=0
        Show progress bars.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted classes.
    regressors_ : list of regressors
        The fitted copies of a given regressor: one if there are two classes or it takes several
        targets, otherwise one a class. Empty for the built-in estimates.
    metric_ : GeodesicMetric or None
        The fitted metric of a built-in estimate.
    n_neighbors_, bandwidth_ : number or None
        The values in use, where they apply.
    n_features_in_ : int
        Number of columns seen in ``fit``.

    References
    ----------
    .. [1] Devroye, Györfi and Lugosi, "A Probabilistic Theory of Pattern Recognition", 1996.

    Examples
    --------
    One label on each moon is enough along the data.

    >>> import numpy as np
    >>> from sklearn.datasets import make_moons
    >>> from skmanifoldtopo import GeodesicMetric, PluginClassifier
    >>> X, y = make_moons(300, noise=0.05, shuffle=False, random_state=0)
    >>> few = np.full(300, -1)
    >>> few[[75, 225]] = y[[75, 225]]
    >>> metric = GeodesicMetric(edge_power=4)
    >>> PluginClassifier(metric=metric, unlabeled=-1).fit(X, few).score(X, y)
    1.0
    """

    __metadata_request__fit = {"sample_weight": UNUSED}  # noqa: RUF012

    def __init__(
        self,
        regressor: Any = None,
        *,
        n_neighbors: int | str = "auto",
        bandwidth: float | str = "auto",
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        unlabeled: Any = "auto",
        search: str = "auto",
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.regressor = regressor
        self.n_neighbors = n_neighbors
        self.bandwidth = bandwidth
        self.metric = metric
        self.metric_params = metric_params
        self.unlabeled = unlabeled
        self.search = search
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _given_estimator(self) -> Any:
        return self.regressor if hasattr(self.regressor, "fit") else None

    def _unfitted_metric(self, X: MatrixLike) -> GeodesicMetric:
        metric = complete_graph(X, self.metric)
        if isinstance(metric, GeodesicMetric) and not self.metric_params:
            return clone(metric)
        return GeodesicMetric(
            "ambient",
            metric=metric,
            metric_params=self.metric_params,
            search=self.search,
            n_jobs=self.n_jobs,
        )

    @weighted_if_inner_is
    def fit(
        self, X: MatrixLike, y: MatrixLike, sample_weight: MatrixLike = None, **params: Any
    ) -> Self:
        """Estimate the posterior from the labelled rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows, or a square table for a precomputed metric or kernel.
        y : array-like of shape (n_samples,)
            Classes, and the marker for unlabelled rows.
        sample_weight : array-like of shape (n_samples,), default=None
            Weights of the labelled rows' votes, or for the regressor. A whole number stands for so
            many copies of the row.
        **params : dict
            Passed to the regressor's ``fit``, cut to the labelled rows.

        Returns
        -------
        self : PluginClassifier
            The fitted estimator.
        """
        training = self._read_training(X, y, sample_weight, params)
        X, _, self._labeled, self.classes_, codes, params = training
        self.metric_: GeodesicMetric | None = None
        self.regressors_: list[Any] = []
        self.n_neighbors_: int | None = None
        self.bandwidth_: float | None = None
        if self._given_estimator() is None:
            with progress_bars(self.verbose):
                self._fit_built_in(training)
        else:
            self._fit_regressors(X, codes, params)
        validate_data(self, X, skip_check_array=True)
        return self

    def _fit_built_in(self, training: Training) -> None:
        check_option(self.regressor, "regressor, unless an estimator,", (None, "knn", "kernel"))
        metric = self._unfitted_metric(training.X)
        self.metric_ = fit_step(metric, training.X, training.labeled, training.codes)
        check_consistent_length(metric.vertices_, training.labeled)
        self._vote = vote = LocalVote(
            metric, training, count_or_none(self.n_neighbors, "n_neighbors")
        )
        self.n_neighbors_ = vote.n_neighbors
        if self.regressor == "kernel":
            given = number_or_none(self.bandwidth, "bandwidth", above=0)
            self.bandwidth_ = vote.bandwidth = given or vote.choose_bandwidth()

    def _fit_regressors(self, X: MatrixLike, codes: Array, params: dict[str, Any]) -> None:
        if not is_euclidean(self):
            raise ValueError(
                f"metric={self.metric!r} applies to the built-in estimates only. Give the "
                "regressor its own metric, or wrap this classifier in ManifoldThenClassify."
            )
        tags = get_tags(self.regressor)
        X = (labeled_block if tags.input_tags.pairwise else labeled_rows)(X, self._labeled)
        indicators = (codes[:, None] == np.arange(len(self.classes_))).astype(float)
        if len(self.classes_) <= 2:
            targets = [indicators[:, -1]]
        else:
            targets = [indicators] if tags.target_tags.multi_output else list(indicators.T)
        self.regressors_ = [clone(self.regressor).fit(X, target, **params) for target in targets]

    def predict_proba(self, X: MatrixLike) -> Array:
        """Return the estimated posterior, moved to the nearest valid probabilities.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features)
            Queries.

        Returns
        -------
        probabilities : ndarray of shape (n_queries, n_classes)
            In the order of ``classes_``; each row sums to 1.
        """
        check_is_fitted(self, "regressors_")
        if not self.regressors_:
            with progress_bars(self.verbose):
                return self._vote.predict_proba(X)
        if get_tags(self.regressor).input_tags.pairwise:
            X = labeled_columns(X, self._labeled)
        scores = np.column_stack([regressor.predict(X) for regressor in self.regressors_])
        scores = scores.astype(float)
        if not np.isfinite(scores).all():
            raise ValueError(
                f"The regressor {self.regressor!r} predicted NaN or infinity, as one with a fixed "
                "radius does far from the data. Use one that is defined everywhere."
            )
        if len(self.classes_) == 2:
            scores = np.column_stack([1 - scores, scores])
        return project_on_simplex(scores)

    def raw_baseline(self) -> "PluginClassifier":
        """Return an unfitted twin that uses the raw metric.

        Returns
        -------
        twin : PluginClassifier
            The same settings, with a :class:`GeodesicMetric` set to ``method="ambient"``.
        """
        return use_raw_metric(clone(self))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        given = self._given_estimator()
        reader = GraphKernel(metric=self.metric) if given is None else given
        tags.input_tags = get_tags(reader).input_tags
        return tags
