"""The Cech entry of the table of filtrations, in any ambient dimension."""

import math
from typing import NamedTuple

import numpy as np

from ..._utils import Array, MatrixLike, check_points, kernel
from ...neighbors import farthest_points
from .._diagrams._result import Diagrams
from .._options import Options, longest_last
from ._complex import Level, delaunay_levels, thinned_levels
from ._delaunay import MAX_DIM, spatial_order
from ._reduction import death_values, paired_simplices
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
    if options.representatives:
        bars, source = _located_bars(X, options, landmarks)
        return options.diagrams(bars, landmarks, error_bound, source)
    bars = cech_bars(X, max_dim=options.max_dim, max_scale=options.max_scale, field=options.field)
    return options.diagrams([longest_last(item) for item in bars], landmarks, error_bound)


def cech_bars(points: Array, *, max_dim: int, max_scale: float, field: int) -> list[Array]:
    """Return the bars, as ball radii, in degrees 0 to ``max_dim`` of validated dense points.

    Loops and voids that last no longer than the rounding of their coordinates are left out.
    """
    bars = []
    if len(points):
        grown = _grow(points, max_dim, max_scale)
        deaths = death_values(grown.levels, field, fills_space=grown.fills_space)
        bars = [grown.bars(degree, death)[0] for degree, death in enumerate(deaths)]
    return _padded(bars, max_dim)


def _located_bars(
    points: Array, options: Options, landmarks: Array | None
) -> tuple[list[Array], CechRepresentatives]:
    grown, bars, births = _grow(points, options.max_dim, options.max_scale), [], []
    deaths, killers = paired_simplices(grown.levels, options.field)
    for degree, death in enumerate(deaths):
        ends, simplices = grown.bars(degree, death)
        order = np.argsort(ends[:, 1] - ends[:, 0])
        bars.append(ends[order])
        births.append(simplices[order])
    facets, _, values = map(list, zip(*grown.levels, strict=True))
    names = grown.rows if landmarks is None else landmarks[grown.rows]
    source = CechRepresentatives(facets, values, killers, births, names, options.field)
    return _padded(bars, options.max_dim), source


class _Grown(NamedTuple):
    """A complex with the bars of the nerve, in the unit of :func:`normalise`."""

    levels: list[Level]
    rows: Array  # of the points, for each vertex
    rounding: Array
    unit: float
    fills_space: bool

    def bars(self, degree: int, deaths: Array) -> tuple[Array, Array]:
        level = self.levels[degree]
        return _bars_in_unit(level.values, deaths, level.last, self.rounding, self.unit, degree > 0)


def _grow(points: Array, max_dim: int, max_scale: float) -> _Grown:
    points, rounding, unit = normalise(points)
    limit = squared_limit(float(max_scale), unit)
    points = _in_affine_span(points, rounding)
    n_points, dim = points.shape
    # Balls in ``dim`` dimensions, or round ``dim + 1`` points, have no higher homology.
    top = max(1, min(max_dim + 1, dim, n_points - 1))
    budget = n_points * _BREAK_EVEN.get(dim, np.inf)
    if dim > 3 and (levels := thinned_levels(points, top, limit, budget)):
        return _Grown(levels, np.arange(n_points), rounding, unit, fills_space=False)
    rows = spatial_order(points)
    return _Grown(delaunay_levels(points[rows], top, limit), rows, rounding[rows], unit, top == dim)


def _padded(bars: list[Array], max_dim: int) -> list[Array]:
    return bars + [np.empty((0, 2)) for _ in range(len(bars), max_dim + 1)]


def squared_limit(radius: float, unit: float) -> float:
    """Square a radius in the unit of :func:`normalise`, rounding up so that the ball is closed."""
    radius = radius / unit
    return radius * radius * (1 + 4 * _EPSILON)


@kernel
def normalise(points: Array) -> tuple[Array, Array, float]:
    """Return the points in a cube that touches the origin, each one's rounding, and the unit."""
    n_points, dim = points.shape
    # The point of the bounding box that is nearest zero: subtracting it loses no more digits.
    lowest, highest = points[0].copy(), points[0].copy()
    for point in range(n_points):
        for axis in range(dim):
            lowest[axis] = min(lowest[axis], points[point, axis])
            highest[axis] = max(highest[axis], points[point, axis])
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
            if lowest[axis] < highest[axis]:
                square += (points[point, axis] / unit) ** 2
        rounding[point] = _EPSILON * math.sqrt(square)
    return moved, rounding, unit


@kernel
def _in_affine_span(points: Array, rounding: Array) -> Array:
    """Return coordinates in the points' affine span, at least two, if that is low enough to help.

    This is Gram-Schmidt, always on the point that lies farthest from the span so far.
    """
    n_points, dim = points.shape
    if dim == 2:
        return points
    base = 0
    for point in range(n_points):
        base = point if rounding[point] < rounding[base] else base
    residuals, direction = np.empty((n_points, dim)), np.zeros(dim)
    for point in range(n_points):
        for axis in range(dim):
            residuals[point, axis] = points[point, axis] - points[base, axis]
    coordinates = np.zeros((n_points, MAX_DIM + 1))
    for rank in range(min(max(dim, 2), MAX_DIM + 1)):
        farthest, largest = -1, 0.0
        for point in range(n_points):
            along, square = 0.0, 0.0
            for axis in range(dim):
                along += residuals[point, axis] * direction[axis]
            for axis in range(dim):
                residuals[point, axis] -= along * direction[axis]
                square += residuals[point, axis] ** 2
            coordinates[point, rank - 1] = along
            if square > max(largest, (16 * rounding[point]) ** 2):
                farthest, largest = point, square
        if farthest < 0:
            return coordinates[:, : max(rank, 2)].copy()
        for axis in range(dim):
            direction[axis] = residuals[farthest, axis] / math.sqrt(largest)
    return points


@kernel
def _bars_in_unit(
    births: Array, deaths: Array, vertices: Array, rounding: Array, unit: float, drop_noise: bool
) -> tuple[Array, Array]:
    """Turn squared radii into bars in the caller's unit, and name the simplex that opens each."""
    bars, simplices = np.empty((len(births), 2)), np.empty(len(births), np.int32)
    count = 0
    for simplex in range(len(births)):
        if deaths[simplex] > births[simplex]:
            birth, death = math.sqrt(births[simplex]), math.sqrt(deaths[simplex])
            noise = 8 * (rounding[vertices[simplex]] + 8 * _EPSILON * birth) if drop_noise else 0.0
            if death - birth > noise:
                bars[count, 0], bars[count, 1], simplices[count] = (
                    birth * unit,
                    death * unit,
                    simplex,
                )
                count += 1
    return bars[:count].copy(), simplices[:count]
