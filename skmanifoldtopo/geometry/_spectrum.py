"""The negative eigenvectors of a symmetric matrix, and the projection that removes them."""

import numpy as np
from scipy.linalg import blas, eigh_tridiagonal, lapack, lu, solve_triangular

from .._utils import Array, plain_kernel

_BATCH = 32  # eigenvectors found side by side, in the lanes of the processor's vectors
_MOST_OVERLAP = 1e-8
_BLOCK = 128


def negative_eigenpairs(matrix: Array) -> tuple[Array, Array]:
    """Return the negative eigenvalues and their vectors, without computing the other vectors."""
    size = len(matrix)
    if size == 1:
        return np.empty(0), np.empty((1, 0))
    reflectors, diagonal, band, scales, _ = lapack.dsytrd(matrix.T, lower=True, lwork=16 * size)
    values = lapack.dsterf(diagonal, band)[0]
    # Eigenvalues within rounding of zero have arbitrary signs and vectors.
    values = values[values < -size * np.finfo(float).eps * values[-1]]
    if not len(values):
        return values, np.empty((size, 0))
    vectors = _twisted_vectors(diagonal, band, values)
    if vectors is None:
        vectors = eigh_tridiagonal(diagonal, band)[1].T[: len(values)]
    entries = np.append(vectors, 0)
    vectors = entries[:-1].reshape(vectors.shape)
    # The reflections skip the first row. Views that start one entry late spare copies of both
    # tables; their last row is the next column's first, which a zero in the reflectors leaves be.
    reflectors[0] = 0
    reflectors = reflectors.ravel("F")[1 : 1 - size].reshape(size - 1, size).T
    table = entries[1:].reshape(vectors.shape).T
    table[:] = _reflect(reflectors, scales, table)
    return values, vectors.T


def _twisted_vectors(diagonal: Array, band: Array, values: Array) -> Array | None:
    """Return the eigenvectors as rows, or None where values repeat, as on a regular grid."""
    vectors, pivots = np.empty((len(values), len(diagonal))), np.empty((2, len(diagonal), _BATCH))
    _twist(diagonal, band, values, pivots, np.empty((3, _BATCH)), vectors)
    overlaps = blas.dsyrk(1.0, vectors.T, trans=True)
    np.fill_diagonal(overlaps, overlaps.diagonal() - 1)
    return vectors if np.abs(overlaps, out=overlaps).max() < _MOST_OVERLAP else None


def _reflect(reflectors: Array, scales: Array, table: Array) -> Array:
    """Apply Householder reflections, in wider blocks than LAPACK's 32 if there are many."""
    if len(scales) < 8 * _BLOCK:
        work = 64 * (table.shape[1] + 65)
        return lapack.dormqr("L", "N", reflectors, scales, table, work, overwrite_c=True)[0]
    triangles = np.zeros((_BLOCK, len(scales)), order="F")
    for start in range(0, len(scales), _BLOCK):
        block = slice(start, start + _BLOCK)
        some, weights = np.tril(reflectors[start:, block], -1), scales[block]
        np.fill_diagonal(some, 1)
        overlaps = blas.dsyrk(1.0, some.T) * weights[:, None]
        triangles[: len(weights), block] = lapack.dtrtri(overlaps, unitdiag=True)[0]
        np.fill_diagonal(triangles[: len(weights), block], 1)
    return lapack.dgemqrt(reflectors, triangles * scales, table, overwrite_c=True)[0]


