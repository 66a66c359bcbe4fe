"""Downloads, from a stand-in for the hub on this machine."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from huggingface_hub import constants

from scmfa.errors import UserError
from scmfa.networks import hub
from scmfa.networks.network import Network

NAME, FIRST, SECOND = "google/siglip2-tiny", "a" * 40, "b" * 40


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        server, (*_, revision, file) = self.server, self.path.split("/")
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if server.ranges else 0
        server.requests.append((self.command, revision, file, start))
        content = (server.folder / file).read_bytes()
        self.send_response(206 if start else 200)
        self.send_header("X-Repo-Commit", server.main if revision == "main" else revision)
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(server.spoil(content[start:]) if file == "model.safetensors" else content[start:])

    do_GET = do_HEAD

    def log_message(self, *_):
        pass


@pytest.fixture
def server(siglip, tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.folder, server.main, server.requests, server.ranges, server.spoil = siglip, FIRST, [], True, bytes
        server.digest = hashlib.sha256((siglip / "model.safetensors").read_bytes()).hexdigest()
        template = f"http://127.0.0.1:{server.server_port}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_a_download_states_its_size_and_later_runs_make_no_request(server, caplog, monkeypatch):
    monkeypatch.setattr(hub, "_ANNOUNCED_SIZE", 500_000)
    pinned = Network(NAME).pinned()
    assert (pinned.revision, pinned.digest) == (FIRST, server.digest)
    assert f"Downloading model.safetensors of {NAME} (1 MB)" in caplog.text
    server.main, server.requests = SECOND, []
    assert Network(NAME).pinned() == pinned.pinned() == pinned
    assert pinned.texts(["winter"]).shape == (1, 64)
    assert server.requests == []


def test_a_timeout_of_years_still_downloads(server, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 1_500_000_000)
    assert Network(NAME).pinned().digest == server.digest


def test_pictures_need_no_tokenizer_when_the_weights_are_there(server, pictures, monkeypatch):
    pinned = Network(NAME).pinned()
    hub.hub_file(NAME, FIRST, "tokenizer.model").unlink()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert pinned.image(pictures[0])[0].shape == (64,)


def test_a_pinned_network_ignores_changes_upstream(server, monkeypatch):
    monkeypatch.setitem(hub.PINS, NAME, (FIRST, server.digest))
    server.main = SECOND
    assert Network(NAME, digest=server.digest).pinned().revision == FIRST
    assert {revision for _, revision, _, _ in server.requests} == {FIRST}


def test_a_copy_in_a_folder_is_the_same_network(server, siglip, monkeypatch):
    name = f"google/{siglip.name}"
    monkeypatch.setitem(hub.PINS, name, (FIRST, server.digest))
    monkeypatch.setenv("SCMFA_WEIGHTS", str(siglip.parent))
    assert Network(name).pinned() == Network(name, FIRST, server.digest)
    assert server.requests == []


@pytest.mark.parametrize("ranges", [True, False])
def test_a_dropped_download_resumes(server, ranges):
    server.spoil, server.ranges = lambda content: content[:300_000], ranges
    with pytest.raises(UserError, match="again to resume"):
        Network(NAME).pinned()
    server.spoil = bytes
    assert Network(NAME).pinned().digest == server.digest
    assert ("GET", FIRST, "model.safetensors", 300_000 if ranges else 0) in server.requests


def test_a_damaged_download_is_not_kept(server):
    server.spoil = lambda content: content[::-1]
    with pytest.raises(UserError, match="arrived damaged"):
        Network(NAME).pinned()
    server.spoil = bytes
    assert Network(NAME).pinned().digest == server.digest


def test_being_offline_names_the_remedy(server, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(UserError, match=r"Cannot download .* SCMFA_WEIGHTS"):
        Network(NAME).pinned()
    assert server.requests == []


def test_an_unsupported_network_is_refused_before_its_weights_are_downloaded(server):
    for name in ("someone/else", "~no-such-user/weights"):
        with pytest.raises(UserError, match="only those two kinds of network can run"):
            Network(name).pinned()
    assert server.requests == []
    (server.folder / "config.json").write_text('{"model_type": "siglip2"}')
    with pytest.raises(UserError, match="fixed-resolution SigLIP"):
        Network(NAME).pinned()
    assert {file for _, _, file, _ in server.requests} == {"config.json"}
