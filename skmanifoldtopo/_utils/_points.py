"""Checks that turn users' points and distance matrices into what the kernels take."""

import math
from collections.abc import Callable
from datetime import date, timedelta
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import is_valid_y, squareform
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from ._compiled._jit import kernel_array
from ._memory import check_memory
from ._parallel import row_blocks
from ._robust import some_rows, typical_distance
from ._suspects import screen_rows, warn_of
from ._typing import Array, MatrixLike

_ROUNDING = 1e-5  # relative asymmetry left by float32 arithmetic or a text file


def check_points(
    X: MatrixLike, *, metric: Any = None, keep_sparse: bool = False, **options: Any
) -> MatrixLike:
    """Return finite float64 rows, for a function; ``options`` go to ``check_array``.

    Given the user's ``metric``, this reads the input as that metric means it, and warns of likely
    slips. The result may share memory with ``X``, so it must never be written to.
    """
    return _admit(partial(check_array, input_name="X"), X, metric, None, keep_sparse, **options)


def validate_points(
    estimator: BaseEstimator,
    X: MatrixLike,
    *,
    reset: bool,
    keep_sparse: bool = False,
    **options: Any,
) -> MatrixLike:
    """Do as :func:`check_points` under the estimator's metric, and record or check its features."""
    metric = options.pop("metric", getattr(estimator, "metric", "euclidean"))
    n_columns = None if reset else getattr(estimator, "n_features_in_", 0)
    check = partial(validate_data, estimator, reset=reset)
    return _admit(check, X, metric, n_columns, keep_sparse, **options)


def raw_metric(metric: Any) -> Any:
    """Return the metric under which the input is given, inside any ``GeodesicMetric``."""
    return raw_metric(metric.metric) if isinstance(metric, BaseEstimator) else metric


def _admit(
    check: Callable[..., MatrixLike],
    X: MatrixLike,
    metric: Any,
    n_columns: int | None,
    keep_sparse: bool,
    *,
    keep_float32: bool = False,
    **options: Any,
) -> MatrixLike:
    """Check input; ``n_columns`` is None unless it holds queries for a fitted model.

    ``keep_float32`` spares dense rows under Euclidean or cosine distances a float64 copy.
    """
    names = list(X.columns) if hasattr(X, "columns") else None
    if np.ma.isMaskedArray(X):
        X = np.ma.filled(X.astype(float), np.nan)
    name = raw_metric(metric) if isinstance(raw_metric(metric), str) else None
    options = {"dtype": np.float64, "accept_sparse": "csr", **options}
    if name == "precomputed":
        X = X if hasattr(X, "shape") else np.asarray(X)
        X = _unfolded(X) if len(X.shape) == 1 and n_columns is None else X
        is_table = len(X.shape) == 2 and X.shape[1] == (n_columns or X.shape[0])
        if is_table and keep_sparse and "ensure_all_finite" not in options:
            X = _without_infinite_edges(check(X, ensure_all_finite=False, **options))
        else:
            X = check(X, **options)
        return _for_kernels(X, keep_sparse)
    if name and n_columns is None and getattr(X, "ndim", 2) == 1 and is_valid_y(np.asarray(X)):
        raise ValueError(
            f"Expected 2D array, got 1D array of {len(X)} values. Reshape your data if it is "
            'one feature, or pass metric="precomputed" if it holds condensed distances.'
        )
    if name == "nan_euclidean":
        options["ensure_all_finite"] = "allow-nan"
    elif keep_float32 and metric in ("euclidean", "cosine") and not sparse.issparse(X):
        options["dtype"] = [np.float64, np.float32]
    try:
        X = _for_kernels(check(X, **options), keep_sparse)
    except (ValueError, TypeError) as error:
        if remedy := _remedy(X, names):
            raise ValueError(f"{str(error).split('. ')[0].rstrip('.')}. {remedy}") from error
        raise
    if metric is not None and n_columns is None:
        screen_rows(fill_missing(X) if name == "nan_euclidean" else X, names)
    return X


