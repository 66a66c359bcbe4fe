"""What the server refuses, and what it never loses. Each test talks to its own server on loopback."""

import io
import re
import shutil
import socket
import struct
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import pytest
from PIL import Image

import scmfa
from scmfa import Corrections, Workspace
from scmfa.web.server import asking, browsing, curating, learning, sending
from scmfa.web.server.guard import MAX_UPLOAD_BYTES

ROUTES = [
    (method, re.sub(r"\{.*?\}", "x", route.path))
    for module in (asking, browsing, curating, learning, sending)
    for route in module.router.routes
    for method in route.methods
]


def picture(shade=0, size=(300, 200), kind="JPEG"):
    Image.new("RGB", size, (shade, 90, 40)).save(content := io.BytesIO(), kind)
    return content.getvalue()


def stranger(app, **options):
    return httpx.Client(base_url=app.base_url, trust_env=False, **options)


def test_it_listens_on_loopback_only_and_each_start_has_its_own_token(workspace, paintings):
    with scmfa.serve(workspace, paintings, port=0) as first, scmfa.serve(workspace, port=0) as second:
        assert first._listener.getsockname()[0] == "127.0.0.1" and first._listener.family == socket.AF_INET
        tokens = {httpx.URL(app.url).params["token"] for app in (first, second)}
        assert len(tokens) == 2 and min(map(len, tokens)) >= 32


def test_every_route_is_refused_without_the_token(empty):
    token, image = empty.link.params["token"], empty.ask("works")["works"][0]["image"]
    with stranger(empty) as client:
        for method, path in [*ROUTES, ("GET", image), ("GET", "/")]:
            for params in {}, {"token": token[:-1]}, {"token": "é"}:
                reply = client.request(method, path, params=params)
                assert reply.status_code == 401 and "set-cookie" not in reply.headers, path
        assert client.get(image, headers={"authorization": f"Bearer {token}"}).status_code == 200
        cookie = client.get(image, params={"token": token}).headers["set-cookie"]
        assert "HttpOnly" in cookie and "SameSite=Strict" in cookie


def test_other_hosts_and_origins_are_refused_even_with_the_token(empty):
    port, work = empty.link.port, empty.ask("works")["works"][0]
    for headers in [
        {"host": f"example.test:{port}"},
        {"host": f"127.0.0.1.example.test:{port}"},
        {"origin": "http://example.test"},
        {"origin": "null"},
        {"origin": f"http://127.0.0.1:{port + 1}"},
        {"sec-fetch-site": "same-site"},
        {"sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate"},
    ]:
        change = {"works": [work["id"]], "column": "artist", "value": "X"}
        replies = [empty.get(work["image"], headers=headers), empty.options("/api/works", headers=headers)]
        replies.append(empty.post("/api/corrections", json=change, headers=headers, params=empty.link.params))
        assert {reply.status_code for reply in replies} == {403}, headers
        assert not any(name.startswith("access-control") for reply in replies for name in reply.headers)
    assert not empty.ask("corrections")["corrections"]
    own = {"host": f"localhost:{port}", "origin": f"http://localhost:{port}", "sec-fetch-site": "same-origin"}
    assert empty.get("/api/works", headers=own, params=empty.link.params).status_code == 200
    assert empty.get(empty.link, headers={"sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate"}).is_success


def test_only_the_collections_images_are_served_and_only_by_id(empty, own_paintings, workspace):
    (own_paintings.parent / "images" / "unlisted.jpg").write_bytes(picture())
    work = empty.ask("works")["works"][0]
    assert Image.open(io.BytesIO(empty.get(work["image"], params={"size": 50}).content)).size[0] <= 50
    for name in work["file"], "images/unlisted.jpg", "../paintings.csv", str(own_paintings), "../site.py", "0", "\0":
        quoted = name.replace("/", "%2F").replace("\0", "%00").replace(".", "%2E")
        for path in f"/api/images/{quoted}", f"/{quoted}", f"/api/wall/x/{quoted}.jpg", f"/report/{quoted}":
            assert empty.get(path).status_code in (404, 409), path
    (own_paintings.parent / work["file"]).write_text("a secret that is no picture")
    reply = empty.get(work["image"])
    assert reply.status_code == 400 and "secret" not in reply.text


def test_a_bad_upload_gets_a_sentence_and_the_server_goes_on(empty):
    header = b"IHDR" + struct.pack(">IIBBBBB", 100_000, 100_000, 8, 2, 0, 0, 0)
    small = picture(kind="PNG")
    vast = small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]
    for content, reason in (b"", "empty"), (b"<svg/>", "not an image"), (small[:60], "damaged"), (vast, "gigapixel"):
        error = empty.upload(content, 400)["error"]
        assert "photo.jpg" in error and reason in error
    assert "64 MB" in empty.upload(bytes(MAX_UPLOAD_BYTES + 1), 413)["error"]
    assert "64 MB" in empty.upload((bytes(10**6) for _ in range(65)), 413)["error"]  # with no length given
    assert empty.get(f"/api/images/{empty.upload(picture(kind='TIFF'))['id']}").headers["content-type"] == "image/jpeg"


