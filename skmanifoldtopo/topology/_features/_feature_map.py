"""From the diagrams of many samples to a table of features."""

import math
from collections.abc import Sequence
from itertools import groupby, product
from typing import Any, NamedTuple

import numpy as np

from ..._utils import SINGLE_ROUNDING, Array, check_memory, length_weights, row_blocks, thread_map
from .._diagrams._result import KINDS
from ._bars import Bars
from ._samples import nesting
from ._vectorizers import VECTORIZERS, Frame, Settings, balance

_IMMORTAL_MARGIN = 0.25  # of the fitted range, so that the last-born immortal bar has a length
_BLOCK_SIZE = 2**16  # bars and features that are handled at once, to stay in the cache
_FEWEST_SAMPLES = 20  # among fewer, none is called wild


class Channel(NamedTuple):
    """Which of each sample's bars are vectorised together."""

    view: str | None  # if there are several
    kind: str | None  # under extended persistence
    degree: int | None  # if it is known
    max_scale: float = np.inf

    @property
    def words(self) -> list[str]:
        """What leads the names of its columns."""
        return [*filter(None, self[:2])] + [f"h{self.degree}"] * (self.degree is not None)

    def rows(self, diagrams: Any) -> tuple[Any, Array]:
        """Return one sample's diagrams of this view, and which rows of this degree are meant."""
        view = diagrams.views[self.view] if self.view else diagrams
        if self.kind:
            return view, np.flatnonzero(view.kinds[self.degree] == self.kind)
        return view, np.arange(len(view if self.degree is None else view[self.degree]))

    def bars_of_each(self, samples: Sequence[Any]) -> Sequence[Array]:
        """Return these bars of each sample."""
        if self.kind:
            return [view[self.degree][rows] for view, rows in map(self.rows, samples)]
        views = [(one.views or {})[self.view] for one in samples] if self.view else samples
        return views if self.degree is None else [view[self.degree] for view in views]


def channels_of(diagrams: Any, max_dim: int) -> list[Channel]:
    """List the channels of one sample's diagrams."""
    if nesting(diagrams) < 3 and not hasattr(diagrams, "filtration"):
        return [Channel(None, None, None)]
    views = getattr(diagrams, "views", None) or {None: diagrams}
    is_line = getattr(diagrams, "filtration", "") == "cubical"  # which has no loops to compute
    if not is_line and max(map(len, views.values())) <= max_dim:
        raise ValueError(
            f"The samples have diagrams in {len(diagrams)} degree(s), but max_dim={max_dim} needs "
            f"{max_dim + 1}. Lower max_dim."
        )
    return [
        Channel(name, kind, degree, getattr(view, "max_scale", np.inf))
        for name, view in views.items()
        for degree in range(min(len(view), max_dim + 1))
        for kind in (KINDS[:: 1 if degree else 2] if getattr(view, "kinds", None) else [None])
    ]


class _Part(NamedTuple):
    channel: int
    kind: str
    columns: slice
    shapes: dict[str, tuple[int, ...]]  # of its blocks, by name


