"""The `default` preset on real images."""

import csv

import numpy as np
import pytest
from PIL import Image

import scmfa
from scmfa import Collection, Config, Workspace

PAINTERS = """CARAVAGGIO CLAUDE_MONET GUSTAV_KLIMT JOSEPH_MALLORD_WILLIAM_TURNER
    MARK_ROTHKO PIET_MONDRIAN RAPHAEL VINCENT_VAN_GOGH"""


@pytest.fixture(scope="module")
def rows(shared_data):
    with (shared_data / "painting91-labels.csv").open(encoding="utf-8") as file:
        return [row for row in csv.DictReader(file) if row["artist"] in PAINTERS.split()]


@pytest.fixture(scope="module")
def load(shared_data, tmp_path_factory):
    def collection(rows):
        table = tmp_path_factory.mktemp("table") / "works.csv"
        table.write_text("file,artist,split\n" + "".join("{file},{artist},{split}\n".format(**row) for row in rows))
        return Collection.load(table, images=shared_data / "Paintings91" / "Images")

    return collection


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("workspace"))


@pytest.fixture(scope="module")
def model(workspace, load, rows):
    return scmfa.train(workspace, load(rows)).models[0]


def test_eight_painters_are_told_apart(workspace, load, rows, model):
    (evaluation,) = scmfa.evaluate(workspace, load(rows))
    assert len(evaluation.classes) == 8
    assert evaluation.scores["accuracy"] > 0.85 and evaluation.scores["coverage"] > 0.87


def test_photographs_of_flowers_are_not_taken_for_known_paintings(model, shared_data, rows):
    flowers = model.predict(sorted((shared_data / "flowers").glob("*/*.jpg"))[::6])
    paintings = model.predict([shared_data / "Paintings91/Images" / r["file"] for r in rows if r["split"] == "test"])
    assert np.mean([result["verdict"] != "known" for result in flowers]) > 0.4
    assert np.mean([result["verdict"] != "known" for result in paintings]) < 0.15


def test_the_same_painting_at_two_sizes_gets_one_answer(model, shared_data, rows, tmp_path):
    for row in [row for row in rows if row["split"] == "test"][::40]:
        picture = Image.open(shared_data / "Paintings91/Images" / row["file"])
        for factor in (2, 13):
            size = (factor * picture.width, factor * picture.height)
            picture.resize(size, Image.Resampling.LANCZOS).save(tmp_path / f"{factor}.jpg", quality=95)
        small, large = model.predict([tmp_path / "2.jpg", tmp_path / "13.jpg"])
        assert small["label"] == large["label"] and abs(small["probability"] - large["probability"]) < 0.15


def test_every_sample_format_gets_an_answer(model, shared_data):
    files = [path for path in (shared_data / "formats").glob("*/*") if not path.name.startswith("LICENSE")]
    assert len(model.predict([shared_data / "formats"])) == len(files)


def test_the_audit_finds_swapped_labels(workspace, load, rows, model):
    swapped = {row["file"]: rows[number - 100]["artist"] for number, row in enumerate(rows) if number % 20 == 0}
    collection = load([row | {"artist": swapped.get(row["file"], row["artist"])} for row in rows])
    scmfa.train(workspace, collection)
    doubted = {doubt["file"] for doubt in scmfa.audit(workspace, collection).doubtful}
    assert len(doubted & set(swapped)) >= 0.7 * len(swapped)
    assert len(doubted - set(swapped)) <= 0.03 * len(rows)


def test_the_reference_engine_scores_the_same_within_noise(load, rows, tiny, tmp_path):
    pytest.importorskip("cyvlfeat")
    configs = [Config.load(tiny).model_copy(update={"engine": engine}) for engine in ("native", "reference")]
    native, reference = (scmfa.evaluate(Workspace(tmp_path), load(rows), None, c)[0].scores for c in configs)
    low, high = reference["interval"]
    assert 0.5 < low <= native["accuracy"] <= high
