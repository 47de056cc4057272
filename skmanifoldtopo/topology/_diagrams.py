"""The result of persistent homology."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .._utils import Array, MatrixLike


def check_bars(bars: MatrixLike, name: str = "A diagram") -> Array:
    """Return one degree's births and deaths as an ``(m, 2)`` float64 array."""
    array = np.asarray(bars, dtype=np.float64)
    if array.size == 0:
        return np.empty((0, 2))
    if array.ndim != 2 or array.shape[1] != 2:
        raise ValueError(
            f"{name} must have shape (n_bars, 2), births then deaths; got shape {array.shape}."
        )
    is_valid = np.isfinite(array[:, 0]) & (array[:, 1] >= array[:, 0])
    if not is_valid.all():
        raise ValueError(
            f"{name} holds the bar {array[~is_valid][0].tolist()}. A birth must be finite, and a "
            "death must not be NaN or come before its birth."
        )
    return array


class Diagrams(Sequence[Array]):
    """Persistence diagrams, one for each degree."""

    def __init__(
        self,
        bars: Iterable[MatrixLike],
        *,
        filtration: str = "rips",
        field: int = 2,
        max_scale: float = np.inf,
        landmarks: Array | None = None,
        error_bound: float = 0.0,
    ) -> None:
        self._bars = [check_bars(item, f"The diagram of degree {k}") for k, item in enumerate(bars)]
        self.filtration = filtration
        self.field = field
        self.max_scale = max_scale
        self.landmarks = landmarks
        self.error_bound = error_bound

    def __getitem__(self, degree: Any) -> Any:
        return self._bars[degree]

    def __len__(self) -> int:
        return len(self._bars)

    def betti_numbers(self, scale: float) -> tuple[int, ...]:
        """Count the bars with ``birth <= scale < death`` in each degree."""
        return tuple(int(((bars[:, 0] <= scale) & (scale < bars[:, 1])).sum()) for bars in self)
