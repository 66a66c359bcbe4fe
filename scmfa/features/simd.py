"""Short float32 vectors for numba kernels, which keep a whole histogram or a row of a product in registers.

A vector is LLVM's ``<lanes x float>``, which LLVM maps onto whatever the processor has. It supports ``+``, ``-`` and
``*``, with another vector or with a scalar on the right, and a product fuses with the sum that follows it. Offsets
count elements from the start of a C-contiguous array and are not checked: the caller sizes the arrays.

Integer arrays load as integer vectors, which only `store` and the functions of `simd_bytes` take.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from scmfa.features.jit import jit

# Kernels allocate nothing, so they do without reference counts, which would otherwise be updated in inner loops.
kernel = jit(error_model="numpy", fastmath={"contract", "nsz", "arcp"}, _nrt=False, no_cfunc_wrapper=True)

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)


class Vector(types.Type):
    def __init__(self, lanes: int, dtype: Any = types.float32) -> None:
        super().__init__(name=f"{dtype}x{lanes}")
        self.lanes, self.dtype = lanes, dtype


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager[vector.dtype].get_value_type(), vector.lanes))


def pick(builder: Any, vector: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT, len(lanes)), list(lanes)))


def repeat(builder: Any, scalar: Any, lanes: int) -> Any:
    return pick(builder, builder.insert_element(ir.VectorType(scalar.type, 1)(None), scalar, _INT(0)), [0] * lanes)


def _broadcast(context: Any, builder: Any, value: Any, kind: Any, lanes: int) -> Any:
    if isinstance(kind, Vector):
        return value
    return repeat(builder, context.cast(builder, value, kind, types.float32), lanes)


def _operands(context: Any, builder: Any, signature: Any, values: Any) -> tuple[Any, Any]:
    return values[0], _broadcast(context, builder, values[1], signature.args[1], signature.args[0].lanes)


def _address(context: Any, builder: Any, signature: Any, values: Any, vector: Vector) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), context.get_value_type(vector).as_pointer())


def _add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b, flags=["contract"])


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _define_operator(symbol: Any, instruction: str) -> None:
    type_callable(symbol)(lambda _: lambda a, b: a if isinstance(a, Vector) else None)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*_operands(context, builder, signature, values), flags=["contract"])

    for right in (Vector, types.Number):
        lower_builtin(symbol, Vector, right)(generate)


_define_operator(operator.add, "fadd")
_define_operator(operator.iadd, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """``array.flat[offset : offset + lanes]``, where ``lanes`` is a constant."""
    vector = Vector(lanes.literal_value, array.dtype)
    return vector(array, types.intp, lanes), lambda c, b, s, v: b.load(_address(c, b, s, v, vector), align=1)


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """``array.flat[offset : offset + lanes] = vector``."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, vector), align=1)

    return types.void(array, types.intp, vector), generate


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start to bring ``array.flat[offset]`` into the cache. The offset may lie outside the array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, values, Vector(1)), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])  # To read, as data, from the nearest cache.

    return types.void(array, types.intp), generate


@intrinsic(prefer_literal=True)
def zeros(_: Any, lanes: Any) -> Any:
    """A vector of zeros, where ``lanes`` is a constant."""
    vector = Vector(lanes.literal_value)
    return vector(lanes), lambda context, *_: context.get_value_type(vector)(None)


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    """The larger of two values, lane by lane."""
    return a(a, b), lambda c, builder, s, v: _larger(builder, *_operands(c, builder, s, v))


@intrinsic
def minimum(_: Any, a: Any, b: Any) -> Any:
    """The smaller of two values, lane by lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right = _operands(context, builder, signature, values)
        return builder.select(builder.fcmp_ordered("<", left, right), left, right)

    return a(a, b), generate


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = ir.FunctionType(vectors[0].type, [vector.type for vector in vectors])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{vectors[0].type.count}f32")
    return builder.call(function, vectors)


@intrinsic
def sqrt(_: Any, vector: Any) -> Any:
    """The square root of each lane."""
    return vector(vector), lambda context, builder, signature, values: _call(builder, "sqrt", *values)


@intrinsic
def signed_sqrt(_: Any, vector: Any) -> Any:
    """The square root of each lane's size, with its sign."""
    return vector(vector), lambda c, b, s, v: _call(b, "copysign", _call(b, "sqrt", _call(b, "fabs", *v)), *v)


def _reduction(vector: Vector, combine: Callable[[Any, Any, Any], Any]) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value, lanes = values[0], vector.lanes
        while lanes > 1:
            low, high = range(lanes // 2), range(lanes // 2, lanes)
            value, lanes = combine(builder, pick(builder, value, low), pick(builder, value, high)), lanes // 2
        return builder.extract_element(value, _INT(0))

    return types.float32(vector), generate


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes, whose number is a power of two."""
    return _reduction(vector, _add)


@intrinsic
def peak(_: Any, vector: Any) -> Any:
    """The largest of the lanes, whose number is a power of two."""
    return _reduction(vector, _larger)


@intrinsic
def at_least(_: Any, vector: Any, bound: Any) -> Any:
    """An integer whose bit i says whether lane i reaches the bound, or is NaN. There are at most 64 lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        flags = builder.fcmp_unordered(">=", *_operands(context, builder, signature, values))
        return builder.zext(builder.bitcast(flags, ir.IntType(vector.lanes)), ir.IntType(64))

    return types.int64(vector, bound), generate


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit of an integer that is not zero."""
    return bits(bits), lambda context, builder, signature, values: builder.cttz(values[0], cgutils.true_bit)


@intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    """How many bits of an integer are set."""
    return bits(bits), lambda context, builder, signature, values: builder.ctpop(values[0])


@intrinsic
def weighted_rows(_: Any, table: Any, choices: Any, weights: Any, offset: Any) -> Any:
    """``table[choices.flat[i]] * weights.flat[i]`` for four i from ``offset``, joined. A row has 8 floats."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rows, *lists = (context.make_array(signature.args[i])(context, builder, values[i]).data for i in range(3))
        rows, parts = builder.bitcast(rows, ir.VectorType(_FLOAT, 8).as_pointer()), []
        for i in range(4):
            choice, weight = (builder.load(builder.gep(builder.gep(each, [values[3]]), [_INT(i)])) for each in lists)
            row = builder.load(builder.gep(rows, [builder.zext(choice, _INT)]), align=1)
            parts.append(builder.fmul(row, repeat(builder, weight, 8)))
        while len(parts) > 1:
            lanes = ir.VectorType(_INT, count := 2 * parts[0].type.count)(list(range(count)))
            parts = [builder.shuffle_vector(*parts[i : i + 2], lanes) for i in range(0, len(parts), 2)]
        return parts[0]

    return Vector(32)(table, choices, weights, types.intp), generate


@intrinsic
def no_unrolling(_: Any) -> Any:
    """Keep the calling kernel's loops as written. Unrolling loops of a few steps slows them, and their compilation."""
    return types.void(), lambda context, builder, *_: builder.function.attributes.add("optsize")
