"""Series: their peaks and troughs, and the loops of their delay embeddings."""

from functools import partial
from typing import Any

import numpy as np
from scipy import fft
from sklearn.utils import check_array

from ...._utils import Array, MatrixLike, some_rows, validate_points
from ....neighbors import takes_distances
from .._samples import Samples, View, check_each, nesting

_DIMENSION = 3  # the most in which Cech persistence takes about linear time


def check_series(model: Any, X: MatrixLike, reset: bool) -> list[Array]:
    """Return each series with a column for each channel, less any padding of NaN at its end."""
    if reset:
        for name in ("n_features_in_", "feature_names_in_"):
            vars(model).pop(name, None)
    is_bare = nesting(X) == 1
    if not is_bare and (nesting(X) == 0 or len(getattr(X, "shape", ())) == 2):
        X = validate_points(model, X, reset=reset, metric=None, ensure_all_finite="allow-nan")
        is_bare = X.shape[1] == 1
    if is_bare:
        raise ValueError(
            "X has 1 feature(s) or one axis, but must hold a series in each row. Reshape your "
            "data: pass a single series as [x]."
        )
    series = check_each(X, _check_one, "Series")
    lengths, widths = np.transpose([one.shape for one in series])
    if reset:
        # Time is the axis whose length varies, or else the longer one.
        is_wide = widths.min() > 1 and (np.ptp(widths) or widths[0] > lengths[0])
        model._time_axis = int(is_wide and not np.ptp(lengths))
        model._n_channels = series[0].shape[1 - model._time_axis]
    return check_each(series, partial(_trim, model), "Series")


def _check_one(series: MatrixLike) -> Array:
    series = np.ma.filled(series.astype(float), np.nan) if np.ma.isMaskedArray(series) else series
    series = check_array(series, dtype=np.float64, ensure_2d=False, ensure_all_finite="allow-nan")
    return series.reshape(len(series), -1)


def _trim(model: Any, series: Array) -> Array:
    series = series.T if model._time_axis and series.shape[1] > 1 else series
    if series.shape[1] != model._n_channels:
        raise ValueError(f"It has {series.shape[1]} channel(s), not {model._n_channels}.")
    is_missing = np.isnan(series)
    length = len(series) - is_missing.all(axis=1).sum()
    if is_missing[: max(length, 1)].any():
        raise ValueError(
            f"It holds NaN at step {np.argmax(is_missing.any(axis=1))}. NaN may pad the end of a "
            "series; interpolate any other gap."
        )
    return series[:length]


def read_series(model: Any, X: MatrixLike, reset: bool) -> Samples:
    if takes_distances(model.metric):
        raise ValueError('Series hold values, not distances, so metric cannot be "precomputed".')
    return Samples(check_series(model, X, reset), model.metric, model.metric_params)


def standardised(series: Array) -> Array:
    """Return channels of mean 0 and variance 1, or constant 0, after taming any wild value."""
    low, high = np.quantile(series, [0.05, 0.95], axis=0, method="nearest")
    span = np.where(low < high, high - low, np.ptp(series, axis=0))
    series = np.clip((series - low) / np.where(span > 0, span, 1), -1, 2)
    series -= series.mean(axis=0)
    return series / np.where(span > 0, series.std(axis=0), 1)


def typical_length(series: list[Array]) -> int:
    """Return the median number of steps."""
    return int(np.median([len(one) for one in series]))


def learn_delay(series: list[Array], dimension: int) -> int:
    """Return the median lag at which autocorrelation falls to 1 / e, if windows stay short."""
    lags = []
    for index in some_rows(np.arange(len(series))):
        one = standardised(series[index])
        power = np.abs(fft.rfft(one, 2 * len(one), axis=0)) ** 2
        covariances = fft.irfft(power.sum(axis=1))[: len(one)]
        lags.append(np.argmax(covariances <= covariances[0] / np.e))
    longest = typical_length(series) // (2 * max(dimension - 1, 1))
    return max(1, min(int(np.median(lags)), longest))


def embed(series: Array, dimension: int, delay: int) -> Array:
    """Return a point for each window: every channel at ``dimension`` steps, ``delay`` apart."""
    n_points = max(len(series) - (dimension - 1) * delay, 0)
    return np.hstack([series[lag * delay :][:n_points] for lag in range(dimension)])


def _channel(series: Array, channel: int) -> Array:
    return series[:, channel]


def _embed_channel(series: Array, channel: int, delay: int) -> Array:
    return embed(series[:, [channel]], _DIMENSION, delay)


def _channel_names(model: Any) -> dict[int, str]:
    return {channel: str(channel) * (model._n_channels > 1) for channel in range(model._n_channels)}


def delay_views(model: Any, samples: Samples) -> dict[str, View]:
    """Embed each channel at the two scales that it has: one step, and its correlation time.

    Channels stay apart, since they differ in unit and in pace.
    """
    views = {}
    for channel, name in _channel_names(model).items():
        coarse = learn_delay([one[:, [channel]] for one in samples.items], _DIMENSION)
        for scale, delay in (("fine", 1), ("coarse", max(coarse, 2))):
            views[f"{name}_{scale}"] = View(
                partial(_embed_channel, channel=channel, delay=delay), {}
            )
    return views


def level_views(model: Any, samples: Samples, *, superlevel: bool) -> dict[str, View]:
    """Sweep the values of each channel."""
    options = {"filtration": "cubical", "max_dim": 0, "max_scale": np.inf, "superlevel": superlevel}
    return {
        name: View(partial(_channel, channel=channel), options)
        for channel, name in _channel_names(model).items()
    }
