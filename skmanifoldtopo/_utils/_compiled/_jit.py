"""The one numba decorator, and the arrays that kernels take."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numba import njit

from .._typing import Array
from ._interrupt import interruptible


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile on first call, release the GIL and cache on disk; ``options`` go to ``njit``."""
    if function is None:
        return partial(kernel, **options)
    compile_lazily = partial(njit, nogil=True, error_model="numpy", **options)
    try:
        return interruptible(compile_lazily(cache=True)(function))
    except RuntimeError:  # numba found no writable folder for its cache
        return interruptible(compile_lazily()(function))


# For kernels that allocate nothing: counting references to their arrays can outweigh their work.
plain_kernel = kernel(_nrt=False)
# For those that only kernels call, which then need no wrapper for Python to be compiled.
inner_kernel = partial(plain_kernel, no_cpython_wrapper=True, no_cfunc_wrapper=True)
inline_kernel = partial(inner_kernel, forceinline=True)


def kernel_array(values: Any, dtype: Any) -> Array:
    """Return a contiguous, writable array; numba compiles anew for each other kind."""
    array = np.asarray(values, dtype)
    return array if array.flags.carray else np.array(array, order="C")
