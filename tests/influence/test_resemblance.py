from itertools import permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA

from scmfa.influence.correlation import ClassMeans
from scmfa.influence.graph import Resemblance, clusters_of
from scmfa.influence.styles import style_plane


def schools(count=4, painters=3, works=20, noise=1.0, seed=0):
    """Painters of one school share most of their mean. Returns works, their painters' numbers, and the true means."""
    random = np.random.default_rng(seed)
    means = np.repeat(random.normal(size=(count, 200)), painters, axis=0) + 0.4 * random.normal(
        size=(count * painters, 200)
    )
    labels = np.repeat(np.arange(len(means)), works)
    return means[labels] + noise * random.normal(size=(len(labels), 200)) + 5, labels, means


def resemblance(vectors, labels, dates=()):
    return Resemblance(vectors, [f"p{label:02}" for label in labels], np.arange(len(labels)), dates)


def graph_of(classes, threshold, files):
    return classes.graph(threshold, classes.links(threshold), files)


def test_correlations_match_sums_over_pairs_of_different_works():
    vectors, labels, _ = schools(works=5)
    centred = vectors - np.mean([vectors[labels == label].mean(axis=0) for label in range(12)], axis=0)
    classes = [centred[labels == label] for label in range(12)]
    lengths = np.sqrt([np.mean([a @ b for a, b in permutations(works, 2)]) for works in classes])
    expected = np.array([[(a @ b.T).mean() for a in classes] for b in classes]) / np.outer(lengths, lengths)
    np.fill_diagonal(expected, 1)
    found = ClassMeans(vectors, labels, np.arange(len(labels))).correlations()
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_noise_does_not_shrink_a_correlation_or_its_bootstrap():
    vectors, labels, means = schools(count=10, noise=3)
    pairs = np.array([(first, first + 1) for first in range(0, 30, 3)])
    classes = ClassMeans(vectors, labels, np.arange(len(labels)))
    truth = np.corrcoef(means - means.mean(axis=0))[*pairs.T].mean()
    assert np.corrcoef(classes.means)[*pairs.T].mean() < truth - 0.2
    assert classes.correlations()[*pairs.T].mean() == pytest.approx(truth, abs=0.03)
    assert classes.resampled(pairs).mean() == pytest.approx(truth, abs=0.05)


def test_copies_and_unlabelled_works_change_nothing():
    vectors, labels, _ = schools()
    rows = np.arange(len(labels))
    more = np.concatenate([rows, [0] * 30, [50]])
    found = ClassMeans(vectors[more], np.append(labels[more[:-1]], -1), more).correlations()
    np.testing.assert_allclose(found, ClassMeans(vectors, labels, rows).correlations(), atol=1e-6)


def test_one_picture_under_two_painters_neither_links_nor_illustrates_them():
    vectors, labels, _ = schools(works=3)
    groups = np.arange(len(labels))
    vectors[[0, 9]], groups[9] = 30, 0
    classes = ClassMeans(vectors, labels, groups)
    assert classes.correlations()[0, 3] < 0.3
    assert (0, 9) not in classes.closest_works(0, 3, 3)
    assert ClassMeans(np.eye(3)[[0, 0, 1]], np.arange(3), np.array([0, 0, 1])).closest_works(0, 1, 1) == []


def test_the_graph_finds_the_schools_and_a_planted_pair_of_works():
    vectors, labels, means = schools()
    vectors[[7, 33]] = means[:2].mean(axis=0) + 5
    graph = graph_of(resemblance(vectors, labels), 0.7, [f"{work}.jpg" for work in range(len(labels))])
    assert type(graph) is nx.Graph
    assert clusters_of(graph) == [[f"p{3 * school + i:02}" for i in range(3)] for school in range(4)]
    edge = graph.edges["p00", "p01"]
    assert (edge["source_work"], edge["target_work"], edge["stability"]) == ("7.jpg", "33.jpg", 1)


def test_stability_is_even_at_the_threshold_and_low_for_a_single_work():
    vectors, labels, _ = schools(noise=0.5)
    found = resemblance(vectors[19:], labels[19:])
    links = found.links(0.6)
    assert all(0.5 < link.stability < 0.75 for link in links if link.source == 0)
    pairs = np.array([link[:2] for link in links if link.source])
    assert (found.correlations[*pairs.T] <= found.classes.resampled(pairs).T).mean() == pytest.approx(0.5, abs=0.2)


def test_edges_point_from_the_earlier_painter():
    vectors, labels, _ = schools(works=3)
    dates = [1650, 1655, 1700, 1600, None, 1500, *[None] * 30]
    graph = graph_of(resemblance(vectors, labels, dates), 0.6, [str(work) for work in range(36)])
    assert (graph.nodes["p00"]["year"], graph.nodes["p01"]["year"]) == (1655, 1550)
    assert not graph.has_edge("p00", "p01")
    edge = graph.edges["p01", "p00"]
    assert edge["dated"] and labels[int(edge["source_work"])] == 1
    assert not graph.edges["p00", "p02"]["dated"]


@given(
    st.lists(st.integers(1, 6), min_size=2, max_size=6), st.integers(1, 5), st.sampled_from([0, 1]), st.integers(0, 99)
)
def test_any_collection_gives_finite_symmetric_correlations(sizes, width, scale, seed):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    found = resemblance(scale * np.random.default_rng(seed).normal(size=(len(labels), width)), labels)
    assert (np.abs(found.correlations) <= 1).all()
    np.testing.assert_allclose(found.correlations, found.correlations.T, atol=1e-6)
    assert sorted(found.seriation()) == list(range(len(sizes)))
    assert len(found.links(-1)) == len(sizes) * (len(sizes) - 1) // 2


def test_seven_hundred_uneven_classes():
    random = np.random.default_rng(0)
    labels = np.repeat(np.arange(700), 2 + 2000 // np.arange(1, 701))
    vectors = random.normal(size=(350, 48))[labels // 2] + 0.3 * random.normal(size=(len(labels), 48))
    graph = graph_of(resemblance(vectors, labels), 0.8, [""] * len(labels))
    assert [len(cluster) for cluster in clusters_of(graph)] == [2] * 350


def test_styles_lie_on_their_principal_components_and_cluster_by_school():
    _, _, means = schools(count=3)
    plane, oracle = style_plane(list("abcdefghi"), means, 3), PCA(2).fit(means)
    np.testing.assert_allclose(np.abs(plane.points), np.abs(oracle.transform(means)), atol=1e-8)
    np.testing.assert_allclose(plane.explained, oracle.explained_variance_ratio_)
    assert plane.clusters == [list("abc"), list("def"), list("ghi")]
    assert style_plane(["a", "b"], means[:2], 3).clusters == [["a"], ["b"]]


@pytest.mark.parametrize(("offset", "kept"), [(0, 1), (20, 1 / 3)])
def test_the_origin_leaves_zero_only_for_a_collection_that_lies_apart(offset, kept):
    means = np.eye(4, 50) + offset
    found = ClassMeans(means, np.arange(4), np.arange(4), prior=2).means
    np.testing.assert_allclose(found.mean(axis=0), kept * means.mean(axis=0), atol=1e-4)
