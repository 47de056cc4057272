"""Coordinates along principal axes, for dense or sparse rows at any offset and in any unit."""

from typing import Any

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
    robust_weights,
    row_blocks,
    some_rows,
    steps,
)
from ._eigen import largest_eigenpairs

_ENOUGH_ROWS = 2**14  # for the axes of a dense table; more would hardly turn them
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
    X = densify_if_cheap(X.astype(float, copy=False))
    is_sparse = sparse.issparse(X)
    origin = np.zeros(n_columns) if is_sparse else X[weights.argmax()]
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
    """Up to ``count`` axes of rows that vary. Many float32 rows get float32 coordinates."""

    def __init__(self, X: MatrixLike, count: int) -> None:
        is_sampled = not sparse.issparse(X) and len(X) >= 2 * max(_ENOUGH_ROWS, 8 * count)
        self.dtype: Any = X.dtype if is_sampled else np.dtype(float)
        X = some_rows(X, max(_ENOUGH_ROWS, 8 * count)) if is_sampled else X
        weights = robust_weights(X)
        self.mean, values, self.axes = principal_axes(X, count, weights)
        scale = power_of_two_scale(values)
        self.unit = scale * float(np.linalg.norm(values / scale) / np.sqrt(weights.sum()))

    def project(self, X: MatrixLike) -> Array:
        """Return centred coordinates, in multiples of ``unit``, the fitted rows' spread."""
        if sparse.issparse(X):
            return (X @ self.axes - self.mean @ self.axes) / self.unit
        coordinates = np.empty((len(X), self.axes.shape[1]), self.dtype)
        most = np.finfo(self.dtype).max
        for rows in steps(row_blocks(len(X), 0, max_rows=2**18 // X.shape[1] + 1), "Axes"):
            coordinates[rows] = ((X[rows] - self.mean) @ self.axes / self.unit).clip(-most, most)
        return coordinates
