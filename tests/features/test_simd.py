"""The byte products, against numpy here and as far as machine code for several processors."""

import llvmlite.binding as llvm
import numpy as np
import pytest
from numba import njit

from scmfa.features.simd import add_products, byte_pairs, load, store


def _products(first, second, pairs, weights, sums):
    store(pairs, 0, byte_pairs(load(first, 0, 8), load(second, 0, 8)))
    total = load(sums, 0, 32)
    for t in range(len(pairs)):
        total = add_products(total, load(weights, 32 * t, 32), pairs[t])
    store(sums, 0, total)


@pytest.fixture(scope="module")
def products():
    return njit("void(f4[::1], f4[::1], i4[::1], i2[::1], i2[::1])")(_products)  # Uncached, so that it keeps its IR.


def test_products_of_bytes_are_exact_and_their_sums_wrap(products):
    rng = np.random.default_rng(0)
    values, weights = rng.uniform(-127, 127, (2, 8)).astype(np.float32), rng.integers(-64, 65, (8, 32, 2), np.int8)
    values[:, 0], weights[0, 0], sums = 127, 64, np.full(32, 30_000, np.int16)
    products(*values, np.empty(8, np.int32), weights.view(np.int16).ravel(), sums)
    expected = 30_000 + np.einsum("it,tki->k", np.rint(values).astype(int) + 128, weights)
    np.testing.assert_array_equal(sums, expected.astype(np.int16))


@pytest.mark.parametrize("processor", ["haswell", "znver3", "skylake-avx512"])
def test_x86_takes_them_in_one_instruction(products, processor):
    module = llvm.parse_assembly(products.inspect_llvm(products.signatures[0]))
    if not module.triple.startswith("x86"):
        pytest.skip("the kernel was not made for x86")
    assert "pmaddubsw" in llvm.Target.from_triple(module.triple).create_target_machine(processor).emit_assembly(module)
