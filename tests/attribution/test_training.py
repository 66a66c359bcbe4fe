import os
import runpy
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import scmfa
from scmfa import Collection, Config, Model, UserError, Workspace
from scmfa.attribution.apply import appearance_of, predict_rows
from scmfa.attribution.explain import Occlusions, cell_masks, encode_hidden, label_scores
from scmfa.embedding.dataset import scan
from scmfa.embedding.embedders import Batch
from scmfa.embedding.vectors import Vectors
from scmfa.encoders.images import as_picture
from scmfa.features import registry
from scmfa.learning import blocks, learner


def train(table, folder, config, task="artist", **running):
    training = scmfa.train(Workspace(folder, **running), Collection.load(table), [task], config)
    return training.dataset, training.models[0]


@pytest.fixture
def config(tiny):
    return Config.load(tiny)


@pytest.fixture
def encodings(monkeypatch):
    """The number of blocks that each call of the encoder computed."""
    counts, entries = [], Batch.entries
    monkeypatch.setattr(
        Batch, "entries", lambda batch, embedders: counts.append(len(embedders)) or entries(batch, embedders)
    )
    return counts


def test_the_model_does_not_depend_on_the_number_of_jobs(paintings, tmp_path, config):
    models = [train(paintings, tmp_path / str(jobs), config, jobs=jobs)[1] for jobs in (1, 3)]
    assert models[0].id == models[1].id
    assert models[0].predict([paintings.parent], jobs=1) == models[1].predict([paintings.parent], jobs=3)


def test_test_works_have_no_effect_on_the_model(own_paintings, tmp_path, config):
    works, before = train(own_paintings, tmp_path / "before", config)
    for row in works.part("test"):
        Image.effect_noise((200, 200), 50).save(works.collection.paths[row])
    assert train(own_paintings, tmp_path / "after", config)[1].id == before.id


def test_only_what_changed_is_encoded_again(own_paintings, tmp_path, config, encodings):
    works, model = train(own_paintings, tmp_path / "w", config)
    assert len(encodings) == len(works.training)
    encodings.clear()

    first = works.collection.paths[1]
    os.utime(works.collection.paths[0])
    first.rename(first.with_name("renamed.jpg"))
    own_paintings.write_text(own_paintings.read_text().replace(first.name, "renamed.jpg"))
    works, _ = train(own_paintings, tmp_path / "w", config, task="style")
    assert not encodings

    row = works.part("test")[:1]
    before = predict_rows(model, works, row).embedding
    path = works.collection.paths[row[0]]
    times = path.stat()
    Image.open(path).rotate(90).save(path)
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    works, _ = train(own_paintings, tmp_path / "w", config)
    assert not np.allclose(predict_rows(model, works, row).embedding, before, atol=0.01)

    encodings.clear()
    changed = config.blocks[0].model_copy(update={"options": {"step": 5}})
    train(own_paintings, tmp_path / "w", config.model_copy(update={"blocks": (changed, config.blocks[1])}))
    assert encodings == [1] * len(works.training)


def test_damaged_cache_entries_are_computed_again(paintings, tmp_path, config):
    _, model = train(paintings, tmp_path, config)
    for number, entry in enumerate(sorted((tmp_path / "cache").glob("*/*"))):
        content = entry.read_bytes()
        entry.write_bytes([b"", content[:-9], b"\x7f" * 9 + content[9:]][number % 3])
    assert train(paintings, tmp_path, config)[1].id == model.id


def test_a_model_works_alone_and_holds_no_path(own_paintings, paintings, tmp_path, config):
    _, model = train(own_paintings, tmp_path / "w", config)
    sent = shutil.copy(Workspace(tmp_path / "w").model_path("artist"), tmp_path / "sent")
    shutil.rmtree(tmp_path / "w")
    shutil.rmtree(own_paintings.parent)
    assert Model.load(sent).predict([paintings.parent]) == model.predict([paintings.parent])
    assert str(tmp_path).encode() not in sent.read_bytes()


def test_a_strangers_model_cannot_name_code_to_run(paintings, tmp_path, config):
    _, model = train(paintings, tmp_path, config)
    object.__setattr__(model.pipeline.embedders[0].block, "descriptor", "os:getcwd")
    model.save(tmp_path / "strange")
    with pytest.raises(UserError, match="unknown descriptor"):
        Model.load(tmp_path / "strange").predict([paintings.parent])


def test_the_streamed_path_learns_what_the_exact_one_does(paintings, tmp_path, config, monkeypatch):
    collection = Collection.load(paintings)
    exact = scmfa.evaluate(Workspace(tmp_path / "exact"), collection, ["style"], config)[0]
    monkeypatch.setattr(learner, "LARGEST_SQUARE", 10)
    streamed = scmfa.evaluate(Workspace(tmp_path / "streamed"), collection, ["style"], config)[0]
    assert exact.scores["accuracy"] > 0.8
    assert np.mean(np.equal(exact.predicted, streamed.predicted)) > 0.85
    assert "unseen_painters" in streamed.scores


def test_the_streamed_model_is_the_same_on_any_number_of_threads(paintings, tmp_path, config, monkeypatch):
    monkeypatch.setattr(learner, "LARGEST_SQUARE", 10)
    monkeypatch.setattr(blocks, "COLUMNS_AT_ONCE", 100)
    assert train(paintings, tmp_path, config, jobs=1)[1].id == train(paintings, tmp_path, config, jobs=3)[1].id


