"""Nothing old is shown as current."""

import shutil
from pathlib import Path

import pytest
from PIL import Image

from scmfa import ImageIndex, Workspace
from scmfa.dataset.digests import file_digest
from scmfa.storage import database, files

EDITS = {
    "relabel": lambda rows: [rows[0] | {"artist": "Tiler A"}, *rows[1:]],
    "rename": lambda rows: [row | {"artist": row["artist"].replace("Tiler", "Paver")} for row in rows],
    "views": lambda rows: [row | {"same_work": "one" if n < 2 else ""} for n, row in enumerate(rows)],
    "delete": lambda rows: rows[4:],
}


def found(cli, query, top=99):
    result = cli("recommend", query, "--top", top, "--json")
    return {match["file"]: match["labels"] for match in result.json[0]["results"]}, result.err


def forget_provenance(path, kind):
    """Leave a stored file as release 1.0.0 wrote it."""
    _, header, arrays = files.read(path, kind)
    about = {key: value for key, value in header["about"].items() if key not in ("provenance", "reading", "collection")}
    files.write(path, kind, header | {"about": about}, arrays)


@pytest.mark.parametrize("change", EDITS)
def test_every_reader_says_that_a_model_is_older_than_the_table(cli, trained, edit, report, change):
    def warned():
        commands = [["predict", trained.parent / "images/copy.jpg"], ["audit"], ["index"], ["report"]]
        return {"Run: scmfa train" in cli(*command).err for command in commands}

    cli("evaluate")
    edit(lambda rows: [row | {"year": "1900"} for row in reversed(rows)][::-1])
    assert warned() == {False} and "scores" in report()["evaluations"][0]
    edit(EDITS[change])
    assert warned() == {True} and "scmfa train" in report()["answers"][0]["outdated"]
    cli("train")
    data = report()
    assert warned() == {False} and not data["answers"][0]["outdated"]
    assert data["evaluations"][0]["outdated"].endswith("Run: scmfa evaluate") and "scores" not in data["evaluations"][0]
    accuracy = cli("evaluate", "--json").json["artist"]["accuracy"]
    assert report()["evaluations"][0]["scores"][0][0] == accuracy


@pytest.mark.parametrize("split", ["given", "cv"])
def test_the_score_of_a_model_that_was_not_kept_is_not_the_stored_ones(cli, trained, edit, report, tiny, split):
    Path("seeded.toml").write_text("seed = 1\n" + tiny.read_text())
    cli("evaluate", "--split", split, "--config", "seeded.toml")
    assert "outdated" in report()["evaluations"][0]
    edit(EDITS["relabel"])
    cli("evaluate", "--split", split)
    assert "scmfa train, then scmfa evaluate" in report()["evaluations"][0]["outdated"]


def test_a_corrected_test_label_outdates_the_scores_and_not_the_model(cli, trained, edit, report):
    cli("evaluate")
    edit(lambda rows: [*rows[:2], rows[2] | {"artist": "Tiler A"}, *rows[3:]])
    data = report()
    assert "outdated" in data["evaluations"][0] and not data["answers"][0]["outdated"]


@pytest.mark.parametrize("first_release", [False, True])
def test_recommend_gives_todays_labels_and_files(cli, trained, edit, first_release):
    cli("index")
    if first_release:
        forget_provenance(Path("scmfa-workspace/indexes/embedding.safetensors"), "index")
    query, deleted = (trained.parent / f"images/tiler-a-0{number}.jpg" for number in (1, 2))
    before, warnings = found(cli, query)
    assert len(before) == 55 and not warnings

    deleted.unlink()
    Image.open(query).rotate(180).save(query)
    after, warnings = found(cli, query)
    assert before.keys() - after.keys() == {"images/tiler-a-02.jpg"} and len(after) == 54 and "scmfa index" in warnings
    assert list(found(cli, query, 30)[0]) == list(after)[:30]

    edit(lambda rows: EDITS["rename"](rows)[1:])
    after = found(cli, query)[0]
    assert after["images/tiler-a-03.jpg"]["artist"] == "Paver A" and "images/stippler-a-01.jpg" not in after
    assert len(ImageIndex.open().recommend(query, where={"artist": "Paver A"})) == 7


def test_recommend_follows_a_work_to_another_label_folder(cli, paintings, tiny):
    for path in paintings.parent.glob("images/tiler-*.jpg"):
        Path("wall", path.stem[:-3]).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, Path("wall", path.stem[:-3]))
    cli("index", "wall", "--config", tiny)
    Path("wall/tiler-a/tiler-a-01.jpg").rename("wall/tiler-b/tiler-a-01.jpg")
    results, warnings = found(cli, paintings.parent / "images/copy.jpg")
    assert "tiler-a/tiler-a-01.jpg" not in results and "scmfa index" in warnings


def test_recommend_reads_only_its_results_and_answers_without_the_collection(cli, trained, tmp_path, monkeypatch):
    cli("index")
    query, hashed = shutil.copy(trained.parent / "images/copy.jpg", tmp_path), []
    monkeypatch.setattr(database, "file_digest", lambda path: hashed.append(path) or file_digest(path))
    with monkeypatch.context() as patch:
        patch.delattr(Workspace, "collection")
        before = found(cli, query, 3)[0]
    assert len(hashed) <= 3
    shutil.rmtree(trained.parent)
    after, warnings = found(cli, query, 3)
    assert after == before and "when it was indexed" in warnings


@pytest.mark.parametrize("name", ["artist (1)", "artist_old"])
def test_a_copy_of_a_model_is_ignored_and_named(cli, trained, edit, name):
    copy = shutil.copy("scmfa-workspace/models/artist.safetensors", f"scmfa-workspace/models/{name}.safetensors")
    edit(EDITS["rename"])
    cli("train")
    cli("index")
    result = cli("predict", trained.parent / "images/copy.jpg", "--explain", "why", "--json")
    assert len(result.json) == 1 and result.err.count(copy) == 1
    assert "scmfa index" not in found(cli, trained.parent / "images/copy.jpg")[1]
