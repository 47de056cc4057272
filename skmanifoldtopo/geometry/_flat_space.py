"""Distances that need no path: the raw metric, and differences of the label posterior."""

from typing import Any

import numpy as np
from scipy import sparse

from .._utils import Array, MatrixLike, row_blocks
from ..neighbors import (
    NeighborIndex,
    csr_from_neighbors,
    farthest_points,
    keep_nearest,
    pairwise_distances,
    row_of_each_entry,
    take_rows,
)
from ._graph_space import GraphSpace


class FlatSpace:
    """Direct distances between ``points``, behind the same methods as :class:`GraphSpace`."""

    def __init__(self, points: MatrixLike, metric: Any) -> None:
        self.points, self.metric = points, metric
        self._last_index: tuple[Array, NeighborIndex, Array] | None = None

    def place(self, X: MatrixLike, n_jobs: int | None) -> MatrixLike:
        """Return new rows in the form of ``points``."""
        return X

    def table(self, X: MatrixLike, targets: Array, n_jobs: int | None) -> Array:
        """Return every distance from placed rows to some of ``points``."""
        if self.metric == "precomputed":
            return X[:, targets]
        Y = self.points[targets]
        is_square = (
            X.shape == Y.shape and sparse.issparse(X) == sparse.issparse(Y) and not (X != Y).sum()
        )
        return pairwise_distances(X, None if is_square else Y, metric=self.metric, n_jobs=n_jobs)

    def nearest(
        self, X: MatrixLike, targets: Array, count: int | None, limit: float, n_jobs: int | None
    ) -> sparse.csr_array:
        """Return each row's ``count`` targets, or else those within ``limit``, in order."""
        index, columns = self._index_of(targets)
        X = X[:, targets[columns]] if self.metric == "precomputed" else X
        if count is not None:
            distances, found = index.kneighbors(min(count, len(targets)), X, n_jobs=n_jobs)
            return csr_from_neighbors(distances, columns[found], len(targets))
        near = keep_nearest(index.radius_neighbors(limit, X, n_jobs=n_jobs), len(targets))
        return sparse.csr_array((near.data, columns[near.indices], near.indptr), near.shape)

    def _index_of(self, targets: Array) -> tuple[NeighborIndex, Array]:
        """Return an index of the targets, and the position in ``targets`` of each of its rows.

        The last one is kept, as a classifier asks among the same rows at every prediction.
        """
        known = self._last_index
        if known is None or not np.array_equal(known[0], targets):
            # In order of vertex, so that ties do not follow the order of the user's rows.
            columns = np.argsort(targets, kind="stable").astype(np.int32)
            is_all = np.array_equal(targets[columns], np.arange(self.points.shape[0]))
            rows = self.points if is_all else take_rows(self.points, targets[columns], self.metric)
            known = self._last_index = targets, NeighborIndex(rows, self.metric), columns
        return known[1:]

    def landmarks(self, n_landmarks: int) -> Array:
        """Return vertices that are spread evenly."""
        return farthest_points(self.points, n_landmarks, metric=self.metric)[0]


class PosteriorSpace(FlatSpace):
    """Total variation between class frequencies among the nearest labelled vertices of a graph.

    ``class_counts`` has a row for each vertex. A vertex never votes for itself.
    """

    def __init__(
        self, graph_space: GraphSpace, class_counts: sparse.csr_array, n_jobs: int | None
    ) -> None:
        self.graph_space, n_classes = graph_space, class_counts.shape[1]
        totals = class_counts.sum(axis=1)
        self.voters = np.flatnonzero(totals)
        self.ballots = sparse.csr_array(class_counts[self.voters] / totals[self.voters, None])
        # Ever more voters, yet an ever smaller share of them, make the estimate consistent.
        wanted = max(
            graph_space.rule.n_neighbors, int((len(self.voters) / n_classes) ** (2 / 3) / 2)
        )
        # If nearly all voted, a row's estimate would differ only by the absence of its own label.
        self.n_voters = min(wanted, max(1, len(self.voters) // 2))
        super().__init__(self._half_posterior(graph_space.points, n_jobs), "manhattan")

    def _half_posterior(self, codes: Array, n_jobs: int | None) -> Array:
        blocks = row_blocks(len(codes), 128 * self.n_voters)
        return np.concatenate([self._vote(codes[rows], n_jobs) for rows in blocks])

    def _vote(self, codes: Array, n_jobs: int | None) -> Array:
        found = self.graph_space.nearest(codes, self.voters, self.n_voters + 1, np.inf, n_jobs)
        is_other = found.data > 0  # not a row's own label, nor those of its copies
        passed = np.append(0, np.cumsum(is_other))
        ranks = passed[1:] - passed[found.indptr[row_of_each_entry(found)]]
        found.data = (is_other & (ranks <= self.n_voters)).astype(np.float64)
        votes = (found @ self.ballots).toarray()
        votes[~votes.any(axis=1)] = 1  # the class frequencies would hold the row's own label
        return votes / (2 * votes.sum(axis=1, keepdims=True))

    def place(self, X: MatrixLike, n_jobs: int | None) -> Array:
        """Return new rows in the form of ``points``."""
        return self._half_posterior(self.graph_space.place(X, n_jobs), n_jobs)

    def landmarks(self, n_landmarks: int) -> Array:
        """Return vertices that are spread evenly along the graph."""
        return self.graph_space.landmarks(n_landmarks)
