"""Short vectors for kernels, in float32 or float64.

Rows are a few dozen labels wide, too short for LLVM's loop vectoriser to pay off. So rows are
padded to a multiple of LANES and handled as LLVM vectors, which map to the host's registers.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from .compile import element_address, intrinsic

LANES = 8
_CACHE_LINE = 64  # bytes
_INT32 = ir.IntType(32)
_FUSE = ["contract"]


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(name=f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _constant(kind: Any, value: float) -> Any:
    return ir.Constant(kind, [value] * kind.count)


def _as_vector(context: Any, builder: Any, value: Any, given: Any, vector: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    blank = ir.Constant(context.get_value_type(vector), ir.Undefined)
    first = builder.insert_element(
        blank, context.cast(builder, value, given, vector.dtype), _INT32(0)
    )
    return builder.shuffle_vector(first, blank, _constant(ir.VectorType(_INT32, vector.lanes), 0))


def _address(context: Any, builder: Any, signature: Any, args: Any, vector: Vector) -> Any:
    places = [(args[n], signature.args[n]) for n in (1, 2)]
    cell = element_address(context, builder, signature.args[0], args[0], places)
    return builder.bitcast(cell, context.get_value_type(vector).as_pointer())


def loader(lanes: int) -> Any:
    """load(matrix, row, column): `lanes` values of a C-contiguous matrix."""

    @intrinsic
    def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
        vector = Vector(matrix.dtype, lanes)

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            address = _address(context, builder, signature, args, vector)
            return builder.load(address, align=4, typ=context.get_value_type(vector))

        return (vector(matrix, row, column), emit) if matrix.layout == "C" else None

    return load


load = loader(LANES)


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    """Write a vector, or LANES copies of a number."""
    vector = value if isinstance(value, Vector) else Vector(matrix.dtype, LANES)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args, vector)
        builder.store(_as_vector(context, builder, args[3], value, vector), address, align=4)

    fits = matrix.layout == "C" and vector.dtype == matrix.dtype
    return (types.none(matrix, row, column, value), emit) if fits else None


def _row_address(context: Any, builder: Any, signature: Any, args: Any, n: int) -> Any:
    """As an integer, the address of the row whose number is argument n."""
    field = context.data_model_manager[signature.args[0]].get_field_position
    data = builder.ptrtoint(builder.extract_value(args[0], field("data")), cgutils.intp_t)
    row = context.cast(builder, args[n], signature.args[n], types.intp)
    return builder.add(
        data, builder.mul(row, builder.extract_value(args[0], [field("strides"), 0]))
    )


def _request(builder: Any, address: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    read, keep, data = _INT32(0), _INT32(3), _INT32(1)
    builder.call(hint, [builder.inttoptr(address, cgutils.voidptr_t), read, keep, data])


@intrinsic
def prefetch(_: Any, array: Any, row: Any) -> Any:
    """Start loading the first cache line of array[row]. It is harmless at any address."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        _request(builder, _row_address(context, builder, signature, args, 1))

    return types.none(array, row), emit


@intrinsic
def prefetch_rows(_: Any, array: Any, first: Any, end: Any) -> Any:
    """Start loading all of array[first:end]."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        begin, stop = (_row_address(context, builder, signature, args, n) for n in (1, 2))
        begin = builder.and_(begin, begin.type(-_CACHE_LINE))
        with cgutils.for_range_slice(builder, begin, stop, begin.type(_CACHE_LINE)) as (line, _):
            _request(builder, line)

    return types.none(array, first, end), emit


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    """Lane by lane, of a vector and a vector or number."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _larger(builder, args[0], _as_vector(context, builder, args[1], right, left))

    return left(left, right), emit


def _define_operator(symbol: Any, instruction: str) -> None:
    """An operation on a vector and a vector or number."""

    @type_callable(symbol)
    def result_type(_: Any) -> Any:
        return lambda left, right: left if isinstance(left, Vector) else None

    @lower_builtin(symbol, Vector, Vector)
    @lower_builtin(symbol, Vector, types.Number)
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left, right = signature.args
        operand = _as_vector(context, builder, args[1], right, left)
        return getattr(builder, instruction)(args[0], operand, flags=_FUSE)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


@intrinsic
def shifted(_: Any, before: Any, vector: Any) -> Any:
    """The last lane of `before`, then all but the last of `vector`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = list(range(LANES - 1, 2 * LANES - 1))
        return builder.shuffle_vector(*args, ir.Constant(ir.VectorType(_INT32, LANES), lanes))

    return vector(before, vector), emit


def _reduction(operation: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def reduce(_: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            value = args[0]
            for distance in (4, 2, 1):
                partner = [lane ^ distance for lane in range(LANES)]
                order = ir.Constant(ir.VectorType(_INT32, LANES), partner)
                value = operation(builder, value, builder.shuffle_vector(value, value, order))
            return builder.extract_element(value, _INT32(0))

        return vector.dtype(vector), emit

    return reduce


total = _reduction(lambda builder, a, b: builder.fadd(a, b))
largest = _reduction(_larger)


@intrinsic
def at_least(_: Any, vector: Any, limit: Any) -> Any:
    """An integer whose bit n says whether lane n is at least `limit`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        limits = _as_vector(context, builder, args[1], limit, vector)
        bits = builder.bitcast(builder.fcmp_ordered(">=", args[0], limits), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(vector, limit), emit


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return types.int64(types.int64), emit


def _exp_float32(builder: Any, x: Any) -> Any:
    """exp(x) = 2^n exp(r) with x = n ln 2 + r, for -87 < x < 87; relative error under 1e-5."""
    floats, integers = x.type, ir.VectorType(_INT32, LANES)

    def times_plus(a: Any, b: Any, c: Any) -> Any:
        return builder.fadd(builder.fmul(a, b, flags=_FUSE), c, flags=_FUSE)

    rounder = _constant(floats, 1.5 * 2**23)  # adding it leaves n in the low bits
    rounded = times_plus(x, _constant(floats, 1 / math.log(2)), rounder)
    r = times_plus(builder.fsub(rounded, rounder), _constant(floats, -math.log(2)), x)
    series = _constant(floats, 1 / 120)
    for coefficient in (1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = times_plus(series, r, _constant(floats, coefficient))
    exponent = builder.shl(builder.bitcast(rounded, integers), _constant(integers, 23))
    return builder.bitcast(builder.add(builder.bitcast(series, integers), exponent), floats)


@intrinsic
def floored_exp(_: Any, vector: Any) -> Any:
    """exp(x), with x raised to a floor at which products of three terms do not underflow."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = args[0].type
        if vector.dtype == types.float32:
            return _exp_float32(builder, _larger(builder, args[0], _constant(kind, -28.0)))
        exp = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(kind, [kind]), f"llvm.exp.v{LANES}f64"
        )
        return builder.call(exp, [_larger(builder, args[0], _constant(kind, -230.0))])

    return vector(vector), emit
