"""Dot products of bytes for numba kernels, beside the vectors of `simd`. They are the same on every processor."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from scmfa.features.simd import Vector, pick, repeat

_FLOAT, _SHORT, _INT = ir.FloatType(), ir.IntType(16), ir.IntType(32)


@intrinsic
def floats(_: Any, vector: Any) -> Any:
    """Signed integers as float32."""
    return Vector(vector.lanes)(vector), lambda c, b, s, v: b.sitofp(v[0], ir.VectorType(_FLOAT, vector.lanes))


@intrinsic
def byte_pairs(_: Any, first: Any, second: Any) -> Any:
    """Two vectors from -127 to 127, rounded and raised by 128, as the bytes first, second, first, second of int32."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def each(number: Any) -> Any:
            return repeat(builder, number, first.lanes)

        # Adding 2^23 leaves a float's rounded value in its lowest bits, and is defined for NaN, as a conversion is not.
        kind = ir.VectorType(_INT, first.lanes)
        low, high = (
            builder.bitcast(builder.fadd(value, each(_FLOAT(2**23 + 128)), flags=["contract"]), kind)
            for value in values
        )
        pair = builder.and_(builder.or_(low, builder.shl(high, each(_INT(8)))), each(_INT(0xFFFF)))
        return builder.or_(pair, builder.shl(pair, each(_INT(16))))

    return Vector(first.lanes, types.int32)(first, second), generate


def _short_products(builder: Any, unsigned: Any, signed: Any) -> Any:
    """In 16 bits throughout, which is two multiply-adds on Arm."""
    eight = repeat(builder, _SHORT(8), signed.type.count)
    low = builder.mul(
        builder.lshr(builder.shl(unsigned, eight), eight), builder.ashr(builder.shl(signed, eight), eight)
    )
    return builder.add(low, builder.mul(builder.lshr(unsigned, eight), builder.ashr(signed, eight)))


def _clamped_products(builder: Any, unsigned: Any, signed: Any) -> Any:
    """In 32 bits, with a clamp that changes no value. LLVM knows this form as one x86 instruction, pmaddubsw."""
    lanes = signed.type.count
    wide = ir.VectorType(_INT, lanes)
    a, b = (builder.bitcast(each, ir.VectorType(ir.IntType(8), 2 * lanes)) for each in (unsigned, signed))
    halves = [(pick(builder, a, range(i, 2 * lanes, 2)), pick(builder, b, range(i, 2 * lanes, 2))) for i in (0, 1)]
    dot = builder.add(*(builder.mul(builder.zext(a, wide), builder.sext(b, wide)) for a, b in halves))
    for symbol, limit in ((">", -(2**15)), ("<", 2**15 - 1)):
        bound = repeat(builder, _INT(limit), lanes)
        dot = builder.select(builder.icmp_signed(symbol, dot, bound), dot, bound)
    return builder.trunc(dot, signed.type)


@intrinsic
def add_products(_: Any, sums: Any, weights: Any, pair: Any) -> Any:
    """``sums`` plus, in each int16 lane, the dot product of two signed bytes of ``weights`` with one of `byte_pairs`.

    Each dot product must fit in int16. The sums wrap around, so only the last of them must.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        products = _clamped_products if builder.module.triple.startswith("x86") else _short_products
        pairs = builder.bitcast(repeat(builder, values[2], sums.lanes // 2), values[0].type)
        return builder.add(values[0], products(builder, pairs, values[1]))

    return sums(sums, weights, types.int32), generate
