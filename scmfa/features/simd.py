"""Short float32 vectors for numba kernels, which keep a whole histogram or a row of a product in registers.

A vector is LLVM's ``<lanes x float>``, which LLVM maps onto whatever the processor has. It supports ``+``, ``-`` and
``*``, with another vector or with a scalar on the right, and a product fuses with the sum that follows it. Offsets
count floats from the start of a C-contiguous array and are not checked: the caller sizes the arrays.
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
kernel = jit(error_model="numpy", fastmath={"contract", "nsz", "arcp"}, _nrt=False)

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)


class _Vector(types.Type):
    def __init__(self, lanes: int) -> None:
        super().__init__(name=f"float32x{lanes}")
        self.lanes = lanes


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(_FLOAT, vector.lanes))


def _pick(builder: Any, vector: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT, len(lanes)), list(lanes)))


def _broadcast(context: Any, builder: Any, value: Any, kind: Any, lanes: int) -> Any:
    if isinstance(kind, _Vector):
        return value
    scalar = context.cast(builder, value, kind, types.float32)
    return _pick(builder, builder.insert_element(ir.VectorType(_FLOAT, 1)(None), scalar, _INT(0)), [0] * lanes)


def _operands(context: Any, builder: Any, signature: Any, values: Any) -> tuple[Any, Any]:
    return values[0], _broadcast(context, builder, values[1], signature.args[1], signature.args[0].lanes)


def _address(context: Any, builder: Any, signature: Any, values: Any, vector: _Vector) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), context.get_value_type(vector).as_pointer())


def _add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b, flags=["contract"])


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _define_operator(symbol: Any, instruction: str) -> None:
    type_callable(symbol)(lambda _: lambda a, b: a if isinstance(a, _Vector) else None)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*_operands(context, builder, signature, values), flags=["contract"])

    for right in (_Vector, types.Number):
        lower_builtin(symbol, _Vector, right)(generate)


_define_operator(operator.add, "fadd")
_define_operator(operator.iadd, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """``array.flat[offset : offset + lanes]``, where ``lanes`` is a constant."""
    vector = _Vector(lanes.literal_value)
    return vector(array, types.intp, lanes), lambda c, b, s, v: b.load(_address(c, b, s, v, vector), align=4)


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """``array.flat[offset : offset + lanes] = vector``."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, vector), align=4)

    return types.void(array, types.intp, vector), generate


@intrinsic(prefer_literal=True)
def zeros(_: Any, lanes: Any) -> Any:
    """A vector of zeros, where ``lanes`` is a constant."""
    vector = _Vector(lanes.literal_value)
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


@intrinsic
def sqrt(_: Any, vector: Any) -> Any:
    """The square root of each lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(values[0].type, [values[0].type])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{vector.lanes}f32"), values
        )

    return vector(vector), generate


def _reduction(vector: _Vector, combine: Callable[[Any, Any, Any], Any]) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value, lanes = values[0], vector.lanes
        while lanes > 1:
            low, high = range(lanes // 2), range(lanes // 2, lanes)
            value, lanes = combine(builder, _pick(builder, value, low), _pick(builder, value, high)), lanes // 2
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
    """An integer whose bit i says whether lane i reaches the bound. There are at most 64 lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        flags = builder.fcmp_ordered(">=", *_operands(context, builder, signature, values))
        return builder.zext(builder.bitcast(flags, ir.IntType(vector.lanes)), ir.IntType(64))

    return types.int64(vector, bound), generate


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit of an integer that is not zero."""
    return bits(bits), lambda context, builder, signature, values: builder.cttz(values[0], cgutils.true_bit)
