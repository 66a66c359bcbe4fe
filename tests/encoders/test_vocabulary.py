import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from scmfa import BagOfFeatures, UserError
from scmfa.encoders.base import View
from scmfa.encoders.block import Block
from scmfa.encoders.kmeans import kmeans, nearest_centre, random_start
from scmfa.encoders.palette import picture_palette
from scmfa.encoders.vocabulary import Words, vocabulary, word_finder
from scmfa.features.picture import Picture


def points(count, width, seed=0):
    return np.random.default_rng(seed).random((count, width), np.float32)


def view(descriptors, strengths=None):
    return View(np.zeros((len(descriptors), 2)), np.float32(descriptors), strengths)


def noise(seed, shape=(48, 64, 3)):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


@given(st.integers(1, 400), st.sampled_from([1, 3, 5, 8, 9, 64]), st.integers(0, 1000))
def test_the_nearest_centre_is_exact(count, width, seed):
    centres, queries = points(count, width, seed), 3 * points(50, width, seed + 1) - 1
    distances = cdist(queries, centres)
    np.testing.assert_allclose(distances[np.arange(50), nearest_centre(centres)(queries)], distances.min(1), atol=1e-4)


def test_the_nearest_of_thousands_of_centres_is_exact_and_a_point_that_is_no_number_gets_one():
    centres, queries = points(9000, 5), points(300, 5, 1)
    queries[:2, 0] = np.nan, np.inf
    found = nearest_centre(centres)(queries)
    np.testing.assert_array_equal(found[2:], cdist(queries[2:], centres).argmin(axis=1))
    assert set(found[:2]) <= set(range(9000))


def test_kmeans_of_many_centres_takes_lloyd_s_steps_on_any_number_of_threads():
    data = points(8000, 5)
    found = kmeans(data, data[:600], iterations=5)
    expected = KMeans(600, init=data[:600], max_iter=5, tol=0).fit(data.astype(float)).cluster_centers_
    np.testing.assert_allclose(found, expected, atol=1e-5)
    np.testing.assert_array_equal(kmeans(data, data[:600], iterations=5, jobs=3), found)


def test_a_start_finds_the_rare_points_among_many_repeats():
    data = np.repeat(points(5, 3), [996, 1, 1, 1, 1], axis=0)
    assert len(np.unique(random_start(data, 5, np.random.default_rng(0)), axis=0)) == 5


@pytest.mark.parametrize("width", [5, 16])
def test_kmeans_fits_as_well_as_scikit_learn(width):
    data = points(3000, width)
    ours = cdist(data, kmeans(data, random_start(data, 100, np.random.default_rng(0))), "sqeuclidean").min(axis=1).sum()
    assert ours < 1.05 * KMeans(100, n_init=1, random_state=0).fit(data).inertia_


def test_kmeans_takes_lloyd_s_steps_from_the_best_start():
    data = points(600, 12)
    oracles = [KMeans(5, init=start, max_iter=300, tol=0).fit(data) for start in data[:15].reshape(3, 5, 12)]
    expected = min(oracles, key=lambda oracle: oracle.inertia_).cluster_centers_
    np.testing.assert_allclose(kmeans(data, *data[:15].reshape(3, 5, 12), iterations=300), expected, atol=1e-5)


def test_few_distinct_points_give_few_words():
    state = Words(10, levels=2).fit(np.repeat(points(3, 4), 20, axis=0), 0)
    assert len(vocabulary(state)) == 3


