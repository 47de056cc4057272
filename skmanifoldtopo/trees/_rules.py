"""The rules by which a cell is split in two."""

from typing import Any, NamedTuple

import numpy as np

from .._utils import NEGLIGIBLE, Array, first_largest, robust_weights, row_blocks
from ._cuts import cut_rows, split_gains

_SKETCH_WIDTH = 32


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
        cut = cut_rows((values - mean)[None], self.min_size, NEGLIGIBLE * size, at_median)[0]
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
        self.sketched_directions = self.directions @ basis
        self.diameter_ratio = diameter_ratio
        self.sketch = np.empty((len(X), basis.shape[1]))
        for block in self._blocks(len(X)):
            np.matmul(self._cell(block), basis, out=self.sketch[block])

    def split(self, rows: Array, draw: float) -> Split | None:
        cell = self.sketch.take(rows, axis=0)
        mean = cell.mean(axis=0)
        cell -= mean
        squares = np.einsum("ij,ij->i", cell, cell)
        # The diameter is taken from the row that is farthest from the mean.
        farthest = squares.argmax()
        squared_diameter = np.max(squares - 2 * (cell @ cell[farthest])) + squares[farthest]
        has_outliers = squared_diameter > self.diameter_ratio * 2 * squares.mean()
        if has_outliers and (split := self._split_by_distance(rows)):
            return split
        projections = self.sketched_directions @ cell.T
        tolerance = NEGLIGIBLE * np.sqrt(mean @ mean + squares[farthest])
        cuts = cut_rows(projections, self.min_size, tolerance, at_median=False)
        if np.isinf(cuts).all():
            return None
        sides = projections > cuts[:, None]
        best = first_largest(split_gains(sides, cell))
        threshold = self.sketched_directions[best] @ mean + cuts[best]
        return Split(self.directions[best], threshold, False, sides[best].copy())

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
    """The median along the cell's first principal axis, which wild rows do not turn."""

    def __init__(self, X: Array, origin: Array, scale: float, min_size: int) -> None:
        super().__init__(X, origin, scale, min_size)
        self._is_tame = robust_weights(X) == 1

    def split(self, rows: Array, draw: float) -> Split | None:
        cell = self._cell(rows)
        size, is_tame = np.linalg.norm(cell, axis=1).max(), self._is_tame[rows]
        tame = cell[is_tame] if is_tame.mean() > 0.5 else cell.copy()
        tame -= tame.mean(axis=0)
        is_wide = len(tame) < cell.shape[1]
        gram = tame @ tame.T if is_wide else tame.T @ tame
        # Asked for the last eigenvector alone, LAPACK may return none where values repeat.
        axis = np.linalg.eigh(gram)[1][:, -1]
        axis = axis @ tame if is_wide else axis
        if not axis.any():
            return None
        axis /= axis[first_largest(np.abs(axis))]  # fixes the sign
        axis /= np.linalg.norm(axis)
        return self._cut(cell @ axis, axis, size)


class CoordinateRule(Rule):
    """The median of the coordinate that gains most."""

    def split(self, rows: Array, draw: float) -> Split | None:
        cell = self._cell(rows)
        columns = np.ascontiguousarray(cell.T)
        tolerance = NEGLIGIBLE * np.abs(cell).max()
        thresholds = cut_rows(columns, self.min_size, tolerance, True)
        if np.isinf(thresholds).all():
            return None
        sides = columns > thresholds[:, None]
        best = self._choose(sides, cell, draw)
        return Split(np.eye(1, len(columns), best)[0], thresholds[best], False, sides[best])

    def _choose(self, sides: Array, cell: Array, draw: float) -> int:
        centred = cell - cell.mean(axis=0)
        blocks = row_blocks(len(sides), 8 * sum(cell.shape), max_rows=256)
        gains = [split_gains(sides[block], centred) for block in blocks]
        return int(first_largest(np.concatenate(gains)))


class RandomCoordinateRule(CoordinateRule):
    """The median of a random coordinate, among those that vary."""

    def _choose(self, sides: Array, cell: Array, draw: float) -> int:
        varying = np.flatnonzero(sides.any(axis=1))
        return varying[int(draw * len(varying))]


RULES = {
    "rp": ProjectionRule,
    "rp_single": SingleDirectionRule,
    "pca": PrincipalRule,
    "kd": CoordinateRule,
    "kd_random": RandomCoordinateRule,
}
