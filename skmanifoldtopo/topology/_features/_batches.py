"""The bars of many clouds.

A small cloud's bars take some microseconds, less than the calls from Python that would compute
them, and those calls hold the GIL. So small Euclidean clouds go through those kernels in batches.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._utils import Array, MatrixLike, kernel
from .._cech._balls import enclose
from .._cech._complex import faces_of, measure_edges
from .._cech._delaunay import morton_keys, triangulate_plane
from .._cech._reduction import merge, sides_of
from .._cech._routes import bars_in_unit, normalise, squared_limit
from .._persistence import bounded_cloud_bars
from .._rips._edges import edge_keys, ends_in_order, scan_rows
from .._rips._filtration import ROUNDING, small_table
from .._rips._graph import sort_together
from .._rips._small import small_sweep

BATCH_SIZE = 64
# Beyond these numbers of points the calls from Python no longer matter.
_SMALL_RIPS = 160
_SMALL_PLANAR = 400
_UNUSED = 2**63 - 1  # sorts after the key of any edge


def batch_bars(
    clouds: Sequence[MatrixLike], metric: Any, options: dict[str, Any]
) -> tuple[list[list[Array]], float]:
    """Return each cloud's bars, and the largest error bound; see :func:`bounded_cloud_bars`."""
    max_dim, max_scale = options["max_dim"], options["max_scale"]
    diagrams: list[Any] = [None] * len(clouds)
    if metric == "euclidean" and options["dtm_neighbors"] is None and max_dim <= 2:
        is_rips = options["filtration"] == "rips"
        largest = _SMALL_RIPS if is_rips else _SMALL_PLANAR * (clouds[0].shape[1] == 2)
        largest = min(largest, options["n_landmarks"] or largest)
        small = [i for i, cloud in enumerate(clouds) if 0 < len(cloud) <= largest]
        if small:
            points = np.concatenate([clouds[i] for i in small])
            starts = np.cumsum([0] + [len(clouds[i]) for i in small])
            if is_rips:
                tables, keys, radii = _measure(points, starts, max_scale)
                keys.sort()
                found = _sweep(starts, tables, keys, radii, max_scale, max_dim, options["field"])
            else:
                found = _planar_cech(points, starts, max_scale)
            for i, (is_done, *bars) in zip(small, found, strict=True):
                diagrams[i] = bars[: max_dim + 1] if is_done else None
    error_bound = 0.0
    for i, cloud in enumerate(clouds):
        if cloud.shape[0] == 0:
            diagrams[i] = [np.empty((0, 2))] * (max_dim + 1)
        elif diagrams[i] is None:
            diagrams[i], bound = bounded_cloud_bars(cloud, metric=metric, **options)
            error_bound = max(error_bound, bound)
    return diagrams, error_bound


