"""Where to cut values in two.

A cut that leaves ``i`` of ``n`` centred values on its left, with the sum ``s``, removes variance in
proportion to its score, ``s ** 2 / (i * (n - i))``.
"""

import math

import numpy as np

from .._utils import Array, inline_kernel, kernel, load_lanes, store_lanes, trailing_zeros
from ._sketch import LANES

_TIE = 1e-9  # gains this close are equal, so that rounding never chooses between them
_MOST_BINS = 256


def cut_rows(values: Array, min_size: int, tolerance: float, at_median: bool) -> Array:
    """Cut each row midway between two values; inf where ties or ``min_size`` forbid it.

    The cut is the most even one, or else, for centred rows, the one that leaves least variance.
    """
    nothing = np.zeros(len(values))
    return _cut_windows(
        np.sort(values), nothing, nothing, values.shape[1], min_size, tolerance, at_median
    )


def cut_columns(table: Array, rows: Array, means: Array, min_size: int, tolerance: float) -> Array:
    """Do as :func:`cut_rows`, for the least variance in the columns of ``table[rows] - means``.

    A histogram shows where the best cut can be, and only the values there are sorted. The table
    is padded to a multiple of ``LANES`` columns.
    """
    # One bin holds every value, in case ties forbid all the cuts near the best.
    for n_bins in (min(math.isqrt(2 * len(rows)), _MOST_BINS), 1):
        values, *before = _find_windows(table, rows, means, n_bins, min_size)
        values.sort()
        thresholds = _cut_windows(values, *before, len(rows), min_size, tolerance, False)
        if n_bins == 1 or thresholds.max() < np.inf:
            break
    return thresholds


@kernel
def _find_windows(
    table: Array, rows: Array, means: Array, n_bins: int, min_size: int
) -> tuple[Array, Array, Array]:
    """Return each column's promising values, and the number and sum of those below them."""
    bins, lows, densities = _histograms(table, rows, means, n_bins)
    width, n_parts = len(means), table.shape[1] // LANES
    starts, stops = np.zeros(len(lows)), np.zeros(len(lows))
    n_before, sums_before, longest = np.zeros(width), np.zeros(width), 0.0
    for k in range(width):
        lowest, step = lows[k] - means[k], 1 / densities[k]
        start, stop = _promising_bins(bins[k], lowest, step, len(rows), min_size)
        starts[k], stops[k], length = start, stop, 0.0
        for position in range(start):
            n_before[k] += bins[k, position, 0]
            sums_before[k] += bins[k, position, 1]
        for position in range(start, stop):
            length += bins[k, position, 0]
        longest = max(longest, length)
    values, filled = np.full((width, int(longest)), np.inf), np.zeros(width, np.int64)
    for row in rows:
        for part in range(n_parts):
            # The same arithmetic as in the histograms, so that their counts hold.
            offsets = load_lanes(table, row * n_parts + part, LANES) - load_lanes(lows, part, LANES)
            positions = offsets * load_lanes(densities, part, LANES)
            inside = np.int64(positions < load_lanes(stops, part, LANES))
            inside &= ~np.int64(positions < load_lanes(starts, part, LANES))
            while inside:
                k = part * LANES + trailing_zeros(inside)
                values[k, filled[k]] = table[row, k] - means[k]
                filled[k] += 1
                inside &= inside - 1
    return values, n_before, sums_before


@kernel
def _histograms(table: Array, rows: Array, means: Array, n_bins: int) -> tuple[Array, Array, Array]:
    """Return each bin's count and centred sum, each column's least value and its bins a unit."""
    n_parts = table.shape[1] // LANES
    lows, highs = np.full(table.shape[1], np.inf), np.full(table.shape[1], -np.inf)
    for row in rows:
        for part in range(n_parts):
            values = load_lanes(table, row * n_parts + part, LANES)
            store_lanes(lows, part, min(load_lanes(lows, part, LANES), values))
            store_lanes(highs, part, max(load_lanes(highs, part, LANES), values))
    bins, densities = np.zeros((len(means), n_bins, 2)), np.zeros(len(lows))
    for k in range(len(means)):
        densities[k] = n_bins * (1 - _TIE) / max(highs[k] - lows[k], 1e-300)
    for row in rows:
        for k in range(len(means)):
            value = table[row, k]
            position, centred = np.uint64(int((value - lows[k]) * densities[k])), value - means[k]
            bins[k, position, 0] += 1
            bins[k, position, 1] += centred
    return bins, lows, densities


