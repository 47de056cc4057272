"""Distances between the points of a sample, from coordinates or from a table."""

from typing import NamedTuple

import numpy as np

from ..._utils import Array, inner_kernel
from ...neighbors import NeighborIndex, pairwise_distances, squared_distance

EVERY_POINT = slice(None)


class Space(NamedTuple):
    """Euclidean coordinates, or for other metrics the table of distances, a row for each point."""

    values: Array
    is_table: bool

    @property
    def n_points(self) -> int:
        return len(self.values)

    @property
    def metric(self) -> str:
        return "precomputed" if self.is_table else "euclidean"

    def between(self, rows: slice | Array, columns: slice | Array = EVERY_POINT) -> Array:
        """Return a block of the table of distances, which must not be written to."""
        if self.is_table:
            return self.values[rows, columns]
        return pairwise_distances(self.values[rows], self.values[columns])

    def nearest(self, count: int, n_jobs: int | None) -> tuple[Array, Array]:
        """Return the distances and indices of each point's neighbours."""
        return NeighborIndex(self.values, self.metric).kneighbors(count, n_jobs=n_jobs)

    def subset(self, points: Array) -> "Space":
        """Return the space of some points, in their order."""
        return self._replace(
            values=self.values[np.ix_(points, points) if self.is_table else points]
        )


@inner_kernel
def square_between(values: Array, is_table: bool, point: int, other: int) -> float:
    """Return a squared distance in the :class:`Space` that has these fields."""
    return values[point, other] ** 2 if is_table else squared_distance(values, point, values, other)
