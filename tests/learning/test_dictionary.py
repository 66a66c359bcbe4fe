import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Lasso

from scmfa.encoders.fusion import unit_rows
from scmfa.errors import UserError
from scmfa.learning.dictionary import class_atoms, discriminative_coupling, learn_dictionary
from scmfa.learning.graphs import intrinsic_graph, penalty_graph
from scmfa.learning.lasso import coupled_lasso, lasso
from scmfa.learning.settings import Settings

GROUPS = np.arange(24)
seeds = st.integers(0, 1000)


def problem(seed, atoms=9):
    rng = np.random.default_rng(seed)
    y = np.arange(24) % 3
    return unit_rows(rng.normal(size=(3, 6))[y] + rng.normal(size=(24, 6))), y, unit_rows(rng.normal(size=(atoms, 6)))


def scatter(graph, codes):
    """The trace of H_w or H_b, with each edge once."""
    return sum(((codes[i] - codes[j]) ** 2).sum() for i, j in zip(*graph.nonzero(), strict=True) if i < j)


@given(seeds, st.sampled_from([3, 9]), st.floats(0.05, 1))
def test_lasso_agrees_with_scikit_learn(seed, count, sparsity):
    samples, _, atoms = problem(seed, count)
    oracle = Lasso(sparsity / (2 * 6), fit_intercept=False, tol=1e-12, max_iter=100_000).fit(atoms.T, samples.T)
    np.testing.assert_allclose(lasso(samples, atoms, sparsity, tolerance=1e-10), oracle.coef_, atol=1e-4)


@pytest.fixture(scope="module")
def spams():
    return pytest.importorskip("spams")


@given(seeds, st.sampled_from([1, 3, 9]), st.floats(0.05, 3), st.sampled_from([np.float32, np.float64]))
def test_lasso_agrees_with_spams(spams, seed, count, sparsity, dtype):
    samples, _, atoms = problem(seed, count)
    samples, atoms = samples.astype(dtype), (atoms * np.linspace(0.5, 1, count)[:, None]).astype(dtype)
    oracle = lasso(samples, atoms, sparsity, engine="reference")
    np.testing.assert_allclose(lasso(samples, atoms, sparsity, tolerance=1e-12), oracle, atol=1e-6)
    # At the tolerance that users get, codes may differ where atoms nearly depend on each other, but not what they code.
    np.testing.assert_allclose(lasso(samples, atoms, sparsity) @ atoms, oracle @ atoms, atol=3e-3)


def test_the_engines_agree_on_repeated_and_empty_atoms_and_no_samples(spams):
    samples, _, atoms = problem(0, 3)
    atoms = np.vstack([atoms, atoms[:1], np.zeros((1, 6))])
    ours, oracle = (lasso(samples, atoms, 0.1, engine=engine) for engine in ("native", "reference"))
    np.testing.assert_allclose(ours @ atoms, oracle @ atoms, atol=1e-3)
    assert lasso(samples[:0], atoms, 0.1, engine="reference").shape == (0, 5)


def test_missing_spams_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "spams", None)
    with pytest.raises(UserError, match="pip install spams-bin"):
        lasso(np.eye(2), np.eye(2), 0.1, engine="reference")


@pytest.mark.parametrize("seed", range(3))
def test_without_its_discriminative_terms_the_dictionary_is_that_of_spams(spams, seed):
    # The problem is not convex, so both start near the atoms that made the samples, and end in the same minimum.
    rng, y = np.random.default_rng(seed), np.arange(24) % 4
    planted = unit_rows(rng.normal(size=(4, 12)))
    samples, start = (unit_rows(rows + 0.1 * rng.normal(size=rows.shape)) for rows in (planted[y], planted))
    settings = Settings(discrimination=0, anchor=0, dictionary_iterations=300)
    oracle = spams.trainDL(
        np.asfortranarray(samples.T, np.float64),
        D=np.asfortranarray(start.T, np.float64),
        lambda1=settings.sparsity / 2,
        iter=300,
        batch=True,
        clean=False,
        numThreads=1,
        verbose=False,
    )
    np.testing.assert_allclose(learn_dictionary(samples, y, GROUPS, start, settings).atoms, oracle.T, atol=1e-4)


