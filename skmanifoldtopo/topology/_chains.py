"""Cycles as chains of simplices, and how to close one from the simplex at which it is born."""

from collections import defaultdict
from collections.abc import Callable
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from .._utils import Array, pickled_from

# The vertices a, b, c in the order of its orientation, and the ranks of the edges ab, bc, ca.
Triangle = tuple[tuple[int, int, int], tuple[int, int, int]]


@pickled_from("skmanifoldtopo")
class Chain(NamedTuple):
    """A sum of oriented simplices: a cycle or a cocycle.

    Attributes
    ----------
    simplices : ndarray of shape (n_simplices, degree + 1)
        Indices of rows. The order within a simplex is its orientation.
    coefficients : ndarray of shape (n_simplices,)
        Integers from 1 to ``field - 1``.
    """

    simplices: Array
    coefficients: Array

    @property
    def vertices(self) -> Array:
        """The rows that the chain touches, each once, in order of first appearance."""
        rows = self.simplices.ravel()
        return rows[np.sort(np.unique(rows, return_index=True)[1])]


def shortest_loop(ends: Array, lengths: Array, names: Array) -> Chain:
    """Close the last of some edges by the shortest path among the others."""
    earlier = sparse.csr_array((lengths[:-1], ends[:-1].T), (len(names),) * 2)
    first, last = ends[-1]
    towards_last = dijkstra(earlier, directed=False, indices=last, return_predecessors=True)[1]
    path = [first]
    while path[-1] != last:
        path.append(towards_last[path[-1]])
    steps = np.column_stack([path, np.roll(path, -1)])
    return Chain(names[steps], np.ones(len(path), dtype=np.intp))


def _boundary(triangle: Triangle) -> dict[int, int]:
    (a, b, c), (ab, bc, ca) = triangle
    return {ab: (-1) ** (a < b), bc: (-1) ** (b < c), ca: (-1) ** (c < a)}


class _Column:
    """The boundary of some triangles and of multiples of other columns, by rank of edge."""

    def __init__(self, pivot: int, triangles: list[Triangle], field: int) -> None:
        self.pivot, self.field = pivot, field
        self.edges: dict[int, int] = {}
        self.heap: list[int] = []
        self.triangles = [(triangle, 1) for triangle in triangles]
        self.multiples: list[tuple[int, int]] = []
        for triangle in triangles:
            self.add(_boundary(triangle), 1)

    def add(self, edges: dict[int, int], factor: int) -> None:
        for rank, value in edges.items():
            if total := (self.edges.pop(rank, 0) + factor * value) % self.field:
                self.edges[rank] = total
                heappush(self.heap, -rank)

    def last_edge(self) -> int:
        while self.heap and -self.heap[0] not in self.edges:
            heappop(self.heap)
        return -self.heap[0] if self.heap else -1


def closed_surface(
    birth: list[Triangle], filling: Callable[[int], list[Triangle]], names: Array, field: int
) -> Chain:
    """Close some triangles with earlier ones, by reducing their boundary to nothing.

    ``filling`` gives the triangles at which the loop that is born with an edge dies.
    """
    # Columns are named by their last edge. Each is finished after all those that it uses.
    columns: dict[int, _Column] = {}
    pending = [_Column(-1, birth, field)]
    while pending:
        column = pending[-1]
        if (last := column.last_edge()) == column.pivot:
            columns[last] = pending.pop()
        elif last in columns:
            factor = -column.edges[last] * pow(columns[last].edges[last], -1, field)
            column.add(columns[last].edges, factor)
            column.multiples.append((last, factor))
        elif len(found := filling(last)) == 1 and max(sides := _boundary(found[0])) == last:
            column.triangles.append((found[0], factor := -column.edges[last] * sides[last]))
            column.add(sides, factor)
        else:
            pending.append(_Column(last, found, field))
    weights: dict[int, int] = defaultdict(int, {-1: 1})
    total: dict[tuple[int, ...], int] = defaultdict(int)
    for pivot, column in reversed(columns.items()):
        for other, factor in column.multiples:
            weights[other] = (weights[other] + weights[pivot] * factor) % field
        for ((a, b, c), _), factor in column.triangles:
            sign = (-1) ** ((a > b) + (a > c) + (b > c))
            total[tuple(sorted((a, b, c)))] += sign * weights[pivot] * factor
    coefficients = np.array(list(total.values())) % field
    return Chain(names[np.array(list(total))[coefficients != 0]], coefficients[coefficients != 0])
