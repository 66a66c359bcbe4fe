"""The smallest backbone, for real."""

import shutil
import sys

import numpy as np
import pytest

import scmfa
from scmfa import Collection, Config, Model, UserError, Workspace
from scmfa.features import backbone as module
from scmfa.features.picture import Picture

WEIGHTS = "facebook/dinov2-small"


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(UserError, match=r"pip install '\.\[deep\]'"):
        module.weights_digest("facebook/dinov2-unused")


@pytest.fixture
def transformers():
    pytest.importorskip("torch")
    return pytest.importorskip("transformers")


def test_statistics_are_those_of_the_plain_network(transformers):
    import torch

    rgb = np.random.default_rng(0).integers(256, size=(56, 84, 3), dtype=np.uint8)
    inputs = torch.tensor((rgb / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)).permute(2, 0, 1)[None]
    with torch.no_grad():
        output = transformers.AutoModel.from_pretrained(WEIGHTS)(inputs.float(), output_hidden_states=True)
    tokens = output.hidden_states[7][0].numpy()
    tokens = (tokens - tokens.mean(axis=1, keepdims=True)) / np.sqrt(tokens.var(axis=1, keepdims=True) + 1e-5)
    expected = np.concatenate([tokens[0], tokens[1:].mean(axis=0), tokens[1:].std(axis=0)])
    for layers, vector in (([7], expected), ([], output.pooler_output[0].numpy())):
        found = module.backbone(Picture(rgb), weights=WEIGHTS, layers=layers)[1][0]
        assert np.linalg.norm(found - vector) < 0.05 * np.linalg.norm(vector)  # the bound allows for bfloat16


def test_only_the_two_publishers_models_are_downloaded(transformers):
    with pytest.raises(UserError, match="SCMFA_WEIGHTS"):
        module.weights_digest("someone/else")


def test_an_absent_device_is_named(transformers):
    with pytest.raises(UserError, match="--device cpu"):
        module.backbone(Picture(np.zeros((30, 30, 3), np.uint8)), weights=WEIGHTS, device="cuda:99")


def test_a_model_trains_from_a_local_folder_and_refuses_other_weights(transformers, paintings, tiny, tmp_path):
    folder = shutil.copytree(module._folder(WEIGHTS), tmp_path / "weights")
    deep = {"descriptor": "backbone", "encoder": "mean", "standardize": True}
    table = Config.load(tiny).model_dump()
    table["blocks"] += (deep | {"options": {"weights": str(folder), "layers": [6, 12]}},)
    workspace = Workspace(tmp_path / "w")
    (evaluation,) = scmfa.evaluate(workspace, Collection.load(paintings), ["artist"], Config(**table))
    assert evaluation.scores["accuracy"] > 0.8

    with (folder / "model.safetensors").open("r+b") as file:
        file.seek(-4, 2)
        file.write(b"\0\0\0\0")
    module.weights_digest.cache_clear()
    module._network.cache_clear()
    with pytest.raises(UserError, match="not those that the model was trained with"):
        Model.load(workspace.model_path("artist")).predict([paintings.parent / "images" / "copy.jpg"])
