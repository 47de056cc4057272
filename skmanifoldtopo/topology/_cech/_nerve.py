"""The nerve of a union of balls."""

import sys

import numpy as np

from ..._utils import NEGLIGIBLE, Array, MatrixLike, check_int, check_points, check_real
from ...complexes import SimplicialComplex
from ._complex import whole_levels
from ._persistence import cech_bars, normalise, squared_limit

# Balls that miss each other by this share of their radius touch, so that rounding decides nothing.
_TOUCHING = 1 + NEGLIGIBLE


def nerve(X: MatrixLike, radius: float, *, max_dim: int | None = 2) -> SimplicialComplex:
    """Build the nerve of the closed balls round the rows of ``X``: their Cech complex.

    Rows span a simplex when their balls share a point, that is, when their smallest enclosing ball
    has at most this radius. The whole nerve has the homology of the union of the balls.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The centres, in any number of dimensions.
    radius : float
        The radius of each ball. Two rows are joined when they are at most twice this far apart.
    max_dim : int or None, default=2
        The largest dimension of a simplex. The Betti numbers below ``max_dim`` are those of the
        union of the balls. None keeps every simplex, which makes all Betti numbers and the Euler
        characteristic those of the union, but ``m`` balls that share a point give ``2 ** m``.

    Returns
    -------
    nerve : SimplicialComplex
        Vertex ``i`` is row ``i``.

    See Also
    --------
    betti_numbers : The Betti numbers alone, usually from a far smaller complex.

    Examples
    --------
    Three balls that meet in pairs enclose a hole until they share a point.

    >>> from skmanifoldtopo import nerve
    >>> triangle = [[0, 0], [1, 0], [0.5, 0.866]]
    >>> nerve(triangle, 0.55).f_vector, nerve(triangle, 0.6).f_vector
    ((3, 3), (3, 3, 1))
    """
    radius = check_real(radius, "radius", at_least=0, allow_inf=True)
    points, _, unit = normalise(check_points(X))
    top = len(points) - 1
    if max_dim is not None:
        top = min(top, check_int(max_dim, "max_dim", at_least=0))
    simplices = [np.arange(len(points))[:, None]]
    if top:
        for level in whole_levels(points, top, squared_limit(radius * _TOUCHING, unit))[1:]:
            simplices.append(
                np.column_stack([simplices[-1].take(level.facets[:, -1], axis=0), level.last])
            )
    return SimplicialComplex.from_arrays(simplices, check=False)


def check_radii(radius: MatrixLike) -> Array:
    """Return one radius or several as an array."""
    values = radius if isinstance(radius, list | tuple) or np.ndim(radius) else [radius]
    if len(values) == 0:
        raise ValueError('radius must be "auto", a number or a list of numbers; got an empty list.')
    name = 'radius, unless it is "auto" or a list of radii,'
    return np.array([check_real(value, name, at_least=0, allow_inf=True) for value in values])


def nerve_betti(points: Array, radii: Array, *, max_dim: int, field: int) -> Array:
    """Return the Betti numbers of the closed balls of each radius, a row for each radius."""
    # Immortal bars must outlive even an infinite radius.
    radii = np.minimum(np.asarray(radii, dtype=np.float64) * _TOUCHING, sys.float_info.max)
    betti = np.zeros((len(radii), max_dim + 1), np.int64)
    if points.shape[1] > 3 and len(points):
        # Balls that all hold the centroid form a star, whose huge nerve need not be built.
        moved, _, unit = normalise(points)
        moved -= moved.mean(axis=0)
        is_star = radii >= unit * np.sqrt(np.einsum("ij,ij->i", moved, moved).max())
        betti[is_star, 0], radii[is_star] = 1, -1  # no bar lives at a negative radius
    if (largest := radii.max()) >= 0:
        diagrams = cech_bars(points, max_dim=max_dim, max_scale=largest, field=field)
        for degree, bars in enumerate(diagrams):
            born, dead = (ends.searchsorted(radii, "right") for ends in np.sort(bars.T))
            betti[:, degree] += born - dead
    return betti
