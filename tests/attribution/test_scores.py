import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import recall_score, top_k_accuracy_score

from scmfa.attribution.scores import calibration_error, rate, score


@given(st.lists(st.booleans(), min_size=1, max_size=200))
def test_the_interval_is_wilsons(correct):
    expected = binomtest(sum(correct), len(correct)).proportion_ci(method="wilson")
    assert rate(np.array(correct))["interval"] == pytest.approx(list(expected), abs=1e-6)


def test_scores_match_scikit_learns():
    rng = np.random.default_rng(0)
    probabilities, truth = rng.dirichlet(np.ones(9), 300), rng.integers(9, size=300)
    scores = score(probabilities, truth, list("abcdefghi"))
    assert scores["top5"] == pytest.approx(top_k_accuracy_score(truth, probabilities, k=5))
    rates = [each["accuracy"] for each in scores["per_class"].values()]
    assert rates == pytest.approx(recall_score(truth, probabilities.argmax(axis=1), average=None))


def test_calibration_error_weighs_each_bins_gap_by_its_size():
    confidence, correct = np.array([0.95] * 4 + [0.55]), np.array([True, True, True, False, True])
    assert calibration_error(confidence, correct) == pytest.approx(0.8 * 0.2 + 0.2 * 0.45)
