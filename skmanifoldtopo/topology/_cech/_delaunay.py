"""Delaunay triangulation in 2 to 6 dimensions, by Bowyer and Watson's insertion.

The points are wrapped in one large simplex whose corners are ordinary vertices. That spares every
special case for the hull and for flat input, and the balls round the corners meet no other ball
until the rest have become one contractible lump.
"""

import numpy as np

from ..._utils import Array, check_memory, kernel
from ._predicates import SPHERE, side

MAX_DIM = 6
_CELLS_PER_POINT = {2: 2, 3: 7, 4: 32, 5: 180, 6: 1100}  # for uniform points; a first guess
_BYTES_PER_CELL = {2: 150, 3: 300, 4: 550, 5: 900, 6: 1500}  # with the faces and their reduction
_MAX_CELLS = 2**28  # a link packs a cell and one of 8 slots into an int32
_CELLS_PER_CALL = 500_000  # Python sees Ctrl-C between calls
_NUDGE = 2.0**-36  # of the distance to a nearby point
_WHOLE_NUMBERS = 2.0**110
_UNTESTED = -1
_UNLINKED = -2  # -1 is the outside


def spatial_order(points: Array) -> Array:
    """Return an order along Morton's curve, in which neighbours tend to follow each other."""
    return _morton_keys(points, abs(points).max() or 1.0).argsort()


