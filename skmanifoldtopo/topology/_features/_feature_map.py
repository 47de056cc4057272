"""From the diagrams of many samples to a table of features."""

import math
from collections.abc import Sequence

import numpy as np

from ..._utils import SINGLE_ROUNDING, Array, MatrixLike, check_memory, thread_map
from .._diagrams._result import check_bars
from . import _bar_kernels as kernels
from ._vectorizers import VECTORIZERS, Bars, BettiCurve, Frame, Settings, Vectorizer

_IMMORTAL_MARGIN = 0.25  # of the fitted range, so that the last-born immortal bar has a length
_BLOCK_SIZE = 2**17  # bars and features that are handled at once, to stay in the cache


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
        self.parts: list[tuple[int, Vectorizer, slice]] = []
        self.n_columns = 0
        for degree, frame in enumerate(self.frames):
            for kind in kinds:
                vectorizer, first = VECTORIZERS[kind](frame, settings), self.n_columns
                self.n_columns += sum(map(math.prod, vectorizer.layout().values()))
                self.parts.append((degree, vectorizer, slice(first, self.n_columns)))

    def apply(self, diagrams: list[Bars], *, fit: bool = False, n_jobs: int | None = None) -> Array:
        """Return the features of all degrees side by side."""
        n_samples = diagrams[0].n_samples
        what = f"A table of {n_samples:,} x {self.n_columns:,} features"
        check_memory(8.0 * n_samples * self.n_columns, what, "Lower resolution or image_size")
        finite = [
            _finite(bars, frame.cap, frame.is_components)
            for bars, frame in zip(diagrams, self.frames, strict=True)
        ]
        for degree, vectorizer, _ in self.parts if fit else []:
            vectorizer.fit(finite[degree])
        features = np.empty((n_samples, self.n_columns))

        def fill(samples: slice) -> None:
            for degree, vectorizer, columns in self.parts:
                bars = (diagrams if isinstance(vectorizer, BettiCurve) else finite)[degree]
                features[samples, columns] = vectorizer.transform(bars.of_samples(samples))

        per_sample = self.n_columns + sum(len(bars.values) for bars in diagrams) // n_samples
        size = 1 + _BLOCK_SIZE // per_sample
        blocks = [slice(start, start + size) for start in range(0, n_samples, size)]
        thread_map(fill, blocks, n_jobs=n_jobs)
        for _, vectorizer, columns in self.parts:
            vectorizer.standardise(features[:, columns], fit)
        return features

    def names(self) -> list[str]:
        """Return a name for each column, led by its degree if that is known."""
        return [
            "_".join([f"h{degree}"] * self.knows_degrees + [name, *map(str, index)])
            for degree, vectorizer, _ in self.parts
            for name, shape in vectorizer.layout().items()
            for index in np.ndindex(shape)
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
        birth_span = (
            last_birth - origin if last_birth - origin > SINGLE_ROUNDING * longest else longest
        )
        frames.append(Frame(origin, low, high, birth_span, longest, cap, is_components))
    return frames
