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
    row_blocks,
    thread_map,
)
from ._rules import Rule, Split

_ROWS_PER_TASK = 8192


class Tree(NamedTuple):
    """Nodes in breadth-first order. Splits act on the coordinates ``(X - origin) / scale``."""

    origin: Array
    scale: float
    vectors: Array  # the direction or centre of each split
    thresholds: Array
    by_distance: Array
    left: Array  # the right child is the next node; -1 at a leaf
    first_cell: Array  # leaves are numbered from left to right, so a node's own are consecutive
    depths: Array

    @property
    def n_cells(self) -> int:
        return (len(self.left) + 1) // 2

    def starts(self, depth: int) -> Array:
        """Return the first leaf of each cell at a depth."""
        return np.unique(self.first_cell[self.depths <= depth])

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
    n_jobs: int | None,
    verbose: int,
) -> Tree:
    """Split the rows level by level, until ``max_depth`` or until the rule finds no split."""
    check_memory(
        40.0 * min(len(X), 2 ** min(max_depth, 62)) * X.shape[1],
        "The cells of the tree",
        "Lower max_depth",
    )
    # Any origin amid the rows keeps their digits, provided that it is no outlier.
    sample = np.sort(X[:: max(len(X) // 16, 1)], axis=0)
    origin = sample[len(sample) // 2].astype(np.float64)
    scale = max(power_of_two_scale(X), 2.0**-1000)  # whose inverse is finite
    rule = make_rule(X, origin, scale)
    nodes: list[tuple[Array, float, bool, int, int, int]] = []
    level = [(np.arange(len(X)), 0)]  # each cell's rows, and the number of rows to its left
    for depth in range(max_depth + 1):
        splits: list[Split | None] = [None] * len(level)
        if depth < max_depth:
            splits = thread_map(
                lambda task: rule.split(*task) if len(task[0]) >= 2 * rule.min_size else None,
                [(rows, random_state.random_sample()) for rows, _ in level],
                n_jobs=n_jobs if len(X) >= 1000 * len(level) else 1,
                verbose=verbose,
                description=f"Depth {depth + 1}",
            )
        next_start = len(nodes) + len(level)
        children: list[tuple[Array, int]] = []
        for (rows, offset), split in zip(level, splits, strict=True):
            if split is None:
                nodes.append((origin, 0.0, False, -1, offset, depth))
                continue
            nodes.append((*split[:3], next_start + len(children), offset, depth))
            left, right = rows.compress(~split.goes_right), rows.compress(split.goes_right)
            children += [(left, offset), (right, offset + len(left))]
        if not (level := children):
            break
    tree = Tree(origin, scale, *map(np.array, zip(*nodes, strict=True)))
    return tree._replace(first_cell=np.unique(tree.first_cell, return_inverse=True)[1])


def route(tree: Tree, X: Array, n_jobs: int | None) -> Array:
    """Return the cell of each row."""
    blocks = row_blocks(len(X), 0, max_rows=_ROWS_PER_TASK)
    return np.concatenate(thread_map(lambda rows: _route(tree, X[rows]), blocks, n_jobs=n_jobs))


@kernel(fastmath={"reassoc", "contract"})
def _route(tree: Tree, X: Array) -> Array:
    cells, row = np.empty(len(X), dtype=np.int64), np.empty(X.shape[1])
    for i in range(len(X)):
        _rescale(X[i], tree.origin, 1 / tree.scale, row)
        node = 0
        while tree.left[node] >= 0:
            value = 0.0
            if tree.by_distance[node]:
                for j in range(len(row)):
                    value += (row[j] - tree.vectors[node, j]) ** 2
            else:
                for j in range(len(row)):
                    value += row[j] * tree.vectors[node, j]
            node = tree.left[node] + (value > tree.thresholds[node])
        cells[i] = tree.first_cell[node]
    return cells


@inner_kernel(fastmath=False)
def _rescale(row: Array, origin: Array, factor: float, out: Array) -> None:
    """Write a row in the tree's coordinates."""
    for j in range(len(out)):
        out[j] = row[j] * factor - origin[j] * factor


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


def coarse_means(moments: Moments, starts: Array) -> Array:
    """Return for each leaf the mean of the coarser cell that holds it."""
    if len(starts) == len(moments.counts):
        return moments.means
    sums = np.add.reduceat(moments.means * moments.counts[:, None], starts)
    means = sums / np.add.reduceat(moments.counts, starts)[:, None]
    return np.repeat(means, np.diff(starts, append=len(moments.counts)), axis=0)


def errors_by_depth(tree: Tree, fitted: Moments, measured: Moments) -> Array:
    """Return the mean squared distance from the measured rows to the fitted means, by depth."""
    depths = range(tree.depths[-1] + 1)
    shifts = (measured.means - coarse_means(fitted, tree.starts(depth)) for depth in depths)
    between = np.array([np.einsum("i,ij,ij", measured.counts, shift, shift) for shift in shifts])
    return (between + measured.squares.sum()) / measured.counts.sum() * tree.scale * tree.scale


def covariance_dimensions(tree: Tree, X: Array, cells: Array, epsilon: float) -> Array:
    """Return by depth the mean, over rows, of the covariance dimension of the row's cell."""
    order = np.argsort(cells, kind="stable")
    rows = (X[order].astype(np.float64) - tree.origin) / tree.scale
    totals = [
        sum(
            len(cell) * _covariance_dimension(cell, epsilon)
            for cell in np.split(rows, np.searchsorted(cells[order], tree.starts(depth)[1:]))
            if len(cell) > 1
        )
        for depth in range(tree.depths[-1] + 1)
    ]
    return np.array(totals) / len(X)


def _covariance_dimension(cell: Array, epsilon: float) -> int:
    centred = cell - cell[0]  # so that equal rows give exact zeros
    centred -= centred.mean(axis=0)
    gram = centred @ centred.T if len(cell) < cell.shape[1] else centred.T @ centred
    left_out = np.cumsum(np.linalg.eigvalsh(gram))
    return int(np.sum(left_out > (epsilon + NEGLIGIBLE) * left_out[-1]))
