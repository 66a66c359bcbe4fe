import numpy as np
import pytest
from scipy import stats

from scmfa import SCMFAClassifier
from scmfa.learning.calibration import predictive_quantiles
from scmfa.learning.mfa import class_codes
from scmfa.learning.ridge import Ridge, held_out_values
from scmfa.learning.shrinkage import debiased, half_reach


def samples(y, rng, means):
    return means[y] + rng.normal(size=(len(y), means.shape[1]))


def test_without_signal_a_held_out_work_is_right_as_often_as_chance():
    rng, y, groups, right = np.random.default_rng(0), np.arange(9) % 3, np.arange(9), []
    codes = class_codes(y, 2)
    for x in rng.normal(size=(400, 9, 2000)):
        raw = held_out_values(Ridge(x @ x.T, 0.03).precision, codes[y], groups)
        right.append([np.mean((each @ codes.T).argmax(axis=1) == y) for each in (raw, debiased(raw, codes, y, groups))])
    raw, corrected = np.mean(right, axis=0)
    assert raw < 0.1 and corrected == pytest.approx(1 / 3, abs=0.04)


def test_the_half_reach_is_the_ratio_of_noise_to_signal():
    rng, y = np.random.default_rng(0), np.arange(120) % 20
    x, codes = samples(y, rng, rng.normal(size=(20, 20_000)) / 3), class_codes(y, 19)
    scores = held_out_values(Ridge(x @ x.T, 1e-6).precision, codes[y], np.arange(120))
    assert half_reach(scores, codes[y], np.full(120, 5)) == pytest.approx(9, rel=0.25)


def test_a_class_of_three_holds_its_own_against_forty():
    rng, y, new = np.random.default_rng(0), np.repeat([0, 1], [40, 3]), np.arange(200) % 2
    means = 0.2 * rng.normal(size=(2, 3000))
    x, queries = samples(y, rng, means), samples(new, rng, means)
    assert SCMFAClassifier().fit(x, y).score(queries, new) > 0.9


@pytest.mark.parametrize("works", [6, 15, 500])
def test_a_new_score_seldom_falls_under_the_fifth_percentile(works):
    draws = np.random.default_rng(0).normal(size=(300, works))
    assert 0.003 < np.mean([stats.norm.cdf(predictive_quantiles(scores, works)[50]) for scores in draws]) < 0.07
