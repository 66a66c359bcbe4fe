import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from scmfa import fisher_vector
from scmfa.encoders.fisher import improved
from scmfa.encoders.mixture import fit_mixture
from scmfa.encoders.posteriors import Posteriors
from scmfa.errors import UserError


def random_problem(seed, n, components, dimensions, decay=0.0):
    """Descriptors drawn from a mixture, whose components differ less and less along the dimensions with ``decay``."""
    rng = np.random.default_rng(seed)
    difference = np.exp(-decay * np.arange(dimensions))
    weights = rng.dirichlet(np.full(components, 5.0))
    means = rng.normal(size=(components, dimensions)) * difference
    variances = np.exp(0.5 * rng.normal(size=means.shape) * difference)
    owners = rng.choice(components, n, p=weights)
    return rng.normal(means[owners], np.sqrt(variances[owners])), weights, means, variances


def log_densities(x, weights, means, variances):
    return np.log(weights) + norm.logpdf(x[:, None], means, np.sqrt(variances)).sum(axis=2)


def textbook_vector(x, weights, means, variances):
    q = softmax(log_densities(x, weights, means, variances), axis=1)[..., None]
    z = (x[:, None] - means) / np.sqrt(variances)
    terms = np.stack([(q * z).sum(axis=0), (q * (z**2 - 1)).sum(axis=0) / np.sqrt(2)]) / np.sqrt(weights)[:, None]
    roots = (np.sign(terms) * np.sqrt(np.abs(terms))).ravel()
    return roots / np.linalg.norm(roots)


@given(st.integers(0, 99), st.integers(1, 80), st.integers(1, 70), st.integers(1, 40))
def test_unpruned_statistics_match_the_definition(seed, n, components, dimensions):
    x, *mixture = random_problem(seed, n, components, dimensions)
    mass, moments, likelihood = Posteriors(*mixture).statistics(np.array_split(x, 1 + seed % 40), 1e-12, faint=0.1)
    densities = log_densities(x, *mixture)
    q, z = softmax(densities, axis=1), (x[:, None] - mixture[1]) / np.sqrt(mixture[2])
    np.testing.assert_allclose(mass.sum(axis=0), q.sum(axis=0), atol=1e-3)
    np.testing.assert_allclose(mass[1], (q * (q < 0.1 * q.max(axis=1, keepdims=True))).sum(axis=0), atol=1e-3)
    expected = np.einsum("nk,tnkd->ktd", q, [z, z**2])
    np.testing.assert_allclose(moments.sum(axis=0)[..., :dimensions], expected, atol=1e-3)
    assert not moments[..., dimensions:].any()
    assert likelihood == pytest.approx(logsumexp(densities, axis=1).sum(), rel=1e-5)


@given(
    st.integers(0, 999),
    st.sampled_from([1, 3, 16, 65]),
    st.sampled_from([1, 2, 5, 16, 33]),
    st.sampled_from([1, 30, 600]),
    st.sampled_from([1, 3, 10, 1e4]),
    st.sampled_from([1, 1e-3, 1e-12]),
    st.sampled_from([1, 1e3, 1e6]),
)
def test_the_vector_holds_on_any_mixture(seed, components, dimensions, n, separation, tiny, far):
    rng = np.random.default_rng(seed)
    weights = rng.dirichlet(np.full(components, 0.5)) + 1e-5
    means = rng.normal(size=(components, dimensions)) * separation / np.sqrt(dimensions)
    variances = rng.lognormal(size=means.shape)
    variances[rng.random(means.shape if seed % 2 else components) < 0.1] *= tiny
    owners = rng.choice(components, n, p=weights / weights.sum())
    x = rng.normal(means[owners], np.sqrt(variances[owners]))
    x[rng.random(n) < 0.02] *= far
    problem = [each.astype(np.float32).astype(float) for each in (x, weights, means, variances)]
    assert fisher_vector(*problem) @ textbook_vector(*problem) > 0.995


@pytest.mark.parametrize(("dimensions", "separation"), [(2, 1), (40, 0.15), (40, 0.3)])
def test_faint_posteriors_that_add_up_are_kept(dimensions, separation):
    rng = np.random.default_rng(0)
    means = rng.normal(size=(48, dimensions)) * separation
    problem = rng.normal(means[np.arange(3000) % 48]), np.full(48, 1 / 48), means, np.ones_like(means)
    assert fisher_vector(*problem) @ textbook_vector(*problem) > 0.997


