"""The cheapest matching of two diagrams, exactly and in linear memory.

This is the Hungarian method with shortest augmenting paths. It is right from any duals, and quick
from good ones, so it starts from those of the matching of every other bar. No table of costs is
built: a path asks a tree for a bar's partners only when they could lie on it.
"""

from heapq import heappop, heappush

import numpy as np
from scipy.spatial import KDTree

from ..._utils import Array, inner_kernel, kernel
from ._matching_tree import SPARE, Norms, Side, build_tree, find_cheapest, pair_cost, raise_dual

_FEW_BARS = 40  # need no coarser matching to start from
_N_LISTED = 12  # partners that a bar remembers between searches
_WIDENING = 6.0  # of the margin within which a bar looks for further partners
_DUAL_ERROR = 2.0**-48  # of the duals; paths this close tie, and norms of 1 or inf make many ties
_ROOTS_PER_CALL = 4096  # Python sees Ctrl-C between calls
_GOLDEN_SECTION = 0.6180339887498949


def best_moves(first: Array, second: Array, order: float, ground_norm: float) -> Array:
    """Return the length of each move in an optimal matching of bars that are shorter than 1."""
    sides = [bars[KDTree(bars, leafsize=2).indices] for bars in sorted((first, second), key=len)]
    rows, columns = _match(sides[0], sides[1], (order, ground_norm))
    is_paired = rows.partners >= 0
    steps = rows.bars[is_paired] - columns.bars[rows.partners[is_paired]]
    unpaired = np.concatenate([rows.bars[~is_paired], columns.bars[columns.partners < 0]])
    return np.append(
        np.linalg.norm(steps, ground_norm, axis=1), cost_to_vanish(unpaired, (1, ground_norm))
    )


def cost_to_vanish(bars: Array, norms: Norms) -> Array:
    """Return the cost of each bar's move to the diagonal."""
    return ((bars[:, 1] - bars[:, 0]) * 2 ** (1 / norms[1] - 1)) ** norms[0]


def _match(first: Array, second: Array, norms: Norms) -> tuple[Side, Side]:
    rows, columns = (
        Side(bars, cost_to_vanish(bars, norms), np.zeros(len(bars)), np.full(len(bars), -1))
        for bars in (first, second)
    )
    if len(first) > _FEW_BARS:
        _fit_duals(columns, _match(first[1::2].copy(), second[1::2].copy(), norms)[0], norms)
    # A bar may stay unmatched only if its dual has reached its cap.
    _settle(rows, columns, np.arange(len(first)), norms)
    is_pending = (columns.partners < 0) & (columns.duals < columns.caps)
    _settle(columns, rows, np.flatnonzero(is_pending), norms)
    return rows, columns


def _settle(rows: Side, columns: Side, roots: Array, norms: Norms) -> None:
    # Taken in order, the first rows would use up the partners of the next.
    roots = roots[np.argsort(roots * _GOLDEN_SECTION % 1)]
    for start in range(0, len(roots), _ROOTS_PER_CALL):
        _augment(rows, columns, roots[start : start + _ROOTS_PER_CALL], norms)


@kernel
def _fit_duals(side: Side, others: Side, norms: Norms) -> None:
    """Give each bar the highest dual that the others' duals allow."""
    nodes, found, values = build_tree(others), np.empty(2 + SPARE, np.int64), np.empty(2 + SPARE)
    for bar, cap in enumerate(side.caps):
        count = find_cheapest(side.bars, bar, others, nodes, norms, cap, np.int64(1), found, values)
        side.duals[bar] = values[0] if count else cap


