"""Samples of surfaces, with their true coordinates."""

import numpy as np
from numpy.random import RandomState

from .._utils import Array, check_int, check_real
from ._sampling import Sample, draw_angles, on_torus, polar, sampler


@sampler
def make_sphere(
    rng: RandomState, n_samples: int = 500, *, dim: int = 2, radius: float = 1.0
) -> Sample:
    """Sample a sphere uniformly. Its Betti numbers are 1 in degrees 0 and ``dim``, else 0.

    Parameters
    ----------
    dim : int, default=2
        The dimension of the sphere itself.
    radius : float, default=1.0
        The radius.

    Returns
    -------
    X : ndarray of shape (n_samples, dim + 1)
        The points.
    angles : ndarray of shape (n_samples, dim)
        Spherical coordinates: the longitude in [0, 2 pi), then the angle in [0, pi] from each
        further axis.

    Examples
    --------
    >>> from skmanifoldtopo.datasets import make_sphere
    >>> X, angles = make_sphere(200, noise=0.05)
    >>> X.shape, angles.shape
    ((200, 3), (200, 2))
    """
    vectors = _unit_vectors(rng, n_samples, check_int(dim, "dim") + 1)
    return check_real(radius, "radius", above=0) * vectors, _spherical_coordinates(vectors)


@sampler
def make_torus(
    rng: RandomState, n_samples: int = 1000, *, radius: float = 2.0, tube_radius: float = 1.0
) -> Sample:
    """Sample a ring torus uniformly by area. Its Betti numbers are (1, 2, 1).

    Parameters
    ----------
    radius : float, default=2.0
        The distance from the axis to the middle of the tube.
    tube_radius : float, default=1.0
        The radius of the tube, less than ``radius``.

    Returns
    -------
    X : ndarray of shape (n_samples, 3)
        The points.
    angles : ndarray of shape (n_samples, 2)
        Each point's angles round the axis and round the tube, in [0, 2 pi).

    Examples
    --------
    >>> from skmanifoldtopo.datasets import make_torus
    >>> X, angles = make_torus(200, noise=0.05)
    >>> X.shape, angles.shape
    ((200, 3), (200, 2))
    """
    radius = check_real(radius, "radius", above=0)
    tube_radius = check_real(tube_radius, "tube_radius", above=0, below=radius)
    u = draw_angles(rng, n_samples)
    v = draw_angles(rng, n_samples, lambda v: radius + tube_radius * np.cos(v))
    X = on_torus(u, v, radius, tube_radius)
    return X, np.column_stack([u, v])


@sampler
def make_flat_torus(rng: RandomState, n_samples: int = 1000) -> Sample:
    """Sample the product of two unit circles uniformly. Its Betti numbers are (1, 2, 1).

    Returns
    -------
    X : ndarray of shape (n_samples, 4)
        The points.
    angles : ndarray of shape (n_samples, 2)
        Each point's angle on the two circles, in [0, 2 pi).
    """
    u, v = draw_angles(rng, n_samples), draw_angles(rng, n_samples)
    X = np.hstack([polar(1, u), polar(1, v)])
    return X, np.column_stack([u, v])


@sampler
def make_klein_bottle(rng: RandomState, n_samples: int = 1000) -> Sample:
    """Sample a Klein bottle uniformly by area, in four dimensions so that it misses itself.

    Its Betti numbers are (1, 2, 1) over Z/2 and (1, 1, 0) over every other prime.

    Returns
    -------
    X : ndarray of shape (n_samples, 4)
        The points.
    angles : ndarray of shape (n_samples, 2)
        The angles u round the axis and v round the tube. (u + 2 pi, v) is the point (u, -v).

    Examples
    --------
    >>> from skmanifoldtopo.datasets import make_klein_bottle
    >>> X, angles = make_klein_bottle(200, noise=0.05)
    >>> X.shape, angles.shape
    ((200, 4), (200, 2))
    """
    u = draw_angles(rng, n_samples)
    v = draw_angles(rng, n_samples, lambda v: np.hypot(2 + np.cos(v), np.sin(v) / 2))
    X = np.hstack([polar(2 + np.cos(v), u), polar(np.sin(v), u / 2)])
    return X, np.column_stack([u, v])


@sampler
def make_projective_plane(rng: RandomState, n_samples: int = 1000) -> Sample:
    """Sample the projective plane uniformly, as the Veronese surface.

    Its Betti numbers are (1, 1, 1) over Z/2 and (1, 0, 0) over every other prime.

    Returns
    -------
    X : ndarray of shape (n_samples, 6)
        The points.
    angles : ndarray of shape (n_samples, 2)
        The longitude and the angle from the pole, at most pi / 2, of the line that each point is.
    """
    lines = _unit_vectors(rng, n_samples, 3)
    lines *= np.copysign(1, lines[:, 2:])
    X = np.hstack([lines**2, np.sqrt(2) * lines * np.roll(lines, 1, axis=1)])
    return X, _spherical_coordinates(lines)


@sampler
def make_mobius_strip(rng: RandomState, n_samples: int = 1000) -> Sample:
    """Sample a Moebius strip of radius 2 and width 2. Its Betti numbers are (1, 1, 0).

    Returns
    -------
    X : ndarray of shape (n_samples, 3)
        The points.
    coordinates : ndarray of shape (n_samples, 2)
        The angle round the axis and the offset across the strip, in [-1, 1]. Both are uniform.
    """
    angles = draw_angles(rng, n_samples)
    offsets = rng.uniform(-1, 1, n_samples)
    X = on_torus(angles, angles / 2, 2, offsets)
    return X, np.column_stack([angles, offsets])


@sampler
def make_annulus(rng: RandomState, n_samples: int = 500) -> Sample:
    """Sample the plane between the radii 1 and 2 uniformly. Its Betti numbers are (1, 1, 0).

    Returns
    -------
    X : ndarray of shape (n_samples, 2)
        The points.
    coordinates : ndarray of shape (n_samples, 2)
        Each point's angle and radius.
    """
    angles = draw_angles(rng, n_samples)
    radii = np.sqrt(rng.uniform(1, 4, n_samples))
    return polar(radii, angles), np.column_stack([angles, radii])


def _unit_vectors(rng: RandomState, n_samples: int, n_columns: int) -> Array:
    vectors = rng.standard_normal((n_samples, n_columns))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _spherical_coordinates(vectors: Array) -> Array:
    longitude = np.arctan2(vectors[:, 1], vectors[:, 0]) % (2 * np.pi)
    from_axis = np.sqrt(np.cumsum(vectors**2, axis=1))[:, 1:-1]
    return np.column_stack([longitude, np.arctan2(from_axis, vectors[:, 2:])])
