"""Kills, Ctrl-C, a full disk and two commands at once, each on real processes."""

import multiprocessing
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from PIL import Image

from scmfa import Workspace

resource = pytest.importorskip("resource")
SCMFA = [sys.executable, "-B", "-m", "scmfa"]  # under a limit on file size, Python can leave half a .pyc behind


@pytest.fixture
def job(cli, own_paintings, tiny):
    """A workspace whose model and index are out of date, the commands that renew them, and a way to query them."""
    commands = {
        "train": ["train", str(own_paintings), "--task", "artist", "--config", str(tiny)],
        "index": ["index", str(own_paintings), "--by", "layout", "--config", str(tiny)],
    }
    for command in commands.values():
        cli(*command)
        cli(*command, "--workspace", "unbroken")
    images = sorted((own_paintings.parent / "images").iterdir())
    for path in images[::2]:
        Image.open(path).rotate(180).save(path)
    Image.open(images[3]).rotate(90).save("query.jpg")

    def answers(workspace="scmfa-workspace"):
        asked = "query.jpg", "--workspace", workspace, "--json"
        return {"train": cli("predict", *asked).json, "index": cli("recommend", *asked, "--by", "layout").json}

    before = answers()
    for command in commands.values():
        cli(*command, "--workspace", "unbroken")
    assert all(before[name] != answer for name, answer in answers("unbroken").items())
    return commands, answers


def test_fifty_kills_lose_nothing(cli, job):
    commands, answers = job
    before, after = answers(), answers("unbroken")
    stored = {path: path.read_bytes() for path in Path("scmfa-workspace").glob("*/*.safetensors")}
    # Forks of a process that has done its imports spend their lives in the work itself.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        ["scmfa.cli.main", "scmfa.attribution.train", "scmfa.search.indexing", "scmfa.attribution.fit", "scipy.stats"]
    )

    def run(name, seconds):
        """Returns whether it was killed, and how long it lived."""
        arguments = [*commands[name], "--workspace", str(Path("scmfa-workspace").absolute())]
        process = context.Process(target=exec, args=(f"from scmfa.cli.main import app; app({arguments!r})",))
        process.start()
        started = time.monotonic()
        process.join(seconds)
        process.kill()
        process.join()
        assert process.exitcode in (0, -signal.SIGKILL)
        return process.exitcode != 0, time.monotonic() - started

    def go_back():
        for path, content in stored.items():
            path.write_bytes(content)
        cli("cache", "--clear")

    lives = {name: run(name, 300)[1] for name in commands}
    go_back()
    rng, kills = random.Random(0), 0
    while kills < 50:
        name = rng.choice(list(commands))
        killed, _ = run(name, rng.uniform(0, lives[name]))
        kills += killed
        answer = answers()[name]
        assert answer == after[name] or (killed and answer == before[name])
        if not killed:
            go_back()
    for command in commands.values():
        cli(*command)
    assert answers() == after


def test_a_full_disk_is_named_and_loses_nothing(cli, job):
    commands, answers = job
    before = answers()
    for name, limit in (("train", 1000), ("train", 300_000), ("index", 10_000)):
        done = subprocess.run(
            SCMFA + commands[name],
            capture_output=True,
            text=True,
            preexec_fn=lambda limit=limit: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        )
        assert done.returncode == 2 and "Free some space" in done.stderr and "Traceback" not in done.stderr
        assert answers() == before
    for command in commands.values():
        cli(*command)
    assert answers() == answers("unbroken")


def test_a_second_command_waits_and_says_so_and_ctrl_c_is_quiet(job):
    commands, answers = job
    with Workspace().writing():
        runs = [commands["train"], commands["train"], commands["index"]]
        interrupted, *waiting = (subprocess.Popen(SCMFA + run, stderr=subprocess.PIPE, text=True) for run in runs)
        for process in (interrupted, *waiting):
            assert "Waiting" in process.stderr.readline()
        interrupted.send_signal(signal.SIGINT)
        assert interrupted.communicate()[1] == "" and interrupted.returncode == -signal.SIGINT
    for process in waiting:
        process.communicate()
        assert process.returncode == 0
    assert answers() == answers("unbroken")
