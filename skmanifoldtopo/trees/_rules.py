"""The rules by which a cell is split in two."""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import eigh

from .._utils import Array, kernel, row_blocks

_SKETCH_WIDTH = 32
_BLOCK = 256  # rows: they stay in cache, and are too few for BLAS to start threads of its own
_TIE = 1e-9  # gains this close are equal, so that rounding never chooses between them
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
        cut = _cuts(np.sort(values - mean)[None], self.min_size, _ROUNDING * size, at_median)[0]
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
        projections = np.empty((len(self.directions), len(rows)))
        mean, size, has_outliers = _project(
            self.sketch, rows, self.sketched_directions, self.diameter_ratio, projections
        )
        if has_outliers and (split := self._split_by_distance(rows)):
            return split
        thresholds = _cuts(np.sort(projections), self.min_size, _ROUNDING * size, False)
        sides = projections > thresholds[:, None]
        best = _first_best(_gains(sides, _sum_right_sides(self.sketch, rows, mean, sides)))
        if best < 0:
            return None
        threshold = thresholds[best] + self.sketched_directions[best] @ mean
        return Split(self.directions[best], threshold, False, sides[best])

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
    """The median along the cell's first principal axis."""

    def split(self, rows: Array, draw: float) -> Split | None:
        cell = self._cell(rows)
        mean, size = cell.mean(axis=0), np.linalg.norm(cell, axis=1).max()
        cell -= mean
        is_wide = len(rows) < cell.shape[1]
        gram = cell @ cell.T if is_wide else cell.T @ cell
        axis = eigh(gram, subset_by_index=[len(gram) - 1] * 2, check_finite=False)[1][:, 0]
        axis = axis @ cell if is_wide else axis
        if not axis.any():
            return None
        axis /= axis[_first_best(np.abs(axis))]  # fixes the sign
        axis /= np.linalg.norm(axis)
        return self._cut(cell @ axis + mean @ axis, axis, size)


class CoordinateRule(Rule):
    """The median of the coordinate that gains most."""

    def split(self, rows: Array, draw: float) -> Split | None:
        cell = self._cell(rows)
        columns = np.ascontiguousarray(cell.T)
        tolerance = _ROUNDING * np.abs(cell).max()
        thresholds = _cuts(np.sort(columns), self.min_size, tolerance, True)
        if np.isinf(thresholds).all():
            return None
        sides = columns > thresholds[:, None]
        best = self._choose(sides, cell, draw)
        return Split(np.eye(1, len(columns), best)[0], thresholds[best], False, sides[best])

    def _choose(self, sides: Array, cell: Array, draw: float) -> int:
        centred = cell - cell.mean(axis=0)
        blocks = row_blocks(len(sides), 8 * sum(cell.shape), max_rows=256)
        return _first_best(
            np.concatenate([_gains(sides[block], sides[block] @ centred) for block in blocks])
        )


class RandomCoordinateRule(CoordinateRule):
    """The median of a random coordinate, among those that vary."""

    def _choose(self, sides: Array, cell: Array, draw: float) -> int:
        varying = np.flatnonzero(sides.any(axis=1))
        return varying[int(draw * len(varying))]


@kernel
def _gather(points: Array, rows: Array, center: Array) -> Array:
    block = np.empty((len(rows), len(center)))
    for i, row in enumerate(rows):
        for j in range(len(center)):
            block[i, j] = points[row, j] - center[j]
    return block


@kernel(fastmath={"reassoc", "contract"})
def _project(
    points: Array, rows: Array, directions: Array, ratio: float, projections: Array
) -> tuple[Array, float, bool]:
    """Project the centred rows; return their mean, their size, and whether they have outliers.

    That is so if the squared diameter passes ``ratio`` times the mean squared distance between
    rows. The diameter is taken from the row that is farthest from the mean.
    """
    width = points.shape[1]
    mean = np.zeros(width)
    for row in rows:
        for j in range(width):
            mean[j] += points[row, j]
    squared_offset = 0.0
    for j in range(width):
        mean[j] /= len(rows)
        squared_offset += mean[j] ** 2
    total = squared_radius = 0.0
    farthest = 0
    for start in range(0, len(rows), _BLOCK):
        block = _gather(points, rows[start : start + _BLOCK], mean)
        products = directions @ block.T
        for k in range(len(directions)):
            for i in range(len(block)):
                projections[k, start + i] = products[k, i]
        for i in range(len(block)):
            square = 0.0
            for j in range(width):
                square += block[i, j] ** 2
            total += square
            if square > squared_radius:
                squared_radius, farthest = square, rows[start + i]
    limit = ratio * 2 * total / len(rows)
    has_outliers = False
    for row in rows[: len(rows) if 4 * squared_radius > limit else 0]:
        square = 0.0
        for j in range(width):
            square += (points[row, j] - points[farthest, j]) ** 2
        has_outliers |= square > limit
    return mean, np.sqrt(squared_offset + squared_radius), has_outliers


@kernel
def _sum_right_sides(points: Array, rows: Array, mean: Array, sides: Array) -> Array:
    sums = np.zeros((len(sides), len(mean)))
    for start in range(0, len(rows), _BLOCK):
        block = _gather(points, rows[start : start + _BLOCK], mean)
        weights = np.empty((len(sides), len(block)))
        for k in range(len(sides)):
            for i, is_right in enumerate(sides[k, start : start + _BLOCK]):
                weights[k, i] = is_right
        products = weights @ block
        for k in range(len(sides)):
            for j in range(len(mean)):
                sums[k, j] += products[k, j]
    return sums


@kernel
def _cuts(values: Array, min_size: int, tolerance: float, at_median: bool) -> Array:
    """Cut each sorted row midway between two values; inf where ties or ``min_size`` forbid it.

    The cut is the most even one, or else, for centred rows, the one that leaves least variance.
    """
    n_values = values.shape[1]
    thresholds = np.full(len(values), np.inf)
    for k, row in enumerate(values):
        best = left_sum = 0.0
        for i in range(1, n_values - min_size + 1):
            left_sum += row[i - 1]
            gap = row[i] - row[i - 1]
            if i < min_size or gap <= tolerance:
                continue
            if at_median:
                # Of two equally even cuts take the wider, whichever way the axis points.
                score, size = n_values - abs(n_values - 2 * i) + gap / (row[-1] - row[0]), 1
            else:
                score, size = left_sum**2, i * (n_values - i)
            if score > best * size:
                best = score / size * (1 + _TIE * (not at_median))
                thresholds[k] = row[i - 1] + gap / 2
    return thresholds


@kernel
def _gains(sides: Array, sums: Array) -> Array:
    """Return each cut's fall in mean squared error, from the sum of the centred rows on its right.

    It is -1 if that side is empty.
    """
    gains = np.full(len(sides), -1.0)
    for k in range(len(sides)):
        n_right = 0
        for i in range(sides.shape[1]):
            n_right += sides[k, i]
        square = 0.0
        for value in sums[k]:
            square += value**2
        if n_right:
            gains[k] = square / (n_right * (sides.shape[1] - n_right))
    return gains


@kernel
def _first_best(gains: Array) -> int:
    """Return the first position of the largest value, up to rounding; -1 if all are negative."""
    best, largest = -1, -0.5
    for k, gain in enumerate(gains):
        if gain > largest + _TIE * abs(largest):
            best, largest = k, gain
    return best
