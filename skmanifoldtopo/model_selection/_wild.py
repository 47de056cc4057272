"""Cells so far out that they would decide a comparison by crippling one side."""

import numpy as np
from scipy import sparse

from .._utils import Array, MatrixLike
from ..topology import nesting

_FAR = 8  # spans of a column's central values
_FEW_VALUES = 10
_RARE = 0.05


def columns_of(X: MatrixLike) -> list[Array]:
    """Return the columns of a dense table or a frame; other input has none."""
    if hasattr(X, "columns"):
        return [np.asarray(X[name]) for name in X.columns]
    is_table = nesting(X) == 2 and len({len(row) for row in X}) == 1
    return list(np.asarray(X).T) if is_table else []


def tame_wild_cells(X: MatrixLike, strata: Array) -> tuple[MatrixLike, list[str]]:
    """Return a table with its wild cells moved in, and a note on them; other input as it is."""
    columns = [X.data] if sparse.issparse(X) else columns_of(X)
    tamed = _tamed(columns, len(strata))
    if not tamed:
        return X, []
    rows = np.concatenate(
        [np.flatnonzero(np.abs(new - columns[j]) > 0) for j, new in tamed.items()]
    )
    if _mark_a_class(X.tocoo().row[rows] if sparse.issparse(X) else rows, strata):
        return X, []
    is_frame = hasattr(X, "columns")
    names = {j: list(X.columns)[j] if is_frame else j for j in tamed}
    where = "column " + ", ".join(map(repr, list(names.values())[:5]))
    if sparse.issparse(X):
        X, where = type(X)((tamed[0], X.indices.copy(), X.indptr.copy()), X.shape), "the table"
    elif hasattr(X, "with_columns"):
        X = X.with_columns(**{str(names[j]): new for j, new in tamed.items()})
    else:
        X = X.copy() if is_frame else np.array(X, dtype=float)
        for j, new in tamed.items():
            X[names[j] if is_frame else np.s_[:, j]] = new
    return X, [
        f"Wild cells ({len(rows):,}, in {where}) were moved in to the edge of the other values for "
        "every model, so that no outlier decides the verdict. Mend them before you fit."
    ]


def _mark_a_class(rows: Array, strata: Array) -> bool:
    """Tell whether far values are the rule in one class and rare in another, and so a signal."""
    sizes = np.bincount(strata + 1)[1:]
    hits = np.bincount(strata[np.unique(rows)] + 1, minlength=len(sizes) + 1)[1:]
    return bool((hits > np.maximum(sizes / 2, 2)).any() and (hits <= _RARE * sizes).any())


def _tamed(columns: list[Array], n_rows: int) -> dict[int, Array]:
    """Return the numeric columns that hold wild cells, clipped, by their position."""
    cores = {}
    for j, column in enumerate(columns):
        if column.dtype.kind in "fiu" and column.ndim == 1:
            # Among distinct values a sentinel counts once, and so do the zeros of a rare feature.
            values = np.unique(column[np.isfinite(column)]).astype(float)
            if len(values) > 1:
                trim = int(np.ceil(_RARE * len(values)))
                middle = [np.nanmedian(column)] * 2
                cores[j] = values, (values[[trim, -1 - trim]] if len(values) > 2 else middle)
    spans = [high - low for _, (low, high) in cores.values() if high > low]
    tamed = {}
    for j, (values, (low, high)) in cores.items():
        # A handful of values tells little of a column's scale, so the others' is borrowed.
        few = len(values) < _FEW_VALUES
        span = max(high - low, np.median(spans or [np.inf])) if few else high - low
        is_wild = (columns[j] < low - _FAR * span) | (columns[j] > high + _FAR * span)
        is_wild &= np.isfinite(columns[j])
        is_sentinel = len(np.unique(columns[j][is_wild])) == 1 and not few
        if is_wild.any() and (is_sentinel or is_wild.sum() <= max(_RARE * n_rows, 1)):
            rest = columns[j][~is_wild]
            edge = np.clip(columns[j], np.nanmin(rest) - span / 2, np.nanmax(rest) + span / 2)
            tamed[j] = np.where(is_wild, edge, columns[j])
    return tamed
