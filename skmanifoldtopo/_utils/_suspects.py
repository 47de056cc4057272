"""Warnings about valid input that is unlikely to mean what it says."""

import warnings

import numpy as np
from scipy import sparse
from sklearn.metrics import cohen_kappa_score
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import _safe_indexing, check_array, indexable

from ._robust import some_rows
from ._typing import Array, MatrixLike

_FEWEST_ROWS = 20  # in fewer, any pattern may be meant
_VAGUE = {"-", "missing", "na", "none", "unk", "unknown"}
_GAP = 20.0  # a wild cell lies this many times farther out than all the rest
_OUTWEIGHS = (
    "looks like {}, and counts {:,.1f} times as much in distances as all other columns together. "
    "Drop the column, or scale it if it is a measurement."
)


class SuspectDataWarning(UserWarning):
    """The input is valid, but looks like a slip: a sentinel, a row number or a stray marker.

    The message names the cell, column or class, and the remedy.
    """


def warn_of(message: str) -> None:
    """Issue a :class:`SuspectDataWarning`, from one place, so that nested steps say it once."""
    warnings.warn(message, SuspectDataWarning, stacklevel=1)


def screen_rows(X: MatrixLike, names: list[object] | None) -> None:
    """Warn if checked rows look like distances, or hold an id, a time, a wild or a rounded row."""
    if X.shape[0] == X.shape[1] > 4 and _looks_like_distances(X):
        warn_of(
            f"X of shape {X.shape} looks like a table of distances, but each row is read as the "
            'coordinates of a point. Pass metric="precomputed" if it holds distances.'
        )
    elif X.shape[0] >= _FEWEST_ROWS:
        columns = np.arange(X.shape[1])
        if sparse.issparse(X):
            X, columns = _dense_sketch(X)
        sample = some_rows(X).astype(float)
        centre = np.sort(sample, axis=0)[len(sample) // 2]
        with np.errstate(all="ignore"):
            found = _row_number(X, sample, centre) or _timestamp(sample, centre)
            found = found or _wild_cell(X, sample - centre, centre)
            _screen_rounded_copies(X)
        if found and found[0] < len(columns):
            column, complaint = int(columns[found[0]]), found[1]
            warn_of(f"Column {names[column] if names else column!r} of X {complaint}")


def _dense_sketch(X: sparse.csr_array) -> tuple[Array, Array]:
    """Return the largest columns beside a random projection of the others, and which they are."""
    largest = np.argsort(-np.bincount(X.indices, np.abs(X.data), X.shape[1]))[:4]
    directions = np.random.default_rng(0).normal(size=(X.shape[1], 4)) / 2
    directions[largest] = 0
    return np.hstack([X[:, largest].toarray(), X @ directions]), largest


def _looks_like_distances(X: MatrixLike) -> bool:
    rounding = 1e-3 * X.max()
    if not rounding > 0 or X.diagonal().max() > rounding or X.min() < -rounding:
        return False
    if sparse.issparse(X):  # a neighbour graph need not be symmetric, but mostly is
        return 2 * (X.sign() * X.T.sign()).sum() > X.sign().sum()
    return np.allclose(X[:32], X[:, :32].T, rtol=0, atol=rounding)


def _row_number(X: Array, sample: Array, centre: Array) -> tuple[int, str] | None:
    """Find a column of distinct whole numbers that outweighs the rest."""
    spreads = np.abs(sample - centre).mean(axis=0)
    ordered = np.sort(sample, axis=0)
    counts = (np.diff(ordered, axis=0) > 0).all(axis=0) & (ordered % 1 == 0).all(axis=0)
    if not counts.any():
        return None
    column = int(np.argmax(spreads * counts))
    values, rest = X[:, column], (sample - centre)[:, ~counts]
    weight = spreads[column] / np.linalg.norm(spreads[~counts])
    steps = np.diff(rest[np.argsort(sample[:, column])], axis=0)
    # Evenly spaced samples of a curve or a signal vary smoothly along their axis.
    is_rough = (steps**2).sum() > 0.1 * len(rest) * rest.var(axis=0).sum()
    is_serial = np.ptp(values) < 10 * len(X) or (np.diff(values) > 0).all()
    if is_rough and np.ptp(values) < 2 * len(X):
        least = 0.3
    elif is_serial and (is_rough or np.count_nonzero(spreads[~counts]) > 1):
        least = 3.0
    else:
        least = 100.0 if is_rough else np.inf  # ids drawn at random, or else a measurement
    if not least < weight < np.inf or len(np.unique(values)) < len(X):
        return None
    return column, _OUTWEIGHS.format("a row number or an id", weight)


def _timestamp(sample: Array, centre: Array) -> tuple[int, str] | None:
    """Find a column of huge, like numbers, such as 1.7e9 or 20240131, that outweighs the rest."""
    if centre.max() < 1e7:
        return None
    is_time = (centre >= 1e7) & (np.abs(sample - centre).max(axis=0) < centre / 2)
    spreads = np.abs(sample - centre).mean(axis=0)
    column = int(np.argmax(spreads * is_time))
    weight = spreads[column] / np.linalg.norm(spreads[~is_time])
    if not (is_time[column] and 3 < weight < np.inf):
        return None
    return column, _OUTWEIGHS.format("a timestamp", weight)


def _screen_rounded_copies(X: Array) -> None:
    """Warn if rows of few decimals are other rows rounded, as after a trip through a text file."""
    sample = some_rows(X)
    for digits in (5, 4, 3):
        is_round = (sample == sample.round(digits)).all(axis=1)
        if is_round.mean() < 0.01:
            return
        if is_round.all():
            continue
        rows = np.unique(X[:, np.argsort(-np.ptp(sample, axis=0))[:4]], axis=0)
        cells = np.unique(rows.round(digits), axis=0, return_inverse=True)[1]
        is_round = (rows == rows.round(digits)).all(axis=1)
        n_copies = np.isin(cells[is_round], cells[~is_round]).sum()
        # In dense data, unrelated rows also round to the same.
        chance = np.mean(np.bincount(cells[~is_round])[cells[~is_round]] > 1) if n_copies else 0
        if n_copies > max(len(rows) / 50, 4, 10 * chance * is_round.sum()):
            return warn_of(
                f"{n_copies} rows of X are copies of other rows, rounded to {digits} decimals, and "
                f"may pass for their nearest neighbours. Pass X.round({digits}) to make them equal."
            )


def _wild_cell(X: Array, centred: Array, centre: Array) -> tuple[int, str] | None:
    """Find a few values that an empty stretch parts from their column, and from all the rows."""
    radii = np.hypot.reduce(centred, axis=1, initial=0)
    if not (radii > 0).any():
        return None
    extent = 3 * np.quantile(radii[radii > 0], 0.25)  # a sentinel may have hit most rows
    reaches = np.maximum(X.max(axis=0) - centre, centre - X.min(axis=0))
    for column in np.argsort(-reaches)[: min(8, np.sum(reaches > _GAP * extent))]:
        offsets = np.abs(X[:, column] - centre[column])
        levels = np.unique(offsets)
        # A column that is otherwise constant may be a flag.
        inner = np.where(levels > 0, np.maximum(levels, extent), 50 * extent)
        for last in np.flatnonzero(levels[1:] > _GAP * inner[:-1]):
            rows = np.flatnonzero(offsets > levels[last])
            if (2 if last else 3) * len(rows) < len(X) and len(levels) - last <= 4 + len(X) // 100:
                return int(column), (
                    f"holds the outlier {X[rows[0], column]:.10g} in row {rows[0]}, far beyond all "
                    f"the other data ({len(rows)} such in this column). If it is a wild cell or a "
                    "sentinel for a missing value, impute it or drop the row."
                )
    return None


def screen_classes(X: MatrixLike, classes: Array, codes: Array, *, expects_marker: bool) -> None:
    """Warn if the unlabelled rows seem to be read as a class, as after a ``LabelEncoder``.

    A marker is a vague word, or the first or last number. Such a class is the largest, and lies
    among the others as a random subset of the rows would, although those can be told apart.
    """
    sizes = np.bincount(codes)
    suspect, last = sizes.argmax(), len(sizes) - 1
    name = classes[suspect : suspect + 1].tolist()[0]
    may_be_marker = name.lower() in _VAGUE if isinstance(name, str) else suspect in (0, last)
    if last < 2 or not may_be_marker or sizes[suspect] < 1.5 * np.sort(sizes)[-2]:
        return
    rng = np.random.default_rng(0)
    others = rng.permutation(np.flatnonzero(codes != suspect))[:300]
    suspects = rng.permutation(np.flatnonzero(codes == suspect))[: 10 * len(others)]
    try:
        rows = check_array(_safe_indexing(*indexable(X), np.append(others, suspects)), "csr")
    except (ValueError, TypeError, IndexError):  # no table of numbers; a later step reads it
        return
    n_others, share = len(others), len(others) / rows.shape[0]
    nearest = NearestNeighbors(n_neighbors=1).fit(rows).kneighbors(rows[:n_others], 2)[1]
    nearest = np.where(nearest[:, 0] == np.arange(n_others), nearest[:, 1], nearest[:, 0])
    # 0 if the other classes lie anywhere among the suspect rows, and 1 if they keep to themselves.
    apart = (np.mean(nearest < n_others) - share) / (1 - share)
    error = np.sqrt(share / (1 - share) / n_others)
    if apart > 0.05 + 3 * error:
        return
    peers = NearestNeighbors(n_neighbors=1).fit(rows[:n_others]).kneighbors()[1][:, 0]
    agreement = cohen_kappa_score(codes[others], codes[others[peers]])
    is_clear = agreement > max(0.5, 4 * apart, 3 / np.sqrt(n_others * (last - 1)))
    if is_clear or (expects_marker and sizes[suspect] > 0.8 * len(codes) and apart < 2 * error):
        warn_of(
            f"No row of y is unlabelled, and class {name!r} ({sizes[suspect]} rows) lies among "
            f"the others as unlabelled rows would. Pass unlabeled={name!r} if it marks them, as "
            "when a wrapper such as VotingClassifier has encoded the marker anew, or "
            "unlabeled=None if it is a class."
        )
