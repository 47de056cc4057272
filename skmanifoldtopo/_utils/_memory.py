"""The one memory limit that every quadratic step obeys."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self

from sklearn import get_config, set_config

from ._parameters import check_real

# In the environment, so that worker processes inherit it.
_VARIABLE = "SKMANIFOLDTOPO_MEMORY_LIMIT"
_DEFAULT_GIB = 8.0
# Outlasts a new working_memory inside the block.
_BLOCK_LIMIT: ContextVar[float | None] = ContextVar("memory_limit", default=None)


class MemoryLimitError(ValueError, MemoryError):
    """A step was refused because it would need more than the memory limit."""


class _WorkingMemory(float):
    """scikit-learn's ``working_memory``, unchanged in value, with our limit riding on it.

    scikit-learn sends its settings with every task, to threads and to workers that already run,
    and takes no new ones. A limit of None stands for the sending process's own.
    """

    limit: float | None

    def __new__(cls, mib: float, limit: float | None) -> Self:
        setting = super().__new__(cls, mib)
        setting.limit = limit
        return setting

    def __reduce__(self) -> Any:
        return _WorkingMemory, (float(self), self.limit or _process_limit())


def _process_limit() -> float:
    return float(os.environ.get(_VARIABLE, _DEFAULT_GIB))


def _sent_limit() -> float | None:
    return getattr(get_config()["working_memory"], "limit", None)


def _send(limit: float | None) -> None:
    set_config(working_memory=_WorkingMemory(get_config()["working_memory"], limit))


def get_memory_limit() -> float:
    """Return the most memory, in GiB, that one step may plan to use."""
    return _sent_limit() or _BLOCK_LIMIT.get() or _process_limit()


def set_memory_limit(gib: float) -> None:
    """Set the most memory that one step may plan to use.

    The limit holds for the whole process and its workers, outside any :func:`memory_limit` block.
    It starts at 8 GiB, or at the value of the environment variable ``SKMANIFOLDTOPO_MEMORY_LIMIT``.

    Parameters
    ----------
    gib : float
        The limit in GiB; ``numpy.inf`` lifts it.
    """
    os.environ[_VARIABLE] = str(check_real(gib, "gib", above=0, allow_inf=True))
    _send(_sent_limit())


@contextmanager
def memory_limit(gib: float) -> Iterator[None]:
    """Set the memory limit inside a ``with`` block, for this thread only.

    The limit goes along with the jobs that this package or scikit-learn starts from the block.

    Parameters
    ----------
    gib : float
        The limit in GiB.
    """
    gib = check_real(gib, "gib", above=0, allow_inf=True)
    previous, token = _sent_limit(), _BLOCK_LIMIT.set(gib)
    _send(gib)
    try:
        yield
    finally:
        _BLOCK_LIMIT.reset(token)
        _send(previous)


def check_memory(n_bytes: float, what: str, remedy: str) -> None:
    """Refuse a step before it starts; ``remedy`` is an imperative such as "Set n_landmarks"."""
    limit = get_memory_limit()
    if n_bytes > limit * 2**30:
        raise MemoryLimitError(
            f"{what} needs about {n_bytes / 2**30:.3g} GiB, more than the memory limit of "
            f"{limit:.3g} GiB. {remedy}, or raise the limit with skmanifoldtopo.set_memory_limit."
        )
