"""The kinds of features that one degree's bars can be turned into."""

from typing import NamedTuple

import numpy as np

from ..._utils import SINGLE_ROUNDING, Array
from . import _bar_kernels as kernels

_N_LONGEST = 10
_LEAST_SPREAD = 0.05  # smaller relative differences among the fitted samples are not blown up

Layout = dict[str, tuple[int, ...]]


class Bars(NamedTuple):
    """One degree's bars of many samples: sample i has ``values[starts[i]:starts[i + 1]]``."""

    values: Array
    starts: Array

    @property
    def n_samples(self) -> int:
        """The number of samples."""
        return len(self.starts) - 1

    def of_samples(self, samples: slice) -> "Bars":
        """Return the bars of consecutive samples."""
        starts = self.starts[samples.start : samples.stop + 1]
        return Bars(self.values[starts[0] : starts[-1]], starts - starts[0])

    def of_marked(self, is_marked: Array) -> "Bars":
        """Return the bars of the marked samples."""
        counts = np.diff(self.starts)
        return Bars(self.values[np.repeat(is_marked, counts)], np.cumsum([0, *counts[is_marked]]))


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
    cap: float  # where immortal bars end
    drops_oldest: bool  # in degree 0, if every sample's first component is born at one scale
    born_together: bool  # in degree 0, if all components are
    is_ordinary: Array  # marks the fitted samples that set these; no wild one does


class Vectorizer:
    """One kind of features of one degree."""

    def __init__(self, frame: Frame, settings: Settings) -> None:
        self.frame, self.settings = frame, settings

    def fit(self, bars: Bars) -> None:
        """Learn whatever the frame does not hold."""

    def standardise(self, features: Array, fit: bool) -> None:
        """Centre and scale the rows from ``transform`` in place, if this kind needs it."""

    def transform(self, bars: Bars) -> Array:
        """Return a row for each sample."""
        raise NotImplementedError

    def layout(self) -> Layout:
        """Return the name and shape of each block of columns."""
        raise NotImplementedError

    @property
    def _grid(self) -> tuple[float, float, int]:
        return self.frame.low, self.frame.high, self.settings.resolution

    def _draw(self, bars: Bars, rows: Array, columns: Array, weights: Array, n_rows: int) -> Array:
        pixels = np.zeros((bars.n_samples, n_rows, self.settings.image_size))
        kernels.images(rows, columns, weights, bars.starts, self.settings.bandwidth, pixels)
        return pixels.reshape(bars.n_samples, -1)


class BettiCurve(Vectorizer):
    """The number of living bars; it alone is given immortal bars as they are."""

    def transform(self, bars: Bars) -> Array:
        return kernels.betti_curves(*bars, *self._grid)

    def layout(self) -> Layout:
        return {"betti": (self.settings.resolution,)}


class Landscape(Vectorizer):
    """The highest tents over the bars (Bubenik, 2015)."""

    def transform(self, bars: Bars) -> Array:
        low, high, size = self._grid
        curves = np.empty((bars.n_samples, self.settings.n_landscapes, size))
        kernels.landscapes(*bars, low, high, curves)
        return curves.reshape(bars.n_samples, -1)

    def layout(self) -> Layout:
        return {"landscape": (self.settings.n_landscapes, self.settings.resolution)}


class Silhouette(Vectorizer):
    """The mean tent, weighted by lifetime (Chazal et al., 2014)."""

    def transform(self, bars: Bars) -> Array:
        return kernels.silhouettes(*bars, *self._grid)

    def layout(self) -> Layout:
        return {"silhouette": (self.settings.resolution,)}


class Image(Vectorizer):
    """Gaussians at (birth, lifetime), weighted by lifetime (Adams et al., 2017)."""

    def transform(self, bars: Bars) -> Array:
        frame, size = self.frame, self.settings.image_size
        births, deaths = bars.values.T
        lifetimes = deaths - births
        rows = (births - frame.origin) * (size / frame.birth_span)
        columns = lifetimes * (size / frame.longest)
        return self._draw(bars, rows, columns, lifetimes, size)

    def layout(self) -> Layout:
        return {"image": (self.settings.image_size, self.settings.image_size)}


