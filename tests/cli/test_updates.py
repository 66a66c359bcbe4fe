"""A change costs only what it touches, and no change costs nothing."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import scmfa
from scmfa import Collection, ImageIndex, Workspace
from scmfa.learning.blocks import Blocks


def results():
    return {p: p.stat().st_mtime_ns for p in Path("scmfa-workspace").glob("[!c]*/**/*") if p.is_file()}


def test_commands_whose_inputs_are_unchanged_write_nothing_again(cli, trained):
    commands = [["train"], ["evaluate"], ["index"], ["influence"], ["report"]]
    first = [cli(*command, "--json").json for command in commands]
    before = results()
    again = [cli(*command, "--json").json for command in commands]
    assert results() == before and again[2]["computed"] == 0
    assert first[:2] + first[3:] == again[:2] + again[3:]
    Path("scmfa-workspace/influence/edges.csv").unlink()
    cli("influence")
    cli("report", "--show", "style")
    assert (
        results().keys() >= before.keys() and results()[data := Path("scmfa-workspace/report/data.js")] != before[data]
    )


def test_an_update_computes_the_new_rows_of_the_kernel_and_gives_the_cold_model(cli, own_paintings, edit, monkeypatch):
    whole = own_paintings.read_text()
    edit(lambda rows: rows[2:])
    cli("train", own_paintings, "--task", "artist")
    own_paintings.write_text(whole.replace("Tiler A,", "Tiler B,", 1))
    rows, grams = [], Blocks.grams
    monkeypatch.setattr(Blocks, "grams", lambda data, *given: rows.append(len(data)) or grams(data, *given))
    cli("train")
    cli("train", own_paintings, "--task", "artist", "--workspace", "cold")
    assert rows == [2, 2, 37]  # the new works against the old and against themselves, and then the cold run
    warm, cold = (
        cli("predict", own_paintings.parent, "--workspace", w, "--json").json for w in ("scmfa-workspace", "cold")
    )
    assert [each["probability"] for each in warm] == pytest.approx([each["probability"] for each in cold], abs=0.01)


def test_the_entries_of_removed_and_replaced_files_are_reclaimed(cli, own_paintings):
    def entries():
        return {path.name for path in Path("scmfa-workspace/cache").glob("vectors-*/[!.]*")}

    cli("index", own_paintings)
    before, images = entries(), own_paintings.parent / "images"
    (images / "tiler-a-01.jpg").unlink()
    (images / "tiler-a-02.jpg").rename(images / "elsewhere.jpg")
    own_paintings.write_text(
        own_paintings.read_text().replace("tiler-a-02", "elsewhere").replace("images/tiler-b-01", "x")
    )
    Image.open(images / "tiler-a-03.jpg").rotate(180).save(images / "tiler-a-03.jpg")
    cli("index")
    assert len(before - entries()) == 2 and len(entries() - before) == 1


def test_one_workspace_serves_many_threads_and_keeps_what_it_opened(cli, trained):
    cli("index")
    workspace, query = Workspace(), trained.parent / "images" / "copy.jpg"

    def job(number):
        if number % 4 == 0:
            scmfa.train(workspace, workspace.collection())
        index = ImageIndex.open(workspace)
        return id(index.table), [match.file for match in index.recommend(query, top=3)]

    with ThreadPoolExecutor(4) as threads:
        first, *others = threads.map(job, range(12))
    assert others == [first] * 11


def test_embed_gives_vectors_and_embeddings_by_name(cli, trained):
    cli("embed", "--output", "out/vectors.npz")
    arrays, collection = np.load("out/vectors.npz"), Collection.load(trained)
    assert arrays["files"].tolist() == collection.names
    assert {len(arrays[name]) for name in ("vectors", "appearance", "embedding_artist")} == {56}
    assert np.flatnonzero(arrays["held_out_artist"]).tolist() == collection.training
    in_memory = scmfa.embed(scmfa.Workspace(), collection)
    assert arrays.keys() == in_memory.keys() and np.array_equal(arrays["vectors"], in_memory["vectors"])
    np.savez("mine.npz", kept=1)
    assert "will not overwrite" in cli("embed", "--output", "mine.npz", code=2).err


def test_embed_can_write_into_a_new_workspace(cli, paintings, tiny):
    cli("embed", paintings, "--config", tiny, "--output", "scmfa-workspace/out/vectors.npz")
    assert len(np.load("scmfa-workspace/out/vectors.npz")["vectors"]) == 56


def test_a_pipeline_of_public_estimators_reproduces_default(paintings, tmp_path):
    collection = Collection.load(paintings).subset(range(54))
    (model,) = scmfa.train(Workspace(tmp_path), collection, ["artist"]).models
    labels = [
        label if part == "train" else None
        for label, part in zip(collection.labels["artist"], collection.split, strict=True)
    ]
    pipeline = scmfa.preset_pipeline().fit(collection.paths, labels)
    queries = collection.paths[2::3]
    expected = [
        {each["label"]: each["probability"] for each in answer["candidates"]}
        for answer in model.predict(queries, top=6)
    ]
    np.testing.assert_allclose(
        pipeline.predict_proba(queries), [[e[c] for c in pipeline.classes_] for e in expected], atol=0.01
    )
    assert len(pipeline[0].get_feature_names_out()) == 118_784


def test_odd_paths_get_one_line(cli):
    Path("loop").symlink_to("loop")
    assert len(cli("train", "~$cat.xlsx", code=2).err.splitlines()) == 1
    assert len(cli("cache", "--workspace", "loop", code=2).err.splitlines()) == 1


def test_a_few_new_works_do_not_refit_the_encoders(cli, own_paintings, edit, tiny):
    whole = own_paintings.read_text()
    edit(lambda rows: rows[2:])
    cli("train", own_paintings, "--task", "artist", "--config", tiny)
    before = set(Path("scmfa-workspace/cache").glob("vectors-*"))
    own_paintings.write_text(whole)
    cli("train")
    assert set(Path("scmfa-workspace/cache").glob("vectors-*")) == before


def test_bringing_an_index_up_to_date_leaves_the_workspaces_collection(cli, trained, edit):
    cli("index")
    second = trained.with_name("second.csv")
    second.write_text(trained.read_text().replace("Tiler A,", "Tiler B,", 1))
    cli("train", second)
    cli("recommend", trained.parent / "images" / "copy.jpg")
    assert Workspace().last_collection() == second
