"""Two-class problems whose posterior is known, so that excess risk can be measured exactly."""

from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.utils import check_random_state

from .._utils import Array, check_int, check_real
from ._sampling import polar


def make_posterior_roll(
    n_samples: int = 1000,
    *,
    amplitude: float = 0.8,
    n_noise_features: int = 0,
    random_state: Any = 0,
) -> tuple[Array, Array, Array]:
    """Sample a Swiss roll on which the chance of class 1 is a wave along the roll.

    The posterior is ``(1 + amplitude * sin(4 pi t)) / 2`` for ``t`` uniform on [0, 1], so the Bayes
    risk is ``1 / 2 - amplitude / pi``.

    Parameters
    ----------
    n_samples : int, default=1000
        The number of points.
    amplitude : float, default=0.8
        From 0 (labels are coin flips) to 1.
    n_noise_features : int, default=0
        Standard normal columns to append. They leave the posterior as it is.
    random_state : int, RandomState or None, default=0
        The seed.

    Returns
    -------
    X : ndarray of shape (n_samples, 3 + n_noise_features)
        The points.
    y : ndarray of shape (n_samples,)
        Classes, 0 or 1.
    posterior : ndarray of shape (n_samples,)
        The chance of class 1 at each point.
    """
    rng = check_random_state(random_state)
    amplitude = check_real(amplitude, "amplitude", at_least=0, at_most=1)
    along, across = rng.uniform(size=(2, check_int(n_samples, "n_samples")))
    angle = 1.5 * np.pi * (1 + 2 * along)
    X = np.insert(polar(angle, angle), 1, 21 * across, axis=1)
    return _draw_labels(X, (1 + amplitude * np.sin(4 * np.pi * along)) / 2, n_noise_features, rng)


def make_posterior_circle(
    n_samples: int = 1000,
    *,
    concentration: float = 2.0,
    n_noise_features: int = 0,
    random_state: Any = 0,
) -> tuple[Array, Array, Array]:
    """Sample two equally likely von Mises clusters on opposite sides of the unit circle.

    The posterior at angle ``t`` is ``1 / (1 + exp(-2 * concentration * cos(t)))``. The Bayes risk
    is 0.075 by default.

    Parameters
    ----------
    n_samples : int, default=1000
        The number of points.
    concentration : float, default=2.0
        How tight each cluster is; 0 is uniform.
    n_noise_features : int, default=0
        Standard normal columns to append. They leave the posterior as it is.
    random_state : int, RandomState or None, default=0
        The seed.

    Returns
    -------
    X : ndarray of shape (n_samples, 2 + n_noise_features)
        The points.
    y : ndarray of shape (n_samples,)
        Classes, 0 or 1.
    posterior : ndarray of shape (n_samples,)
        The chance of class 1 at each point.
    """
    rng = check_random_state(random_state)
    concentration = check_real(concentration, "concentration", at_least=0)
    centres = np.pi * rng.randint(2, size=check_int(n_samples, "n_samples"))
    X = polar(1.0, rng.vonmises(centres, concentration))
    return _draw_labels(X, expit(2 * concentration * X[:, 0]), n_noise_features, rng)


def _draw_labels(
    X: Array, posterior: Array, n_noise_features: int, rng: np.random.RandomState
) -> tuple[Array, Array, Array]:
    y = (rng.uniform(size=len(X)) < posterior).astype(int)
    noise = rng.standard_normal(
        (len(X), check_int(n_noise_features, "n_noise_features", at_least=0))
    )
    return np.hstack([X, noise]), y, posterior
