import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import sqrtm
from sklearn.metrics.pairwise import cosine_similarity

from scmfa.dataset.lifetimes import Life
from scmfa.influence.chronology import CONTEMPORARY, Chronology
from scmfa.influence.correlation import ClassMeans
from scmfa.influence.metric import Scatter, resemblances, scatter
from scmfa.influence.sources import descent, followers, relations

YEARS = st.none() | st.integers(1500, 1620)


def test_resemblance_is_the_cosine_on_discriminant_axes_weighted_by_their_spread():
    random = np.random.default_rng(0)
    means, (within, between) = random.normal(size=(5, 8)), (np.cov(random.normal(size=(8, 30))) for _ in range(2))
    whiten = np.linalg.inv(sqrtm(within))
    expected = cosine_similarity(means @ whiten @ sqrtm(sqrtm(whiten @ between @ whiten)))
    np.testing.assert_allclose(resemblances(means, Scatter(within, between)), expected, atol=1e-5)


def test_a_subject_that_every_painter_paints_counts_for_little():
    """Painters 0 and 1 share a manner. Painters 0 and 2 share only a liking for one subject."""
    random = np.random.default_rng(0)
    manners, labels = random.normal(size=(40, 20)), np.repeat(np.arange(40), 60)
    manners[1] = manners[0] + 0.3 * random.normal(size=20)
    liking = np.zeros(40)
    liking[:3] = 8, -8, 8
    subjects = liking[labels] + 12 * random.normal(size=len(labels))
    vectors = np.column_stack([manners[labels] + 0.5 * random.normal(size=(len(labels), 20)), subjects])
    classes = ClassMeans(vectors, labels, np.arange(len(labels)))
    found = resemblances(classes.means, scatter(classes.deviations(), classes.means))
    assert classes.correlations()[0, 2] > 0.5 > classes.correlations()[0, 1]
    assert found[0, 1] > 0.8 and found[0, 2] < 0.5


def test_single_works_fall_back_on_the_prior():
    means = np.eye(3, 6) - 1 / 6
    prior = Scatter(np.diag(np.arange(1.0, 7)), np.eye(6))
    np.testing.assert_allclose(scatter(np.zeros((3, 6)), means, prior).within, prior.within)
    assert np.isfinite(resemblances(0 * means, scatter(np.zeros((3, 6)), 0 * means))).all()


def test_time_favours_the_generation_before_and_rules_out_the_later():
    births = [1600, 1575, 1600, 1610, 1611, 1500, 1300]
    weights = Chronology(
        np.arange(7), [None] * 7, {n: Life(year, year + 70) for n, year in enumerate(births)}
    ).weights()
    own, master, peer, younger, later, old, ancient = weights[0]
    assert master == 1 > peer > old > younger > ancient > own == later == 0


def test_a_lifetime_goes_before_the_works_and_a_mistyped_year_stretches_nothing():
    spans = [(1650, 1655), (1066, 1066), (1660, 1660), (1900, 1900), None, None]
    time = Chronology(np.array([0, 0, 0, 1, 2, 3]), spans, {1: Life(1840, 1926), 2: Life(None, 1510)})
    assert time.dates == ["works of 1650\u20131660", "1840\u20131926", "died 1510", None]
    assert (time.first[:3].tolist(), time.last[:3].tolist()) == ([1650, 1860, 1470], [1660, 1926, 1510])


@given(st.lists(st.lists(YEARS, min_size=1, max_size=24), min_size=2, max_size=5), st.integers(0, 9))
def test_a_source_is_never_later_and_always_has_a_pair_of_works_in_order(painters, seed):
    labels, years = np.repeat(np.arange(len(painters)), list(map(len, painters))), [y for own in painters for y in own]
    random = np.random.default_rng(seed)
    classes = ClassMeans(random.normal(size=(len(years), 6)), labels, np.arange(len(years)))
    time = Chronology(labels, [year and (year, year) for year in years], {})
    alike = random.uniform(-0.5, 1, (len(painters),) * 2)
    sources = relations(classes, alike * time.weights(), 10, time)
    for painter, own in enumerate(sources):
        assert [each.score for each in own] == sorted((each.score for each in own), reverse=True)
        for source, _, works in own:
            assert source != painter and alike[painter, source] > 0 and any(painters[source]) and any(painters[painter])
            assert time.established[source] <= time.established[painter] + CONTEMPORARY
            assert works and all((labels[a], labels[b]) == (source, painter) for a, b in works)
            assert all(years[a] <= years[b] for a, b in works if years[a] and years[b])
            assert painter in [each.other for each in followers(sources)[source]]
    order = np.argsort(time.first).tolist()
    assert all(order.index(each.other) < order.index(painter) for painter, each in descent(sources, order).items())


def test_the_closest_pair_gives_way_to_one_in_the_order_of_time():
    vectors, labels = np.array([[1, 0, 0], [1, 1, 0], [1, 0, 0.1], [-9, 0, 0]]), np.array([0, 0, 1, 2])
    classes, years = ClassMeans(vectors, labels, np.arange(4)), np.array([1660.0, 1620, 1650, 1700])
    assert classes.closest_works(0, 1, 3) == [(0, 2)]
    assert classes.closest_works(0, 1, 3, (years, years)) == [(1, 2)]
    assert classes.closest_works(2, 1, 3, (years, years)) == []


def test_few_pairs_are_resampled_as_many_are():
    labels = np.repeat(np.arange(40), 3)
    classes = ClassMeans(np.random.default_rng(0).normal(size=(120, 8)), labels, np.arange(120))
    pairs = np.column_stack(np.triu_indices(40, 1))
    np.testing.assert_allclose(classes.resampled(pairs[:3]), classes.resampled(pairs)[:3], atol=1e-5)
