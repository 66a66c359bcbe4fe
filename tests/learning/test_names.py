"""The labels' names as evidence."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from scmfa.learning.blocks import Blocks, FeatureGroup
from scmfa.learning.head import softmax
from scmfa.learning.learner import Learner
from scmfa.learning.names import weigh_names, whitened
from scmfa.learning.settings import Settings

CLASSES, WIDTH = 6, 200
MEANS = 0.15 * np.random.default_rng(0).standard_normal((CLASSES, WIDTH))


def accuracies(vectors, works, seed):
    """With these vectors for the names, and without names, on new works."""
    rng, y = np.random.default_rng(seed), np.arange(works + 900) % CLASSES
    x = (MEANS[y] + rng.standard_normal((len(y), WIDTH))).astype(np.float32) / np.sqrt(WIDTH)
    learner = Learner(Blocks.of([x]), [FeatureGroup([0])], np.arange(len(y)), Settings(), 0)
    (both,) = learner.cross_predict(
        [(np.arange(works), np.arange(works, len(y)))], y, x @ vectors.T + np.arange(CLASSES)
    )
    return (both.argmax(axis=2) == y[works:]).mean(axis=1)


@pytest.mark.parametrize("works", [24, 180])
def test_apt_names_help_and_others_cost_nothing(works):
    meaningless, misleading = np.random.default_rng(1).standard_normal(MEANS.shape), np.roll(MEANS, 1, axis=0)
    named, plain = accuracies(MEANS, works, 2)
    assert named > plain + 0.08
    for vectors in (meaningless, misleading):
        named, plain = np.mean([accuracies(vectors, works, seed) for seed in range(3)], axis=0)
        assert named > plain - 0.015


def test_names_weigh_more_where_a_class_is_a_few_painters():
    rng, painters = np.random.default_rng(0), np.arange(720) % 36
    y, manners = painters % CLASSES, 0.4 * rng.standard_normal((36, WIDTH))
    x = (MEANS[y] + manners[painters] + rng.standard_normal((len(y), WIDTH))).astype(np.float32) / np.sqrt(WIDTH)
    fold = np.flatnonzero(painters < 18), np.flatnonzero(painters >= 18)

    def on_new_painters(given):
        learner = Learner(Blocks.of([x]), [FeatureGroup([0])], np.arange(len(y)), Settings(), 0, painters=given)
        return (learner.cross_predict([fold], y, x @ MEANS.T)[0][0].argmax(axis=1) == y[fold[1]]).mean()

    assert on_new_painters(painters) > on_new_painters(None) + 0.05


def test_whitening_damps_a_direction_that_all_paintings_share():
    rng, y = np.random.default_rng(0), np.arange(3000) % CLASSES
    common = rng.standard_normal(WIDTH)
    works = MEANS[y] + rng.standard_normal((len(y), WIDTH)) + rng.standard_normal((len(y), 1)) * common
    names = MEANS + 0.05 * rng.standard_normal((CLASSES, 1)) * common
    raw, even = works @ names.T, works @ whitened(names, works).T
    assert (even.argmax(axis=1) == y).mean() > (raw.argmax(axis=1) == y).mean() + 0.2
    assert np.ptp(even.std(axis=0)) < 0.05 * even.std()


def test_with_many_works_the_weights_are_those_of_logistic_regression():
    rng = np.random.default_rng(0)
    logits, scores = rng.standard_normal((2, 20_000, 2))
    y = (rng.random(20_000) < softmax(0.7 * logits + 1.5 * scores)[:, 1]).astype(int)
    oracle = LogisticRegression(C=1e6, fit_intercept=False).fit(np.hstack([np.diff(logits), np.diff(scores)]), y)
    assert weigh_names(logits[None], scores, y, len(y)) == pytest.approx(oracle.coef_[0], abs=0.02)
    assert weigh_names(logits[None], -scores, y, len(y)) == (1, 0)
