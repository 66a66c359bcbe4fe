"""Time the app on a copy of a warm workspace, load it with eight clients, and kill it while it takes corrections."""

import argparse
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count, cycle
from pathlib import Path
from statistics import median
from typing import Any

import httpx
import numpy as np
from harness import publish, table
from playwright.sync_api import Browser, sync_playwright
from serving import Server, large_workspace, peak_gigabytes, photograph, served

from scmfa import Corrections, Workspace, catch_up

TEXTS = ["women reading", "a storm at sea", "sunflowers", "a man on a horse", "snow in a village", "red squares"]
USABLE = "main canvas, main .thumbnail img"
ANSWERED = "#answers[aria-busy=false] ol"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("workspace", type=Path, help="Painting-91, trained with deep. It is copied, and stays as it is")
parser.add_argument("--scratch", type=Path, help="keep the copies here, for the next run")
parser.add_argument("--works", type=int, default=40_000)
parser.add_argument("--kills", type=int, default=20)
parser.add_argument("--only", nargs="+", help="run only these parts, and publish nothing")
arguments, random = parser.parse_args(), np.random.default_rng(0)


def timed(action: Callable[..., Any], *values: Any, **keywords: Any) -> float:
    started = time.perf_counter()
    action(*values, **keywords)
    return time.perf_counter() - started


def spread(times: list[float]) -> str:
    """The median, and the slowest."""
    middle, worst = median(times), max(times)
    return f"{middle:.2f} s ({worst:.2f})" if middle > 0.25 else f"{1000 * middle:.0f} ms ({1000 * worst:.0f})"


def first_screen(browser: Browser, workspace: Workspace) -> float:
    with browser.new_page(bypass_csp=True) as page, served(workspace) as server:
        page.goto(server.url, wait_until="commit")
        page.wait_for_function(f"document.querySelector({USABLE!r})")
        return time.perf_counter() - server.started


def answers(browser: Browser, server: Server, scratch: Path) -> list[float]:
    times, paths = [], workspace.collection().paths
    with browser.new_page(bypass_csp=True) as page:
        for seed, row in enumerate(random.choice(len(paths), 7)):
            (file := scratch / "photograph.jpg").write_bytes(photograph(paths[row], seed))
            page.goto(f"{server.url.partition('?')[0] if times else server.url}#ask")
            page.wait_for_selector(".invitation")
            started = time.perf_counter()
            page.set_input_files(".invitation input[type=file]", file)
            page.wait_for_function(f"document.querySelector({ANSWERED!r})")
            times.append(time.perf_counter() - started)
            page.wait_for_selector(".alike .thumbnail")
    return times


def correct(server: Server, ids: list[str], painters: list[str]) -> None:
    server.call("corrections", works=[random.choice(ids)], column="artist", value=random.choice(painters))
    server.client.get("data").raise_for_status()


def other_requests(server: Server, ids: list[str], painters: list[str]) -> Iterator[tuple[str, list[float]]]:
    """The calls that have no target, each with the times of five tries."""

    def get(path: str, **query: Any) -> None:
        server.client.get(path, params=query).raise_for_status()

    def report(_: int) -> None:
        server.call("report", show=[])
        server.until(lambda status: not status["job"])

    photos = [photograph(workspace.collection().paths[row], row) for row in range(5)]
    uploads = [server.client.post("pictures", content=photo).json()["id"] for photo in photos]
    requests: dict[str, Callable[[int], Any]] = {
        "`works`": lambda n: get("works", offset=100 * n, limit=100),
        "`works/ID`": lambda n: get(f"works/{ids[n]}"),
        "`images/ID`": lambda n: get(f"images/{ids[100 + n]}"),
        "`setup`": lambda _: get("setup"),
        "`evidence`, of a photograph": lambda n: server.call("evidence", picture=uploads[n]),
        "`claim/ID`, of a photograph": lambda n: get(f"claim/{uploads[n]}", label=painters[n]),
        "`shortlists/add`, ten works": lambda n: [
            server.call("shortlists/add", name="Loans", item=work) for work in ids[10 * n : 10 * n + 10]
        ],
        "`shortlists/export` of 50 works, as xlsx": lambda _: get("shortlists/export", name="Loans"),
        "`shortlists/export` of 50 works, as a page": lambda _: get("shortlists/export", name="Loans", format="html"),
        "`corrections/export`": lambda _: get("corrections/export"),
        "`report`, until it is written. The slowest is the first": report,
        "`report.zip`": lambda _: get("report.zip"),
    }
    for name, request in requests.items():
        yield name, [timed(request, number) for number in range(5)]


