import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import null_space, subspace_angles

from scmfa.learning import blocks, quality
from scmfa.learning.blocks import Blocks, FeatureGroup
from scmfa.learning.nuisance import orthonormal, principal_directions, projected, projected_grams


def test_directions_are_the_leading_singular_vectors():
    differences = np.random.default_rng(0).normal(size=(30, 80)) * np.geomspace(10, 0.1, 80) + 1
    found = principal_directions(differences, 5)
    np.testing.assert_allclose(np.abs(found.T @ np.linalg.svd(differences)[2][:5].T), np.eye(5), atol=1e-8)


@given(st.integers(0, 1000), st.integers(1, 6))
def test_orthonormal_directions_keep_their_order(seed, leading):
    directions = np.random.default_rng(seed).normal(size=(50, 6))
    basis = orthonormal(directions)
    np.testing.assert_allclose(basis.T @ basis, np.eye(6), atol=1e-10)
    assert subspace_angles(basis[:, :leading], directions[:, :leading]).max() < 1e-6


def test_projected_vectors_and_kernels_are_those_of_the_null_space(monkeypatch):
    monkeypatch.setattr(blocks, "COLUMNS_AT_ONCE", 7)
    rng, rows = np.random.default_rng(0), np.array([8, 1, 4, 5])
    x, basis = [rng.normal(size=(10, 20)), rng.normal(size=(10, 9))], orthonormal(rng.normal(size=(20, 3)))
    groups, rest = [FeatureGroup([0]), FeatureGroup([0, 1]), FeatureGroup([1])], null_space(basis.T)
    expected = Blocks.of([x[0] @ rest @ rest.T, x[1]])[rows]
    data = projected(Blocks.of(x), {0: basis}, {0: x[0] @ basis})[rows]
    np.testing.assert_allclose(data.read(0, rows)(slice(None), 2.0), 2 * expected.dense()[:, :20], atol=1e-10)
    np.testing.assert_allclose(data.grams(groups), expected.grams(groups), atol=1e-10)
    updated = projected_grams(Blocks.of(x)[rows].grams(groups), groups, {0: x[0][rows] @ basis})
    np.testing.assert_allclose(updated, expected.grams(groups), atol=1e-10)


@given(st.integers(0, 1000), st.floats(0, 30))
def test_damage_is_the_share_of_the_departure_that_lies_along_the_directions(seed, shift):
    rng = np.random.default_rng(seed)
    basis, centre = orthonormal(rng.normal(size=(40, 4))), rng.normal(size=4)
    x = rng.normal(size=(6, 40)) + shift * basis[:, 0]
    departure = x - centre @ basis.T
    expected = np.linalg.norm(departure @ basis, axis=1) ** 2 / np.linalg.norm(departure, axis=1) ** 2
    np.testing.assert_allclose(quality.damage(x @ basis, (x**2).sum(axis=1), centre), expected, atol=1e-9)


def test_a_collection_of_poor_pictures_sets_its_own_standard():
    rng = np.random.default_rng(0)
    clean, mixed, poor = rng.uniform(0, 0.04, (3, 200)), rng.uniform(0, 0.6, (3, 200)), np.full((3, 1), 0.3)
    for shares, expected in ((clean, 1), (mixed, 0)):
        each, whole = quality.damage_limits(shares)
        assert quality.picture_doubt(poor, whole) == expected
        assert (quality.block_trust(poor[0], each[0]) < 0.5) == expected
        assert np.mean(quality.picture_doubt(shares, whole) > 0) <= 0.1