class Entropy(Vectorizer):
    """Shannon's entropy of the lifetimes' shares, in nats."""

    def transform(self, bars: Bars) -> Array:
        shares = kernels.lifetime_shares(*bars)
        return np.abs(kernels.sums_of_products(shares, np.log(shares), bars.starts))[:, None]

    def layout(self) -> Layout:
        return {"entropy": ()}


class Statistics(Vectorizer):
    """Summary statistics and the longest lifetimes."""

    def transform(self, bars: Bars) -> Array:
        return kernels.statistics(*bars, self.frame.longest, _N_LONGEST)

    def layout(self) -> Layout:
        summaries = [
            f"{quantity}_{statistic}"
            for quantity in ("birth", "death", "lifetime")
            for statistic in ("mean", "std", "min", "max")
        ]
        return dict.fromkeys(["count", "lifetime_total", *summaries], ()) | {
            "longest": (_N_LONGEST,)
        }


class LogSummary(Vectorizer):
    """An image and moments on logarithmic axes, each block centred and of about unit variance.

    Components that are all born together have the axis of lifetimes alone.
    """

    def fit(self, bars: Bars) -> None:
        deaths = bars.values[:, 1] - self.frame.origin
        self.unit = float(np.median(deaths)) if len(deaths) else self.frame.longest

    def standardise(self, features: Array, fit: bool) -> None:
        if fit:
            weights = self.frame.is_ordinary / self.frame.is_ordinary.sum()
            self.mean = np.einsum("i,ij->j", weights, features)
        features -= self.mean
        if fit:
            n_pixels = len(self.mean) - len(self._powers())
            variances = np.einsum("i,ij,ij->j", weights, features, features)
            variance, spreads = variances[:n_pixels].sum(), np.sqrt(variances[n_pixels:])
            size = np.sqrt(variance + np.square(self.mean[:n_pixels]).sum())
            self.scale = np.full(len(self.mean), max(variance**0.5, _LEAST_SPREAD * size) or 1.0)
            spreads = np.where(spreads > SINGLE_ROUNDING, np.maximum(spreads, _LEAST_SPREAD), 1.0)
            self.scale[n_pixels:] = spreads * np.sqrt(len(spreads))
        features /= self.scale

    def transform(self, bars: Bars) -> Array:
        frame, size = self.frame, self.settings.image_size
        births, deaths = bars.values.T
        lifetimes = (deaths - births) / self.unit
        log_lifetimes = np.log1p(lifetimes)
        log_births = np.log1p(np.maximum(births - frame.origin, 0) / self.unit)
        # A bar beyond the fitted range shows at its edge: the largest holes matter most.
        columns = size * np.minimum(log_lifetimes / np.log1p(frame.longest / self.unit), 1)
        rows = size * np.minimum(log_births / np.log1p(frame.birth_span / self.unit), 1)
        if frame.born_together:
            rows[:] = 0.5
        image = self._draw(bars, rows, columns, lifetimes, 1 if frame.born_together else size)
        birth_powers = np.ones(len(births)), log_births, log_births**2
        lifetime_powers = log_lifetimes, log_lifetimes**2, log_lifetimes**2 * log_lifetimes
        moments = [
            kernels.sums_of_products(birth_powers[i], lifetime_powers[j - 1], bars.starts)
            for i, j in self._powers()
        ]
        return np.column_stack([np.sqrt(image), *np.log1p(moments)])

    def _powers(self) -> list[tuple[int, int]]:
        # Every moment vanishes with the lifetime, so a bar as short as rounding changes nothing.
        of_lifetime = [(0, 1), (0, 2), (0, 3)]
        return of_lifetime if self.frame.born_together else [*of_lifetime, (1, 1), (1, 2), (2, 1)]

    def layout(self) -> Layout:
        size = self.settings.image_size
        image: Layout = {"logimage": (1 if self.frame.born_together else size, size)}
        return image | {f"logmoment_{i}_{j}": () for i, j in self._powers()}


VECTORIZERS: dict[str, type[Vectorizer]] = {
    "auto": LogSummary,
    "betti": BettiCurve,
    "landscape": Landscape,
    "silhouette": Silhouette,
    "image": Image,
    "entropy": Entropy,
    "statistics": Statistics,
}