@kernel
def _measure(points: Array, starts: Array, max_scale: float) -> tuple[Array, Array, Array]:
    """Return each cloud's table, the keys of its edges, and its enclosing radius or NaN."""
    n_clouds, width = len(starts) - 1, 0
    for cloud in range(n_clouds):
        width = max(width, starts[cloud + 1] - starts[cloud])
    tables, radii = np.empty((n_clouds, width * width)), np.full(n_clouds, np.nan)
    keys = np.full((n_clouds, width * (width - 1) // 2), _UNUSED)
    for cloud in range(n_clouds):
        table, is_accurate = small_table(points[starts[cloud] : starts[cloud + 1]])
        if is_accurate:
            radii[cloud] = scan_rows(table, np.int64(0), len(table))[0]
            # Every class dies at the enclosing radius, so edges of that length can be skipped.
            longest = min(max_scale, math.nextafter(radii[cloud], -1.0))
            for position, key in enumerate(edge_keys(table, -np.inf, longest)):
                keys[cloud, position] = key
            for position, distance in enumerate(table.ravel()):
                tables[cloud, position] = distance
    return tables, keys, radii


@kernel
def _sweep(
    starts: Array,
    tables: Array,
    keys: Array,
    radii: Array,
    max_scale: float,
    max_dim: int,
    field: int,
) -> list[tuple[bool, Array, Array, Array]]:
    """Return for each cloud whether it is done, and its Rips bars in degrees 0 to 2."""
    found, no_bars = [], np.empty((0, 2))
    for cloud in range(len(radii)):
        if np.isnan(radii[cloud]):
            found.append((False, no_bars, no_bars, no_bars))
            continue
        n, n_edges = starts[cloud + 1] - starts[cloud], 0
        while n_edges < keys.shape[1] and keys[cloud, n_edges] != _UNUSED:
            n_edges += 1
        table = tables[cloud, : n * n].reshape(n, n)
        ends = ends_in_order(table, keys[cloud, :n_edges])
        last_death = radii[cloud] if radii[cloud] <= max_scale else np.inf
        scales = (max_scale, last_death, ROUNDING)
        found.append(small_sweep(table, ends, np.zeros(n), max_dim, field, scales))
    return found


@kernel
def _planar_cech(
    points: Array, starts: Array, max_scale: float
) -> list[tuple[bool, Array, Array, Array]]:
    """Return the like for Cech bars in the plane, where both degrees are merges of components."""
    found = []
    for cloud in range(len(starts) - 1):
        moved, unsorted_rounding, unit = normalise(points[starts[cloud] : starts[cloud + 1]])
        n, limit = len(moved), squared_limit(max_scale, unit)
        ordered, rounding = np.empty((n, 2)), np.empty(n)
        for rank, point in enumerate(_argsort(morton_keys(moved))):
            ordered[rank, 0], ordered[rank, 1] = moved[point, 0], moved[point, 1]
            rounding[rank] = unsorted_rounding[point]
        edges, facets = faces_of(triangulate_plane(ordered), n + 3)
        vertex_values, squares = measure_edges(ordered, edges, n + 3, limit)
        values, last = np.empty(len(edges)), np.empty(len(edges), np.int32)
        for edge in range(len(edges)):
            values[edge], last[edge] = squares[edge, 0] / 4, edges[edge, 1]
        cell_values = enclose(facets, values, squares, limit, np.bool_(True))[0]
        order = _argsort(values)
        joined = merge(edges, order, -vertex_values)
        filled = merge(sides_of(facets, len(edges)), order[::-1].copy(), cell_values)
        vertex_deaths, edge_deaths = np.full(n + 3, np.inf), values.copy()
        for edge in range(len(edges)):
            if joined[edge] >= 0:
                vertex_deaths[joined[edge]] = values[edge]
            if filled[edge] >= 0:
                edge_deaths[edge] = cell_values[filled[edge]]
        components = bars_in_unit(
            vertex_values, vertex_deaths, last, rounding, unit, np.bool_(False)
        )
        loops = bars_in_unit(values, edge_deaths, last, rounding, unit, np.bool_(True))
        found.append((True, components, loops, loops[:0]))
    return found


@kernel
def _argsort(values: Array) -> Array:
    """Order non-negative values. Dealing them into buckets first leaves the sort little to do."""
    n, total = len(values), 0.0
    for value in values:
        total += value if value < np.inf else 0.0
    scale, ends = n * n / max(3.0 * total, 1e-100), np.zeros(n + 2, np.int64)
    for value in values:
        ends[np.int64(min(value * scale, n - 1)) + 2] += 1
    for bucket in range(n):
        ends[bucket + 2] += ends[bucket + 1]
    order, dealt = np.empty(n, np.int64), np.empty(n)
    for position, value in enumerate(values):
        place = np.int64(min(value * scale, n - 1)) + 1
        order[ends[place]], dealt[ends[place]] = position, value
        ends[place] += 1
    sort_together(dealt, order, n)
    return order
