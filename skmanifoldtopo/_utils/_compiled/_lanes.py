"""SIMD vectors as values in kernels.

numba leaves short loops scalar, and LLVM cannot prove that two rows do not overlap, so the hottest
loops spell their vectors out. ``+``, ``-``, ``*``, ``&``, ``|``, ``min`` and ``max`` work lane by
lane, and spread a scalar on the right over all lanes. ``<`` gives an integer with a bit for each
lane. LLVM splits the vectors into whatever registers the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from .._typing import Array
from . import _interpreted
from ._interpreted import or_interpreted

_BYTES = ir.IntType(8).as_pointer()


class Lanes(types.Type):
    """The numba type of ``count`` numbers of type ``dtype``."""

    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        lane = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(lane, kind.count))


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any, kind: Lanes) -> Any:
    table = context.make_array(signature.args[0])(context, builder, arguments[0])
    vector = context.get_value_type(kind)
    if context.enable_boundscheck:
        n_vectors = builder.sdiv(table.nitems, table.nitems.type(kind.count))
        cgutils.do_boundscheck(context, builder, arguments[1], n_vectors)
    return builder.gep(builder.bitcast(table.data, vector.as_pointer()), [arguments[1]])


def _type_load(typing_context: Any, table: Any, row: Any, count: Any) -> Any:
    """Return a row of a contiguous table whose width is the constant ``count``."""
    kind = Lanes(table.dtype, count.literal_value)
    return kind(table, types.int64, count), _load


def _type_line(typing_context: Any, table: Any, row: Any) -> Any:
    """Return a row of a contiguous table that is one cache line wide: 8 float64 or 16 float32."""
    return Lanes(table.dtype, 512 // table.dtype.bitwidth)(table, types.int64), _load


def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    pointer = _pointer(context, builder, signature, arguments, signature.return_type)
    return builder.load(pointer, align=4)


def _type_zero_line(typing_context: Any, table: Any) -> Any:
    """Return zeros that are like a line of the table."""
    kind = Lanes(table.dtype, 512 // table.dtype.bitwidth)
    return kind(table), lambda context, *_: context.get_value_type(kind)(None)


def _type_store(typing_context: Any, table: Any, row: Any, lanes: Any) -> Any:
    """Overwrite a row of a contiguous table that is as wide as the lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _pointer(context, builder, signature, arguments, lanes), 4)

    return types.none(table, types.int64, lanes), generate


def _type_fill(typing_context: Any, value: Any, count: Any) -> Any:
    """Return a value in each of a constant number of lanes."""
    kind = Lanes(types.unliteral(value), count.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _spread(builder, arguments[0], context.get_value_type(kind))

    return kind(kind.dtype, count), generate


def _type_bits(typing_context: Any, lanes: Any) -> Any:
    """View lanes as integers, which keeps the order of values that are not negative."""
    kind = Lanes(types.Integer.from_bitwidth(lanes.dtype.bitwidth), lanes.count)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(kind))

    return kind(lanes), generate


def _type_square(typing_context: Any, lanes: Any) -> Any:
    """Return the squares, rounded; unlike a product they never fuse with a later sum."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fmul(arguments[0], arguments[0])

    return lanes(lanes), generate


def _type_fold(typing_context: Any, left: Any, right: Any) -> Any:
    """Return the sums of adjacent lanes, those of ``left`` and then those of ``right``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        add = builder.add if isinstance(left.dtype, types.Integer) else builder.fadd
        return add(*(_pick(builder, arguments, range(i, 2 * left.count, 2)) for i in (0, 1)))

    return left(left, right), generate


def _type_shift(typing_context: Any, left: Any, right: Any) -> Any:
    """Return the last lane of ``left``, and then those of ``right`` but its last."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _pick(builder, arguments, range(left.count - 1, 2 * left.count - 1))

    return left(left, right), generate


def _type_gaps(typing_context: Any, total: Any, left: Any, right: Any) -> Any:
    """Add the squared differences to ``total``; an int32 of either side holds two int16."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if isinstance(total.dtype, types.Float):
            gaps = builder.fsub(*arguments[1:])
            return builder.fadd(arguments[0], builder.fmul(gaps, gaps, flags=_FUSED), flags=_FUSED)
        short, wide = (ir.VectorType(ir.IntType(bits), 2 * total.count) for bits in (16, 32))
        gaps = builder.sub(*(builder.bitcast(side, short) for side in arguments[1:]))
        squares = [builder.mul(*[builder.sext(gaps, wide)] * 2)] * 2
        halves = (_pick(builder, squares, range(i, wide.count, 2)) for i in (0, 1))
        return builder.add(arguments[0], builder.add(*halves))

    return total(total, left, right), generate


