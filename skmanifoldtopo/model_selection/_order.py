"""Dependence along the order of the rows, as in a time series."""

import numpy as np
from scipy import sparse
from scipy.special import fdtrc
from scipy.stats import rankdata

from .._utils import Array, MatrixLike, to_dense
from ._split import Split
from ._wild import columns_of

REMEDY = (
    "For rows in time order pass cv=TimeSeriesSplit(), and for batches groups=; if the rows are "
    "independent and merely sorted, shuffle them."
)
# Neighbouring blocks are dependent too. These factors keep false verdicts near 5% in simulations.
BLOCKED_INFLATION, _SHUFFLED_INFLATION = 2.0, 5.0
_N_BLOCKS = 10
_MOST_COLUMNS = 64
# Of consecutive rows' correlation. Tables collected in batches reach 0.27 (wine, meat spectra).
_SLIGHT, _STRONG = 0.07, 0.3


def splits_interleave(splits: list[Split], rows: Array) -> bool:
    """Tell whether the test rows often have the next of ``rows`` in training."""
    following = np.append(rows[1:], -1)
    shares = [
        np.isin(following[np.searchsorted(rows, test)], train).mean() for train, test in splits
    ]
    return bool(np.mean(shares) > 0.4)


def serial_dependence(X: MatrixLike, rows: Array, levels: Array) -> str | None:
    """Tell if consecutive rows are more alike than their targets explain: "slight" or "strong"."""
    if sparse.issparse(X):
        X = to_dense(X[:, _some(np.arange(X.shape[1]))])
    residuals = []
    for column in _some(columns_of(X)):
        if column.dtype.kind in "fiu" and column.ndim == 1:
            ranks = rankdata(np.nan_to_num(column[rows]))
            steps, centered = np.diff(ranks), _centered(ranks, levels)
            is_sort_key = (steps >= 0).all() or (steps <= 0).all()
            if not is_sort_key and np.abs(centered).max() > 0.25:
                residuals.append(centered / np.linalg.norm(centered))
    if not residuals:
        return None
    table = np.array(residuals)
    correlation = (table[:, 1:] * table[:, :-1]).sum(axis=1).mean()
    chance = np.sqrt(np.square(table @ table.T).mean() / len(rows))
    if correlation < max(_SLIGHT, 3 * chance):
        return None
    # Targets that come and go in runs are a sign of time; sorted ones are not.
    is_sorted = np.count_nonzero(np.diff(levels)) < 2 * len(np.unique(levels))
    in_runs = not is_sorted and np.corrcoef(levels[1:], levels[:-1])[0, 1] > 2 * _STRONG
    return "strong" if in_runs or correlation > _STRONG + 2 / np.sqrt(len(rows)) else "slight"


def _some(columns: MatrixLike) -> MatrixLike:
    return columns[:: len(columns) // _MOST_COLUMNS + 1]


def _centered(values: Array, levels: Array) -> Array:
    means = np.bincount(levels, values) / np.maximum(np.bincount(levels), 1)
    return values - means[levels]


def consecutive_folds(strata: Array, n_folds: int) -> Array:
    """Give each row a fold, so that every class is cut into runs; -1 stays -1."""
    folds = np.full(len(strata), -1)
    for stratum in np.unique(strata[strata >= 0]):
        rows = np.flatnonzero(strata == stratum)
        folds[rows] = np.arange(len(rows)) * n_folds // len(rows)
    return folds


def variance_inflation(gains: Array, levels: Array, is_dependent: bool) -> float:
    """Return the factor by which drift in the rows' gains raises the variance of their mean."""
    n_rows, ratio = len(gains), 1.0
    residuals = _centered(gains / (np.abs(gains).max() or 1.0), levels)
    if n_rows >= 5 * _N_BLOCKS and residuals.any():
        within = _centered(residuals, np.arange(n_rows) * _N_BLOCKS // n_rows)
        between = np.square(residuals - within).sum() / (_N_BLOCKS - 1)
        ratio = between / max(np.square(within).sum() / (n_rows - _N_BLOCKS), between / n_rows)
    if is_dependent:
        return _SHUFFLED_INFLATION * max(float(ratio), 1.0)
    return float(ratio) if fdtrc(_N_BLOCKS - 1, n_rows - _N_BLOCKS, ratio) < 0.01 else 1.0
