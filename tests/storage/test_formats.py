"""Files that a release wrote keep opening, and keep their answers. Never regenerate a fixture: add a new one."""

import json
import shutil
from pathlib import Path

import pytest

from scmfa import Collection, Config, Corrections, ImageIndex, Model, Shortlists, Workspace, train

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


@pytest.fixture(params=FORMATS, ids=lambda folder: folder.name)
def released(request, cli, tmp_path, monkeypatch):
    """Unpacks a release's files into the folder where `cli` runs, and returns that release's answers."""
    release = request.param / "release"
    shutil.unpack_archive(release / "files.zip", tmp_path)
    monkeypatch.setenv("SCMFA_WORKSPACE", str(tmp_path / "workspace"))
    monkeypatch.setenv("SCMFA_WEIGHTS", str(release / "weights"))
    return json.loads((release / "answers.json").read_text())


first_release = pytest.mark.parametrize("released", FORMATS[:1], indirect=True)
later_releases = pytest.mark.parametrize("released", FORMATS[1:], indirect=True)


def assert_same_predictions(found, expected):
    def by(entries, key, value):
        return {entry[key]: entry[value] for entry in entries}

    for new, old in zip(found, expected, strict=True):
        assert Path(new["file"]).name == Path(old["file"]).name
        for key in ("task", "label", "verdict", "plausible", "held_out"):
            assert new[key] == old[key], (old["file"], key)
        assert new["novelty"] == pytest.approx(old["novelty"], abs=0.05)  # a rank among 21 works, so one step
        assert by(new["nearest"], "file", "label") == by(old["nearest"], "file", "label")
        for field, key, value in (("candidates", "label", "probability"), ("nearest", "file", "score")):
            assert by(new[field], key, value) == pytest.approx(by(old[field], key, value), abs=0.02)


def test_a_workspace_predicts_as_it_did(cli, released):
    found = cli("predict", "queries", "--json").json
    assert_same_predictions([answer for answer in found if answer["task"] != "year"], released["predict"])


@pytest.mark.parametrize("by", ["embedding", "keypoints", "layout"])
def test_a_workspace_recommends_as_it_did(cli, released, by):
    (found,) = cli("recommend", "queries/new-work.jpg", "--by", by, "--top", 100, "--json").json
    scores = {match["file"]: match["score"] for match in found["results"]}
    assert scores == pytest.approx(released["recommend"][by], abs=0.02)


def test_a_workspace_remembers_its_collection(cli, released):
    assert "scmfa-fixture" in cli("audit", code=2).err  # the paintings are no longer there


def test_a_workspace_evaluates_its_stored_model_as_it_did(cli, released):
    found = cli("evaluate", "paintings/paintings.csv", "--task", "artist", "--json").json["artist"]
    for key in ("accuracy", "n_test", "coverage", "plausible_size", "calibration_error"):
        assert found[key] == pytest.approx(released["evaluate"]["artist"][key], abs=0.02)


def test_a_workspace_trains_indexes_and_reports_again(cli, released):
    cli("train", "paintings/paintings.csv")
    assert cli("index", "--json").json["images"] == 30
    tasks = {answer["task"] for answer in released["predict"] + released.get("dates", [])}
    assert {answer["task"] for answer in cli("predict", "queries", "--json").json} == tasks
    cli("report")
    assert Path("workspace/report/index.html").is_file()


@first_release
@pytest.mark.parametrize("network", ["dinov2", "siglip"])
def test_a_model_with_a_backbone_answers_as_it_did(released, network):
    found = Model.load(f"backbones/{network}.safetensors").predict(["queries"])
    assert_same_predictions(found, released[network])


def test_a_model_notices_an_edited_label(cli, released):
    table = Path("paintings/paintings.csv")
    assert "changed after" not in cli("audit", table).err + cli("predict", "queries").err
    table.write_text(table.read_text().replace("Stippler A", "Dotter"))
    assert "changed after" in cli("audit", table).err and "changed after" in cli("predict", "queries").err


@first_release
def test_an_image_that_the_first_release_could_not_read_is_no_edit(cli, released):
    table, extra = Path("paintings/paintings.csv"), Path("paintings/extra.jpg")
    row = next(line for line in table.read_text().splitlines() if ",train" in line)
    table.write_text(f"{table.read_text()}{extra.name},{row.partition(',')[2]}\n")
    extra.write_bytes(b"no picture")
    assert "changed after" not in cli("audit", table).err + cli("predict", "queries").err
    shutil.copy("queries/new-work.jpg", extra)
    assert "changed after" in cli("predict", "queries").err


def test_a_database_remembers_its_collection():
    assert Workspace(FORMATS[1]).last_collection().name == "paintings.csv"


@first_release
def test_the_first_releases_report_is_replaced_but_not_a_picture_that_the_user_converted(cli, released):
    (wall := Path("workspace/report/wall")).mkdir(parents=True)
    for name in "7-7.webp", "7-7.jpg":
        (wall / name).write_bytes(b"a picture")
    cli("report", "paintings/paintings.csv")
    assert [path.name for path in wall.glob("7-7.*")] == ["7-7.jpg"]


@later_releases
def test_a_model_that_weighs_names_answers_as_it_did(released):
    found = Model.load("backbones/names.safetensors").predict(["queries"])
    assert_same_predictions(found, released["backbones"]["names"])


@later_releases
def test_a_workspace_dates_as_it_did(cli, released):
    for new, old in zip(cli("predict", "queries", "--task", "year", "--json").json, released["dates"], strict=True):
        assert [new["estimate"], *new["interval"]] == pytest.approx([old["estimate"], *old["interval"]], abs=1)


@later_releases
def test_a_workspace_keeps_its_corrections_and_shortlists(released):
    workspace, collection = Workspace("workspace"), Collection.load("paintings/paintings.csv")
    corrections = Corrections(workspace, collection).entries()
    assert [(each.column, each.value, each.conflict) for each in corrections] == [("style", "Stippling", False)]
    work, upload = (shortlists := Shortlists(workspace, collection)).items("Loans")
    assert work.note == "Ask about the frame"
    assert shortlists.picture(upload.digest) == ("offer.jpg", Path("queries/new-work.jpg").read_bytes())


def test_a_model_with_the_first_default_is_retrained_with_todays(paintings, tmp_path):
    former = Config.load(FORMATS[0] / "default.toml").model_copy(update={"name": "default", "seed": 3})
    workspace, collection = Workspace(tmp_path), Collection.load(paintings).subset([0, 1, 9, 10])
    train(workspace, collection, ["artist"], former)
    (model,) = train(workspace, collection).models
    assert model.config.blocks == Config.preset().blocks and model.config.seed == 3
