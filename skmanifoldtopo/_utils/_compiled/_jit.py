"""The one numba decorator, and the arrays that kernels take."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from numba import njit
from numba.core import config
from numba.core.compiler_lock import global_compiler_lock

from .._typing import Array
from ._cache import KernelCache
from ._interpreted import interpret
from ._interrupt import interruptible

if hasattr(os, "register_at_fork"):
    # A child forked while another thread compiles would wait for that thread's lock for ever.
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile on first call, release the GIL and cache on disk; ``options`` go to ``njit``."""
    if function is None:
        return partial(kernel, **options)
    if config.DISABLE_JIT:
        return interpret(function)
    compiled = njit(nogil=True, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # numba found no writable folder
        compiled._cache = KernelCache(function)
    return interruptible(compiled)


# For kernels that allocate nothing: counting references to their arrays can outweigh their work.
plain_kernel = kernel(_nrt=False)
# For those that only kernels call, which then need no wrapper for Python to be compiled.
inner_kernel = partial(plain_kernel, no_cpython_wrapper=True, no_cfunc_wrapper=True)
inline_kernel = partial(inner_kernel, forceinline=True)


def kernel_array(values: Any, dtype: Any) -> Array:
    """Return a contiguous, writable array; numba compiles anew for each other kind."""
    array = np.asarray(values, dtype)
    return array if array.flags.carray else np.array(array, order="C")
