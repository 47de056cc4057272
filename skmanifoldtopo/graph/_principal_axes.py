"""Exact principal axes of dense or sparse rows, at any offset and in any unit."""

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator

from .._utils import Array, MatrixLike, check_memory, power_of_two_scale, row_blocks, to_dense
from ._eigen import largest_eigenpairs

_LARGEST_SCATTER = 2000  # columns up to which forming the scatter matrix beats iteration


class PrincipalAxes:
    """The directions of greatest variance.

    Parameters
    ----------
    X : ndarray or CSR array of float64
        Validated rows.
    count : int
        Number of axes: fewer than the rows, and no more than the columns.
    """

    def __init__(self, X: MatrixLike, count: int) -> None:
        n_rows, n_columns = X.shape
        check_memory(
            32.0 * count * (n_rows + n_columns),
            f"Finding {count} principal axes of a table of shape {X.shape}",
            "Lower n_principal_axes",
        )
        self.unit = power_of_two_scale(X)
        self._origin = None if sparse.issparse(X) else X.mean(axis=0)
        if self._origin is not None and n_columns <= min(n_rows, _LARGEST_SCATTER):
            blocks = (self._centre(X[rows]) for rows in self._blocks(X))
            scatter = sum(block.T @ block for block in blocks)
            self.axes = linalg.eigh(scatter, driver="evd", check_finite=False)[1][:, -count:].copy()
            return
        X = self._centre(X)
        mean = X.mean(axis=0)

        def forward(block: Array) -> Array:
            return X @ block - mean @ block

        def backward(block: Array) -> Array:
            return X.T @ block - np.multiply.outer(mean, block.sum(axis=0))

        centred = LinearOperator(X.shape, forward, backward, forward, float, backward)
        if self._origin is not None and n_rows <= _LARGEST_SCATTER:
            centred = X
        if n_columns <= n_rows:
            self.axes = largest_eigenpairs(centred.T @ centred, count)[1]
        else:
            scores = largest_eigenpairs(centred @ centred.T, count)[1]
            self.axes = linalg.qr(centred.T @ scores, mode="economic")[0]

    @staticmethod
    def _blocks(X: MatrixLike) -> list[slice]:
        return row_blocks(X.shape[0], 16 * X.shape[1], max_rows=2048)

    def _centre(self, X: MatrixLike) -> MatrixLike:
        if self._origin is None:
            return X / self.unit
        centred = to_dense(X) - self._origin
        centred /= self.unit
        return centred

    def project(self, X: MatrixLike) -> Array:
        """Return coordinates along the axes, in multiples of ``unit`` and up to a fixed shift."""
        return np.concatenate([self._centre(X[rows]) @ self.axes for rows in self._blocks(X)])