class Complement:
    """The projection that removes some orthonormal directions.

    In a subspace some coordinates are free and the others are linear in them. With the smaller of
    the two subspaces in that form, half of all directions take 3/4 of the usual work.
    """

    def __init__(self, directions: Array) -> None:
        count = directions.shape[1]
        self._places, lower, _ = lu(directions, p_indices=True, check_finite=False)
        order = np.argsort(self._places)
        self._free, self._bound = order[:count], order[count:]
        self._slopes = solve_triangular(
            lower[:count], lower[count:].T, trans="T", lower=True, check_finite=False
        )
        self._keeps_span = len(self._bound) < count
        if self._keeps_span:
            self._free, self._bound, self._slopes = self._bound, self._free, -self._slopes.T
            self._places = (self._places - count) % len(order)
        gram = blas.dsyrk(1.0, self._slopes)
        np.fill_diagonal(gram, gram.diagonal() + 1)
        upper = lapack.dpotri(lapack.dpotrf(gram, overwrite_a=True)[0], overwrite_c=True)[0]
        self._corner = upper + np.triu(upper, 1).T  # of the projector, at the free coordinates

    def __call__(self, rows: Array) -> Array:
        """Return the projection of the rows, which are overwritten."""
        sums = rows.take(self._bound, axis=1) @ self._slopes.T
        sums += rows.take(self._free, axis=1)
        spanned = np.empty(rows.shape)
        free = np.matmul(sums, self._corner, out=spanned[:, : len(self._free)])
        np.matmul(free, self._slopes, out=spanned[:, len(self._free) :])
        if self._keeps_span:
            return spanned.take(self._places, axis=1, out=rows, mode="clip")
        return np.subtract(rows, spanned.take(self._places, axis=1), out=rows)


@plain_kernel(fastmath={"contract"})
def _twist(
    diagonal: Array, band: Array, values: Array, pivots: Array, work: Array, vectors: Array
) -> None:
    """Fill ``vectors`` with a tridiagonal matrix's unit eigenvectors, from their eigenvalues.

    In a twisted factorisation, eliminations from the top and from the bottom meet at the row where
    the vector is largest, and give the ratios of its entries on either side.
    """
    size, down, up = len(diagonal), pivots[0], pivots[1]
    shifts, least, meeting = work[0], work[1], work[2]
    for start in range(0, len(values), _BATCH):
        for lane in range(_BATCH):
            shifts[lane], least[lane] = values[min(start + lane, len(values) - 1)], np.inf
            down[0, lane], up[-1, lane] = diagonal[0] - shifts[lane], diagonal[-1] - shifts[lane]
        # Each pivot is used for the next, and then gives way to its ratio of entries.
        for row in range(size - 1):
            here, below, link, entry = down[row], down[row + 1], band[row], diagonal[row + 1]
            for lane in range(len(shifts)):
                here[lane] = -link / (here[lane] + 1e-100)
                below[lane] = entry - shifts[lane] + link * here[lane]
        for lane in range(_BATCH):
            least[lane], meeting[lane] = abs(down[-1, lane]), size - 1
        for row in range(size - 1, 0, -1):
            here, above, link, entry = up[row], up[row - 1], band[row - 1], diagonal[row - 1]
            ratios, earlier = down[max(row - 2, 0)], band[row - 2] if row > 1 else 0.0
            for lane in range(len(shifts)):
                here[lane] = -link / (here[lane] + 1e-100)
                above[lane] = entry - shifts[lane] + link * here[lane]
            for lane in range(len(shifts)):
                miss = abs(above[lane] + earlier * ratios[lane])
                meeting[lane] = row - 1 if miss < least[lane] else meeting[lane]
                least[lane] = min(miss, least[lane])
        for lane in range(min(_BATCH, len(values) - start)):
            vector, middle = vectors[start + lane], int(meeting[lane])
            vector[middle] = squares = entry = 1.0
            for row in range(middle - 1, -1, -1):
                vector[row] = entry = entry * down[row, lane] if abs(entry) > 1e-150 else 0.0
                squares += entry * entry
            entry = 1.0
            for row in range(middle + 1, size):
                vector[row] = entry = entry * up[row, lane] if abs(entry) > 1e-150 else 0.0
                squares += entry * entry
            scale = 1 / np.sqrt(squares)
            for row in range(size):
                vector[row] *= scale
