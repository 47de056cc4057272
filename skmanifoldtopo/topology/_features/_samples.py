"""Turn a transformer's input into one point cloud for each sample."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..._utils import (
    Array,
    MatrixLike,
    check_distances,
    check_int,
    check_points,
    joblib_map,
    to_dense,
    validate_points,
)
from ...geometry import GeodesicMetric
from ...neighbors import EUCLIDEAN, NeighborIndex, take_rows, unique_rows
from .._diagrams._result import Diagrams

_LARGEST_CHUNK = 1000
_CHUNKS_PER_WORKER = 4  # evens out clouds of unequal cost
_PROGRESS_STEPS = 50
_FORMS = {
    "table": "a 2-D table with a row for each sample",
    "clouds": "a 3-D array or a list of 2-D arrays, one cloud for each sample; pass one as [X]",
    "diagrams": "a list with the diagrams of each sample; pass one sample's as [diagrams]",
}


def as_items(X: MatrixLike) -> MatrixLike:
    """Unwrap a Series, or a frame's one column, whose entries may be arrays."""
    is_one_column = hasattr(X, "columns") and len(X.columns) == 1
    column = X[X.columns[0]] if is_one_column else X
    if len(getattr(column, "shape", ())) == 1 and nesting(column) > 2:
        return column.to_list() if hasattr(column, "to_list") else list(column)
    return X


def nesting(X: Any) -> int:
    """Count the levels of sequences and arrays, going by the first few items."""
    shape = getattr(X, "shape", None)
    if shape is not None and (len(shape) != 1 or sparse.issparse(X)):
        return len(shape)
    if shape is None and (isinstance(X, str | bytes) or not isinstance(X, Sequence)):
        return 0
    return 1 + max((nesting(item) for _, item in zip(range(3), X, strict=False)), default=0)


def _form(X: MatrixLike) -> str:
    return {3: "clouds", 4: "diagrams"}.get(nesting(X), "table")


def check_clouds(X: MatrixLike, metric: Any) -> Sequence[MatrixLike]:
    """Return a collection of finite float64 clouds, or of matrices of distances."""
    is_precomputed = holds_distances(metric)
    if isinstance(X, np.ndarray) and X.ndim == 3 and X.dtype.kind in "fiu" and not is_precomputed:
        stack = np.asarray(X, dtype=np.float64)
        if stack.size and np.isfinite(stack).all():
            return list(stack)
    clouds = []
    for position, cloud in enumerate(X):
        try:
            cloud = check_points(cloud, keep_sparse=is_precomputed, ensure_min_samples=0)
            clouds.append(check_distances(cloud) if is_precomputed and cloud.shape[0] else cloud)
        except ValueError as error:
            raise ValueError(f"Cloud {position} is invalid. {error}") from error
        if not is_precomputed and cloud.shape[1] != clouds[0].shape[1]:
            raise ValueError(
                f"Cloud {position} has {cloud.shape[1]} coordinates but cloud 0 has "
                f"{clouds[0].shape[1]}. Give each cloud a row for each point, and the same columns."
            )
    return clouds


def holds_distances(metric: Any) -> bool:
    """Tell whether the input under this metric is a matrix of distances."""
    return (metric.metric if isinstance(metric, GeodesicMetric) else metric) == "precomputed"


@dataclass(frozen=True)
class Clouds:
    """Clouds that can be sliced and sent to a worker: whole arrays, or rows of one reference."""

    items: Any
    metric: Any
    reference: MatrixLike = None

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, chunk: slice) -> "Clouds":
        return replace(self, items=self.items[chunk])

    def __iter__(self) -> Iterator[MatrixLike]:
        for item in self.items:
            if self.reference is None:
                # Workers may get read-only memory maps, for which kernels would compile again.
                is_ready = sparse.issparse(item) or item.flags.carray
                yield item if is_ready else np.array(item, order="C")
            elif self.metric == "precomputed":
                yield self.reference[item[:, None], item]
            elif isinstance(self.reference, np.ndarray):
                yield self.reference.take(item, axis=0)
            else:
                rows = self.reference[item]
                # Columns that are zero throughout a neighbourhood change no Euclidean distance.
                is_trimmed = self.metric in EUCLIDEAN and rows.nnz
                yield to_dense(rows[:, np.unique(rows.indices)] if is_trimmed else rows)


