"""The edges of a nerve, and those that its homology can do without."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from ..._utils import Array, kernel
from ...neighbors import NeighborIndex

_FEW_POINTS = 500  # up to here all pairs cost less than a neighbour search
_EDGES_PER_CALL = 100_000  # Python sees Ctrl-C between calls
_POWER_ERROR = 1e-14  # bounds the rounding of a power, as a share of the squared edge


class Edges(NamedTuple):
    """Pairs with ``first < second``, in lexicographic order, and their squared lengths."""

    n_points: int
    first: Array
    second: Array
    squares: Array

    def where(self, kept: Array) -> "Edges":
        """Return the edges that a mask keeps."""
        return Edges(self.n_points, self.first[kept], self.second[kept], self.squares[kept])


def close_pairs(points: Array, limit: float) -> Edges:
    """Return the pairs whose balls meet at the squared radius ``limit``."""
    if len(points) <= _FEW_POINTS or limit == np.inf:
        table = cdist(points, points, "sqeuclidean")
        first, second = np.nonzero(np.triu(table <= 4 * limit, 1))
        return Edges(len(points), first, second, table[first, second])
    graph = NeighborIndex(points).radius_neighbors(2 * math.sqrt(limit))
    rows, squares = np.repeat(np.arange(len(points)), np.diff(graph.indptr)), graph.data**2
    edges = Edges(len(points), rows, graph.indices, squares)
    return edges.where((rows < graph.indices) & (squares <= 4 * limit))


def collapse(edges: Edges, limit: float) -> Edges:
    """Drop edges, longest first, whose simplices change no bar up to the squared radius ``limit``.

    Suppose that a third ball holds the overlap of an edge's two balls, and that its centre is still
    joined to all their common neighbours. Then every simplex on the edge enters together with its
    cone to that centre, and the two cancel. On a smooth shape this leaves only short edges.
    """
    ends = np.concatenate([edges.first, edges.second]).astype(np.int64)
    order = ends.argsort(kind="stable")
    starts = np.searchsorted(ends[order], np.arange(edges.n_points + 1))
    ends = ends.reshape(2, -1)
    neighbors, squares = ends[::-1].ravel()[order], np.tile(edges.squares, 2)[order]
    slots = order.argsort().reshape(2, -1)  # where each edge is listed, at either end
    queue = np.argsort(-edges.squares)
    for start in range(0, len(queue), _EDGES_PER_CALL):
        batch = queue[start : start + _EDGES_PER_CALL]
        _drop_covered(batch, ends, slots, starts, neighbors, squares, limit)
    return edges.where(squares[slots[0]] < np.inf)


@kernel
def _drop_covered(
    batch: Array,
    ends: Array,
    slots: Array,
    starts: Array,
    neighbors: Array,
    squares: Array,
    limit: float,
) -> None:
    """Mark the edges that can go by an infinite length."""
    n_points = len(starts) - 1
    to_first, common_to = np.full(n_points, np.inf), np.full(n_points, -1)
    for edge in batch:
        first, second, square = ends[0, edge], ends[1, edge], squares[slots[0, edge]]
        for slot in range(starts[first], starts[first + 1]):
            to_first[neighbors[slot]] = squares[slot]
        rim = limit - square / 4  # the squared radius of the overlap
        apex, best_margin, n_common = -1, 0.0, 0
        for slot in range(starts[second], starts[second + 1]):
            other = neighbors[slot]
            a, b = to_first[other], squares[slot]
            if a + b < np.inf:
                common_to[other] = edge
                n_common += 1
                depth = (square - a - b) / 2  # the power of ``other`` in the edge's smallest ball
                if depth > _POWER_ERROR * square:
                    off_axis = a - (b - a - square) * ((b - a - square) / (4 * square))
                    margin = depth - 2 * math.sqrt(
                        (abs(off_axis) + _POWER_ERROR * square) * abs(rim)
                    )
                    if margin > best_margin:
                        apex, best_margin = other, margin
        for slot in range(starts[first], starts[first + 1]):
            to_first[neighbors[slot]] = np.inf
        if apex >= 0:
            for slot in range(starts[apex], starts[apex + 1]):
                n_common -= (common_to[neighbors[slot]] == edge) & (squares[slot] < np.inf)
            if n_common == 1:  # the apex itself
                squares[slots[0, edge]] = squares[slots[1, edge]] = np.inf
