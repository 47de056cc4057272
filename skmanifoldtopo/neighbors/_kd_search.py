"""Searches of a k-d tree for a group of nearby queries at once, one in each SIMD lane.

A key holds the leading bits of a distance (squared, if Euclidean) above a row's number, so one
integer comparison sorts by both, and what is found does not depend on the other queries.
"""

from typing import Any, NamedTuple

import numpy as np

from .._utils import (
    Array,
    aligned_zeros,
    fill_lanes,
    inline_kernel,
    inner_kernel,
    lane_bits,
    lane_squares,
    load_lanes,
    plain_kernel,
    store_lanes,
    trailing_zeros,
)
from ._kd_tree import LEAF_SIZE, NO_KEY, Tree

GROUP = 16


class _Walk(NamedTuple):
    """The state of one group's search."""

    queries: Array  # a row for each feature
    totals: Array  # a row for each of a leaf's rows
    stack: Array
    scanned_by: Array  # the last group to scan each leaf
    power: float


def _new_walk(tree: Tree, power: float) -> _Walk:
    queries, totals = aligned_zeros(tree.points.shape[1], GROUP), aligned_zeros(LEAF_SIZE, GROUP)
    return _Walk(
        queries, totals, np.empty(GROUP + 64, np.intp), np.full(len(tree.size), -1), float(power)
    )


def nearest_in_tree(
    tree: Tree, X: Array, rows: Array, leaves: Array, n_candidates: int, power: float
) -> tuple[Array, Array, int]:
    """Return the candidates of ``X[rows]``, rising floors on their distances, and the leaves read.

    The last floor also holds for every row that is not listed. ``leaves`` are where the rows
    of ``X`` lie; the search is fast if ``rows`` come in the tree's order.
    """
    lists = aligned_zeros(n_candidates + LEAF_SIZE, GROUP).view(np.int64)
    floors = np.empty((len(rows), n_candidates))
    candidates = np.empty(floors.shape, np.intp)
    n_scans = _collect_nearest(
        tree, X, rows, leaves, _new_walk(tree, power), lists, candidates, floors
    )
    return candidates, floors, n_scans


def pairs_in_tree(
    tree: Tree, X: Array, rows: Array, reach: float, power: float
) -> tuple[Array, Array, Array]:
    """Return the query, the tree's row and the distance of each pair within ``reach``."""
    limit = reach * reach if power == 2 else reach
    n_pairs = 64 * len(rows)
    while True:
        ends, lengths = np.empty((2, n_pairs), np.intp), np.empty(n_pairs)
        n_pairs = _collect_pairs(tree, X, rows, limit, _new_walk(tree, power), ends, lengths)
        if n_pairs <= len(lengths):
            return ends[0, :n_pairs], ends[1, :n_pairs], lengths[:n_pairs]


@inline_kernel
def _accumulate(total: Any, gap: Any, power: float) -> Any:
    if power == 2:
        return total + lane_squares(gap)
    gap = max(gap, gap * -1.0)
    return total + gap if power == 1 else max(gap, total)  # in this order, never -0.0


@inline_kernel
def _measure_leaf(tree: Tree, leaf: int, walk: _Walk) -> None:
    """Fill ``walk.totals``, four rows at a time so that no addition waits for the last."""
    points, power = tree.points, walk.power
    for offset in range(0, LEAF_SIZE, 4):
        row = np.uint64((leaf - len(tree.feature)) * LEAF_SIZE + offset)
        first = second = third = fourth = fill_lanes(0.0, GROUP)
        for feature in range(points.shape[1]):
            values = load_lanes(walk.queries, feature, GROUP)
            first = _accumulate(first, values - points[row, feature], power)
            second = _accumulate(second, values - points[row + np.uint64(1), feature], power)
            third = _accumulate(third, values - points[row + np.uint64(2), feature], power)
            fourth = _accumulate(fourth, values - points[row + np.uint64(3), feature], power)
        store_lanes(walk.totals, offset, first)
        store_lanes(walk.totals, offset + 1, second)
        store_lanes(walk.totals, offset + 2, third)
        store_lanes(walk.totals, offset + 3, fourth)


@inner_kernel
def _start_group(tree: Tree, X: Array, rows: Array, first: int, walk: _Walk) -> None:
    for lane in range(GROUP):
        row = rows[min(first + lane, len(rows) - 1)]
        for feature in range(X.shape[1]):
            walk.queries[feature, lane] = X[row, feature]
    walk.stack[0] = 1


