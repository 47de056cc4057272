"""Lists of the nearest candidates, with ties going to the lower index."""

import numpy as np

from .._utils import TIE, Array, inline_kernel, plain_kernel
from ._distances import squared_distance

LONG_LIST = 100  # longer lists are too dear to build by insertion alone


def select_nearest(
    table: Array, candidates: Array, itself: Array, n_kept: int
) -> tuple[Array, Array]:
    """Return each row's nearest candidates but ``itself``; one row of them serves every row."""
    distances = np.full((len(table), n_kept), np.inf)
    indices = np.zeros(distances.shape, dtype=np.intp)
    reach = np.full(len(table), np.inf)
    if LONG_LIST < n_kept < table.shape[1] // 2:
        reach = np.partition(table, n_kept, axis=1)[:, n_kept] * (1 + TIE)
    table, candidates = np.ascontiguousarray(table), np.ascontiguousarray(candidates)
    _offer_table(table, candidates, itself, reach, distances, indices)
    return distances, indices


def measure_nearest(
    X: Array,
    points: Array,
    candidates: Array,
    floors: Array,
    itself: Array,
    n_kept: int,
    power: float = 2,
) -> tuple[Array, Array]:
    """Do as :func:`select_nearest` with Minkowski distances, measured only where needed.

    ``floors`` are rising lower bounds on the candidates' distances; ``power`` is 1, 2 or ``inf``.
    """
    distances = np.full((len(X), n_kept), np.inf)
    indices = np.zeros(distances.shape, dtype=np.intp)
    _offer_points(X, points, candidates, floors, itself, float(power), distances, indices)
    return distances, indices


@inline_kernel
def offer(
    distances: Array, indices: Array, row: int, n_held: int, distance: float, candidate: int
) -> None:
    """Insert a candidate into a row's list of ``n_held`` entries; the last may drop out."""
    n_kept, position = distances.shape[1], n_held
    while position > 0:
        before = distances[row, np.uint64(position - 1)]
        holder = indices[row, np.uint64(position - 1)]
        if before <= distance * (1 + TIE) and (before < distance * (1 - TIE) or holder < candidate):
            break
        if position < n_kept:
            distances[row, np.uint64(position)], indices[row, np.uint64(position)] = before, holder
        position -= 1
    if position < n_kept:
        distances[row, position], indices[row, position] = distance, candidate


@plain_kernel
def _offer_table(
    table: Array, candidates: Array, itself: Array, reach: Array, distances: Array, indices: Array
) -> None:
    n_kept = distances.shape[1]
    for row in range(len(table)):
        n_held, row_reach = 0, reach[row]
        for column in range(table.shape[1]):
            if table[row, column] <= row_reach:
                candidate = candidates[min(row, len(candidates) - 1), column]
                if candidate != itself[row]:
                    offer(distances, indices, row, n_held, table[row, column], candidate)
                    n_held = min(n_held + 1, n_kept)
                    row_reach = min(row_reach, distances[row, n_kept - 1] * (1 + TIE))
        _level_ties(distances, row)


@plain_kernel
def _offer_points(
    X: Array,
    points: Array,
    candidates: Array,
    floors: Array,
    itself: Array,
    power: float,
    distances: Array,
    indices: Array,
) -> None:
    n_kept = distances.shape[1]
    for row in range(len(X)):
        n_held, reach, listed = 0, np.inf, min(row, len(candidates) - 1)
        for rank in range(candidates.shape[1]):
            if floors[listed, rank] > reach or floors[listed, rank] == np.inf:
                break
            candidate = candidates[listed, rank]
            distance = _distance(X, row, points, candidate, power)
            if distance <= reach and candidate != itself[row]:
                offer(distances, indices, row, n_held, distance, candidate)
                n_held = min(n_held + 1, n_kept)
                reach = distances[row, n_kept - 1] * (1 + TIE)
        _level_ties(distances, row)


@inline_kernel
def _distance(X: Array, row: int, points: Array, other: int, power: float) -> float:
    if power == 2:
        return np.sqrt(squared_distance(X, row, points, other))
    total = 0.0
    for feature in range(X.shape[1]):
        gap = abs(X[row, feature] - points[other, feature])
        total = total + gap if power == 1 else max(total, gap)
    return total


@inline_kernel
def _level_ties(distances: Array, row: int) -> None:
    """Make a list rise, since its ties are in order of index and not of value."""
    for position in range(1, distances.shape[1]):
        distances[row, position] = max(distances[row, position], distances[row, position - 1])
