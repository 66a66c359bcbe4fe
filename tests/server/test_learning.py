"""From an empty workspace to a trained one, and staying in step afterwards."""

import io
import shutil
import zipfile
from pathlib import Path

from scmfa import Config, Model, Workspace
from scmfa.dataset.synthetic import paint_collection
from scmfa.web.server import readings


def test_a_curator_trains_corrects_and_sends(start, workspace, own_paintings, tiny):
    app = start(workspace, own_paintings, config=Config.load(tiny))
    data, setup = app.ask("data"), app.ask("setup")
    assert not data["analysed"] and len(data["ids"]) == len(data["files"]) == setup["check"]["images"]
    assert [preset["name"] for preset in setup["presets"]] == ["tiny.toml", "default", "deep", "best"]
    assert setup["chosen"] == ["artist", "style"] and setup["presets"][1]["download_bytes"] == 0
    assert "learned" in app.tell("search", 409, like=data["ids"][:1])["error"]

    assert app.tell("train", tasks=["artist"])["job"]["kind"] == "train"
    assert "Something else" in app.tell("train", 400)["error"]
    assert app.get(f"/api/images/{data['ids'][0]}").status_code == 200
    status = app.settled()
    assert (status["error"], status["trained"], status["preset"]) == (None, ["artist"], "tiny.toml")
    data = app.ask("data")
    assert data["analysed"] and data["version"] == status["version"] and data["answers"][0]["task"] == "artist"
    assert app.get(f"/{data['wall']['url']}overview.jpg").content[6:10] == b"JFIF"

    for work in app.ask("works", where="artist=Tiler A")["works"][:4]:
        changed = app.tell("corrections", works=[work["id"]], column="artist", value="Newcomer")
    assert changed["version"] != data["version"] and app.work(work["file"])["painter"] == "Newcomer"
    assert app.ask("data")["analysed"] and not app.settled()["behind"]
    assert "Newcomer" in Model.load(workspace.model_path("artist")).classes
    later = app.ask("data")
    assert "Newcomer" in later["answers"][0]["classes"] and later["wall"] == data["wall"]

    (workspace.path / "report").mkdir()
    (workspace.path / "report" / "mine.txt").write_text("private")
    assert {"name": "style", "sent": False} in app.ask("report")["columns"]
    app.tell("report", show=["style"])
    assert app.settled()["error"] is None
    written = app.ask("report")["written"]
    assert "style" in written["sent"] and "Newcomer" in app.get("/report/data.js").text
    names = zipfile.ZipFile(io.BytesIO(app.get("/api/report.zip").content)).namelist()
    assert "report/index.html" in names and "report/mine.txt" not in names
    assert app.get("/report/mine.txt").status_code == 404
    app.tell("corrections/undo")
    assert app.ask("report")["written"] is None and app.get(written["url"]).status_code == 409


def test_a_cancelled_training_leaves_no_model_and_no_lock(empty, workspace):
    empty.tell("train", preset="default")
    empty.until(lambda status: status["job"]["total"])
    status = empty.delete("/api/job").json()
    assert (status["job"], status["error"], status["trained"]) == (None, None, [])
    with workspace._lock.acquire(timeout=0):
        assert empty.ask("works")["total"]


def test_a_warm_workspace_opens_with_its_analysis(trained):
    data = trained.ask("data")
    assert data["analysed"] and len(data["palettes"]) == len(data["ids"]) and not trained.ask("status")["behind"]
    assert trained.ask("setup")["presets"][0]["name"] == trained.ask("status")["preset"] == "tiny.toml"
    assert trained.ask("setup")["scores"]["artist"]["accuracy"] > 0.5


def test_looking_at_another_collection_learns_nothing_by_itself(start, trained, workspace, own_paintings):
    before = workspace.last_collection()
    other = start(Workspace(workspace.path), own_paintings.parent / "images")
    status = other.ask("status")
    assert not (status["job"] or status["behind"]) and workspace.last_collection() == before
    assert other.ask("setup")["scores"] == {}


