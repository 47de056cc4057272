"""From the diagrams of many samples to a table of features."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from ..._utils import SINGLE_ROUNDING, Array, MatrixLike, check_memory, length_weights, thread_map
from .._diagrams._result import KINDS, check_bars
from . import _bar_kernels as kernels
from ._samples import nesting
from ._vectorizers import VECTORIZERS, Bars, BettiCurve, Frame, Settings, Vectorizer

_IMMORTAL_MARGIN = 0.25  # of the fitted range, so that the last-born immortal bar has a length
_BLOCK_SIZE = 2**17  # bars and features that are handled at once, to stay in the cache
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


class FeatureMap:
    """The chosen vectorisers in every channel. It holds no bars, so it travels light."""

    def __init__(
        self,
        channels: list[Channel],
        diagrams: list[Bars],
        kinds: Sequence[str],
        settings: Settings,
    ) -> None:
        self.channels, self.frames = channels, []
        for _, group in groupby(zip(channels, diagrams, strict=True), lambda pair: pair[0].view):
            self.frames += _frames(*zip(*group, strict=True))  # each view has its own unit
        self.parts: list[tuple[int, Vectorizer, slice]] = []
        self.n_columns = 0
        for channel, frame in enumerate(self.frames):
            for kind in kinds:
                vectorizer, first = VECTORIZERS[kind](frame, settings), self.n_columns
                self.n_columns += sum(map(math.prod, vectorizer.layout().values()))
                self.parts.append((channel, vectorizer, slice(first, self.n_columns)))

    def apply(self, diagrams: list[Bars], *, fit: bool = False, n_jobs: int | None = None) -> Array:
        """Return the features of all channels side by side."""
        n_samples = diagrams[0].n_samples
        what = f"A table of {n_samples:,} x {self.n_columns:,} features"
        check_memory(8.0 * n_samples * self.n_columns, what, "Lower resolution or image_size")
        finite = [
            _finite(bars, frame.cap, frame.drops_oldest)
            for bars, frame in zip(diagrams, self.frames, strict=True)
        ]
        for channel, vectorizer, _ in self.parts if fit else []:
            vectorizer.fit(finite[channel])
        features = np.empty((n_samples, self.n_columns))

        def fill(samples: slice) -> None:
            for channel, vectorizer, columns in self.parts:
                bars = (diagrams if isinstance(vectorizer, BettiCurve) else finite)[channel]
                features[samples, columns] = vectorizer.transform(bars.of_samples(samples))

        per_sample = self.n_columns + sum(len(bars.values) for bars in diagrams) // n_samples
        size = 1 + _BLOCK_SIZE // per_sample
        blocks = [slice(start, start + size) for start in range(0, n_samples, size)]
        thread_map(fill, blocks, n_jobs=n_jobs)
        for _, vectorizer, columns in self.parts:
            vectorizer.standardise(features[:, columns], fit)
        return features

    def names(self) -> list[str]:
        """Return a name for each column, led by its channel."""
        return [
            "_".join([*self.channels[channel].words, name, *map(str, index)])
            for channel, vectorizer, _ in self.parts
            for name, shape in vectorizer.layout().items()
            for index in np.ndindex(shape)
        ]


def _finite(bars: Bars, cap: float, drops_oldest: bool) -> Bars:
    if kernels.count_plain(bars.values) == len(bars.values):
        return bars
    return Bars(*kernels.finite_bars(*bars, cap, drops_oldest))


def _ordinary_samples(diagrams: Sequence[Bars]) -> Array:
    """Mark the samples whose bars stay near those of the rest, as a wild cell's do not."""
    ranges = np.array([kernels.ranges(*bars) for bars in diagrams])
    lows, highs = ranges[..., 0].min(axis=0), ranges[..., 1].max(axis=0)
    has_bars = lows < np.inf
    if has_bars.sum() < _FEWEST_SAMPLES:
        return np.ones(len(lows), bool)
    centre = np.median(lows[has_bars])
    return length_weights(np.where(has_bars, np.maximum(centre - lows, highs - centre), 0)) == 1


def _frames(channels: Sequence[Channel], diagrams: Sequence[Bars]) -> list[Frame]:
    is_ordinary, max_scale = _ordinary_samples(diagrams), channels[0].max_scale
    if not is_ordinary.all():
        diagrams = [bars.of_marked(is_ordinary) for bars in diagrams]
    extents = [kernels.extent(bars.values) for bars in diagrams]
    origin, end = min(extent[0] for extent in extents), max(extent[2] for extent in extents)
    if origin == np.inf:
        origin = end = 0.0
    cap = max_scale if origin < max_scale < np.inf else end + _IMMORTAL_MARGIN * (end - origin)
    cap = cap if cap > origin else origin + max(abs(origin), 1.0)
    rounding, frames = SINGLE_ROUNDING * (cap - origin), []
    for channel, bars, extent in zip(channels, diagrams, extents, strict=True):
        born_together = channel.degree == 0 and extent[1] - extent[0] <= rounding
        oldest = kernels.ranges(*bars)[:, 0]
        last_oldest = oldest.max(where=oldest < np.inf, initial=-np.inf)
        drops_oldest = channel.degree == 0 and last_oldest - extent[0] <= rounding
        finite = _finite(bars, cap, drops_oldest)
        low, last_birth, high, longest = extent if finite is bars else kernels.extent(finite.values)
        if longest == 0:  # no bars to go by
            low, last_birth, high, longest = origin, cap, cap, cap - origin
        birth_span = (
            last_birth - origin if last_birth - origin > SINGLE_ROUNDING * longest else longest
        )
        flags = (drops_oldest, born_together, is_ordinary)
        frames.append(Frame(origin, low, high, birth_span, longest, cap, *flags))
    return frames
