"""Checks that turn users' points and distance matrices into what the kernels take."""

import math
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from ._compiled._jit import kernel_array
from ._memory import check_memory
from ._typing import Array, MatrixLike

_ROUNDING = 1e-5  # relative asymmetry left by float32 arithmetic or a text file


def check_points(X: MatrixLike, *, keep_sparse: bool = False, **options: Any) -> MatrixLike:
    """Return finite float64 rows, for a function; ``options`` go to ``check_array``.

    The result may share memory with ``X``, so it must never be written to.
    """
    options = {"input_name": "X", "dtype": np.float64, "accept_sparse": "csr", **options}
    return _for_kernels(check_array(X, **options), keep_sparse)


def validate_points(
    estimator: BaseEstimator,
    X: MatrixLike,
    *,
    reset: bool,
    keep_sparse: bool = False,
    **options: Any,
) -> MatrixLike:
    """Do as :func:`check_points`, and record (``reset``) or check the estimator's features."""
    options = {"dtype": np.float64, "accept_sparse": "csr", **options}
    return _for_kernels(validate_data(estimator, X, reset=reset, **options), keep_sparse)


def _for_kernels(X: MatrixLike, keep_sparse: bool) -> MatrixLike:
    if isinstance(X, np.ndarray):
        return kernel_array(X, X.dtype)
    if not keep_sparse:
        return to_dense(X)
    canonical = sparse.csr_array(X, copy=True)
    canonical.sum_duplicates()
    return canonical


def to_dense(X: MatrixLike) -> Array:
    """Return ``X`` as a dense array, if the memory limit allows."""
    if not sparse.issparse(X):
        return X
    check_memory(
        8.0 * X.shape[0] * X.shape[1],
        f"A dense copy of the sparse input of shape {X.shape}",
        "Reduce the columns first, for example with TruncatedSVD",
    )
    return X.toarray()


def densify_if_cheap(X: MatrixLike) -> MatrixLike:
    """Return sparse rows as a dense array where that is small, or faster to search."""
    if sparse.issparse(X) and X.shape[0] * X.shape[1] <= max(2**22, 20 * X.nnz):
        return to_dense(X)
    return X


def check_distances(distances: MatrixLike, *, square: bool = True) -> MatrixLike:
    """Check a validated matrix given under ``metric="precomputed"``.

    A dense square matrix comes back exactly symmetric with a zero diagonal. A sparse one lists
    edges, in either direction or both, and comes back as it is.
    """
    if square and distances.shape[0] != distances.shape[1]:
        raise ValueError(
            f'metric="precomputed" needs square distances; got shape {distances.shape}. '
            "Pass distances between all rows, or choose another metric for coordinates."
        )
    values = distances.data if sparse.issparse(distances) else distances
    if values.min(initial=0) < 0:
        raise ValueError(
            f'Negative values in data: metric="precomputed" needs distances, got {values.min():g}. '
            "Convert similarities to distances first."
        )
    if not square or sparse.issparse(distances):
        return distances
    has_zero_diagonal = not distances.diagonal().any()
    if has_zero_diagonal and np.array_equal(distances, distances.T):
        return distances
    tolerance = _ROUNDING * np.max(distances, where=np.isfinite(distances), initial=0)
    # A distance from dot products keeps half the digits, which shows most on the diagonal.
    check_zero_diagonal(distances, 100 * tolerance)
    differs = ~np.isclose(distances, distances.T, rtol=0, atol=tolerance)
    if differs.any():
        i, j = np.argwhere(differs)[0]
        raise ValueError(
            f"A matrix of distances must be symmetric; entry ({i}, {j}) is {distances[i, j]:g} but "
            f"({j}, {i}) is {distances[j, i]:g}. Fill both triangles, as np.maximum(D, D.T) does."
        )
    symmetric = np.maximum(distances, distances.T, order="C")
    np.fill_diagonal(symmetric, 0)
    return symmetric


def check_zero_diagonal(distances: MatrixLike, tolerance: float = 0.0) -> None:
    """Refuse similarities that were passed as distances."""
    if (largest := distances.diagonal().max()) > tolerance:
        raise ValueError(
            f"A matrix of distances must have a zero diagonal; got {largest:g}. "
            "Convert a kernel or similarities to distances first."
        )


def power_of_two_scale(X: MatrixLike) -> float:
    """Return the least power of two above every ``|X|``; dividing by it loses no digits.

    It and its reciprocal are finite.
    """
    values = X.data if sparse.issparse(X) else X
    largest = max(values.max(initial=0), -values.min(initial=0))
    return math.ldexp(1.0, min(max(math.frexp(largest)[1], -1022), 1023))