def test_the_app_names_no_command_and_still_offers_to_replace_a_model(start, trained, workspace, tmp_path):
    table = paint_collection(tmp_path / "other", works_per_painter=3, painters=2, seed=7, flaws=False)
    table.write_bytes(table.read_text().replace("Tiler A", "Sérusier").replace("Stippler A", "Dürer").encode("cp1252"))
    other = start(Workspace(workspace.path), table)
    (guess,) = [line for line in other.ask("setup")["lines"] if "guessed" in line]
    assert guess.endswith("save it as CSV UTF-8.")
    other.tell("train", tasks=["artist"])
    status = other.settled()
    assert status["can_replace"] and status["error"].endswith("another collection.")


def test_an_edit_to_the_table_is_shown_and_a_broken_table_loses_nothing(empty, own_paintings):
    text, version = own_paintings.read_text(), empty.ask("status")["version"]
    own_paintings.write_text("")
    assert own_paintings.name in empty.until(lambda status: status["problem"])["problem"]
    assert empty.ask("works")["total"]
    own_paintings.write_text(text.replace("Tiler A", "Mosaicist"))
    assert empty.until(lambda status: status["version"] != version)["problem"] is None
    assert "Mosaicist" in empty.ask("data")["painters"]


def test_the_painters_column_can_be_chosen(empty, workspace):
    assert "style" in empty.ask("setup")["headers"]
    assert "nowhere" in empty.tell("reading", 400, artist_column="nowhere")["error"]
    assert empty.tell("reading", artist_column="style")["check"]["roles"]["artist"] == "style"
    assert "Tiling" in empty.ask("data")["painters"] and "Tiling" in workspace.collection().labels["artist"]


def test_a_job_that_is_running_does_not_undo_the_choice_of_a_column(trained, workspace):
    with workspace.writing():  # which the jobs wait for
        trained.tell("train", tasks=["artist"])
        assert "Wait" in trained.tell("reading", 400, title_column="style")["error"]
        trained.delete("/api/job")
        trained.tell("corrections", works=[trained.ask("data")["ids"][0]], column="style", value="Mosaic")
        assert trained.ask("status")["job"]["kind"] == "update"
        trained.tell("reading", title_column="style")
    assert not trained.settled()["behind"]
    assert trained.ask("setup")["check"]["roles"].get("title") == workspace.collection().roles.get("title") == "style"


def test_the_command_refuses_a_bad_start_in_one_line(cli, empty, own_paintings):
    assert "does not exist" in cli("serve", "nowhere", "--no-browser", code=2).err
    assert "in use" in cli("serve", own_paintings, "--port", empty.link.port, "--no-browser", code=2).err
    assert not Path("scmfa-workspace").exists()


def test_an_image_that_goes_with_no_change_to_the_table_is_noticed_by_the_next_job(
    start, learned, workspace, own_paintings
):
    shutil.copytree(learned, workspace.path)
    app = start(workspace, own_paintings)
    gone = app.ask("works")["works"][0]
    (own_paintings.parent / gone["file"]).unlink()
    assert "is gone" in app.get(gone["image"]).json()["error"]
    app.tell("train")
    assert not app.settled()["behind"]
    data = app.ask("data")
    assert data["analysed"] and gone["id"] not in data["ids"] and len(data["ids"]) == len(data["palettes"])


def test_a_large_collection_opens_as_last_read_and_is_then_read_again(start, workspace, own_paintings, monkeypatch):
    monkeypatch.setattr(readings, "LARGE", 1)
    workspace.create()
    workspace.note(collection := workspace.collection(own_paintings))
    readings.keep(workspace, collection)
    data, options = workspace.to_read()
    recalled = readings.recall(workspace, data, options)
    assert (recalled, recalled.reading, recalled.times) == (collection, collection.reading, collection.times)
    assert readings.recall(workspace, data, options | {"artist_column": "style"}) is None
    collection.paths[0].unlink()
    app = start(workspace)
    app.until(lambda _: app.ask("works")["total"] == len(collection) - 1)
    assert len(readings.recall(workspace, data, options)) == len(collection) - 1
    own_paintings.write_text(own_paintings.read_text().replace("Tiler A", "Tiler Z"))
    assert readings.recall(workspace, data, options) is None
