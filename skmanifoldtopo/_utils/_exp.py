"""An exponential that loops can vectorise, as they cannot a call to the C library's."""

from ._compiled._jit import inline_kernel, plain_kernel
from ._typing import Array

_SERIES = (1 / 5040, 1 / 720, 1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0)


@inline_kernel(fastmath={"contract"})
def decay(exponent: float) -> float:
    """Return ``exp(-exponent)`` to within 1e-15, for an exponent of at least 0.

    The error is absolute, so the result is never subnormal, which would slow later products.
    """
    step, series = min(exponent, 40.0) * -(2.0**-9), 1 / 40320
    for coefficient in _SERIES:
        series = series * step + coefficient
    less_one = series * step
    for _ in range(9):  # squaring the value itself would double its rounding error each time
        less_one *= less_one + 2
    return max(less_one + 1, 0.0)


def to_gaussians(distances: Array, width: float) -> Array:
    """Overwrite a contiguous table with ``exp(-(distances / width)**2)``, and return it."""
    _decay_squares(distances.reshape(-1), 1 / width)
    return distances


@plain_kernel(fastmath={"contract"})
def _decay_squares(distances: Array, sharpness: float) -> None:
    for entry in range(len(distances)):
        distances[entry] = decay((distances[entry] * sharpness) ** 2)
