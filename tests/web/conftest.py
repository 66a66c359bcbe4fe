import csv
import shutil
from types import SimpleNamespace

import pytest

from scmfa import Config, Workspace, catch_up, evaluate, serve, write_report
from scmfa.dataset.synthetic import paint_collection

LABELS = ["<script>window.hacked=1</script>", "=SUM(A1)", r"$\x$ [bold]", "Dürer & 'Co'", "../x", "<img src=x>"]
PAINTERS = ["Claude Monet", "Georgia O'Keeffe", "Peder Krøyer", "Jean-Francois Millet", "de Kooning", "Édouard Manet"]
LONG_HEADER = "how and from whom the museum acquired the work according to the ledgers kept before the move of 1975"
PATIENCE = 60_000  # milliseconds, in which the app has learned in the background on any machine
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


@pytest.fixture(scope="session")
def museum(tmp_path_factory, tiny):
    """A learned and reported catalogue with titles, numbers, names as museums write them, and things to curate."""
    folder = tmp_path_factory.mktemp("museum")
    table = paint_collection(folder / "collection", works_per_painter=12, painters=6)
    rows = list(csv.DictReader(table.read_text("utf-8").splitlines()))
    names = dict(zip(dict.fromkeys(row["artist"] for row in rows), PAINTERS, strict=True))
    styles = dict(zip(dict.fromkeys(row["style"] for row in rows), ["Realism", "Surrealism", "Cubism"], strict=False))
    for number in range(6):
        shutil.copy(table.parent / "images/copy.jpg", table.parent / f"images/again-{number}.jpg")
        rows.append(rows[0] | {"file": f"images/again-{number}.jpg"})
    for number, row in enumerate(rows, 1):
        row |= {"artist": names[row["artist"]], "style": styles[row["style"]], "title": f"Study {number}"}
        row |= {"accession number": f"1975.1.{number}", LONG_HEADER: "Bought at auction", "description": ""}
    rows[0]["description"] = "A long account of the picture. " * 300
    rows[-1]["style"], rows[15]["year"] = "Cubism", "985"
    rows[26]["artist"] = rows[38]["artist"] = "Anonymous"
    with table.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows[::-1])])
    workspace = Workspace(folder / "workspace")
    collection = workspace.collection(table)
    evaluate(workspace, collection, ["artist", "year"], Config.load(tiny))
    catch_up(workspace, collection)
    page = write_report(workspace, collection, show=["style", LONG_HEADER, "description"]).page
    report = shutil.move(page.parent, folder / "sent") / "index.html"
    return SimpleNamespace(folder=folder, table=table, workspace=workspace, report=report, painters=PAINTERS)


@pytest.fixture(scope="module")
def app(museum, tmp_path_factory):
    """The link of the app on a copy of the museum's workspace, for tests that change nothing."""
    workspace = Workspace(shutil.copytree(museum.workspace.path, tmp_path_factory.mktemp("served") / "workspace"))
    with serve(workspace, port=0) as running:
        yield running.url


@pytest.fixture(params=["report", "app"])
def front(request, museum):
    """Each form of the front end, to `visit`."""
    return museum.report if request.param == "report" else request.getfixturevalue("app")


@pytest.fixture(scope="module")  # Playwright holds an event loop, which must not outlive the tests that use it.
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    executable = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if executable is None:
        pytest.skip("needs Chromium on PATH")
    with playwright.sync_playwright() as driver:
        playwright.expect.set_options(timeout=PATIENCE)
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
        context.set_default_timeout(PATIENCE)
        page = context.new_page()

        def hear(message):
            # The app shows the user a request that the server refused, and the browser logs it too.
            if message.type == "error" and not (is_app and message.text.startswith("Failed to load resource")):
                faults.append(message.text)

        page.on("console", hear)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda sent: None if sent.url.startswith(home) else faults.append(sent.url))
        page.goto(f"{url}#{view}")
        page.wait_for_selector("nav")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def shown_files():
    """The files of the works that are shown within a selector, in order."""
    return lambda page, within: page.locator(f"{within} .thumbnail").evaluate_all("all => all.map(a => a.dataset.file)")