def test_light_components_beside_heavy_ones_are_kept():
    x, weights, means, variances = random_problem(0, 2000, 20, 40)
    problem = x + 0.2, np.r_[weights, weights / 300], np.r_[means, means + 0.02], np.r_[variances, variances]
    assert fisher_vector(*problem) @ textbook_vector(*problem) > 0.997


def test_a_component_too_narrow_for_bytes_still_gets_its_descriptors():
    x, weights, means, variances = (each.astype(np.float32) for each in random_problem(0, 50, 5, 3))
    variances[0], x[:10] = 1e-37, means[0]
    assert Posteriors(weights, means, variances).statistics([x], 0.01).mass[0, 0] == pytest.approx(10)


def test_a_choice_on_the_leading_dimensions_loses_little_after_pca():
    x, weights, means, variances = random_problem(0, 1000, 70, 64, decay=0.08)
    posteriors = Posteriors(weights, means, variances, noise=1, slack=1)
    assert posteriors.lead < 64
    vector = improved(*posteriors.statistics([x], 0.01)[:2], weights, 64)
    assert vector @ textbook_vector(x, weights, means, variances) > 0.995


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("dimensions", "decay"), [(2, 0), (20, 0), (64, 0), (64, 0.06), (130, 0.1)])
def test_the_shortlist_holds_whichever_dimensions_matter(dimensions, decay, order):
    x, weights, means, variances = random_problem(0, 1000, 40, dimensions, decay)
    problem = x[:, ::order], weights, means[:, ::order], variances[:, ::order]
    assert fisher_vector(*problem) @ textbook_vector(*problem) > 0.997


def test_units_and_origin_do_not_matter_even_over_many_descriptors():
    x, weights, means, variances = random_problem(1, 20_000, 8, 6)
    moved = fisher_vector(1e3 * x + 1e6, weights, 1e3 * means + 1e6, 1e6 * variances)
    assert moved @ textbook_vector(x, weights, means, variances) > 0.997


def test_no_descriptors_give_zeros_and_an_outlier_a_unit_vector():
    x, *mixture = random_problem(0, 1, 5, 3)
    np.testing.assert_array_equal(fisher_vector(x[:0], *mixture), np.zeros(30))
    assert np.linalg.norm(fisher_vector(x + 1e6, *mixture)) == pytest.approx(1, abs=1e-5)


def test_bad_input_is_named():
    x, weights, means, variances = random_problem(0, 10, 5, 3)
    for arguments, message in [
        ((x[:, :2], weights, means, variances), r"shape \(n, 3\)"),
        ((x, weights, means.T, variances.T), "shapes"),
        ((x * np.nan, weights, means, variances), "NaN"),
        ((np.r_[x, [[0, np.inf, 0]]], weights, means, variances), "infinite"),
        ((np.r_[x, [[0, 1e25, 0]]], weights, means, variances), "too many deviations"),
        ((x, weights, means, 0 * variances), "positive"),
    ]:
        with pytest.raises(UserError, match=message):
            fisher_vector(*arguments)


@pytest.mark.parametrize("seed", range(3))
def test_the_mixture_is_as_likely_as_scikit_learns_and_repeats(seed):
    x, *_ = random_problem(seed, 4000, 16, 12)
    mixture = fit_mixture(x, 16, seed)
    theirs = GaussianMixture(16, covariance_type="diag", random_state=0).fit(x)
    assert logsumexp(log_densities(x, *mixture), axis=1).mean() > theirs.score(x) - 0.15
    for ours, again in zip(mixture, fit_mixture(x, 16, seed), strict=True):
        np.testing.assert_array_equal(ours, again)


@pytest.mark.parametrize("samples", [np.zeros((1, 4)), np.ones((500, 4)), np.eye(4), np.repeat(np.eye(4), 200, axis=0)])
def test_degenerate_samples_give_a_valid_mixture(samples):
    mixture = fit_mixture(samples, 16)
    assert mixture.weights.sum() == pytest.approx(1)
    assert np.isfinite(fisher_vector(samples + 0.5, *mixture)).all()
