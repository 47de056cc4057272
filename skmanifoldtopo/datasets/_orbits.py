"""Orbits of the linked twist map: a collection of clouds to classify by shape."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from .._utils import Array, check_int, check_real


def make_orbits(
    n_per_class: int = 100,
    n_points: int = 1000,
    *,
    rates: Sequence[float] = (2.5, 3.5, 4.0, 4.1, 4.3),
    rotate: bool = False,
    random_state: Any = 0,
) -> tuple[Array, Array]:
    """Generate orbits of the linked twist map, labelled by its parameter.

    From a uniform start in the unit square, each step is ``x += r y (1 - y)`` and then
    ``y += r x (1 - x)``, both modulo 1. ``make_orbits(1000)`` follows the recipe of the ORBIT5K
    benchmark.

    Parameters
    ----------
    n_per_class : int, default=100
        The number of orbits for each rate.
    n_points : int, default=1000
        The length of an orbit.
    rates : sequence of float, default=(2.5, 3.5, 4.0, 4.1, 4.3)
        The parameter r of each class.
    rotate : bool, default=False
        Turn each orbit by its own random angle about the middle of the square. This keeps its
        shape, and takes away what its position says about the class.
    random_state : int, RandomState or None, default=0
        One seed gives the same orbits with and without ``rotate``.

    Returns
    -------
    clouds : ndarray of shape (len(rates) * n_per_class, n_points, 2)
        The orbits. The classes take turns, so any leading slice is balanced.
    y : ndarray of shape (len(rates) * n_per_class,)
        The position in ``rates`` of each orbit's parameter.

    References
    ----------
    .. [1] Adams et al., "Persistence images: a stable vector representation of persistent
       homology", 2017.

    Examples
    --------
    >>> from skmanifoldtopo.datasets import make_orbits
    >>> clouds, y = make_orbits(2, 300)
    >>> clouds.shape, y
    ((10, 300, 2), array([0, 1, 2, 3, 4, 0, 1, 2, 3, 4]))
    """
    if np.ndim(rates) != 1 or not len(rates):
        raise ValueError(f"rates must be a sequence with one number for each class; got {rates!r}.")
    labels = np.tile(np.arange(len(rates)), check_int(n_per_class, "n_per_class"))
    rate = np.array([check_real(value, "Each rate", above=0) for value in rates])[labels]
    rng = check_random_state(random_state)
    orbits = np.empty((len(labels), check_int(n_points, "n_points")), dtype=complex)
    x, y = rng.uniform(size=(2, len(labels)))
    for step in range(n_points):
        orbits[:, step] = x + 1j * y
        x = (x + rate * y * (1 - y)) % 1
        y = (y + rate * x * (1 - x)) % 1
    if rotate:
        middle = 0.5 + 0.5j
        orbits = middle + (orbits - middle) * np.exp(2j * np.pi * rng.rand(len(labels), 1))
    return np.stack([orbits.real, orbits.imag], axis=2), labels
