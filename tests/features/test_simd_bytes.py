"""The byte products: both of their forms against numpy, and the instructions that they become."""

import llvmlite.binding as llvm
import numpy as np
import pytest
from numba import njit

from scmfa.features import simd_bytes
from scmfa.features.simd import load, store
from scmfa.features.simd_bytes import add_products, byte_pairs

FORMS = {"x86": simd_bytes._clamped_products, "arm": simd_bytes._short_products}


def _products(first, second, pairs, weights, sums):
    store(pairs, 0, byte_pairs(load(first, 0, 8), load(second, 0, 8)))
    total = load(sums, 0, 32)
    for t in range(len(pairs)):
        total = add_products(total, load(weights, 32 * t, 32), pairs[t])
    store(sums, 0, total)


@pytest.fixture(scope="module", params=FORMS)
def compiled(request):
    """The name of a form, and a kernel that uses it whatever this machine is."""
    with pytest.MonkeyPatch.context() as patch:
        for form in FORMS.values():
            patch.setattr(simd_bytes, form.__name__, FORMS[request.param])
        return request.param, njit("void(f4[::1], f4[::1], i4[::1], i2[::1], i2[::1])", _nrt=False)(_products)


def test_products_of_bytes_are_exact_and_their_sums_wrap(compiled):
    rng = np.random.default_rng(0)
    values, weights = rng.uniform(-127, 127, (2, 8)).astype(np.float32), rng.integers(-64, 65, (8, 32, 2), np.int8)
    values[:, 0], weights[0, 0], sums = 127, 64, np.full(32, 30_000, np.int16)
    compiled[1](*values, np.empty(8, np.int32), weights.view(np.int16).ravel(), sums)
    expected = 30_000 + np.einsum("it,tki->k", np.rint(values).astype(int) + 128, weights)
    np.testing.assert_array_equal(sums, expected.astype(np.int16))


def test_each_form_becomes_its_processors_instruction(compiled):
    name, kernel = compiled
    triple, processors, instruction = {
        "x86": ("x86_64-unknown-linux-gnu", ["haswell", "skylake-avx512"], "vpmaddubsw"),
        "arm": ("arm64-apple-macosx", ["apple-m1"], "mla.8h"),
    }[name]
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    try:
        target = llvm.Target.from_triple(triple)
    except RuntimeError:
        pytest.skip(f"this LLVM cannot compile for {triple}")
    for processor in processors:
        machine = target.create_target_machine(processor)
        module = llvm.parse_assembly(kernel.inspect_llvm(kernel.signatures[0]))
        module.triple, module.data_layout = triple, str(machine.target_data)
        assert instruction in machine.emit_assembly(module)
