from pathlib import Path

import pytest

from scmfa.storage.outputs import Outputs


def publish(root, files):
    with Outputs(root).replacing(root / "result") as folder:
        for name, text in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)
    files = (path for path in (root / "result").rglob("*") if path.is_file())
    return {path.relative_to(root / "result").as_posix(): path.read_text() for path in files}


def test_a_result_replaces_the_last_one_even_after_a_move(tmp_path):
    publish(tmp_path / "a", {"é 1.csv": "old", "works/0.webp": "old"})
    assert publish((tmp_path / "a").rename(tmp_path / "b"), {"é 1.csv": "new"}) == {"é 1.csv": "new"}
    assert not (tmp_path / "b/result/works").exists()


def test_what_the_user_saved_copied_or_edited_stays(tmp_path, caplog):
    publish(tmp_path, {"edges.csv": "1", "dropped.csv": "1"})
    mine = {"edges.csv": "edited", "dropped.csv": "edited", "copy.csv": "1", "nodes.csv": "mine"}
    for name, text in mine.items():
        (tmp_path / "result" / name).write_text(text)
    for run in "23":
        expected = mine | {"edges.new.csv": run, "nodes.new.csv": run}
        assert publish(tmp_path, {"edges.csv": run, "nodes.csv": run}) == expected
    assert "The new result is edges.new.csv" in caplog.text


def test_a_link_stays_a_link(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/notes.txt").write_text("mine")
    (tmp_path / "result").symlink_to(tmp_path / "site")
    publish(tmp_path, {"a": "old", "b": "old"})
    assert publish(tmp_path, {"a": "new"}) == {"a": "new", "notes.txt": "mine"} and (tmp_path / "result").is_symlink()


def test_a_file_that_is_open_elsewhere_costs_no_result(tmp_path, monkeypatch, caplog):
    def locked(method):
        def call(*paths, **options):
            if paths[-1] == tmp_path / "result/edges.csv":
                raise PermissionError
            return method(*paths, **options)

        return call

    publish(tmp_path, {"edges.csv": "1", "nodes.csv": "1"})
    with monkeypatch.context() as patch:
        for name in ("unlink", "replace"):
            patch.setattr(Path, name, locked(getattr(Path, name)))
        found = publish(tmp_path, {"edges.csv": "2", "nodes.csv": "2"})
    assert found == {"edges.csv": "1", "edges.new.csv": "2", "nodes.csv": "2"} and "earlier run" in caplog.text
    assert publish(tmp_path, {"edges.csv": "3"}) == {"edges.csv": "3"}


def test_a_failed_run_leaves_the_last_result(tmp_path):
    publish(tmp_path, {"a": "old"})
    with pytest.raises(TypeError):
        publish(tmp_path, {"a": "new", "b": None})
    assert [path.read_text() for path in (tmp_path / "result").iterdir()] == ["old"]