@inline_kernel
def _next_leaf(tree: Tree, walk: _Walk, size: Any, group: int, worst: Any) -> tuple[int, Any]:
    """Return a new leaf that may hold a key under ``worst`` (or 0), and the stack's size."""
    queries, stack = walk.queries, walk.stack
    while size:
        size -= 1
        node = stack[size]
        if walk.scanned_by[node] == group:
            continue
        total = fill_lanes(0.0, GROUP)
        for feature in range(len(queries)):
            values = load_lanes(queries, feature, GROUP)
            inside = min(max(values, tree.low[node, feature]), tree.high[node, feature])
            total = _accumulate(total, values - inside, walk.power)
        if not (lane_bits(total) & ~tree.index_mask | tree.first_row[node]) < worst:
            continue
        if node >= len(tree.feature):
            walk.scanned_by[node] = group
            return node, size
        near = 2 * node + (queries[tree.feature[node], GROUP // 2] > tree.threshold[node])
        stack[size], stack[size + 1] = near ^ 1, near
        size += 2
    return 0, 0


@plain_kernel
def _collect_nearest(
    tree: Tree,
    X: Array,
    rows: Array,
    leaves: Array,
    walk: _Walk,
    lists: Array,
    candidates: Array,
    floors: Array,
) -> int:
    """``lists`` holds the sorted keys, and after them those of one leaf that wait to enter."""
    width, n_scans = candidates.shape[1], 0
    for first in range(0, len(rows), GROUP):
        n_lanes, size = min(GROUP, len(rows) - first), np.int64(1)
        _start_group(tree, X, rows, first, walk)
        # Each query's own surroundings come first, or a stray one would be led through the tree.
        for lane in range(n_lanes):
            node = leaves[rows[first + lane]]
            while tree.size[node] < width:
                node //= 2
            walk.stack[size] = node
            size += node != walk.stack[size - 1]
        worst = fill_lanes(NO_KEY, GROUP)
        for rank in range(width):
            store_lanes(lists, rank, worst)
        while True:
            leaf, size = _next_leaf(tree, walk, size, first, worst)
            if not leaf:
                break
            n_scans += 1
            _measure_leaf(tree, leaf, walk)
            stop = width
            for slot in range(tree.size[leaf]):
                total = load_lanes(walk.totals, slot, GROUP)
                key = (
                    lane_bits(total) & ~tree.index_mask
                    | tree.rows[(leaf - len(tree.feature)) * LEAF_SIZE + slot]
                )
                store_lanes(lists, stop, key)
                stop += (key < worst) != 0
            for waiting in range(width, stop):
                key, before = load_lanes(lists, waiting, GROUP), fill_lanes(0, GROUP)
                for rank in range(width):
                    held = load_lanes(lists, rank, GROUP)
                    store_lanes(lists, rank, min(held, max(before, key)))
                    before = held
            worst = load_lanes(lists, width - 1, GROUP)
        for lane in range(n_lanes):
            for rank in range(width):
                entry = lists[rank, lane]
                floor = np.int64(entry & ~tree.index_mask).view(np.float64)
                candidates[first + lane, rank] = entry & tree.index_mask
                floors[first + lane, rank] = np.sqrt(floor) if walk.power == 2 else floor
    return n_scans


@plain_kernel
def _collect_pairs(
    tree: Tree, X: Array, rows: Array, limit: float, walk: _Walk, ends: Array, lengths: Array
) -> int:
    """Count the pairs, and list as many as there is room for."""
    n_pairs, limits = 0, fill_lanes(limit, GROUP)
    worst = lane_bits(limits) | tree.index_mask  # above every row's number
    for first in range(0, len(rows), GROUP):
        in_use, size = (1 << min(GROUP, len(rows) - first)) - 1, np.int64(1)
        _start_group(tree, X, rows, first, walk)
        while True:
            leaf, size = _next_leaf(tree, walk, size, first, worst)
            if not leaf:
                break
            _measure_leaf(tree, leaf, walk)
            for slot in range(tree.size[leaf]):
                near = in_use & ~np.int64(limits < load_lanes(walk.totals, slot, GROUP))
                while near:
                    lane = trailing_zeros(near)
                    near &= near - 1
                    if n_pairs < len(lengths):
                        total = walk.totals[slot, lane]
                        ends[0, n_pairs] = rows[first + lane]
                        ends[1, n_pairs] = tree.rows[(leaf - len(tree.feature)) * LEAF_SIZE + slot]
                        lengths[n_pairs] = np.sqrt(total) if walk.power == 2 else total
                    n_pairs += 1
    return n_pairs
