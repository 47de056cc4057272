"""From the diagrams of many samples to a table of features."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._utils import Array, MatrixLike
from . import _bar_kernels as kernels
from ._diagrams import check_bars

_N_LONGEST = 10
_IMMORTAL_MARGIN = 0.25  # of the fitted range, so that the last-born immortal bar has a length
_LEAST_SPREAD = 0.05  # smaller relative differences among the fitted samples are not blown up
_ROUNDING = 1e-6


class Bars(NamedTuple):
    """One degree's bars of many samples: sample i has ``values[starts[i]:starts[i + 1]]``."""

    values: Array
    starts: Array

    @property
    def n_samples(self) -> int:
        """The number of samples."""
        return len(self.starts) - 1


def pack(diagrams: Sequence[Array]) -> Bars:
    """Join one array of bars from each sample."""
    starts = np.zeros(len(diagrams) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, diagrams), np.int64, len(diagrams)), out=starts[1:])
    return Bars(np.ascontiguousarray(np.concatenate(diagrams, dtype=np.float64)), starts)


def check_and_pack(diagrams: Sequence[MatrixLike]) -> Bars:
    """Join users' bars, looking at them one sample at a time only if they are not all in order."""
    try:
        values, starts = pack(diagrams)
        is_plain = values.shape[1:] == (2,) and kernels.count_plain(values) == len(values)
        return Bars(values if is_plain else check_bars(values), starts)
    except (TypeError, ValueError):
        return pack(
            [check_bars(bars, f"The diagram of sample {i}") for i, bars in enumerate(diagrams)]
        )


def join(parts: Sequence[Bars]) -> Bars:
    """Join the bars of consecutive chunks of samples."""
    if len(parts) == 1:
        return parts[0]
    counts = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
    return Bars(np.concatenate([part.values for part in parts]), np.cumsum(counts))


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
    is_components: bool  # degree 0, in which one immortal bar says nothing


class Vectorizer:
    """One kind of features of one degree."""

    def __init__(self, frame: Frame, settings: Settings) -> None:
        self.frame, self.settings = frame, settings

    def fit_transform(self, bars: Bars) -> Array:
        """Learn whatever the frame does not hold, and transform."""
        return self.transform(bars)

    def transform(self, bars: Bars) -> Array:
        """Return a row for each sample."""
        raise NotImplementedError

    def names(self) -> list[str]:
        """Return a name for each column."""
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

    def names(self) -> list[str]:
        return _numbered("betti", self.settings.resolution)


class Landscape(Vectorizer):
    """The highest tents over the bars (Bubenik, 2015)."""

    def transform(self, bars: Bars) -> Array:
        low, high, size = self._grid
        curves = np.empty((bars.n_samples, self.settings.n_landscapes, size))
        kernels.landscapes(*bars, low, high, curves)
        return curves.reshape(bars.n_samples, -1)

    def names(self) -> list[str]:
        return _numbered("landscape", self.settings.n_landscapes, self.settings.resolution)


class Silhouette(Vectorizer):
    """The mean tent, weighted by lifetime (Chazal et al., 2014)."""

    def transform(self, bars: Bars) -> Array:
        return kernels.silhouettes(*bars, *self._grid)

    def names(self) -> list[str]:
        return _numbered("silhouette", self.settings.resolution)


class Image(Vectorizer):
    """Gaussians at (birth, lifetime), weighted by lifetime (Adams et al., 2017)."""

    def transform(self, bars: Bars) -> Array:
        frame, size = self.frame, self.settings.image_size
        births, deaths = bars.values.T
        lifetimes = deaths - births
        rows = (births - frame.origin) * (size / frame.birth_span)
        columns = lifetimes * (size / frame.longest)
        return self._draw(bars, rows, columns, lifetimes, size)

    def names(self) -> list[str]:
        return _numbered("image", self.settings.image_size, self.settings.image_size)


class Entropy(Vectorizer):
    """Shannon's entropy of the lifetimes' shares, in nats."""

    def transform(self, bars: Bars) -> Array:
        shares = kernels.lifetime_shares(*bars)
        return np.abs(kernels.sums_of_products(shares, np.log(shares), bars.starts))[:, None]

    def names(self) -> list[str]:
        return ["entropy"]


class Statistics(Vectorizer):
    """Summary statistics and the longest lifetimes."""

    def transform(self, bars: Bars) -> Array:
        return kernels.statistics(*bars, self.frame.longest, _N_LONGEST)

    def names(self) -> list[str]:
        summaries = [
            f"{quantity}_{statistic}"
            for quantity in ("birth", "death", "lifetime")
            for statistic in ("mean", "std", "min", "max")
        ]
        return ["count", "lifetime_total", *summaries, *_numbered("longest", _N_LONGEST)]


