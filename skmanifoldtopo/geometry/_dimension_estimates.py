"""Estimates of intrinsic dimension, on arrays.

``distances`` holds, for each distinct row, the sorted positive distances to its nearest others.
An estimate is infinite where those distances do not grow.
"""

import numpy as np
from scipy import sparse
from scipy.special import digamma
from sklearn.cluster import KMeans

from .._utils import (
    SINGLE_ROUNDING,
    Array,
    MatrixLike,
    power_of_two_scale,
    robust_weights,
    row_blocks,
    to_dense,
)
from ..neighbors import pairwise_distances

_TWONN_KEPT = 0.9
_N_PACKING_ORDERS = 10


def _inverse(rates: Array) -> Array:
    with np.errstate(divide="ignore"):
        return 1 / np.maximum(rates, 0.0)


def _slopes(x: Array, y: Array) -> Array:
    """Return least-squares slopes along the last axis; 0 where ``x`` is constant."""
    x = x - x.mean(axis=-1, keepdims=True)
    spread = (x * x).sum(axis=-1)
    return (x * y).sum(axis=-1) / np.where(spread > 0, spread, np.inf)


def local_likelihood_dimensions(distances: Array) -> Array:
    """Return Levina and Bickel's estimate at each row."""
    return _inverse(np.log(distances[:, -1:] / distances[:, :-1]).mean(axis=1))


def twonn_dimension(log_ratios: Array) -> float:
    """Fit Facco's line to the logarithms of second over first neighbour distances."""
    kept = np.sort(log_ratios)[: int(_TWONN_KEPT * len(log_ratios))]
    quantiles = -np.log1p(-np.arange(1, len(kept) + 1) / len(log_ratios))
    return float(kept @ quantiles / (kept @ kept)) if kept.any() else np.inf


def local_twonn_dimensions(log_ratios: Array, indices: Array) -> Array:
    """Return the likeliest dimension given the ratios of each row's neighbours."""
    return _inverse(log_ratios[indices].mean(axis=1))


