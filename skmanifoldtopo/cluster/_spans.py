"""The span of columns that may be collinear, offset or in any unit."""

from typing import NamedTuple

import numpy as np

from .._utils import Array

NO_LENGTH = 1e-10  # what rounding may leave of a column of length 1


class Span(NamedTuple):
    """Principal directions, as ``vectors @ mix``, and their singular values, largest first."""

    vectors: Array
    mix: Array
    spreads: Array

    def remove_from(self, columns: Array) -> Array:
        """Return the residuals of least squares."""
        for _ in range(2):  # the second pass squares the error of the first
            coefficients = self.mix @ (self.mix.T @ (self.vectors.T @ columns))
            columns = columns - self.vectors @ coefficients
        return columns


def span(columns: Array, least_variance: float) -> Span:
    """Return the span of columns no longer than 1.

    The Gram matrix gives it quickly, with directions orthogonal to ``1e-16 / least_variance``, if
    each has that share of the largest variance or else is negligible.
    """
    if columns.shape[1] > len(columns):
        columns = np.transpose(np.linalg.qr(columns.T, mode="r"))
    else:
        variances, axes = np.linalg.eigh(columns.T @ columns)
        n_weak = np.searchsorted(variances, least_variance * max(variances[-1], 1))
        if np.linalg.norm(columns @ axes[:, :n_weak]) <= NO_LENGTH:
            spreads = np.sqrt(variances[n_weak:][::-1])
            return Span(columns, axes[:, n_weak:][:, ::-1] / spreads, spreads)
    directions, spreads, _ = np.linalg.svd(columns, full_matrices=False)
    rank = int(np.sum(spreads > NO_LENGTH))
    return Span(directions[:, :rank], np.eye(rank), spreads[:rank])


def principal_directions(columns: Array) -> tuple[Array, Array]:
    """Return an orthonormal basis of columns no longer than 1, and its singular values."""
    vectors, mix, spreads = span(columns, 1e-5)
    return vectors @ mix, spreads


def unit_columns(columns: Array) -> Array:
    """Centre each column and scale it to length 1; a constant one becomes zero."""
    units = columns - columns[0]
    units /= np.maximum(np.abs(units).max(axis=0), 1e-307)  # keeps the squares within range
    units -= units.mean(axis=0)
    lengths = np.sqrt(np.einsum("ij,ij->j", units, units))
    return np.divide(units, lengths, out=units, where=lengths > 0)
