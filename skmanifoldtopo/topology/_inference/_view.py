"""One filtration on landmarks, and its way back to the points."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._utils import Array, MatrixLike
from .._diagrams._result import Diagrams


class View(NamedTuple):
    """The flag complexes in which candidate holes were found."""

    values: MatrixLike  # on the edges between landmarks: a table, or a sparse graph
    diagrams: Diagrams
    landmarks: Array  # their positions in the space
    cell: Array  # the landmark of each point, or -1 if it was set aside

    def points_on(self, degree: int, bar: int) -> Array:
        """Return the positions on a loop, in order, or on the wall of a void."""
        return self.landmarks[self.diagrams.cycle(degree, bar).vertices]

    def cocycle(self, bar: int) -> sparse.csr_array:
        """Return a loop's cocycle as an antisymmetric matrix on the landmarks."""
        simplices, coefficients = self.diagrams.cocycle(bar)
        one_way = sparse.csr_array((coefficients, simplices.T), self.values.shape)
        return one_way - one_way.T


class Holes(NamedTuple):
    """The candidate holes of one degree."""

    weights: Array  # each bar's support and width, relative to their thresholds
    bars: Array  # their rows in the view's diagram
    view: View

    @property
    def evidence(self) -> Array:
        return self.weights.min(axis=1)

    @property
    def n_counted(self) -> int:
        return int(np.count_nonzero(self.evidence > 1))
