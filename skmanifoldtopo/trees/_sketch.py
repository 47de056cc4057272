"""Passes over the rows of one cell of a sketch, whose width is a multiple of ``LANES``."""

import numpy as np

from .._utils import Array, kernel, load_lanes, store_lanes

LANES = 8
_HEAPS = 16  # for the patterns of half the lanes


@kernel(fastmath={"reassoc", "contract"})
def describe_cell(points: Array, rows: Array, ratio: float) -> tuple[Array, float, float, bool]:
    """Return the mean of the rows, their radius and size, and whether they have outliers.

    That is so if the squared diameter passes ``ratio`` times the mean squared distance between
    rows. The diameter is taken from the row that is farthest from the mean.
    """
    width = points.shape[1]
    mean = np.zeros(width)
    for row in rows:
        for part in range(width // LANES):
            point = load_lanes(points, row * (width // LANES) + part, LANES)
            store_lanes(mean, part, load_lanes(mean, part, LANES) + point)
    squared_offset = 0.0
    for j in range(width):
        mean[j] /= len(rows)
        squared_offset += mean[j] ** 2
    total = squared_radius = 0.0
    farthest = 0
    for row in rows:
        square = 0.0
        for j in range(width):
            square += (points[row, j] - mean[j]) ** 2
        total += square
        if square > squared_radius:
            squared_radius, farthest = square, row
    limit = ratio * 2 * total / len(rows)
    has_outliers = False
    for row in rows[: len(rows) if 4 * squared_radius > limit else 0]:
        square = 0.0
        for j in range(width):
            square += (points[row, j] - points[farthest, j]) ** 2
        has_outliers |= square > limit
    return mean, np.sqrt(squared_radius), np.sqrt(squared_offset + squared_radius), has_outliers


@kernel
def sum_right_sides(
    points: Array, rows: Array, mean: Array, projections: Array, thresholds: Array
) -> tuple[Array, Array]:
    """Return the number and the sum of the centred rows that project above each threshold.

    Four thresholds share one addition: a row goes to the heap for its pattern of sides.
    """
    n_parts, n_words = len(mean) // LANES, projections.shape[1] // LANES
    n_cuts, limits = len(thresholds), np.full(projections.shape[1], np.inf)
    for k in range(n_cuts):
        limits[k] = thresholds[k]
    n_heaps = 2 * _HEAPS * n_words
    heaps, sizes = np.zeros((n_heaps, len(mean))), np.zeros(n_heaps, np.int64)
    for row in rows:
        for word in range(n_words):
            values = load_lanes(projections, row * n_words + word, LANES)
            sides = np.int64(load_lanes(limits, word, LANES) < values)
            first = 2 * word * _HEAPS + (sides & _HEAPS - 1)
            second = (2 * word + 1) * _HEAPS + (sides >> LANES // 2)
            sizes[first] += 1
            sizes[second] += 1
            for part in range(n_parts):
                point = load_lanes(points, row * n_parts + part, LANES)
                offset = point - load_lanes(mean, part, LANES)
                for slot in (first * n_parts + part, second * n_parts + part):
                    store_lanes(heaps, slot, load_lanes(heaps, slot, LANES) + offset)
    counts, sums = np.zeros(n_cuts, np.int64), np.zeros((n_cuts, len(mean)))
    for k in range(n_cuts):
        group, bit = divmod(k, LANES // 2)
        for heap in range(group * _HEAPS, (group + 1) * _HEAPS):
            if sizes[heap] and (heap >> bit) & 1:
                counts[k] += sizes[heap]
                for j in range(len(mean)):
                    sums[k, j] += heaps[heap, j]
    return counts, sums
