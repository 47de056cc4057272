"""The one numba decorator, and the arrays that kernels take."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numba import njit
from numba.core import config
from numba.core.compiler_lock import global_compiler_lock

from .._typing import Array
from ._cache import KernelCache
from ._first_call import Kernel
from ._interpreted import interpret
from ._interrupt import InterruptibleKernel

if hasattr(os, "register_at_fork"):
    # A child forked while another thread compiles would wait for that thread's lock for ever.
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


def kernel(
    function: Callable[..., Any] | None = None, /, *, is_hot: bool = False, **options: Any
) -> Any:
    """Compile when needed, release the GIL and cache on disk; ``options`` go to ``njit``.

    ``is_hot`` marks a kernel on integers that is too slow in Python even for small input.
    """
    if function is None:
        return partial(kernel, is_hot=is_hot, **options)
    if config.DISABLE_JIT:
        return interpret(function)
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled: Any = njit(**options)(function)
    # Unlike a wrapper, a subclass can still be called by other kernels.
    is_scalar = function.__annotations__.get("return") in (None, bool, int, float)
    compiled.__class__ = Kernel if is_scalar else InterruptibleKernel
    compiled._cache, compiled.is_hot = KernelCache(function), is_hot
    return compiled


# For kernels that allocate nothing: counting references to their arrays can outweigh their work.
plain_kernel = kernel(_nrt=False)
# For those that only kernels call, which then need no wrapper for Python to be compiled.
inner_kernel = partial(plain_kernel, no_cpython_wrapper=True)
inline_kernel = partial(inner_kernel, forceinline=True)


def kernel_array(values: Any, dtype: Any) -> Array:
    """Return a contiguous, writable array; numba compiles anew for each other kind."""
    array = np.asarray(values, dtype)
    return array if array.flags.carray else np.array(array, order="C")
