"""Coordinates along principal axes, for dense or sparse rows at any offset and in any unit."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator

from .._utils import (
    NEGLIGIBLE,
    Array,
    MatrixLike,
    check_memory,
    densify_if_cheap,
    power_of_two_scale,
    row_blocks,
)
from ._eigen import largest_eigenpairs

_LARGEST_GRAM = 2000  # side up to which forming the product beats iteration


def principal_axes(X: MatrixLike, count: int, weights: Array) -> tuple[Array, Array, Array]:
    """Return the weighted mean, singular values and axes (as columns) of dense or sparse rows.

    Of the first ``count`` axes, those along which the rows do not vary are left out.
    """
    n_rows, n_columns = X.shape
    check_memory(
        32.0 * count * (n_rows + n_columns),
        f"Finding {count} principal axes of a table of shape {X.shape}",
        "Lower n_principal_axes",
    )
    X = densify_if_cheap(X)
    is_sparse = sparse.issparse(X)
    origin = np.zeros(n_columns) if is_sparse else X[0]
    X = X.copy() if is_sparse else X - origin
    unit = power_of_two_scale(X)
    X /= unit
    mean, roots = weights @ X / weights.sum(), np.sqrt(weights)[:, None]
    if is_sparse or min(X.shape) > max(_LARGEST_GRAM, 3 * count):

        def forward(block: Array) -> Array:
            block = block.reshape(n_columns, -1)
            return roots * (X @ block - mean @ block)

        def backward(block: Array) -> Array:
            block = roots * block.reshape(n_rows, -1)
            return X.T @ block - np.outer(mean, block.sum(axis=0))

        centred = LinearOperator(X.shape, forward, backward, forward, float, backward)
    else:
        centred = np.multiply(np.subtract(X, mean, out=X), roots, out=X)
    is_wide = n_columns > n_rows
    gram = centred @ centred.T if is_wide else centred.T @ centred
    squares, vectors = largest_eigenpairs(gram, min(count, *X.shape))
    kept = squares > NEGLIGIBLE * squares[0]
    values, vectors = np.sqrt(squares[kept]), vectors[:, kept]
    return origin + unit * mean, unit * values, centred.T @ vectors / values if is_wide else vectors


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
