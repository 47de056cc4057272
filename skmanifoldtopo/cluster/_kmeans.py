"""k-means in compiled code, where an estimator's overhead would outweigh the arithmetic.

The draws, the seeding and the stopping rule are those of scikit-learn's KMeans, and so is the
result. Only exact ties, which rounding breaks there, and empty clusters can part the two.
"""

from typing import Any, NamedTuple

import numpy as np
from sklearn.cluster import KMeans

from .._utils import Array, kernel
from ..neighbors import squared_distance

_FEW_CLUSTERS = 16  # with more, scikit-learn's matrix products beat our plain loops
_TIE = 1e-12  # of the squares that are compared


class Clusters(NamedTuple):
    """The cluster means, and the squared error about them and about the last centres."""

    means: Array
    error: float
    inertia: float


def is_plain_kmeans(clusterer: Any) -> bool:
    """Tell whether :func:`fit_kmeans` can stand in: the settings are usual, and valid."""
    if type(clusterer) is not KMeans:
        return False
    n_starts = 1 if str(clusterer.n_init) == "auto" else clusterer.n_init
    counts = clusterer.n_clusters, n_starts, clusterer.max_iter
    return (
        all(isinstance(count, int | np.integer) and count > 0 for count in counts)
        and clusterer.n_clusters <= _FEW_CLUSTERS
        and isinstance(clusterer.tol, int | float)
        and 0 <= clusterer.tol < np.inf
        and isinstance(clusterer.init, str)
        and clusterer.init == "k-means++"
        and clusterer.algorithm in ("lloyd", "elkan")
        and not clusterer.verbose
    )


def fit_kmeans(
    X: Array, settings: KMeans, generator: Any, *, stop_at_ties: bool = False
) -> Clusters | None:
    """Return the best start on centred rows, or None if a cluster empties or a tie stops it."""
    n_starts = 1 if settings.n_init == "auto" else settings.n_init
    n_trials = 2 + int(np.log(settings.n_clusters))
    total, sums = float(np.einsum("ij,ij", X, X)), np.einsum("ij->j", X)
    variance = (total - sums @ sums / len(X)) / len(X)
    tie = _TIE * variance if stop_at_ties else -np.inf
    limits = int(settings.max_iter), settings.tol * variance / X.shape[1], tie
    starts = []
    for draws in generator.random((n_starts, 1 + (settings.n_clusters - 1) * n_trials)):
        centers, is_tied = _seed(X, int(draws[0] * len(X)), draws[1:].reshape(-1, n_trials))
        between, last_gain = _lloyd(X, centers, *limits)
        if np.isnan(between) or (is_tied and stop_at_ties):
            return None
        error = max(total - between, 0.0)
        starts.append(Clusters(centers, error, error + last_gain))
    best = starts[0]
    for start in starts[1:]:
        # Equal errors mean the same partition, which keeps its first numbering.
        if start.inertia < best.inertia and abs(start.error - best.error) > _TIE * total:
            best = start
    return best


@kernel
def _seed(X: Array, first: int, draws: Array) -> tuple[Array, bool]:
    """Greedy k-means++: each centre is the best of a few rows drawn by squared distance."""
    centers = np.empty((len(draws) + 1, X.shape[1]))
    nearest = np.full(len(X), np.inf)
    potential, is_tied = np.inf, False
    for k in range(len(centers)):
        best, best_nearest, best_potential = -1, nearest, np.inf
        for attempt in range(draws.shape[1] if k else 1):
            candidate, mass = 0 if k else first, nearest[0]
            while k and mass < draws[k - 1, attempt] * potential and candidate < len(X) - 1:
                candidate += 1
                mass += nearest[candidate]
            trial, total = np.empty(len(X)), 0.0
            for row in range(len(X)):
                trial[row] = min(nearest[row], squared_distance(X, row, X, candidate))
                total += trial[row]
            is_tied |= candidate != best and abs(total - best_potential) <= _TIE * total
            if total < best_potential:
                best, best_nearest, best_potential = candidate, trial, total
        for j in range(X.shape[1]):
            centers[k, j] = X[best, j]
        nearest, potential = best_nearest, best_potential
    return centers, is_tied


@kernel
def _lloyd(
    X: Array, centers: Array, max_iter: int, tolerance: float, tie: float
) -> tuple[float, float]:
    """Move ``centers`` to the cluster means by Lloyd's algorithm.

    Return the sum of squares between the clusters and what the last move gained; NaN on a tie or
    an empty cluster. A row is skipped while the centres have moved too little to close its margin.
    """
    n_clusters, width = centers.shape
    labels, margins = np.full(len(X), -1), np.zeros(len(X))
    sums, counts = np.zeros((n_clusters, width)), np.zeros(n_clusters)
    shift, between, gain = np.inf, 0.0, 0.0
    for step in range(max_iter + 1):
        for row in range(len(X)):
            margins[row] -= np.sqrt(2 * shift)
            if margins[row] > 0:
                continue
            label, least, second = 0, np.inf, np.inf
            for k in range(n_clusters):
                square = squared_distance(X, row, centers, k)
                second = min(second, max(square, least))
                if square < least:
                    label, least = k, square
            if second - least <= tie + _TIE * least:
                return np.nan, np.nan
            margins[row] = np.sqrt(second) - np.sqrt(least)
            if label != labels[row]:
                for k, sign in ((label, 1), (labels[row], -1)):
                    if k >= 0:
                        counts[k] += sign
                        for j in range(width):
                            sums[k, j] += sign * X[row, j]
                labels[row] = label
        is_last = shift <= tolerance or step == max_iter
        shift = between = gain = 0.0
        for k in range(n_clusters):
            if counts[k] == 0:
                return np.nan, np.nan
            for j in range(width):
                mean = sums[k, j] / counts[k]
                shift += (mean - centers[k, j]) ** 2
                gain += (mean - centers[k, j]) ** 2 * counts[k]
                between += mean * sums[k, j]
                centers[k, j] = mean
        if is_last:
            break
    return between, gain
