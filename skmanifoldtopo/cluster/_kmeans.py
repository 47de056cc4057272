"""k-means for simulations, where an estimator's overhead would outweigh the arithmetic.

The seeding and the stopping rule are those of scikit-learn's KMeans, so the error has the same
distribution.
"""

import numpy as np
from sklearn.cluster import KMeans

from .._utils import Array, kernel
from ..graph import squared_distance


def kmeans_error(X: Array, settings: KMeans, generator: np.random.Generator) -> float:
    """Return the least sum of squares within clusters over the starts, for centred rows."""
    n_starts = 1 if settings.n_init == "auto" else settings.n_init
    n_trials = 2 + int(np.log(settings.n_clusters))
    draws = generator.random((n_starts, settings.n_clusters, n_trials))
    total = float(np.einsum("ij,ij", X, X))
    options = int(settings.max_iter), settings.tol * total / X.size
    return max(total - max(_lloyd(X, _seed(X, start), *options) for start in draws), 0.0)


@kernel
def _seed(X: Array, draws: Array) -> Array:
    """Greedy k-means++: each centre is the best of a few rows drawn by squared distance."""
    centers = np.empty((len(draws), X.shape[1]))
    nearest = np.full(len(X), np.inf)
    potential = np.inf
    for k in range(len(draws)):
        best_nearest, best_potential = nearest, np.inf
        for draw in draws[k, : draws.shape[1] if k else 1]:
            candidate, mass = 0 if k else int(draw * len(X)), nearest[0]
            while k and mass < draw * potential and candidate < len(X) - 1:
                candidate += 1
                mass += nearest[candidate]
            trial, total = np.empty(len(X)), 0.0
            for row in range(len(X)):
                trial[row] = min(nearest[row], squared_distance(X, row, X, candidate))
                total += trial[row]
            if total < best_potential:
                best_nearest, best_potential = trial, total
                for j in range(X.shape[1]):
                    centers[k, j] = X[candidate, j]
        nearest, potential = best_nearest, best_potential
    return centers


@kernel
def _lloyd(X: Array, centers: Array, max_iter: int, tolerance: float) -> float:
    """Run Lloyd's algorithm, and return the sum of squares between the clusters.

    A row is skipped while the centres have moved too little to close the margin that it had.
    """
    n_clusters, width = centers.shape
    labels, margins = np.full(len(X), -1), np.zeros(len(X))
    sums, counts = np.zeros((n_clusters, width)), np.zeros(n_clusters)
    shift, between = np.inf, 0.0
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
            margins[row] = np.sqrt(second) - np.sqrt(least)
            if label != labels[row]:
                for k, sign in ((label, 1), (labels[row], -1)):
                    if k >= 0:
                        counts[k] += sign
                        for j in range(width):
                            sums[k, j] += sign * X[row, j]
                labels[row] = label
        is_last = shift <= tolerance or step == max_iter
        shift = between = 0.0
        for k in range(n_clusters):
            for j in range(width if counts[k] else 0):
                mean = sums[k, j] / counts[k]
                shift += (mean - centers[k, j]) ** 2
                between += mean * sums[k, j]
                centers[k, j] = mean
        if is_last:
            break
    return between
