"""A bounded uniform sample of a stream."""

import numpy as np

from .._utils import Array, check_memory, kernel_array


class Reservoir:
    """Every row of a stream until it is full, and from then on a uniform sample of them."""

    def __init__(self, size: int, n_features: int, seed: int) -> None:
        check_memory(8.0 * size * n_features, "The sample of the stream", "Lower buffer_size")
        self.rows = np.zeros((size, n_features))
        self.n_seen = 0
        self.generator = np.random.default_rng(seed)

    @property
    def sample(self) -> Array:
        return self.rows[: self.n_seen]

    def add(self, X: Array) -> None:
        """Give each row seen so far the same chance of being kept."""
        size = len(self.rows)
        slots = self.n_seen + np.arange(len(X))
        is_late = slots >= size
        slots[is_late] = self.generator.random(is_late.sum()) * (slots[is_late] + 1)
        self.rows = kernel_array(self.rows, np.float64)  # it may come from a memory map
        self.rows[slots[slots < size]] = X[slots < size]
        self.n_seen += len(X)

    def stand_in(self, centers: Array, counts: Array) -> None:
        """Let the means of cells stand for their rows, which were not kept."""
        self.n_seen = round(counts.sum())
        quantiles = (np.arange(len(self.sample)) + 0.5) * self.n_seen / len(self.sample)
        self.sample[:] = centers[np.searchsorted(np.cumsum(counts), quantiles)]
