"""Compiled summaries of many diagrams at once.

Sample i owns the rows ``starts[i]:starts[i + 1]`` of ``bars``. A curve is sampled at the centres of
equal cells that cut ``low`` to ``high``.
"""

import math

import numpy as np

from ..._utils import SINGLE_ROUNDING, Array, kernel

_LEAST_TAIL = 1e-18  # of a Gaussian's peak; cut there, before values turn subnormal and slow
_BLOCK = 128  # bars in one matrix product


@kernel
def finite_bars(bars: Array, starts: Array, cap: float, drop_oldest: bool) -> tuple[Array, Array]:
    """End immortal bars at ``cap``, all but each sample's oldest if that is to be dropped."""
    finite, new_starts = np.empty_like(bars), np.zeros_like(starts)
    count = 0
    for sample in range(len(starts) - 1):
        oldest, oldest_birth = -1, np.inf
        for bar in range(starts[sample], starts[sample + 1] if drop_oldest else 0):
            if bars[bar, 1] == np.inf and bars[bar, 0] < oldest_birth:
                oldest, oldest_birth = bar, bars[bar, 0]
        for bar in range(starts[sample], starts[sample + 1]):
            death = cap if bars[bar, 1] == np.inf else bars[bar, 1]
            finite[count, 0], finite[count, 1] = bars[bar, 0], death
            count += bar != oldest and death > bars[bar, 0]
        new_starts[sample + 1] = count
    return finite[:count], new_starts


@kernel
def count_plain(bars: Array) -> int:
    """Count the bars of finite, positive length."""
    ends, count = bars.ravel(), 0
    for bar in range(len(bars)):
        lifetime = ends[2 * bar + 1] - ends[2 * bar]
        count += (lifetime > 0) & (lifetime < np.inf)
    return count


@kernel(fastmath={"nnan", "nsz"})
def extent(bars: Array) -> tuple[float, float, float, float]:
    """Return the first and last births, the last finite end and the longest finite life."""
    ends = bars.ravel()
    first_birth, last_birth, last_end, longest = np.inf, -np.inf, -np.inf, 0.0
    for bar in range(len(bars)):
        birth, death = ends[2 * bar], ends[2 * bar + 1]
        end = birth if death == np.inf else death
        first_birth, last_birth = min(first_birth, birth), max(last_birth, birth)
        last_end, longest = max(last_end, end), max(longest, end - birth)
    return first_birth, last_birth, last_end, longest


@kernel(fastmath={"nnan", "nsz"})
def ranges(bars: Array, starts: Array) -> Array:
    """Return each sample's first birth and last finite end."""
    found = np.empty((len(starts) - 1, 2))
    for sample in range(len(found)):
        found[sample, 0], _, found[sample, 1], _ = extent(bars[starts[sample] : starts[sample + 1]])
    return found


@kernel(inline="always")
def _cell_from(position: float, size: int) -> int:
    """Return the first centre at or after a position, which counts cells from the first centre."""
    return math.ceil(min(max(position, 0.0), size))


@kernel
def betti_curves(bars: Array, starts: Array, low: float, high: float, size: int) -> Array:
    """Count the bars with ``birth <= centre < death``; an end within rounding is on the centre."""
    curves = np.empty((len(starts) - 1, size))
    changes = np.zeros(size + 1, np.int64)
    scale = size / (high - low)
    for sample in range(len(curves)):
        for bar in range(starts[sample], starts[sample + 1]):
            changes[_cell_from((bars[bar, 0] - low) * scale - (0.5 + SINGLE_ROUNDING), size)] += 1
            changes[_cell_from((bars[bar, 1] - low) * scale - (0.5 + SINGLE_ROUNDING), size)] -= 1
        alive = 0
        for cell in range(size):
            alive += changes[cell]
            curves[sample, cell], changes[cell] = alive, 0
    return curves


