"""A k-d tree that finds a bar's cheapest partners, net of their duals.

Node k has the children 2k and 2k + 1, and the leaves share the bars evenly, in their order.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from ..._utils import Array, inline_kernel, inner_kernel, kernel

Norms: TypeAlias = tuple[float, float]  # the order and the ground norm

SPARE = 64  # entries that hold the stack of a search
_LEAF_SIZE = 16
# The columns of a node, each a maximum over its bars. The dual may be out of date, but never low.
_NEGATED_BIRTH, _BIRTH, _NEGATED_DEATH, _DEATH, _DUAL = range(5)


class Side(NamedTuple):
    """One diagram in a matching. A pair never costs less than the sum of its duals."""

    bars: Array  # in an order that keeps neighbours together
    caps: Array  # what it costs to vanish, and so the most that a dual may be
    duals: Array
    partners: Array  # on the other side, or -1


@inline_kernel
def move_cost(across: float, up: float, norms: Norms) -> float:
    """Return the cost of a move by these non-negative steps in birth and death."""
    order, ground_norm = norms
    move = max(across, up)
    if ground_norm == 2:
        move = math.sqrt(across * across + up * up)
    elif ground_norm == 1:
        move = across + up
    elif ground_norm < np.inf and move > 0:
        move *= (1 + (min(across, up) / move) ** ground_norm) ** (1 / ground_norm)
    return move if order == 1 else move * move if order == 2 else move**order


@inline_kernel
def pair_cost(bars: Array, bar: int, others: Array, other: int, norms: Norms) -> float:
    """Return the cost of matching ``bars[bar]`` with ``others[other]``."""
    across, up = bars[bar, 0] - others[other, 0], bars[bar, 1] - others[other, 1]
    return move_cost(abs(across), abs(up), norms)


@kernel
def build_tree(side: Side) -> Array:
    """Return the nodes over a side's bars."""
    n_bars, n_leaves = len(side.bars), 1
    while n_leaves * _LEAF_SIZE < n_bars:
        n_leaves *= 2
    nodes = np.full((2 * n_leaves, _DUAL + 1), -np.inf)
    for leaf in range(n_leaves):
        for bar in range(leaf * n_bars // n_leaves, (leaf + 1) * n_bars // n_leaves):
            birth, death = side.bars[bar, 0], side.bars[bar, 1]
            for column, value in enumerate((-birth, birth, -death, death, side.duals[bar])):
                nodes[n_leaves + leaf, column] = max(nodes[n_leaves + leaf, column], value)
    for node in range(n_leaves - 1, 0, -1):
        for column in range(_DUAL + 1):
            nodes[node, column] = max(nodes[2 * node, column], nodes[2 * node + 1, column])
    return nodes


@inline_kernel
def raise_dual(side: Side, nodes: Array, bar: int, dual: float) -> None:
    """Set a dual and tell the tree. A dual can be lowered without."""
    side.duals[bar], n_leaves = dual, len(nodes) // 2
    node = n_leaves + ((bar + 1) * n_leaves - 1) // len(side.bars)
    while node:
        nodes[node, _DUAL] = max(nodes[node, _DUAL], dual)
        node //= 2


@inline_kernel
def _least_value(nodes: Array, node: int, bars: Array, bar: int, norms: Norms) -> float:
    birth, death = bars[bar, 0], bars[bar, 1]
    across = max(-nodes[node, _NEGATED_BIRTH] - birth, birth - nodes[node, _BIRTH], 0.0)
    up = max(-nodes[node, _NEGATED_DEATH] - death, death - nodes[node, _DEATH], 0.0)
    return move_cost(across, up, norms) - nodes[node, _DUAL]


@inner_kernel
def find_cheapest(
    bars: Array,
    bar: int,
    side: Side,
    nodes: Array,
    norms: Norms,
    ceiling: float,
    most: int,
    found: Array,
    values: Array,
) -> int:
    """List the bars of ``side`` whose cost to ``bars[bar]``, less their dual, is under a ceiling.

    Return their number. They are the ``most`` cheapest, in order. If ``most`` is 0 they come in
    any order, and may leave out those that are dearer than an unmatched one. ``found`` and
    ``values`` need room for one more, and then ``SPARE`` entries.
    """
    n_bars, n_leaves = len(side.bars), len(nodes) // 2
    stack, floors = found[-SPARE:], values[-SPARE:]
    stack[0], floors[0], depth, count = 1, -np.inf, 1, 0
    while depth:
        depth -= 1
        node = stack[depth]
        if floors[depth] >= ceiling:
            continue
        if node < n_leaves:
            nodes[node, _DUAL] = max(nodes[2 * node, _DUAL], nodes[2 * node + 1, _DUAL])
            left = _least_value(nodes, 2 * node, bars, bar, norms)
            right = _least_value(nodes, 2 * node + 1, bars, bar, norms)
            stack[depth], floors[depth] = 2 * node + (left <= right), max(left, right)
            stack[depth + 1], floors[depth + 1] = 2 * node + (left > right), min(left, right)
            depth += 2
            continue
        leaf, highest = node - n_leaves, -np.inf
        start, stop = leaf * n_bars // n_leaves, (leaf + 1) * n_bars // n_leaves
        for other in range(np.uint64(start), np.uint64(stop)):
            highest = max(highest, side.duals[other])
            value = pair_cost(bars, bar, side.bars, other, norms) - side.duals[other]
            if value < ceiling:
                place = count
                while most and place and values[place - 1] > value:
                    values[place], found[place] = values[place - 1], found[place - 1]
                    place -= 1
                values[place], found[place] = value, other
                count = min(count + 1, most or n_bars)
                if count == most:
                    ceiling = values[most - 1]
                elif most == 0 and side.partners[other] < 0:
                    ceiling = value
        nodes[node, _DUAL] = highest
    return count
