"""Models whose features come from a network."""

import shutil
from pathlib import Path

import pytest

import scmfa
from scmfa import Collection, Config, Model, UserError, Workspace

WEIGHTS = Path(__file__).parents[1] / "fixtures" / "format-1" / "release" / "weights"


def test_a_model_finds_its_folder_of_weights_and_does_not_name_it(paintings, tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("SCMFA_CACHE", str(tmp_path / "cache"))
    folder = shutil.copytree(next(WEIGHTS.glob("*dino*")), tmp_path / "private" / "weights")
    table = Config.load(tiny).model_dump()
    table["blocks"] += (
        {"descriptor": "backbone", "encoder": "mean", "options": {"weights": str(folder), "layers": [1]}},
    )
    workspace, query = Workspace(tmp_path / "w"), paintings.parent / "images" / "tiler-a-03.jpg"
    scmfa.train(workspace, Collection.load(paintings), ["style"], Config(**table))
    assert b"private" not in workspace.model_path("style").read_bytes()
    assert Model.load(workspace.model_path("style")).predict(query)[0]["label"] == "Tiling"


@pytest.mark.parametrize("options", [{}, {"weights": "w", "layer": 1}, {"weights": "w", "precision": "int4"}])
def test_a_mistake_in_a_backbone_is_named(options):
    with pytest.raises(UserError, match="precision"):
        Config.from_table({"blocks": [{"descriptor": "backbone", "options": options}]}, "test")
