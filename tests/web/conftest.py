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
    """Opens a report's page or the app's link. The test fails on any script error, or request that goes elsewhere."""
    faults, contexts = [], []

    def open_page(target, view="", **options):
        is_app = isinstance(target, str)
        url = target if is_app else target.as_uri()
        home = url.rpartition("/")[0] + "/"
        contexts.append(context := browser.new_context(**options))
        page = context.new_page()

        def hear(message):
            # The app shows the user a request that the server refused, and the browser logs it too.
            if message.type == "error" and not (is_app and message.text.startswith("Failed to load resource")):
                faults.append(message.text)

        page.on("console", hear)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda sent: None if sent.url.startswith(home) else faults.append(sent.url))
        page.goto(f"{url}#{view}")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def shown_files():
    """The files of the works that are shown within a selector, in order."""
    return lambda page, within: page.locator(f"{within} .thumbnail").evaluate_all("all => all.map(a => a.dataset.file)")
