"""Simplices and cycles behind Cech bars, built on demand from the paired complex."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._utils import Array
from .._rips._representatives import Chain, shortest_loop


@dataclass
class CechRepresentatives:
    """Each list has an item for each dimension. Simplices are ordered by value, then by row."""

    facets: list[Array]
    values: list[Array]
    killers: list[Array]  # the coface at which each simplex's class dies, or -1
    births: list[Array]  # the simplex that opens each bar
    names: Array  # the row of X that each vertex is
    field: int

    def to_arrays(self) -> dict[str, Any]:
        """Return the fields as they are stored."""
        return dict(vars(self))

    def birth_simplex(self, degree: int, bar: int) -> tuple[int, ...]:
        return self._named(degree, self.births[degree][bar])

    def death_simplex(self, degree: int, bar: int) -> tuple[int, ...] | None:
        killer = self.killers[degree][self.births[degree][bar]]
        is_immortal = killer < 0 or self.values[degree + 1][killer] == np.inf
        return None if is_immortal else self._named(degree + 1, killer)

    def _named(self, dim: int, simplex: int) -> tuple[int, ...]:
        return tuple(sorted(self.names[self._vertices(dim, np.array([simplex]))[0]].tolist()))

    def _vertices(self, dim: int, simplices: Array) -> Array:
        if dim == 0:
            return simplices[:, None]
        all_but_first, all_but_last = self.facets[dim][simplices][:, [0, -1]].T
        first = self._vertices(dim - 1, all_but_last)[:, :1]
        return np.hstack([first, self._vertices(dim - 1, all_but_first)])

    def loop(self, bar: int) -> Chain:
        """Close the birth edge by the shortest path among earlier edges."""
        order = self.values[1].argsort(kind="stable")
        order = order[: np.argmax(order == self.births[1][bar]) + 1]
        return shortest_loop(self.facets[1][order], np.sqrt(self.values[1][order]), self.names)

    def cocycle(self, bar: int) -> Chain:
        raise ValueError(
            'Cech diagrams hold cycles but no cocycles. Compute them with filtration="rips".'
        )

    def surface(self, bar: int) -> Chain:
        """Reduce the birth triangle's boundary to nothing, and on the way those that it needs."""
        order = self.values[1].argsort(kind="stable")
        ranks, killers, birth = order.argsort(), self.killers[1][order], int(self.births[2][bar])
        columns: dict[int, tuple[dict[int, int], dict[int, int]]] = {}  # edges, and their triangles
        pending = [birth]
        while pending:
            triangle = pending[-1]
            if triangle not in columns:
                sides = ranks[self.facets[2][triangle]].tolist()
                columns[triangle] = dict(zip(sides, (1, -1, 1), strict=True)), {triangle: 1}
            edges = columns[triangle][0]
            if not edges or (other := int(killers[last := max(edges)])) == triangle:
                pending.pop()
            elif other not in columns:
                pending.append(other)
            else:
                factor = -edges[last] * pow(columns[other][0][last], -1, self.field)
                for total, added in zip(columns[triangle], columns[other], strict=True):
                    for key, value in added.items():
                        if value := (total.pop(key, 0) + factor * value) % self.field:
                            total[key] = value
        triangles, coefficients = np.array([*columns[birth][1].items()]).T
        return Chain(self.names[self._vertices(2, triangles)], coefficients)
