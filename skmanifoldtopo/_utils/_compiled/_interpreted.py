"""numpy twins of the intrinsics, so that kernels can be debugged under ``NUMBA_DISABLE_JIT=1``."""

from collections.abc import Callable
from functools import partial
from threading import Lock
from typing import Any

import numpy as np
from numba.core import config

from .._typing import Array

WORDS = 8  # of 64 bits, that ``select_words`` takes at once
_EXCHANGING = Lock()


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


def load_line(table: Array, row: int) -> Array:
    return load_lanes(table, row, 64 // table.itemsize)


def zero_line(table: Array) -> Array:
    return np.zeros(64 // table.itemsize, table.dtype).view(_Lanes)


def store_lanes(table: Array, row: int, lanes: Array) -> None:
    table.reshape(-1)[int(row) * len(lanes) :][: len(lanes)] = lanes


def fill_lanes(value: Any, count: int) -> Array:
    return np.full(count, value).view(_Lanes)


def lane_bits(lanes: Array) -> Array:
    return lanes.view(f"i{lanes.itemsize}")


def fold_lanes(left: Array, right: Array) -> Array:
    return np.append(left, right).reshape(-1, 2).sum(axis=1, dtype=left.dtype).view(_Lanes)


def shift_lanes(left: Array, right: Array) -> Array:
    return np.append(left[-1], right[:-1]).view(_Lanes)


def add_squared_gaps(total: Array, left: Array, right: Array) -> Array:
    if total.dtype.kind == "f":
        return total + (left - right) ** 2
    squares = (left.view(np.int16) - right.view(np.int16)).astype(np.int32) ** 2
    return total + squares[::2] + squares[1::2]


def exchange(flags: Array, position: int, value: int) -> int:
    with _EXCHANGING:
        held, flags[position] = flags[position], value
    return held


def select_words(bits: Array, rows: tuple[int, ...], word: int) -> int:
    out, a, b, c, d = (bits[row, word : word + WORDS] for row in rows)
    out[:] = a & b & ~c & ~d
    return _mask(out)


def trailing_zeros(word: Any) -> int:
    return (int(word) & -int(word)).bit_length() - 1 if word else 64
