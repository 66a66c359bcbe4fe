"""Train on 4,000 and on 40,000 crops and mirror images of Painting-91's training works, and score on its test split."""

import argparse
import os
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from harness import Run, percent, publish, run_python, run_scmfa, table
from PIL import Image, ImageOps
from serving import peak_gigabytes, served

from scmfa import Collection, Workspace
from scmfa.attribution.evaluate import stored_evaluation
from scmfa.dataset.spreadsheet import write_table

CATCH_UP = "import scmfa; workspace = scmfa.Workspace(); scmfa.catch_up(workspace, workspace.collection())"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("baseline", type=Path, help="a workspace from painting91.py, with the default preset")
parser.add_argument("scratch", type=Path, help="a new folder, for about 10 GB of images and features")
parser.add_argument("--sizes", type=int, nargs=2, default=(4000, 40000))
arguments = parser.parse_args()
baseline, scratch, (small, large) = Workspace(arguments.baseline), arguments.scratch.absolute(), arguments.sizes
collection: Collection = baseline.collection()
train, test = (np.flatnonzero(np.array(collection.split) == part) for part in ("train", "test"))
artists = collection.labels["artist"]
(scratch / "views").mkdir(parents=True, exist_ok=True)


def views_of(position: int) -> dict[int, Path]:
    """View 0 of a work is the work. Odd views are mirrored, and views past 1 keep 75% to 95% of each side."""
    path, rng = collection.paths[train[position]], np.random.default_rng(position)
    picture, views = Image.open(path).convert("RGB"), {position: path}
    for view, number in enumerate(range(position + len(train), large, len(train)), 1):
        size = np.array(picture.size) * (rng.uniform(0.75, 0.95, 2) if view > 1 else 1)
        corner = rng.random(2) * (picture.size - size)
        crop = picture.crop((*corner, *(corner + size)))
        views[number] = scratch / "views" / f"{number}.jpg"
        if not views[number].exists():
            (ImageOps.mirror(crop) if view % 2 else crop).save(views[number], quality=95)
    return views


def table_of(name: str, views: list[tuple[str, str]], originals: np.ndarray = test[:0]) -> Path:
    """Write a table of the first views, each with its label and part, and of some original works to test on."""
    rows = [[os.path.relpath(paths[n], scratch), *view, n % len(train)] for n, view in enumerate(views)]
    rows += [[os.path.relpath(collection.paths[n], scratch), artists[n], "test", None] for n in originals]
    write_table(path := scratch / f"{name}.csv", ["file", "artist", "split", "same_work"], rows)
    return path


def uneven_views() -> list[tuple[str, str]]:
    """The works in runs, each run a label, with sizes that follow Zipf's law."""
    count = min(700, len(train) // 3)
    shares = 1 / np.arange(1, count + 1)
    extra = np.random.default_rng(0).choice(count, len(train) - count, p=shares / shares.sum())
    labels = np.sort(np.concatenate([np.arange(count), extra]))
    parts = ["train"] * (small * 13 // 10) + ["test"] * (small // 4)
    return [(f"lot {labels[number % len(train)]}", part) for number, part in enumerate(parts)]


def later_commands(env: dict[str, str], *embedding: str) -> dict[str, Run]:
    """In the order in which a user would run them, so each finds in the cache what those before it left."""
    query = collection.paths[test[0]]
    commands = {
        f"`{name}`": [name, "--json"] for name in ("evaluate", "check", "index", "audit", "influence", "report")
    }
    commands |= {
        "`report` again": ["report"],
        "`embed`": ["embed", "--output", scratch / "vectors.npz", *embedding],
        "`predict`": ["predict", query],
        "`recommend`": ["recommend", query],
    }
    runs = {name: run_scmfa(*command, env=env) for name, command in commands.items()}
    (scratch / "vectors.npz").unlink()
    runs["`catch_up`"] = run_python("-c", CATCH_UP, env=env)
    with served(Workspace(env["SCMFA_WORKSPACE"])) as server:
        server.call("data")
        runs["`serve`"] = Run(time.perf_counter() - server.started, peak_gigabytes(server.process.pid)[0], "")
    return runs


with ThreadPoolExecutor() as pool:
    paths = {number: path for views in pool.map(views_of, range(len(train))) for number, path in views.items()}

exact = stored_evaluation(baseline, "artist").scores
rows, pace = [(f"{len(train):,} originals", "", "", "", percent(exact), f"{exact['calibration_error']:.3f}")], {}
for size in (small, large):
    # `train` reads the test works too, so each size has its share of them.
    views = [(artists[train[number % len(train)]], "train") for number in range(size)]
    data = table_of(str(size), views, test[: len(test) * size // large])
    env = {"SCMFA_WORKSPACE": str(scratch / f"workspace-{size}")}
    training = run_scmfa("train", data, "--task", "artist", env=env)
    pace[size] = training.seconds / size
    cost = f"{training.seconds:.0f} s", f"{1000 * pace[size]:.1f} ms", f"{training.gigabytes:.2f} GB"
    rows.append((f"{size:,} views", *cost, "", ""))
many = {"`train`": training} | later_commands(env, "--no-vectors")
scores = many["`evaluate`"].json()["artist"]
rows[-1] = (*rows[-1][:4], percent(scores), f"{scores['calibration_error']:.3f}")
cache = Workspace(env["SCMFA_WORKSPACE"]).cache_usage()["bytes"] / (large + len(test))

views = uneven_views()
sizes = Counter(label for label, part in views if part == "train").values()
# Encoding has been timed, so these views take their vectors from the large workspace.
former, env = Path(env["SCMFA_WORKSPACE"]), {"SCMFA_WORKSPACE": str(scratch / "workspace-uneven")}
(lent := Workspace(env["SCMFA_WORKSPACE"])).create()
for vectors in former.glob("cache/vectors-*"):
    os.renames(vectors, lent.cache.folder / vectors.name)
uneven = {"`train`": run_scmfa("train", table_of("uneven", views), "--task", "artist", env=env)} | later_commands(env)
both = many, uneven

publish(
    "scale",
    "Ten times the size",
    "scale.py BASELINE SCRATCH",
    "The `default` preset learns the artist from crops and mirror images of Painting-91's training works, with the "
    "views of a work held out together. It is scored on the untouched test split. Each cache starts empty.",
    table(("Training images", "`train`", "An image", "Peak memory", "Accuracy", "Calibration error"), rows),
    f"An image takes {pace[large] / pace[small]:.2f} times as long at {large:,} as at {small:,}, and "
    f"{cache / 1e3:.0f} kB of cache. At these rates a million works take {pace[large] * 1e6 / 3600:.1f} hours on "
    f"this machine, and {cache / 1e3:.0f} GB.",
    "## Each command in turn",
    f"The second collection gives the same kind of views {len(sizes)} made-up labels, of {min(sizes)} to {max(sizes)} "
    "training images each. Their vectors are in the cache already. `predict` and `recommend` have one query. `embed` "
    "has `--no-vectors` for the first collection. `catch_up` is the app's work in the background, and `serve` is "
    "timed until it has sent the page's data.",
    table(
        ("Time, peak memory", f"{large + len(test):,} images", f"{len(views):,} images, {len(sizes)} labels"),
        [(name, *(f"{own[name].seconds:.1f} s, {own[name].gigabytes:.2f} GB" for own in both)) for name in uneven],
    ),
)
