"""The wide benchmark's inputs: each method gives ``(X, y)`` for a number of rows."""

from dataclasses import dataclass

import numpy as np

import skmanifoldtopo as smt


@dataclass(frozen=True)
class Inputs:
    seed: int
    n_columns: int
    sides: tuple[float, ...]  # of the sheet
    axes: tuple[float, ...]  # of the ellipsoid
    cloud_size: int
    size_factor: float  # for the usual number of rows

    def _rng(self, n):
        return np.random.default_rng(n + self.seed)

    def _lift(self, flat):
        """Bend coordinates smoothly into more columns, and add a little noise."""
        rng, width = self._rng(11), self.n_columns
        X = np.sin(flat @ rng.normal(size=(flat.shape[1], width)) + rng.uniform(0, 6, width))
        return X + 0.005 * rng.normal(size=X.shape)

    def sheet(self, n):
        """A curved box, with three bands as classes."""
        flat = self._rng(n).random((n, len(self.sides))) * self.sides
        return self._lift(flat), flat[:, 0].astype(int)

    def few_labels(self, n):
        X, y = self.sheet(n)
        return X, np.where(np.arange(n) % max(n // 60, 3) == 0, y, -1)

    def few_targets(self, n):
        X, y = self.few_labels(n)
        return X, np.where(y < 0, np.nan, X[:, 0] * X[:, 1])

    def geodesics(self, n):
        X, y = self.sheet(n)
        return smt.GeodesicMetric().fit_transform(X), y

    def two_sheets(self, n):
        X, y = self.sheet(n)
        return X + 2.0 * (y[:, None] == 0), (y == 0).astype(int)

    def loop(self, n):
        angles = self._rng(n).uniform(0, 2 * np.pi, (n, 1))
        return self._lift(np.hstack([np.cos(angles), np.sin(angles)]) / 2), angles

    def clouds(self, n):
        """Clouds in the plane, of three kinds."""
        y = np.arange(n) % 3
        points = self._rng(n).normal(size=(n, self.cloud_size, 2))
        return points / np.linalg.norm(points, axis=2, keepdims=True) ** (y[:, None, None] * 0.4), y

    def ellipsoid(self, n):
        points = self._rng(n).normal(size=(n, 3))
        points /= np.linalg.norm(points, axis=1, keepdims=True)
        return points * self.axes + 0.01 * self._rng(0).normal(size=(n, 3)), None

    def simplices(self, n):
        complex_ = smt.nerve(self.ellipsoid(n)[0], 2.5 / n**0.5)
        return [complex_.simplices(k).copy() for k in range(3)], None

    def two_diagrams(self, n):
        return self._rng(n).exponential(size=(2, n, 2)).cumsum(axis=2)


PROFILED = Inputs(0, 24, (3, 1.3), (1, 0.9, 0.8), cloud_size=80, size_factor=1)
HELD_OUT = Inputs(1, 40, (3, 1.1, 0.4), (1, 0.7, 0.6), cloud_size=130, size_factor=0.7)
