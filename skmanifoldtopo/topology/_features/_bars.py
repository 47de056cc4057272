"""One degree's bars of many samples, in one array."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._utils import Array, MatrixLike
from .._diagrams._result import check_bars


class Bars(NamedTuple):
    """Sample i has the rows ``values[starts[i]:starts[i + 1]]``."""

    values: Array
    starts: Array

    @property
    def n_samples(self) -> int:
        return len(self.starts) - 1

    @property
    def owners(self) -> Array:
        return np.repeat(np.arange(self.n_samples), np.diff(self.starts))

    @property
    def lifetimes(self) -> Array:
        return self.values[:, 1] - self.values[:, 0]

    def of_samples(self, samples: slice) -> "Bars":
        """Return the bars of consecutive samples."""
        starts = self.starts[samples.start : samples.stop + 1]
        return Bars(self.values[starts[0] : starts[-1]], starts - starts[0])

    def where(self, is_kept: Array) -> "Bars":
        """Return the marked bars."""
        kept = np.flatnonzero(is_kept)
        return Bars(self.values.take(kept, axis=0), kept.searchsorted(self.starts))

    def reduce(self, operation: np.ufunc, quantity: Array, empty: float = 0.0) -> Array:
        """Reduce a quantity over each sample's bars; a sample with none gets ``empty``."""
        results, has_bars = np.full(self.n_samples, empty), self.starts[:-1] < self.starts[1:]
        results[has_bars] = operation.reduceat(quantity, self.starts[:-1][has_bars])
        return results

    def finite(self, cap: float, drops_oldest: bool) -> "Bars":
        """End immortal bars at ``cap``, all but each sample's oldest if that is to be dropped."""
        values = np.where(self.values == np.inf, cap, self.values)
        is_kept = values[:, 1] > values[:, 0]
        if drops_oldest:
            immortal = np.flatnonzero(self.values[:, 1] == np.inf)
            immortal = immortal[values[immortal, 0].argsort()]
            is_kept[immortal[np.unique(self.owners[immortal], return_index=True)[1]]] = False
        return Bars(values, self.starts).where(is_kept)


def check_and_pack(diagrams: Sequence[MatrixLike]) -> Bars:
    """Join the bars of each sample, checking them one by one only if they are not all in order."""
    try:
        values = check_bars(np.concatenate(diagrams, dtype=np.float64))
    except (TypeError, ValueError):
        diagrams = [check_bars(one, f"The diagram of sample {i}") for i, one in enumerate(diagrams)]
        values = np.concatenate(diagrams)
    starts = np.cumsum([0, *map(len, diagrams)])
    return Bars(values, starts.clip(max=len(values)))  # [[]] has a row, but no bar


def join(parts: Sequence[Bars]) -> Bars:
    """Join the bars of consecutive chunks of samples."""
    counts = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
    return Bars(np.concatenate([part.values for part in parts]), np.cumsum(counts))
