"""The Cech entry of the table of filtrations, in any ambient dimension."""

import math

import numpy as np

from ..._utils import Array, MatrixLike, check_points, kernel
from ...neighbors import farthest_points
from .._diagrams._result import Diagrams
from .._options import Options
from ._complex import Level, delaunay_levels, thinned_levels
from ._delaunay import MAX_DIM, spatial_order
from ._reduction import pair_simplices
from ._representatives import CechRepresentatives

_EPSILON = 2.0**-52
# Per point, the size of a nerve that takes about as long as the Delaunay complex of each dimension.
_BREAK_EVEN = {4: 1_000, 5: 10_000, 6: 100_000}


def check_cech_input(X: MatrixLike, options: Options) -> Array:
    """Return checked, dense points."""
    return check_points(X, metric="euclidean")


def cech_diagrams(X: Array, options: Options) -> Diagrams:
    """Return the diagrams, in ball radii, of checked points."""
    landmarks, error_bound = None, 0.0
    if options.n_landmarks is not None and options.n_landmarks < len(X):
        landmarks, radii = farthest_points(X, options.n_landmarks)
        X, error_bound = X[landmarks], float(radii[-1])
    points, rounding, unit = normalise(X)
    limit = squared_limit(options.max_scale, unit)
    levels, rows, fills_space = _grow(_in_affine_span(points, rounding), options.max_dim, limit)
    pairs = pair_simplices(levels, options.field, fills_space)
    bars, births = [np.empty((0, 2)) for _ in range(options.max_dim + 1)], []
    for degree, (born, killers) in enumerate(pairs):
        level, above = levels[degree : degree + 2]
        noise = rounding[rows] if degree else rounding[:0]
        ends, born = _lasting(born, killers, level.values, above.values, level.last, noise, unit)
        order = (ends[:, 1] - ends[:, 0]).argsort()
        bars[degree] = ends.take(order, axis=0)
        births.append(born[order])
    source = None
    if options.representatives:
        facets, _, values = map(list, zip(*levels, strict=True))
        names = rows if landmarks is None else landmarks[rows]
        killer_of = [np.full(len(level.last), -1) for level in levels[:-1]]
        for table, (born, killers) in zip(killer_of, pairs, strict=True):
            table[born] = killers
        source = CechRepresentatives(facets, values, killer_of, births, names, options.field)
    return options.diagrams(bars, landmarks, error_bound, source)


@kernel
def _lasting(
    born: Array,
    killers: Array,
    births: Array,
    deaths: Array,
    vertices: Array,
    rounding: Array,
    unit: float,
) -> tuple[Array, Array]:
    """Return the bars, as radii, that outlast any rounding of their vertex, and their simplices."""
    bars, simplices, count = np.empty((len(born), 2)), np.empty_like(born), 0
    for pair, simplex in enumerate(born):
        birth = math.sqrt(births[simplex])
        death = math.sqrt(deaths[killers[pair]]) if killers[pair] >= 0 else np.inf
        if death > birth:
            bars[count, 0], bars[count, 1], simplices[count] = birth * unit, death * unit, simplex
            noise = rounding[vertices[simplex]] + 8 * _EPSILON * birth if len(rounding) else 0.0
            count += death - birth > 8 * noise
    return bars[:count], simplices[:count]


def _grow(points: Array, max_dim: int, limit: float) -> tuple[list[Level], Array, bool]:
    """Return a complex with the nerve's bars, its vertices' rows, and whether it fills space."""
    n_points, dim = points.shape
    # Balls in ``dim`` dimensions, or round ``dim + 1`` points, have no higher homology.
    top = max(1, min(max_dim + 1, dim, n_points - 1))
    budget = n_points * _BREAK_EVEN.get(dim, np.inf)
    if dim > 3 and (levels := thinned_levels(points, top, limit, budget)):
        return levels, np.arange(n_points), False
    rows = spatial_order(points)
    return delaunay_levels(points.take(rows, axis=0), top, limit), rows, top == dim


def squared_limit(radius: float, unit: float) -> float:
    """Square a radius in the unit of :func:`normalise`, rounding up so that the ball is closed."""
    radius = radius / unit
    return radius * radius * (1 + 4 * _EPSILON)


@kernel
def normalise(points: Array) -> tuple[Array, Array, float]:
    """Return the points in a cube that touches the origin, each one's rounding, and the unit."""
    n_points, dim = points.shape
    lowest, highest = points[0].copy(), points[0].copy()
    for point in range(n_points):
        for axis in range(dim):
            lowest[axis] = min(lowest[axis], points[point, axis])
            highest[axis] = max(highest[axis], points[point, axis])
    # The point of the bounding box that is nearest zero: subtracting it loses no more digits.
    origin, reach = np.empty(dim), 0.0
    for axis in range(dim):
        origin[axis] = min(max(0.0, lowest[axis]), highest[axis])
        reach = max(reach, highest[axis] - origin[axis], origin[axis] - lowest[axis])
    unit = math.ldexp(0.5, math.frexp(reach)[1])
    moved, rounding = np.empty((n_points, dim)), np.empty(n_points)
    for point in range(n_points):
        square = 0.0
        for axis in range(dim):
            moved[point, axis] = (points[point, axis] - origin[axis]) / unit
            size = points[point, axis] / unit if lowest[axis] < highest[axis] else 0.0
            square += size * size
        rounding[point] = _EPSILON * math.sqrt(square)
    return moved, rounding, unit


def _in_affine_span(points: Array, rounding: Array) -> Array:
    """Return coordinates in the points' affine span, at least two, if that is low enough to help.

    This is Gram-Schmidt, always on the point that lies farthest from the span so far.
    """
    n_points, dim = points.shape
    if dim == 2:
        return points
    residuals, coordinates = points - points[rounding.argmin()], np.zeros((n_points, MAX_DIM + 1))
    noise, full = (16 * rounding) ** 2, min(max(dim, 2), MAX_DIM + 1)
    if np.linalg.matrix_rank(residuals[: full + 1], 2**10 * rounding.max()) >= full:
        return points  # as the first few usually show
    for rank in range(full):
        squares = np.vecdot(residuals, residuals)
        farthest = (squares * (squares > noise)).argmax()
        if squares[farthest] <= noise[farthest]:
            return coordinates[:, : max(rank, 2)].copy()
        direction = residuals[farthest] / math.sqrt(squares[farthest])
        coordinates[:, rank] = np.vecdot(residuals, direction)
        residuals -= coordinates[:, rank, None] * direction
    return points
