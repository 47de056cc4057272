"""Distances from each diagram of one list to each of another. All bars here are finite."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from ..._utils import (
    Array,
    check_memory,
    inline_kernel,
    kernel,
    kernel_array,
    plain_kernel,
    thread_map,
)
from .._diagrams._distances import are_born_together
from .._diagrams._matching import best_moves, cost_to_vanish
from .._diagrams._matching_tree import Norms, move_cost

_MOST_PAIRS_FOR_A_TABLE = 2**14  # beyond it the matching's tree is quicker than all costs
_MOST_PAIRS_IN_ORDER = 2**28
_TASKS = 64  # even out threads, as the rows of a triangle differ in length


def pair_table(
    measure: Callable[[Array, Array], float],
    rows: list[Array],
    columns: list[Array],
    n_jobs: int | None,
) -> Array:
    """Return a distance for each pair; a list against itself needs only half of them."""
    table, is_square = np.zeros((len(rows), len(columns))), rows is columns

    # Fitted bars may come back as read-only memory maps, for which kernels would compile again.
    columns = [kernel_array(bars, np.float64) for bars in columns]

    def fill(first: int) -> None:
        for row in range(first, len(rows), _TASKS):
            others = columns[:row] if is_square else columns
            table[row, : len(others)] = [measure(rows[row], other) for other in others]

    thread_map(fill, range(min(_TASKS, len(rows))), n_jobs=n_jobs)
    return table + table.T if is_square else table


def matching_cost(norms: Norms, first: Array, second: Array) -> float:
    """Return the cost of the best matching, before its root. Bars are sorted by length."""
    n_pairs = len(first) * len(second)
    caps, other_caps = cost_to_vanish(first, norms), cost_to_vanish(second, norms)
    if n_pairs <= _MOST_PAIRS_IN_ORDER and are_born_together(first, second):
        return _cost_in_order(first, second, caps, other_caps, norms)
    if n_pairs > _MOST_PAIRS_FOR_A_TABLE:
        return (best_moves(first, second, *norms) ** norms[0]).sum()
    apart = caps[:, None] + other_caps
    costs = np.minimum(cdist(first, second, "minkowski", p=norms[1]) ** norms[0], apart)
    bars, others = linear_sum_assignment(costs - apart)
    # Added up anew: subtracting the savings would leave rounding for equal diagrams.
    caps[bars], other_caps[others] = costs[bars, others], 0
    return caps.sum() + other_caps.sum()


@kernel
def _cost_in_order(
    first: Array, second: Array, caps: Array, other_caps: Array, norms: Norms
) -> float:
    """Match bars of one birth, whose pairs never cross, as one would align two strings."""
    costs = np.zeros(len(second) + 1)  # of the bars so far, against each prefix of the second
    for other in range(len(second)):
        costs[other + 1] = costs[other] + other_caps[other]
    for bar in range(len(first)):
        without_both = costs[0]
        costs[0] = cost = without_both + caps[bar]
        for other in range(len(second)):
            paired = without_both + move_cost(0.0, abs(first[bar, 1] - second[other, 1]), norms)
            without_both = costs[other + 1]
            cost = min(paired, without_both + caps[bar], cost + other_caps[other])
            costs[other + 1] = cost
    return costs[-1]


def sliced_table(
    rows: list[Array], columns: list[Array], n_jobs: int | None, n_lines: int
) -> Array:
    """Return the mean, over lines through the origin, of the cost of matching along the line.

    On a line, each diagram's bars and the other's shadows on the diagonal are matched in order.
    Each diagram is sorted once, so that a pair needs only merging.
    """
    n_bars = sum(map(len, columns)) + (rows is not columns) * sum(map(len, rows))
    what = f"Projecting {n_bars:,} bars on {n_lines} lines"
    check_memory(16.0 * n_bars * n_lines, what, "Lower n_directions, or drop short bars")
    angles = np.pi * (np.arange(n_lines) / n_lines - 0.5)
    cosines, sines = np.cos(angles)[:, None], np.sin(angles)[:, None]

    def project(bars: Array) -> Array:
        places = np.empty((2, n_lines, len(bars) + 2))
        places[..., 0], places[..., -1] = -np.inf, np.inf  # end each merge
        places[0, :, 1:-1] = cosines * bars[:, 0] + sines * bars[:, 1]
        places[1, :, 1:-1] = (cosines + sines) / 2 * (bars[:, 0] + bars[:, 1])
        places.sort()
        return places

    projected = thread_map(project, columns, n_jobs=n_jobs)
    new = projected if rows is columns else thread_map(project, rows, n_jobs=n_jobs)
    return pair_table(_mean_cost_on_lines, new, projected, n_jobs)


@inline_kernel
def _next_up(first: Array, second: Array, cursor: Any, cursor_sum: Any) -> tuple[float, Any]:
    ours, theirs = first[cursor], second[cursor_sum - cursor]
    return (ours if ours < theirs else theirs), cursor + np.uint64(ours < theirs)


@inline_kernel
def _next_down(first: Array, second: Array, cursor: Any, cursor_sum: Any) -> tuple[float, Any]:
    ours, theirs = first[cursor], second[cursor_sum - cursor]
    return (ours if ours > theirs else theirs), cursor - np.uint64(ours > theirs)


@plain_kernel
def _mean_cost_on_lines(first: Array, second: Array) -> float:
    """Merge both sides from both ends at once, since a merge waits on its last comparison."""
    n_first, n_lines, total = first.shape[2] - 2, first.shape[1], 0.0
    n_places = n_first + second.shape[2] - 2
    for line in range(n_lines):
        bars, shadows = first[0, line], first[1, line]
        other_bars, other_shadows = second[0, line], second[1, line]
        low = other_low = np.uint64(1)
        high = other_high = np.uint64(n_first)
        gap = 0.0
        for step in range((n_places + 1) // 2):
            rising, falling = np.uint64(2 + step), np.uint64(n_places - step)
            place, low = _next_up(bars, other_shadows, low, rising)
            other_place, other_low = _next_up(shadows, other_bars, other_low, rising)
            gap = abs(place - other_place)
            place, high = _next_down(bars, other_shadows, high, falling)
            other_place, other_high = _next_down(shadows, other_bars, other_high, falling)
            total += gap + abs(place - other_place)
        total -= gap * (n_places % 2)  # the middle place was reached from both ends
    return total / n_lines
