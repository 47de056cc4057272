"""Simplices, cycles and cocycles behind the bars of a finished sweep, built on demand."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ..._utils import Array, kernel, plain_kernel
from .._chains import Chain, Triangle, closed_surface, shortest_loop
from ._graph import NEVER, EdgeGraph, ends_of, first_common_neighbor, rank_of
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
    POOL_END,
)

if TYPE_CHECKING:
    from ._driver import Pairing


class Representatives:
    """Keeps what a sweep learned. ``rows[degree][bar]`` is a bar's row in the table of classes."""

    def __init__(self, pairing: "Pairing", rows: list[Array], names: Array, field: int) -> None:
        pairing.record_ages(pairing.n_edges)
        graph, swept = pairing.graph, slice(pairing.n_edges)
        if len(graph.indptr):  # each edge is listed at both its ends
            self.lengths = np.sort(graph.lengths)[::2].copy()
        else:
            self.lengths = graph.lengths[graph.ends[swept] @ [graph.n_vertices, 1]]
        # The table of lengths may be the caller's own array.
        self.graph = graph._replace(
            ends=graph.ends[swept].copy(), apexes=graph.apexes[swept].copy(), lengths=np.empty(0)
        )
        self.classes = [pairing.classes(degree).copy() for degree in range(len(rows))]
        loops = pairing.reductions.get(1)
        self.pool = loops and loops.pool[: loops.counts[POOL_END]].copy()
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
        """Close the birth triangle with earlier ones."""
        graph, loops = self.graph, {int(record[BIRTH_EDGE]): record for record in self.classes[1]}

        def filling(edge: int) -> list[Triangle]:
            if graph.apexes[edge] >= 0:
                return [_triangle(graph, edge, -1, 1)]
            return event(*loops[edge][[DEATH_EDGE, DEATH_A, DEATH_B]].tolist())

        def event(edge: int, a: int, b: int) -> list[Triangle]:
            return [_triangle(graph, edge, a, 1), _triangle(graph, edge, b, -1)]

        edge, vertex = self.classes[2][self.rows[2][bar], [BIRTH_EDGE, BIRTH_VERTEX]].tolist()
        birth = event(edge, vertex, int(graph.apexes[edge]))
        return closed_surface(birth, filling, self.names, self.field)


@plain_kernel
def _triangle(graph: EdgeGraph, edge: int, vertex: int, sign: int) -> Triangle:
    """Join an edge, in either direction, to a vertex of its link; -1 is the first and central."""
    i, j = ends_of(graph, edge)
    i, j = (i, j) if sign > 0 else (j, i)
    k = vertex if vertex >= 0 else first_common_neighbor(graph, i, j, i, j, edge)
    return (i, j, k), (edge, rank_of(graph, j, k), rank_of(graph, k, i))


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
