"""Bit masks and locks in kernels, and rows of bits combined 512 at a time."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic

from . import _interpreted
from ._interpreted import WORDS, or_interpreted


def _type_select(typing_context: Any, bits: Any, rows: Any, word: Any) -> Any:
    """Set ``WORDS`` words of a row to ``a & b & ~c & ~d``; return a mask of those not zero.

    Rows are too short for LLVM's own vectoriser, which falls back on scalar code below 32 words.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(bits)(context, builder, arguments[0])
        lanes = ir.VectorType(ir.IntType(64), WORDS)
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
        return builder.zext(builder.bitcast(is_used, ir.IntType(WORDS)), ir.IntType(64))

    return types.int64(bits, rows, word), generate


def _type_exchange(typing_context: Any, flags: Any, position: Any, value: Any) -> Any:
    """Set an entry and return what it held, in one step that no other thread can split."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(flags)(context, builder, arguments[0])
        entry = cgutils.get_item_pointer(
            context, builder, flags, array, [arguments[1]], boundscheck=context.enable_boundscheck
        )
        return builder.atomic_rmw("xchg", entry, arguments[2], "acq_rel")

    return flags.dtype(flags, types.int64, flags.dtype), generate


exchange = or_interpreted(intrinsic(_type_exchange), _interpreted.exchange)
select_words = or_interpreted(intrinsic(_type_select), _interpreted.select_words)
trailing_zeros = or_interpreted(numbers.trailing_zeros, _interpreted.trailing_zeros)
