import csv
import shutil
from types import SimpleNamespace

import pytest

from scmfa.attribution.evaluate import evaluate
from scmfa.config import Config
from scmfa.dataset.synthetic import paint_collection
from scmfa.storage.workspace import Workspace

LABELS = ["<script>window.hacked=1</script>", "=SUM(A1)", r"$\x$ [bold]", "Dürer & 'Co'", "../x", "<img src=x>"]
QUICK = {"size": 128, "blocks": [{"descriptor": "sift", "channels": ["ycbcr.y"], "encoding": {"components": 8}}]}


@pytest.fixture(scope="session")
def studio(tmp_path_factory):
    """A workspace that is trained and evaluated on six synthetic painters with awkward names."""
    folder = tmp_path_factory.mktemp("studio")
    table = paint_collection(folder / "collection", works_per_painter=12, painters=6)
    with table.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    names = dict(zip(dict.fromkeys(row["artist"] for row in rows), LABELS, strict=True))
    (table.parent / rows[3]["file"]).rename(table.parent / "images" / "a #1 100% 'é' 🎨.jpg")
    rows[3]["file"] = "images/a #1 100% 'é' 🎨.jpg"
    rows = [row | {"artist": names[row["artist"]], "master": str(folder / row["file"])} for row in rows]
    with table.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])
    workspace = Workspace(folder / "workspace")
    collection = workspace.collection(table)
    evaluations = evaluate(workspace, collection, ["artist", "style"], Config.from_table(QUICK, "The test's config"))
    return SimpleNamespace(
        folder=folder, workspace=workspace, collection=collection, labels=LABELS, evaluations=evaluations
    )


@pytest.fixture(scope="module")  # Playwright holds an event loop, which must not outlive the tests that use it.
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    executable = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if executable is None:
        pytest.skip("needs Chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=executable)


@pytest.fixture
def visit(browser):
    """Opens a report. The test fails on any console error, and on any request that leaves the report's folder."""
    faults, pages = [], []

    def open_page(path, view="", **options):
        page = browser.new_page(**options)
        pages.append(page)
        page.on("console", lambda message: faults.append(message.text) if message.type == "error" else None)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: None if sent.url.startswith(path.parent.as_uri()) else faults.append(sent.url))
        page.goto(f"{path.as_uri()}#{view}")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults
