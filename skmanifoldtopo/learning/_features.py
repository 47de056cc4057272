"""Explicit features for the linear and the Gaussian kernel."""

import numpy as np

from .._linalg import PrincipalAxes
from .._utils import Array, MatrixLike, check_memory
from ..geometry import Gaussian, spread_over


def check_feature_memory(n_rows: int, n_features: int, n_copies: int) -> None:
    """Refuse tables of features that pass the memory limit."""
    check_memory(
        8.0 * n_features * (n_copies * n_rows + 5 * n_features),
        f"A table of {n_features:,} features for {n_rows:,} rows",
        "Lower n_components",
    )


class LinearFeatures:
    """Centred coordinates along the principal axes, in multiples of the rows' spread ``unit``."""

    def __init__(self, points: MatrixLike, n_components: int) -> None:
        count = min(n_components, points.shape[0] - 1, points.shape[1])
        check_feature_memory(points.shape[0], count, 3)
        self._principal = PrincipalAxes(points, count)
        self.unit, self.basis = self._principal.unit, np.eye(self._principal.axes.shape[1])

    def expand(self, X: MatrixLike) -> Array:
        """Return the features of the rows."""
        return self._principal.project(X) @ self.basis

    def slopes(self) -> Array:
        """Return the change in each feature for a unit step along each column."""
        return self._principal.axes @ self.basis / self._principal.unit


class GaussianFeatures:
    """Nystrom features, exact on the centres, among which the ``preferred`` rows come first."""

    unit = 1.0

    def __init__(
        self, gaussian: Gaussian, gamma: float | None, n_components: int, preferred: Array
    ) -> None:
        self._gaussian = gaussian
        if gamma is not None:
            gaussian.width = gamma ** (-1 / gaussian.power)
        is_preferred = np.isin(gaussian.order, preferred)
        centres = spread_over(gaussian.order[is_preferred], n_components)
        others = spread_over(gaussian.order[~is_preferred], n_components - len(centres))
        # Only the centres that matter become features, and their number is not known yet.
        check_feature_memory(len(is_preferred), len(centres) + len(others), 0)
        self._centres, self.basis = gaussian.nystrom(np.concatenate([centres, others]))
        check_feature_memory(len(is_preferred), len(self._centres), 3)

    def expand(self, X: MatrixLike) -> Array:
        """Return the features of the rows."""
        return self._gaussian.expand(X, self._centres, self.basis)
