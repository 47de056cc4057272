"""One class for each way to find neighbours among fixed ``points``.

``nearest`` returns sorted distances and indices, and leaves out row ``itself[i]`` for query ``i``.
``within`` returns the rows, columns and lengths of the pairs in reach.
"""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from .._utils import TIE, Array, MatrixLike, row_blocks, steps, thread_map
from ._distances import pairwise_distances
from ._kd_search import GROUP, nearest_in_tree, pairs_in_tree
from ._kd_tree import Tree, build_tree, locate
from ._ranking import LONG_LIST, measure_nearest, select_nearest
from ._shortlist import Shortlist
from ._sparse_graphs import keep_nearest, row_of_each_entry, shortest_entries

Nearest = tuple[Array, Array]
Pairs = tuple[Array, Array, Array]
FEW_POINTS = 640  # all their pairs are measured in milliseconds


class BruteSearch:
    """Blocks of the table of distances, under any metric or as the user gave it."""

    def __init__(self, points: MatrixLike, metric: Any) -> None:
        self.points, self.metric, self.n_rows = points, metric, points.shape[0]

    def nearest(self, X: MatrixLike, itself: Array, count: int, n_jobs: int | None) -> Nearest:
        """Return each query's ``count`` nearest points."""
        every_row = np.arange(self.n_rows)[None]

        def search(rows: slice) -> Nearest:
            return select_nearest(self._table(X[rows]), every_row, itself[rows], count)

        return joined(thread_map(search, self._blocks(X), n_jobs=n_jobs, description="Neighbours"))

    def within(self, X: MatrixLike, reach: float, n_jobs: int | None) -> Pairs:
        """Return the pairs of a query and a point at most ``reach`` apart."""

        def search(block: slice) -> Pairs:
            table = self._table(X[block])
            rows, columns = np.nonzero(table <= reach)
            return rows + block.start, columns, table[rows, columns]

        return joined(thread_map(search, self._blocks(X), n_jobs=n_jobs))

    def _try_every_point(self, X: Array, itself: Array, count: int, power: float) -> Nearest:
        """Find what a tree or a shortlist would, to the last bit, without compiling either."""
        if count >= LONG_LIST:
            return BruteSearch.nearest(self, X, itself, count, None)
        listed = np.arange(self.n_rows)[None], np.zeros((1, self.n_rows))

        def search(rows: slice) -> Nearest:
            return measure_nearest(X[rows], self.points, *listed, itself[rows], count, power)

        return joined(thread_map(search, self._blocks(X), description="Neighbours"))

    def _table(self, X: MatrixLike) -> Array:
        return pairwise_distances(X, self.points, metric=self.metric)

    def _blocks(self, X: MatrixLike) -> list[slice]:
        return row_blocks(X.shape[0], 32 * self.n_rows, max_rows=512)


