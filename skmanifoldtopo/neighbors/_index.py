"""The one neighbour search."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from .._utils import (
    TIE,
    Array,
    MatrixLike,
    check_memory,
    check_option,
    dense_blocks,
    densify_if_cheap,
    some_rows,
    to_dense,
)
from ._approximate._search import ApproximateSearch, Found
from ._distances import EUCLIDEAN, PathMetric, safe_unit
from ._rows import take_rows, unit_rows
from ._searches import (
    FEW_POINTS,
    BruteSearch,
    GivenSearch,
    PathSearch,
    ShortlistSearch,
    TreeSearch,
    joined,
)
from ._sparse_graphs import csr_from_sorted_rows, symmetric_graph

_MINKOWSKI_POWERS = {"euclidean": 2, "manhattan": 1, "cityblock": 1, "l1": 1, "chebyshev": np.inf}
_FEW_COLUMNS, _MANY_COLUMNS = 8, 128  # between them the data decide whether a tree pays
_FEW_ROWS = 256  # too few to try a tree on
_MOST_VISITED = 0.15  # share of a tree's leaves; beyond it matrix products are faster
_FEW_SEEN = 1500  # rows of a sample that a tree's query visits; beyond it approximation is faster
_QUICK_WORK = 4e11  # rows squared times columns, which an exact search takes a few seconds for
_SMALL = 2**20  # float32 entries; a float64 copy of so few spares compiling the kernels again
MIN_RECALL = 0.97


def choose_search(points: MatrixLike, metric: Any, search: str, min_recall: float) -> BruteSearch:
    """Return the search that suits the rows and their metric."""
    if metric == "precomputed":
        return GivenSearch(points, metric)
    if isinstance(metric, PathMetric):
        return PathSearch(points, metric)
    power, (n_rows, n_columns) = _MINKOWSKI_POWERS.get(metric), points.shape
    if sparse.issparse(points) or power is None:
        return BruteSearch(points, metric)
    if n_columns <= _FEW_COLUMNS:
        return TreeSearch(points, metric, power)
    suits_tree = n_columns <= _MANY_COLUMNS and n_rows > _FEW_ROWS
    if power != 2:
        return TreeSearch(points, metric, power) if suits_tree else BruteSearch(points, metric)
    if search == "approximate" and n_rows > _FEW_ROWS:
        return ApproximateSearch(points, min_recall)
    most_work = _QUICK_WORK if min_recall >= MIN_RECALL else _QUICK_WORK / 16
    if search == "auto" and n_rows**2 * max(n_columns + 20, 160) > most_work:
        sample = np.array(some_rows(points, 2**14)) if suits_tree else None
        if (
            sample is None
            or TreeSearch(sample, metric, 2).share_visited() * len(sample) > _FEW_SEEN
        ):
            return ApproximateSearch(points, min_recall)
    tree = TreeSearch(points, metric, 2) if suits_tree and n_rows > FEW_POINTS else None
    if tree and tree.share_visited() < _MOST_VISITED:
        return tree
    return ShortlistSearch(points)


class NeighborIndex:
    """Nearest neighbours among fixed rows, at any offset and in any unit.

    :func:`choose_search` picks the method. Ties go to the lower index.

    ``X`` and ``metric`` are as from :func:`resolve_metric`, and are not copied. Dense rows under
    Euclidean or cosine distances may be float32. A sparse graph lists the known distances, in
    either direction, and ``max_neighbors`` tells how many neighbours of a row those give.

    ``search`` says where :meth:`kneighbors` may find only a share ``min_recall`` of the neighbours:
    nowhere, where that saves a long wait ("auto"), or wherever the rows allow it. Under a lower
    share "auto" waits less.
    """

    _found: Found | None = None  # by an approximate search before the index was pickled

    def __init__(
        self,
        X: MatrixLike,
        metric: Any = "euclidean",
        *,
        search: str = "exact",
        min_recall: float = MIN_RECALL,
    ) -> None:
        check_option(search, "search", ("auto", "exact", "approximate"))
        self.metric, self.search, self.min_recall = metric, search, min_recall
        self.n_rows = X.shape[0]
        self.max_neighbors = self.n_rows - 1
        self.lists_edges = metric == "precomputed" and sparse.issparse(X)
        if self.lists_edges:
            edges = sparse.coo_array(X)
            self.X = symmetric_graph(edges.row, edges.col, edges.data, self.n_rows)
            # A few short lists, as copies or a split leave them, must not shorten all the others.
            stored = np.bincount(edges.row[edges.row != edges.col], minlength=self.n_rows)
            self.max_neighbors = int(max(np.quantile(stored, 0.1), np.diff(self.X.indptr).min()))
        else:
            self.X = densify_if_cheap(X)
        is_euclidean = metric in (*EUCLIDEAN, "cosine", "sqeuclidean")
        self._search_metric = "euclidean" if is_euclidean else metric
        self._unit = safe_unit(X) if metric in (*EUCLIDEAN, "sqeuclidean") else 1.0
        is_large = X.shape[0] * X.shape[1] > _SMALL and not sparse.issparse(X)
        self._dtype = X.dtype if is_large and is_euclidean else np.dtype(float)

    def __getstate__(self) -> dict[str, Any]:
        state = {k: v for k, v in vars(self).items() if k not in ("_search", "_points")}
        if found := getattr(vars(self).get("_search"), "found", None):
            state["_found"] = found
        return state

    @property
    def recall(self) -> float:
        """Share of the true neighbours that the search among the fitted rows found."""
        found = self.__getstate__().get("_found")
        return found.recall if found else 1.0

    @property
    def is_approximate(self) -> bool:
        """Whether :meth:`kneighbors` may miss a few."""
        return isinstance(self._search, ApproximateSearch)

    @cached_property
    def _points(self) -> MatrixLike:
        return self._to_search_space(self.X)

    def _to_search_space(self, X: MatrixLike) -> MatrixLike:
        if self.metric == "precomputed":
            return X
        X = sparse.csr_array(X) if sparse.issparse(self.X) else np.ascontiguousarray(to_dense(X))
        if X.dtype == np.float32:
            X = X.astype(self._dtype, copy=False)
        if self.metric == "cosine":
            return unit_rows(X)
        return X if self._unit == 1 else X / self._unit

    def _dense_blocks(self, queries: MatrixLike) -> list[slice]:
        """Cut up sparse queries that have to be made dense, as the fitted rows are."""
        stays = queries is None or sparse.issparse(self.X) or self.metric == "precomputed"
        return [] if stays else dense_blocks(queries)

    def _from_search_space(self, distances: Array) -> Array:
        if self.metric == "cosine":
            return distances**2 / 2
        distances = distances * self._unit
        return distances**2 if self.metric == "sqeuclidean" else distances

    @cached_property
    def _search(self) -> BruteSearch:
        if self._found:
            return ApproximateSearch(self._points, self.min_recall, self._found)
        return choose_search(self._points, self._search_metric, self.search, self.min_recall)

    def subset(self, rows: Array) -> "NeighborIndex":
        """Return an index of some of the rows."""
        return NeighborIndex(take_rows(self.X, rows, self.metric), self.metric, search=self.search)

    def kneighbors(
        self, n_neighbors: int, queries: MatrixLike = None, *, n_jobs: int | None = None
    ) -> tuple[Array, Array]:
        """Return the distances and indices of each query's neighbours, nearest first.

        Without ``queries`` the fitted rows are searched, each leaving itself out.
        """
        is_self = queries is None
        if len(blocks := self._dense_blocks(queries)) > 1:
            parts = [self.kneighbors(n_neighbors, queries[rows], n_jobs=n_jobs) for rows in blocks]
            return joined(parts)
        n_queries = self.n_rows if is_self else queries.shape[0]
        if n_neighbors > self.n_rows - is_self:
            raise ValueError(
                f"n_neighbors={n_neighbors} needs more than the {self.n_rows} sample(s) given. "
                "Lower n_neighbors or add rows."
            )
        check_memory(
            48.0 * n_queries * n_neighbors,
            f"Finding {n_neighbors:,} neighbours of {n_queries:,} rows",
            "Lower n_neighbors",
        )
        if n_neighbors == 0 or n_queries == 0:
            return np.empty((n_queries, n_neighbors)), np.empty((n_queries, n_neighbors), np.intp)
        X = self._search.points if is_self else self._to_search_space(queries)
        itself = np.arange(n_queries) if is_self else np.full(n_queries, -1)
        distances, indices = self._search.nearest(X, itself, n_neighbors, n_jobs)
        if not np.isfinite(distances[:, -1]).all():
            raise ValueError(
                "Some rows lie so far from the fitted ones that their distance is infinite. "
                "Check that both are in the same unit."
            )
        return self._from_search_space(distances), indices

    def radius_neighbors(
        self, radius: float, queries: MatrixLike = None, *, n_jobs: int | None = None
    ) -> sparse.csr_array:
        """Return the distances of at most ``radius`` from each query, with explicit zeros.

        Without ``queries`` the fitted rows are searched, each leaving itself out.
        """
        if len(blocks := self._dense_blocks(queries)) > 1:
            parts = [self.radius_neighbors(radius, queries[rows], n_jobs=n_jobs) for rows in blocks]
            return sparse.vstack(parts, format="csr")
        X = self._search.points if queries is None else self._to_search_space(queries)
        n_queries = X.shape[0]
        reach = (1 + TIE) * radius * (2 if self.metric == "cosine" else 1)
        reach = (reach**0.5 if self.metric in ("cosine", "sqeuclidean") else reach) / self._unit
        if n_queries * self.n_rows > 2**22:
            sample = X[:: max(1, n_queries // 16)]
            n_edges = len(self._search.within(sample, reach, None)[0]) * n_queries / sample.shape[0]
            check_memory(
                80 * n_edges,
                f"A graph of the {n_edges:,.0f} or so pairs within {radius:g}",
                "Lower the radius, or use nearest neighbours or landmarks",
            )
        rows, columns, lengths = self._search.within(X, reach, n_jobs)
        order = np.argsort(rows * self.n_rows + columns)
        if queries is None:
            order = order[(rows != columns)[order]]
        lengths = self._from_search_space(lengths[order])
        return csr_from_sorted_rows(rows[order], columns[order], lengths, (n_queries, self.n_rows))


def estimate_dimension(distances: Array) -> float:
    """Return a rough maximum-likelihood dimension from sorted neighbour distances."""
    distances = distances[(distances > 0).all(axis=1)]
    log_ratios = np.log(distances[:, -1:] / distances[:, :-1])
    return log_ratios.size / log_ratios.sum() if log_ratios.any() else 1.0
