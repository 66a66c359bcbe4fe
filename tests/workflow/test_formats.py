"""Files that a release wrote keep opening, and keep their answers. Never regenerate a fixture: add a new one."""

import json
from pathlib import Path

import pytest

from scmfa import ImageIndex, Model

FORMATS = sorted((Path(__file__).parents[1] / "fixtures").glob("format-*"))


@pytest.fixture(params=FORMATS, ids=lambda folder: folder.name)
def stored(request):
    """A workspace made from synthetic works, and what it answered for query.png when it was written."""
    return request.param, json.loads((request.param / "answers.json").read_text())


def test_the_first_format_has_its_fixture():
    assert FORMATS[0].name == "format-1"


def test_a_model_answers_as_it_did(stored):
    folder, expected = stored
    (answer,) = Model.load(folder / "models" / "artist.safetensors").predict([folder / "query.png"])
    assert {c["label"]: c["probability"] for c in answer["candidates"]} == pytest.approx(expected["artist"], abs=0.02)


@pytest.mark.parametrize("by", ["embedding", "keypoints", "layout"])
def test_an_index_answers_as_it_did(stored, by):
    folder, expected = stored
    matches = ImageIndex.open(folder, by).recommend(folder / "query.png", top=100)
    assert {match.file: match.score for match in matches} == pytest.approx(expected[by], abs=0.02)
