"""A binary partition in flat arrays: growing it, routing rows, and the statistics of its cells."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._utils import (
    NEGLIGIBLE,
    Array,
    check_memory,
    inner_kernel,
    kernel,
    power_of_two_scale,
    thread_map,
)
from ._rules import Rule, Split

_ROWS_PER_TASK = 8192
_ABREAST = 8  # rows routed together, so that none waits for its own last comparison


class Tree(NamedTuple):
    """Nodes in breadth-first order. Splits act on the coordinates ``(X - origin) / scale``."""

    origin: Array
    scale: float
    vectors: Array  # the distinct directions and centres
    vector_index: Array
    thresholds: Array
    by_distance: Array
    left: Array  # the right child is the next node; -1 at a leaf
    cells: Array  # leaves are numbered from left to right; -1 at other nodes
    depths: Array

    @property
    def n_cells(self) -> int:
        return (len(self.left) + 1) // 2

    def restore(self, rows: Array) -> Array:
        """Take rows from the tree's coordinates back to the user's."""
        return rows * self.scale + self.origin


class Moments(NamedTuple):
    """Each cell's weight, mean, and sum of squared distances to it, in the tree's coordinates."""

    counts: Array
    means: Array
    squares: Array

    def mean_error(self) -> float:
        """Return the mean squared distance from a row to the mean of its cell."""
        return self.squares.sum() / self.counts.sum()


def grow(
    X: Array,
    make_rule: Callable[[Array, Array, float], Rule],
    max_depth: int,
    random_state: np.random.RandomState,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Tree:
    """Split the rows level by level, until ``max_depth`` or until the rule finds no split."""
    check_memory(
        24.0 * min(len(X), 2 ** min(max_depth, 62)) * X.shape[1],
        "The cells of the tree",
        "Lower max_depth",
    )
    # Any origin amid the rows keeps their digits, provided that it is no outlier.
    sample = np.sort(X[:: max(len(X) // 16, 1)], axis=0)
    origin = sample[len(sample) // 2].astype(np.float64)
    scale = max(power_of_two_scale(X), 2.0**-1000)  # whose inverse is finite
    rule = make_rule(X, origin, scale)
    vectors: dict[bytes, int] = {}
    nodes: list[tuple[int, float, bool, int, int]] = []
    level = [np.arange(len(X))]
    for depth in range(max_depth + 1):
        splits: list[Split | None] = [None] * len(level)
        if depth < max_depth:
            splits = thread_map(
                lambda task: rule.split(*task) if len(task[0]) >= 2 * rule.min_size else None,
                list(zip(level, random_state.random_sample(len(level)), strict=True)),
                n_jobs=n_jobs if len(X) >= 1000 * len(level) else 1,
                verbose=verbose,
                description=f"Depth {depth + 1}",
            )
        next_start = len(nodes) + len(level)
        children: list[Array] = []
        for rows, split in zip(level, splits, strict=True):
            if split is None:
                nodes.append((0, 0.0, False, -1, depth))
                continue
            index = vectors.setdefault(split.vector.tobytes(), len(vectors))
            left = next_start + len(children)
            nodes.append((index, split.threshold, split.by_distance, left, depth))
            children += [rows.compress(~split.goes_right), rows.compress(split.goes_right)]
        if not (level := children):
            break
    indices, thresholds, by_distance, lefts, depths = map(np.array, zip(*nodes, strict=True))
    table = np.frombuffer(bytearray().join(vectors)).reshape(-1, X.shape[1])
    return Tree(
        origin, scale, table, indices, thresholds, by_distance, lefts, _number_leaves(lefts), depths
    )


def _number_leaves(left: Array) -> Array:
    children, leaves, stack = left.tolist(), [], [0]
    while stack:
        node = stack.pop()
        if children[node] < 0:
            leaves.append(node)
        else:
            stack += [children[node] + 1, children[node]]
    cells = np.full(len(left), -1)
    cells[leaves] = np.arange(len(leaves))
    return cells


def route(tree: Tree, X: Array, n_jobs: int | None = None) -> Array:
    """Return the cell of each row, or -1 if the row is not finite."""
    blocks = [X[start : start + _ROWS_PER_TASK] for start in range(0, len(X), _ROWS_PER_TASK)]
    return np.concatenate(thread_map(lambda rows: _route(rows, *tree[:-1]), blocks, n_jobs=n_jobs))


@kernel(fastmath={"reassoc", "contract"})
def _route(
    X: Array,
    origin: Array,
    scale: float,
    vectors: Array,
    vector_index: Array,
    thresholds: Array,
    by_distance: Array,
    left: Array,
    cells: Array,
) -> Array:
    found = np.empty(len(X), dtype=np.int64)
    block, nodes = np.empty((_ABREAST, len(origin))), np.empty(_ABREAST, dtype=np.int64)
    for start in range(0, len(X), _ABREAST):
        n_rows = min(_ABREAST, len(X) - start)
        for i in range(n_rows):
            nodes[i] = 0
            found[start + i] = _rescale(X[start + i], origin, 1 / scale, block[i])
        is_moving = True
        while is_moving:
            is_moving = False
            for i in range(n_rows):
                node = nodes[i]
                if left[node] < 0:
                    continue
                vector, value = vector_index[node], 0.0
                if by_distance[node]:
                    for j in range(len(origin)):
                        value += (block[i, j] - vectors[vector, j]) ** 2
                else:
                    for j in range(len(origin)):
                        value += block[i, j] * vectors[vector, j]
                nodes[i], is_moving = left[node] + (value > thresholds[node]), True
        for i in range(n_rows):
            found[start + i] = cells[nodes[i]] if found[start + i] else -1
    return found


@inner_kernel(fastmath=False)
def _rescale(row: Array, origin: Array, factor: float, out: Array) -> bool:
    """Write a row in the tree's coordinates, and tell whether it was finite."""
    is_finite = True
    for j in range(len(out)):
        out[j] = row[j] * factor - origin[j] * factor
        is_finite &= abs(row[j]) < np.inf
    return is_finite


