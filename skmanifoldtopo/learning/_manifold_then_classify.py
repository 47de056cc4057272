"""A manifold step on all rows, then a classifier on the labelled ones."""

import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.kernel_ridge import KernelRidge
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, check_consistent_length, get_tags
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, check_memory, has_fit_parameter

from .._utils import Array, MatrixLike, check_int, progress_bars, source_digest
from ..geometry import GeodesicMetric
from ..neighbors import takes_distances
from ._base import (
    Training,
    WrappingClassifier,
    check_weights,
    labeled_rows,
    split_rows,
    weighted_if_inner_is,
)
from ._graph_model._kernel import BlendedRidge, GraphKernel
from ._local_average import LocalVote
from ._metric import is_euclidean, use_raw_metric
from ._plugin import PluginClassifier
from ._steps import fit_representation, flatten, input_kind, raw_step

_LEAST_CHANCE = 1e-4  # or no class weight could outweigh a unanimous vote


class _CenteredKernelRidge(KernelRidge):
    """Shrinks towards the mean target, where shrinking towards zero would favour one class."""

    __metadata_request__fit = {"sample_weight": True}  # noqa: RUF012

    def fit(self, X: MatrixLike, y: Array, sample_weight: MatrixLike = None) -> Self:
        self.mean_ = np.average(y, axis=0, weights=check_weights(sample_weight, len(y)))
        return super().fit(X, y - self.mean_, sample_weight)

    def predict(self, X: MatrixLike) -> Array:
        return super().predict(X) + self.mean_


def _class_costs(class_weight: Any, training: Training) -> Array | None:
    if class_weight is None:
        return None
    if class_weight == "balanced":  # scikit-learn 1.6 would ignore the weights of the rows
        totals = np.bincount(training.codes, training.weights)
        return totals.mean() / totals
    return compute_class_weight(class_weight, classes=training.classes, y=training.labels)


def _given(X: MatrixLike) -> MatrixLike:
    if X is None:
        raise ValueError("X is None. Pass rows, or read transduction_ for the fitted ones.")
    return X


def _classifier_has(method: str) -> Callable[["ManifoldThenClassify"], bool]:
    def check(self: "ManifoldThenClassify") -> bool:
        if self.classifier is None:
            return method == "predict_proba"
        return hasattr(getattr(self, "classifier_", self.classifier), method)

    return check


