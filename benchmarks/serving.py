"""What serve.py measures with: a server in a process of its own, photographs, and a large synthetic collection."""

import io
import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import numpy as np
from PIL import Image

from scmfa import Workspace, catch_up
from scmfa.canvas.simulate import simulate
from scmfa.dataset.corrected import uncorrected
from scmfa.dataset.decode import decode
from scmfa.dataset.spreadsheet import write_table
from scmfa.web.server.readings import keep


@dataclass
class Server:
    process: subprocess.Popen
    url: str
    started: float

    def __post_init__(self) -> None:
        link = httpx.URL(self.url)
        headers = {"authorization": f"Bearer {link.params['token']}"}
        self.client = httpx.Client(base_url=link.join("/api/"), headers=headers, trust_env=False, timeout=300)

    def call(self, path: str, **body: Any) -> Any:
        return (self.client.post(path, json=body) if body else self.client.get(path)).raise_for_status().json()

    def until(self, holds: Callable[[Any], Any]) -> None:
        while not holds(status := self.call("status")) and not status["error"]:
            time.sleep(0.1)
        assert not status["error"], status["error"]

    def settle(self) -> None:
        """Wait out the check that follows the start."""
        self.until(lambda status: status["job"] or time.perf_counter() > self.started + 10)
        self.until(lambda status: not status["job"])


@contextmanager
def served(workspace: Workspace) -> Iterator[Server]:
    started, options = time.perf_counter(), ["--workspace", workspace.path, "--port=0", "--no-browser", "--json"]
    with subprocess.Popen([sys.executable, "-m", "scmfa", "serve", *options], stdout=subprocess.PIPE) as process:
        try:
            yield Server(process, json.loads(process.stdout.readline())["url"], started)
        finally:
            process.kill()


def photograph(path: Path, seed: int) -> bytes:
    """The work framed on a wall, in 4,000 by 3,000 pixels with a sensor's noise."""
    scene = Image.fromarray(simulate(decode(path, 600), "wall", seed)[0])
    scene = np.asarray(scene.resize((4000, 3000) if scene.width > scene.height else (3000, 4000)))
    noise = np.resize(np.random.default_rng(seed).integers(0, 9, 1_000_003, np.uint8), scene.shape)
    Image.fromarray(np.minimum(scene, 246) + noise).save(content := io.BytesIO(), "JPEG", quality=92)
    return content.getvalue()


def large_workspace(workspace: Workspace, folder: Path, works: int) -> Workspace:
    """A table whose files are links to the collection's. The new rows are marked test, so the models stay."""
    if not (large := Workspace(folder / "workspace")).path.exists():
        collection, rows = workspace.collection(), []
        (folder / "images").mkdir(parents=True)
        for number in range(works):
            row, name = number % len(collection), f"images/{number}.jpg"
            (folder / name).symlink_to(collection.paths[row])
            said = [collection.labels[task][row] for task in ("artist", "style")]
            split = collection.split[row] if number == row else "test"
            rows.append([name, f"SK-{number}", *said, f"Study no. {number}", 1400 + number % 600, split])
        header = ["file", "accession number", "artist", "style", "title", "date", "split"]
        write_table(folder / "catalogue.csv", header, rows)
        shutil.copytree(workspace.path, large.path, ignore=shutil.ignore_patterns("indexes"))
        large.note(large.collection(folder / "catalogue.csv"), use=True)
    catch_up(large, collection := large.collection())
    keep(large, uncorrected(collection))  # as an earlier start of the app does
    return large


def peak_gigabytes(process: int) -> list[float]:
    """Of a process, and then of its children. Linux only."""
    peak = Path(f"/proc/{process}/status").read_text().partition("VmHWM:")[2].split()[0]
    children = [
        child for path in Path(f"/proc/{process}/task").glob("*/children") for child in path.read_text().split()
    ]
    return [int(peak) * 1024 / 1e9, *(size for child in children for size in peak_gigabytes(int(child)))]
