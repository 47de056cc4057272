"""What estimators share when they measure distances to the distinct fitted rows."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._utils import (
    Array,
    Estimator,
    MatrixLike,
    progress_bars,
    raw_metric,
    some_rows,
    validate_points,
)
from ._index import MIN_RECALL, NeighborIndex
from ._metric import keeps_distances, refuse_graph, resolve_metric, takes_distances
from ._rows import take_rows, unique_rows
from ._sparse_graphs import shortest_entries


class MetricMixin:
    """Gives ``metric`` and ``metric_params`` their one meaning; a repeated row counts once.

    After :meth:`_validate`, rows go with ``_metric`` and no longer with ``metric``.
    """

    metric: Any
    metric_params: dict[str, Any] | None
    n_jobs: int | None
    search = "exact"  # these two hold where the estimator has no such parameter
    verbose = 0
    _min_recall = MIN_RECALL
    _keeps_float32 = False  # in dense rows, under Euclidean or cosine distances
    _min_samples = 2
    _needs_all_distances: str | None = None  # why a sparse neighbour graph is not enough

    @property
    def recall_(self) -> float:
        """Share of the true neighbours that the search found; 1 if it was exact."""
        return self._index.recall

    def _validate(self, X: MatrixLike, *, reset: bool, y: MatrixLike = None) -> MatrixLike:
        """Check users' input, and return it in the form that ``_metric`` takes."""
        return self._measured(self._checked(X, reset=reset), reset=reset, y=y)

    def _checked(self, X: MatrixLike, *, reset: bool) -> MatrixLike:
        if not reset:
            check_is_fitted(self, "_metric")
        return validate_points(
            self,
            X,
            reset=reset,
            keep_sparse=True,
            keep_float32=self._keeps_float32,
            ensure_min_samples=self._min_samples if reset else 1,
        )

    def _measured(self, X: MatrixLike, *, reset: bool, y: MatrixLike = None) -> MatrixLike:
        """Return validated rows in the form that ``_metric`` takes, which ``reset`` fits."""
        if reset:
            X, self._metric, self._place_rows = resolve_metric(
                X, self.metric, self.metric_params, y=y, n_jobs=self.n_jobs
            )
        else:
            X = self._place_rows(X)
        if self._needs_all_distances:
            refuse_graph(X, self._metric, self._needs_all_distances)
        return X

    def _index_distinct_rows(self, X: MatrixLike) -> Array:
        """Index the distinct rows; return the position among them of each row of ``X``."""
        self._first, self._inverse = unique_rows(X, self._metric)
        if self._metric == "precomputed" and sparse.issparse(X):
            edges, inverse = X.tocoo(), self._inverse
            shape = (len(self._first),) * 2
            X = shortest_entries(inverse[edges.row], inverse[edges.col], edges.data, shape)
        else:
            X = take_rows(X, self._first, self._metric)
        self._index = NeighborIndex(
            X, self._metric, search=self.search, min_recall=self._min_recall
        )
        return self._inverse

    def _queries(self, X: MatrixLike) -> MatrixLike:
        """Return rows from :meth:`_validate` as queries among the distinct rows."""
        if self._metric != "precomputed":
            return X
        if not sparse.issparse(X):
            X = X[:, self._first]
            sample = some_rows(X)
            if X.shape[1] >= 10 and 3 * np.count_nonzero(sample == 0) > sample.size:
                raise ValueError(
                    "Many of the queries' distances are zero, to rows that differ. If zero means "
                    '"no edge", pass scipy.sparse.csr_array(X), or write inf there.'
                )
            return X
        edges = X.tocoo()  # a row may list any copy of its neighbour
        shape = (X.shape[0], len(self._first))
        return shortest_entries(edges.row, self._inverse[edges.col], edges.data, shape)

    def _neighbors(self, count: int, X: MatrixLike = None) -> tuple[Array, Array]:
        """Return up to ``count`` nearest distinct rows to each of ``X``, or to each other."""
        count = min(count, self._index.max_neighbors + (X is not None))
        queries = None if X is None else self._queries(X)
        with progress_bars(self.verbose):
            return self._index.kneighbors(count, queries, n_jobs=self.n_jobs)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.sparse = not (self._needs_all_distances and keeps_distances(self.metric))
        tags.input_tags.pairwise = tags.input_tags.positive_only = takes_distances(self.metric)
        tags.input_tags.allow_nan = raw_metric(self.metric) == "nan_euclidean"
        return tags


class NeighborTransformer(
    MetricMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator
):
    """Base of the transformers that take ``metric``."""

    def fit(self, X: MatrixLike, y: MatrixLike = None) -> Self:
        """Fit to the rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Points, or their distances under ``metric="precomputed"``.
        y : array-like of shape (n_samples,), default=None
            Classes, used only if a parameter asks for them, as a "posterior" metric does.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        with progress_bars(self.verbose):
            self._fit(X, y)
        return self

    def _fit(self, X: MatrixLike, y: MatrixLike) -> Any:
        raise NotImplementedError
