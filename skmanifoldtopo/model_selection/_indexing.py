"""Rows and columns of whatever an estimator takes."""

import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing

from .._utils import Array, MatrixLike


def select_rows(X: MatrixLike, rows: Array) -> MatrixLike:
    """Return a copy of some rows, in the same kind of container."""
    return X[rows] if isinstance(X, np.ndarray) else _safe_indexing(X, rows)


def select_columns(table: MatrixLike, columns: Array) -> MatrixLike:
    """Return some columns of a table of distances or kernel values."""
    return (table if sparse.issparse(table) else np.asarray(table))[:, columns]