def test_a_tree_takes_the_nearest_branch_at_each_level():
    data = points(2000, 3)
    state = Words(4, levels=2).fit(data, 0)
    branches = cdist(data, state["centres0"]).argmin(axis=1)
    within = np.where(np.arange(16) // 4 == branches[:, None], cdist(data, state["centres1"]), np.inf)
    np.testing.assert_array_equal(word_finder(state)(data), within.argmin(axis=1))


def test_each_class_gets_its_share_of_the_words():
    classes = np.repeat([7, 9], [950, 50])
    words = vocabulary(Words(11).fit(points(1000, 2) + 5 * (classes[:, None] == 9), 0, classes))
    assert sorted(np.bincount(words[:, 0] > 3)) == [5, 6]
    assert len(vocabulary(Words(3).fit(points(100, 2), 0, np.arange(100)))) == 3


def test_whitening_makes_the_distance_mahalanobis():
    data = points(4000, 3) @ np.float32([[1, 0.5, 0], [0, 1, 0.5], [0, 0, 1]])
    state = Words(8, whiten=True).fit(data, 0)
    words = vocabulary(state) @ np.linalg.inv(state["whitening"])
    expected = cdist(data, words, "mahalanobis", VI=np.linalg.inv(np.cov(data.T))).argmin(axis=1)
    assert np.mean(word_finder(state)(data) == expected) > 0.98


def test_only_the_strongest_are_sampled_and_only_the_dominant_kept():
    numbers = np.arange(10.0)
    sample = Words(strongest=0.3).sample(view(numbers[:, None], numbers), 100, np.random.default_rng(0))
    assert sorted(sample.ravel()) == [7, 8, 9]
    words, data = Words(4, dominant=2, power=1), np.repeat(numbers[:4], [1, 4, 2, 3])[:, None]
    state = words.fit(np.float32(data), 0)
    vector = words.encoder_for(state)([view(data)])
    np.testing.assert_allclose(vector[vocabulary(state)[:, 0].argsort()], [0, 0.8, 0, 0.6])


@pytest.mark.parametrize("wrong", [{"branches": 0}, {"levels": 9}, {"strongest": 0}, {"dominant": 0}, {"power": 2}])
def test_wrong_settings_are_named(wrong):
    with pytest.raises(UserError, match=next(iter(wrong))):
        Words(**wrong)


@pytest.mark.parametrize(
    "block",
    [
        Block("surf", ("ycbcr.y",), "words", encoding={"branches": 9, "whiten": True}),
        Block("surf", ("ycbcr.y",), "words", {"detect": True, "upright": False}, {"branches": 9}),
        Block("surf", ("ycbcr.y",), "fisher", encoding={"components": 2}),
        Block("sift", ("ycbcr.y",), "words", encoding={"branches": 3, "levels": 2}),
        Block("layout", (), "words", encoding={"branches": 9}, mirror=True),
        Block("pixels", (), "mean"),
    ],
)
def test_descriptors_and_encoders_mix_on_any_picture(block):
    block.check()
    encode = block.encoder_for(block.fit(block.sample(Picture(noise(0, (160, 160, 3))), 300, 0), 0))
    vectors = [encode(Picture(rgb)) for rgb in (noise(1), noise(2, (1, 300, 3)), np.zeros((40, 40, 3), np.uint8))]
    assert np.isfinite(np.stack(vectors)).all()


def test_a_picture_s_palette():
    rgb = np.zeros((56, 56, 3), np.uint8)
    rgb[:14] = (200, 30, 10)
    colors, shares = picture_palette(rgb)
    assert (colors.tolist(), shares.tolist()) == ([[0, 0, 0], [200, 30, 10]], [0.75, 0.25])
    assert picture_palette(rgb[:1, :1])[0].tolist() == [[200, 30, 10]]
    assert np.array_equal(picture_palette(noise(1))[0], picture_palette(noise(1))[0])


def test_the_bag_counts_a_custom_extractor_s_features():
    def pixels(rgb, every):
        return rgb.reshape(-1, 3)[::every], np.ones(len(rgb.reshape(-1, 3)[::every]))

    images = [noise(seed) for seed in range(3)]
    bag = BagOfFeatures(pixels, options={"every": 7}, branches=12, size=64).fit(images)
    expected = np.bincount(cdist(pixels(images[0], 7)[0], bag.vocabulary_).argmin(axis=1), minlength=12)
    np.testing.assert_array_equal(bag.transform(images)[0], expected)
    np.testing.assert_array_equal(clone(bag).set_params(n_jobs=1).fit(images).vocabulary_, bag.vocabulary_)
    for extractor in (lambda rgb: rgb, lambda rgb: np.zeros((0, 5)), lambda rgb: np.full((2, 2), np.nan)):
        with pytest.raises(UserError, match="extractor"):
            BagOfFeatures(extractor).fit(images)


def test_the_bag_works_in_a_pipeline():
    labels = np.arange(12) % 2
    images = [noise(seed) // (1 + 3 * label).astype(np.uint8) for seed, label in enumerate(labels)]
    pipeline = make_pipeline(BagOfFeatures("layout", branches=8, per_class=True, size=64), LinearSVC())
    assert pipeline.fit(images[:8], labels[:8]).score(images[8:], labels[8:]) == 1
