import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scmfa import UserError, Workspace
from scmfa.storage import files
from scmfa.storage.cache import Cache

ARRAYS = {"transposed": np.arange(600.0).reshape(20, 30).T, "scalar": np.array(2.5), "empty": np.zeros((0, 3), "i1")}


def test_what_is_written_is_read_back(tmp_path):
    files.write(tmp_path / "f", "model", {"name": "É\udcc9"}, ARRAYS)
    _, header, arrays = files.read(tmp_path / "f", "model")
    assert header == {"name": "É\udcc9"}
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(arrays[name], array, strict=True)


def test_damage_anywhere_is_named(tmp_path):
    files.write(tmp_path / "f", "model", {"classes": ["Monet", "Manet"]}, ARRAYS)
    whole = (tmp_path / "f").read_bytes()
    flipped = [whole[:at] + bytes([whole[at] ^ 64]) + whole[at + 1 :] for at in range(0, len(whole), 7)]
    for content in [b"", whole[:-1], whole[:100], b"\x80\x04cos\nsystem\n.", *flipped]:
        (tmp_path / "f").write_bytes(content)
        with pytest.raises(UserError, match="damaged"):
            files.read(tmp_path / "f", "model")


def test_a_newer_format_asks_for_an_upgrade(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(files, "FORMAT", files.FORMAT + 1)
        files.write(tmp_path / "f", "model", {}, ARRAYS)
    with pytest.raises(UserError, match="Upgrade scmfa"):
        files.read(tmp_path / "f", "model")


@given(st.text(), st.text())
def test_any_text_makes_a_safe_and_distinct_file_name(first, second):
    stem = files.file_stem(first + "x")
    assert stem.isascii() and stem.replace("-", "").replace("_", "").isalnum()
    assert (stem.lower() == files.file_stem(second + "x").lower()) == (first == second)


def test_pruning_spares_what_is_needed_and_the_newest_of_the_rest(tmp_path):
    cache = Cache(tmp_path)
    for age, name in enumerate(["new", "old", "needed"]):
        cache.namespace(name).put("entry", bytes(1000))
        os.utime(tmp_path / name, (0, 1000 - age))
    assert cache.prune({"needed"}, spare=1500) == 1004
    assert {namespace.folder.name for namespace in cache.namespaces()} == {"new", "needed"}


def test_a_folder_of_other_files_is_never_taken_as_a_workspace(tmp_path):
    (tmp_path / "cache" / "mine").mkdir(parents=True)
    with pytest.raises(UserError, match="holds other files"):
        Workspace(tmp_path).clear_cache()
    assert (tmp_path / "cache" / "mine").is_dir()


def test_a_file_is_replaced_once_its_reader_lets_go(tmp_path, monkeypatch):
    replace, refusals = Path.replace, [PermissionError()] * 2

    def as_on_windows(new, path):
        if refusals:
            raise refusals.pop()
        return replace(new, path)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    files.write_atomically(tmp_path / "model", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]
