"""Gauss-Newton steps towards the angles whose rendering is closest to a row."""

import numpy as np

from .._utils import Array, decay, fill_lanes, inner_kernel, load_lanes, plain_kernel, store_lanes
from ._kernel_ridge import GaussianMap

LONGEST_STEP = 0.5  # radians
_N_STEPS = 8
_LANES = 32


def refine_angles(forward: GaussianMap, X: Array, angles: Array) -> Array:
    """Move each row's angles to where the forward map comes closest to the row."""
    angles = angles.copy()
    _refine(*_prepare(forward), X - forward.mean, angles, np.empty((3, angles.shape[1])))
    return angles


def first_steps(forward: GaussianMap, residuals: Array, angles: Array) -> Array:
    """Return the steps that account for the residuals, were the map linear around the angles."""
    steps = np.empty_like(angles)
    _step_each(*_prepare(forward), residuals, angles, steps)
    return steps


def _prepare(forward: GaussianMap) -> tuple[Array, Array, float, Array, Array, Array]:
    """Return the map as the kernels take it, and their three tables to work in."""
    n_centres, n_columns = forward.weights.shape
    n_angles = forward.centres.shape[1] // 2
    weights = np.zeros((n_centres, n_columns + -n_columns % _LANES))
    weights[:, :n_columns] = forward.weights
    return (
        np.ascontiguousarray(forward.centres.T),
        weights,
        forward.width**-2,
        np.empty((n_angles + 1, n_centres)),
        np.empty((n_angles + 1, weights.shape[1])),
        np.empty((n_angles + 1, n_angles + 1)),
    )


@inner_kernel(fastmath={"contract"})
def _render(
    centres: Array, weights: Array, gamma: float, angles: Array, activations: Array, images: Array
) -> None:
    """Fill ``images`` with the map's derivative by each angle, and then its value."""
    n_angles, n_panels = len(angles), weights.shape[1] // _LANES
    values = activations[n_angles]
    for centre in range(len(values)):
        values[centre] = 0.0
    for axis in range(n_angles):
        cos, sin = np.cos(angles[axis]), np.sin(angles[axis])
        cosines, sines = centres[2 * axis], centres[2 * axis + 1]
        for centre in range(len(values)):
            values[centre] += (cos - cosines[centre]) ** 2 + (sin - sines[centre]) ** 2
            activations[axis, centre] = 2 * gamma * (cos * sines[centre] - sin * cosines[centre])
    for centre in range(len(values)):
        values[centre] = decay(gamma * values[centre])
    for axis in range(n_angles):
        for centre in range(len(values)):
            activations[axis, centre] *= values[centre]
    for panel in range(n_panels):
        for image in range(n_angles + 1):
            total = fill_lanes(0.0, _LANES)
            for centre in range(len(values)):
                some = load_lanes(weights, centre * n_panels + panel, _LANES)
                total = total + some * activations[image, centre]
            store_lanes(images, image * n_panels + panel, total)


@inner_kernel(fastmath={"contract", "reassoc"})
def _solve_step(images: Array, normal: Array, step: Array) -> float:
    """Regress the residual, the last of ``images``, on the slopes; return its squared length."""
    n_angles, trace = len(step), 0.0
    for row in range(n_angles + 1):
        for column in range(row + 1):
            total = 0.0
            for feature in range(images.shape[1]):
                total += images[row, feature] * images[column, feature]
            normal[row, column] = normal[column, row] = total
        trace += normal[row, row] if row < n_angles else 0.0
    for pivot in range(n_angles):
        normal[pivot, pivot] += 1e-9 * trace + 1e-100
        for row in range(n_angles):
            share = normal[row, pivot] / normal[pivot, pivot] if row != pivot else 0.0
            for column in range(pivot + 1, n_angles + 1):
                normal[row, column] -= share * normal[pivot, column]
    for axis in range(n_angles):
        step[axis] = normal[axis, n_angles] / normal[axis, axis]
    return normal[n_angles, n_angles]


@plain_kernel
def _step_each(
    centres: Array,
    weights: Array,
    gamma: float,
    activations: Array,
    images: Array,
    normal: Array,
    residuals: Array,
    angles: Array,
    steps: Array,
) -> None:
    for row in range(len(angles)):
        _render(centres, weights, gamma, angles[row], activations, images)
        for feature in range(residuals.shape[1]):
            images[-1, feature] = residuals[row, feature]
        _solve_step(images, normal, steps[row])


@plain_kernel
def _refine(
    centres: Array,
    weights: Array,
    gamma: float,
    activations: Array,
    images: Array,
    normal: Array,
    X: Array,
    angles: Array,
    work: Array,
) -> None:
    tried, step, next_step = work[0], work[1], work[2]
    for row in range(len(X)):
        least, reach, allowed, length = np.inf, LONGEST_STEP, 0.0, 1.0
        for axis in range(len(step)):
            step[axis] = 0.0
        for _ in range(_N_STEPS + 1):
            for axis in range(len(step)):
                tried[axis] = angles[row, axis] + step[axis] * (allowed / length)
            _render(centres, weights, gamma, tried, activations, images)
            for feature in range(X.shape[1]):
                images[-1, feature] = X[row, feature] - images[-1, feature]
            error = _solve_step(images, normal, next_step)
            # Near the optimum the change in error is below rounding, and the step can be trusted.
            if allowed < 1e-4 or error < least:
                least, length = error, 0.0
                for axis in range(len(step)):
                    angles[row, axis], step[axis] = tried[axis], next_step[axis]
                    length += step[axis] ** 2
                length = np.sqrt(length)
                if not 1e-9 < length < np.inf:
                    break
            else:
                reach = allowed / 4
            allowed = min(length, reach)
