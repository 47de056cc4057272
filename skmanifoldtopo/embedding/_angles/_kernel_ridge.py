"""Gaussian kernel ridge regression that sets its own width, ridge and number of centres."""

import math
from typing import NamedTuple

import numpy as np

from ..._utils import NEGLIGIBLE, Array
from ...neighbors import pairwise_distances

_RIDGES = 10.0 ** np.arange(1, -10, -1)
_N_JUDGES = 128  # rows whose leave-one-out errors choose the width and ridge
_STEPS = range(-6, 4)  # the widths are a typical distance times 2 to these powers
_FIRST_RANK = 32
_LEAST_GAIN = 0.98  # a doubling of the centres that leaves more of the squared error is a stall
_FARTHEST = 10.0  # in widths; beyond it a Gaussian could be subnormal, which slows products


def _gaussians(distances: Array, width: float) -> Array:
    exponents = np.minimum(distances, _FARTHEST * width)
    exponents *= exponents
    exponents /= -(width**2)
    return np.exp(exponents, out=exponents)


class GaussianMap(NamedTuple):
    """The map ``exp(-(d / width)**2) @ weights + mean``, for d the distances to the centres."""

    centres: Array
    width: float
    weights: Array
    mean: Array

    def activations(self, X: Array) -> Array:
        """Return the kernel between rows and centres."""
        return _gaussians(pairwise_distances(X, self.centres), self.width)

    def __call__(self, X: Array) -> Array:
        return self.activations(X) @ self.weights + self.mean


class _Trial(NamedTuple):
    """The best ridge at one width and rank."""

    error: float
    step: int
    ridge: float
    residuals: Array
    pivots: Array
    whitening: Array
    gram: Array
    moments: Array


def judges(n_rows: int) -> slice:
    """Return the rows that leave-one-out residuals are computed for."""
    return slice(None, None, -(-n_rows // _N_JUDGES))


class RidgeSearch:
    """The search for the map of least leave-one-out error, on few centres until it is grown.

    The regression is on all rows, in Nystrom's form: the centres are the pivots of the kernel's
    Cholesky factor among the ``candidates``, and their number is its rank.
    """

    def __init__(self, X: Array, targets: Array, candidates: Array) -> None:
        self._X, self._mean = X, targets.mean(axis=0)
        self._targets, self._candidates = targets - self._mean, candidates
        self._among = pairwise_distances(X[candidates])
        self._distances: dict[int, Array] = {}  # from each pivot so far to all rows
        first = pairwise_distances(X[candidates[:1]], X)
        self._median = np.median(first[first > 0])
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
        weights = best.whitening.T @ weights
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
        width = self._median * 2.0**step
        whitening, pivots = self._factorize(width)
        if new := [pivot for pivot in pivots if pivot not in self._distances]:
            self._distances.update(zip(new, pairwise_distances(self._X[new], self._X), strict=True))
        features = whitening @ _gaussians(np.array([self._distances[at] for at in pivots]), width)
        gram, moments = features @ features.T, features @ self._targets
        values, vectors = np.linalg.eigh(gram)
        rows = judges(len(self._X))
        judged = features[:, rows].T @ vectors
        shrunk = judged / (np.maximum(values, 0) + _RIDGES[:, None, None])
        leverages = np.sum(shrunk * judged, axis=2, keepdims=True)
        residuals = self._targets[rows] - shrunk @ (vectors.T @ moments)
        residuals /= np.maximum(1 - leverages, 1e-14)
        errors = np.einsum("ijk,ijk->i", residuals, residuals)
        best = np.argmax(errors <= 1.001 * errors.min())  # the largest ridge that is about as good
        left_out = residuals[best].copy()
        return _Trial(errors[best], step, _RIDGES[best], left_out, pivots, whitening, gram, moments)

    def _factorize(self, width: float) -> tuple[Array, Array]:
        """Return the inverse of the kernel's pivoted Cholesky factor, and the pivots' rows.

        A smooth kernel has a low numerical rank, so most of it is never evaluated.
        """
        factor, gains = np.empty((self._rank, len(self._among))), np.ones(len(self._among))
        pivots: list[int] = []
        while (rank := len(pivots)) < self._rank and gains.max() >= NEGLIGIBLE:
            # Small gains are mostly rounding, which must not choose between them.
            pivots.append(best := int(np.argmax(gains >= 0.999 * gains.max())))
            column = _gaussians(self._among[best], width) - factor[:rank, best] @ factor[:rank]
            factor[rank] = column / np.sqrt(gains[best])
            gains -= factor[rank] ** 2
        return np.linalg.inv(np.triu(factor[:rank, pivots])).T, self._candidates[pivots]
