"""What `catch_up` renews besides a model whose pictures or labels have changed."""

import shutil

import pytest

from scmfa import Model, catch_up


@pytest.fixture
def moved(learned, workspace, own_paintings):
    """The learned workspace, with the test's own table as its collection."""
    shutil.copytree(learned, workspace.path)
    catch_up(workspace, workspace.collection(own_paintings), ["artist"])
    return workspace


def test_a_model_learns_the_new_names_of_its_files(moved, own_paintings):
    old, new = "images/tiler-a-01.jpg", "images/renamed.jpg"
    (own_paintings.parent / old).rename(own_paintings.parent / new)
    own_paintings.write_text(own_paintings.read_text().replace(old, new))
    assert catch_up(moved, moved.collection()) == ["artist"]
    assert new in Model.load(moved.model_path("artist")).names


def test_a_column_that_was_chosen_in_the_app_outlasts_the_one_in_the_model(moved):
    catch_up(moved, moved.collection(title_column="style"), ["artist"])
    catch_up(moved, moved.collection(title_column="year"))
    assert moved.collection().roles["title"] == "year"