class LogSummary(Vectorizer):
    """An image and moments on logarithmic axes, each block centred and of about unit variance.

    Components are mostly born together, so degree 0 has the axis of lifetimes alone.
    """

    def fit_transform(self, bars: Bars) -> Array:
        deaths = bars.values[:, 1] - self.frame.origin
        self.unit = float(np.median(deaths)) if len(deaths) else self.frame.longest
        image, moments = self._blocks(bars)
        spread, size = np.sqrt(image.var(axis=0).sum()), np.sqrt((image**2).sum(axis=1).mean())
        image_scale = max(spread, _LEAST_SPREAD * size) or 1.0
        spreads = moments.std(axis=0)
        moment_scales = np.where(spreads > _ROUNDING, np.maximum(spreads, _LEAST_SPREAD), 1.0)
        features = np.hstack([image, moments])
        self.mean = features.mean(axis=0)
        self.scale = np.append(
            np.full(image.shape[1], image_scale), moment_scales * np.sqrt(len(spreads))
        )
        return self._standardise(features)

    def transform(self, bars: Bars) -> Array:
        return self._standardise(np.hstack(self._blocks(bars)))

    def _standardise(self, features: Array) -> Array:
        features -= self.mean
        features /= self.scale
        return features

    def _blocks(self, bars: Bars) -> tuple[Array, Array]:
        frame, size = self.frame, self.settings.image_size
        births, deaths = bars.values.T
        lifetimes = (deaths - births) / self.unit
        log_lifetimes = np.log1p(lifetimes)
        log_births = np.log1p(np.maximum(births - frame.origin, 0) / self.unit)
        # A bar beyond the fitted range shows at its edge: the largest holes matter most.
        columns = size * np.minimum(log_lifetimes / np.log1p(frame.longest / self.unit), 1)
        rows = size * np.minimum(log_births / np.log1p(frame.birth_span / self.unit), 1)
        if frame.is_components:
            rows[:] = 0.5
        image = self._draw(bars, rows, columns, lifetimes, 1 if frame.is_components else size)
        birth_powers = np.ones(len(births)), log_births, log_births**2
        lifetime_powers = log_lifetimes, log_lifetimes**2, log_lifetimes**2 * log_lifetimes
        moments = [
            kernels.sums_of_products(birth_powers[i], lifetime_powers[j - 1], bars.starts)
            for i, j in self._powers()
        ]
        return np.sqrt(image, out=image), np.log1p(np.array(moments).T)

    def _powers(self) -> list[tuple[int, int]]:
        # Every moment vanishes with the lifetime, so a bar as short as rounding changes nothing.
        of_lifetime = [(0, 1), (0, 2), (0, 3)]
        return of_lifetime if self.frame.is_components else [*of_lifetime, (1, 1), (1, 2), (2, 1)]

    def names(self) -> list[str]:
        size = self.settings.image_size
        image = _numbered("logimage", 1 if self.frame.is_components else size, size)
        return image + [f"logmoment_{i}_{j}" for i, j in self._powers()]


VECTORIZERS: dict[str, type[Vectorizer]] = {
    "auto": LogSummary,
    "betti": BettiCurve,
    "landscape": Landscape,
    "silhouette": Silhouette,
    "image": Image,
    "entropy": Entropy,
    "statistics": Statistics,
}


class FeatureMap:
    """The chosen vectorisers in every degree. It holds no bars, so it travels light."""

    def __init__(
        self,
        diagrams: list[Bars],
        kinds: Sequence[str],
        settings: Settings,
        max_scale: float,
        knows_degrees: bool,
    ) -> None:
        self.frames = _frames(diagrams, max_scale, knows_degrees)
        self.knows_degrees = knows_degrees
        self.vectorizers = [
            [VECTORIZERS[kind](frame, settings) for kind in kinds] for frame in self.frames
        ]

    def apply(self, diagrams: list[Bars], *, fit: bool = False) -> Array:
        """Return the features of all degrees side by side."""
        blocks = []
        for bars, frame, vectorizers in zip(diagrams, self.frames, self.vectorizers, strict=True):
            finite = _finite(bars, frame.cap, frame.is_components)
            for vectorizer in vectorizers:
                given = bars if isinstance(vectorizer, BettiCurve) else finite
                blocks.append((vectorizer.fit_transform if fit else vectorizer.transform)(given))
        return blocks[0] if len(blocks) == 1 else np.hstack(blocks)

    def names(self) -> list[str]:
        """Return a name for each column, led by its degree if that is known."""
        return [
            f"h{degree}_{name}" if self.knows_degrees else name
            for degree, vectorizers in enumerate(self.vectorizers)
            for vectorizer in vectorizers
            for name in vectorizer.names()
        ]


def _finite(bars: Bars, cap: float, is_components: bool) -> Bars:
    if kernels.count_plain(bars.values) == len(bars.values):
        return bars
    return Bars(*kernels.finite_bars(*bars, cap, is_components))


def _frames(diagrams: list[Bars], max_scale: float, knows_degrees: bool) -> list[Frame]:
    extents = [kernels.extent(bars.values) for bars in diagrams]
    origin, end = min(extent[0] for extent in extents), max(extent[2] for extent in extents)
    if origin == np.inf:
        origin = end = 0.0
    cap = max_scale if origin < max_scale < np.inf else end + _IMMORTAL_MARGIN * (end - origin)
    cap = cap if cap > origin else origin + max(abs(origin), 1.0)
    frames = []
    for degree, (bars, extent) in enumerate(zip(diagrams, extents, strict=True)):
        is_components = knows_degrees and degree == 0
        finite = _finite(bars, cap, is_components)
        low, last_birth, high, longest = extent if finite is bars else kernels.extent(finite.values)
        if longest == 0:  # no bars to go by
            low, last_birth, high, longest = origin, cap, cap, cap - origin
        birth_span = last_birth - origin if last_birth - origin > _ROUNDING * longest else longest
        frames.append(Frame(origin, low, high, birth_span, longest, cap, is_components))
    return frames


def _numbered(name: str, *shape: Any) -> list[str]:
    return ["_".join([name, *map(str, index)]) for index in np.ndindex(shape)]