class Neighborhoods:
    """The nearest distinct rows of a fitted table, under a metric."""

    def __init__(self, X: MatrixLike, n_neighbors: int, metric: Any) -> None:
        is_geodesic = isinstance(metric, GeodesicMetric)
        self.metric = "precomputed" if is_geodesic else metric
        if is_geodesic:
            self.search = clone(metric).fit(X)
            self.rows = np.unique(self.search.vertices_, return_index=True)[1]
            if self.search.landmarks_ is not None:
                self.rows = self.rows[np.unique(self.search.vertices_[self.search.landmarks_])]
            table = self.search.pairwise(X[self.rows], to=self.rows)
            self.reference = np.maximum(table, table.T, order="C")
        else:
            if metric == "precomputed" and sparse.issparse(X):
                raise ValueError(
                    "A neighbourhood needs all its distances, which sparse input may lack. Pass "
                    'dense distances, or metric=GeodesicMetric(metric="precomputed").'
                )
            self.rows = unique_rows(X, metric)[0]
            self.search = NeighborIndex(take_rows(X, self.rows, metric), metric)
            self.reference = self.search.X
        self.size = min(n_neighbors, len(self.rows))

    def around(self, X: MatrixLike, n_jobs: int | None) -> Clouds:
        """Return the neighbourhood of each row of ``X``."""
        if isinstance(self.search, GeodesicMetric):
            distances, found = self.search.kneighbors(X, self.size, among=self.rows)
            found = np.where(distances < np.inf, found, found[:, :1])
            order = np.argsort(self.rows)
            indices = order[np.searchsorted(self.rows, found, sorter=order)]
        else:
            queries = X[:, self.rows] if self.metric == "precomputed" else X
            indices = self.search.kneighbors(self.size, queries, n_jobs=n_jobs)[1]
        return Clouds(indices, self.metric, self.reference)


class CloudTransformer(TransformerMixin, BaseEstimator):
    """Base of transformers that describe each cloud of a collection, or each row of a table."""

    input_type: str
    n_neighbors: int
    metric: Any
    n_jobs: int | None
    verbose: int

    def _settle_input_type(self, X: MatrixLike) -> MatrixLike:
        """Freeze the kind of input, and forget the columns of an earlier fit."""
        if isinstance(X, Diagrams):
            raise ValueError(f"X must be {_FORMS['diagrams']}.")
        X = as_items(X)
        self.input_type_ = _form(X) if self.input_type == "auto" else self.input_type
        for name in ("n_features_in_", "feature_names_in_", "_neighborhoods"):
            self.__dict__.pop(name, None)
        return X

    def _check_form(self, X: MatrixLike) -> MatrixLike:
        X = as_items(X)
        form = "table" if isinstance(X, Diagrams) else _form(X)
        # The bars of one degree nest as a cloud does.
        if form != self.input_type_ and (form, self.input_type_) != ("clouds", "diagrams"):
            raise ValueError(
                f"{type(self).__name__} is set or fitted to input_type={self.input_type_!r}, so X "
                f"must be {_FORMS[self.input_type_]}."
            )
        return X

    def _clouds(self, X: MatrixLike, *, reset: bool) -> Clouds:
        X = self._check_form(X)
        if self.input_type_ == "table":
            return self._local_clouds(X, reset)
        clouds = check_clouds(X, self.metric)
        if not clouds:
            raise ValueError("X holds no cloud, but at least 1 sample is needed.")
        if not holds_distances(self.metric):
            if reset:
                self.n_features_in_ = clouds[0].shape[1]
            if clouds[0].shape[1] != self.n_features_in_:
                raise ValueError(
                    f"The clouds have {clouds[0].shape[1]} coordinates, but {type(self).__name__} "
                    f"was fitted on clouds with {self.n_features_in_}."
                )
        return Clouds(clouds, self.metric)

    def _local_clouds(self, X: MatrixLike, reset: bool) -> Clouds:
        X = validate_points(self, X, reset=reset, keep_sparse=True)
        if holds_distances(self.metric):
            if reset and X.shape[0] != X.shape[1] and self.input_type == "auto":
                raise ValueError(
                    f"Precomputed distances must be square; got shape {X.shape}. In "
                    'cross-validation set input_type="table", so that columns are split as well.'
                )
            X = check_distances(X, square=reset)
        if reset:
            n_neighbors = check_int(self.n_neighbors, "n_neighbors")
            self._neighborhoods = Neighborhoods(X, n_neighbors, self.metric)
        return self._neighborhoods.around(X, self.n_jobs)

    def _map_chunks(self, function: Callable[[Clouds], Any], clouds: Clouds) -> list[Any]:
        """Apply ``function`` to consecutive chunks, on joblib's backend."""
        n_workers = effective_n_jobs(self.n_jobs) if len(clouds) > 1 else 1
        n_chunks = _CHUNKS_PER_WORKER * n_workers if n_workers > 1 else 1
        n_chunks = max(n_chunks, _PROGRESS_STEPS if self.verbose else 1)
        size = min(math.ceil(len(clouds) / n_chunks), _LARGEST_CHUNK)
        chunks = [clouds[start : start + size] for start in range(0, len(clouds), size)]
        return joblib_map(
            function,
            chunks,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
            description=type(self).__name__,
        )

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
        if self.input_type_ == "table":
            OneToOneFeatureMixin.get_feature_names_out(self, input_features)  # for its checks
        return np.array(self._column_names(), dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        is_precomputed = holds_distances(self.metric)
        tags.input_tags.three_d_array = self.input_type != "table"
        tags.input_tags.sparse = self.metric != "precomputed"
        tags.input_tags.positive_only = is_precomputed
        tags.input_tags.pairwise = is_precomputed and self.input_type == "table"
        return tags
