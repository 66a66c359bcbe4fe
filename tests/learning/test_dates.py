import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from scmfa.attribution.dating import date_scores
from scmfa.learning import learner as learner_module
from scmfa.learning.blocks import Blocks, FeatureGroup
from scmfa.learning.date_head import DateHead
from scmfa.learning.dates import learn_dates, period_edges, period_shares
from scmfa.learning.learner import Learner
from scmfa.learning.settings import Settings

SPANS = st.lists(st.tuples(st.integers(-500, 2020), st.integers(0, 120)), min_size=2, max_size=30)


def works(painters, each, seed, manner=0.6):
    """Vectors that drift with time, to which each painter adds a manner of their own, with years and painters."""
    rng, owner = np.random.default_rng(seed), np.repeat(np.arange(painters), each)
    years = (rng.uniform(1500, 1950, painters)[owner] + rng.uniform(0, 30, len(owner))).astype(int)
    drift = np.exp(-(((years[:, None] - np.linspace(1480, 2000, 30)) / 50) ** 2))
    vectors = drift + manner * 0.4 * rng.normal(size=(painters, 30))[owner] + 0.3 * rng.normal(size=drift.shape)
    return vectors.astype(np.float32), years, owner


def learned(vectors, spans, painters, **settings):
    learner = Learner(Blocks.of([vectors]), [FeatureGroup([0])], np.arange(len(spans)), Settings(**settings), 0)
    return learn_dates(learner, spans, period_edges(spans), painters)


def scored(found, vectors, years):
    fit = found.fit
    dates = fit.head.dates(fit.head.probabilities(vectors @ fit.coefficients(0) + fit.offset))
    return date_scores(dates, np.c_[years, years], np.median(years))


@given(SPANS)
def test_a_span_is_shared_out_year_by_year(starts):
    spans = np.array([(first, first + length) for first, length in starts])
    edges = period_edges(spans)
    counted = [np.histogram(np.arange(first, last + 1) + 0.5, edges)[0] / (last + 1 - first) for first, last in spans]
    assert np.allclose(period_shares(spans, edges), counted) and np.allclose(np.sum(counted, axis=1), 1)


def test_an_estimate_is_the_median_and_the_interval_cuts_equal_tails():
    head = DateHead({"edges": np.array([1600, 1700, 1710, 1810]), "tail": np.array([0.05])})
    assert head.dates(np.array([[0.25, 0.5, 0.25], [0, 1, 0.0]])).tolist() == [[1705, 1620, 1789], [1705, 1701, 1709]]


def test_scores_of_spans():
    found = date_scores(
        np.array([[1650, 1640, 1654], [1700, 1690, 1699]]), np.array([[1650, 1659], [1710, 1710]]), 1700
    )
    assert (found["mean_error"], found["coverage"], found["interval_width"]) == (7.25, 0.25, 12.5)


def test_the_regression_is_ridge_on_the_periods_shares():
    vectors, years, painters = works(12, 4, seed=0)
    spans = np.c_[years, years + 20 * (painters % 2)]
    fit, targets = learned(vectors, spans, painters, ridge=0.5).fit, period_shares(spans, period_edges(spans))
    ridge = Ridge(0.5 * vectors.var(axis=0).sum())
    expected = ridge.fit(vectors, targets).predict(vectors) - targets.mean(axis=0)
    assert np.allclose(vectors @ fit.coefficients(0) + fit.offset, expected, atol=1e-3)
    without = ridge.fit(vectors[1:], targets[1:]).predict(vectors[:1]) - targets[1:].mean(axis=0)
    assert np.allclose(fit.held_out[:1], without, atol=1e-3)


@pytest.mark.parametrize("path", ["dual", "primal", "streamed"])
def test_intervals_cover_unseen_painters(path, monkeypatch):
    monkeypatch.setattr(Learner, "_is_dual", path == "dual")
    monkeypatch.setattr(learner_module, "LARGEST_SQUARE", 0 if path == "streamed" else 5000)
    vectors, years, painters = works(150, 3, seed=1)
    found = learned(vectors, np.c_[years, years], painters, ridge=1.0, epochs=10)
    scores = scored(found, *works(2000, 1, seed=2)[:2])
    assert 0.85 < scores["coverage"] < 0.95 and scores["mean_error"] < scores["guess_error"] / 4
    claimed = date_scores(found.unseen_dates, np.c_[years, years], 0)
    assert claimed["mean_error"] == pytest.approx(scores["mean_error"], rel=0.2)


def test_spans_teach_nearly_as_much_as_years():
    vectors, years, painters = works(100, 3, seed=3)
    halves = years // 50 * 50
    exact, vague = (learned(vectors, spans, painters) for spans in (np.c_[years, years], np.c_[halves, halves + 49]))
    test = works(1000, 1, seed=4)[:2]
    assert scored(vague, *test)["mean_error"] < 1.25 * scored(exact, *test)["mean_error"]
    assert scored(vague, *test)["coverage"] > 0.85


def test_twenty_works_are_dated_with_honest_intervals():
    scores = []
    for seed in range(10):
        vectors, years, painters = works(4, 30, seed)
        train = np.arange(len(years)) % 30 < 5
        found = learned(vectors[train], np.c_[years, years][train], painters[train])
        scores.append(scored(found, vectors[~train], years[~train]))
    mean = {key: np.mean([each[key] for each in scores]) for key in scores[0]}
    assert mean["coverage"] > 0.85 and mean["mean_error"] < mean["guess_error"] / 2


def test_meaningless_vectors_claim_nothing():
    vectors, years, painters = works(60, 1, seed=5)
    found = learned(np.random.default_rng(0).permutation(vectors), np.c_[years, years], painters)
    claimed = date_scores(found.dates, np.c_[years, years], np.median(years))
    assert claimed["mean_error"] > 0.9 * claimed["guess_error"] and claimed["coverage"] > 0.8