@kernel
def landscapes(bars: Array, starts: Array, low: float, high: float, curves: Array) -> None:
    """Fill ``curves[sample, layer, cell]`` with the highest tents at each centre.

    Of the tents that peak before a centre the highest are those that die last, and of the others
    those born first. So one sweep each way keeps a short list, and the two lists are merged.
    """
    n_samples, n_layers, size = curves.shape
    step = (high - low) / size
    cells, order = np.empty(len(bars), np.uint32), np.empty(len(bars), np.uint64)
    slots, n_rising = np.empty(size + 2, np.uint64), np.empty(size, np.uint64)
    # Row i holds the list as it was after the bars that peak just before centre i; the last, none.
    deaths, births = np.full((size + 2, n_layers), -np.inf), np.full((size + 2, n_layers), np.inf)
    falling, rising = np.empty(size, np.uint64), np.empty(size, np.uint64)
    none = np.uint64(size + 1)
    for sample in range(n_samples):
        first, stop = np.uint64(starts[sample]), np.uint64(starts[sample + 1])
        slots[:] = 0
        for bar in range(first, stop):
            peak = (bars[bar, 0] - low) / 2 + (bars[bar, 1] - low) / 2
            cells[bar] = _cell_from(peak / step - 0.5, size)
            slots[cells[bar]] += 1
        before, after = none, none
        for cell in range(size):
            falling[cell] = before = np.uint64(cell) if slots[cell] else before
            rising[size - 1 - cell] = after = (
                np.uint64(size - cell) if slots[size - cell] else after
            )
        for cell in range(size):
            slots[cell + 1] += slots[cell]
        for bar in range(first, stop):
            slots[cells[bar]] -= 1
            order[slots[cells[bar]]] = bar
        before, after, count = none, none, np.int64(stop - first)
        for rank in range(count):
            early, late = order[rank], order[count - 1 - rank]
            death, birth = bars[early, 1] - low, bars[late, 0] - low
            early_cell, late_cell = np.uint64(cells[early]), np.uint64(cells[late])
            for layer in range(n_layers):
                latest, earliest = deaths[before, layer], births[after, layer]
                deaths[early_cell, layer], death = max(latest, death), min(latest, death)
                births[late_cell, layer], birth = min(earliest, birth), max(earliest, birth)
            before, after = early_cell, late_cell
        n_rising[:] = 0
        for layer in range(n_layers):
            for cell in range(size):
                taken, centre = n_rising[cell], (cell + 0.5) * step
                rise = centre - births[rising[cell], taken]
                fall = deaths[falling[cell], np.uint64(layer) - taken] - centre
                curves[sample, layer, cell] = max(rise, fall, 0.0)
                n_rising[cell] = taken + np.uint64(rise > fall)


@kernel
def _keep_if_high(best: Array, value: float) -> None:
    """Insert into a descending list, and let its last value go."""
    if value > best[-1]:
        for rank in range(len(best)):
            best[rank], value = max(best[rank], value), min(best[rank], value)


@kernel
def silhouettes(bars: Array, starts: Array, low: float, high: float, size: int) -> Array:
    """Average the tents, weighted by lifetime.

    A tent is three ramps, so the sums of their slopes and intercepts give the whole curve.
    """
    curves = np.empty((len(starts) - 1, size))
    changes = np.zeros((size + 1, 3))  # slope, intercept, tents
    step = (high - low) / size
    for sample in range(len(curves)):
        total = 0.0
        for bar in range(starts[sample], starts[sample + 1]):
            birth, death = (bars[bar, 0] - low) / step - 0.5, (bars[bar, 1] - low) / step - 0.5
            weight = (bars[bar, 1] - bars[bar, 0]) / step
            total += weight
            for corner, turn, tents in (
                (birth, weight, 1.0),
                ((birth + death) / 2, -2 * weight, 0.0),
                (death, weight, -1.0),
            ):
                cell = _cell_from(corner, size)
                changes[cell, 0] += turn
                changes[cell, 1] -= turn * corner
                changes[cell, 2] += tents
        slope, intercept, n_tents = 0.0, 0.0, 0.0
        for cell in range(size):
            n_tents += changes[cell, 2]
            slope = slope + changes[cell, 0] if n_tents else 0.0
            intercept = intercept + changes[cell, 1] if n_tents else 0.0
            curves[sample, cell] = max(slope * cell + intercept, 0.0) / total * step if total else 0
            changes[cell, 0] = changes[cell, 1] = changes[cell, 2] = 0.0
    return curves


