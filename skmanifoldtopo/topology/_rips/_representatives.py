"""Simplices, cycles and cocycles behind the bars of a finished sweep, built on demand."""

import heapq
from collections import defaultdict
from collections.abc import Generator
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from ..._utils import Array, kernel, pickled_from, plain_kernel
from ._driver import Pairing
from ._graph import NEVER, EdgeGraph, ends_of, first_common_neighbor, position_of, rank_of
from ._state import (
    BIRTH_EDGE,
    BIRTH_VERTEX,
    CLASS,
    DEATH_A,
    DEATH_B,
    DEATH_EDGE,
    ENTRIES,
    EXPRESSION,
    FACTOR_BITS,
    FACTOR_MASK,
    LENGTH,
    used_pool,
)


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


class _Column(NamedTuple):
    """A cycle of edges, and the triangles and earlier columns whose boundaries add up to it."""

    edges: dict[int, int]
    triangles: list[tuple[tuple[int, int, int], int]]
    columns: list[tuple[int, int]]


class Representatives:
    """Keeps what a sweep learned. ``rows[degree][bar]`` is a bar's row in the table of classes."""

    def __init__(self, pairing: Pairing, rows: list[Array], names: Array, field: int) -> None:
        pairing.record_ages(pairing.n_edges)
        graph, swept = pairing.graph, slice(pairing.n_edges)
        self.lengths = _lengths_by_rank(graph, pairing.n_edges)
        # The table of lengths may be the caller's own array.
        self.graph = graph._replace(
            ends=graph.ends[swept].copy(), apexes=graph.apexes[swept].copy(), lengths=np.empty(0)
        )
        self.classes = [pairing.classes(degree).copy() for degree in range(len(rows))]
        self.pool = used_pool(pairing.reductions[1]) if len(rows) > 1 else None
        self.rows, self.names, self.field = rows, names, field

    def to_arrays(self) -> dict[str, Any]:
        """Return the fields as they are stored, with no private class among them."""
        return {**vars(self), "graph": self.graph._asdict()}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Any]) -> Self:
        restored = cls.__new__(cls)
        vars(restored).update(arrays, graph=EdgeGraph(**arrays["graph"]))
        return restored

    def birth_simplex(self, degree: int, bar: int) -> tuple[int, ...]:
        record = self.classes[degree][self.rows[degree][bar]]
        if degree == 0:
            return self._named([record[BIRTH_VERTEX]])
        return self._named(
            [*self.graph.ends[record[BIRTH_EDGE]], record[BIRTH_VERTEX]][: degree + 1]
        )

    def death_simplex(self, degree: int, bar: int) -> tuple[int, ...] | None:
        record = self.classes[degree][self.rows[degree][bar]]
        if record[DEATH_EDGE] == NEVER:
            return None
        others = record[DEATH_A : DEATH_A + degree]
        return self._named([*self.graph.ends[record[DEATH_EDGE]], *others])

    def _named(self, vertices: list[int]) -> tuple[int, ...]:
        return tuple(sorted(self.names[vertices].tolist()))

    def loop(self, bar: int) -> Chain:
        """Close the birth edge by the shortest path among earlier edges."""
        edges = slice(self.classes[1][self.rows[1][bar], BIRTH_EDGE] + 1)
        return shortest_loop(self.graph.ends[edges], self.lengths[edges], self.names)

    def cocycle(self, bar: int) -> Chain:
        """Return each edge's coefficient of the class, just before it dies."""
        index = self.rows[1][bar]
        death = self.classes[1][index, DEATH_EDGE]
        n_edges = len(self.lengths)
        if death < NEVER:
            n_edges = int(np.searchsorted(self.lengths, self.lengths[death]))
        values = _cocycle_values(self.graph, self.classes[1], self.pool, index, n_edges, self.field)
        edges = np.flatnonzero(values)
        return Chain(self.names[self.graph.ends[edges]], values[edges].astype(np.intp))

    def surface(self, bar: int) -> Chain:
        """Close the birth triangle with earlier ones, by reducing its boundary to nothing."""
        edge, vertex = self.classes[2][self.rows[2][bar], [BIRTH_EDGE, BIRTH_VERTEX]].tolist()
        loops = {int(record[BIRTH_EDGE]): record for record in self.classes[1]}
        # Columns are named by their last edge. Each is finished after all those that it uses.
        columns: dict[int, _Column] = {}
        pending = [(-1, self._reduce(edge, vertex, int(self.graph.apexes[edge]), -1, columns))]
        while pending:
            pivot, steps = pending[-1]
            if (needed := next(steps, None)) is None:
                pending.pop()
            else:
                death = loops[needed][[DEATH_EDGE, DEATH_A, DEATH_B]].tolist()
                pending.append((needed, self._reduce(*death, needed, columns)))  # type: ignore[call-arg]
        weights: dict[int, int] = defaultdict(int, {-1: 1})
        total: dict[tuple[int, ...], int] = defaultdict(int)
        for pivot, column in reversed(columns.items()):
            for other, factor in column.columns:
                weights[other] = (weights[other] + weights[pivot] * factor) % self.field
            for (a, b, c), factor in column.triangles:
                sign = (-1) ** ((a > b) + (a > c) + (b > c))
                total[tuple(sorted((a, b, c)))] += sign * weights[pivot] * factor
        coefficients = np.array(list(total.values())) % self.field
        triangles = np.array(list(total))[coefficients != 0]
        return Chain(self.names[triangles], coefficients[coefficients != 0])

    def _reduce(
        self, edge: int, vertex: int, apex: int, pivot: int, columns: dict[int, _Column]
    ) -> Generator[int, None, None]:
        """Reduce a critical triangle's boundary until its last edge is ``pivot``, and store it.

        Yield each column that is needed and not yet among ``columns``.
        """
        column = _Column({}, [], [])
        heap: list[int] = []

        def add_edge(rank: int, factor: int) -> None:
            if rank not in column.edges:
                heapq.heappush(heap, -rank)
            column.edges[rank] = (column.edges.get(rank, 0) + factor) % self.field

        def add_triangle(rank: int, third: int, factor: int) -> None:
            i, j, from_j, to_i = _other_sides(self.graph, rank, third)
            column.triangles.append(((i, j, third), factor))
            add_edge(rank, factor)
            add_edge(from_j, factor if j > third else -factor)
            add_edge(to_i, factor if third > i else -factor)

        add_triangle(edge, vertex, 1)
        add_triangle(edge, apex, -1)
        while heap and (last := -heapq.heappop(heap)) != pivot:
            if column.edges[last] and self.graph.apexes[last] >= 0:
                add_triangle(last, _first_in_link(self.graph, last), -column.edges[last])
            elif column.edges[last]:
                if last not in columns:
                    yield last
                other = columns[last].edges
                factor = -column.edges[last] * pow(other[last], -1, self.field) % self.field
                column.columns.append((last, factor))
                for rank, value in other.items():
                    add_edge(rank, factor * value)
            del column.edges[last]
        columns[pivot] = column._replace(edges={k: v for k, v in column.edges.items() if v})