def crowd(server: Server, ids: list[str], painters: list[str]) -> str:
    """Eight clients make every kind of request for ten seconds of a retraining, which must then end well."""
    done, photo, kept = threading.Event(), photograph(workspace.collection().paths[0], 0), {}

    def client(number: int) -> list[bool]:
        def note() -> None:
            server.call("corrections", works=[ids[number]], column="style", value=(value := f"Style {len(worked)}"))
            kept[ids[number]] = value

        requests = [
            lambda: server.client.get(f"images/{ids[len(worked) % len(ids)]}").raise_for_status(),
            lambda: server.call("search", text=TEXTS[number % len(TEXTS)]),
            lambda: server.call("search", like=[ids[number]]),
            lambda: server.call("ask", picture=server.client.post("pictures", content=photo).json()["id"]),
            lambda: server.client.get("data").raise_for_status(),
            lambda: server.call("shortlists/add", name="Crowd", item=ids[number], note="Seen"),
            lambda: server.call("status"),
            note,
        ]
        worked: list[bool] = []
        for request in cycle(requests[number:] + requests[:number]):
            if done.wait(0.25) and len(worked) >= len(requests):
                return worked
            worked.append(False)
            with suppress(httpx.HTTPError, KeyError):
                request()
                worked[-1] = True
        return worked

    model = workspace.model_path("artist").stat().st_mtime_ns
    correct(server, ids, painters)
    with ThreadPoolExecutor(8) as pool:
        clients = pool.map(client, range(8))
        threading.Timer(10, done.set).start()
        worked = [each for own in clients for each in own]
    server.until(lambda _: workspace.model_path("artist").stat().st_mtime_ns != model)
    stored = {
        each["work"]: each["value"] for each in server.call("corrections")["corrections"] if each["column"] == "style"
    }
    lost = sum(stored.get(work) != value for work, value in kept.items())
    return f"{worked.count(False)} errors in {len(worked)} requests, {lost} corrections lost"


def kills() -> str:
    """Each server is killed at a random moment while four clients correct. The next must have all that it answered."""
    acknowledged, lost, rows = {}, 0, count()

    def client(server: Server, works: list[dict[str, Any]]) -> None:
        with suppress(httpx.TransportError):
            while True:
                work = works[(number := next(rows)) % len(works)]
                server.call("corrections", works=[work["id"]], column="style", value=f"Style {number}")
                acknowledged[work["file"]] = f"Style {number}"

    for _ in range(arguments.kills):
        with served(workspace) as server, ThreadPoolExecutor(4) as pool:
            works, before = server.call("works")["works"], len(acknowledged)
            clients = [pool.submit(client, server, works) for _ in range(4)]
            while len(acknowledged) == before and not any(each.done() for each in clients):
                time.sleep(0.01)
            time.sleep(random.uniform(0, 0.3))
            server.process.kill()
        for each in clients:
            each.result()
        stored = {
            e.file: e.value for e in Corrections(workspace, workspace.collection()).entries() if e.column == "style"
        }
        lost += sum(stored.get(file) != value for file, value in acknowledged.items())
    return f"{lost} of {len(acknowledged)} acknowledged corrections lost"


