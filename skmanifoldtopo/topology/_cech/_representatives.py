"""Simplices and cycles behind Cech bars, built on demand from the paired complex."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._utils import Array
from .._chains import Chain, Triangle, closed_surface, shortest_loop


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
        faces = np.array([simplex])
        for facets in self.facets[dim:0:-1]:
            faces = np.unique(facets[faces])
        return tuple(sorted(self.names[faces].tolist()))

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
        """Close the birth triangle with earlier ones."""
        order = self.values[1].argsort(kind="stable")
        ranks, killers = order.argsort(), self.killers[1][order]

        def triangle(row: int) -> list[Triangle]:
            sides = self.facets[2][row, [2, 0, 1]]
            (b, a), (c, _), _ = self.facets[1][sides].tolist()
            return [((a, b, c), tuple(ranks[sides].tolist()))]

        birth = triangle(self.births[2][bar])
        return closed_surface(birth, lambda edge: triangle(killers[edge]), self.names, self.field)
