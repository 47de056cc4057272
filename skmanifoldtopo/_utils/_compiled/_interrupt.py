"""Ctrl-C during a kernel.

numba runs Python code to hand back an array, and a pending Ctrl-C fires there. If the array is part
of a tuple, its slot stays empty: either a SystemError results, or the garbage collector swallows
the exception and reading the slot would crash the process. A named tuple crashes it at once, so no
kernel that Python calls may return one.
"""

import gc
from typing import Any

from ._first_call import Kernel


class InterruptibleKernel(Kernel):
    """A kernel that may return arrays, and so raises the KeyboardInterrupt itself."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            result = super().__call__(*args, **kwargs)
        except SystemError as error:
            cause: BaseException = error
            while isinstance(cause, SystemError) and cause.__cause__:
                cause = cause.__cause__
            if isinstance(cause, KeyboardInterrupt):
                raise cause from None
            raise
        if not _is_whole(result):
            raise KeyboardInterrupt
        return result


def _is_whole(result: Any) -> bool:
    if type(result) not in (tuple, list):
        return True
    items = gc.get_referents(result)  # which skips empty slots
    return len(items) == len(result) and all(map(_is_whole, items))