def test_an_upload_is_not_kept_unless_it_is_put_on_a_shortlist(start, empty, workspace):
    def stored():
        return b"".join(path.read_bytes() for path in workspace.path.rglob("*") if path.is_file())

    contents = [picture(shade) for shade in range(0, 250, 25)]
    ids = [empty.upload(content)["id"] for content in contents]
    assert [empty.get(f"/api/images/{each}").status_code for each in ids] == [404] * 2 + [200] * 8
    assert empty.get(f"/api/images/{ids[-1]}").headers["cache-control"] == "no-store"
    assert b"JFIF" not in stored()
    (item,) = empty.tell("shortlists/add", name="Offers", item=ids[-1])["shortlists"][0]["items"]
    restarted = start(Workspace(workspace.path))
    assert item["upload"] and [restarted.get(f"/api/images/{each}").status_code for each in ids[-2:]] == [404, 200]
    restarted.tell("shortlists/remove", name="Offers", item=ids[-1])
    assert b"JFIF" not in stored()


def test_users_text_stays_text(empty):
    text, work = '</script><img src=x onerror="alert(1)">\r\nX-Evil: 1 é', empty.ask("works")["works"][0]
    empty.tell("corrections", works=[work["id"]], column="style", value=text)
    empty.tell("shortlists/add", name=text, item=work["id"], note=text)
    for path in "data", "works", "corrections", "shortlists":
        reply = empty.get(f"/api/{path}")
        assert (reply.headers["content-type"], reply.headers["x-content-type-options"]) == (
            "application/json",
            "nosniff",
        )
    page = empty.get("/api/shortlists/export", params={"name": text, "format": "html", "show": "style"})
    assert "<img src=x" not in page.text and page.text.count("&lt;img src=x") == 4 and "x-evil" not in page.headers
    assert page.headers["content-disposition"].startswith("attachment")
    assert (
        empty.post(
            "/api/shortlists", content='{"name": "\\ud800"}', headers={"content-type": "application/json"}
        ).status_code
        < 500
    )
    assert "works" in empty.tell("corrections", 422, works=7, column="style")["error"]


def test_nothing_is_loaded_from_the_internet(empty):
    assert empty.get("/").headers["content-security-policy"].startswith("default-src 'self';")
    assert {empty.get(path).status_code for path in ("/docs", "/redoc", "/openapi.json")} == {404}
    for path in Path(scmfa.__file__).parent.glob("web/static/**/*.*"):
        assert set(re.findall(r"https?://[\w.]+", path.read_text("utf-8"))) <= {"http://www.w3.org"}, path


def test_a_failed_download_is_explained_and_the_model_stays(start, learned, workspace, tmp_path, monkeypatch):
    class Missing(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_error(404)

    before = (shutil.copytree(learned, workspace.path) / "models" / "artist.safetensors").read_bytes()
    with HTTPServer(("127.0.0.1", 0), Missing) as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        settings = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HUB_CACHE": tmp_path, "NO_PROXY": "*"}
        for name, value in (settings | {"SCMFA_WEIGHTS": "", "SCMFA_CACHE": tmp_path, "no_proxy": "*"}).items():
            monkeypatch.setenv(name, str(value))
        trained = start(workspace)
        trained.tell("train", preset="deep")
        status = trained.settled()
        hub.shutdown()
    assert "Cannot download" in status["error"] and workspace.model_path("artist").read_bytes() == before
    assert trained.ask("data")["analysed"] and trained.delete("/api/job").json()["error"] is None


def test_a_killed_server_loses_no_acknowledged_correction_and_leaves_no_job(command, workspace, own_paintings):
    process, app = command(own_paintings, "--workspace", workspace.path)
    works, acknowledged = app.ask("works")["works"], {}
    app.tell("train")
    app.until(lambda status: status["job"]["total"])

    def correct(work):
        with pytest.raises(httpx.TransportError):
            for number in range(10**6):
                app.tell("corrections", works=[work["id"]], column="style", value=str(number))
                acknowledged[work["file"]] = number
                if number == 5:
                    process.kill()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(correct, works[:8]))
    with workspace.writing():  # which would wait for a job that outlived the server
        kept = {each.file: int(each.value) for each in Corrections(workspace, workspace.collection()).entries()}
    assert all(kept[file] - number in (0, 1) for file, number in acknowledged.items()) and max(kept.values()) >= 5
    assert not workspace.model_paths()


def test_commands_run_beside_it(cli, trained, workspace):
    work = trained.ask("works", where="artist=Tiler A")["works"][0]
    with workspace.writing():  # as a long command does
        trained.tell("corrections", works=[work["id"]], column="style", value="Mosaic")
        trained.until(lambda status: status["job"] and "another command" in status["job"]["step"])
        assert trained.tell("search", like=[work["id"]])["results"]
        trained.delete("/api/job")
    assert "latest changes" in trained.ask("status")["problem"]
    cli("cache", "--clear", "--workspace", workspace.path)
    assert not trained.until(lambda _: not trained.ask("data")["analysed"])["job"]
    assert trained.work(work["file"])["labels"]["style"] == "Mosaic" and trained.get(work["image"]).is_success
    Corrections(workspace, workspace.collection()).undo()
    trained.until(lambda _: trained.work(work["file"])["labels"]["style"] == work["labels"]["style"])