def test_a_models_appearance_vectors_are_those_of_its_pipeline(paintings, tmp_path, config):
    works, model = train(paintings, tmp_path, config)
    computed = Vectors(works, model.pipeline).appearance(np.arange(len(works)))
    np.testing.assert_allclose(appearance_of(model, works, np.arange(len(works))), computed, atol=1e-5)


def test_python_calls_know_what_the_folders_were_trained_as(paintings, tmp_path, config):
    table, workspace = Collection.load(paintings), Workspace(tmp_path / "w")
    for path, artist in zip(table.paths, table.labels["artist"], strict=True):
        (tmp_path / "folders" / artist).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, tmp_path / "folders" / artist)
    collection = Collection.load(tmp_path / "folders")
    scmfa.train(workspace, collection, ["artist"], config)
    assert scmfa.audit(workspace, collection).tasks == ["artist"]
    assert scmfa.analyze_influence(workspace, collection).column == "artist"
    assert r'"task\":\"artist' in scmfa.write_report(workspace, collection).page.with_name("data.js").read_text()


def test_a_test_part_of_nothing_but_views_of_training_works_is_named(paintings, tmp_path, config, caplog):
    collection = Collection.load(paintings)
    views = replace(collection, same_work=collection.labels["artist"])
    scmfa.evaluate(Workspace(tmp_path), views, ["style"], config)
    assert "a copy or a view of a training work" in caplog.text


def test_a_run_that_cannot_fit_on_the_disk_stops_before_it_starts(paintings, tmp_path, config, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(UserError, match="The features need"):
        train(paintings, tmp_path, config)
    assert not list(tmp_path.glob("cache/vectors-*/*"))


def test_a_descriptor_plugs_in_from_outside(paintings, tmp_path, monkeypatch):
    def slopes(channel, *, side=4):
        windows = np.lib.stride_tricks.sliding_window_view(channel, (side, side))[::side, ::side]
        positions = np.indices(windows.shape[:2])[::-1].reshape(2, -1).T * side
        patches = windows.reshape(-1, side * side)
        return positions, patches - patches.mean(axis=1, keepdims=True)

    monkeypatch.setattr(registry, "DESCRIPTORS", dict(registry.DESCRIPTORS))
    scmfa.register_descriptor("slopes", slopes)
    config = Config(blocks=[{"descriptor": "slopes", "channels": ["lab.l"], "encoding": {"components": 8}}])
    assert (
        scmfa.evaluate(Workspace(tmp_path), Collection.load(paintings), ["style"], config)[0].scores["accuracy"] > 0.8
    )


def test_an_edited_descriptor_is_learned_again(paintings, tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "DESCRIPTORS", dict(registry.DESCRIPTORS))
    config = Config(size=64, blocks=[{"descriptor": "mine", "channels": ["lab.l"], "encoder": "mean"}])
    appearances = []
    for folder, power in ("first", 1), ("first", 2.5), ("fresh", 2.5):
        source = tmp_path / "mine.py"
        source.write_text(f"def mine(channel):\n    return channel[:, :2], channel[:, :8] ** {power}\n")
        scmfa.register_descriptor("mine", runpy.run_path(str(source))["mine"])
        appearances.append(train(paintings, tmp_path / folder, config)[1].known["appearance"])
    assert not np.allclose(appearances[0], appearances[1])
    np.testing.assert_array_equal(appearances[1], appearances[2])


def test_hiding_the_marked_regions_lowers_the_score_more_than_hiding_others(paintings, tmp_path, config):
    works, model = train(paintings, tmp_path, config)
    runner, rng, scores = Workspace(tmp_path).runner, np.random.default_rng(0), []
    for row in works.part("test")[::2]:
        pixels, label = works.sources[row].pixels(), works.collection.labels["artist"][row]
        masks = cell_masks(pixels.shape).reshape(-1, *pixels.shape[:2])
        np.testing.assert_allclose(masks.sum(axis=0), 1, atol=1e-5)
        order, share = np.argsort(-Occlusions(pixels, runner).support(model, label).ravel()), len(masks) // 4
        choices = order[:share], rng.permutation(order[share:])[:share], order[-share:]
        hidden = encode_hidden(model.pipeline.embedders, pixels, [masks[c].sum(axis=0) for c in choices], runner)
        scores.append(label_scores(model, model.project(model.pipeline.normalised(hidden)), label))
    marked, others, least = np.transpose(scores)
    assert (marked < others).all() and others.mean() < least.mean()


def test_a_files_digest_is_remembered_until_it_is_edited(own_paintings, tmp_path, monkeypatch):
    monkeypatch.setattr("scmfa.storage.database._SETTLED_SECONDS", 0)
    workspace, collection = Workspace(tmp_path / "w"), Collection.load(own_paintings)
    with workspace.writing():
        scan(workspace, collection, 64)
    before, path = scan(workspace, collection, 64).digests, collection.paths[0]
    with monkeypatch.context() as patch:
        patch.delattr("scmfa.storage.database.file_digest")
        assert scan(workspace, collection, 64).digests == before
    times, content = path.stat(), path.read_bytes()
    path.write_bytes(content[:14] + b"\1" + content[15:])
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert scan(workspace, collection, 64).digests[0] != before[0]


def test_an_open_image_is_read_as_its_file_is(tmp_path):
    picture, exif = Image.effect_noise((90, 60), 60).convert("RGBA"), Image.Exif()
    picture.putalpha(Image.linear_gradient("L").resize(picture.size))
    exif[274] = 6
    picture.save(tmp_path / "a.png", exif=exif)
    with Image.open(tmp_path / "a.png") as opened:
        np.testing.assert_array_equal(as_picture(opened, 45).rgb, as_picture(tmp_path / "a.png", 45).rgb)
