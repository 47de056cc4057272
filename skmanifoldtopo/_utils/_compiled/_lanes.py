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

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments, kind), align=4)

    return kind(table, types.int64, count), generate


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
    """View float64 lanes as int64, which keeps the order of values that are not negative."""
    kind = Lanes(types.int64, lanes.count)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(kind))

    return kind(lanes), generate


def _type_square(typing_context: Any, lanes: Any) -> Any:
    """Return the squares, rounded; unlike a product they never fuse with a later sum."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fmul(arguments[0], arguments[0])

    return lanes(lanes), generate


load_lanes = or_interpreted(intrinsic(prefer_literal=True)(_type_load), _interpreted.load_lanes)
store_lanes = or_interpreted(intrinsic(_type_store), _interpreted.store_lanes)
fill_lanes = or_interpreted(intrinsic(prefer_literal=True)(_type_fill), _interpreted.fill_lanes)
lane_bits = or_interpreted(intrinsic(_type_bits), _interpreted.lane_bits)
lane_squares = or_interpreted(intrinsic(_type_square), np.square)


def aligned_zeros(n_rows: int, n_lanes: int) -> Array:
    """Return zeros that start on a cache line; vectors that straddle two load at half speed."""
    flat = np.zeros(n_rows * n_lanes + 8)
    start = -flat.ctypes.data % 64 // 8
    return flat[start : start + n_rows * n_lanes].reshape(n_rows, n_lanes)


def _spread(builder: Any, value: Any, vector: Any) -> Any:
    lane_number = ir.IntType(32)
    first = builder.insert_element(vector(ir.Undefined), value, lane_number(0))
    return builder.shuffle_vector(first, first, ir.VectorType(lane_number, vector.count)(None))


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