def growth_ranks(n_rows: int) -> Array:
    """Return the neighbour ranks between which growth is measured."""
    ranks = np.array([5, 10, 20, 40, 80])
    return ranks[ranks <= n_rows // 2] if n_rows >= 20 else np.array([1, max(2, n_rows // 2)])


def growth_dimension(distances: Array, ranks: Array) -> float:
    """Return Brand's estimate, at the scale where neither noise nor curvature slows growth."""
    log_radii = np.log(distances[:, ranks - 1] / distances.max()).mean(axis=0)
    return float(_inverse((np.diff(log_radii) / np.diff(digamma(ranks))).max()))


def local_growth_dimensions(distances: Array, ranks: Array) -> Array:
    """Return one growth rate a row over all ranks, as a maximum would follow the noise."""
    return _inverse(_slopes(digamma(ranks), np.log(distances[:, ranks - 1] / distances[:, :1])))


def is_evenly_spaced(distances: Array) -> bool:
    """Tell a grid, or even steps along a curve, from a random sample.

    In a random sample, j log(T[j + 1] / T[j]) has the same mean for each rank j, or one that
    changes slowly. Evenly spaced neighbours come in shells, so it rises and falls again.
    """
    if distances.shape[1] < 4:
        return False
    steps = np.log(distances[:, 1:] / distances[:, :-1]).mean(axis=0)
    rates = np.arange(1, len(steps) + 1) * steps
    chance = np.exp(5 / np.sqrt(len(distances)))
    stands_out = rates[1:-1] > 1.5 * chance * np.maximum(rates[0], rates[2:]) + SINGLE_ROUNDING
    # Shells are at most twice as far as the one before. A wider gap lies between clusters.
    return bool((stands_out & (steps[1:-1] < 1)).any())


def local_lattice_dimensions(distances: Array) -> Array:
    """Return the dimension around evenly spaced rows, from the second moment of a Gaussian.

    Summed over a lattice, it is the dimension times the variance once the Gaussian spans the gaps.
    A narrower one falls short, as does one that reaches an edge, so the largest value is best.
    """
    dimensions = np.zeros(len(distances))
    for width in (0.1, 0.15, 0.21, 0.29):
        squares = (distances / (width * distances[:, -1:])) ** 2
        weights = np.exp(-squares / 2)
        moments = (squares * weights).sum(axis=1) / (1 + weights.sum(axis=1))
        dimensions = np.maximum(dimensions, moments)
    return dimensions


def local_covariance_dimensions(X: MatrixLike, indices: Array, variance_share: float) -> Array:
    """Return how many principal axes of each set of rows hold that share of its variance."""
    counts = np.empty(len(indices))
    size = indices.shape[1] * X.shape[1]
    for block in row_blocks(len(indices), 16 * size, max_rows=max(2**19 // size, 1)):
        patches = to_dense(X[indices[block].ravel()]).reshape(-1, indices.shape[1], X.shape[1])
        patches -= patches[:, :1].copy()
        patches /= np.abs(patches).max(axis=(1, 2), keepdims=True)
        patches -= patches.mean(axis=1, keepdims=True)
        if X.shape[1] < indices.shape[1]:
            patches = patches.transpose(0, 2, 1)
        variances = np.linalg.eigvalsh(patches @ patches.transpose(0, 2, 1))
        held = np.cumsum(variances[:, ::-1], axis=1)
        counts[block] = 1 + (held < variance_share * held[:, -1:]).sum(axis=1)
    return counts


def packing_radii(distances: Array) -> Array:
    """Return the median distances to the last neighbour and to the one a fifth as far in rank."""
    near, far = np.median(distances[:, [max(round(distances.shape[1] / 5), 1) - 1, -1]], axis=0)
    far = far if far > (1 + SINGLE_ROUNDING) * near else 2 * near
    # Just short of a tie, so that rounding cannot decide whether grid points are far enough apart.
    return (1 - SINGLE_ROUNDING) * np.array([near, far])


def packing_shares(
    graph: sparse.csr_array, radii: Array, order: Array, rng: np.random.RandomState
) -> Array:
    """Return how often each row is in a greedy packing at each radius, over random orders."""
    shares = np.zeros((len(radii), len(order)))
    shuffles = [rng.permutation(order).tolist() for _ in range(_N_PACKING_ORDERS)]
    for share, radius in zip(shares, radii, strict=True):
        is_near = graph.data < radius
        balls = np.split(graph.indices[is_near], np.append(0, np.cumsum(is_near))[graph.indptr[1:]])
        for shuffled in shuffles:
            is_covered = np.zeros(len(order), dtype=bool)
            for row in shuffled:
                if not is_covered[row]:
                    share[row] += 1
                    is_covered[balls[row]] = True
    return shares.T / _N_PACKING_ORDERS


def packing_dimensions(sizes: Array, radii: Array) -> Array:
    """Return Kegl's estimate from packing sizes at two radii, given along the last axis."""
    sizes = np.maximum(sizes, 1 / _N_PACKING_ORDERS)
    return np.maximum(-_slopes(np.log(radii / radii[0]), np.log(sizes)), 0.0)


def quantization_shares(X: MatrixLike, order: Array, rng: np.random.RandomState) -> Array:
    """Quantise half of the rows by k-means on the other half, with codebooks of several sizes.

    The result has shape (n_rows, 2, n_codebooks). It holds each row's share of a codeword, and
    its squared error if it was held out.
    """
    order = order[robust_weights(X)[order] == 1]  # one wild row would hold all of the error
    X = X if sparse.issparse(X) else X - X[order[0]]
    X = X / power_of_two_scale(X[order])
    train, test = np.array_split(rng.permutation(order), 2)
    largest = np.clip(len(train) // 4, 2, 64)
    sizes = np.unique(np.maximum(largest // np.array([8, 4, 2, 1]), 1))
    shares = np.zeros((X.shape[0], 2, len(sizes)))
    for column, size in enumerate(sizes):
        codebook = KMeans(size, n_init=1, random_state=rng).fit(X[train])
        cells = codebook.predict(X[order])
        shares[order, 0, column] = 1 / np.bincount(cells)[cells]
        errors = pairwise_distances(X[test], codebook.cluster_centers_).min(axis=1)
        shares[test, 1, column] = errors**2
    return shares


def quantization_dimensions(totals: Array) -> Array:
    """Return Raginsky and Lazebnik's estimate from sums of :func:`quantization_shares`."""
    codewords, errors = np.moveaxis(np.maximum(totals, np.finfo(float).tiny), -2, 0)
    return _inverse(-_slopes(np.log(codewords), np.log(errors) / 2))
