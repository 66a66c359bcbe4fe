import numpy as np
from scipy.optimize import approx_fprime

from scmfa.learning.settings import Settings
from scmfa.learning.weights import fusion_loss, learn_weights


def blocks(signals, size=120):
    rng = np.random.default_rng(0)
    y = np.arange(size) % 6
    features = [signal * rng.normal(size=(6, 200))[y] + rng.normal(size=(size, 200)) for signal in signals]
    return [x @ x.T for x in features], y


def test_gradient_matches_finite_differences():
    grams, y = blocks([0.2, 0.1, 0.0])
    weights = np.array([0.5, 1.0, 2.0])
    numeric = approx_fprime(weights, lambda w: fusion_loss(grams, w, y, 0.3)[0], 1e-5)
    np.testing.assert_allclose(fusion_loss(grams, weights, y, 0.3)[1], numeric, rtol=0.01, atol=1e-4)


def test_noise_gets_little_weight_and_the_sum_stays():
    grams, y = blocks([0.3, 0.0])
    weights = learn_weights(grams, y, np.arange(len(y)), np.array([1.0, 2.0]), Settings())
    assert weights[0] > 2 * weights[1]
    assert np.isclose(weights.sum(), 3)


def test_copies_do_not_vouch_for_a_block():
    grams, y = blocks([0.3, 0.0])
    twice = np.tile(np.arange(len(y)), 2)
    doubled = [gram[np.ix_(twice, twice)] for gram in grams]
    expected = learn_weights(grams, y, np.arange(len(y)), np.ones(2), Settings())
    np.testing.assert_allclose(learn_weights(doubled, y[twice], twice, np.ones(2), Settings()), expected)


def test_the_prior_stands_when_nothing_can_be_held_out():
    grams, y = blocks([0.3, 0.0], size=6)
    assert learn_weights(grams, y, np.arange(6), np.array([1.0, 2.0]), Settings()).tolist() == [1, 2]
