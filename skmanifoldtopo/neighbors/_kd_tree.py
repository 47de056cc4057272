"""A k-d tree over rows, with a tight box round each node, built a level at a time."""

from math import isqrt
from typing import NamedTuple

import numpy as np

from .._utils import Array

LEAF_SIZE = 16
NO_KEY = np.iinfo(np.int64).max


class Tree(NamedTuple):
    """The root is node 1, and the children of node ``i`` are ``2 * i`` and ``2 * i + 1``.

    The leaves are the nodes from ``len(feature)`` on. They are filled from the first.
    """

    points: Array  # in the order of the leaves, then copies to fill the last
    rows: Array  # where each of those was
    leaves: Array  # the leaf of each row
    index_mask: int  # the low bits of a key, which hold a row's number
    feature: Array
    threshold: Array
    low: Array
    high: Array
    size: Array
    first_row: Array  # the lowest number among the node's rows


def build_tree(X: Array) -> Tree:
    """Split the rows of each node along their widest feature."""
    depth = ((len(X) - 1) // LEAF_SIZE).bit_length()
    rows, mask = np.arange(len(X)), (1 << len(X).bit_length()) - 1
    feature, threshold = np.zeros(2**depth, np.intp), np.full(2**depth, np.inf)
    for level in range(depth):
        room = LEAF_SIZE << (depth - level)
        groups = _in_groups(rows, room)
        nodes = slice(2**level, 2**level + len(groups))
        feature[nodes] = np.ptp(X[groups[:, :: isqrt(room)].T] / 2, axis=0).argmax(axis=1)
        values = X.take(groups * X.shape[1] + feature[nodes, None]) / 2
        # A coordinate's leading bits above the row's number, so that copies stay in order.
        bits = (values - values[:, :1]).view(np.int64)
        keys = (bits ^ (bits >> 63 & NO_KEY)) & ~mask | groups
        keys.flat[len(X) :] = NO_KEY
        keys.partition(room // 2)
        middles = keys[:, room // 2]
        is_split = middles < NO_KEY
        threshold[nodes][is_split] = X[middles[is_split] & mask, feature[nodes][is_split]]
        rows = keys[keys < NO_KEY] & mask
    groups, leaves = _in_groups(rows, LEAF_SIZE), np.empty_like(rows)
    leaves[rows] = 2**depth + np.arange(len(X)) // LEAF_SIZE
    points = X.take(groups, axis=0)

    def for_each_node(combine: np.ufunc, of_rows: Array, of_none: float) -> Array:
        values = np.full((2 << depth, *of_rows.shape[2:]), of_none)
        values[2**depth :][: len(groups)] = combine.reduce(of_rows, axis=1)
        for first in 2 ** np.arange(depth)[::-1]:
            children = values[2 * first : 4 * first]
            values[first : 2 * first] = combine(children[::2], children[1::2])
        return values

    return Tree(
        points.reshape(-1, X.shape[1]),
        rows,
        leaves,
        mask,
        feature,
        threshold,
        for_each_node(np.minimum, points, np.inf),
        for_each_node(np.maximum, points, -np.inf),
        for_each_node(np.add, np.bincount(leaves - 2**depth)[:, None], 0),
        for_each_node(np.minimum, groups, NO_KEY),
    )


def _in_groups(rows: Array, size: int) -> Array:
    return np.append(rows, np.full(-len(rows) % size, rows[-1])).reshape(-1, size)


def locate(tree: Tree, X: Array) -> tuple[Array, Array]:
    """Return an order in which the rows of ``X`` lie close, and the leaf whose cell holds each."""
    rows, nodes = np.arange(len(X)), np.ones(len(X), dtype=np.intp)
    for _ in range(len(tree.feature).bit_length() - 1):
        nodes = 2 * nodes + (X[rows, tree.feature[nodes]] >= tree.threshold[nodes])
    return np.argsort(nodes), nodes