@kernel
def _augment(rows: Side, columns: Side, roots: Array, norms: Norms) -> None:
    """From each root, follow the cheapest path to an unmatched column or to a row that vanishes.

    The search is Dijkstra's. Its heap holds columns, and after them rows whose further partners
    are due. A row reaches a column at its offset, plus their cost, less the column's dual. Those
    duals only fall, so a row's floor under the columns that it has not listed stays true.
    """
    n_rows, n_columns, nodes = len(rows.bars), len(columns.bars), build_tree(columns)
    room = n_columns + _N_LISTED + SPARE
    found, values = np.empty(room, np.int64), np.empty(room)
    listed, costs = np.empty((n_rows, _N_LISTED), np.int64), np.empty((n_rows, _N_LISTED))
    n_listed, floors, listed_for = np.full(n_rows, 0), np.full(n_rows, -np.inf), np.full(n_rows, -1)
    visited, offsets = np.empty(n_rows, np.int64), np.empty(n_rows)
    reach, via = np.empty(n_columns), np.empty(n_columns, np.int64)
    reached_for = np.full(n_columns, -1)
    hidden, hidden_duals = np.empty(n_columns, np.int64), np.empty(n_columns)
    for root in roots:
        best, last_row, last_column = rows.caps[root], root, -1
        visited[0], offsets[root], n_visited, n_hidden = root, 0.0, 1, 0
        heap = [(0.0, 0) for _ in range(0)]
        row, is_new, level, tie = root, True, -np.inf, 0.0
        while True:
            offset = offsets[row]
            # A list that was made while columns are hidden would not serve later searches.
            uses_list = is_new or (listed_for[row] != root and n_hidden == 0)
            if uses_list:
                if not is_new:
                    cap, most = rows.caps[row], np.int64(_N_LISTED)
                    count = find_cheapest(
                        rows.bars, row, columns, nodes, norms, cap, most, found, values
                    )
                    n_listed[row], listed_for[row] = count, root
                    floors[row] = values[most - 1] if count == most else cap
                    for rank in range(count):
                        listed[row, rank] = found[rank]
                        costs[row, rank] = pair_cost(
                            rows.bars, row, columns.bars, found[rank], norms
                        )
                count, due = n_listed[row], offset + floors[row]
                for rank in range(count):
                    found[rank] = listed[row, rank]
                    values[rank] = costs[row, rank] - columns.duals[found[rank]]
            else:
                margin = level - offset - rows.duals[row]
                is_wider = row != root and margin > 100 * tie
                due = min(best, level + _WIDENING * margin) if is_wider else best
                ceiling, most = due - offset - tie, np.int64(0)
                count = find_cheapest(
                    rows.bars, row, columns, nodes, norms, ceiling, most, found, values
                )
            for rank in range(count):
                if columns.partners[found[rank]] < 0 and offset + values[rank] < best:
                    best, last_row, last_column = offset + values[rank], row, found[rank]
            for rank in range(count):
                column, length = found[rank], offset + values[rank]
                if length >= best - tie:
                    continue
                if reached_for[column] != root or length < reach[column]:
                    reached_for[column], reach[column], via[column] = root, length, row
                    heappush(heap, (length, column))
                if not uses_list and length <= level + tie:
                    # No row can do better, and among ties every row would find it again.
                    hidden[n_hidden], hidden_duals[n_hidden] = column, columns.duals[column]
                    columns.duals[column] = -np.inf
                    n_hidden += 1
            if due < best:
                heappush(heap, (due, n_columns + row))

            length, item = np.inf, -1
            while heap and item < 0:
                length, item = heappop(heap)
                if item < n_columns and length != reach[item]:
                    item = -1
            if item < 0 or length >= best - tie:
                break
            level, is_new = max(level, length), item < n_columns
            row = columns.partners[item] if is_new else item - n_columns
            if is_new:
                reach[item], offsets[row] = -np.inf, length - rows.duals[row]
                visited[n_visited] = row
                n_visited += 1
                tie = max(tie, _DUAL_ERROR * max(abs(length), abs(rows.duals[row])))
                if offsets[row] + rows.caps[row] < best:
                    best, last_row, last_column = offsets[row] + rows.caps[row], row, -1
        for position in range(n_hidden):
            raise_dual(columns, nodes, hidden[position], hidden_duals[position])
        _shift_duals(rows, columns, visited[:n_visited], offsets, best)
        _flip_path(rows, columns, via, last_row, last_column)


@inner_kernel
def _shift_duals(rows: Side, columns: Side, visited: Array, offsets: Array, length: float) -> None:
    """Make the pairs on a shortest path of this length cost just the sum of their duals."""
    for row in visited:
        dual = length - offsets[row]
        if rows.partners[row] >= 0:
            columns.duals[rows.partners[row]] -= max(dual - rows.duals[row], 0.0)
        rows.duals[row] = dual


@inner_kernel
def _flip_path(rows: Side, columns: Side, via: Array, row: int, column: int) -> None:
    """Give a row a column, or none, and pass its old one back along the path."""
    while True:
        former, rows.partners[row] = rows.partners[row], column
        if column >= 0:
            columns.partners[column] = row
        if former < 0:
            return
        row, column = via[former], former
