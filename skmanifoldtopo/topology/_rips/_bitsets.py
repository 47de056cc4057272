"""Sets of vertices as rows of bits, combined 512 at a time."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ..._utils import Array, inline_kernel, kernel, trailing_zeros

# Scratch rows come first. Row ``VERTEX + v`` holds vertex ``v`` and its neighbours.
NOTHING, LINK, REST, DONE, NEAR, APART, REACHED, FRESH, SPARE, VERTEX = np.arange(
    10, dtype=np.int64
)
_LANES = 8


@kernel
def empty_bitsets(n_vertices: int) -> Array:
    """Return the bitsets of a graph without edges."""
    n_words = _LANES * (n_vertices // (64 * _LANES) + 1)
    bits = np.zeros((VERTEX + n_vertices, n_words), np.uint64)
    for vertex in range(n_vertices):
        flip(bits, VERTEX + vertex, vertex)
    return bits


@inline_kernel
def flip(bits: Array, row: int, vertex: int) -> None:
    """Add a vertex to a row, or take it out."""
    bits[np.uint64(row), np.uint64(vertex >> 6)] ^= np.uint64(1) << np.uint64(vertex & 63)


@inline_kernel
def holds(bits: Array, row: int, vertex: int) -> bool:
    """Tell whether a row holds a vertex."""
    return bits[row, vertex >> 6] >> np.uint64(vertex & 63) & np.uint64(1) != 0


@inline_kernel
def select(bits: Array, out: int, a: int, b: int, c: int, d: int) -> int:
    """Set a row to ``a & b & ~c & ~d``, and return one of its members or -1."""
    found, word = np.int64(-1), np.int64(0)
    while True:
        used: int = _select_lanes(bits, (out, a, b, c, d), word)  # type: ignore[call-arg]
        found = word + trailing_zeros(used) if used else found
        word += _LANES
        if word == bits.shape[1]:
            break
    if found < 0:
        return found
    return 64 * found + np.int64(trailing_zeros(bits[np.uint64(out), np.uint64(found)]))


@intrinsic
def _select_lanes(typing_context: Any, bits: Any, rows: Any, word: Any) -> Any:
    """Do :func:`select` on ``_LANES`` words, and return a mask of those that are not zero.

    Rows are too short for LLVM's own vectoriser, which falls back on scalar code below 32 words.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(bits)(context, builder, arguments[0])
        lanes = ir.VectorType(ir.IntType(64), _LANES)
        out, *operands = (
            builder.bitcast(
                cgutils.get_item_pointer(context, builder, bits, array, [row, arguments[2]]),
                lanes.as_pointer(),
            )
            for row in cgutils.unpack_tuple(builder, arguments[1])
        )
        a, b, c, d = (builder.load(pointer, align=8) for pointer in operands)
        value = builder.and_(builder.and_(a, b), builder.not_(builder.or_(c, d)))
        builder.store(value, out, align=8)
        is_used = builder.icmp_unsigned("!=", value, lanes(None))
        return builder.zext(builder.bitcast(is_used, ir.IntType(_LANES)), ir.IntType(64))

    return types.int64(bits, rows, word), generate
