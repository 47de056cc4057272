"""Calls into scipy's LAPACK, between calls into numpy's.

Each wheel ships its own OpenBLAS, whose threads spin for a while after a call. Waking both pools
costs tens of milliseconds, more than threads can save on a small matrix.
"""

from collections.abc import Callable
from functools import cache
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController

from ._typing import Array

_LARGEST_UNTHREADED = 2**20
_LOCK = Lock()  # overlapping limits would restore each other's


@cache
def _blas_libraries() -> list[Any]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


def call_lapack(routine: Callable[..., Any], matrix: Array, *args: Any, **options: Any) -> Any:
    """Call a routine of ``scipy.linalg``, on one thread if its matrix is small."""
    if matrix.size > _LARGEST_UNTHREADED:
        return routine(matrix, *args, **options)
    with _LOCK:  # the controller's own limit() takes longer than many of these calls
        counts = [(library, library.num_threads) for library in _blas_libraries()]
        try:
            for library, _ in counts:
                library.set_num_threads(1)
            return routine(matrix, *args, **options)
        finally:
            for library, count in counts:
                library.set_num_threads(count)
