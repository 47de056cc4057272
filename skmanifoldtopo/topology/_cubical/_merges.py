"""What lines, images and volumes share: the order of values, and components that merge."""

import numpy as np

from ..._utils import Array, find_root, kernel


def stable_order(values: Array) -> Array:
    """Return a stable argsort, by numpy's far faster sort of integers."""
    size = 1 << len(values).bit_length()
    keys = _keys(values, size)
    keys.sort()
    keys &= size - 1
    ranked = values.take(keys)
    # Values that share their leading bits are few and adjacent, which suits the stable sort.
    return keys.take(ranked.argsort(kind="stable")) if (ranked[1:] < ranked[:-1]).any() else keys


@kernel
def _keys(values: Array, size: int) -> Array:
    """Return integers that hold the leading bits of each value, then its position."""
    keys = np.empty(len(values), np.int64)
    for position in range(len(values)):
        bits = np.float64(values[position] + 0.0).view(np.int64)  # adding turns -0 into 0
        keys[position] = (bits ^ (bits >> 63 & (2**63 - 1))) & -size | position
    return keys


@kernel
def merge_basins(values: Array, parents: Array, joins: Array, degree: int) -> Array:
    """Join basins across saddles, and return the birth and death pixel of each join.

    A row of ``joins`` is a saddle and the two nodes that it joins, from the lowest saddle up. Roots
    are pixels. In degree 0 they are minima, and the younger dies. Holes of the top degree are, by
    duality, the basins of maxima taken from the highest saddle down. Idle joins get -1 twice.
    """
    pairs = np.empty((len(joins), 2), np.int32)
    sign = -1.0 if degree else 1.0
    for step in range(len(joins)):
        join = len(joins) - 1 - step if degree else step
        first = np.int64(find_root(parents, joins[join, 1]))
        second = np.int64(find_root(parents, joins[join, 2]))
        lead = sign * values[first] < sign * values[second]
        is_elder = lead | (values[first] == values[second]) & (first < second)
        younger = second if is_elder else first
        parents[younger] = first + second - younger
        extremum, saddle = (younger, np.int64(joins[join, 0])) if first != second else (-1, -1)
        pairs[join, 0], pairs[join, 1] = (saddle, extremum) if degree else (extremum, saddle)
    return pairs


def with_survivor(pairs: Array, parents: Array, node: int) -> Array:
    """Add the component that holds ``node`` after all merges; it dies at the padding's pixel 0."""
    while parents[node] != node:
        node = parents[node]
    return np.concatenate([pairs, [(node, 0)]], dtype=np.int32)