@inline_kernel
def _score(n_left: float, left_sum: float, n_values: int) -> float:
    return left_sum**2 / (n_left * (n_values - n_left)) if 0 < n_left < n_values else 0.0


@inline_kernel
def _promising_bins(
    bins: Array, lowest: float, step: float, n_values: int, min_size: int
) -> tuple[int, int]:
    """Return a range of bins outside which no cut matches the best one between two bins.

    Within a bin the score is at most what it would be with all values at the two edges, and it is
    then greatest at an end or between those two heaps.
    """
    n_left = left_sum = best = 0.0
    for position in range(len(bins)):
        n_left += bins[position, 0]
        left_sum += bins[position, 1]
        if min_size <= n_left <= n_values - min_size:
            best = max(best, _score(n_left, left_sum, n_values))
    start, stop = len(bins), 0
    n_left = left_sum = before = 0.0
    for position in range(len(bins)):
        count, total = bins[position, 0], bins[position, 1]
        if count == 0:
            continue
        low, high = lowest + position * step, lowest + (position + 1) * step
        n_low = min(max((count * high - total) / step, 1 - n_left), n_values - 1 - n_left)
        least_sum = left_sum + max(n_low * low, total - (count - n_low) * high)
        within = _score(n_left + n_low, least_sum, n_values)
        n_left += count
        left_sum += total
        after = _score(n_left, left_sum, n_values)
        if max(before, within, after) >= best * (1 - 1000 * _TIE):
            start, stop = min(start, position), position + 1
        before = after
    return start, stop


@kernel
def _cut_windows(
    values: Array,
    n_before: Array,
    sums_before: Array,
    n_values: int,
    min_size: int,
    tolerance: float,
    at_median: bool,
) -> Array:
    """Cut within a stretch of each sorted row, which infinity pads."""
    thresholds = np.full(len(values), np.inf)
    for k, row in enumerate(values):
        best, left_sum = 0.0, sums_before[k]
        for i in range(1, len(row)):
            n_left, gap = n_before[k] + i, row[i] - row[i - 1]
            if n_left > n_values - min_size or gap == np.inf:
                break
            left_sum += row[i - 1]
            if n_left < min_size or gap <= tolerance:
                continue
            if at_median:
                # Of two equally even cuts take the wider, whichever way the axis points.
                score, size = n_values - abs(n_values - 2 * n_left) + gap / (row[-1] - row[0]), 1.0
            else:
                score, size = left_sum**2, n_left * (n_values - n_left)
            if score > best * size:
                best = score / size * (1 + _TIE * (not at_median))
                thresholds[k] = row[i - 1] + gap / 2
    return thresholds


@kernel
def split_gains(n_right: Array, sums: Array, n_rows: int) -> Array:
    """Return each cut's fall in mean squared error, from the sum of the centred rows on its right.

    It is -1 if that side is empty.
    """
    gains = np.full(len(sums), -1.0)
    for k in range(len(sums)):
        square = 0.0
        for value in sums[k]:
            square += value**2
        if n_right[k]:
            gains[k] = square / (n_right[k] * (n_rows - n_right[k]))
    return gains


@kernel
def first_best(gains: Array) -> int:
    """Return the first position of the largest value, up to rounding; -1 if all are negative."""
    best, largest = -1, -0.5
    for k, gain in enumerate(gains):
        if gain > largest + _TIE * abs(largest):
            best, largest = k, gain
    return best
