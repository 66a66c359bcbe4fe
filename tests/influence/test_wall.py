import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import NearestNeighbors

from scmfa.influence.graph import Resemblance
from scmfa.influence.similar import similar_works
from scmfa.influence.wall import grid_layout


@given(st.integers(1, 60), st.sampled_from([0, 1]))
def test_every_work_gets_a_cell_of_its_own(count, scale):
    cells, columns = grid_layout(scale * np.random.default_rng(count).normal(size=(count, 3)))
    assert sorted(cells) == list(range(count)) and 1 <= columns <= count


def test_neighbours_on_the_wall_are_alike():
    points = np.random.default_rng(0).random((580, 2))
    cells, columns = grid_layout(points)
    grid = points[cells].reshape(-1, columns, 2)
    steps = [np.linalg.norm(np.diff(grid, axis=axis), axis=2).mean() for axis in (0, 1)]
    assert max(steps) < 2 / np.sqrt(len(points))  # Twice a perfect lattice's step; a shuffle gives twelve times.


@pytest.mark.parametrize(("count", "recall"), [(300, 1), (9000, 0.95)])
def test_similar_works_are_the_nearest_by_cosine(count, recall):
    vectors = np.random.default_rng(0).normal(size=(count, 8))
    expected = NearestNeighbors(n_neighbors=6, metric="cosine").fit(vectors).kneighbors(vectors[-200:])[1][:, 1:]
    found = similar_works(vectors, np.arange(count), 5)[-200:]
    assert np.mean([np.isin(a, b) for a, b in zip(expected, found, strict=True)]) >= recall


def test_copies_are_not_similar_works():
    groups = np.array([0, 0, 1, 1, 2])
    found = similar_works(np.array([[1, 0], [1, 0.5], [0, 1]])[groups], groups, 8)
    assert [groups[works].tolist() for works in found] == [[1, 2], [1, 2], [0, 2], [0, 2], [1, 0]]


def test_thousands_of_painters_are_ordered_with_the_alike_together():
    rng = np.random.default_rng(0)
    schools = rng.integers(3, size=1500)
    vectors = np.eye(8)[schools] + 0.05 * rng.normal(size=(1500, 8))
    order = Resemblance(vectors, [f"{number:04}" for number in range(1500)], np.arange(1500)).seriation()
    assert sorted(order) == list(range(1500)) and np.count_nonzero(np.diff(schools[order])) == 2
