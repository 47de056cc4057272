"""The default clusters of a slice: pieces of one neighbour graph, cut at valleys of the density."""

import numpy as np

from ..._utils import Array, find_root, kernel, kernel_array, power_of_two_scale
from ...neighbors import csr_from_neighbors, estimate_dimension

_CRUMB = 0.2  # of a neighbourhood


class Pieces:
    """Labels any subset of the points whose sorted neighbours it was given."""

    def __init__(self, distances: Array, neighbors: Array) -> None:
        n_points, self.n_neighbors = neighbors.shape
        radii = distances[:, -1]
        graph = csr_from_neighbors(np.ones(neighbors.shape, bool), neighbors, n_points)
        graph = graph + graph.T
        self.graph = [kernel_array(part, np.int64) for part in (graph.indptr, graph.indices)]
        logs = np.log(np.clip(radii / power_of_two_scale(radii[radii < np.inf]), 1e-300, 2))
        logs = (logs + logs[neighbors].sum(axis=1)) / (1 + self.n_neighbors)
        self.sparsity = logs * (dim := min(estimate_dimension(distances[radii < np.inf]), 2))
        # That is the negated logarithm of the density. The deepest valley that chance makes in it
        # grows as the largest of so many normal errors, and a curve has no way round one.
        self.depth = 4 / dim * np.sqrt(np.log(n_points) / self.n_neighbors)

    def labels(self, points: Array) -> Array:
        """Return the piece of each point, or -1 in a valley or in a crumb."""
        order = points[np.argsort(self.sparsity[points])]
        peaks = _climb(order, *self.graph, self.sparsity, self.depth)[points]
        names, labels, sizes = np.unique(peaks, return_inverse=True, return_counts=True)
        return np.where(((names >= 0) & (sizes > _CRUMB * self.n_neighbors))[labels], labels, -1)


@kernel
def _climb(points: Array, starts: Array, others: Array, sparsity: Array, depth: float) -> Array:
    """Return each point's peak of the density, having joined peaks with no deep valley between.

    The points come densest first, as in ToMATo (Chazal, Guibas, Oudot and Skraba, 2013). Below
    the pass between two peaks, slices would disagree on a point's side, so it gets neither.
    """
    parents, peaks = np.full(len(sparsity), -1), np.full(len(sparsity), -1)
    passes = np.full(len(sparsity), np.inf)
    for point in points:
        if parents[point] < 0:
            parents[point] = point
        for other in others[starts[point] : starts[point + 1]]:
            if parents[other] < 0:
                continue
            lower, higher = find_root(parents, point), find_root(parents, other)
            if sparsity[lower] < sparsity[higher]:
                lower, higher = higher, lower
            if lower == higher or sparsity[point] - sparsity[lower] < depth:
                parents[lower] = higher
            else:
                passes[lower] = min(passes[lower], sparsity[point])
                passes[higher] = min(passes[higher], sparsity[point])
    for point in points:
        peak = find_root(parents, point)
        peaks[point] = peak if sparsity[point] < passes[peak] else -1
    return peaks
