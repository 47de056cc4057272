"""Block Lanczos iteration.

ARPACK grows its basis from one vector, and so can miss copies of a repeated eigenvalue. Circles,
spheres and grids all have those.
"""

import warnings

import numpy as np
from scipy.sparse.linalg import LinearOperator
from sklearn.exceptions import ConvergenceWarning

from .._utils import Array, steps

_WIDEST_BLOCK = 12  # the most copies of one eigenvalue that are sure to be found
_TOLERANCE = 1e-8
_MAX_STEPS = 5000


def basis_size(count: int) -> int:
    """Return the most vectors that are held while seeking ``count`` eigenpairs."""
    return 2 * count + 14 * min(count, _WIDEST_BLOCK)


def block_lanczos(matrix: Array | LinearOperator, count: int) -> tuple[Array, Array]:
    """Return the greatest eigenvalues, descending, and their vectors; restarts are thick."""
    rng = np.random.default_rng(0)
    width, capacity = min(count, _WIDEST_BLOCK), basis_size(count)
    basis, projected = np.empty((capacity, matrix.shape[0])), np.zeros((capacity, capacity))
    block, size = _orthonormalize(rng.standard_normal((width, matrix.shape[0])))[0], 0
    for _ in steps(iter(range(_MAX_STEPS)), "Eigenvectors"):
        newest, size = slice(size, size + width), size + width
        basis[newest] = block
        known, image = basis[:size], (matrix @ block.T).T
        projected[newest, :size] = image @ known.T
        image = image - projected[newest, :size] @ known
        block, coupling = _orthonormalize(image - (image @ known.T) @ known)
        values, mixtures = np.linalg.eigh(projected[:size, :size])
        values, mixtures = values[::-1], mixtures[:, ::-1]
        rounding = 1e-15 * np.abs(values).max()
        residuals = np.linalg.norm(coupling @ mixtures[newest, :count], axis=0)
        if (
            size >= count
            and (residuals <= _TOLERANCE * np.abs(values[:count]) + 10 * rounding).all()
        ):
            break
        lengths = np.abs(coupling.diagonal())
        if lengths.min() <= max(rounding, 1e-3 * lengths.max()):
            # A matrix of low rank runs out of new directions, and rounding spoils the short ones.
            is_spent = lengths <= rounding
            block[is_spent] = rng.standard_normal((is_spent.sum(), matrix.shape[0]))
            for _ in range(2):
                block = _orthonormalize(block - (block @ known.T) @ known)[0]
        if size + width > capacity:
            size = (capacity + count) // 2
            basis[:size], mixtures = mixtures[:, :size].T @ known, np.eye(size)
            projected[:size, :size] = np.diag(values[:size])
    else:
        warnings.warn(
            f"The eigenvectors did not converge in {_MAX_STEPS} steps, as their eigenvalues nearly "
            "coincide with further ones. Try another n_components.",
            ConvergenceWarning,
            stacklevel=2,
        )
    return values[:count], basis[:size].T @ mixtures[:, :count]


def _orthonormalize(rows: Array) -> tuple[Array, Array]:
    """Return orthonormal rows and the triangle of a QR factorisation."""
    columns, triangle = np.linalg.qr(rows.T)
    return np.ascontiguousarray(columns.T), triangle
