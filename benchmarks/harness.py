"""What the benchmarks share: running a command under a stopwatch, and writing a page of results."""

import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from scmfa.parallel.runner import available_cores

RESULTS = Path(__file__).parents[1] / "results"


class Run(NamedTuple):
    seconds: float
    gigabytes: float
    output: str

    def json(self) -> Any:
        return json.loads(self.output)


def run_python(*arguments: object, env: dict[str, str] | None = None, cwd: Path | None = None) -> Run:
    """A whole process: its wall time, its peak resident memory and what it printed."""
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        command = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(command, stdout=output, env=os.environ | (env or {}), cwd=cwd)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        print(f"{seconds:8.2f} s  {' '.join(command[1:])[:100]}", file=sys.stderr)
        return Run(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9, output.read())


def run_scmfa(*arguments: object, env: dict[str, str] | None = None, cwd: Path | None = None) -> Run:
    return run_python("-m", "scmfa", *arguments, env=env, cwd=cwd)


def percent(rate: dict[str, Any]) -> str:
    """An accuracy with its 95% interval."""
    low, high = 100 * np.array(rate["interval"])
    return f"{rate['accuracy']:.1%} ({low:.1f} to {high:.1f})"


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = [[f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row] for row in (header, *rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in (lines[0], ["---"] * len(header), *lines[1:]))


def publish(name: str, title: str, command: str, *sections: str) -> None:
    """Write results/NAME.md, and print it."""
    info = Path("/proc/cpuinfo")
    models = [line for line in info.read_text().splitlines() if "model name" in line] if info.exists() else []
    processor = models[0].partition(":")[2].strip() if models else platform.processor()
    source = f"Written by `python benchmarks/{command}` on {available_cores()} cores ({processor})."
    page = "\n\n".join([f"# {title}", source, *sections]) + "\n"
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / f"{name}.md").write_text(page, encoding="utf-8")
    print(page)
