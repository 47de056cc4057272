"""The forces of t-SNE on a graph: a pull along each edge, and a push from a sample of rows.

The rows are in random order, so any run of them is a fair sample, and it is read in memory order.
All rows move at once, so the result is the same on any number of threads.
"""

import numpy as np
from scipy import sparse

from ..._utils import Array, kernel_array, plain_kernel, row_blocks, steps, thread_map

_TILE = 256  # rows whose work fits in the fastest cache
_TASK_ROWS = 16 * _TILE
_EARLY_TIGHTNESS, _EARLY_SHARE = 8.0, 0.25  # groups gather first, and pass each other while small
_MOMENTUM, _MEMORY = 0.8, 0.95  # of the two running means of Adam (Kingma and Ba, 2015)
_ZERO, _ONE = np.float32(0), np.float32(1)


def relax(
    graph: sparse.csr_array,
    start: Array,
    tightness: float,
    stiffness: float,
    n_epochs: int,
    n_pushers: int,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> Array:
    """Return where the forces move the rows, with a spring of ``stiffness`` back to ``start``."""
    n_rows, n_axes = start.shape
    start = kernel_array(start, np.float32)
    points = start.copy()
    edges = (
        kernel_array(graph.indptr, np.uint64),
        kernel_array(graph.indices, np.uint32),
        kernel_array(graph.data, np.float32),
    )
    pulls, pushes, means, squares = np.zeros((4, n_rows, n_axes), np.float32)
    # A run may start at any row, so the first rows follow the last again.
    columns = np.empty((n_axes, n_rows + _TILE + n_pushers), np.float32)
    wrapped = np.arange(_TILE + n_pushers) % n_rows
    runs = np.empty(-(-n_rows // _TILE), np.intp)
    tasks = row_blocks(n_rows, 0, max_rows=_TASK_ROWS)

    def measure(rows: slice) -> float:
        _pull(points.ravel(), (0,) * n_axes, *edges, rows.start, pulls[rows])
        work = np.empty((n_axes + 2, _TILE), np.float32)
        return _push(columns, runs, min(n_pushers, n_rows), rows.start, work, pushes[rows])

    for epoch in steps(range(n_epochs), "Epochs"):
        done = epoch / n_epochs
        columns[:, :n_rows], columns[:, n_rows:] = points.T, points[wrapped].T
        runs[:] = rng.integers(n_rows, size=len(runs))
        closeness = sum(thread_map(measure, tasks, n_jobs=n_jobs)) / n_rows
        pull = max(float(tightness), _EARLY_TIGHTNESS * (1 - done / _EARLY_SHARE))
        rate = (1 - done) * (1 - _MEMORY ** (epoch + 1)) ** 0.5
        forces = pull * pulls + pushes / closeness + float(stiffness) * (start - points)
        means += (1 - _MOMENTUM) * (forces - means)
        squares += (1 - _MEMORY) * (forces**2 - squares)
        points += rate * means / (np.sqrt(squares) + 1e-7)
    return points.astype(float)


@plain_kernel
def _pull(
    points: Array,
    axes: tuple[int, ...],
    starts: Array,
    others: Array,
    weights: Array,
    first: int,
    forces: Array,
) -> None:
    """Sum the pulls on the rows from ``first``; a tuple's length is known when compiling."""
    n_axes, second = np.uint64(len(axes)), np.uint64(min(len(axes) - 1, 1))
    for position in range(len(forces)):
        row, force = np.uint64(first + position), forces[position]
        # The first two sums stay in registers, which halves the time of a flat map.
        here, across, up = row * n_axes, _ZERO, _ZERO
        for axis in range(np.uint64(2), n_axes):
            force[axis] = 0
        for edge in range(starts[row], starts[row + np.uint64(1)]):
            there, square = others[edge] * n_axes, _ONE
            for axis in range(n_axes):
                step = points[there + axis] - points[here + axis]
                square += step * step
            strength = weights[edge] / square
            across += strength * (points[there] - points[here])
            up += strength * (points[there + second] - points[here + second])
            for axis in range(np.uint64(2), n_axes):
                force[axis] += strength * (points[there + axis] - points[here + axis])
        force[0], force[second] = across, up


@plain_kernel
def _push(columns: Array, runs: Array, count: int, first: int, work: Array, forces: Array) -> float:
    """Sum the pushes of ``count`` rows on each row from ``first``; return their total closeness.

    Each innermost loop is simple enough to vectorise.
    """
    n_axes, total = len(columns), 0.0
    strengths, sums = work[n_axes], work[n_axes + 1]
    for tile in range(0, len(forces), _TILE):
        size, run = min(_TILE, len(forces) - tile), runs[(first + tile) // _TILE]
        work[:] = 0
        for other in range(run, run + count):
            strengths[:] = 1
            for axis in range(n_axes):
                here, there = columns[axis, first + tile :], columns[axis, other:]
                for row in range(size):
                    step = here[row] - there[row]
                    strengths[row] += step * step
            for row in range(size):
                closeness = _ONE / strengths[row]
                sums[row] += closeness
                strengths[row] = closeness * closeness
            for axis in range(n_axes):
                here, there, force = (
                    columns[axis, first + tile :],
                    columns[axis, other:],
                    work[axis],
                )
                for row in range(size):
                    force[row] += strengths[row] * (here[row] - there[row])
        for row in range(size):
            total += sums[row]
            for axis in range(n_axes):
                forces[tile + row, axis] = work[axis, row]
    return total
