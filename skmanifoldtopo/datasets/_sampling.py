"""What the generators of curves and surfaces share."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, Protocol

import numpy as np
from numpy.random import RandomState
from sklearn.utils import check_random_state

from .._utils import Array, check_int, check_real

Sample = tuple[Array, Array]  # points, and their true coordinates

_PARAMETERS = """{summary}

Parameters
----------
n_samples : int, default={size}
    The number of points.{own}
noise : float, default=0.0
    The standard deviation of Gaussian noise added to every column.
n_features : int, optional
    Rotate the points at random into this many columns, before the noise is added.
random_state : int, RandomState or None, default=0
    One seed gives the same coordinates for any ``noise`` and ``n_features``."""


class Maker(Protocol):
    """A generator as type checkers and editors see it."""

    def __call__(
        self,
        n_samples: int = ...,
        *,
        noise: float = ...,
        n_features: int | None = ...,
        random_state: Any = ...,
        **shape: Any,
    ) -> Sample: ...


def sampler(draw: Callable[..., Sample]) -> Maker:
    """Give ``draw(rng, n_samples, **shape)`` the options that all generators share, documented."""
    _, size, *own = inspect.signature(draw).parameters.values()

    def make(
        n_samples: int = size.default,
        *,
        noise: float = 0.0,
        n_features: int | None = None,
        random_state: Any = 0,
        **shape: Any,
    ) -> Sample:
        rng, noise = check_random_state(random_state), check_real(noise, "noise", at_least=0)
        X, coordinates = draw(rng, check_int(n_samples, "n_samples"), **shape)
        if n_features is not None:
            n_features = check_int(n_features, "n_features", at_least=X.shape[1])
            X = X @ np.linalg.qr(rng.standard_normal((n_features, X.shape[1])))[0].T
        return (X + rng.normal(scale=noise, size=X.shape) if noise else X), coordinates

    _, *shared, _ = inspect.signature(make).parameters.values()
    signature = inspect.Signature([size, *own, *shared], return_annotation=Sample)
    head, returns, tail = (inspect.getdoc(draw) or "").partition("\n\nReturns")
    summary, _, own_text = head.partition("\n\nParameters\n----------")
    maker: Any = wraps(draw)(make)
    maker.__signature__ = signature
    maker.__doc__ = _PARAMETERS.format(summary=summary, size=size.default, own=own_text)
    maker.__doc__ += returns + tail
    return maker


def draw_angles(
    rng: RandomState, n_samples: int, density: Callable[[Array], Array] = np.ones_like
) -> Array:
    """Draw angles in [0, 2 pi) from an unnormalised density, by inverting its integral."""
    edges = np.linspace(0, 2 * np.pi, 4097)
    mass = np.cumulative_sum(density((edges[1:] + edges[:-1]) / 2), include_initial=True)
    return np.interp(rng.uniform(0, mass[-1], n_samples), mass, edges)


def polar(radius: Array | float, angle: Array) -> Array:
    """Return points of the plane from polar coordinates."""
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def on_torus(u: Array, v: Array, radius: float, tube_radius: Array | float) -> Array:
    """Return the points at angle ``u`` round the axis and ``v`` round the tube."""
    return np.column_stack([polar(radius + tube_radius * np.cos(v), u), tube_radius * np.sin(v)])
