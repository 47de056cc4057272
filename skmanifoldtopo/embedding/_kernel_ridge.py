"""Gaussian kernel ridge regression that sets its own width and ridge."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from .._utils import Array, call_lapack, kernel
from ..graph import farthest_points, pairwise_distances

_RIDGES = 10.0 ** np.arange(1, -10, -1)
_N_JUDGES = 128  # rows whose leave-one-out errors choose the width and ridge
_NEGLIGIBLE = 1e-12  # part of the kernel's diagonal, far below the least ridge
_MOST_WIDTHS = 12.0  # farther, the kernel nears the subnormal numbers, which slow every product


class GaussianMap(NamedTuple):
    """The map ``exp(-(d / width)**2) @ weights + mean``, for d the distances to the centres."""

    centres: Array
    width: float
    weights: Array
    mean: Array

    def activations(self, X: Array) -> Array:
        """Return the kernel between rows and centres."""
        widths = pairwise_distances(X, self.centres) / self.width
        return np.exp(-(np.minimum(widths, _MOST_WIDTHS) ** 2))

    def __call__(self, X: Array) -> Array:
        return self.activations(X) @ self.weights + self.mean


class _Trial(NamedTuple):
    """The best ridge at one width; ``weights`` apply to the columns of the Cholesky factor."""

    error: float
    residuals: Array
    pivots: Array
    triangle: Array
    weights: Array


def judges(n_rows: int) -> slice:
    """Return the rows that leave-one-out residuals are computed for."""
    return slice(None, None, -(-n_rows // _N_JUDGES))


def fit_gaussian_map(X: Array, targets: Array, n_centers: int) -> tuple[GaussianMap, Array]:
    """Return the map with the least leave-one-out error, and the residuals of the judges.

    Up to ``n_centers`` rows this is exact kernel ridge regression, and then its Nystrom form.
    """
    candidates = np.arange(len(X)) if len(X) <= n_centers else farthest_points(X, n_centers)[0]
    distances = pairwise_distances(X[candidates], X)
    mean = targets.mean(axis=0)
    targets = targets - mean
    typical = float(np.median(distances[0][distances[0] > 0]))
    factor = np.empty(distances.shape)

    @cache
    def trial(step: int) -> _Trial:
        pivots = _factorize(distances, candidates, typical * 2.0**step, factor)
        return _fit_ridge(factor[: len(pivots)].T, pivots, targets)

    step = 0
    direction = 1 if trial(1).error < trial(0).error else -1  # wider is cheaper to try
    while -6 < step < 3 and trial(step + direction).error < trial(step).error:
        step += direction
    best = trial(step)
    weights = call_lapack(solve_triangular, best.triangle, best.weights, trans="T", lower=True)
    return GaussianMap(X[best.pivots], typical * 2.0**step, weights, mean), best.residuals


@kernel(fastmath={"contract"})
def _factorize(distances: Array, candidates: Array, width: float, factor: Array) -> Array:
    """Fill the first rows of ``factor`` with the kernel's pivoted Cholesky columns.

    A smooth kernel has a low numerical rank, so most of it is never evaluated. Returns the pivots.
    """
    n_rows = distances.shape[1]
    left, pivots = np.ones(n_rows), np.empty(len(candidates), dtype=np.int64)
    for rank in range(len(candidates)):
        best = 0
        for position in range(len(candidates)):
            if left[candidates[position]] > left[candidates[best]] * (1 + 1e-3):
                best = position
        pivot = pivots[rank] = candidates[best]
        if left[pivot] < _NEGLIGIBLE:
            return pivots[:rank]
        column, scale = factor[rank], 1 / np.sqrt(left[pivot])
        for row in range(n_rows):
            column[row] = np.exp(-(min(distances[best, row] / width, _MOST_WIDTHS) ** 2))
        for earlier in range(rank):
            other, overlap = factor[earlier], factor[earlier, pivot]
            for row in range(n_rows):
                column[row] -= overlap * other[row]
        for row in range(n_rows):
            column[row] *= scale
            left[row] -= column[row] ** 2
    return pivots


def _fit_ridge(features: Array, pivots: Array, targets: Array) -> _Trial:
    values, rotation = np.linalg.eigh(features.T @ features)
    values = np.maximum(values, 0)
    spectrum = rotation.T @ (features.T @ targets)
    rows = judges(len(features))
    judged = features[rows] @ rotation
    shrunk = judged / (values + _RIDGES[:, None, None])
    freedom = np.maximum(1 - (shrunk * judged).sum(axis=2, keepdims=True), 1e-14)
    residuals = (targets[rows] - shrunk @ spectrum) / freedom
    errors = np.einsum("rij,rij->r", residuals, residuals)
    best = np.argmax(errors <= 1.001 * errors.min())
    weights = rotation @ (spectrum / (values + _RIDGES[best])[:, None])
    return _Trial(errors[best], residuals[best].copy(), pivots, features[pivots], weights)
