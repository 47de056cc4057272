"""The bars of a line, by cancelling each swing that lies within the swings beside it."""

import numpy as np

from ..._utils import Array, kernel


def line_pairs(line: Array, max_dim: int, field: int, n_jobs: int | None) -> list[Array]:
    """Return the birth and death positions of the components of a line that ends in ``inf``."""
    return [_cancel_swings(line)]


@kernel
def _cancel_swings(line: Array) -> Array:
    turns, n_turns, was_rising = np.empty(len(line) + 1, np.int32), 1, False
    turns[0] = 0
    for position in range(1, len(line)):
        is_rising = line[position] >= line[position - 1]
        turns[np.uint64(n_turns)] = position - 1
        n_turns, was_rising = n_turns + (is_rising != was_rising), is_rising
    turns[n_turns] = len(line) - 1
    # Maxima and minima alternate on the stack. With minima negated, one test serves both.
    reaches, pairs = np.empty(n_turns + 4), np.empty((n_turns // 2, 2), np.int32)
    places, top, n_pairs = np.empty(n_turns + 4, np.int32), 3, 0
    reaches[:3] = np.nan
    for turn in range(n_turns + 1):
        reach = line[np.uint64(turns[turn])] * (1 - 2 * (turn & 1))
        while (reaches[top - 2] <= reach) & (reaches[top - 1] <= reaches[top - 3]):
            top -= 2
            pairs[n_pairs, 1 - (turn & 1)], pairs[n_pairs, turn & 1] = places[top], places[top + 1]
            n_pairs += 1
        reaches[top], places[top] = reach, turns[turn]
        top += 1
    pairs[n_pairs, 0], pairs[n_pairs, 1] = places[4], 0
    return pairs