def measured(browser: Browser, scratch: Path) -> Iterator[tuple[str, str, str, str]]:
    def wanted(part: str) -> bool:
        return not arguments.only or part in arguments.only

    large = large_workspace(workspace, scratch / "large", arguments.works) if wanted("large") else None
    if wanted("start"):
        yield (
            "From the command to a usable page",
            spread([first_screen(browser, workspace) for _ in range(5)]),
            "1.5 s",
            "4 s",
        )
    with served(workspace) as server:
        server.settle()
        ids = [work["id"] for work in server.call("works")["works"]]
        training, painters = [ids[row] for row in workspace.collection().training], server.call("data")["painters"]
        if wanted("ask"):
            yield (
                "A 12-megapixel photograph, from drop to answer",
                spread(answers(browser, server, scratch)),
                "0.6 s",
                "1.5 s",
            )
        if wanted("search"):
            yield (
                "Search by words",
                spread([timed(server.call, "search", text=text) for text in TEXTS * 2]),
                "150 ms",
                "500 ms",
            )
            liked = random.choice(ids, 30).tolist()
            yield (
                "Similar works",
                spread([timed(server.call, "search", like=[work]) for work in liked]),
                "30 ms",
                "150 ms",
            )
        if wanted("correct"):
            shown, caught_up = [], []
            for _ in range(3):
                shown.append(timed(correct, server, training, painters))
                caught_up.append(shown[-1] + timed(server.until, lambda status: not status["behind"]))
                server.until(lambda status: not status["job"])
            yield "A correction stored, and the page's data fetched again", spread(shown), "at once", "at once"
            yield "The model, the index and the findings caught up", spread(caught_up), "5 s", "30 s"
        if wanted("others"):
            yield from ((name, spread(times), "", "") for name, times in other_requests(server, ids, painters))
        if wanted("crowd"):
            yield "Eight clients during training", crowd(server, training, painters), "none", "none"
    if wanted("kills"):
        yield f"{arguments.kills} kills while correcting", kills(), "none", "none"
    if large:
        size = f"At {arguments.works:,} works"
        yield (
            f"{size}: from the command to the first screen",
            spread([first_screen(browser, large) for _ in range(3)]),
            "2 s",
            "5 s",
        )
        with served(large) as server:
            server.call("ask", picture=server.call("data")["ids"][0])
            server.call("search", text=TEXTS[0])
            server.settle()
            own, *worker = peak_gigabytes(server.process.pid)
        yield f"{size}: peak memory", f"{own:.2f} GB, and {sum(worker):.2f} GB for background jobs", "2 GB", "4 GB"


with tempfile.TemporaryDirectory() as temporary, sync_playwright() as driver:
    scratch = (arguments.scratch or Path(temporary)).absolute()
    if not (workspace := Workspace(scratch / "workspace")).path.exists():
        shutil.copytree(arguments.workspace, workspace.path)
    while workspace.decisions.times():
        workspace.decisions.undo()
    catch_up(workspace, workspace.collection(), [header["task"] for header in workspace.model_headers()])
    chromium, found = shutil.which("chromium"), []
    for measure in measured(driver.chromium.launch(executable_path=chromium), scratch):
        print(*measure, sep=" | ", file=sys.stderr)
        found.append(measure)
    tasks = " and ".join(sorted(header["task"] for header in workspace.model_headers()))

if not arguments.only:
    publish(
        "serve",
        "The app",
        "serve.py WORKSPACE",
        f"Painting-91 with `deep`, warm, with models of {tasks}. A time is the median, with the slowest in "
        "brackets. Pages and photographs are timed in Chromium, which is already open, and the rest over HTTP. The "
        "photographs are simulated. Each correction changes the painter of a training work.",
        table(["", "Measured", "Target", "Floor"], found),
        f"The {arguments.works:,} works are synthetic: a table with titles, dates and numbers, whose files are "
        "links to Painting-91's. Its indexes, findings and wall have their full size, and its models are those of "
        "Painting-91. Memory is read after a question, a search and the check that follows the start.",
    )
