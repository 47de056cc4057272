"""The one memory limit that every quadratic step obeys."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from ._parameters import check_real

# In the environment, so that worker processes inherit it.
_VARIABLE = "SKMANIFOLDTOPO_MEMORY_LIMIT"
_DEFAULT_GIB = 8.0


class MemoryLimitError(ValueError, MemoryError):
    """A step was refused because it would need more than the memory limit."""


def get_memory_limit() -> float:
    """Return the most memory, in GiB, that one step may plan to use."""
    return float(os.environ.get(_VARIABLE, _DEFAULT_GIB))


def set_memory_limit(gib: float) -> None:
    """Set the most memory that one step may plan to use.

    The limit holds for the whole process and for workers started afterwards. It starts at 8 GiB,
    or at the value of the environment variable ``SKMANIFOLDTOPO_MEMORY_LIMIT``.

    Parameters
    ----------
    gib : float
        The limit in GiB; ``numpy.inf`` lifts it.
    """
    os.environ[_VARIABLE] = str(check_real(gib, "gib", above=0, allow_inf=True))


@contextmanager
def memory_limit(gib: float) -> Iterator[None]:
    """Apply :func:`set_memory_limit` inside a ``with`` block only.

    Parameters
    ----------
    gib : float
        The limit in GiB.
    """
    previous = get_memory_limit()
    set_memory_limit(gib)
    try:
        yield
    finally:
        set_memory_limit(previous)


def check_memory(n_bytes: float, what: str, remedy: str) -> None:
    """Refuse a step before it starts; ``remedy`` is an imperative such as "Set n_landmarks"."""
    limit = get_memory_limit()
    if n_bytes > limit * 2**30:
        raise MemoryLimitError(
            f"{what} needs about {n_bytes / 2**30:.3g} GiB, more than the memory limit of "
            f"{limit:.3g} GiB. {remedy}, or raise the limit with skmanifoldtopo.set_memory_limit."
        )
