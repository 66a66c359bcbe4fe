import numpy as np
import pytest

from scmfa.features.profile import profile
from scmfa.learning.outliers import fit_outliers, outlier_score


@pytest.mark.parametrize("works", [80, 600])
def test_new_works_of_the_same_kind_are_seldom_strange_and_others_are(works):
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(52, 52)) * np.geomspace(1, 0.01, 52)[:, None]
    fitted = fit_outliers(rng.normal(size=(works, 52)) @ mixing)
    assert np.mean(outlier_score(fitted, rng.normal(size=(500, 52)) @ mixing) > 0.9) < 0.15
    assert outlier_score(fitted, rng.normal(size=(50, 52)) @ mixing + 2).min() > 0.95


def test_one_work_makes_nothing_strange():
    flat = profile(np.zeros((1, 300, 3), np.uint8))[None]
    assert outlier_score(fit_outliers(flat), flat + 1) == [0]
