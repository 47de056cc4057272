"""Samples of curves, with their true coordinates."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from .._utils import Array, check_int, check_real
from ._sampling import draw_angles, on_torus, perturb, polar, with_shared_parameters


@with_shared_parameters
def make_circle(
    n_samples: int = 300,
    *,
    radius: float = 1.0,
    noise: float = 0.0,
    n_features: int | None = None,
    random_state: Any = 0,
) -> tuple[Array, Array]:
    """Sample a circle uniformly. Its Betti numbers are (1, 1, 0).

    Parameters
    ----------
    {size}
    radius : float, default=1.0
        The radius.
    {options}

    Returns
    -------
    X : ndarray of shape (n_samples, 2)
        The points.
    angles : ndarray of shape (n_samples,)
        Each point's angle, in [0, 2 pi).

    Examples
    --------
    >>> from skmanifoldtopo.datasets import make_circle
    >>> X, angles = make_circle(200, noise=0.05)
    >>> X.shape, angles.shape
    ((200, 2), (200,))
    """
    rng = check_random_state(random_state)
    angles = draw_angles(rng, n_samples)
    X = polar(check_real(radius, "radius", above=0), angles)
    return perturb(X, rng, noise, n_features), angles


@with_shared_parameters
def make_figure_eight(
    n_samples: int = 400,
    *,
    noise: float = 0.0,
    n_features: int | None = None,
    random_state: Any = 0,
) -> tuple[Array, Array]:
    """Sample the curve (2 sin t, sin 2t) uniformly. Its Betti numbers are (1, 2, 0).

    Parameters
    ----------
    {size}
    {options}

    Returns
    -------
    X : ndarray of shape (n_samples, 2)
        The points.
    angles : ndarray of shape (n_samples,)
        Each point's t, in [0, 2 pi).
    """
    rng = check_random_state(random_state)
    angles = draw_angles(rng, n_samples, lambda t: np.hypot(np.cos(t), np.cos(2 * t)))
    X = np.column_stack([2 * np.sin(angles), np.sin(2 * angles)])
    return perturb(X, rng, noise, n_features), angles


@with_shared_parameters
def make_linked_circles(
    n_samples: int = 400,
    *,
    noise: float = 0.0,
    n_features: int | None = None,
    random_state: Any = 0,
) -> tuple[Array, Array]:
    """Sample two linked unit circles, 1 apart everywhere. Their Betti numbers are (2, 2, 0).

    Parameters
    ----------
    {size}
    {options}

    Returns
    -------
    X : ndarray of shape (n_samples, 3)
        The points.
    coordinates : ndarray of shape (n_samples, 2)
        Each point's circle, 0 or 1, and its angle on that circle.
    """
    rng = check_random_state(random_state)
    angles = draw_angles(rng, n_samples)
    circle = np.arange(n_samples) % 2
    height = np.sin(angles)
    X = np.column_stack([np.cos(angles) + circle, height * (1 - circle), height * circle])
    return perturb(X, rng, noise, n_features), np.column_stack([circle, angles])


@with_shared_parameters
def make_torus_curve(
    n_samples: int = 2000,
    *,
    n_turns: int = 20,
    noise: float = 0.0,
    n_features: int | None = None,
    random_state: Any = 0,
) -> tuple[Array, Array]:
    """Sample a closed curve wound round a torus, uniformly. Its Betti numbers are (1, 1, 0).

    Balls wide enough to join its turns fill in the torus, of radii 2 and 1, and give (1, 2, 1).

    Parameters
    ----------
    {size}
    n_turns : int, default=20
        How often the curve goes round the tube.
    {options}

    Returns
    -------
    X : ndarray of shape (n_samples, 3)
        The points.
    angles : ndarray of shape (n_samples,)
        Each point's angle round the torus's axis, in [0, 2 pi).
    """
    rng = check_random_state(random_state)
    n_turns = check_int(n_turns, "n_turns")
    angles = draw_angles(rng, n_samples, lambda t: np.hypot(2 + np.cos(n_turns * t), n_turns))
    return perturb(on_torus(angles, n_turns * angles, 2, 1), rng, noise, n_features), angles