def triangulate(points: Array) -> Array:
    """Return the cells, each with its vertices ascending, of points in :func:`spatial_order`.

    Vertices from ``len(points)`` on are the corners of the wrapping simplex. Of equal points only
    one need be a vertex. The points should surround the origin or touch it.
    """
    n_points, dim = points.shape
    coordinates = _wrapped_coordinates(points, _WHOLE_NUMBERS / (abs(points).max() or 1.0))
    order = _insertion_order(n_points)
    cells = np.arange(n_points, n_points + dim + 1, dtype=np.int32)[None]
    links = np.full((1, dim + 1), -1, np.int32)
    free = np.empty(0, np.int32)
    n_inserted, n_cells, n_free, newest, is_full = 0, 1, 0, 0, True
    capacity = _CELLS_PER_POINT[dim] * (n_points + 32) // 2
    while n_inserted < n_points:
        if is_full:
            capacity *= 2
            _check_capacity(capacity, n_points, dim)
            cells, links, free = (_grown(array, capacity) for array in (cells, links, free))
            marks = np.full(capacity, _UNTESTED, np.int32)
        batch = order[n_inserted : n_inserted + _CELLS_PER_CALL // _CELLS_PER_POINT[dim]]
        n_done, n_cells, n_free, newest = _insert(
            coordinates, batch, cells, links, marks, free, n_cells, n_free, newest
        )
        n_inserted += n_done
        is_full = n_done < len(batch)
    cells[free[:n_free], 0] = -1
    return np.sort(cells.compress(cells[:n_cells, 0] >= 0, axis=0))


def _check_capacity(capacity: int, n_points: int, dim: int) -> None:
    what = f"The Delaunay complex of {n_points:,} points in {dim} dimensions"
    remedy = "Use fewer points, for example with n_landmarks"
    check_memory(capacity * _BYTES_PER_CELL[dim], what, remedy)
    if capacity >= _MAX_CELLS:
        raise ValueError(f"{what} is too large to index. {remedy}.")


def _grown(array: Array, length: int) -> Array:
    larger = np.empty((length, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


@kernel
def _morton_keys(points: Array, reach: float) -> Array:
    n_points, dim = points.shape
    n_bytes = min(3, 7 // dim)
    spread = np.zeros(256, np.int64)  # a byte with its bits set ``dim`` places apart
    for byte in range(1, 256):
        spread[byte] = spread[byte >> 1] << dim | byte & 1
    keys = np.zeros(n_points, np.int64)
    n_steps = (1 << 8 * n_bytes) - 1
    for point in range(n_points):
        for axis in range(dim):
            step = np.int64((points[point, axis] / reach + 1) / 2 * n_steps)
            for byte in range(n_bytes):
                keys[point] |= spread[step >> 8 * byte & 255] << 8 * byte * dim + axis
    return keys


@kernel
def _wrapped_coordinates(points: Array, scale: float) -> Array:
    """Return the points as whole numbers, followed by the corners of the wrapping simplex.

    Each point is nudged by about 1e-11 of the distance to its neighbour. On grids and spheres that
    lets floating point decide nearly every test, and it only chooses among triangulations that are
    equally good to that precision. Radii are later measured on the true points.
    """
    n_points, dim = points.shape
    coordinates = np.empty((n_points + dim + 1, dim))
    state = np.int64(1)  # which wraps round, also when interpreted
    for point in range(n_points):
        before, after = 0.0, 0.0
        for axis in range(dim):
            before += abs(points[point, axis] - points[point - 1, axis])
            after += abs(points[point, axis] - points[(point + 1) % n_points, axis])
        for axis in range(dim):
            state = state * 6364136223846793005 + 1442695040888963407  # Knuth's generator
            nudge = _NUDGE * min(before, after) * (state / 2.0**63)
            coordinates[point, axis] = np.rint((points[point, axis] + nudge) * scale)
    for corner in range(dim + 1):
        for axis in range(dim):
            offset = 16 * dim if corner == axis + 1 else 0
            coordinates[n_points + corner, axis] = (offset - 8) * _WHOLE_NUMBERS
    return coordinates


def _insertion_order(n_points: int) -> Array:
    """Go from coarse to fine, which keeps cavities small, and along the curve within a round."""
    places = np.arange(2**40, 2**40 + n_points)
    rounds = np.bitwise_count(places ^ places - 1) + 1 >> 1  # by the power of 4 that divides it
    return (~rounds).argsort(kind="stable")


@kernel
def _insert(
    points: Array,
    batch: Array,
    cells: Array,
    links: Array,
    marks: Array,
    free: Array,
    n_cells: int,
    n_free: int,
    newest: int,
) -> tuple[int, int, int, int]:
    """Insert points until the arrays are full; return how many, and the new counters.

    ``links[cell, slot]`` is 8 times the cell opposite that vertex, plus the slot that links back.
    A mark is twice the last point tested against the cell, plus one if its sphere spared the point.
    """
    width = cells.shape[1]
    cavity = np.empty(len(cells), np.int32)
    rim = np.empty(len(cells) * width, np.int32)  # the cavity's outer facets, packed like links
    for position in range(len(batch)):
        point = batch[position]
        # Walk across any facet that hides the point, to the cell that holds it.
        cell, wall, entered_by = newest, np.int64(0), -1
        while wall < width:
            if wall != entered_by and side(points, cells, cell, point, wall) < 0:
                link = links[cell, wall]
                cell, wall, entered_by = link >> 3, np.int64(0), link & 7
            else:
                wall += 1
        if side(points, cells, cell, point, np.int64(SPHERE)) <= 0:
            newest = cell
            continue  # the point is a vertex already

        inside = 2 * point
        marks[cell], cavity[0] = inside, cell
        n_cavity, n_searched, n_rim = 1, 0, np.int64(0)
        while n_searched < n_cavity:
            cell = cavity[n_searched]
            n_searched += 1
            for slot in range(width):
                other = links[cell, slot] >> 3
                if other >= 0 and marks[other] >> 1 != point:
                    is_spared = side(points, cells, other, point, np.int64(SPHERE)) <= 0
                    marks[other] = inside + is_spared
                    if not is_spared:
                        cavity[n_cavity] = other
                        n_cavity += 1
                if other < 0 or marks[other] != inside:
                    rim[n_rim] = cell * 8 + slot
                    n_rim += 1
        if n_cells + n_rim - n_free > len(cells):
            return position, n_cells, n_free, newest

        for facet in range(n_rim):
            if n_free:
                n_free -= 1
                newest = free[n_free]
            else:
                newest = n_cells
                n_cells += 1
            cell, slot = rim[facet] >> 3, rim[facet] & 7
            for corner in range(width):
                cells[newest, corner] = cells[cell, corner]
                links[newest, corner] = _UNLINKED
            outer = links[cell, slot]
            cells[newest, slot], links[newest, slot] = point, outer
            links[cell, slot] = newest * 8 + slot
            if outer >= 0:
                links[outer >> 3, outer & 7] = newest * 8 + slot
        _link_new_cells(cells, links, marks, rim, n_rim, inside)
        for index in range(n_cavity):
            free[n_free] = cavity[index]
            n_free += 1
    return len(batch), n_cells, n_free, newest


@kernel
def _link_new_cells(
    cells: Array, links: Array, marks: Array, rim: Array, n_rim: int, inside: int
) -> None:
    """Find each new cell's new neighbours by turning round a ridge, through the old cavity."""
    width = cells.shape[1]
    for facet in range(n_rim):
        start, start_slot = rim[facet] >> 3, rim[facet] & 7
        new = links[start, start_slot] >> 3
        for slot in range(width):
            if links[new, slot] != _UNLINKED:
                continue
            cell, behind, link = start, start_slot, links[start, slot]
            while marks[link >> 3] == inside:
                vertex = cells[cell, behind]
                cell, behind, ahead = link >> 3, link & 7, 0
                for corner in range(1, width):
                    ahead += corner * (cells[cell, corner] == vertex)
                link = links[cell, ahead]
            links[new, slot] = link - (link & 7) + behind
            links[link >> 3, behind] = new * 8 + slot