def test_a_code_does_not_depend_on_its_batch():
    samples, _, atoms = problem(0)
    many = lasso(np.tile(samples, (30, 1)), atoms, 0.1)
    np.testing.assert_allclose(many[-1:], lasso(samples[-1:], atoms, 0.1), atol=1e-12)


@given(seeds)
def test_coupled_codes_solve_the_same_problem_written_as_one_lasso(seed):
    samples, y, atoms = problem(seed, 4)
    coupling = discriminative_coupling(samples, y, GROUPS, Settings(discrimination=0.5, penalty_pairs=6))
    values, vectors = np.linalg.eigh(coupling.toarray())
    root = np.sqrt(values.clip(0))[:, None] * vectors.T
    design = np.vstack([np.kron(np.eye(24), atoms.T), np.kron(root, np.eye(4))])
    wanted = np.concatenate([samples.ravel(), np.zeros(24 * 4)])
    oracle = Lasso(0.1 / (2 * len(design)), fit_intercept=False, tol=1e-12, max_iter=100_000).fit(design, wanted)
    codes = coupled_lasso(samples, atoms, 0.1, coupling, np.zeros((24, 4)), tolerance=1e-10)
    np.testing.assert_allclose(codes.ravel(), oracle.coef_, atol=1e-6)


@given(seeds, st.sampled_from([0.0, 0.1, 100.0]), st.floats(0, 1), st.sampled_from([0.0, 3.0]))
def test_objective_is_the_bounded_equation_14_and_never_rises(seed, alpha, beta, anchor):
    samples, y, start = problem(seed)
    settings = Settings(discrimination=alpha, balance=beta, anchor=anchor, dictionary_iterations=6, penalty_pairs=6)
    atoms, codes, objective = learn_dictionary(samples, y, GROUPS, start, settings)
    within = intrinsic_graph(samples @ samples.T, y, GROUPS, settings.intrinsic_neighbors)
    between = penalty_graph(samples @ samples.T, y, 6)
    paper = ((samples - codes @ atoms) ** 2).sum() + settings.sparsity * np.abs(codes).sum()
    paper += alpha * (beta * scatter(within, codes) - (1 - beta) * scatter(between, codes))
    bound = 2 * alpha * (1 - beta) * between.sum(axis=1) @ (codes**2).sum(axis=1)
    assert np.isclose(objective[-1], paper + bound + anchor * ((atoms - start) ** 2).sum())
    assert 0 <= objective[-1] <= objective[0] < (samples**2).sum()
    assert (np.diff(objective) <= 1e-9).all()
    assert (np.linalg.norm(atoms, axis=1) <= 1 + 1e-9).all()


def test_the_discriminative_term_gathers_classes_and_parts_them():
    samples, y, start = problem(1)
    gram = samples @ samples.T

    def ratio(alpha):
        codes = learn_dictionary(samples, y, GROUPS, start, Settings(discrimination=alpha, penalty_pairs=20)).codes
        return scatter(intrinsic_graph(gram, y, GROUPS, 5), codes) / scatter(penalty_graph(gram, y, 20), codes)

    assert ratio(0.5) < ratio(0.0) / 2


def test_class_atoms_find_subclasses_and_respect_small_classes():
    samples = np.repeat([[0.0, 0], [0, 2], [10, 0], [5, 4], [5, 6]], [3, 3, 2, 1, 1], axis=0)
    atoms, owners = class_atoms(samples, np.repeat([0, 1], [8, 2]), 2)
    assert sorted(atoms.tolist()) == [[0, 1], [5, 5], [10, 0]]
    assert owners.tolist() == [0, 0, 1]


def test_repeated_samples_give_one_atom():
    atoms, _ = class_atoms(np.tile([0.6, 0.8], (20, 1)), np.zeros(20, int), 4)
    np.testing.assert_allclose(atoms, [[0.6, 0.8]], atol=2e-3)