class ManifoldThenClassify(WrappingClassifier):
    """Learn the shape of all rows, then classify from the labelled ones.

    With no arguments it is the package's best classifier for few labels: ridge regression on a
    :class:`GraphKernel`, which leans on the raw metric as far as held-out labels favour
    it. Given both steps, it is exactly their composition. It predicts new rows either way.

    Parameters
    ----------
    manifold : transformer, "passthrough" or None, default=None
        Fitted on all rows. None is :class:`GraphKernel` (:class:`GeodesicMetric` if the classifier
        takes distances), and "passthrough" is the raw metric. A step from another library never
        sees the marker; if it needs ``y``, it is fitted on the labelled rows. The parameters of
        None's step can be set and searched as any other's, as in ``manifold__n_neighbors``.
    classifier : classifier or None, default=None
        Fitted on the labelled rows. One that takes precomputed distances or a precomputed kernel
        gets the labelled columns only; where the manifold step returns coordinates, those are
        Euclidean distances or an RBF kernel. None suits what the manifold step returns: a
        neighbour vote for distances, ridge regression for a kernel, and self-scaling RBF ridge
        regression for coordinates.
    metric : str, callable or GeodesicMetric, default="euclidean"
        The raw metric, as in :class:`GraphKernel`. It serves a manifold step that is None,
        "passthrough", or a GraphKernel or GeodesicMetric with no metric of its own.
    metric_params : dict, default=None
        Keyword arguments of a metric given by name or as a callable.
    unlabeled : "auto", None or a label, default="auto"
        The value of ``y`` that marks unlabelled rows, such as -1. Under "auto" NaN, None and NA do;
        -1 is then a class if the only other is +1, and is otherwise refused as ambiguous. Under
        None every value is a class.
    class_weight : dict, "balanced" or None, default=None
        What an error on each class costs. "balanced" makes up for their shares of the labels, which
        suits balanced accuracy. A given classifier gets them as ``sample_weight`` if it takes that;
        otherwise they multiply the probabilities.
    search : {"auto", "exact", "approximate"}, default="auto"
        How the default manifold step finds neighbours; see :class:`NeighborGraph`.
    memory : str or joblib.Memory, default=None
        Where to cache the manifold step, so that a search over the classifier's parameters fits it
        once a fold. What another version of the package cached there is never read.
    n_jobs : int, default=None
        Number of threads for the steps that are chosen for you.
    verbose : int, default=0
        Show progress bars.

    Attributes
    ----------
    manifold_ : transformer or "passthrough"
        The fitted manifold step. By default its ``ambient_weight_`` tells how much the raw metric
        counts, and its ``unreached_`` marks the rows that no label reaches.
    classifier_ : object
        The fitted classifier.
    classes_ : ndarray of shape (n_classes,)
        The sorted classes.
    transduction_ : ndarray of shape (n_samples,)
        What ``predict`` gives for the fitted rows, found with no second search. The manifold must
        end in a GraphKernel or GeodesicMetric that the classifier works on, as it does by default.
    label_quality_ : ndarray of shape (n_samples,)
        The probability of each given label according to the labels on other rows; check the lowest
        first. NaN for a row with no label, or the only one of its class. Default model only.
    n_features_in_ : int
        Number of columns seen in ``fit``.

    References
    ----------
    .. [1] Belkin and Niyogi, "Semi-supervised learning on Riemannian manifolds", 2004.

    Examples
    --------
    A hundred labels among 1,797 digits:

    >>> from sklearn.datasets import load_digits
    >>> from skmanifoldtopo import ManifoldThenClassify
    >>> X, y = load_digits(return_X_y=True)
    >>> few = y.copy()
    >>> few[100:] = -1
    >>> model = ManifoldThenClassify(unlabeled=-1)
    >>> model.fit(X, few).score(X[100:], y[100:])
    0.9...
    >>> model.raw_baseline().fit(X, few).score(X[100:], y[100:])
    0.8...
    """

    __metadata_request__fit = {"sample_weight": UNUSED}  # noqa: RUF012

    def __init__(
        self,
        manifold: Any = None,
        classifier: Any = None,
        *,
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        unlabeled: Any = "auto",
        class_weight: dict[Any, float] | str | None = None,
        search: str = "auto",
        memory: Any = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.manifold = manifold
        self.classifier = classifier
        self.metric = metric
        self.metric_params = metric_params
        self.unlabeled = unlabeled
        self.class_weight = class_weight
        self.search = search
        self.memory = memory
        self.n_jobs = n_jobs
        self.verbose = verbose

    def set_params(self, **params: Any) -> Self:
        """Set parameters; one of the default manifold step puts a new such step in its place.

        Parameters
        ----------
        **params : dict
            Parameters, with those of the steps as ``manifold__name`` or ``classifier__name``.

        Returns
        -------
        self : ManifoldThenClassify
            The estimator.
        """
        nested = {name: params.pop(name) for name in list(params) if name.startswith("manifold__")}
        super().set_params(**params)
        if nested and self.manifold is None:
            self.manifold = self._default_manifold()
        return super().set_params(**nested)

    def _given_estimator(self) -> Any:
        return self.classifier

    @weighted_if_inner_is
    def fit(
        self, X: MatrixLike, y: MatrixLike, sample_weight: MatrixLike = None, **params: Any
    ) -> Self:
        """Fit the manifold step on all rows and the classifier on the labelled ones.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Whatever the manifold step takes.
        y : array-like of shape (n_samples,)
            Classes, and the marker for unlabelled rows.
        sample_weight : array-like of shape (n_samples,), default=None
            Weights of the labelled rows. One of weight 0 is left out altogether.
        **params : dict
            Passed to a given classifier's ``fit``, cut to the labelled rows.

        Returns
        -------
        self : ManifoldThenClassify
            The fitted estimator.
        """
        manifold = self._unfitted_manifold()
        training = self._read_training(X, y, sample_weight, params)
        if not takes_distances(getattr(manifold, "metric", None)):  # which may come condensed
            check_consistent_length(training.X, training.labeled)
        fit = check_memory(self.memory).cache(fit_representation, ignore=["n_jobs"])
        labels = training.labeled, training.labels, training.weights
        with progress_bars(self.verbose):
            self.manifold_, self._steps, table = fit(
                manifold, training.X, *labels, self._input_kind(), self.n_jobs, source_digest()
            )
        self._left_out = None if training.kept.all() else labeled_rows(X, ~training.kept)
        return self._fit_classifier(table, training)

    def relabel(self, y: MatrixLike, sample_weight: MatrixLike = None, **params: Any) -> Self:
        """Fit again on the same rows with other labels, reusing the graph.

        The result is that of ``fit``, except that a row of weight 0 stays in the graph.

        Parameters
        ----------
        y : array-like of shape (n_samples,)
            Classes of the fitted rows, and the marker for unlabelled ones. The classes may differ.
        sample_weight : array-like of shape (n_samples,), default=None
            Weights of the labelled rows.
        **params : dict
            As in ``fit``.

        Returns
        -------
        self : ManifoldThenClassify
            The estimator, fitted anew.
        """
        last = self._last_step("relabel", ValueError)
        is_posterior = any(
            name.endswith("method") and isinstance(value, str) and value == "posterior"
            for name, value in last.get_params().items()
        )
        if self._steps.is_head_supervised or is_posterior or self._left_out is not None:
            raise ValueError(
                "relabel cannot reuse this graph, which depends on the old labels or weights: a "
                "manifold step was shown them, or rows of weight 0 were left out. Call fit."
            )
        training = self._read_training(None, y, sample_weight, params)
        labeled = training.labeled
        check_consistent_length(last.vertices_, labeled)
        self._steps = self._steps._replace(labeled=labeled)
        with progress_bars(self.verbose):
            if isinstance(last, GraphKernel):
                last._fit_labels(labeled, training.codes, training.weights)
            table = None if self._steps.kind is None else self._steps.transform(None)[labeled]
        return self._fit_classifier(table, training)

    def _fit_classifier(self, table: MatrixLike, training: Training) -> Self:
        params, weights = training.params, training.weights
        self._costs = costs = _class_costs(self.class_weight, training)
        given = self.classifier
        if costs is not None and given is not None and has_fit_parameter(given, "sample_weight"):
            params, self._costs = {**params, "sample_weight": weights * costs[training.codes]}, None
        elif costs is not None and not hasattr(self, "predict_proba"):
            raise ValueError(
                f"class_weight needs sample_weight or predict_proba, and {given!r} has "
                "neither. Leave it out, or give the classifier its own."
            )
        with progress_bars(self.verbose):
            if self._steps.kind is None:
                self.classifier_ = self._fit_built_in(training)
            else:
                classifier = self._suit(table) if given is None else clone(given)
                self.classifier_ = classifier.fit(table, training.labels, **params)
        self.classes_ = getattr(self.classifier_, "classes_", training.classes)
        self._training = training._replace(X=None, params={"sample_weight": weights})
        return self

    def _unfitted_manifold(self) -> Any:
        if self.classifier is not None and not hasattr(self.classifier, "fit"):
            raise ValueError(f"classifier must be an estimator or None; got {self.classifier!r}.")
        manifold = self._default_manifold() if self.manifold is None else self.manifold
        if not hasattr(manifold, "transform") and manifold != "passthrough":
            raise ValueError(
                f'manifold must be "passthrough", None or a transformer that can place new rows '
                f"with a transform method; got {manifold!r}."
            )
        manifold = clone(manifold, safe=False)
        return manifold if is_euclidean(self) else self._with_metric(manifold)

    def _default_manifold(self) -> GeodesicMetric | GraphKernel:
        is_for_distances = self._input_kind() == "distances"
        step = GeodesicMetric if is_for_distances else GraphKernel
        return step(search=self.search, n_jobs=self.n_jobs)

    def _with_metric(self, step: Any) -> GeodesicMetric | GraphKernel:
        if step == "passthrough" and self._input_kind() != "features":
            step = raw_step(self._input_kind(), self.n_jobs)
        if not (isinstance(step, GeodesicMetric | GraphKernel) and is_euclidean(step)):
            raise ValueError(
                f"metric={self.metric!r} has no use with manifold={self.manifold!r}. Leave it out, "
                "and give the metric to the step or classifier that measures distances."
            )
        return step.set_params(
            metric=clone(self.metric, safe=False), metric_params=self.metric_params
        )

    def _input_kind(self) -> str | None:
        if self.classifier is None:
            return None
        last = [None, *flatten(self.manifold)][-1]
        settings = self.classifier.get_params().values()
        wants_square = any(isinstance(value, str) and value == "precomputed" for value in settings)
        # Gaussians of the distances to landmarks are features, although DistanceKernel is pairwise.
        if isinstance(last, GeodesicMetric) and last.n_landmarks is not None and not wants_square:
            return "features"
        return input_kind(self.classifier)

    def _suit(self, table: Array) -> PluginClassifier:
        if self._steps.kind == "distances":
            return PluginClassifier(metric="precomputed", unlabeled=None)
        ridge = _CenteredKernelRidge(0.1 * np.abs(np.diagonal(table)).mean(), kernel="precomputed")
        return PluginClassifier(ridge, unlabeled=None)

    def _fit_built_in(self, training: Training) -> LocalVote | BlendedRidge:
        last = self._steps.last
        assert last is not None
        if isinstance(last, GeodesicMetric):
            return LocalVote(last, training, None)
        ridge = BlendedRidge(last, self.class_weight is not None)
        if ridge.blend.abstains:
            warnings.warn(
                f"{last.unreached_.sum()} of {len(training.labeled)} rows lie in components of "
                "the graph that hold no label, so their probabilities stay near the class "
                "frequencies. GraphKernel's unreached_ marks them; label a row in each component.",
                stacklevel=4,
            )
        return ridge

    def _last_step(self, wanted: str, error: type[Exception]) -> GeodesicMetric | GraphKernel:
        check_is_fitted(self, "classifier_")
        if self._steps.last is None:
            raise error(
                f"{wanted} needs a classifier that works on the kernel of a GraphKernel or the "
                "distances of a GeodesicMetric, as the default does. Use fit and predict."
            )
        return self._steps.last

    def _call(self, method: str, X: MatrixLike) -> Array:
        """Return the classifier's output for new rows, or for the fitted ones under None."""
        check_is_fitted(self, "classifier_")
        if method == "predict" and (self.classifier is None or self._costs is not None):
            return self.classes_[self._call("predict_proba", X).argmax(axis=1)]
        with progress_bars(self.verbose):
            output = getattr(self.classifier_, method)(self._steps.transform(X))
        if method == "predict_proba" and self._costs is not None:
            output = (output + _LEAST_CHANCE / len(self._costs)) * self._costs
            output /= output.sum(axis=1, keepdims=True)
        return output

    @property
    def transduction_(self) -> Array:
        """The class of each fitted row."""
        self._last_step("transduction_", AttributeError)
        found, kept = self._call("predict", None), self._training.kept
        if self._left_out is None:
            return found
        found = np.append(found, self.predict(self._left_out))
        return found[np.argsort(np.argsort(~kept, kind="stable"))]

    @property
    def label_quality_(self) -> Array:
        """The held-out probability of each given label."""
        check_is_fitted(self, "classifier_")
        if not isinstance(self.classifier_, BlendedRidge):
            raise AttributeError("label_quality_ needs the default model. Pass classifier=None.")
        training = self._training
        quality = np.full(len(training.kept), np.nan)
        vertices = self.classifier_.kernel.vertices_[training.labeled]
        quality[training.rows] = self.classifier_.blend.label_quality(vertices, training.codes)
        return quality

    @property
    def recall_(self) -> float:
        """Share of the true neighbours that the manifold step found; 1 if its search was exact."""
        return self._last_step("recall_", AttributeError).recall_

    def explain(self, X: MatrixLike, n_rows: int = 3) -> Array:
        """Return the labelled rows that count most for each answer.

        They are the rows of the predicted class that are most like the query, under the kernel or
        the distance that the classifier works on. Where that class has too few, others follow.

        Parameters
        ----------
        X : array-like of shape (n_queries, n_features)
            Fitted or new rows.
        n_rows : int, default=3
            How many to give for each query; lowered if there are fewer labels.

        Returns
        -------
        indices : ndarray of shape (n_queries, n_rows)
            Positions among the fitted rows, the one that counts most first.
        """
        last, training = self._last_step("explain", ValueError), self._training
        answers, labels = self.predict(X), training.labels
        found = np.empty((len(answers), min(check_int(n_rows, "n_rows"), len(labels))), np.intp)
        for block, queries in split_rows(
            self._steps.through_head(X), len(answers), 48 * len(labels)
        ):
            table = last.pairwise(queries, training.labeled)
            if isinstance(last, GraphKernel):
                table *= -training.weights
            order = np.lexsort((table, labels != answers[block, None]))
            found[block] = training.rows[order[:, : found.shape[1]]]
        return found

    def predict(self, X: MatrixLike) -> Array:
        """Return the class of each row.

        Parameters
        ----------
        X : array-like of shape (n_queries, n_features)
            Fitted or new rows.

        Returns
        -------
        y : ndarray of shape (n_queries,)
            Classes.
        """
        return self._call("predict", _given(X))

    @available_if(_classifier_has("predict_proba"))
    def predict_proba(self, X: MatrixLike) -> Array:
        """Return the probability of each class.

        Parameters
        ----------
        X : array-like of shape (n_queries, n_features)
            Fitted or new rows.

        Returns
        -------
        probabilities : ndarray of shape (n_queries, n_classes)
            In the order of ``classes_``; each row sums to 1.
        """
        return self._call("predict_proba", _given(X))

    @available_if(_classifier_has("decision_function"))
    def decision_function(self, X: MatrixLike) -> Array:
        """Return the classifier's decision function.

        Parameters
        ----------
        X : array-like of shape (n_queries, n_features)
            Fitted or new rows.

        Returns
        -------
        scores : ndarray of shape (n_queries,) or (n_queries, n_classes)
            As the classifier gives them.
        """
        return self._call("decision_function", _given(X))

    def raw_baseline(self) -> "ManifoldThenClassify":
        """Return an unfitted twin that uses the raw metric.

        Steps that are not about shape, such as a scaler in a Pipeline, are kept;
        :func:`~skmanifoldtopo.model_selection.raw_baseline` also replaces embeddings among them.

        Returns
        -------
        twin : ManifoldThenClassify
            The same classifier on raw distances, an RBF kernel or the columns themselves.
        """
        twin = use_raw_metric(clone(self))
        steps = flatten(twin.manifold)
        for step in steps:
            if isinstance(step, GeodesicMetric):
                use_raw_metric(step).set_params(method="ambient")
            elif isinstance(step, GraphKernel):
                use_raw_metric(step).set_params(ambient_weight=1.0)
        if twin.manifold is None and self._input_kind() == "features":
            return twin.set_params(manifold=raw_step("kernel", self.n_jobs))
        if isinstance(twin.manifold, Pipeline | GeodesicMetric | GraphKernel):
            return twin
        return twin.set_params(manifold="passthrough")

    @property
    def _first_step(self) -> Any:
        steps = [*self._steps.head, self._steps.last, self.classifier_]
        return next(step for step in steps if step is not None)

    @property
    def n_features_in_(self) -> int:
        """Number of columns seen in ``fit``."""
        return self._first_step.n_features_in_

    @property
    def feature_names_in_(self) -> Array:
        """Names of the columns seen in ``fit``, if they had any."""
        return self._first_step.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        readers = flatten(self.manifold)
        if self.manifold is not None and hasattr(self.classifier, "fit"):
            readers += [self.classifier] * (input_kind(self.classifier) == "features")
        tags.input_tags = get_tags(readers[0] if readers else GraphKernel()).input_tags
        if takes_distances(self.metric):
            tags.input_tags.pairwise = tags.input_tags.positive_only = True
        return tags
