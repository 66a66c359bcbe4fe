"""numba's cache, on a copy of the package in a process of its own."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import scmfa

STORED = Path(__file__).parents[1] / "fixtures" / "format-1"


@pytest.fixture
def package(tmp_path):
    return shutil.copytree(
        Path(scmfa.__file__).parent, tmp_path / "scmfa", ignore=shutil.ignore_patterns("__pycache__")
    )


def python(package, *arguments, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | variables
    run = subprocess.run(
        [sys.executable, *arguments], cwd=package.parent, env=environment, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    return run


def test_predict_runs_when_no_folder_can_hold_the_cache(package):
    # A file where a folder is needed stops even root, which permissions do not.
    for source in package.rglob("__init__.py"):
        (source.parent / "__pycache__").touch()
    home = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(package / "__pycache__"))
    run = python(package, "-m", "scmfa", "predict", STORED / "query.png", "--workspace", STORED, "--json", **home)
    assert json.loads(run.stdout)[0]["label"] == "Swirler A"
    assert "NUMBA_CACHE_DIR" in run.stderr


def test_a_kernel_is_reused_until_the_code_that_it_inlines_changes(package):
    (package.parent / "summing.py").write_text("""
import numpy as np
from scmfa.features.simd import kernel, load, total
@kernel
def summed(values):
    return total(load(values, 0, 4))
print(summed(np.float32([1, 2, 3, 4])), "cached" if summed.stats.cache_hits else "compiled")
""")
    assert [python(package, "summing.py").stdout for _ in range(2)] == ["10.0 compiled\n", "10.0 cached\n"]
    simd = package / "features" / "simd.py"
    simd.write_text(simd.read_text().replace("_reduction(vector, _add)", "_reduction(vector, _larger)"))
    assert python(package, "summing.py").stdout == "4.0 compiled\n"
