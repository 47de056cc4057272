"""numpy twins of the intrinsics, so that kernels can be debugged under ``NUMBA_DISABLE_JIT=1``."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numba.core import config

from .._typing import Array

WORDS = 8  # of 64 bits, that ``select_words`` takes at once


def or_interpreted(compiled: Any, interpreted: Callable[..., Any]) -> Any:
    """Return the twin that suits numba's mode."""
    return interpreted if config.DISABLE_JIT else compiled


def interpret(function: Callable[..., Any]) -> Any:
    """Let Python run a kernel, with lane-wise extremes, wrapping integers and silent infinities."""
    function.__globals__.update(
        min=partial(_extreme, min, np.minimum), max=partial(_extreme, max, np.maximum)
    )
    return np.errstate(all="ignore")(function)


class _Lanes(np.ndarray):
    def __lt__(self, other: Any) -> Any:
        return _mask(np.less(self, other))


def _mask(flags: Array) -> int:
    return sum(1 << int(lane) for lane in np.flatnonzero(flags))


def _extreme(builtin: Any, by_lane: Any, *values: Any, **options: Any) -> Any:
    return by_lane(*values) if isinstance(values[0], _Lanes) else builtin(*values, **options)


def load_lanes(table: Array, row: int, count: int) -> Array:
    return table.reshape(-1)[int(row) * count :][:count].copy().view(_Lanes)


def store_lanes(table: Array, row: int, lanes: Array) -> None:
    table.reshape(-1)[int(row) * len(lanes) :][: len(lanes)] = lanes


def fill_lanes(value: Any, count: int) -> Array:
    return np.full(count, value).view(_Lanes)


def lane_bits(lanes: Array) -> Array:
    return lanes.view(np.int64)


def select_words(bits: Array, rows: tuple[int, ...], word: int) -> int:
    out, a, b, c, d = (bits[row, word : word + WORDS] for row in rows)
    out[:] = a & b & ~c & ~d
    return _mask(out)


def trailing_zeros(word: Any) -> int:
    return (int(word) & -int(word)).bit_length() - 1 if word else 64
