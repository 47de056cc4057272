"""The rules by which a cell is split in two."""

from typing import Any, NamedTuple

import numpy as np

from .._utils import Array, aligned_zeros, row_blocks
from ._cuts import cut_columns, cut_rows, first_best, split_gains
from ._sketch import LANES, describe_cell, sum_right_sides

_SKETCH_WIDTH = 32
_ROUNDING = 1e-12  # of a projection, relative to the length of the row


class Split(NamedTuple):
    """Rows go right if their product with ``vector``, or squared distance to it, is larger."""

    vector: Array
    threshold: float
    by_distance: bool
    goes_right: Array


class Rule:
    """Splits cells of the rows of ``X``, in the coordinates ``(X - origin) / scale``."""

    def __init__(self, X: Array, origin: Array, scale: float, min_size: int) -> None:
        self.X, self.origin, self.scale, self.min_size = X, origin / scale, scale, min_size

    def split(self, rows: Array, draw: float) -> Split | None:
        """Split a cell, if it can be split. ``draw`` is the cell's own uniform random number."""
        raise NotImplementedError

    def _cell(self, rows: Array | slice) -> Array:
        cell = np.divide(self.X[rows], self.scale, dtype=np.float64)
        cell -= self.origin
        return cell

    def _cut(
        self,
        values: Array,
        vector: Array,
        size: Any,
        *,
        at_median: bool = True,
        by_distance: bool = False,
    ) -> Split | None:
        """Cut one value for each row; values within the rounding error of ``size`` are tied."""
        mean = values.mean()
        cut = cut_rows((values - mean)[None], self.min_size, _ROUNDING * size, at_median)[0]
        return Split(vector, mean + cut, by_distance, values > mean + cut) if cut < np.inf else None


class ProjectionRule(Rule):
    """The best cut along a dictionary of directions, or a cut by distance where there are outliers.

    Gains and diameters are measured in a sketch, the orthogonal projection on a random subspace
    that holds the dictionary. So one pass over the data serves every level.
    """

    def __init__(
        self,
        X: Array,
        origin: Array,
        scale: float,
        min_size: int,
        n_directions: int,
        diameter_ratio: float,
        random_state: np.random.RandomState,
    ) -> None:
        super().__init__(X, origin, scale, min_size)
        drawn = random_state.standard_normal((max(n_directions, _SKETCH_WIDTH), X.shape[1]))
        basis = np.linalg.qr(drawn.T)[0]
        self.directions = (
            drawn[:n_directions] / np.linalg.norm(drawn[:n_directions], axis=1)[:, None]
        )
        basis = _padded(basis)
        self.sketched_directions = self.directions @ basis
        self.diameter_ratio = diameter_ratio
        axes = _padded(self.sketched_directions.T)
        self.sketch = aligned_zeros(len(X), len(axes))
        self.projections = aligned_zeros(len(X), axes.shape[1])
        for block in self._blocks(len(X)):
            np.matmul(self._cell(block), basis, out=self.sketch[block])
            np.matmul(self.sketch[block], axes, out=self.projections[block])

    def split(self, rows: Array, draw: float) -> Split | None:
        mean, radius, size, has_outliers = describe_cell(self.sketch, rows, self.diameter_ratio)
        if has_outliers and (split := self._split_by_distance(rows)):
            return split
        if 2 * radius <= _ROUNDING * size:
            return None
        means = self.sketched_directions @ mean
        cuts = cut_columns(self.projections, rows, means, self.min_size, _ROUNDING * size)
        thresholds = means + cuts
        right_sides = sum_right_sides(self.sketch, rows, mean, self.projections, thresholds)
        best = first_best(split_gains(*right_sides, len(rows)))
        if best < 0:
            return None
        goes_right = self.projections[:, best][rows] > thresholds[best]
        return Split(self.directions[best], thresholds[best], False, goes_right)

    def _split_by_distance(self, rows: Array) -> Split | None:
        blocks = [rows[block] for block in self._blocks(len(rows))]
        mean = np.sum([self._cell(block).sum(axis=0) for block in blocks], axis=0) / len(rows)
        offsets = (self._cell(block) - mean for block in blocks)
        squares = np.concatenate([np.einsum("ij,ij->i", offset, offset) for offset in offsets])
        typical = np.median(squares)
        return self._cut(
            squares, mean, typical + np.sqrt(typical * (mean @ mean)), by_distance=True
        )

    def _blocks(self, n_rows: int) -> list[slice]:
        n_features = self.X.shape[1]
        return row_blocks(n_rows, 8 * n_features, max_rows=max(2**16 // n_features, 16))


def _padded(matrix: Array) -> Array:
    return np.hstack([matrix, np.zeros((len(matrix), -matrix.shape[1] % LANES))])


class SingleDirectionRule(Rule):
    """The best cut along one random direction, drawn anew for each cell."""

    def split(self, rows: Array, draw: float) -> Split | None:
        cell = self._cell(rows)
        direction = np.random.default_rng(int(draw * 2**53)).standard_normal(cell.shape[1])
        direction /= np.linalg.norm(direction)
        return self._cut(
            cell @ direction, direction, np.linalg.norm(cell, axis=1).max(), at_median=False
        )


class PrincipalRule(Rule):
    """The median along the cell's first principal axis."""

    def split(self, rows: Array, draw: float) -> Split | None:
        cell = self._cell(rows)
        mean, size = cell.mean(axis=0), np.linalg.norm(cell, axis=1).max()
        cell -= mean
        is_wide = len(rows) < cell.shape[1]
        gram = cell @ cell.T if is_wide else cell.T @ cell
        # Asked for the last eigenvector alone, LAPACK may return none where values repeat.
        axis = np.linalg.eigh(gram)[1][:, -1]
        axis = axis @ cell if is_wide else axis
        if not axis.any():
            return None
        axis /= axis[first_best(np.abs(axis))]  # fixes the sign
        axis /= np.linalg.norm(axis)
        return self._cut(cell @ axis + mean @ axis, axis, size)


class CoordinateRule(Rule):
    """The median of the coordinate that gains most."""

    def split(self, rows: Array, draw: float) -> Split | None:
        cell = self._cell(rows)
        columns = np.ascontiguousarray(cell.T)
        tolerance = _ROUNDING * np.abs(cell).max()
        thresholds = cut_rows(columns, self.min_size, tolerance, True)
        if np.isinf(thresholds).all():
            return None
        sides = columns > thresholds[:, None]
        best = self._choose(sides, cell, draw)
        return Split(np.eye(1, len(columns), best)[0], thresholds[best], False, sides[best])

    def _choose(self, sides: Array, cell: Array, draw: float) -> int:
        centred = cell - cell.mean(axis=0)
        blocks = row_blocks(len(sides), 8 * sum(cell.shape), max_rows=256)
        n_right = sides.sum(axis=1)
        gains = [split_gains(n_right[block], sides[block] @ centred, len(cell)) for block in blocks]
        return first_best(np.concatenate(gains))


class RandomCoordinateRule(CoordinateRule):
    """The median of a random coordinate, among those that vary."""

    def _choose(self, sides: Array, cell: Array, draw: float) -> int:
        varying = np.flatnonzero(sides.any(axis=1))
        return varying[int(draw * len(varying))]
