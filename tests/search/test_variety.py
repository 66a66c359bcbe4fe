"""Recommendations by look, and lists that one painter does not fill."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scmfa
from scmfa import Collection, Config, ImageIndex, Workspace
from scmfa.search.catalogue import Catalogue, coded
from scmfa.search.variety import varied


@given(st.lists(st.sampled_from(["a", "b", "c", None]), max_size=25), st.integers(1, 12), st.integers(1, 5))
def test_a_varied_list_is_the_greedy_one(painters, top, most):
    rows, names = np.arange(len(painters)), [""] * len(painters)
    catalogue = Catalogue(rows, names, names, names, rows, rows, *coded({"artist": painters}, len(rows)), len(rows))

    def rank(allowed, count):
        return [catalogue.match(row, -row) for row in np.flatnonzero(allowed)[:count]]

    surplus = [painter is not None and painters[:row].count(painter) >= most for row, painter in enumerate(painters)]
    expected = sorted(sorted(rows, key=surplus.__getitem__)[:top])
    assert [match.id for match in varied(rank, catalogue, rows >= 0, top, most)] == expected


@pytest.fixture(scope="module")
def workspace(paintings, tiny, tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("variety"))
    scmfa.train(workspace, Collection.load(paintings), ["artist"], Config.load(tiny))
    return workspace


def test_one_painter_fills_a_list_only_if_asked(paintings, workspace):
    index, query = ImageIndex.build(paintings, workspace), paintings.parent / "images" / "tiler-a-03.jpg"

    def most(**choices):
        found = index.recommend(query, top=6, **choices)
        assert len(found) == 6
        return max(Counter(match.labels["artist"] for match in found).values())

    assert most() == 2 and most(per_painter=6) > 3 and most(where={"artist": "Tiler A"}) == 6


def test_by_look_a_trained_index_ranks_as_an_untrained_one(paintings, workspace, tiny, tmp_path):
    trained = ImageIndex.build(paintings, workspace)
    untrained = ImageIndex.build(paintings, tmp_path, config=Config.load(tiny))
    query = paintings.parent / "images" / "tiler-a-03.jpg"
    found, expected = trained.recommend(query, look=True), untrained.recommend(query)
    assert [match.file for match in found] == [match.file for match in expected]
    assert [match.score for match in found] == pytest.approx([match.score for match in expected], abs=1e-3)
