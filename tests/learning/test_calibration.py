import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from scmfa.learning.calibration import conformal_threshold
from scmfa.learning.head import Head, softmax
from scmfa.learning.regression import dual
from scmfa.learning.settings import Settings


def calibrated(rng, works, classes, sharpness):
    """Probabilities, and labels that are drawn from them."""
    probabilities = softmax(sharpness * rng.normal(size=(works, classes)))
    return probabilities, (rng.random((works, 1)) > probabilities.cumsum(axis=1)).sum(axis=1)


def head(threshold):
    return Head({"threshold": np.array([threshold]), "coverage": np.array([0.9])})


@pytest.mark.parametrize("works", [9, 20, 60, 1000])
def test_sets_cover_at_any_size_and_a_sure_answer_stands_alone(works):
    rng, coverages = np.random.default_rng(works), []
    new, truth = calibrated(rng, 2000, 4, 3)
    sure = new.max(axis=1) > 0.97
    for _ in range(40):
        listed = head(conformal_threshold(*calibrated(rng, works, 4, 3), 0.9)).plausible(new)
        coverages.append(listed[np.arange(len(truth)), truth].mean())
        assert listed[sure].sum(axis=1).mean() < 1.1
    assert 0.9 < np.mean(coverages) < 0.97
    assert np.quantile(coverages, 0.1) > 0.88


def test_misses_that_are_seen_outweigh_overconfident_probabilities():
    probabilities, y = calibrated(np.random.default_rng(0), 4000, 10, 2)
    boastful = softmax(3 * np.log(probabilities))
    listed = head(conformal_threshold(boastful[:2000], y[:2000], 0.9)).plausible(boastful[2000:])
    assert listed[np.arange(2000), y[2000:]].mean() == pytest.approx(0.9, abs=0.025)


def test_a_few_sure_answers_leave_a_split_one_both_its_labels():
    threshold = conformal_threshold(softmax(8 * np.eye(3)[[0, 1, 2] * 3]), np.array([0, 1, 2] * 3), 0.9)
    assert head(threshold).plausible(np.array([[0.6, 0.39, 0.01]])).tolist() == [[True, True, False]]


@given(st.integers(0, 1000), st.floats(0.01, 1))
def test_doubt_only_lengthens_a_set_until_it_holds_more_than_the_coverage(seed, threshold):
    probabilities = calibrated(np.random.default_rng(seed), 20, 12, 2)[0]
    none, some, full = (head(threshold).plausible(probabilities, np.full(20, doubt)) for doubt in (0, 0.5, 1))
    assert (none == head(threshold).plausible(probabilities)).all()
    assert ((none <= some) & (some <= full)).all()
    assert (probabilities * full).sum(axis=1).min() > 0.9


def test_leaving_a_class_out_in_closed_form_equals_a_refit_without_it():
    rng, y = np.random.default_rng(0), np.repeat(np.arange(4), [3, 5, 5, 8])
    x = rng.normal(size=(len(y), 60)) + rng.normal(size=(4, 60))[y]
    regression = dual(x @ x.T, y, np.arange(len(y)), Settings(ridge=0.3), 0)
    for label in range(4):
        targets = regression.codes[y[y != label]]
        refit = Ridge(0.3 * x.var(axis=0).sum()).fit(x[y != label], targets)
        expected = refit.predict(x[y == label]) - targets.mean(axis=0)
        np.testing.assert_allclose(regression.without(y)[y == label, :3], expected, atol=1e-6)
