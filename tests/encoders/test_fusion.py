import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from scmfa.encoders.appearance import SKETCH_SIZE, principal_axes, sketch
from scmfa.encoders.fusion import normalisation, quantise, unit_rows


@given(st.integers(0, 999), st.booleans())
def test_normalised_vectors_are_centred_with_a_total_variance_of_one(seed, standardize):
    rng = np.random.default_rng(seed)
    x = (rng.normal(2, 1, (400, 9)) * rng.uniform(1, 2, 9)).astype(np.float32)
    mean, scale = normalisation(x.copy(), standardize)
    expected = StandardScaler(with_std=standardize).fit_transform(x)
    expected /= np.sqrt(expected.var(axis=0).sum())
    np.testing.assert_allclose((x - mean) * scale, expected, rtol=0.1 if standardize else 1e-4, atol=1e-5)


def test_identical_vectors_normalise_to_zero():
    x = np.full((5, 4), 0.3, np.float32)
    mean, scale = normalisation(x.copy(), True)
    assert np.abs((x - mean) * scale).max() < 1e-6


@given(st.integers(0, 999))
def test_quantising_errs_by_at_most_half_a_step(seed):
    values = np.random.default_rng(seed).normal(size=(50, 4)).astype(np.float32) * np.float32([1, 1e-6, 1e4, 0])
    codes, steps = quantise(values)
    assert (np.abs(codes * steps - values) <= 0.501 * steps).all()


def test_sketches_keep_inner_products():
    rng = np.random.default_rng(0)
    x = unit_rows(rng.normal(size=(20, 5)) @ rng.normal(size=(5, 100_000))).astype(np.float32)
    sketches = sketch(x[:, :60_000], 0) + sketch(x[:, 60_000:], 1)
    assert np.abs(sketches @ sketches.T - x @ x.T).max() < 6 / np.sqrt(SKETCH_SIZE)


def test_principal_axes_are_scikit_learns():
    x = np.random.default_rng(0).normal(size=(12, 40))
    x -= x.mean(axis=0)
    np.testing.assert_allclose(np.abs(PCA(11).fit(x).components_ @ principal_axes(x)), np.eye(11), atol=1e-8)
