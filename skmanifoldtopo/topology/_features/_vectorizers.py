"""The kinds of features that one degree's bars can be turned into.

Each function returns named blocks of columns, whose first axis is the sample. A curve is sampled at
the centres of equal cells between the frame's ``low`` and ``high``.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from ..._utils import SINGLE_ROUNDING, Array, plain_kernel
from ._bars import Bars

_N_LONGEST = 10
_LEAST_SPREAD = 0.05  # smaller relative differences among the fitted samples are not blown up
_LONGEST_TAIL = 24.0  # in bandwidths; beyond it products would turn subnormal and slow

Blocks = dict[str, Array]


class Settings(NamedTuple):
    """The sizes that the user chose."""

    resolution: int
    n_landscapes: int
    image_size: int
    bandwidth: float


class Frame(NamedTuple):
    """Where the fitted bars of one degree lie."""

    origin: float  # the first birth in any degree
    low: float  # the first birth
    high: float  # the last death
    birth_span: float  # from the origin to the last birth
    longest: float
    unit: float  # from the origin to the median death
    cap: float  # where immortal bars end
    drops_oldest: bool  # in degree 0, if every sample's first component is born at one scale
    born_together: bool  # in degree 0, if all components are
    is_ordinary: Array  # marks the fitted samples that set these; no wild one does


def betti_curve(bars: Bars, frame: Frame, settings: Settings) -> Blocks:
    """Count the bars with ``birth <= centre < death``; an end within rounding is on the centre."""
    size = settings.resolution
    places = (bars.values - frame.low) * (size / (frame.high - frame.low)) - (0.5 + SINGLE_ROUNDING)
    cells = np.ceil(places.clip(0, size)).astype(np.intp).T + (size + 1) * bars.owners
    born, dead = (np.bincount(ends, minlength=bars.n_samples * (size + 1)) for ends in cells)
    return {"betti": (born - dead).reshape(-1, size + 1)[:, :-1].cumsum(axis=1)}


def landscape(bars: Bars, frame: Frame, settings: Settings) -> Blocks:
    """Take the highest tents over the bars (Bubenik, 2015)."""
    return {"landscape": _tents(bars, frame, settings.resolution, settings.n_landscapes)[0]}


def silhouette(bars: Bars, frame: Frame, settings: Settings) -> Blocks:
    """Take the mean tent, weighted by lifetime (Chazal et al., 2014)."""
    return {"silhouette": _tents(bars, frame, settings.resolution, 1)[1]}


def _tents(bars: Bars, frame: Frame, size: int, n_layers: int) -> tuple[Array, Array]:
    layers, means = np.zeros((bars.n_samples, n_layers, size)), np.zeros((bars.n_samples, size))
    ends, step = np.subtract(bars.values, frame.low, order="C"), (frame.high - frame.low) / size
    _raise_tents(ends, bars.owners, _shares(bars), step, layers, means)
    return layers, means


@plain_kernel
def _raise_tents(
    ends: Array, owners: Array, shares: Array, step: float, layers: Array, means: Array
) -> None:
    _, n_layers, size = layers.shape
    for bar in range(len(ends) - 1, -1, -1):  # the longest tend to come last, and hide the rest
        sample, birth, death = owners[bar], ends[bar, 0], ends[bar, 1]
        first, last = min(max(birth / step, 0), size), min(max(death / step, 0), size - 1)
        for cell in range(int(first), int(last) + 1):
            centre = (cell + 0.5) * step
            height = max(min(centre - birth, death - centre), 0.0)
            means[sample, cell] += shares[bar] * height
            for layer in range(n_layers if height > layers[sample, n_layers - 1, cell] else 0):
                held = layers[sample, layer, cell]
                layers[sample, layer, cell], height = max(held, height), min(held, height)


def _shares(bars: Bars) -> Array:
    return bars.lifetimes / bars.reduce(np.add, bars.lifetimes)[bars.owners]


def entropy(bars: Bars, frame: Frame, settings: Settings) -> Blocks:
    """Take Shannon's entropy of the lifetimes' shares, in nats."""
    return {"entropy": bars.reduce(np.add, entr(_shares(bars)))}


def statistics(bars: Bars, frame: Frame, settings: Settings) -> Blocks:
    """Summarise births, deaths and lifetimes, and list the longest lifetimes."""
    (births, deaths), lifetimes, owners = bars.values.T, bars.lifetimes, bars.owners
    blocks = {"count": np.diff(bars.starts), "lifetime_total": bars.reduce(np.add, lifetimes)}
    counts = np.maximum(blocks["count"], 1)
    for name, values in {"birth": births, "death": deaths, "lifetime": lifetimes}.items():
        blocks[f"{name}_mean"] = means = bars.reduce(np.add, values) / counts
        # hypot, because squares overflow or vanish in extreme units
        blocks[f"{name}_std"] = bars.reduce(np.hypot, abs(values - means[owners])) / counts**0.5
        blocks[f"{name}_min"] = bars.reduce(np.minimum, values)
        blocks[f"{name}_max"] = bars.reduce(np.maximum, values)
    ranks = np.arange(len(owners)) - bars.starts[owners]
    longest = np.zeros((bars.n_samples, _N_LONGEST + 1))  # the last column takes all the others
    longest[owners, ranks.clip(max=_N_LONGEST)] = lifetimes[np.lexsort((-lifetimes, owners))]
    return blocks | {"longest": longest[:, :-1]}


def image(bars: Bars, frame: Frame, settings: Settings) -> Blocks:
    """Put Gaussians at (birth, lifetime), weighted by lifetime (Adams et al., 2017)."""
    rows = (bars.values[:, 0] - frame.origin) / frame.birth_span
    return {"image": _draw(bars, rows, bars.lifetimes / frame.longest, bars.lifetimes, settings)}


def _draw(
    bars: Bars, rows: Array | None, columns: Array, weights: Array, settings: Settings
) -> Array:
    """Add up normal densities at places from 0 to 1. Without ``rows`` the image has one."""
    size, bandwidth = settings.image_size, settings.bandwidth

    def bells(places: Array) -> Array:
        values = (np.arange(size) + 0.5) / bandwidth - places[:, None] * (size / bandwidth)
        np.square(values.clip(-_LONGEST_TAIL, _LONGEST_TAIL, out=values), out=values)
        return np.exp(np.multiply(values, -0.5, out=values), out=values)

    down, across = np.ones((len(columns), 1)) if rows is None else bells(rows), bells(columns)
    down *= weights[:, None] / (2 * np.pi * bandwidth**2)
    pixels = np.empty((bars.n_samples, down.shape[1], size))
    for sample, (start, stop) in enumerate(pairwise(bars.starts.tolist())):
        np.dot(down[start:stop].T, across[start:stop], out=pixels[sample])
    return pixels


def log_summary(bars: Bars, frame: Frame, settings: Settings) -> Blocks:
    """Take an image and moments on logarithmic axes, to be scaled by :func:`balance`.

    Components that are all born together have the axis of lifetimes alone.
    """
    lifetimes = bars.lifetimes / frame.unit
    log_lifetimes = np.log1p(lifetimes)
    log_births = np.log1p(np.maximum(bars.values[:, 0] - frame.origin, 0) / frame.unit)
    # A bar beyond the fitted range shows at its edge: the largest holes matter most.
    columns = np.minimum(log_lifetimes / np.log1p(frame.longest / frame.unit), 1)
    rows = np.minimum(log_births / np.log1p(frame.birth_span / frame.unit), 1)
    pixels = _draw(bars, None if frame.born_together else rows, columns, lifetimes, settings)
    # Every moment vanishes with the lifetime, so a bar as short as rounding changes nothing.
    powers = [(0, 1), (0, 2), (0, 3)] + [(1, 1), (1, 2), (2, 1)] * (not frame.born_together)
    return {"logimage": np.sqrt(pixels)} | {
        f"logmoment_{i}_{j}": np.log1p(bars.reduce(np.add, log_births**i * log_lifetimes**j))
        for i, j in powers
    }


def balance(summaries: Array, n_pixels: int, is_ordinary: Array) -> tuple[Array, Array]:
    """Return the means and scales that give the image and the moments about unit variance each."""
    ordinary = summaries if is_ordinary.all() else summaries[is_ordinary]
    means, variances = ordinary.mean(axis=0), ordinary.var(axis=0)
    variance, spreads = variances[:n_pixels].sum(), np.sqrt(variances[n_pixels:])
    size = np.sqrt(variance + np.square(means[:n_pixels]).sum())
    scales = np.full(len(means), max(variance**0.5, _LEAST_SPREAD * size) or 1.0)
    spreads = np.where(spreads > SINGLE_ROUNDING, np.maximum(spreads, _LEAST_SPREAD), 1.0)
    scales[n_pixels:] = spreads * np.sqrt(len(spreads))
    return means, scales


VECTORIZERS = {
    "auto": log_summary,
    "betti": betti_curve,
    "landscape": landscape,
    "silhouette": silhouette,
    "image": image,
    "entropy": entropy,
    "statistics": statistics,
}
