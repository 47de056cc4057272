"""Gauss-Newton steps towards the angles whose rendering is closest to a row."""

import numpy as np

from ..._utils import Array, decay, inner_kernel, kernel, plain_kernel
from ._kernel_ridge import GaussianMap

LONGEST_STEP = 0.5  # radians
_N_STEPS = 8


def refine_angles(forward: GaussianMap, X: Array, angles: Array) -> Array:
    """Move each row's angles to where the forward map comes closest to the row."""
    X, angles, tried, moving = X - forward.mean, angles.copy(), angles.copy(), np.arange(len(X))
    steps, errors, strides = np.zeros(angles.shape), np.full(len(X), np.inf), np.zeros((2, len(X)))
    strides[1] = LONGEST_STEP
    for _ in range(_N_STEPS + 1):
        count = _advance(X, _render(forward, tried), angles, steps, errors, strides, moving, tried)
        if not count:
            break
        moving, tried = moving[:count], tried[:count]
    return angles


def first_steps(forward: GaussianMap, residuals: Array, angles: Array) -> Array:
    """Return the steps that account for the residuals, were the map linear around the angles."""
    images, steps = _render(forward, angles), np.empty(angles.shape)
    images[:, -1] = residuals
    _step_each(images, np.empty((images.shape[1],) * 2), steps)
    return steps


def _render(forward: GaussianMap, angles: Array) -> Array:
    """Return for each row the map's derivative by each angle, and then its value less the mean."""
    shape, n_centres = (len(angles), angles.shape[1] + 1), len(forward.centres)
    activations = np.zeros((*shape, n_centres))
    _activate(np.ascontiguousarray(forward.centres.T), forward.width**-2, angles, activations)
    return (activations.reshape(-1, n_centres) @ forward.weights).reshape(*shape, -1)


@plain_kernel(fastmath={"contract"})
def _activate(centres: Array, gamma: float, angles: Array, activations: Array) -> None:
    n_rows, n_angles = angles.shape
    for row in range(n_rows):
        values = activations[row, n_angles]
        for axis in range(n_angles):
            cos, sin = np.cos(angles[row, axis]), np.sin(angles[row, axis])
            cosines, sines, slopes = (
                centres[2 * axis],
                centres[2 * axis + 1],
                activations[row, axis],
            )
            for centre in range(len(values)):
                values[centre] += (cos - cosines[centre]) ** 2 + (sin - sines[centre]) ** 2
                slopes[centre] = 2 * gamma * (cos * sines[centre] - sin * cosines[centre])
        for centre in range(len(values)):
            values[centre] = decay(gamma * values[centre])
        for axis in range(n_angles):
            for centre in range(len(values)):
                activations[row, axis, centre] *= values[centre]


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
def _step_each(images: Array, normal: Array, steps: Array) -> None:
    for row in range(len(steps)):
        _solve_step(images[row], normal, steps[row])


@kernel
def _advance(
    X: Array,
    images: Array,
    angles: Array,
    steps: Array,
    errors: Array,
    strides: Array,
    moving: Array,
    tried: Array,
) -> int:
    """Accept the ``tried`` angles that come closer, and list the next for the rows still moving.

    ``strides`` holds the length of each row's last step, and the most that its next may have.
    """
    n_angles, count = angles.shape[1], 0
    normal, found = np.empty((n_angles + 1, n_angles + 1)), np.empty(n_angles)
    for position in range(len(moving)):
        row = moving[position]
        for feature in range(X.shape[1]):
            images[position, n_angles, feature] = (
                X[row, feature] - images[position, n_angles, feature]
            )
        error = _solve_step(images[position], normal, found)
        # Near the optimum the change in error is below rounding, and the step can be trusted.
        if strides[0, row] < 1e-4 or error < errors[row]:
            errors[row] = error
            for axis in range(n_angles):
                angles[row, axis], steps[row, axis] = tried[position, axis], found[axis]
        else:
            strides[1, row] = strides[0, row] / 4
        squares = 0.0
        for axis in range(n_angles):
            squares += steps[row, axis] ** 2
        if 1e-18 < squares < np.inf:
            strides[0, row] = min(np.sqrt(squares), strides[1, row])
            share = strides[0, row] / np.sqrt(squares)
            for axis in range(n_angles):
                tried[count, axis] = angles[row, axis] + steps[row, axis] * share
            moving[count], count = row, count + 1
    return count
