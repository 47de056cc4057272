"""What the filtrations share: the order of values, and components that merge."""

import numpy as np

from .._utils import Array, find_root, plain_kernel


def stable_order(values: Array) -> Array:
    """Return a stable argsort, by numpy's far faster sort of integers."""
    if len(values) < 500:  # as for each of many small clouds
        return values.argsort(kind="stable")
    size = 1 << len(values).bit_length()
    keys = (values + 0.0).view(np.int64)  # adding turns -0 into 0
    keys ^= keys >> 63 & 2**63 - 1  # negative floats fall as their bits rise
    keys &= -size
    keys |= np.arange(len(values))
    keys.sort()
    keys &= size - 1
    ranked = values.take(keys)
    # Values that share their leading bits are few and adjacent, which suits the stable sort.
    return keys.take(ranked.argsort(kind="stable")) if (ranked[1:] < ranked[:-1]).any() else keys


def merge_basins(values: Array, parents: Array, joins: Array, is_dual: bool) -> Array:
    """Join the trees of a forest, and return the root that each join retires, or -1.

    A row of ``joins`` ends in two nodes. The later root, by value and then position, retires.
    Holes of the top degree are, by duality, the basins of the sweep in reverse.
    """
    retired = np.empty(len(joins), np.int32)
    _merge(values, parents, joins, is_dual, retired)
    return retired


@plain_kernel
def _merge(values: Array, parents: Array, joins: Array, is_dual: bool, retired: Array) -> None:
    for step in range(len(joins)):
        join = len(joins) - 1 - step if is_dual else step
        first = np.int64(find_root(parents, joins[join, -2]))
        second = np.int64(find_root(parents, joins[join, -1]))
        is_tie = values[first] == values[second]
        leads = (values[first] < values[second]) | is_tie & (first < second)
        younger = first if leads == is_dual else second
        parents[younger] = first + second - younger
        retired[join] = younger if first != second else -1
