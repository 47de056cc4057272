"""Ctrl-C during a kernel.

numba runs Python code to hand back an array, and a pending Ctrl-C fires there. If the array is part
of a tuple, a SystemError results. If it is part of a named tuple the process crashes, so no kernel
that Python calls may return one.
"""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def interruptible(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Raise the KeyboardInterrupt that numba has wrapped in a SystemError."""

    @wraps(function)
    def wrapper(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            return function(*args, **kwargs)
        except SystemError as error:
            cause: BaseException = error
            while isinstance(cause, SystemError) and cause.__cause__:
                cause = cause.__cause__
            if isinstance(cause, KeyboardInterrupt):
                raise cause from None
            raise

    return wrapper
