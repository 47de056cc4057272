"""Gaussian kernel ridge regression that sets its own width, ridge and number of centres."""

import math
from typing import NamedTuple

import numpy as np

from ..._utils import (
    Array,
    aligned_zeros,
    decay,
    load_lanes,
    plain_kernel,
    ridge_path,
    store_lanes,
    to_gaussians,
)
from ...geometry import median
from ...neighbors import farthest_points, pairwise_distances

_RIDGES = 10.0 ** np.arange(1, -10, -1)
_N_JUDGES = 128  # rows whose leave-one-out errors choose the width and ridge
_NEGLIGIBLE = 1e-12  # part of the kernel's diagonal, far below the least ridge
_STEPS = range(-6, 4)  # the widths are a typical distance times 2 to these powers
_FIRST_RANK = 32
_LEAST_GAIN = 0.98  # a doubling of the centres that leaves more of the squared error is a stall
_LANES = 8


class GaussianMap(NamedTuple):
    """The map ``exp(-(d / width)**2) @ weights + mean``, for d the distances to the centres."""

    centres: Array
    width: float
    weights: Array
    mean: Array

    def activations(self, X: Array) -> Array:
        """Return the kernel between rows and centres."""
        return to_gaussians(pairwise_distances(X, self.centres), self.width)

    def __call__(self, X: Array) -> Array:
        return self.activations(X) @ self.weights + self.mean


class _Trial(NamedTuple):
    """The best ridge at one width and rank."""

    error: float
    step: int
    ridge: float
    residuals: Array
    pivots: Array
    triangle: Array
    gram: Array
    moments: Array


