"""Gauss-Newton steps towards the angles whose rendering is closest to a row."""

import numpy as np

from ..._utils import Array
from ._flat_torus import to_cos_sin
from ._kernel_ridge import GaussianMap

LONGEST_STEP = 0.5  # radians
_N_STEPS = 8


def refine_angles(forward: GaussianMap, X: Array, angles: Array) -> Array:
    """Move each row's angles to where the forward map comes closest to the row."""
    X, angles, tried, moving = X - forward.mean, angles.copy(), angles, np.arange(len(X))
    steps, errors = np.zeros(angles.shape), np.full(len(X), np.inf)
    strides, limits = np.zeros(len(X)), np.full(len(X), LONGEST_STEP)
    for _ in range(_N_STEPS + 1):
        values, slopes = _render(forward, tried)
        residuals = X[moving] - values
        squares = np.einsum("ij,ij->i", residuals, residuals)
        # Near the optimum the change in error is below rounding, and the step can be trusted.
        is_closer = (strides[moving] < 1e-4) | (squares < errors[moving])
        accepted, refused = moving[is_closer], moving[~is_closer]
        angles[accepted], errors[accepted] = tried[is_closer], squares[is_closer]
        steps[accepted] = _regress(slopes, residuals)[is_closer]
        limits[refused] = strides[refused] / 4
        lengths = np.sqrt(np.einsum("ij,ij->i", steps, steps))
        moving = np.flatnonzero((lengths > 1e-9) & (lengths < np.inf))
        if not len(moving):
            break
        strides = np.minimum(lengths, limits)
        tried = angles[moving] + steps[moving] * (strides[moving] / lengths[moving])[:, None]
    return angles


def first_steps(forward: GaussianMap, residuals: Array, angles: Array) -> Array:
    """Return the steps that account for the residuals, were the map linear around the angles."""
    return _regress(_render(forward, angles)[1], residuals)


def _render(forward: GaussianMap, angles: Array) -> tuple[Array, Array]:
    """Return for each row the map's value less the mean, and its derivative by each angle."""
    activations, centres = forward.activations(to_cos_sin(angles)), forward.centres
    tangents = np.stack([-np.sin(angles), np.cos(angles)], axis=2) * 2 / forward.width**2
    slopes = [
        (tangents[:, axis] @ centres[:, 2 * axis : 2 * axis + 2].T * activations) @ forward.weights
        for axis in range(angles.shape[1])
    ]
    return activations @ forward.weights, np.stack(slopes, axis=1)


def _regress(slopes: Array, residuals: Array) -> Array:
    """Return for each row the mixture of its slopes that is closest to its residual."""
    normal = slopes @ slopes.transpose(0, 2, 1)
    ridges = 1e-9 * np.trace(normal, axis1=1, axis2=2) + 1e-100
    normal += ridges[:, None, None] * np.eye(slopes.shape[1])
    return np.linalg.solve(normal, slopes @ residuals[:, :, None])[:, :, 0]
