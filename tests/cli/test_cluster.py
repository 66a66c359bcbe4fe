import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import scmfa
from scmfa import Collection, Config, UserError, Workspace
from scmfa.parallel.runner import Runner

distributed = pytest.importorskip("distributed")
ROOT = Path(__file__).parents[2]


def own_files(folder):
    """The environment of a machine that has its own cache, and a tiny network in place of the download."""
    tiny_network = ROOT / "tests" / "fixtures" / "format-1" / "release" / "weights" / "tiny-siglip"
    shutil.copytree(tiny_network, folder / "weights" / "siglip2-base-patch16-224")
    return {"SCMFA_WEIGHTS": str(folder / "weights"), "SCMFA_CACHE": str(folder / "cache")}


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@contextmanager
def running_cluster(folder, workers):
    """A real scheduler and its workers on loopback: the address, and the processes, the scheduler's first."""
    address, dask = free_address(), [sys.executable, "-m", "dask"]
    loopback = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--host"]
    commands = [[*dask, "scheduler", *loopback, address]]
    commands += [[*dask, "worker", address, *loopback, "127.0.0.1", "--nthreads", "1", "--no-nanny"]] * workers
    place = {"cwd": folder, "env": os.environ | own_files(folder) | {"PYTHONPATH": str(ROOT)}}
    processes = [subprocess.Popen(command, stderr=subprocess.DEVNULL, **place) for command in commands]
    try:
        with distributed.Client(address, timeout=120) as client:
            client.wait_for_workers(workers, timeout=120)
        yield address, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster"), 2) as (address, processes):
        yield address, processes[1:]


def test_files_that_the_workers_cannot_see_are_named(cluster, paintings, tiny, tmp_path, monkeypatch):
    # This path leads somewhere else in each process, as a folder that is mounted on one machine only would.
    if not Path("/proc/self/cwd").exists():
        pytest.skip("needs /proc")
    monkeypatch.chdir(shutil.copytree(paintings.parent, tmp_path / "here"))
    collection = Collection.load(Path("/proc/self/cwd", paintings.name))
    with pytest.raises(UserError, match="workers need it at that same path"):
        scmfa.train(Workspace(tmp_path / "w", scheduler=cluster[0]), collection, ["artist"], Config.load(tiny))


def test_a_network_gives_the_local_vectors_on_workers_with_their_own_weights(cluster, paintings, tmp_path, monkeypatch):
    for name, value in own_files(tmp_path).items():
        monkeypatch.setenv(name, value)
    table = Config.preset("deep").model_dump()
    *fisher, by_layer, pooled = table["blocks"]
    by_layer["options"]["layers"] = [1, 2]
    config = Config(**table | {"blocks": [fisher[0], by_layer, pooled]})
    collection = Collection.load(paintings).subset(range(8))

    def vectors(name, **running):
        return scmfa.embed(Workspace(tmp_path / name, **running), collection, config=config)["vectors"]

    remote = vectors("remote", scheduler=cluster[0])
    assert not (tmp_path / "cache" / "networks").exists()  # so no network has run here
    np.testing.assert_array_equal(remote, vectors("local"))


def test_a_worker_with_other_code_is_refused(cluster, monkeypatch):
    monkeypatch.setattr("scmfa.parallel.cluster.source_digest", lambda: "another commit")
    with pytest.raises(UserError, match="another version of scmfa"):
        list(Runner(scheduler=cluster[0]).spread(abs, [1], "Testing"))


def test_a_cluster_gives_the_local_result_even_when_a_worker_is_killed(cluster, paintings, tiny, tmp_path):
    address, workers = cluster

    def model(name, **running):
        workspace = Workspace(tmp_path / name, **running)
        return scmfa.train(workspace, Collection.load(paintings), ["artist"], Config.load(tiny)).models[0]

    def kill_midway(description, done, total):
        if description == "Encoding" and done == 3:
            workers[0].kill()

    local = model("local")
    assert model("whole", scheduler=address).id == local.id
    assert local.predict([paintings.parent], scheduler=address) == local.predict([paintings.parent])
    assert model("wounded", scheduler=address, progress=kill_midway).id == local.id
    assert workers[0].wait(10) != 0


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr("scmfa.parallel.cluster.CONNECT_SECONDS", 1)
    with pytest.raises(UserError, match="No Dask scheduler answers"):
        list(Runner(scheduler=free_address()).spread(abs, [1], "Testing"))


def test_a_scheduler_lost_midway_is_named_in_one_line(paintings, tiny, tmp_path):
    script = """
import os, signal, sys
from scmfa.cli import main, terminal
scheduler = int(sys.argv.pop())
def kill_midway(bar, description, done, total):
    if description == "Encoding" and done == 3:
        os.kill(scheduler, signal.SIGTERM if os.name == "nt" else signal.SIGKILL)
terminal.ProgressBar.__call__ = kill_midway
main.main()
"""
    with running_cluster(tmp_path, 1) as (address, (scheduler, _)):
        train = ["train", paintings, "--task", "artist", "--config", tiny, "--workspace", tmp_path / "w", "--jobs", "1"]
        command = [sys.executable, "-c", script, *train, "--scheduler", address, str(scheduler.pid)]
        run = subprocess.run(command, capture_output=True, text=True)
    (line,) = (line for line in run.stderr.splitlines() if not line.startswith("Compiling"))
    assert run.returncode == 2 and f"Lost the Dask scheduler at {address}" in line
