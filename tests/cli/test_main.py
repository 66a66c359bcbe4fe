"""How the command reads its arguments, and how it ends."""

import mmap
import shutil
from pathlib import Path

import numpy as np
import pytest

STORED = Path(__file__).parents[1] / "fixtures" / "format-1"


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("scan[1].png", ["scan[1].png"]),
        ("*.png", ["scan1.png", "scan[1].png", "~$scan.png"]),
        ("scan[?].*", ["scan[1].png"]),
        ("~$scan.png", ["~$scan.png"]),
        ("~/scan1.png", ["scan1.png"]),
    ],
)
def test_windows_expands_stars_and_leaves_brackets(cli, tmp_path, monkeypatch, argument, expected):
    for name in ("scan1.png", "scan[1].png", "~$scan.png"):
        shutil.copy(STORED / "query.png", name)
    cli("predict", "scan1.png", "--workspace", STORED)  # libraries load before they could see another system
    monkeypatch.setattr("platform.system", lambda: "Windows")
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    answers = cli("predict", argument, "--workspace", STORED, "--json").json
    assert [Path(answer["file"]).name for answer in answers] == expected


def no_thread():
    raise RuntimeError("can't start new thread")


@pytest.mark.parametrize(
    "exhaust",
    [
        lambda: np.empty(2**60, np.uint8),
        lambda: mmap.mmap(-1, 2**60),
        lambda: pytest.importorskip("torch").empty(2**58),
        no_thread,
    ],
    ids=["array", "mapping", "tensor", "thread"],
)
def test_running_out_of_memory_gets_one_line(cli, monkeypatch, exhaust):
    monkeypatch.setattr("scmfa.cli.terminal.ProgressBar.__call__", lambda *_: exhaust())
    (line,) = cli("predict", STORED / "query.png", "--workspace", STORED, code=2).err.splitlines()
    assert "Out of memory" in line and "--jobs" in line