def judges(n_rows: int) -> slice:
    """Return the rows that leave-one-out residuals are computed for."""
    return slice(None, None, -(-n_rows // _N_JUDGES))


class RidgeSearch:
    """The search for the map of least leave-one-out error, on few centres until it is grown.

    The regression is on all rows, in Nystrom's form: the centres are the pivots of the kernel's
    Cholesky factor, and their number is its rank.
    """

    def __init__(self, X: Array, targets: Array, n_centers: int) -> None:
        self._X, self._mean = X, targets.mean(axis=0)
        self._targets = targets - self._mean
        self._judged = np.ascontiguousarray(self._targets[judges(len(X))].T)
        self._candidates = np.arange(len(X))
        if len(X) > n_centers:
            self._candidates = farthest_points(X, n_centers)[0]
        self._distances = pairwise_distances(X[self._candidates], X)
        self._median = median(self._distances[0][self._distances[0] > 0])
        self._rank = min(_FIRST_RANK, len(self._candidates))
        self._trials: dict[int, _Trial] = {}
        self._best, self._n_stalls = self._descend(self._descend(self._try(0), 1), -1), 0

    @property
    def residuals(self) -> Array:
        """The judges' leave-one-out residuals under the best map so far."""
        return self._best.residuals

    @property
    def doublings_left(self) -> float:
        """How many more times the centres can be doubled."""
        return math.log2(len(self._candidates) / self._rank)

    def grow(self) -> bool:
        """Double the centres and search again, unless the last two doublings gained nothing."""
        if self._n_stalls == 2 or not self.doublings_left:
            return False
        # A factor that stopped short of the rank holds all of its kernel.
        self._trials = {at: one for at, one in self._trials.items() if len(one.pivots) < self._rank}
        self._rank = min(2 * self._rank, len(self._candidates))
        # A narrow kernel has more to gain from centres than a wide one.
        before, found = self._best, self._descend(self._try(self._best.step), -1)
        self._n_stalls += 1
        if found.error < _LEAST_GAIN * before.error:
            found, self._n_stalls = self._descend(found, 1), 0
        if found.error < before.error:
            self._best = found
        return True

    def fitted(self) -> GaussianMap:
        """Return the best map so far."""
        best = self._best
        weights = np.linalg.solve(best.gram + best.ridge * np.eye(len(best.gram)), best.moments)
        weights = np.linalg.solve(np.triu(best.triangle), weights)
        return GaussianMap(self._X[best.pivots], self._median * 2.0**best.step, weights, self._mean)

    def _descend(self, trial: _Trial, direction: int) -> _Trial:
        # Ever wider kernels tend to one limit, so a small gain that way is the last.
        while (step := trial.step + direction) in _STEPS and self._try(step).error < trial.error:
            before, trial = trial, self._try(step)
            if direction > 0 and trial.error > 0.995 * before.error:
                break
        return trial

    def _try(self, step: int) -> _Trial:
        if step not in self._trials:
            self._trials[step] = self._fit_ridge(step)
        return self._trials[step]

    def _fit_ridge(self, step: int) -> _Trial:
        n_rows, sharpness = len(self._X), 2.0**-step / self._median
        factor = aligned_zeros(self._rank, n_rows + -n_rows % _LANES)
        pivots, left = np.empty(self._rank, dtype=np.intp), np.ones(factor.shape[1])
        rank = _factorize(self._distances, self._candidates, sharpness, factor, left, pivots)
        features, pivots = factor[:rank, :n_rows], pivots[:rank]
        gram, moments = features @ features.T, features @ self._targets
        residuals, leverages = ridge_path(gram, features[:, judges(n_rows)], moments, _RIDGES)
        errors = np.zeros(len(_RIDGES))
        best = _leave_out(self._judged, residuals, leverages, errors)
        return _Trial(
            errors[best],
            step,
            _RIDGES[best],
            residuals[best].T.copy(),
            pivots,
            features[:, pivots],
            gram,
            moments,
        )


@plain_kernel(fastmath={"contract", "reassoc"})
def _leave_out(targets: Array, fits: Array, leverages: Array, errors: Array) -> int:
    """Turn fits into leave-one-out residuals, and return the first ridge that is about the best."""
    least = np.inf
    for ridge in range(len(errors)):
        inflations, error = leverages[ridge], 0.0
        for row in range(targets.shape[1]):
            inflations[row] = 1 / max(1 - inflations[row], 1e-14)
        for column in range(len(targets)):
            values = fits[ridge, column]
            for row in range(targets.shape[1]):
                values[row] = (targets[column, row] - values[row]) * inflations[row]
                error += values[row] ** 2
        errors[ridge], least = error, min(least, error)
    best = 0
    while errors[best] > 1.001 * least:
        best += 1
    return best


@plain_kernel(fastmath={"contract"})
def _factorize(
    distances: Array, candidates: Array, sharpness: float, factor: Array, left: Array, pivots: Array
) -> int:
    """Fill the rows of ``factor`` with the kernel's pivoted Cholesky columns, and count them.

    A smooth kernel has a low numerical rank, so most of it is never evaluated.
    """
    for rank in range(len(factor)):
        best, bar = 0, -1.0
        for position in range(len(candidates)):
            if left[np.uint64(candidates[position])] > bar:
                best, bar = position, left[candidates[position]] * (1 + 1e-3)
        pivot = pivots[rank] = candidates[best]
        if left[pivot] < _NEGLIGIBLE:
            return rank
        column, scale = factor[rank], 1 / np.sqrt(left[pivot])
        for row in range(distances.shape[1]):
            column[row] = decay((distances[best, row] * sharpness) ** 2)
        for start in range(0, rank - 3, 4):
            a, b, c, d = factor[start], factor[start + 1], factor[start + 2], factor[start + 3]
            overlaps = a[pivot], b[pivot], c[pivot], d[pivot]
            for rows in range(len(column) // _LANES):
                rest = load_lanes(column, rows, _LANES)
                rest = rest - load_lanes(a, rows, _LANES) * overlaps[0]
                rest = rest - load_lanes(b, rows, _LANES) * overlaps[1]
                rest = rest - load_lanes(c, rows, _LANES) * overlaps[2]
                store_lanes(column, rows, rest - load_lanes(d, rows, _LANES) * overlaps[3])
        for earlier in range(rank - rank % 4, rank):
            other, overlap = factor[earlier], factor[earlier, pivot]
            for rows in range(len(column) // _LANES):
                rest = load_lanes(column, rows, _LANES) - load_lanes(other, rows, _LANES) * overlap
                store_lanes(column, rows, rest)
        for rows in range(len(column) // _LANES):
            rest = load_lanes(column, rows, _LANES) * scale
            store_lanes(column, rows, rest)
            store_lanes(left, rows, load_lanes(left, rows, _LANES) - rest * rest)
    return len(factor)