def _remedy(X: MatrixLike, names: list[Any] | None) -> str:
    """Return what scikit-learn's refusal leaves unsaid about columns or a stack of arrays."""
    if getattr(X, "ndim", 2) > 2:
        return (
            "Flatten each sample with X.reshape(len(X), -1), or describe images by their shapes "
            'with PersistenceFeatures(input_type="images").'
        )
    if names is not None:
        kinds = str, date, timedelta, list, np.ndarray
        is_other = [any(isinstance(cell, kinds) for cell in cells) for cells in np.asarray(X).T]
        if others := list(compress(names, is_other)):
            return (
                f"The columns {others[:10]} hold text, dates or lists. Drop them, or encode them "
                "in a Pipeline, as with ColumnTransformer and OneHotEncoder."
            )
    return ""


def _unfolded(X: MatrixLike) -> Array:
    """Return the table of a condensed vector of distances, as ``pdist`` gives it."""
    if not is_valid_y(values := np.asarray(X)):
        raise ValueError(
            f'metric="precomputed" needs a square table of distances or its condensed form; got a '
            f"1D array of {len(values)} values, which is n * (n - 1) / 2 for no n."
        )
    check_memory(16.0 * len(values), "Unfolding the condensed distances", "Pass fewer rows")
    return squareform(values)


def _without_infinite_edges(X: MatrixLike) -> MatrixLike:
    """Return distances in which ``inf`` marks pairs that are not joined as a graph of the rest."""
    values = X.data if sparse.issparse(X) else X
    largest = values.max(initial=0)
    if np.isnan(largest):
        raise ValueError("Input X contains NaN. Mark a pair that is never joined with inf instead.")
    if largest < np.inf:
        return X
    if sparse.issparse(X):
        edges = X.tocoo()
        kept = edges.data < np.inf
        return sparse.csr_array((edges.data[kept], (edges.row[kept], edges.col[kept])), X.shape)
    ends = np.nonzero(np.inf > X)
    return sparse.csr_array((X[ends], ends), X.shape)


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


def fill_missing(X: MatrixLike) -> Array:
    """Return rows with the median of its column in the place of each NaN."""
    X = to_dense(X)
    is_missing = np.isnan(X)
    medians = np.nanmedian(np.where(is_missing.all(axis=0), 0, X), axis=0)
    return np.where(is_missing, medians, X)


def dense_blocks(X: MatrixLike) -> list[slice]:
    """Return slices of rows that are small when made dense; one slice if ``X`` is dense."""
    return row_blocks(
        X.shape[0], 0, max_rows=2**21 // X.shape[1] + 1 if sparse.issparse(X) else None
    )


def densify_if_cheap(X: MatrixLike) -> MatrixLike:
    """Return sparse rows as a dense array where that is small, or faster to search."""
    # Few wide rows are small, but whatever is measured against them would be made dense too.
    small = 2**22 if X.shape[1] <= 1024 else 0
    if sparse.issparse(X) and X.shape[0] * X.shape[1] <= max(small, 20 * X.nnz):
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
    if (least := values.min(initial=0)) < 0:
        if least < -100 * _ROUNDING * typical_distance(values):
            raise ValueError(
                f'Negative values in data: metric="precomputed" needs distances, got {least:g}. '
                "Convert similarities to distances first, and mark a missing edge with inf."
            )
        distances = abs(distances)  # what rounding left of a zero
    if not square or sparse.issparse(distances):
        return distances
    refuse_zeros_for_no_edge(distances)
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


def refuse_zeros_for_no_edge(distances: Array) -> None:
    """Refuse a dense table that has many zeros between unlike rows, and warn of fewer."""
    probes = some_rows(np.arange(len(distances)), 16)
    is_zero = (distances[probes] == 0) & (distances[:, probes].T == 0)
    is_zero[np.arange(len(probes)), probes] = False
    if len(distances) < 10 or is_zero.mean() < (1 / 3 if len(distances) < 50 else 0.05):
        return
    rows, others = (some_rows(side, 64) for side in np.nonzero(is_zero))
    pairs = np.stack([distances[probes[rows]], distances[others]])
    if np.mean(pairs.min(axis=0).sum(axis=1) < 0.6 * pairs.max(axis=0).sum(axis=1)) > 0.5:
        message = (
            f"{is_zero.mean():.0%} of the precomputed distances are zero, between rows that are no "
            'copies. If zero means "no edge", pass scipy.sparse.csr_array(X), or write inf there.'
        )
        if is_zero.mean() >= 1 / 3:
            raise ValueError(message)
        warn_of(message)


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
