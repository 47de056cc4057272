"""Samples of curves, with their true coordinates."""

import numpy as np
from numpy.random import RandomState

from .._utils import check_int, check_real
from ._sampling import Sample, draw_angles, on_torus, polar, sampler


@sampler
def make_circle(rng: RandomState, n_samples: int = 300, *, radius: float = 1.0) -> Sample:
    """Sample a circle uniformly. Its Betti numbers are (1, 1, 0).

    Parameters
    ----------
    radius : float, default=1.0
        The radius.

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
    angles = draw_angles(rng, n_samples)
    return polar(check_real(radius, "radius", above=0), angles), angles


@sampler
def make_figure_eight(rng: RandomState, n_samples: int = 400) -> Sample:
    """Sample the curve (2 sin t, sin 2t) uniformly. Its Betti numbers are (1, 2, 0).

    Returns
    -------
    X : ndarray of shape (n_samples, 2)
        The points.
    angles : ndarray of shape (n_samples,)
        Each point's t, in [0, 2 pi).
    """
    angles = draw_angles(rng, n_samples, lambda t: np.hypot(np.cos(t), np.cos(2 * t)))
    return np.column_stack([2 * np.sin(angles), np.sin(2 * angles)]), angles


@sampler
def make_linked_circles(rng: RandomState, n_samples: int = 400) -> Sample:
    """Sample two linked unit circles, 1 apart everywhere. Their Betti numbers are (2, 2, 0).

    Returns
    -------
    X : ndarray of shape (n_samples, 3)
        The points.
    coordinates : ndarray of shape (n_samples, 2)
        Each point's circle, 0 or 1, and its angle on that circle.
    """
    angles = draw_angles(rng, n_samples)
    circle = np.arange(n_samples) % 2
    height = np.sin(angles)
    X = np.column_stack([np.cos(angles) + circle, height * (1 - circle), height * circle])
    return X, np.column_stack([circle, angles])


@sampler
def make_torus_curve(rng: RandomState, n_samples: int = 2000, *, n_turns: int = 20) -> Sample:
    """Sample a closed curve wound round a torus, uniformly. Its Betti numbers are (1, 1, 0).

    Balls wide enough to join its turns fill in the torus, of radii 2 and 1, and give (1, 2, 1).

    Parameters
    ----------
    n_turns : int, default=20
        How often the curve goes round the tube.

    Returns
    -------
    X : ndarray of shape (n_samples, 3)
        The points.
    angles : ndarray of shape (n_samples,)
        Each point's angle round the torus's axis, in [0, 2 pi).
    """
    n_turns = check_int(n_turns, "n_turns")
    angles = draw_angles(rng, n_samples, lambda t: np.hypot(2 + np.cos(n_turns * t), n_turns))
    return on_torus(angles, n_turns * angles, 2, 1), angles
