import json
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack

import httpx
import pytest

from scmfa import Config, Workspace, catch_up, serve


class Client(httpx.Client):
    """A page that has opened the printed link."""

    def __init__(self, url):
        self.link = httpx.URL(url)
        super().__init__(base_url=self.link.copy_with(query=None), trust_env=False, timeout=120)
        assert self.get(self.link).status_code == 200

    def ask(self, path, status=200, **params):
        reply = self.get(f"/api/{path}", params=params)
        assert reply.status_code == status, reply.text
        return reply.json()

    def tell(self, path, status=200, **body):
        reply = self.post(f"/api/{path}", json=body)
        assert reply.status_code == status, reply.text
        return reply.json()

    def upload(self, content, status=200, name="photo.jpg"):
        reply = self.post("/api/pictures", content=content, params={"name": name})
        assert reply.status_code == status, reply.text
        return reply.json()

    def until(self, holds):
        """The first status of which this holds."""
        for _ in range(4000):
            if holds(status := self.ask("status")):
                return status
            time.sleep(0.03)
        pytest.fail(f"The status stayed {status}")

    def settled(self):
        return self.until(lambda status: not (status["job"] or status["catching_up"]))

    def work(self, file):
        return next(work for work in self.ask("works")["works"] if work["file"] == file)


@pytest.fixture
def start():
    """Serves a collection in this process, and returns a client."""
    with ExitStack() as stack:

        def run(workspace, data=None, **options):
            app = stack.enter_context(serve(workspace, data, port=0, **options))
            stack.callback((client := Client(app.url)).close)
            return client

        yield run


@pytest.fixture
def command():
    """Runs `scmfa serve` as a process, and returns it with a client."""
    with ExitStack() as stack:

        def run(*arguments):
            line = [sys.executable, "-m", "scmfa", "serve", *map(str, arguments), "--port=0", "--no-browser", "--json"]
            process = stack.enter_context(subprocess.Popen(line, stdout=subprocess.PIPE))
            stack.callback(process.kill)
            stack.callback((client := Client(json.loads(process.stdout.readline())["url"])).close)
            return process, client

        yield run


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def empty(start, workspace, own_paintings):
    """The app on the test's own table, with nothing learned."""
    return start(workspace, own_paintings)


@pytest.fixture(scope="session")
def learned(paintings, tiny, tmp_path_factory):
    """The folder of a workspace that has learned the painters. Do not change it."""
    workspace = Workspace(tmp_path_factory.mktemp("learned") / "workspace")
    catch_up(workspace, workspace.collection(paintings), ["artist"], Config.load(tiny))
    return workspace.path


@pytest.fixture
def trained(start, learned, workspace):
    """The app on a copy of that workspace."""
    shutil.copytree(learned, workspace.path)
    return start(workspace)