@kernel(inline="always")
def _bell(
    values: Array, row: int, position: float, height: float, rate: float, squeeze: float
) -> None:
    """Fill a row with a Gaussian at the pixels' centres, outwards from its peak by ratios."""
    size = values.shape[1]
    peak = np.int64(min(max(position, 0.0), size - 1))
    offset = peak + 0.5 - position
    top, first_ratio = math.exp(-rate * offset * offset), math.exp(-rate * (1 + 2 * offset))
    value, ratio = top, first_ratio
    for pixel in range(np.uint64(peak), np.uint64(size)):
        values[row, pixel] = height * value
        value, ratio = value * ratio if value > _LEAST_TAIL else 0.0, ratio * squeeze
    value, ratio = top, squeeze / first_ratio
    for back in range(peak):
        value, ratio = value * ratio if value > _LEAST_TAIL else 0.0, ratio * squeeze
        values[row, np.uint64(peak - 1 - back)] = height * value


@kernel
def images(
    rows: Array, columns: Array, weights: Array, starts: Array, bandwidth: float, pixels: Array
) -> None:
    """Add weighted normal densities to ``pixels[sample]``; all lengths are in pixels."""
    n_samples, n_rows, n_columns = pixels.shape
    down, across = np.empty((_BLOCK, n_rows)), np.empty((_BLOCK, n_columns))
    rate = 0.5 / bandwidth**2
    squeeze = math.exp(-2 * rate)
    for sample in range(n_samples):
        for first in range(starts[sample], starts[sample + 1], _BLOCK):
            count = min(_BLOCK, starts[sample + 1] - first)
            for bar in range(count):
                _bell(down, bar, rows[first + bar], rate / math.pi, rate, squeeze)
                _bell(across, bar, columns[first + bar], weights[first + bar], rate, squeeze)
            product = np.dot(down[:count].T, across[:count])
            for row in range(n_rows):
                for column in range(n_columns):
                    pixels[sample, row, column] += product[row, column]


@kernel(fastmath={"reassoc"})
def lifetime_shares(bars: Array, starts: Array) -> Array:
    """Return each bar's share of its sample's total lifetime."""
    ends, shares = bars.ravel(), np.empty(len(bars))
    for sample in range(len(starts) - 1):
        first, stop, total = np.uint64(starts[sample]), np.uint64(starts[sample + 1]), 0.0
        for bar in range(first, stop):
            shares[bar] = ends[bar + bar + np.uint64(1)] - ends[bar + bar]
            total += shares[bar]
        for bar in range(first, stop):
            shares[bar] = max(shares[bar] / total, 1e-300)
    return shares


@kernel(fastmath={"reassoc"})
def sums_of_products(first: Array, second: Array, starts: Array) -> Array:
    """Sum ``first * second`` over each sample's bars."""
    sums = np.empty(len(starts) - 1)
    for sample in range(len(sums)):
        total = 0.0
        for bar in range(np.uint64(starts[sample]), np.uint64(starts[sample + 1])):
            total += first[bar] * second[bar]
        sums[sample] = total
    return sums


@kernel
def statistics(bars: Array, starts: Array, unit: float, n_longest: int) -> Array:
    """Return the count, the total lifetime, four statistics of three quantities, and the longest.

    The statistics are the mean, standard deviation, minimum and maximum; the quantities are birth,
    death and lifetime. Squares are taken in ``unit``, where they neither overflow nor vanish.
    """
    table = np.zeros((len(starts) - 1, 14 + n_longest))
    for sample in range(len(table)):
        first, stop = starts[sample], starts[sample + 1]
        table[sample, 0] = count = stop - first
        for quantity in range(3 if count else 0):
            of_birth, of_death = ((1.0, 0.0), (0.0, 1.0), (-1.0, 1.0))[quantity]
            total, lowest, highest, spread = 0.0, np.inf, -np.inf, 0.0
            for bar in range(first, stop):
                value = of_birth * bars[bar, 0] + of_death * bars[bar, 1]
                total, lowest, highest = total + value, min(lowest, value), max(highest, value)
            mean = total / count
            for bar in range(first, stop):
                spread += ((of_birth * bars[bar, 0] + of_death * bars[bar, 1] - mean) / unit) ** 2
            column = 2 + 4 * quantity
            table[sample, 1], table[sample, column] = total, mean  # lifetime's total comes last
            table[sample, column + 1] = unit * math.sqrt(spread / count)
            table[sample, column + 2], table[sample, column + 3] = lowest, highest
        longest = table[sample, 14:]
        for bar in range(stop - 1, first - 1, -1):  # the longest tend to come last
            _keep_if_high(longest, bars[bar, 1] - bars[bar, 0])
    return table