def measure(tree: Tree, X: Array, cells: Array, moments: Moments | None = None) -> Moments:
    """Return the moments of the rows in each cell, added to any earlier ones."""
    n_cells = tree.n_cells
    start = moments or (np.zeros(n_cells), np.zeros((n_cells, X.shape[1])), np.zeros(n_cells))
    moments = Moments(*map(np.array, start))
    _add_rows(X, tree.origin, tree.scale, cells, *moments)
    return moments


@kernel(fastmath={"reassoc", "contract"})
def _add_rows(
    X: Array, origin: Array, scale: float, cells: Array, counts: Array, means: Array, squares: Array
) -> None:
    """Welford's update, which keeps the digits of a tight cell far from the origin."""
    row = np.empty(len(origin))
    for i, cell in enumerate(cells):
        _rescale(X[i], origin, 1 / scale, row)
        counts[cell] += 1
        share = 1 / counts[cell]
        square = 0.0
        for j in range(len(row)):
            offset = row[j] - means[cell, j]
            means[cell, j] += share * offset
            square += offset**2
        squares[cell] += (1 - share) * square


def cells_by_depth(tree: Tree) -> list[Array]:
    """Return for each depth the first leaf of each of its cells, whose leaves are consecutive."""
    first = tree.cells.copy()
    for depth in range(tree.depths[-1] - 1, -1, -1):
        parents = (tree.depths == depth) & (tree.left >= 0)
        first[parents] = first[tree.left[parents]]
    return [np.unique(first[tree.depths <= depth]) for depth in range(tree.depths[-1] + 1)]


def coarse_means(moments: Moments, starts: Array) -> Array:
    """Return for each leaf the mean of the coarser cell that holds it."""
    if len(starts) == len(moments.counts):
        return moments.means
    sums = np.add.reduceat(moments.means * moments.counts[:, None], starts)
    means = sums / np.add.reduceat(moments.counts, starts)[:, None]
    return np.repeat(means, np.diff(starts, append=len(moments.counts)), axis=0)


def errors_by_depth(tree: Tree, fitted: Moments, measured: Moments) -> Array:
    """Return the mean squared distance from the measured rows to the fitted means, by depth."""
    shifts = (measured.means - coarse_means(fitted, starts) for starts in cells_by_depth(tree))
    between = np.array([np.einsum("i,ij,ij", measured.counts, shift, shift) for shift in shifts])
    return (between + measured.squares.sum()) / measured.counts.sum() * tree.scale * tree.scale


def covariance_dimensions(tree: Tree, X: Array, cells: Array, epsilon: float) -> Array:
    """Return by depth the mean, over rows, of the covariance dimension of the row's cell."""
    order = np.argsort(cells, kind="stable")
    rows = (X[order].astype(np.float64) - tree.origin) / tree.scale
    totals = [
        sum(
            len(cell) * _covariance_dimension(cell, epsilon)
            for cell in np.split(rows, np.searchsorted(cells[order], starts[1:]))
            if len(cell) > 1
        )
        for starts in cells_by_depth(tree)
    ]
    return np.array(totals) / len(X)


def _covariance_dimension(cell: Array, epsilon: float) -> int:
    centred = cell - cell[0]  # so that equal rows give exact zeros
    centred -= centred.mean(axis=0)
    gram = centred @ centred.T if len(cell) < cell.shape[1] else centred.T @ centred
    left_out = np.cumsum(np.linalg.eigvalsh(gram))
    return int(np.sum(left_out > (epsilon + NEGLIGIBLE) * left_out[-1]))
