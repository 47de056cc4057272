"""Ctrl-C during a kernel.

numba runs Python code to hand back an array, and a pending Ctrl-C fires there. If the array is part
of a tuple, a SystemError results. If it is part of a named tuple the process crashes, so no kernel
that Python calls may return one.
"""

from typing import Any

from numba.core.registry import CPUDispatcher


class _InterruptibleKernel(CPUDispatcher):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().__call__(*args, **kwargs)
        except SystemError as error:
            cause: BaseException = error
            while isinstance(cause, SystemError) and cause.__cause__:
                cause = cause.__cause__
            if isinstance(cause, KeyboardInterrupt):
                raise cause from None
            raise


def interruptible(compiled: Any) -> Any:
    """Make a kernel that is annotated to return tuples raise the KeyboardInterrupt itself."""
    if isinstance(compiled, CPUDispatcher) and "tuple" in str(
        compiled.py_func.__annotations__.get("return")
    ):
        # Unlike a wrapper, a subclass can still be called by other kernels.
        compiled.__class__ = _InterruptibleKernel
    return compiled
