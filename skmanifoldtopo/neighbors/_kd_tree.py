"""A balanced k-d tree over rows, with a tight box round each node."""

from typing import Any, NamedTuple

import numpy as np

from .._utils import Array, inner_kernel, plain_kernel

LEAF_SIZE = 16


class Tree(NamedTuple):
    """The root is node 1, and the children of node ``i`` are ``2 * i`` and ``2 * i + 1``."""

    points: Array  # in the order of the leaves, then zeros to fill the last
    rows: Array  # where each of those was
    leaves: Array  # the leaf of each row
    index_mask: int  # the low bits of a key, which hold a row's number
    start: Array
    stop: Array
    feature: Array
    threshold: Array
    low: Array
    high: Array
    first_row: Array  # the lowest number among the node's rows


def build_tree(X: Array) -> Tree:
    """Halve the rows along their widest feature, down to full leaves."""
    n_nodes = 2 << ((len(X) - 1) // LEAF_SIZE).bit_length()
    start, stop, feature, first_row = np.zeros((4, n_nodes), dtype=np.intp)
    low, high = np.empty((2, n_nodes, X.shape[1]))
    tree = Tree(
        np.zeros((len(X) + LEAF_SIZE, X.shape[1])),
        np.arange(len(X)),
        np.empty(len(X), dtype=np.intp),
        (1 << len(X).bit_length()) - 1,
        start,
        stop,
        feature,
        np.empty(n_nodes),
        low,
        high,
        first_row,
    )
    _split_nodes(X, tree)
    _fit_boxes(X, tree)
    return tree


def locate(tree: Tree, X: Array) -> tuple[Array, Array]:
    """Return an order in which the rows of ``X`` lie close, and the leaf whose cell holds each."""
    leaves = np.empty(len(X), dtype=np.intp)
    _descend(tree, X, leaves)
    return np.argsort(tree.start[leaves]), leaves


@plain_kernel
def _split_nodes(X: Array, tree: Tree) -> None:
    keys, mask = tree.rows, tree.index_mask
    tree.stop[1] = len(X)
    for node in range(1, len(tree.start) // 2):
        start, stop = tree.start[node], tree.stop[node]
        if stop - start <= LEAF_SIZE:
            continue
        feature = _widest_feature(X, tree, node)
        origin = tree.low[node, feature]
        # A coordinate's leading bits above the row's number: distinct integers that sort both.
        for position in range(np.uint64(start), np.uint64(stop)):
            row = keys[position] & mask
            bits = np.float64(X[np.uint64(row), feature] - origin).view(np.int64)
            keys[position] = (bits ^ (bits >> 63 & 0x7FFFFFFFFFFFFFFF)) & ~mask | row
        middle = start + (stop - start + LEAF_SIZE - 1) // LEAF_SIZE // 2 * LEAF_SIZE
        _select(keys, start, stop, middle)
        tree.feature[node], tree.threshold[node] = feature, X[keys[middle] & mask, feature]
        tree.start[2 * node], tree.stop[2 * node] = start, middle
        tree.start[2 * node + 1], tree.stop[2 * node + 1] = middle, stop


@inner_kernel
def _widest_feature(X: Array, tree: Tree, node: int) -> int:
    start, stop = tree.start[node], tree.stop[node]
    widest, extent = 0, 0.0
    for step in (int(np.sqrt(stop - start)), 1):
        _bound_rows(X, tree, node, step)
        for feature in range(X.shape[1]):
            spread = tree.high[node, feature] - tree.low[node, feature]
            widest, extent = feature if spread > extent else widest, max(spread, extent)
        if extent > 0:  # otherwise the sample held only copies of one row
            break
    return widest


@inner_kernel(fastmath={"nnan", "nsz"})
def _bound_rows(X: Array, tree: Tree, node: int, step: int) -> None:
    low, high = tree.low, tree.high
    for feature in range(X.shape[1]):
        low[node, feature], high[node, feature] = np.inf, -np.inf
    for position in range(tree.start[node], tree.stop[node], step):
        row = tree.rows[position] & tree.index_mask
        for feature in range(X.shape[1]):
            low[node, feature] = min(low[node, feature], X[row, feature])
            high[node, feature] = max(high[node, feature], X[row, feature])


@inner_kernel
def _select(keys: Array, start: Any, stop: Any, rank: int) -> None:
    """Partition distinct keys round the one that belongs at ``rank``, without branches."""
    seed = np.uint64(rank)
    while stop - start > 1:
        seed = seed * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        chosen = start + np.int64(
            (seed >> np.uint64(32)) * np.uint64(stop - start) >> np.uint64(32)
        )
        pivot = keys[chosen]
        keys[chosen] = keys[stop - 1]
        boundary = np.uint64(start)
        for position in range(np.uint64(start), np.uint64(stop - 1)):
            key = keys[position]
            keys[position], keys[boundary] = keys[boundary], key
            boundary += np.uint64(key < pivot)
        keys[stop - 1], keys[boundary] = keys[boundary], pivot
        if np.int64(boundary) == rank:
            return
        if np.int64(boundary) < rank:
            start = np.int64(boundary) + 1
        else:
            stop = np.int64(boundary)


@plain_kernel(fastmath={"nnan", "nsz"})
def _fit_boxes(X: Array, tree: Tree) -> None:
    low, high, first_row = tree.low, tree.high, tree.first_row
    for node in range(len(tree.start) - 1, 0, -1):
        if tree.stop[node] - tree.start[node] > LEAF_SIZE:
            first_row[node] = min(first_row[2 * node], first_row[2 * node + 1])
            for feature in range(X.shape[1]):
                low[node, feature] = min(low[2 * node, feature], low[2 * node + 1, feature])
                high[node, feature] = max(high[2 * node, feature], high[2 * node + 1, feature])
        elif tree.stop[node]:
            _bound_rows(X, tree, node, np.int64(1))
            first_row[node] = len(X)
            for position in range(tree.start[node], tree.stop[node]):
                tree.rows[position] = row = tree.rows[position] & tree.index_mask
                tree.leaves[row], first_row[node] = node, min(first_row[node], row)
                for feature in range(X.shape[1]):
                    tree.points[position, feature] = X[row, feature]


@plain_kernel
def _descend(tree: Tree, X: Array, leaves: Array) -> None:
    for row in range(len(X)):
        node = 1
        while tree.stop[node] - tree.start[node] > LEAF_SIZE:
            node = 2 * node + (X[row, tree.feature[node]] >= tree.threshold[node])
        leaves[row] = node
