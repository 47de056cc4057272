"""Cells so far out that they would decide a comparison by crippling one side."""

import numpy as np
from scipy import sparse
from scipy.stats import binom

from .._utils import Array, MatrixLike
from ..topology import nesting

_TRIMMED = 0.15  # of a column's distinct values at each end; the rest are its core
_FAR = 5  # spans of the core
_WIDENING = 3  # of a column's variance; cells that cause less do no harm
_FEW_VALUES = 10


def columns_of(X: MatrixLike) -> list[Array]:
    """Return the columns of a dense table or a frame; other input has none."""
    if hasattr(X, "columns"):
        return [np.asarray(X[name]) for name in X.columns]
    is_table = nesting(X) == 2 and len({len(row) for row in X}) == 1
    return list(np.asarray(X).T) if is_table else []


def tame_wild_cells(X: MatrixLike, levels: Array) -> tuple[MatrixLike, list[str]]:
    """Return a table with its wild cells moved in, and a note on them; other input as it is."""
    columns = [X.data] if sparse.issparse(X) else columns_of(X)
    tamed = _tamed(columns, len(levels))
    cells = {j: np.flatnonzero(np.abs(new - columns[j]) > 0) for j, new in tamed.items()}
    rows = np.concatenate([np.zeros(0, dtype=int), *cells.values()])
    if len(rows) and _tell_of_target(X.tocoo().row[rows] if sparse.issparse(X) else rows, levels):
        # A repeated sentinel tells as much from the edge of its column.
        tamed = {j: tamed[j] for j, at in cells.items() if len(at) > 1 == len(set(columns[j][at]))}
    if not tamed:
        return X, []
    n_cells = sum(len(cells[j]) for j in tamed)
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
        f"Wild cells ({n_cells:,}, in {where}) were moved in to the edge of the other values for "
        "every model, so that no outlier decides the verdict. Mend them before you fit."
    ]


def _tell_of_target(rows: Array, levels: Array) -> bool:
    """Tell whether some rows gather in one class, or one decile of a target, beyond chance."""
    sizes = np.bincount(levels + 1)[1:]
    hits = np.bincount(levels[np.unique(rows)] + 1, minlength=len(sizes) + 1)[1:]
    return bool(binom.sf(hits - 1, hits.sum(), sizes / sizes.sum()).min() * len(sizes) < 0.002)


def _tamed(columns: list[Array], n_rows: int) -> dict[int, Array]:
    """Return the numeric columns that hold wild cells, clipped, by their position."""
    cores = {}
    for j, column in enumerate(columns):
        if column.dtype.kind in "fiu" and column.ndim == 1:
            # Among distinct values a sentinel counts once, and so do the zeros of a rare feature.
            values = np.unique(column[np.isfinite(column)]).astype(float)
            if len(values) > 1:
                trim = int(np.ceil(_TRIMMED * len(values)))
                middle = [np.nanmedian(column)] * 2
                cores[j] = values, (values[[trim, -1 - trim]] if len(values) > 2 else middle)
    spans = [high - low for _, (low, high) in cores.values() if high > low]
    tamed = {}
    for j, (values, (low, high)) in cores.items():
        column, is_few = columns[j].astype(float), len(values) < _FEW_VALUES
        # A handful of values tells little of a column's scale, so the others' is borrowed.
        span = max(high - low, np.median(spans or [np.inf])) if is_few else high - low
        reach = span * _FAR * (3 if is_few else 1)
        is_finite = np.isfinite(column)
        is_wild = is_finite & ((column < low - reach) | (column > high + reach))
        n_values = len(np.unique(column[is_wild]))
        if n_values and ((n_values == 1 and not is_few) or is_wild.sum() <= 2 * _TRIMMED * n_rows):
            rest, unit = column[is_finite & ~is_wild], np.abs(values).max()
            if np.var(column[is_finite] / unit) > _WIDENING * np.var(rest / unit):
                # Beside a sentinel the rest is sound; scattered outliers have nearer kin in it.
                ends = (
                    (rest.min(), rest.max()) if n_values <= 2 else (low - span / 2, high + span / 2)
                )
                edge = np.clip(column, ends[0] - span / 2, ends[1] + span / 2)
                tamed[j] = np.where(is_finite, edge, column)
    return tamed
