"""What kernels need to work on SIMD lanes and bit masks."""

from typing import Any

import numpy as np
from numba.cpython.unsafe import numbers

from .._typing import Array

trailing_zeros: Any = numbers.trailing_zeros


def aligned_zeros(n_rows: int, n_lanes: int) -> Array:
    """Return zeros that start on a cache line; vectors that straddle two load at half speed."""
    flat = np.zeros(n_rows * n_lanes + 8)
    start = -flat.ctypes.data % 64 // 8
    return flat[start : start + n_rows * n_lanes].reshape(n_rows, n_lanes)