@plain_kernel
def _other_sides(graph: EdgeGraph, edge: int, vertex: int) -> tuple[int, int, int, int]:
    i, j = ends_of(graph, edge)
    return i, j, rank_of(graph, j, vertex), rank_of(graph, vertex, i)


@plain_kernel
def _first_in_link(graph: EdgeGraph, edge: int) -> int:
    i, j = ends_of(graph, edge)
    return first_common_neighbor(graph, i, j, i, j, edge)


@kernel
def _lengths_by_rank(graph: EdgeGraph, n_edges: int) -> Array:
    lengths = np.empty(n_edges)
    for edge in range(n_edges):
        i, j = ends_of(graph, edge)
        lengths[edge] = graph.lengths[position_of(graph, i, j)]
    return lengths


@kernel
def _cocycle_values(
    graph: EdgeGraph, classes: Array, pool: Array, index: int, n_edges: int, field: int
) -> Array:
    """Return the cocycle's value on the first edges, each oriented from its higher end."""
    values = np.zeros(n_edges, np.int64)
    values[classes[index, BIRTH_EDGE]] = 1
    # A class that died was declared equal to a combination of older ones.
    for younger in range(index + 1, len(classes)):
        if classes[younger, DEATH_EDGE] < n_edges:
            handle, total = classes[younger, EXPRESSION], 0
            vector = handle >> FACTOR_BITS
            for entry in pool[vector + ENTRIES : vector + ENTRIES + pool[vector + LENGTH]]:
                older = pool[(entry >> FACTOR_BITS) + CLASS]
                total += (entry & FACTOR_MASK) * values[classes[older, BIRTH_EDGE]]
            values[classes[younger, BIRTH_EDGE]] = total % field * (handle & FACTOR_MASK) % field
    for edge in range(classes[index, BIRTH_EDGE] + 1, n_edges):
        apex = np.int64(graph.apexes[edge])
        if apex >= 0:
            i, j = ends_of(graph, edge)
            out, back = values[rank_of(graph, i, apex)], values[rank_of(graph, apex, j)]
            values[edge] = ((out if i > apex else -out) + (back if apex > j else -back)) % field
    return values
