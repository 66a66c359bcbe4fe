from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from scmfa.learning.graphs import balanced_sample, intrinsic_graph, laplacian, penalty_graph

cases = given(st.integers(0, 1000), st.lists(st.integers(0, 3), min_size=2, max_size=20), st.integers(1, 8))


def edges(graph):
    assert (graph != graph.T).nnz == 0
    return {frozenset(edge) for edge in zip(*graph.nonzero(), strict=True)}


@cases
def test_intrinsic_graph_joins_each_sample_to_its_nearest_classmates(seed, labels, k):
    y = np.array(labels)
    x = np.random.default_rng(seed).normal(size=(len(y), 3))
    groups = np.random.default_rng(seed).integers(0, 12, len(y))
    expected = set()
    for i in range(len(y)):
        mates = sorted((np.linalg.norm(x[i] - x[j]), j) for j in np.flatnonzero((groups != groups[i]) & (y == y[i])))
        expected |= {frozenset((i, j)) for _, j in mates[:k]}
    assert edges(intrinsic_graph(x @ x.T, y, groups, k)) == expected


@cases
def test_penalty_graph_holds_the_closest_pairs_across_each_margin(seed, labels, k):
    y = np.array(labels)
    x = np.random.default_rng(seed).normal(size=(len(y), 3))
    pairs = sorted(combinations(range(len(y)), 2), key=lambda pair: np.linalg.norm(x[pair[0]] - x[pair[1]]))
    expected = set()
    for c in set(labels):
        expected |= set([frozenset((i, j)) for i, j in pairs if (y[i] == c) != (y[j] == c)][:k])
    assert edges(penalty_graph(x @ x.T, y, k)) == expected


@cases
def test_laplacian_sums_squared_differences_over_edges(seed, labels, k):
    x = np.random.default_rng(seed).normal(size=(len(labels), 1))
    graph = intrinsic_graph(x @ x.T, np.array(labels), np.arange(len(x)), k)
    assert np.isclose((x.T @ laplacian(graph) @ x).item(), sum((x[i, 0] - x[j, 0]) ** 2 for i, j in edges(graph)))


def test_a_sample_thins_the_largest_classes_first():
    y = np.repeat([0, 1, 2], [100, 3, 50])
    assert np.bincount(y[balanced_sample(y, 23)]).tolist() == [10, 3, 10]
