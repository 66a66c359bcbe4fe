"""Crops in collections, the cache, models and indexes."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

from scmfa import Collection, Config, ImageIndex, Model, Painting, Workspace, embed, train
from scmfa.dataset.decode import decode
from scmfa.embedding.dataset import scan


def on_a_card(source, target):
    ImageOps.expand(Image.open(source), 70, "white").save(target, quality=95)
    return target


@pytest.fixture
def collection(own_paintings):
    """Twelve works, of which the first lies on a card."""
    whole = Collection.load(own_paintings)
    chosen = whole.subset(whole.training[:12])
    on_a_card(chosen.paths[0], chosen.paths[0])
    return chosen


def test_only_a_cropped_image_has_a_key_of_its_own(collection, tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    with workspace.writing():
        found, whole, again = (scan(workspace, collection, 128, crop) for crop in ("auto", "none", "auto"))
    assert whole.keys == whole.digests == found.digests and again.keys == found.keys
    assert found.keys[0] != whole.keys[0] and found.keys[1:] == whole.keys[1:]
    assert np.array_equal(again.sources[0].pixels(), Painting(collection.paths[0]).pixels(128))
    assert np.array_equal(whole.sources[0].pixels(), decode(collection.paths[0], 128))


def test_a_workspace_keeps_cropped_and_whole_vectors_apart(collection, tmp_path):
    workspace, config = Workspace(tmp_path / "workspace"), Config.preset()
    few = collection.subset([0, 1])
    found, whole = (
        embed(workspace, few, config=config.model_copy(update={"crop": c}))["vectors"] for c in ("auto", "none")
    )
    assert np.array_equal(found[1], whole[1]) and not np.allclose(found[0], whole[0])


def test_a_removed_images_cropped_vectors_are_forgotten(collection, tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    with workspace.writing():
        key, namespace = scan(workspace, collection, 128).keys[0], workspace.cache.namespace("vectors-test")
        namespace.put(key, b"vector")
        collection.paths[0].unlink()
        scan(workspace, collection.subset([1, 2]), 128)
    assert key not in namespace.names()


def test_a_model_records_how_its_works_were_read(collection, tiny, tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    for crop in ("none", "auto"):
        train(workspace, collection, ["artist"], Config.load(tiny).model_copy(update={"crop": crop}))
        assert Model.load(workspace.model_path("artist")).pipeline.crop == crop


def test_recommend_finds_the_painting_unless_told_not_to(cli, paintings, tiny):
    work = sorted(paintings.parent.glob("images/s*.jpg"))[3]
    cli("index", paintings, "--config", tiny)

    def best(*arguments):
        return ImageIndex.open().search(ImageIndex.open().query(on_a_card(work, "card.jpg"), None, *arguments))[0]

    assert Path(best().path) == work and best().score > best("none").score + 0.1
    found, whole = (cli("recommend", "card.jpg", *crop, "--json").json for crop in ([], ["--crop", "none"]))
    assert found != whole
    assert "A crop is auto, none" in cli("recommend", "card.jpg", "--crop", "1,2", code=2).err


@pytest.mark.parametrize("version", [1, 2])
def test_what_was_stored_earlier_takes_a_framed_query_whole(tmp_path, version):
    folder = Path(__file__).parents[1] / "fixtures" / f"format-{version}"
    query, index = on_a_card(folder / "query.png", tmp_path / "card.png"), ImageIndex.open(folder)
    assert Model.load(folder / "models" / "artist.safetensors").pipeline.crop == "none"
    usual, whole, found = (index.query(query, crop=crop).row for crop in (None, "none", "auto"))
    assert np.array_equal(usual, whole) and not np.allclose(usual, found)
