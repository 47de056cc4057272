"""Angles, and the points of the flat torus that stand for them."""

import numpy as np

from ..._utils import TIE, Array

TURN = 2 * np.pi


def wrap(angles: Array, period: float = TURN) -> Array:
    """Return angles in [0, period); one that is short of a whole turn by rounding becomes 0."""
    angles = np.mod(angles, period)
    return np.where(angles < (1 - TIE) * period, angles, 0.0)


def to_cos_sin(angles: Array) -> Array:
    """Return the columns cos a, sin a, cos b, sin b and so on."""
    return np.stack([np.cos(angles), np.sin(angles)], axis=2).reshape(len(angles), -1)


def from_cos_sin(pairs: Array) -> Array:
    """Return the angles, in [-pi, pi], of columns laid out as by :func:`to_cos_sin`."""
    return np.arctan2(pairs[:, 1::2], pairs[:, ::2])
