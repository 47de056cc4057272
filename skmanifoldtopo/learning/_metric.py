"""``metric=`` for models that need distances to labelled rows, however far those are."""

from typing import Any

import numpy as np
from scipy import sparse

from .._utils import Array, MatrixLike, densify_if_cheap, progress_bars
from ..geometry import Gaussian, GeodesicMetric
from ..graph import AffinityGraph
from ..neighbors import (
    MetricMixin,
    PathMetric,
    keep_nearest,
    refuse_graph,
    resolve_metric,
    take_rows,
    takes_distances,
    unique_rows,
)


def complete_graph(X: MatrixLike, metric: Any) -> Any:
    """Return the metric; for a sparse neighbour graph, that of the shortest paths through it."""
    if metric != "precomputed" or not sparse.issparse(X):
        return metric
    return GeodesicMetric(n_neighbors=X.shape[0], disconnected="inf", metric=metric)


def use_raw_metric(estimator: Any) -> Any:
    """Make every :class:`GeodesicMetric` in a clone's ``metric`` ambient, and return the clone."""
    if isinstance(estimator.metric, GeodesicMetric):
        use_raw_metric(estimator.metric.set_params(method="ambient"))
    return estimator


def is_euclidean(estimator: Any) -> bool:
    """Tell whether ``metric`` and ``metric_params`` were left at their defaults."""
    return estimator.metric == "euclidean" and not estimator.metric_params


def as_target(labeled: Array, codes: Array) -> Array:
    """Return class codes, with NaN for the unlabelled rows."""
    target = np.full(len(labeled), np.nan)
    target[labeled] = codes
    return target


class _AcrossPieces(PathMetric):
    """Paths through a graph in pieces, where a small piece counts as a remote cluster."""

    def __init__(self, paths: PathMetric, remote: float) -> None:
        self.paths, self.remote = paths, remote

    def table(self, X: Array, Y: Array, n_jobs: int | None) -> Array:
        return self.paths.table(X, Y, n_jobs)

    def remoteness(self, Y: Array) -> Array:
        return self.paths.remoteness(Y)

    def nearest(
        self, X: Array, Y: Array, count: int | None, limit: float, n_jobs: int | None
    ) -> sparse.csr_array:
        """Fill short lists with rows of other pieces, too remote to carry any weight."""
        found = self.paths.nearest(X, Y, count, limit, n_jobs)
        if count is None or found.nnz == count * len(X):
            return found
        counts, is_listed = np.diff(found.indptr), found.copy()
        is_listed.data = np.ones(found.nnz, dtype=bool)
        rows, columns = np.nonzero(~is_listed[:, :count].toarray() & (counts < count)[:, None])
        edges = found.tocoo()
        ends = np.append(edges.row, rows), np.append(edges.col, columns)
        lengths = np.append(edges.data, np.full(len(rows), self.remote))
        return keep_nearest(sparse.csr_array((lengths, ends), found.shape), count)


class GaussianMixin(MetricMixin):
    """For estimators that rest on a Gaussian kernel of their metric, or on a linear function."""

    _min_samples = 1
    _recall: float

    @property
    def recall_(self) -> float:
        """Share of the true neighbours that the search found; 1 if it was exact."""
        return self._recall

    def _build_graph(
        self, points: MatrixLike, n_neighbors: int, n_axes: int | None = 48
    ) -> AffinityGraph:
        with progress_bars(self.verbose):
            graph = AffinityGraph(
                points, n_neighbors, n_axes, self._metric, self.n_jobs, self.search
            )
        self._recall = graph.recall
        return graph

    def _measured(self, X: MatrixLike, *, reset: bool, y: MatrixLike = None) -> MatrixLike:
        if reset:
            given, metric = X, complete_graph(X, self.metric)
            X, self._metric, self._place_rows = resolve_metric(
                X, metric, self.metric_params, y=y, n_jobs=self.n_jobs
            )
            if metric is not self.metric:  # no path is longer than all edges together
                self._metric = _AcrossPieces(self._metric, 1e3 * float(given.sum()))
        else:
            X = self._place_rows(X)
        refuse_graph(X, self._metric, "the raw metric's kernel needs the distances to far rows too")
        return X

    def _distinct_rows(
        self, X: MatrixLike, y: MatrixLike = None, *, is_linear: bool = False
    ) -> tuple[Gaussian, Array]:
        """Return the kernel on the distinct rows of validated input, and each row's position.

        A linear function tells apart rows that the metric may not, such as parallel ones.
        """
        if is_linear and takes_distances(self.metric):
            raise ValueError(
                f'kernel="linear" needs coordinates, but metric={self.metric!r} takes distances. '
                'Pass kernel="rbf", or the rows themselves.'
            )
        measured, self._recall = self._measured(X, reset=True, y=y), 1.0
        self._first, vertices = unique_rows(X) if is_linear else unique_rows(measured, self._metric)
        points = densify_if_cheap(take_rows(measured, self._first, self._metric))
        return Gaussian(points, self._metric, self.n_jobs), vertices
