"""The one exact neighbour search."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from .._utils import (
    Array,
    MatrixLike,
    check_memory,
    densify_if_cheap,
    row_blocks,
    thread_map,
    to_dense,
)
from ._distances import EUCLIDEAN, pairwise_distances, safe_unit
from ._kd_search import GROUP, nearest_in_tree, pairs_in_tree
from ._kd_tree import LEAF_SIZE, Tree, build_tree, locate
from ._ranking import LONG_LIST, TIE, measure_nearest, select_nearest
from ._rows import take_rows, unit_rows
from ._shortlist import Shortlist
from ._sparse_graphs import csr_from_sorted_rows, symmetric_graph

_MINKOWSKI_POWERS = {"euclidean": 2, "manhattan": 1, "cityblock": 1, "l1": 1, "chebyshev": np.inf}
_LEAST_THREADED = 2**16  # entries of lists; fewer are found before threads would start
_SMALL_SEARCH = 500_000  # operations; so few take less time than setting up a cleverer search


class NeighborIndex:
    """Exact nearest neighbours among fixed rows, at any offset and in any unit.

    Rows of low dimension go to a k-d tree, and others are shortlisted in float32 with a bound on
    the error; candidates are ranked by float64 differences. Other metrics use blocks of the table
    of distances. Ties go to the lower index.

    Parameters
    ----------
    X : ndarray or CSR array of float64
        Validated rows, or square distances under ``metric="precomputed"``. They are not copied.
    metric : str or callable, default="euclidean"
        Any of scikit-learn's metrics, or "precomputed". Sparse precomputed input lists the known
        distances, in either direction.
    """

    def __init__(self, X: MatrixLike, metric: Any = "euclidean") -> None:
        self.metric = metric
        self.n_rows = X.shape[0]
        self.lists_edges = metric == "precomputed" and sparse.issparse(X)
        if self.lists_edges:
            edges = sparse.coo_array(X)
            self.X = symmetric_graph(edges.row, edges.col, edges.data, self.n_rows)
        else:
            self.X = densify_if_cheap(X)
        is_euclidean = metric in (*EUCLIDEAN, "cosine", "sqeuclidean")
        self._search_metric = "euclidean" if is_euclidean else metric
        self._power = _MINKOWSKI_POWERS.get(self._search_metric, 0)
        self._unit = safe_unit(X) if metric in (*EUCLIDEAN, "sqeuclidean") else 1.0
        self._points = self._to_search_space(self.X)

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("_tree", "_shortlist")}

    def _to_search_space(self, X: MatrixLike) -> MatrixLike:
        if self.metric == "precomputed":
            return X
        X = sparse.csr_array(X) if sparse.issparse(self.X) else np.ascontiguousarray(to_dense(X))
        if self.metric == "cosine":
            return unit_rows(X)
        return X if self._unit == 1 else X / self._unit

    def _from_search_space(self, distances: Array) -> Array:
        if self.metric == "cosine":
            return distances**2 / 2
        distances = distances * self._unit
        return distances**2 if self.metric == "sqeuclidean" else distances

    @cached_property
    def _shortlist(self) -> Shortlist:
        return Shortlist(self._points)

    @cached_property
    def _tree(self) -> Tree | None:
        """A k-d tree, if the rows have few enough dimensions for one to beat the shortlist."""
        n_rows, n_columns = self._points.shape
        # Images come as 48 principal axes or more, and a vain attempt costs a tenth of a search.
        most_columns = 47 if n_rows < 5000 else 128
        if sparse.issparse(self._points) or not self._power or n_columns > most_columns:
            return None
        tree = build_tree(self._points)
        cost_per_leaf, shortlist_cost = n_columns + 2, 1000 + n_rows * (64 + n_columns) / 160
        if self._power != 2 or cost_per_leaf * n_rows / LEAF_SIZE < shortlist_cost:
            return tree
        groups = tree.rows[: n_rows // GROUP * GROUP].reshape(-1, GROUP)
        probes = groups[len(groups) // 8 :: len(groups) // 4 + 1].ravel()
        n_leaves = nearest_in_tree(tree, self._points, probes, tree.leaves, 12, 2)[2]
        return tree if cost_per_leaf * n_leaves * GROUP / len(probes) < shortlist_cost else None

    def _locate(self, X: Array) -> tuple[Array, Array]:
        assert self._tree is not None
        return (self._tree.rows, self._tree.leaves) if X is self._points else locate(self._tree, X)

    def subset(self, rows: Array) -> "NeighborIndex":
        """Return an index of some of the rows."""
        return NeighborIndex(take_rows(self.X, rows, self.metric), self.metric)

    def kneighbors(
        self, n_neighbors: int, queries: MatrixLike = None, *, n_jobs: int | None = None
    ) -> tuple[Array, Array]:
        """Return the distances and indices of each query's neighbours, nearest first.

        Without ``queries`` the fitted rows are searched, each leaving itself out.
        """
        is_self = queries is None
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
        X = self._points if is_self else self._to_search_space(queries)
        itself = np.arange(n_queries) if is_self else np.full(n_queries, -1)
        if self.metric == "precomputed" and sparse.issparse(X):
            return _nearest_of_stored(X, n_neighbors)
        is_dense_euclidean = self._search_metric == "euclidean" and not sparse.issparse(X)
        work = n_queries * (self.n_rows * (X.shape[1] + 16) + 20 * n_neighbors**2)
        is_small = work < _SMALL_SEARCH / (3 if vars(self).get("_tree") else 1)
        if is_dense_euclidean and (is_small or self.n_rows <= LEAF_SIZE):
            every_row = np.arange(self.n_rows)[None], np.zeros((1, self.n_rows))
            distances, indices = measure_nearest(X, self._points, *every_row, itself, n_neighbors)
        elif self._tree is not None:
            distances, indices = self._nearest_by_tree(X, itself, n_neighbors, n_jobs)
        elif is_dense_euclidean and n_neighbors <= LONG_LIST:
            distances, indices = self._nearest_by_shortlist(X, itself, n_neighbors, n_jobs)
        else:
            distances, indices = self._nearest_by_table(X, itself, n_neighbors, n_jobs)
        if not np.isfinite(distances[:, -1]).all():
            raise ValueError(
                "Some rows lie so far from the fitted ones that their distance is infinite. "
                "Check that both are in the same unit."
            )
        return self._from_search_space(distances), indices

    def _nearest_by_tree(
        self, X: Array, itself: Array, n_neighbors: int, n_jobs: int | None
    ) -> tuple[Array, Array]:
        """Search with ever longer lists, until each last tie is seen whole."""
        tree, power, (pending, leaves) = self._tree, self._power, self._locate(X)
        distances = np.empty((len(X), n_neighbors))
        indices = np.empty(distances.shape, dtype=np.intp)

        def search(block: slice) -> Array:
            assert tree is not None
            rows = pending[block]
            candidates, floors, _ = nearest_in_tree(tree, X, rows, leaves, width, power)
            nearest = measure_nearest(
                X.take(rows, 0), self._points, candidates, floors, itself[rows], n_neighbors, power
            )
            distances[rows], indices[rows] = nearest
            return rows[_may_miss_one(nearest[0], floors[:, -1])]

        width = n_neighbors + 1 + int(itself[0] >= 0)
        while len(pending) and width**2 < max(LONG_LIST**2, 16 * self.n_rows):
            width = min(width, self.n_rows)
            blocks = row_blocks(len(pending), 48 * width, max_rows=2048)
            n_threads = n_jobs if len(pending) * width > _LEAST_THREADED else 1
            unsure = np.concatenate(thread_map(search, blocks, n_jobs=n_threads))
            pending = unsure if width < self.n_rows else unsure[:0]
            width *= 2
        if len(pending):  # a list takes time quadratic in its length
            distances[pending], indices[pending] = self._nearest_by_table(
                X[pending], itself[pending], n_neighbors, n_jobs
            )
        return distances, indices

    def _nearest_by_shortlist(
        self, X: Array, itself: Array, n_neighbors: int, n_jobs: int | None
    ) -> tuple[Array, Array]:
        is_self = bool(itself[0] >= 0)
        width = min(n_neighbors + is_self + 4, self.n_rows)
        candidates, floors = self._shortlist.search(None if is_self else X, width)

        def measure(rows: slice) -> tuple[Array, Array]:
            listed = candidates[rows], floors[rows]
            return measure_nearest(X[rows], self._points, *listed, itself[rows], n_neighbors)

        blocks = row_blocks(len(X), 0, max_rows=2**20 // X.shape[1] + 1)
        distances, indices = _joined(thread_map(measure, blocks, n_jobs=n_jobs))
        unsure = np.flatnonzero(_may_miss_one(distances, floors[:, -1]))
        if len(unsure) and width < self.n_rows:
            distances[unsure], indices[unsure] = self._nearest_by_table(
                X[unsure], itself[unsure], n_neighbors, n_jobs
            )
        return distances, indices

    def _nearest_by_table(
        self, X: MatrixLike, itself: Array, n_neighbors: int, n_jobs: int | None
    ) -> tuple[Array, Array]:
        every_row = np.arange(self.n_rows)[None]

        def search(rows: slice) -> tuple[Array, Array]:
            return select_nearest(self._table(X[rows]), every_row, itself[rows], n_neighbors)

        return _joined(thread_map(search, self._blocks(X), n_jobs=n_jobs))

    def _table(self, X: MatrixLike) -> Array:
        return np.ascontiguousarray(pairwise_distances(X, self._points, metric=self._search_metric))

    def _blocks(self, X: MatrixLike) -> list[slice]:
        return row_blocks(X.shape[0], 32 * self.n_rows, max_rows=512)

    def radius_neighbors(
        self, radius: float, queries: MatrixLike = None, *, n_jobs: int | None = None
    ) -> sparse.csr_array:
        """Return the distances of at most ``radius`` from each query, with explicit zeros.

        Without ``queries`` the fitted rows are searched, each leaving itself out.
        """
        X = self._points if queries is None else self._to_search_space(queries)
        n_queries = X.shape[0]
        reach = (1 + TIE) * radius * (2 if self.metric == "cosine" else 1)
        reach = (reach**0.5 if self.metric in ("cosine", "sqeuclidean") else reach) / self._unit
        if n_queries * self.n_rows > 2**22:
            sample = X[:: max(1, n_queries // 16)]
            n_edges = len(self._within(sample, reach, None)[0]) * n_queries / sample.shape[0]
            check_memory(
                80 * n_edges,
                f"A graph of the {n_edges:,.0f} or so pairs within {radius:g}",
                "Lower the radius, or use nearest neighbours or landmarks",
            )
        rows, columns, lengths = self._within(X, reach, n_jobs)
        order = np.argsort(rows * self.n_rows + columns)
        if queries is None:
            order = order[(rows != columns)[order]]
        lengths = self._from_search_space(lengths[order])
        return csr_from_sorted_rows(rows[order], columns[order], lengths, (n_queries, self.n_rows))

    def _within(self, X: MatrixLike, reach: float, n_jobs: int | None) -> tuple[Array, ...]:
        if self.metric == "precomputed" and sparse.issparse(X):
            edges = sparse.coo_array(X)
            near = edges.data <= reach
            return edges.row[near].astype(np.intp), edges.col[near], edges.data[near]
        if self._tree is not None:
            return pairs_in_tree(self._tree, X, self._locate(X)[0], reach, self._power)

        def search(block: slice) -> tuple[Array, Array, Array]:
            table = self._table(X[block])
            rows, columns = np.nonzero(table <= reach)
            return rows + block.start, columns, table[rows, columns]

        return _joined(thread_map(search, self._blocks(X), n_jobs=n_jobs))


def _joined(parts: list[Any]) -> Any:
    """Concatenate the tuples of arrays that blocks of rows gave."""
    return parts[0] if len(parts) == 1 else tuple(map(np.concatenate, zip(*parts, strict=True)))


def estimate_dimension(distances: Array) -> float:
    """Return a rough maximum-likelihood dimension from sorted neighbour distances."""
    distances = distances[(distances > 0).all(axis=1)]
    log_ratios = np.log(distances[:, -1:] / distances[:, :-1])
    return log_ratios.size / log_ratios.sum() if log_ratios.any() else 1.0


def _may_miss_one(distances: Array, floor: Array) -> Array:
    """Tell where a row that was not examined, at ``floor`` or beyond, could be a neighbour."""
    last = distances[:, -1]
    # Among exact copies any will do; seeing them all would take quadratic time.
    return (last > 0) & (last * (1 + 2 * TIE) >= floor) & np.isfinite(last)


def _nearest_of_stored(graph: sparse.csr_array, n_neighbors: int) -> tuple[Array, Array]:
    counts = np.diff(graph.indptr)
    if counts.min() < n_neighbors:
        raise ValueError(
            f"Row {counts.argmin()} of the sparse precomputed distances lists {counts.min()} "
            f"neighbours, but {n_neighbors} are needed. Store more, or pass dense distances."
        )
    nearest = keep_nearest(graph, n_neighbors)
    return nearest.data.reshape(-1, n_neighbors), nearest.indices.reshape(-1, n_neighbors).astype(
        int
    )


def keep_nearest(graph: sparse.csr_array, n_nearest: int) -> sparse.csr_array:
    """Keep at most the ``n_nearest`` shortest entries of each row, nearest first."""
    edges = graph.tocoo()
    order = np.lexsort((edges.col, edges.data, edges.row))
    order = order[np.arange(len(order)) - graph.indptr[edges.row] < n_nearest]
    return csr_from_sorted_rows(edges.row[order], edges.col[order], edges.data[order], graph.shape)
