import json
import os
import shutil

import numpy as np
import pytest
from PIL import Image

from scmfa import Config, Workspace, analyze_influence, evaluate, train, write_report
from scmfa.embedding.dataset import Source
from scmfa.web import contents, site


@pytest.fixture
def workspace(own_paintings, tiny, tmp_path):
    workspace = Workspace(tmp_path / "workspace", jobs=2)
    train(workspace, workspace.collection(own_paintings), ["artist"], Config.load(tiny))
    return workspace


def record_calls(monkeypatch, owner, name):
    calls, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or function(*given))
    return calls


def test_a_report_is_written_again_after_each_change_and_only_then(workspace, own_paintings, monkeypatch, caplog):
    calls, folder = record_calls(monkeypatch, contents, "write_contents"), workspace.path / "report"

    def is_written(**options):
        calls.clear(), caplog.clear()
        write_report(workspace, workspace.collection(), **options)
        return bool(calls)

    assert is_written() and not is_written()
    os.utime(own_paintings)
    assert not is_written()
    for change in (
        lambda: evaluate(workspace, workspace.collection()),
        lambda: analyze_influence(workspace, workspace.collection(), threshold=0.1),
        (folder / "works/0/3.jpg").unlink,
        lambda: Image.new("RGB", (90, 90), "red").save(workspace.collection().paths[-1]),
        lambda: monkeypatch.setattr(site, "code_key", lambda: "another release"),
        lambda: own_paintings.write_text(own_paintings.read_text().replace("Tiler B", "Renamed")),
    ):
        change()
        assert is_written() and not is_written()
    assert caplog.text.count("after the artist model was trained") == 1
    own_paintings.write_text(own_paintings.read_text().replace("Renamed", "Tiler B"))
    train(workspace, workspace.collection())
    assert is_written() and "was trained" not in caplog.text
    assert is_written(show="style") and is_written(show="style", where={"style": "Stippling"})


def test_an_image_is_decoded_once_and_no_file_depends_on_the_jobs_or_the_cache(workspace, monkeypatch):
    def written(workspace):
        folder = write_report(workspace, workspace.collection()).page.parent
        files = {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}
        shutil.rmtree(folder)
        return files

    other = Workspace(shutil.copytree(workspace.path, workspace.path.with_name("other")), jobs=1)
    first, reads = written(workspace), record_calls(monkeypatch, Source, "pixels")
    assert written(workspace) == first and not reads
    next(workspace.path.glob("cache/thumbnails-*/[!.]*")).write_bytes(b"damaged")
    assert written(workspace) == first and len(reads) == 1
    assert written(other) == first


def test_each_work_is_on_the_wall_in_its_own_colours(workspace, own_paintings):
    folder = write_report(workspace, collection := workspace.collection()).page.parent
    text = (folder / "data.js").read_text().removeprefix("const REPORT = JSON.parse(").removesuffix(");\n")
    data, tile = json.loads(json.loads(text)), np.asarray(Image.open(folder / "wall/0-0.jpg"))
    for cell, work in enumerate(data["wall"]["cells"]):
        original = Image.open(collection.paths[work]).convert("RGB")
        palette = np.frombuffer(bytes.fromhex(data["palettes"][work]), np.uint8).reshape(-1, 4)
        mean = np.mean(original, axis=(0, 1))
        assert np.mean(Image.open(folder / f"works/0/{work}.jpg"), axis=(0, 1)) == pytest.approx(mean, abs=2)
        assert palette[:, 3] / 255 @ palette[:, :3] == pytest.approx(mean, abs=10)
        y, x = 64 * np.array(divmod(cell, data["wall"]["columns"])) + 32
        half_x, half_y = (29 * np.array(original.size) / max(original.size)).astype(int)
        assert tile[y - half_y : y + half_y, x - half_x : x + half_x].mean(axis=(0, 1)) == pytest.approx(mean, abs=6)
