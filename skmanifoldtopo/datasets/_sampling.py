"""What the generators of curves and surfaces share."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from .._utils import Array, check_int, check_real

_Maker = TypeVar("_Maker", bound=Callable[..., Any])

_SIZE = """n_samples : int
    The number of points."""
_OPTIONS = """noise : float, default=0.0
    The standard deviation of Gaussian noise added to every column.
n_features : int, optional
    Rotate the points at random into this many columns, before the noise is added.
random_state : int, RandomState or None, default=0
    One seed gives the same coordinates for any ``noise`` and ``n_features``."""


def with_shared_parameters(maker: _Maker) -> _Maker:
    """Fill in the parts of a docstring that every generator has."""
    docstring = inspect.cleandoc(maker.__doc__ or "")
    maker.__doc__ = docstring.replace("{size}", _SIZE).replace("{options}", _OPTIONS)
    return maker


def draw_angles(
    rng: np.random.RandomState, n_samples: int, density: Callable[[Array], Array] = np.ones_like
) -> Array:
    """Draw angles in [0, 2 pi) from an unnormalised density, by inverting its integral."""
    edges = np.linspace(0, 2 * np.pi, 4097)
    mass = np.cumulative_sum(density((edges[1:] + edges[:-1]) / 2), include_initial=True)
    return np.interp(rng.uniform(0, mass[-1], check_int(n_samples, "n_samples")), mass, edges)


def perturb(X: Array, rng: np.random.RandomState, noise: float, n_features: int | None) -> Array:
    """Rotate ``X`` into ``n_features`` columns, if given, and add Gaussian noise."""
    noise = check_real(noise, "noise", at_least=0)
    if n_features is not None:
        n_features = check_int(n_features, "n_features", at_least=X.shape[1])
        X = X @ np.linalg.qr(rng.standard_normal((n_features, X.shape[1])))[0].T
    return X + rng.normal(scale=noise, size=X.shape) if noise else X


def polar(radius: Array | float, angle: Array) -> Array:
    """Return points of the plane from polar coordinates."""
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def on_torus(u: Array, v: Array, radius: float, tube_radius: Array | float) -> Array:
    """Return the points at angle ``u`` round the axis and ``v`` round the tube."""
    return np.column_stack([polar(radius + tube_radius * np.cos(v), u), tube_radius * np.sin(v)])
