"""New rows' neighbours, by a best-first walk along the fitted graph from the nearest cells."""

import numpy as np
from scipy import sparse

from ..._utils import Array, plain_kernel, row_blocks, thread_map
from .._distances import squared_distance
from .._ranking import measure_nearest, offer
from .._searches import Nearest, ShortlistSearch
from .._sparse_graphs import csr_from_neighbors
from ._descent import MOST_HOSTS, cell_means

_N_ENTERED = 3  # cells


class Walk:
    """The graph in both directions, and after the rows a vertex for each cell, leading to its own.

    A query within ``tolerance`` of a fitted row takes over that row's list.
    """

    def __init__(self, points: Array, neighbors: Array, cells: Array, tolerance: float) -> None:
        self.points, self.neighbors, self.tolerance = points, neighbors, tolerance
        self.centres = ShortlistSearch(cell_means(points, cells))
        cells = np.unique(cells, return_inverse=True)[1]
        edges = csr_from_neighbors(np.ones(neighbors.shape, bool), neighbors, len(points))
        members = csr_from_neighbors(np.ones(len(cells), bool), cells[:, None], cells.max() + 1).T
        graph = sparse.vstack([edges + edges.T, members], format="csr")
        self.starts, self.targets = graph.indptr.astype(np.intp), graph.indices.astype(np.int32)
        self.stops = np.minimum(self.starts[1:], self.starts[:-1] + MOST_HOSTS)

    def nearest(self, X: Array, itself: Array, count: int, beam: int, n_jobs: int) -> Nearest:
        """Walk until the ``beam`` nearest rows that were seen have all been left."""
        no_row, n_entered = np.full(len(X), -1), min(_N_ENTERED, self.centres.n_rows)
        entries = len(self.points) + self.centres.nearest(X, no_row, n_entered, n_jobs)[1]
        takes_over = itself[0] < 0 and count <= self.neighbors.shape[1] + 1
        tolerance, order = self.tolerance if takes_over else -1.0, entries[:, 0].argsort()
        distances, indices = np.empty((len(X), count)), np.empty((len(X), count), np.intp)
        graph = self.points, self.starts, self.stops, self.targets

        def walk(block: slice) -> None:
            rows, marks = order[block], np.zeros(len(self.points), np.int16)
            queries, left_out = X[rows], itself[rows]
            floors, near = np.full((len(rows), beam), np.inf), np.zeros((len(rows), beam), np.intp)
            _walk(*graph, queries, entries[rows], left_out, tolerance, marks, floors, near)
            if len(copies := np.flatnonzero(floors[:, 0] <= tolerance)):
                near[copies, 1:count] = self.neighbors[near[copies, 0], : count - 1]
                floors[copies, :count], floors[copies, count:] = 0, np.inf
            distances[rows], indices[rows] = measure_nearest(
                queries, self.points, near, floors, left_out, count
            )

        blocks = row_blocks(len(X), 0, max_rows=2**12 // beam + 1)
        thread_map(walk, blocks, n_jobs=n_jobs, description="Neighbours of new rows")
        return distances, indices


@plain_kernel
def _walk(
    points: Array,
    starts: Array,
    stops: Array,
    targets: Array,
    X: Array,
    entries: Array,
    itself: Array,
    tolerance: float,
    marks: Array,
    distances: Array,
    indices: Array,
) -> None:
    beam = distances.shape[1]
    for row in range(len(X)):
        seen, left, n_held, n_entered = 2 * row + 1, 2 * row + 2, np.int64(0), 0
        while distances[row, 0] > tolerance:
            if n_entered < entries.shape[1]:
                vertex = entries[row, n_entered]
                n_entered += 1
            else:
                place = 0
                while place < n_held and marks[indices[row, place]] == left:
                    place += 1
                if place == n_held:
                    break
                vertex = indices[row, place]
                marks[vertex] = left
            for edge in range(starts[vertex], stops[vertex]):
                other = np.int64(targets[edge])
                if marks[other] < seen and other != itself[row]:
                    marks[other] = seen
                    distance = np.sqrt(squared_distance(X, row, points, other))
                    offer(distances, indices, row, n_held, distance, other)
                    n_held = min(n_held + 1, beam)
