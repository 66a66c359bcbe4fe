"""scmfa deletes and overwrites only what it wrote."""

import shutil
from pathlib import Path

import pytest

from scmfa.storage.outputs import RECORD

WORKSPACE = Path("scmfa-workspace")


@pytest.fixture
def other(paintings, tmp_path):
    """A few of the same pictures, in a folder per painter."""
    for path in paintings.parent.glob("images/stippler-[ab]-0[1-5].jpg"):
        (tmp_path / "other" / path.stem[:-3]).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, tmp_path / "other" / path.stem[:-3])
    return tmp_path / "other"


@pytest.mark.parametrize("marked", [True, False])
def test_a_cache_on_a_shared_disk_deletes_only_its_entries(cli, trained, tmp_path, marked):
    disk = (WORKSPACE / "cache").rename(tmp_path / "disk")
    (WORKSPACE / "cache").symlink_to(disk)
    for mark in [] if marked else list(disk.glob("*/.scmfa-cache")):
        mark.unlink()
        if not mark.parent.name.startswith(("vectors", "encoders")):  # the first release had no such folder
            shutil.rmtree(mark.parent)
    mine = {disk / "photos" / ("a" * 32), disk / "digests/list.txt", next(disk.glob("encoders-*")) / "notes"}
    for path in mine:
        path.parent.mkdir(exist_ok=True)
        path.write_text("my own")
    assert cli("cache", "--clear", "--json").json["freed"] > 0
    assert {path for path in disk.rglob("[!.]*") if path.is_file()} == mine


def test_a_montage_replaces_a_montage_and_never_a_painting(cli, trained, other):
    cli("index")
    paintings = sorted(other.glob("*/*.jpg"))[:3]
    before = paintings[0].read_bytes()
    for given in (paintings[:2], paintings):
        assert "overwrite" in cli("recommend", "--montage", *given, "--top", 1, code=2).err
    assert paintings[0].read_bytes() == before and len(list(paintings[0].parent.iterdir())) == 5
    sheets = [cli("recommend", each, "--montage", "s.png") and Path("s.png").read_bytes() for each in paintings[:2]]
    assert sheets[0] != sheets[1]


def test_edited_plots_and_explanations_stay(cli, trained):
    def draw():
        explained = cli("predict", trained.parent / "images/copy.jpg", "--explain", "why", "--json").json[0]
        return Path(explained["explanation"]), Path(cli("evaluate", "--json").json["artist"]["plot"])

    first = draw()
    assert draw() == first
    for path in first:
        path.write_text("annotated")
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in draw())
    assert all(path.read_text() == "annotated" for path in first)


@pytest.mark.parametrize("recorded", [True, False])
def test_result_folders_are_renewed_around_the_users_files(cli, trained, edit, recorded):
    def run():
        cli("influence"), cli("report"), cli("evaluate")
        return {path.as_posix() for path in WORKSPACE.glob("[eir]*/**/*.*")}

    before = run()
    if not recorded:  # as 1.0.0 left it, which wrote none of these
        for name in (RECORD, "influence/nearest.csv", "influence/influences.csv", "influence/timeline.png"):
            (WORKSPACE / name).unlink()
    mine = {f"{WORKSPACE}/{name}" for name in ("influence/notes.csv", "report/works/0/mine.jpg")}
    for name in mine:
        Path(name).write_text("mine")
    edit(lambda rows: rows[1:])
    assert run() == before - {f"{WORKSPACE}/report/works/0/55.jpg"} | mine


def test_a_report_does_not_replace_the_users_own_page(cli, trained, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/index.html").write_text("my home page")
    (WORKSPACE / "report").symlink_to(tmp_path / "site")
    assert "will not overwrite" in cli("report", code=2).err
    assert [path.read_text() for path in (tmp_path / "site").iterdir()] == ["my home page"]


def test_looking_at_a_folder_does_not_change_the_collection(cli, trained, other):
    cli("index")
    for command in (["audit"], ["influence"], ["report"], ["evaluate"], ["evaluate", "--retrieval"]):
        cli(*command, other)
        assert cli("index", "--json").json["images"] == 56


def test_an_index_of_another_collection_takes_replace(cli, trained, other, tmp_path):
    cli("index")
    assert "--replace" in cli("index", other, code=2).err
    assert cli("index", trained.parent.rename(tmp_path / "moved") / trained.name, "--json").json["computed"] == 0
    assert cli("index", other, "--replace", "--json").json["images"] == 10


def test_the_demo_runs_again_but_keeps_the_users_model_table_and_paintings(cli, tiny, monkeypatch):
    from scmfa import Config
    from scmfa.dataset import synthetic

    paint, quick = synthetic.paint_collection, Config.load(tiny).model_copy(update={"name": "default"})
    monkeypatch.setattr(synthetic, "paint_collection", lambda folder: paint(folder, works_per_painter=6, painters=6))
    monkeypatch.setattr(Config, "preset", lambda *_: quick)
    assert cli("demo", "--json").json == cli("demo", "--json").json
    cli("train", "--task", "artist", "--config", tiny, "--workspace", "scmfa-demo/workspace")
    table, picture = Path("scmfa-demo/paintings/paintings.csv"), Path("scmfa-demo/paintings/images/copy.jpg")
    for path in (table, picture):
        path.write_bytes(path.read_bytes() + b"\n")
    mine = {
        path: path.read_bytes() for path in (table, picture, Path("scmfa-demo/workspace/models/artist.safetensors"))
    }
    assert "of your own" in cli("demo", code=2).err
    assert all(path.read_bytes() == content for path, content in mine.items())
