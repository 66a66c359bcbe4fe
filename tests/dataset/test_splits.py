import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from scmfa.dataset.splits import assign_folds, merge_groups


@given(st.lists(st.tuples(st.integers(0, 30), st.none() | st.sampled_from("abcdefgh")), min_size=1, max_size=60))
def test_merged_groups_are_connected_components(items):
    linked = np.array([[a == c or (b is not None and b == d) for c, d in items] for a, b in items])
    numbers, names = zip(*items, strict=True)
    assert merge_groups(np.array(numbers), None, names).tolist() == connected_components(linked)[1].tolist()


@given(st.lists(st.tuples(st.integers(-1, 6), st.integers(0, 40)), min_size=1, max_size=80), st.integers(2, 5))
def test_groups_stay_whole_and_a_label_of_two_pure_groups_spans_two_folds(items, n_folds):
    labels, groups = np.array(items).T
    folds = assign_folds(labels, groups, n_folds, seed=0)
    assert folds.min() >= 0 and folds.max() < n_folds
    assert all(len(set(folds[groups == group])) == 1 for group in groups)
    pure = 100 * labels + groups
    folds = assign_folds(labels, pure, n_folds, seed=0)
    assert all(len(set(folds[labels == y])) == min(n_folds, len(set(pure[labels == y]))) for y in labels)


@given(st.lists(st.integers(0, 6), min_size=1, max_size=80), st.integers(2, 5), st.integers(0, 9))
def test_single_items_are_stratified(labels, n_folds, seed):
    labels = np.array(labels)
    folds = assign_folds(labels, np.arange(len(labels)), n_folds, seed)
    assert all(np.ptp(np.bincount(folds[labels == label], minlength=n_folds)) <= 1 for label in labels)


def test_the_seed_decides():
    first, again, other = (assign_folds(np.arange(50) % 3, np.arange(50), 5, seed).tolist() for seed in (0, 0, 1))
    assert first == again != other
