"""Integrals of a power of the Gaussian density estimate along straight edges."""

import numpy as np
from scipy.spatial import KDTree

from .._utils import Array, kernel, row_blocks, thread_map
from ..neighbors import pairwise_distances

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(5)
_PANEL = 1.5  # in bandwidths
_MOST_PANELS = 128
_NEGLIGIBLE = 18.0  # a term this many e-folds under the largest is left out
_MOST_COLUMNS_FOR_PRUNING = 16


def log_mean_density_power(
    origins: Array,
    rows: Array,
    columns: Array,
    points: Array,
    shares: Array,
    bandwidth: float,
    power: float,
    n_jobs: int | None,
) -> Array:
    """Return the log of the mean of ``f ** power`` from ``origins[rows]`` to ``points[columns]``.

    ``f`` is the mixture of Gaussians at ``points`` with weights ``shares``. Its constant factor,
    ``(2 pi bandwidth ** 2) ** (-n_features / 2)``, is left out.
    """
    result = np.empty(len(rows))
    can_prune = points.shape[1] <= _MOST_COLUMNS_FOR_PRUNING
    order = np.arange(len(rows))
    if can_prune:  # the leaves of a tree keep each block of edges in a small box
        order = KDTree(origins[rows], balanced_tree=False).indices

    def integrate(block: slice) -> None:
        edges = order[block]
        (start_rows, starts), (end_rows, ends) = (
            np.unique(vertices[edges], return_inverse=True) for vertices in (rows, columns)
        )
        corners = np.vstack([origins[start_rows], points[end_rows]])
        lengths = np.linalg.norm(
            (origins[rows[edges]] - points[columns[edges]]) / bandwidth, axis=1
        )
        near = np.arange(len(points))
        if can_prune:
            reach = bandwidth * np.sqrt(lengths.max() ** 2 + 2 * _NEGLIGIBLE)
            low, high = corners.min(axis=0) - reach, corners.max(axis=0) + reach
            for feature in range(points.shape[1]):
                values = points[near, feature]
                near = near[(low[feature] <= values) & (values <= high[feature])]
        half_squares = pairwise_distances(corners, points[near])
        half_squares /= bandwidth * np.sqrt(2)
        half_squares **= 2
        means = np.empty(len(edges))
        _integrate(
            half_squares, shares[near], starts, len(start_rows) + ends, lengths, power, means
        )
        result[edges] = means

    blocks = row_blocks(len(rows), 32 * len(points) // (64 if can_prune else 1), max_rows=4096)
    thread_map(integrate, blocks, n_jobs=n_jobs)
    return result


@kernel
def _integrate(
    half_squares: Array,
    shares: Array,
    starts: Array,
    ends: Array,
    lengths: Array,
    power: float,
    log_means: Array,
) -> None:
    """Gauss-Legendre quadrature in logs. Lengths are in bandwidths.

    At the fraction s of an edge of length L, a point's squared distance is
    (1 - s) a^2 + s b^2 - s (1 - s) L^2, where a and b are its distances from the ends.
    """
    offsets, slopes = np.empty(len(shares)), np.empty(len(shares))
    near_shares = np.empty(len(shares))
    for edge in range(len(lengths)):
        from_start, from_end = half_squares[starts[edge]], half_squares[ends[edge]]
        half_square, n_near = lengths[edge] ** 2 / 2, 0
        for point in range(len(shares)):
            if min(from_start[point], from_end[point]) <= 1.25 * half_square + _NEGLIGIBLE:
                offsets[n_near] = from_start[point]
                slopes[n_near] = from_end[point] - from_start[point]
                near_shares[n_near] = shares[point]
                n_near += 1
        n_panels = int(min(lengths[edge] / _PANEL + 1, _MOST_PANELS))
        log_sum = -np.inf
        for panel in range(n_panels):
            for node in range(len(_NODES)):
                fraction = (panel + (_NODES[node] + 1) / 2) / n_panels
                least, density = np.inf, 0.0
                for point in range(n_near):
                    least = min(least, offsets[point] + fraction * slopes[point])
                for point in range(n_near):
                    excess = offsets[point] + fraction * slopes[point] - least
                    if excess < _NEGLIGIBLE:
                        density += near_shares[point] * np.exp(-excess)
                log_density = np.log(density) - least + fraction * (1 - fraction) * half_square
                log_weight = np.log(_WEIGHTS[node] / (2 * n_panels))
                log_sum = np.logaddexp(log_sum, log_weight + power * log_density)
        log_means[edge] = log_sum