def _type_prefetch(typing_context: Any, table: Any, row: Any) -> Any:
    """Start to load a row of a contiguous table into the cache, without waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array, word = context.make_array(table)(context, builder, arguments[0]), ir.IntType(32)
        size, data = builder.extract_value(array.strides, 0), builder.bitcast(array.data, _BYTES)
        start = builder.mul(arguments[1], size)
        kind = ir.FunctionType(ir.VoidType(), [_BYTES, word, word, word])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [_BYTES], kind)
        with cgutils.for_range_slice(builder, start, builder.add(start, size), size.type(64)) as at:
            builder.call(hint, [builder.gep(data, [at[0]]), word(0), word(3), word(1)])

    return types.none(table, types.int64), generate


prefetch = or_interpreted(intrinsic(_type_prefetch), lambda table, row: None)
add_squared_gaps = or_interpreted(intrinsic(_type_gaps), _interpreted.add_squared_gaps)
load_lanes = or_interpreted(intrinsic(prefer_literal=True)(_type_load), _interpreted.load_lanes)
load_line = or_interpreted(intrinsic(_type_line), _interpreted.load_line)
zero_line = or_interpreted(intrinsic(_type_zero_line), _interpreted.zero_line)
store_lanes = or_interpreted(intrinsic(_type_store), _interpreted.store_lanes)
fill_lanes = or_interpreted(intrinsic(prefer_literal=True)(_type_fill), _interpreted.fill_lanes)
lane_bits = or_interpreted(intrinsic(_type_bits), _interpreted.lane_bits)
lane_squares = or_interpreted(intrinsic(_type_square), np.square)
shift_lanes = or_interpreted(intrinsic(_type_shift), _interpreted.shift_lanes)
fold_lanes = or_interpreted(intrinsic(_type_fold), _interpreted.fold_lanes)


def aligned_zeros(n_rows: int, n_lanes: int, dtype: Any = float) -> Array:
    """Return zeros that start on a cache line; vectors that straddle two load at half speed."""
    flat = np.zeros(n_rows * n_lanes + 16, dtype)
    start = -flat.ctypes.data % 64 // flat.itemsize
    return flat[start : start + n_rows * n_lanes].reshape(n_rows, n_lanes)


def _spread(builder: Any, value: Any, vector: Any) -> Any:
    lane_number = ir.IntType(32)
    first = builder.insert_element(vector(ir.Undefined), value, lane_number(0))
    return builder.shuffle_vector(first, first, ir.VectorType(lane_number, vector.count)(None))


def _pick(builder: Any, vectors: Any, lanes: range) -> Any:
    return builder.shuffle_vector(*vectors, ir.VectorType(ir.IntType(32), len(lanes))(list(lanes)))


def _is_less(builder: Any, left: Any, right: Any) -> Any:
    is_integer = isinstance(left.type.element, ir.IntType)
    return (builder.icmp_signed if is_integer else builder.fcmp_ordered)("<", left, right)


def _mask_of_less(builder: Any, left: Any, right: Any) -> Any:
    mask = builder.bitcast(_is_less(builder, left, right), ir.IntType(left.type.count))
    return builder.zext(mask, ir.IntType(64))


def _define(function: Any, emit: Callable[[Any, Any, Any], Any], result: Any = None) -> None:
    """Teach numba a function of two arguments, whose result is like the first by default."""

    def typer(left: Any, right: Any) -> Any:
        return (result or left) if isinstance(left, Lanes) else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (left, right), (kind, given) = arguments, signature.args
        if given != kind:
            right = _spread(builder, context.cast(builder, right, given, kind.dtype), left.type)
        return emit(builder, left, right)

    type_callable(function)(lambda typing_context: typer)
    lower_builtin(function, Lanes, types.Any)(generate)


_FUSED = ("contract",)
_define(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=_FUSED))
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=_FUSED))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=_FUSED))
_define(operator.and_, lambda builder, a, b: builder.and_(a, b))
_define(operator.or_, lambda builder, a, b: builder.or_(a, b))
_define(min, lambda builder, a, b: builder.select(_is_less(builder, a, b), a, b))
_define(max, lambda builder, a, b: builder.select(_is_less(builder, b, a), a, b))
_define(operator.lt, _mask_of_less, types.uint64)
