"""Class frequencies among the labelled rows near a query."""

import numpy as np
from scipy import sparse

from .._utils import Array, MatrixLike, validate_points
from ..geometry import GeodesicMetric
from ..neighbors import csr_from_neighbors
from ._base import Training, split_rows


class LocalVote:
    """Class frequencies among the nearest labelled rows, or under Gaussian weights.

    Labels are pooled by vertex, so that no tie among repeated rows depends on their order.
    """

    bandwidth: float | None = None  # if set, the weights are Gaussian (Nadaraya and Watson)

    def __init__(self, metric: GeodesicMetric, training: Training, n_neighbors: int | None) -> None:
        self.metric, rows = metric, np.flatnonzero(training.labeled)
        vertices, codes, weights = metric.vertices_[rows], training.codes, training.weights
        # A row stands for as many voters as it weighs, if all weights are whole.
        self._sizes = np.bincount(vertices, None if (weights % 1).any() else weights)
        self._votes = sparse.csr_array((weights, (vertices, codes)))
        self._rows = rows[np.unique(vertices, return_index=True)[1]]
        n_voters = int(self._sizes.sum())
        # The root of the labels a class grows while its share of them falls, so it is consistent.
        self.n_neighbors = min(n_neighbors or int(np.sqrt(n_voters / (codes.max() + 1))), n_voters)

    def predict_proba(self, X: MatrixLike) -> Array:
        """Return the frequencies; a query that reaches no labelled row gets the overall ones."""
        if self.bandwidth is None:
            votes = self._count(X)
        else:
            n_queries = validate_points(self.metric, X, reset=False, keep_sparse=True).shape[0]
            blocks = split_rows(X, n_queries, 32 * len(self._rows))
            votes = np.concatenate([self._weigh(queries) for _, queries in blocks])
        votes[~votes.any(axis=1)] = self._votes.sum(axis=0)
        return votes / votes.sum(axis=1, keepdims=True)

    def _count(self, X: MatrixLike) -> Array:
        count = min(self.n_neighbors, len(self._rows))
        distances, rows = self.metric.kneighbors(X, count, among=self._rows)
        pools = self.metric.vertices_[rows]
        sizes = self._sizes[pools]
        # The pool that straddles the last place votes in part.
        shares = np.clip((self.n_neighbors - sizes.cumsum(axis=1)) / sizes + 1, 0, 1)
        shares[np.isinf(distances)] = 0
        return (csr_from_neighbors(shares, pools, len(self._sizes)) @ self._votes).toarray()

    def _weigh(self, X: MatrixLike) -> Array:
        distances = self.metric.pairwise(X, self._rows)
        # Relative to the nearest, so that a far query's weights do not all underflow.
        nearest = distances.min(axis=1, keepdims=True)
        nearest[np.isinf(nearest)] = 0
        with np.errstate(over="ignore"):
            sums = np.minimum((distances + nearest) / self.bandwidth, 1e300)
            weights = np.exp((nearest - distances) / self.bandwidth * sums / 2)
        return weights @ self._votes[self._sizes > 0]

    def choose_bandwidth(self) -> float:
        """Return that at which a typical row's last neighbour weighs 1/e**2 of its first."""
        count = min(self.n_neighbors + 2, len(self._rows))
        distances = self.metric.kneighbors(None, count, among=self._rows)[0][self._rows]
        last, first = distances[:, -1], distances[:, int(distances.shape[1] > 2)]
        is_spread = np.isfinite(last) & (last > first)
        if not is_spread.any():
            return float(last[np.isfinite(last)].max(initial=0)) / 2 or 1.0
        last, first = last[is_spread], first[is_spread]
        return float(np.median(np.sqrt(last - first) * np.sqrt(last + first))) / 2
