"""Coordinates along principal axes, for dense or sparse rows at any offset and in any unit."""

import numpy as np
from scipy import sparse

from .._utils import Array, MatrixLike, power_of_two_scale, row_blocks
from ._eigen import principal_axes


class PrincipalAxes:
    """The directions of greatest variance.

    Parameters
    ----------
    X : ndarray or CSR array of float64
        Validated rows, not all equal.
    count : int
        Most axes. Those along which the rows do not vary are left out.
    """

    def __init__(self, X: MatrixLike, count: int) -> None:
        self.mean, values, self.axes = principal_axes(X, count, np.ones(X.shape[0]))
        scale = power_of_two_scale(values)
        self.unit = scale * float(np.linalg.norm(values / scale) / np.sqrt(X.shape[0]))

    def project(self, X: MatrixLike) -> Array:
        """Return centred coordinates, in multiples of ``unit``, the fitted rows' spread."""
        if sparse.issparse(X):
            return (X @ self.axes - self.mean @ self.axes) / self.unit
        blocks = row_blocks(len(X), 8 * X.shape[1], max_rows=2048)
        return np.concatenate([(X[rows] - self.mean) @ self.axes for rows in blocks]) / self.unit
