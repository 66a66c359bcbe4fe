"""Products of tokens with a weight matrix, in float32 or in 8-bit integers."""

import math

import numpy as np

from scmfa.networks.graph import FLOAT, Graph

_BLOCK = 32
_SIGNS = 0x9E3779B9  # any irregular bits: they keep channels that share a sign from adding up in one output


def product(graph: Graph, x: str, weight: np.ndarray, arithmetic: str) -> str:
    """Add `x @ weight` to the graph, for tokens (batch, n, d) and a matrix (d, e).

    `arithmetic` is "float32", "int8", or "simulated-int8", which rounds in the same way but multiplies floats, for a
    device that has no such integer product.

    A few channels of a transformer are so large that 8 bits would round the others away. So blocks of channels are
    first rotated, which spreads those outliers, and the weights are rotated to match (Ashkboos et al., "QuaRot",
    2024). Each token has its own step, so there is nothing to calibrate, and no token depends on its batch.
    """
    if arithmetic == "float32":
        return graph("MatMul", x, weight)
    rotation = _rotation(math.gcd(len(weight), _BLOCK))
    x = graph("Reshape", graph("MatMul", graph("Reshape", x, [-1, len(rotation)]), rotation), graph("Shape", x))
    weight = (rotation.T @ weight.reshape(-1, len(rotation), weight.shape[1])).reshape(weight.shape)
    codes, weight_steps = quantise(weight)
    largest = graph("Max", graph("ReduceMax", x, [-1]), graph("Neg", graph("ReduceMin", x, [-1])), 1e-20)
    steps = graph("Div", largest, 127.0)
    x = graph("Mul", x, graph("Reciprocal", steps))
    if arithmetic == "int8":
        zero = np.uint8(128)
        y = graph("MatMulIntegerToFloat", graph("QuantizeLinear", x, 1.0, zero), codes, 1.0, weight_steps, zero)
    else:
        y = graph("Mul", graph("MatMul", graph("Round", x), graph("Cast", codes, to=FLOAT)), weight_steps)
    return graph("Mul", y, steps)


def quantise(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """int8 codes (d, e) and a step for each column, with `codes * steps` close to `weight`.

    An x86 processor without VNNI adds the products of rows 2i and 2i + 1 in 16 bits, with saturation. Inputs reach
    255, so the step keeps each such pair's sum within 128. That costs half a bit, where 7-bit weights would cost one.
    """
    pairs = weight[:-1:2] + weight[1::2]
    largest = np.maximum(np.abs(weight).max(axis=0), np.abs(pairs).max(axis=0))
    steps = np.maximum(largest / 127, 1e-20).astype(np.float32)
    return np.rint(weight / steps).astype(np.int8), steps


def _rotation(size: int) -> np.ndarray:
    """An orthogonal Hadamard matrix. `size` is a power of two."""
    index = np.arange(size)
    flips = np.bitwise_count(index[:, None] & index) + (_SIGNS >> index[:, None])
    return ((1 - 2 * (flips % 2)) / np.sqrt(size)).astype(np.float32)
