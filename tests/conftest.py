import json
import logging
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real paintings and format samples, which is not part of the project."""
    folder = Path(os.environ.get("SCMFA_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs real images: set SCMFA_TEST_DATA")
    return folder


TINY = """
size = 128
[[blocks]]
descriptor = "sift"
channels = ["ycbcr.y"]
options = { step = 4, bin_size = 3 }
encoding = { components = 8, dimensions = 24 }
[[blocks]]
descriptor = "color_statistics"
channels = ["lab.l", "lab.a", "lab.b"]
encoding = { components = 8, dimensions = 16 }
"""


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The path of a config that trains in a moment."""
    path = tmp_path_factory.mktemp("config") / "tiny.toml"
    path.write_text(TINY)
    return path


@pytest.fixture(scope="session")
def paintings(tmp_path_factory):
    """The table of a synthetic collection: six painters of nine works, a copy and a misattribution. Do not edit it."""
    from scmfa.dataset.synthetic import paint_collection

    return paint_collection(tmp_path_factory.mktemp("paintings"), works_per_painter=9, painters=6)


@pytest.fixture
def own_paintings(paintings, tmp_path):
    """The same, for a test to edit."""
    return shutil.copytree(paintings.parent, tmp_path / "paintings") / paintings.name


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command in this process, in the test's own workspace, and checks its exit code."""
    from scmfa.cli.main import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SCMFA_DATA", raising=False)
    monkeypatch.delenv("SCMFA_WORKSPACE", raising=False)
    monkeypatch.setattr(logging.getLogger("scmfa"), "handlers", [])
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(*arguments, code=0):
        monkeypatch.setattr("sys.argv", ["scmfa", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        assert (ended.value.code or 0) == code, err
        return SimpleNamespace(out=out, err=err, json=json.loads(out) if "--json" in arguments and not code else None)

    return run
