import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import scmfa
from scmfa import Collection, Config, UserError, Workspace
from scmfa.workflow.runner import Runner

distributed = pytest.importorskip("distributed")


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A real scheduler and two workers on loopback: the address, and the workers' processes."""
    address, dask = free_address(), [sys.executable, "-m", "dask"]
    loopback = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--host"]
    commands = [[*dask, "scheduler", *loopback, address]]
    commands += [[*dask, "worker", address, *loopback, "127.0.0.1", "--nthreads", "1", "--no-nanny"]] * 2
    place = {"cwd": tmp_path_factory.mktemp("cluster"), "env": os.environ | {"OPENBLAS_NUM_THREADS": "1"}}
    processes = [subprocess.Popen(command, stderr=subprocess.DEVNULL, **place) for command in commands]
    try:
        with distributed.Client(address, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_files_that_the_workers_cannot_see_are_named(cluster, paintings, tiny, tmp_path, monkeypatch):
    # This path leads somewhere else in each process, as a folder that is mounted on one machine only would.
    if not Path("/proc/self/cwd").exists():
        pytest.skip("needs /proc")
    monkeypatch.chdir(shutil.copytree(paintings.parent, tmp_path / "here"))
    collection = Collection.load(Path("/proc/self/cwd", paintings.name))
    with pytest.raises(UserError, match="workers need it at that same path"):
        scmfa.train(Workspace(tmp_path / "w", scheduler=cluster[0]), collection, ["artist"], Config.load(tiny))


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
    monkeypatch.setattr("scmfa.workflow.cluster.CONNECT_SECONDS", 1)
    with pytest.raises(UserError, match="No Dask scheduler answers"):
        list(Runner(scheduler=free_address()).spread(abs, [1], "Testing"))
