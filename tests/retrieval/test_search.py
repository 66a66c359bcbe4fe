"""The three tables and the metrics, against scipy and scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.metrics import average_precision_score
from sklearn.preprocessing import normalize

from scmfa.errors import UserError
from scmfa.retrieval.histograms import Histograms
from scmfa.retrieval.inverted import InvertedIndex
from scmfa.retrieval.precision import average_precision, ranking_scores, relevance
from scmfa.retrieval.ranking import best, taste_weights
from scmfa.retrieval.vectors import COMPRESS_FROM, CosineIndex, joined, towards_classes

ONE = taste_weights(1, 0)
seeds = st.integers(0, 2**31)


def all_scores(table, queries, size, weights=ONE, **options):
    rows, scores = table.search(queries, weights, np.ones(size, bool), size, **options)
    return scores[np.argsort(rows)]


def counts(seed, size=30, words=40):
    rows = np.random.default_rng(seed).poisson(0.6, (size, words)).astype(np.uint8)
    rows[np.arange(size), np.arange(size) % words] += 1
    return rows


@given(seeds, st.integers(1, 40), st.sampled_from([30, 3000]), st.sampled_from([0.003, 0.6]), st.sampled_from([5, 999]))
def test_best_is_a_stable_sort_of_the_allowed(seed, top, size, share, levels):
    rng = np.random.default_rng(seed)
    scores, allowed = rng.integers(0, levels, size), rng.random(size) < share
    assert best(scores, allowed, top)[0].tolist() == sorted(np.flatnonzero(allowed), key=lambda i: -scores[i])[:top]


@given(seeds, st.floats(0, 1))
def test_histograms_give_the_weighted_mean_of_two_l1_distances(seed, weight):
    words, colors = counts(seed), counts(seed + 1, words=6)
    rows = np.hstack([words, colors])
    shares = [normalize(part, "l1") for part in (words, colors)]
    by_words, by_colors = (cdist(part[:1], part, "cityblock")[0] for part in shares)
    table = Histograms.build(rows, colors=6)
    expected = 1 - ((1 - weight) * by_words + weight * by_colors) / 2
    np.testing.assert_allclose(all_scores(table, rows[:1], 30, color_weight=weight), expected, atol=1e-5)
    np.testing.assert_array_equal(table.rows(), rows)


@given(seeds)
def test_the_inverted_index_gives_dense_tf_idf(seed):
    rows = counts(seed)
    weighted = rows * np.log(30 / np.maximum((rows > 0).sum(axis=0), 1))
    table, shares = InvertedIndex.build(rows), normalize(weighted, "l1")
    np.testing.assert_allclose(
        all_scores(table, rows[:1], 30), 1 - cdist(weighted[:1], weighted, "cosine")[0], atol=1e-5
    )
    expected = 1 - cdist(shares[:1], shares, "cityblock")[0] / 2
    np.testing.assert_allclose(all_scores(table, rows[:1], 30, metric="l1"), expected, atol=1e-5)
    np.testing.assert_array_equal(table.rows().toarray(), rows)


def test_word_frequency_and_match_threshold():
    rows = np.array([[1, 1, 1, 0], [9, 0, 0, 0], [1, 1, 0, 1], [0, 0, 0, 1]])
    table, everything = InvertedIndex.build(rows), np.ones(4, bool)
    assert all_scores(table, rows[:1], 4)[1] > 0
    assert all_scores(table, rows[:1], 4, word_frequency=(0, 0.7))[1] == 0
    assert table.search(rows[:1], ONE, everything, 4, match_threshold=0.5)[0].tolist() == [0, 2]
    for wrong in ({"metric": "l2"}, {"word_frequency": (0.9, 0.1)}, {"match_threshold": 2}):
        with pytest.raises(UserError):
            table.search(rows[:1], ONE, everything, 4, **wrong)


@pytest.mark.parametrize("metric", ["cosine", "l1"])
def test_one_image_finds_itself(metric):
    rows = np.array([[3, 0, 1]])
    assert all_scores(InvertedIndex.build(rows), rows, 1, metric=metric) == pytest.approx(1)


def test_lists_that_point_outside_the_index_are_refused():
    arrays = InvertedIndex.build(counts(0)).arrays
    with pytest.raises(ValueError, match="disagree"):
        InvertedIndex(arrays | {"works": arrays["works"] + 1})


def test_a_taste_is_the_weighted_sum_of_its_works():
    rows = counts(0)
    unit = normalize(rows).astype(np.float32)
    for table, own, options in (
        (CosineIndex.build(unit), unit, {}),
        (InvertedIndex.build(rows), rows, {"metric": "l1"}),
        (Histograms.build(rows, colors=20), rows, {"color_weight": 0.3}),
    ):
        a, b, c = (all_scores(table, own[[i]], 30, **options) for i in range(3))
        together = all_scores(table, own[:3], 30, taste_weights(2, 1), **options)
        np.testing.assert_allclose(together, (a + b - c) / 2, atol=1e-5)


@pytest.mark.parametrize(("width", "share"), [(49, 1.0), (130, 1.0), (130, 0.5), (130, 0.1), (347, 0.002), (1100, 0.5)])
def test_the_compressed_scan_keeps_recall_under_any_filter(width, share):
    rng, size = np.random.default_rng(0), COMPRESS_FROM + 77
    vectors = normalize(rng.standard_normal((size, width)) + 2 * rng.standard_normal((50, width))[np.arange(size) % 50])
    table, allowed = CosineIndex.build(vectors), rng.random(size) < share
    assert "codes" in table.arrays
    recalled = []
    for query in vectors[:20]:
        rows, scores = table.search(query[None], ONE, allowed, 10)
        assert allowed[rows].all()
        np.testing.assert_allclose(scores, vectors[rows] @ query, atol=1e-5)
        recalled += np.isin(np.argsort(np.where(allowed, -vectors @ query, 9))[:10], rows).tolist()
    assert np.mean(recalled) >= 0.95


@pytest.mark.parametrize("left_out", [1500, 9000, 2 * COMPRESS_FROM])
def test_a_filter_that_leaves_out_all_the_nearest_works_still_finds_the_next(left_out):
    vectors = normalize(np.random.default_rng(0).standard_normal((2 * COMPRESS_FROM, 48))).astype(np.float32)
    order, allowed = np.argsort(-vectors @ vectors[0]), np.ones(len(vectors), bool)
    allowed[order[:left_out]] = False
    rows, _ = CosineIndex.build(vectors).search(vectors[:1], ONE, allowed, 10)
    expected = order[left_out : left_out + 10]
    assert len(rows) == len(expected) and allowed[rows].all() and len(np.setdiff1d(expected, rows)) <= 1


def test_an_index_with_the_first_release_s_sketch_is_scored_exactly():
    vectors = normalize(np.random.default_rng(0).standard_normal((COMPRESS_FROM, 48))).astype(np.float32)
    table = CosineIndex({"vectors": vectors, "sketch": np.zeros((40, 24, 256), np.uint8), "rotation": np.eye(48)})
    rows, _ = table.search(vectors[:1], ONE, np.ones(len(vectors), bool), 10)
    assert rows.tolist() == np.argsort(-vectors @ vectors[0])[:10].tolist()


def test_codes_that_do_not_fit_their_vectors_are_refused():
    arrays = CosineIndex.build(normalize(np.random.default_rng(0).standard_normal((COMPRESS_FROM, 48)))).arrays
    for name in ("vectors", "codebook"):
        with pytest.raises(ValueError, match="disagree"):
            CosineIndex(arrays | {name: arrays[name][:-1]})


def test_joining_keeps_a_class_together_without_ties():
    rng, labels = np.random.default_rng(0), np.arange(12) % 3
    learned = towards_classes(normalize(np.eye(3)[labels] + 0.3 * rng.random((12, 3))), labels)
    vectors = joined([learned], rng.standard_normal((12, 64)))
    cosines = vectors @ vectors[0]
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-6)
    assert set(np.argsort(-cosines)[:4]) == {0, 3, 6, 9}
    assert len(np.unique(cosines.round(4))) == 12


@given(st.lists(st.booleans(), min_size=2, max_size=30).filter(any))
def test_average_precision(relevant):
    expected = average_precision_score(relevant, -np.arange(len(relevant)))
    assert average_precision(np.array(relevant)) == pytest.approx(expected)
    assert average_precision(np.array(relevant), 2 * sum(relevant)) == pytest.approx(expected / 2)


def test_relevance_passes_over_missing_labels():
    ranked = np.array([[0, 1], [-1, 0], [1, 1], [0, 0]])
    criteria = {name: hits.tolist() for name, hits in relevance(np.array([0, 0]), ranked, ["a", "b"]).items()}
    assert criteria == {"a": [1, 0, 1], "b": [0, 1, 0, 1], "both": [0, 0, 1], "either": [1, 0, 1]}
    assert list(relevance(np.array([-1, 0]), ranked, ["a", "b"])) == ["b"]
    assert ranking_scores(np.array([False, True, True, False, True]))["precision_at_4"] == 0.5