class FeatureMap:
    """The chosen vectorisers in every channel. It holds no bars, so it travels light."""

    def __init__(
        self, channels: list[Channel], diagrams: list[Bars], kinds: list[str], settings: Settings
    ) -> None:
        self.channels, self.settings, self.frames = channels, settings, []
        for _, group in groupby(zip(channels, diagrams, strict=True), lambda pair: pair[0].view):
            self.frames += _frames(*zip(*group, strict=True))  # each view has its own unit
        self.parts: list[_Part] = []
        self.balances: dict[int, tuple[Array, Array]] = {}  # of each channel's "auto"
        self.n_columns, no_samples = 0, diagrams[0].of_samples(slice(0, 0))
        for (channel, frame), kind in product(enumerate(self.frames), kinds):
            blocks, first = VECTORIZERS[kind](no_samples, frame, settings), self.n_columns
            shapes = {name: block.shape[1:] for name, block in blocks.items()}
            self.n_columns += sum(map(math.prod, shapes.values()))
            self.parts.append(_Part(channel, kind, slice(first, self.n_columns), shapes))

    def apply(self, diagrams: list[Bars], *, fit: bool = False, n_jobs: int | None = None) -> Array:
        """Return the features of all channels side by side."""
        n_samples = diagrams[0].n_samples
        what = f"A table of {n_samples:,} x {self.n_columns:,} features"
        check_memory(8.0 * n_samples * self.n_columns, what, "Lower resolution or image_size")
        features = np.empty((n_samples, self.n_columns))

        def fill(samples: slice) -> None:
            for channel, kind, columns, _ in self.parts:
                bars, frame = diagrams[channel].of_samples(samples), self.frames[channel]
                bars = bars if kind == "betti" else bars.finite(frame.cap, frame.drops_oldest)
                blocks = VECTORIZERS[kind](bars, frame, self.settings).values()
                flat = [block.reshape(bars.n_samples, -1) for block in blocks]
                np.concatenate(flat, axis=1, out=features[samples, columns])

        per_sample = self.n_columns + sum(len(bars.values) for bars in diagrams) // n_samples
        size = 1 + _BLOCK_SIZE * len(diagrams) // per_sample
        thread_map(fill, row_blocks(n_samples, 0, max_rows=size), n_jobs=n_jobs)
        for channel, kind, columns, shapes in self.parts:
            if kind == "auto":
                if fit:
                    self.balances[channel] = balance(
                        features[:, columns],
                        math.prod(shapes["logimage"]),
                        self.frames[channel].is_ordinary,
                    )
                features[:, columns] -= self.balances[channel][0]
                features[:, columns] /= self.balances[channel][1]
        return features

    def names(self) -> list[str]:
        """Return a name for each column, led by its channel."""
        return [
            "_".join([*self.channels[part.channel].words, name, *map(str, index)])
            for part in self.parts
            for name, shape in part.shapes.items()
            for index in np.ndindex(shape)
        ]


def _ranges(bars: Bars) -> tuple[Array, Array]:
    """Return each sample's first birth and last finite end."""
    births, deaths = bars.values.T
    ends = np.where(deaths == np.inf, births, deaths)
    return bars.reduce(np.minimum, births, np.inf), bars.reduce(np.maximum, ends, -np.inf)


def _ordinary_samples(lows: Array, highs: Array) -> Array:
    """Mark the samples whose bars stay near those of the rest, as a wild cell's do not."""
    has_bars = lows < np.inf
    if has_bars.sum() < _FEWEST_SAMPLES:
        return np.ones(len(lows), bool)
    centre = np.median(lows[has_bars])
    return length_weights(np.where(has_bars, np.maximum(centre - lows, highs - centre), 0)) == 1


def _frames(channels: Sequence[Channel], diagrams: Sequence[Bars]) -> list[Frame]:
    lows, highs = np.stack([*map(_ranges, diagrams)], axis=1)
    is_ordinary = _ordinary_samples(lows.min(axis=0), highs.max(axis=0))
    lows, max_scale = lows[:, is_ordinary], channels[0].max_scale
    origin, end = float(lows.min()), float(highs[:, is_ordinary].max())
    if origin == np.inf:
        origin = end = 0.0
    cap = max_scale if origin < max_scale < np.inf else end + _IMMORTAL_MARGIN * (end - origin)
    cap = cap if cap > origin else origin + max(abs(origin), 1.0)

    def coincide(births: Array) -> bool:
        return not len(births) or np.ptp(births) <= SINGLE_ROUNDING * (cap - origin)

    frames = []
    for channel, bars, oldest in zip(channels, diagrams, lows, strict=True):
        bars = bars.where(is_ordinary[bars.owners])
        born_together = channel.degree == 0 and coincide(bars.values[:, 0])
        drops_oldest = channel.degree == 0 and coincide(oldest[oldest < np.inf])
        births, deaths = bars.finite(cap, drops_oldest).values.T
        if not len(births):  # so the whole range must do
            births, deaths = np.array([[origin, cap], [cap, cap]])
        longest, span = (deaths - births).max(), births.max() - origin
        span = span if span > SINGLE_ROUNDING * longest else longest
        sizes = (births.min(), deaths.max(), span, longest, np.median(deaths - origin))
        frames.append(Frame(origin, *sizes, cap, drops_oldest, born_together, is_ordinary))
    return frames