class TreeSearch(BruteSearch):
    """A k-d tree, for dense rows of low intrinsic dimension under a Minkowski ``power``."""

    def __init__(self, points: Array, metric: str, power: float) -> None:
        super().__init__(points.astype(float, copy=False), metric)
        self.power = power

    @cached_property
    def tree(self) -> Tree:
        """The tree, which small searches do without."""
        return build_tree(self.points)

    def share_visited(self) -> float:
        """Return the share of the leaves that a search visits, from a few trials."""
        groups = self.tree.rows[: self.n_rows // GROUP * GROUP].reshape(-1, GROUP)
        probes = groups[len(groups) // 8 :: len(groups) // 4 + 1].ravel()
        n_visits = nearest_in_tree(self.tree, self.points, probes, self.tree.leaves, 12, 2)[2]
        return n_visits * GROUP / len(probes) / len(np.unique(self.tree.leaves))

    def nearest(self, X: Array, itself: Array, count: int, n_jobs: int | None) -> Nearest:
        """Search with ever longer lists, until each last tie is seen whole."""
        X = X.astype(float, copy=False)
        if max(self.n_rows, len(X)) <= FEW_POINTS:
            return self._try_every_point(X, itself, count, self.power)
        pending, leaves = self._locate(X)
        distances = np.empty((len(X), count))
        indices = np.empty(distances.shape, dtype=np.intp)

        def search(block: slice) -> Array:
            rows = pending[block]
            candidates, floors, _ = nearest_in_tree(self.tree, X, rows, leaves, width, self.power)
            nearest = measure_nearest(
                X.take(rows, 0), self.points, candidates, floors, itself[rows], count, self.power
            )
            distances[rows], indices[rows] = nearest
            return rows[_may_miss_one(nearest[0], floors[:, -1])]

        width = count + 1 + int(itself[0] >= 0)
        while len(pending) and width**2 < max(LONG_LIST**2, 16 * self.n_rows):
            width = min(width, self.n_rows)
            blocks = row_blocks(len(pending), 48 * width, max_rows=2048)
            unsure = np.concatenate(
                thread_map(search, blocks, n_jobs=n_jobs, description="Neighbours")
            )
            pending = unsure if width < self.n_rows else unsure[:0]
            width *= 2
        if len(pending):  # a list takes time quadratic in its length
            rest = super().nearest(X[pending], itself[pending], count, n_jobs)
            distances[pending], indices[pending] = rest
        return distances, indices

    def within(self, X: Array, reach: float, n_jobs: int | None) -> Pairs:
        """Return the pairs of a query and a point at most ``reach`` apart."""
        X = X.astype(float, copy=False)
        return pairs_in_tree(self.tree, X, self._locate(X)[0], reach, self.power)

    def _locate(self, X: Array) -> tuple[Array, Array]:
        return (self.tree.rows, self.tree.leaves) if X is self.points else locate(self.tree, X)


class ShortlistSearch(BruteSearch):
    """Candidates from float32 products with a bound on their error, for dense Euclidean rows."""

    def __init__(self, points: Array) -> None:
        super().__init__(points, "euclidean")

    @cached_property
    def shortlist(self) -> Shortlist:
        """The rounded rows."""
        return Shortlist(self.points)

    def _table(self, X: Array) -> Array:
        table = np.empty((len(X), self.n_rows))  # in parts, since each is copied to be centred
        for part in steps(row_blocks(self.n_rows, 0, max_rows=2**23 // X.shape[1] + 1)):
            table[:, part] = pairwise_distances(X, self.points[part])
        return table

    def nearest(self, X: Array, itself: Array, count: int, n_jobs: int | None) -> Nearest:
        """Rank the candidates in float64, and search in full where they may miss a neighbour."""
        if count > LONG_LIST:
            return super().nearest(X, itself, count, n_jobs)
        if self.n_rows <= FEW_POINTS and len(X) * self.points.size <= 2**25:
            return self._try_every_point(X, itself, count, 2)
        is_self = bool(itself[0] >= 0)
        width = min(count + is_self + 4, self.n_rows)
        candidates, floors = self.shortlist.search(None if X is self.points else X, width)

        def measure(rows: slice) -> Nearest:
            listed = candidates[rows], floors[rows]
            return measure_nearest(X[rows], self.points, *listed, itself[rows], count)

        blocks = row_blocks(len(X), 0, max_rows=2**20 // X.shape[1] + 1)
        distances, indices = joined(thread_map(measure, blocks, n_jobs=n_jobs))
        unsure = np.flatnonzero(_may_miss_one(distances, floors[:, -1]))
        if len(unsure) and width < self.n_rows:
            rest = super().nearest(X[unsure], itself[unsure], count, n_jobs)
            distances[unsure], indices[unsure] = rest
        return distances, indices


class GivenSearch(BruteSearch):
    """Distances that the user gave: a table or a graph, and queries in either form."""

    def nearest(self, X: MatrixLike, itself: Array, count: int, n_jobs: int | None) -> Nearest:
        """Return the nearest stored entries; paths through them complete a list that is short."""
        if not sparse.issparse(X):
            return super().nearest(X, itself, count, n_jobs)
        near = keep_nearest(X, count)
        while (short := np.diff(near.indptr) < count).any():
            longer = keep_nearest(self._one_step_on(near, short, itself), count)
            if longer.nnz == near.nnz:
                row = short.argmax()
                raise ValueError(
                    f"Row {row} of the sparse precomputed distances leads to "
                    f"{np.diff(near.indptr)[row]} distinct neighbours, but {count} are needed. "
                    "Store more, drop repeated rows first, or pass dense distances."
                )
            near = longer
        return near.data.reshape(-1, count), near.indices.reshape(-1, count).astype(np.intp)

    def _one_step_on(self, near: sparse.csr_array, short: Array, itself: Array) -> sparse.csr_array:
        """Add to the short lists the neighbours of their entries, by the paths through those."""
        edges = near.tocoo()
        via = np.flatnonzero(short[edges.row])
        steps = sparse.coo_array(self.points[edges.col[via]])
        via = via[steps.row]
        rows, columns, width = edges.row[via].astype(np.intp), steps.col, np.intp(self.n_rows)
        is_new = ~np.isin(rows * width + columns, edges.row * width + edges.col)
        is_new &= columns != itself[rows]
        return shortest_entries(
            np.append(edges.row, rows[is_new]),
            np.append(edges.col, columns[is_new]),
            np.append(edges.data, (edges.data[via] + steps.data)[is_new]),
            near.shape,
        )

    def within(self, X: MatrixLike, reach: float, n_jobs: int | None) -> Pairs:
        """Return the stored pairs at most ``reach`` apart."""
        return _pairs(X, reach) if sparse.issparse(X) else super().within(X, reach, n_jobs)


class PathSearch(BruteSearch):
    """Searches along a graph that stop early, under a :class:`PathMetric`."""

    def nearest(self, X: Array, itself: Array, count: int, n_jobs: int | None) -> Nearest:
        """Return each query's ``count`` nearest points."""
        width = count + int(itself[0] >= 0)
        found = self.metric.nearest(X, self.points, width, np.inf, n_jobs)
        if found.nnz < len(X) * width:
            raise ValueError(
                f"Some rows reach fewer than {count} others along the graph. Give the "
                'GeodesicMetric disconnected="connect".'
            )
        shape = (len(X), width)
        return select_nearest(
            found.data.reshape(shape), found.indices.reshape(shape).astype(np.intp), itself, count
        )

    def within(self, X: Array, reach: float, n_jobs: int | None) -> Pairs:
        """Return the pairs of a query and a point at most ``reach`` apart."""
        return _pairs(self.metric.nearest(X, self.points, None, reach, n_jobs), reach)


def _pairs(graph: sparse.csr_array, reach: float) -> Pairs:
    near = graph.data <= reach
    return row_of_each_entry(graph)[near], graph.indices[near], graph.data[near]


def joined(parts: list[Any]) -> Any:
    """Concatenate the tuples of arrays that blocks of rows gave."""
    return parts[0] if len(parts) == 1 else tuple(map(np.concatenate, zip(*parts, strict=True)))


def _may_miss_one(distances: Array, floor: Array) -> Array:
    """Tell where a row that was not examined, at ``floor`` or beyond, could be a neighbour."""
    last = distances[:, -1]
    # Among exact copies any will do; seeing them all would take quadratic time.
    return (last > 0) & (last * (1 + 2 * TIE) >= floor) & np.isfinite(last)
