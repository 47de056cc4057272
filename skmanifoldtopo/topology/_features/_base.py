"""What the transformers share: reading samples, sending them to workers, and their diagrams."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..._utils import (
    Array,
    Estimator,
    MatrixLike,
    always_compiling,
    check_option,
    is_auto,
    joblib_map,
)
from ...neighbors import check_metric, takes_distances
from .._diagrams._result import Diagrams
from .._filtrations import FILTRATIONS, check_options
from .._options import Options
from ._input_types import INPUT_TYPES
from ._inputs._guess import by_nesting, guess_input_type
from ._samples import Samples, as_items

_LARGEST_CHUNK = 1000
_CHUNKS_PER_WORKER = 4  # evens out samples of unequal cost
_PROGRESS_STEPS = 50
_MOST_SAMPLES_FOR_PYTHON = 16  # on more, a first call would compile in the end anyway


@dataclass(kw_only=True, repr=False, eq=False)
class SampleTransformer(TransformerMixin, Estimator):
    """Base of transformers that describe each cloud of a collection, or each row of a table.

    These are dataclasses, so that each inherits the parameters of its constructor.
    """

    max_dim: int = 1
    field: int = 2
    input_type: str = "auto"
    n_neighbors: int = 30
    metric: Any = "euclidean"
    metric_params: dict[str, Any] | None = None
    n_jobs: int | None = None
    verbose: int = 0

    _set_by_fit: ClassVar[str]  # an attribute that no failed fit leaves behind

    def fit(self, X: MatrixLike, y: MatrixLike = None) -> Self:
        """Settle the kind of input, and learn any scales from the samples.

        Parameters
        ----------
        X : array-like
            A table or a collection of samples; see ``input_type``.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        self._fit(X)
        return self

    def fit_transform(self, X: MatrixLike, y: MatrixLike = None) -> Array:
        """Fit and transform, reading and computing each sample once.

        Parameters
        ----------
        X : array-like
            A table or a collection of samples; see ``input_type``.
        y : None
            Ignored.

        Returns
        -------
        described : ndarray
            As from :meth:`transform`.
        """
        return self._fit_transform(X)

    def transform(self, X: MatrixLike) -> Array:
        """Describe each sample as was settled in ``fit``.

        Parameters
        ----------
        X : array-like
            Samples of the kind seen in ``fit``.

        Returns
        -------
        described : ndarray of shape (n_samples, n_features_out) or (n_samples,)
            A row for each sample; from :class:`PersistenceDiagrams`, a :class:`Diagrams`.
        """
        check_is_fitted(self, self._set_by_fit)
        return self._transform(X)

    def _fit(self, X: MatrixLike) -> Any:
        raise NotImplementedError

    def _describe(self, samples: Samples) -> Array:
        raise NotImplementedError

    def _fit_transform(self, X: MatrixLike) -> Array:
        return self._describe(self._fit(X))

    def _transform(self, X: MatrixLike) -> Array:
        return self._describe(self._samples(X, reset=False))

    def raw_features(self, X: MatrixLike = None) -> Any:
        """Return the step that stands for this one in a :func:`~.model_selection.raw_baseline`.

        Parameters
        ----------
        X : array-like, default=None
            The samples, to tell their kind. None stands for a table.

        Returns
        -------
        step : transformer or "passthrough"
            Unfitted. It gives the columns of a table, a histogram of a cloud's points, pixels, the
            values of a series, or the counts of a graph's degrees.
        """
        input_type = self._input_type_of([[0]] if X is None else X)
        if input_type == "diagrams" or takes_distances(self.metric):
            raise ValueError(
                f"No baseline can be derived from {self!r}: its input is distances or diagrams, "
                "which are no raw features for the next step. Pass baseline=, a model of your own."
            )
        check_option(input_type, "input_type", INPUT_TYPES)
        return INPUT_TYPES[input_type].raw_features()

    def _input_type_of(self, X: MatrixLike) -> str:
        if not is_auto(self.input_type):
            return self.input_type
        if isinstance(X, Diagrams):
            return "diagrams"
        filtration = getattr(self, "filtration", "auto")
        return guess_input_type(as_items(X), filtration, takes_distances(self.metric))

    def _settle_input_type(self, X: MatrixLike, allowed: Collection[str]) -> None:
        """Freeze the kind of input, and forget the columns of an earlier fit."""
        check_option(self.input_type, "input_type", ("auto", *allowed))
        check_metric(self.metric, self.metric_params)
        input_type = self._input_type_of(X)
        if input_type not in allowed:
            raise ValueError(
                f"{type(self).__name__} takes no diagrams, and X looks like them. For those use "
                'PersistenceFeatures, whose "betti" counts their bars; otherwise set input_type.'
            )
        self.input_type_ = input_type
        for name in ("n_features_in_", "feature_names_in_", "_neighborhoods"):
            self.__dict__.pop(name, None)

    def _check_form(self, X: MatrixLike, looks: Collection[str], form: str) -> MatrixLike:
        """Return the samples' container, which must nest like one of some kinds of input."""
        X = as_items(X)
        if isinstance(X, Diagrams) or by_nesting(X) not in looks:
            raise ValueError(
                f"{type(self).__name__} is set or fitted to input_type={self.input_type_!r}, so X "
                f"must be {form}."
            )
        return X

    def _samples(self, X: MatrixLike, *, reset: bool) -> Samples:
        kind = INPUT_TYPES[self.input_type_]
        return kind.read(self, self._check_form(X, kind.looks_like, kind.form), reset)

    def _map_chunks(self, function: Callable[[Samples], Any], samples: Samples) -> list[Any]:
        """Apply ``function`` to consecutive chunks, on joblib's backend."""
        n_workers = effective_n_jobs(self.n_jobs) if len(samples) > 1 else 1
        n_chunks = _CHUNKS_PER_WORKER * n_workers if n_workers > 1 else 1
        n_chunks = max(n_chunks, _PROGRESS_STEPS if self.verbose else 1)
        size = min(math.ceil(len(samples) / n_chunks), _LARGEST_CHUNK)
        chunks = [samples[start : start + size] for start in range(0, len(samples), size)]
        options: dict[str, Any] = {"n_jobs": self.n_jobs, "verbose": self.verbose}
        with always_compiling(len(samples) > _MOST_SAMPLES_FOR_PYTHON):
            return joblib_map(function, chunks, description=type(self).__name__, **options)

    def _column_names(self) -> list[str]:
        raise NotImplementedError

    def get_feature_names_out(self, input_features: MatrixLike = None) -> Array:
        """Return the names of the output columns.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Only checked against the columns of a fitted table.

        Returns
        -------
        names : ndarray of str objects
            One name for each column.
        """
        check_is_fitted(self)
        if self.input_type_ != "clouds" and hasattr(self, "n_features_in_"):
            OneToOneFeatureMixin.get_feature_names_out(self, input_features)  # for its checks
        return np.array(self._column_names(), dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        is_precomputed = takes_distances(self.metric)
        tags.input_tags.three_d_array = self.input_type != "table"
        tags.input_tags.two_d_array = self.input_type not in ("images", "graphs")
        tags.input_tags.sparse = self.metric != "precomputed"
        tags.input_tags.positive_only = is_precomputed
        tags.input_tags.pairwise = is_precomputed and self.input_type == "table"
        return tags


@dataclass(kw_only=True, repr=False, eq=False)
class DiagramTransformer(SampleTransformer):
    """Base of transformers that compute the diagrams of each sample."""

    filtration: str = "auto"
    views: str | Sequence[str] = "auto"
    max_scale: float = np.inf
    n_landmarks: int | None = None
    dtm_neighbors: int | None = None

    def _check_options(self, auto_filtration: str) -> Options:
        check_option(self.filtration, "filtration", ("auto", *FILTRATIONS))
        return check_options(
            filtration=auto_filtration if is_auto(self.filtration) else self.filtration,
            max_dim=self.max_dim,
            max_scale=self.max_scale,
            field=self.field,
            metric=self.metric,
            metric_params=self.metric_params,
            n_landmarks=self.n_landmarks,
            dtm_neighbors=self.dtm_neighbors,
        )

    def _fit_filtration(self, X: MatrixLike) -> Samples:
        """Read the samples, and settle how their diagrams are computed."""
        kind = INPUT_TYPES[self.input_type_]
        if isinstance(self.filtration, str) and self.filtration in kind.views:
            raise ValueError(f"{self.filtration!r} is a view of a sample. Pass it as views=.")
        check_option(self.filtration, "filtration", ("auto", *kind.filtrations))
        samples = super()._samples(X, reset=True)
        options = self._check_options(kind.auto_filtration(self))
        self._options = options._replace(metric=samples.metric, metric_params=samples.metric_params)
        self.filtration_: str | None = options.filtration
        views = kind.auto_views(self) if is_auto(self.views) else self.views
        self._views = {
            name + suffix: view
            for name in check_names(views, "views", kind.views)
            for suffix, view in kind.views[name](self, samples).items()
        }
        return replace(samples, views=self._views)

    def _samples(self, X: MatrixLike, *, reset: bool) -> Samples:
        return replace(super()._samples(X, reset=reset), views=self._views)


def check_names(value: Any, name: str, allowed: Collection[str]) -> list[str]:
    """Return one option or several as a list."""
    names = list(value) if isinstance(value, list | tuple | np.ndarray) else [value]
    for one in names:
        check_option(one, name, allowed)
    if not names or len(set(names)) < len(names):
        raise ValueError(f"{name} must name one or more kinds, once each; got {names!r}.")
    return names


def compute_diagrams(samples: Samples, options: Options) -> list[Diagrams]:
    """Return the diagrams of each sample, with those of all its views if there are several."""
    found = {}
    for name, (prepare, changes) in samples.views.items():
        own = options._replace(**changes)
        is_stack = isinstance(samples.items, np.ndarray) and samples.reference is None
        items = map(prepare, samples) if prepare else samples.items if is_stack else samples
        found[name] = FILTRATIONS[own.filtration].compute(items, own)
    if len(found) == 1:
        return found[name]
    by_sample = zip(*found.values(), strict=True)
    return [views[0]._with(views=dict(zip(found, views, strict=True))) for views in by_sample]
