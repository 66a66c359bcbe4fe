import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn import linear_model
from sklearn.decomposition import PCA

from scmfa.learning.ridge import Ridge, deflated, held_out_from_axes, held_out_values, restrict

cases = given(st.integers(0, 1000), st.sampled_from([2, 60]), st.sampled_from([1e-4, 0.1, 10.0]))


def problem(seed, width):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(18, width)) + 5
    x[1] = x[0]
    return x, rng.normal(size=(18, 3)) + 2, rng.integers(0, 8, 18)


@cases
def test_solution_is_ridge_regression_with_an_intercept(seed, width, penalty):
    x, targets, _ = problem(seed, width)
    coefficients, offset = Ridge(x @ x.T, penalty).solve(targets)
    oracle = linear_model.Ridge(penalty * x.var(axis=0).sum()).fit(x, targets)
    np.testing.assert_allclose(x.T @ coefficients, oracle.coef_.T, atol=1e-6)
    np.testing.assert_allclose(offset, oracle.intercept_, atol=1e-5)


@cases
def test_held_out_values_equal_refits_without_the_group(seed, width, penalty):
    x, targets, groups = problem(seed, width)
    held_out = held_out_values(Ridge(x @ x.T, penalty).precision, targets, groups)
    for group in np.unique(groups):
        out = groups == group
        oracle = linear_model.Ridge(penalty * x.var(axis=0).sum()).fit(x[~out], targets[~out])
        np.testing.assert_allclose(held_out[out], oracle.predict(x[out]), atol=1e-6)


@cases
def test_restricting_equals_a_fit_to_the_kept_rows(seed, width, penalty):
    x, targets, groups = problem(seed, width)
    kept = groups != groups[0]
    weights = x[kept].T @ restrict(Ridge(x @ x.T, penalty).precision, kept) @ targets[kept]
    oracle = linear_model.Ridge(penalty * x.var(axis=0).sum()).fit(x[kept], targets[kept])
    np.testing.assert_allclose(weights, oracle.coef_.T, atol=1e-5)


def test_an_indefinite_kernel_gets_a_larger_ridge_and_a_warning(caplog):
    precision = Ridge(np.diag([5.0, 5.0, 5.0, -4.0]), 0.01).precision
    assert "positive semi-definite" in caplog.text
    assert np.linalg.eigvalsh(precision).min() > -1e-12
    np.testing.assert_allclose(precision.sum(axis=0), 0, atol=1e-12)


def test_deflation_lowers_each_eigenvalue_by_a_share_of_the_floor_and_none_below_zero():
    values = np.r_[np.linspace(100, 43, 58), 0, 0]  # sixty centred samples, two of them equal
    np.testing.assert_allclose(deflated(values, 0.5, 60), np.maximum(values - 0.5 * 45, 0))
    np.testing.assert_allclose(deflated(values[:5], 0.5, 60), values[:5])


@cases
def test_held_out_values_from_principal_axes_are_the_same(seed, width, penalty):
    x, targets, groups = problem(seed, width)
    targets -= targets.mean(axis=0)
    pca = PCA().fit(x)
    scores, shrunk = pca.transform(x), pca.singular_values_**2 + penalty * x.var(axis=0).sum()
    found = held_out_from_axes(scores, shrunk, scores.T @ targets, targets, groups, len(x))
    np.testing.assert_allclose(found, held_out_values(Ridge(x @ x.T, penalty).precision, targets, groups), atol=1e-6)
