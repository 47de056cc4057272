"""Class frequencies among the labelled rows near a query."""

import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing, indexable

from .._utils import Array, MatrixLike, row_blocks, validate_points
from ..geometry import GeodesicMetric
from ..neighbors import csr_from_neighbors


def count_copies(weights: Array) -> Array:
    """Return how many voters each row stands for: its weight if all are whole, and otherwise 1."""
    return np.ones(len(weights)) if (weights % 1).any() else weights


def consistent_neighbor_count(codes: Array, weights: Array) -> int:
    """Return the square root of the labels a class, which grows while its share of them falls."""
    return int(np.sqrt(count_copies(weights).sum() / (codes.max() + 1)))


class _LocalAverage:
    """Labels pooled by vertex, so that no tie among repeated rows depends on their order."""

    def __init__(self, metric: GeodesicMetric, rows: Array, codes: Array, weights: Array) -> None:
        self.metric, n_classes = metric, codes.max() + 1
        vertices = metric.vertices_[rows]
        self._sizes = np.bincount(vertices, count_copies(weights))
        self._votes = sparse.csr_array((weights, (vertices, codes)), (len(self._sizes), n_classes))
        self._totals = np.bincount(codes, weights, n_classes)
        row_at = np.empty(len(self._sizes), dtype=np.intp)
        row_at[vertices] = rows
        self._rows = row_at[self._sizes > 0]

    def _normalize(self, votes: Array) -> Array:
        """A query that reaches no labelled row gets the overall frequencies."""
        votes[~votes.any(axis=1)] = self._totals
        return votes / votes.sum(axis=1, keepdims=True)


class NeighborVote(_LocalAverage):
    """Class frequencies among the ``n_neighbors`` nearest labelled rows."""

    def __init__(
        self, metric: GeodesicMetric, rows: Array, codes: Array, weights: Array, n_neighbors: int
    ) -> None:
        super().__init__(metric, rows, codes, weights)
        self.n_neighbors = n_neighbors

    def predict_proba(self, X: MatrixLike) -> Array:
        """Return the frequencies for input that the metric would transform."""
        count = min(self.n_neighbors, len(self._rows))
        distances, rows = self.metric.kneighbors(X, count, among=self._rows)
        pools = self.metric.vertices_[rows]
        sizes = self._sizes[pools]
        # The pool that straddles the last place votes in part.
        shares = np.clip((self.n_neighbors - sizes.cumsum(axis=1)) / sizes + 1, 0, 1)
        shares[np.isinf(distances)] = 0
        return self._normalize(
            (csr_from_neighbors(shares, pools, len(self._sizes)) @ self._votes).toarray()
        )


class KernelVote(_LocalAverage):
    """Class frequencies under Gaussian weights (Nadaraya and Watson)."""

    def __init__(
        self,
        metric: GeodesicMetric,
        rows: Array,
        codes: Array,
        weights: Array,
        bandwidth: float,
    ) -> None:
        super().__init__(metric, rows, codes, weights)
        self.bandwidth = bandwidth

    def predict_proba(self, X: MatrixLike) -> Array:
        """Return the frequencies for input that the metric would transform."""
        n_queries = validate_points(self.metric, X, reset=False, keep_sparse=True).shape[0]
        blocks = row_blocks(n_queries, 32 * len(self._rows))
        parts = (
            [X] if len(blocks) == 1 else (_safe_indexing(*indexable(X), rows) for rows in blocks)
        )
        return self._normalize(np.concatenate([self._weigh(part) for part in parts]))

    def _weigh(self, X: MatrixLike) -> Array:
        distances = self.metric.pairwise(X, self._rows)
        # Relative to the nearest, so that a far query's weights do not all underflow.
        nearest = distances.min(axis=1, keepdims=True)
        nearest[np.isinf(nearest)] = 0
        with np.errstate(over="ignore"):
            sums = np.minimum((distances + nearest) / self.bandwidth, 1e300)
            weights = np.exp((nearest - distances) / self.bandwidth * sums / 2)
        return weights @ self._votes[self._sizes > 0]


def choose_bandwidth(metric: GeodesicMetric, rows: Array, n_neighbors: int) -> float:
    """Return the bandwidth at which a typical row's last neighbour weighs 1/e**2 of its first."""
    distinct = rows[np.unique(metric.vertices_[rows], return_index=True)[1]]
    count = min(n_neighbors + 2, len(distinct))
    distances = metric.kneighbors(None, count, among=distinct)[0][distinct]
    last, first = distances[:, -1], distances[:, int(distances.shape[1] > 2)]
    is_spread = np.isfinite(last) & (last > first)
    if not is_spread.any():
        return float(last[np.isfinite(last)].max(initial=0)) / 2 or 1.0
    last, first = last[is_spread], first[is_spread]
    return float(np.median(np.sqrt(last - first) * np.sqrt(last + first))) / 2
