"""What ``input_type="auto"`` makes of a collection, and when it says that it may be wrong."""

from itertools import islice
from typing import Any

import numpy as np
from scipy import sparse

from ...._utils import Array, MatrixLike, warn_of
from ..._diagrams._result import labelled_rows
from .._samples import nesting

_N_PROBES = 8
_LEAST_SIDE = 8  # clouds seldom have so many coordinates, and images seldom fewer columns
_FEWEST_BARS = 20  # fewer points may lie above the diagonal by chance


def by_nesting(X: MatrixLike) -> str:
    """Name the kind of input that the depth of its nesting suggests."""
    if isinstance(X, list | tuple) and X and isinstance(X[0], dict):  # as ripser gives them
        return "diagrams"
    depth = nesting(X)
    return "table" if depth < 3 else "clouds" if depth == 3 else "diagrams"


def guess_input_type(X: MatrixLike, filtration: str, are_distances: bool) -> str:
    """Name the kind of input by the filtration, its nesting and, among clouds, their content."""
    guess = by_nesting(X)
    if filtration in ("cubical", "lower_star"):
        return "images" if filtration == "cubical" else "graphs"
    if guess == "table" and nesting(X) == 2 and isinstance(X, list) and len({*map(np.size, X)}) > 1:
        raise ValueError(
            'The rows of X differ in length. If they are series, set input_type="series".'
        )
    if guess == "diagrams" and isinstance(X[0], np.ndarray) and X[0].shape[2:] not in [(), (2,)]:
        raise ValueError(
            f"The samples have shape {X[0].shape}, which is that of no cloud or diagram. For "
            'volumes or images with channels, set input_type="images".'
        )
    if guess != "clouds" or are_distances:
        return guess
    try:
        probes = [
            one if sparse.issparse(one) else np.asarray(one, float) for one in islice(X, _N_PROBES)
        ]
    except (TypeError, ValueError):
        return guess  # whose check names the sample
    if not probes or any(one.ndim != 2 for one in probes):
        return guess
    if all(one.shape[1] == 3 for one in probes):
        is_labelled = all(labelled_rows(one) is not None for one in X)
        if is_labelled and (np.ptp(np.vstack(probes)[:, 2]) or _are_bars(probes)):
            return "diagrams"
    elif all(one.shape[1] == 2 for one in probes):
        if _are_bars(probes) and sum(map(len, probes)) >= _FEWEST_BARS:
            _doubt("births and deaths", '"diagrams"')
    elif all(map(_is_picture, probes)):
        _doubt("images, graphs or distances", '"images" or "graphs" (or metric="precomputed")')
    return guess


def _doubt(what: str, input_types: str) -> None:
    warn_of(
        f"The samples look like {what}, but each row is read as a point of a cloud. Set "
        f'input_type={input_types}, or "clouds" if that is meant.'
    )


def _are_bars(samples: list[Any]) -> bool:
    """Tell whether all points lie above the diagonal, and reach down to it or start together."""
    if any(map(sparse.issparse, samples)):
        return False
    births, deaths = np.vstack([one[:, :2] for one in samples]).T
    lifetimes = deaths - births
    if not len(births) or not (lifetimes >= 0).all():
        return False
    return bool(4 * lifetimes.min() < np.median(lifetimes) or np.ptp(births) == 0)


def _is_picture(sample: Array) -> bool:
    """Tell whether a sample is square, or smooth both ways without being windows of a series."""
    is_square = sample.shape[0] == sample.shape[1]
    if min(sample.shape) < _LEAST_SIDE or sparse.issparse(sample) or not np.isfinite(sample).all():
        return is_square and sample.shape[0] >= _LEAST_SIDE
    lags = range(1, len(sample) - 2) if np.ptp(sample[:, 0]) else ()
    if any(np.array_equal(sample[lag:, :-1], sample[:-lag, 1:]) for lag in lags):
        return False
    steps = [np.abs(np.diff(sample, axis=axis)).mean() for axis in (0, 1)]
    leaps = [np.abs(sample - np.roll(sample, n // 3, k)).mean() for k, n in enumerate(sample.shape)]
    return is_square or all(step < 0.75 * leap for step, leap in zip(steps, leaps, strict=True))
