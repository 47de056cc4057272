"""Gaussian kernel ridge regression that sets its own width and ridge."""

from typing import NamedTuple

import numpy as np

from .._utils import Array, check_memory
from ..graph import largest_eigenpairs

_RIDGES = 10.0 ** np.arange(1, -10, -1)
_N_JUDGES = 128  # rows whose leave-one-out errors choose the width and ridge


class GaussianMap(NamedTuple):
    """The map from distances to the centres, d, to ``exp(-(d / width)**2) @ weights + mean``."""

    width: float
    weights: Array
    mean: Array

    def activations(self, distances: Array) -> Array:
        """Return the kernel between rows and centres."""
        return _gaussian(distances, self.width)

    def __call__(self, distances: Array) -> Array:
        return self.activations(distances) @ self.weights + self.mean


def _gaussian(distances: Array, width: float) -> Array:
    # The cap keeps out subnormal numbers, which slow every later product.
    return np.exp(-(np.minimum(distances / width, 12.0) ** 2))


def judges(n_rows: int) -> slice:
    """Return the rows that leave-one-out residuals are computed for."""
    return slice(None, None, -(-n_rows // _N_JUDGES))


def fit_gaussian_map(distances: Array, centres: Array, targets: Array) -> tuple[GaussianMap, Array]:
    """Return the map with the least leave-one-out error, and the residuals of the judges.

    ``distances`` go from all rows to the rows ``centres``. If every row is a centre this is exact
    kernel ridge regression, and otherwise its Nystrom form.
    """
    check_memory(
        40.0 * distances.size,
        f"A kernel of {len(distances):,} rows and {len(centres):,} centres",
        "Lower n_centers",
    )
    mean = targets.mean(axis=0)
    targets = targets - mean
    typical = float(np.median(distances[:, 0][distances[:, 0] > 0]))
    trials: dict[int, tuple[float, Array, Array]] = {}

    def error(step: int) -> float:
        if step not in trials:
            trials[step] = _fit_at_width(
                _gaussian(distances, typical * 2.0**step), centres, targets
            )
        return trials[step][0]

    step = 0
    direction = -1 if error(-1) < error(0) else 1
    while -6 < step < 3 and error(step + direction) < error(step):
        step += direction
    _, weights, residuals = trials[step]
    return GaussianMap(typical * 2.0**step, weights, mean), residuals


def _fit_at_width(kernel: Array, centres: Array, targets: Array) -> tuple[float, Array, Array]:
    """Return the least leave-one-out error over the ridges, with its weights and residuals."""
    values, vectors = largest_eigenpairs(kernel[centres], len(centres))
    is_exact = len(centres) == len(kernel)
    if is_exact:
        values, basis = np.maximum(values, 0), np.empty_like(vectors)
        basis[centres] = vectors
        to_weights = vectors
    else:
        kept = values > 1e-11 * values[0]
        whiten = vectors[:, kept] / np.sqrt(values[kept])
        features = kernel @ whiten
        values, rotation = largest_eigenpairs(features.T @ features, features.shape[1])
        values = np.maximum(values, 1e-14 * values[0])
        basis, to_weights = (
            features @ (rotation / np.sqrt(values)),
            whiten @ (rotation * np.sqrt(values)),
        )
    spectrum = basis.T @ targets
    rows = judges(len(kernel))
    judged = basis[rows]
    # What lies outside the basis is kept apart, as subtracting from 1 would lose a small ridge.
    outside = 0.0 if is_exact else targets[rows] - judged @ spectrum
    slack = 0.0 if is_exact else np.maximum(1 - (judged**2).sum(axis=1), 0)

    def residuals(ridge: float) -> Array:
        shrunk = judged * (ridge / (values + ridge))
        return (outside + shrunk @ spectrum) / (slack + (shrunk * judged).sum(axis=1))[:, None]

    errors = np.array([np.square(residuals(ridge)).sum() for ridge in _RIDGES])
    ridge = _RIDGES[np.argmax(errors <= 1.001 * errors.min())]
    return errors.min(), to_weights @ (spectrum / (values + ridge)[:, None]), residuals(ridge)
