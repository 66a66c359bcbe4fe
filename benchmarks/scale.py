"""Train on 4,000 and on 40,000 crops and mirror images of Painting-91's training works, and score on its test split."""

import argparse
import csv
import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from harness import Run, percent, publish, run_scmfa, table
from PIL import Image, ImageOps

from scmfa import Collection, Workspace
from scmfa.attribution.evaluate import stored_evaluation

LABELS, UNEVEN_TRAIN, UNEVEN_TEST = 700, 5200, 1000

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("baseline", type=Path, help="a workspace from painting91.py, with the default preset")
parser.add_argument("scratch", type=Path, help="a new folder, for about 12 GB of images and features")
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


def workspace_for(name: str, views: list[tuple[str, str]], originals: np.ndarray = test[:0]) -> dict[str, str]:
    """Write a table of the first views, each with its label and part, and of some original works to test on."""
    with (scratch / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["file", "artist", "split", "same_work"])
        writer.writerows([os.path.relpath(paths[n], scratch), *view, n % len(train)] for n, view in enumerate(views))
        writer.writerows([os.path.relpath(collection.paths[n], scratch), artists[n], "test", ""] for n in originals)
    return {"SCMFA_DATA": str(scratch / f"{name}.csv"), "SCMFA_WORKSPACE": str(scratch / f"workspace-{name}")}


def uneven_views() -> list[tuple[str, str]]:
    """The works in runs, each run a label, with sizes that follow Zipf's law."""
    shares = 1 / np.arange(1, LABELS + 1)
    extra = np.random.default_rng(0).choice(LABELS, len(train) - LABELS, p=shares / shares.sum())
    labels = np.sort(np.concatenate([np.arange(LABELS), extra]))
    parts = ["train"] * UNEVEN_TRAIN + ["test"] * UNEVEN_TEST
    return [(f"lot {labels[number % len(train)]}", part) for number, part in enumerate(parts)]


def later_commands(env: dict[str, str]) -> dict[str, Run]:
    commands = ("evaluate", "index", "audit", "influence", "report")
    runs = {command: run_scmfa(command, "--json", env=env) for command in commands}
    return runs | {"recommend": run_scmfa("recommend", collection.paths[test[0]], env=env)}


with ThreadPoolExecutor() as pool:
    paths = {number: path for views in pool.map(views_of, range(len(train))) for number, path in views.items()}

exact = stored_evaluation(baseline, "artist").scores
rows, pace = [(f"{len(train):,} originals", "", "", "", percent(exact), f"{exact['calibration_error']:.3f}")], {}
for size in (small, large):
    env = workspace_for(str(size), [(artists[train[number % len(train)]], "train") for number in range(size)], test)
    training = run_scmfa("train", "--task", "artist", env=env)
    pace[size] = training.seconds / size
    cost = f"{training.seconds:.0f} s", f"{1000 * pace[size]:.1f} ms", f"{training.gigabytes:.2f} GB"
    rows.append((f"{size:,} views", *cost, "", ""))
many = later_commands(env)
scores = many["evaluate"].json()["artist"]
rows[-1] = (*rows[-1][:4], percent(scores), f"{scores['calibration_error']:.3f}")
cache = Workspace(env["SCMFA_WORKSPACE"]).cache_usage()["bytes"] / (large + len(test))

views = uneven_views()
env, sizes = workspace_for("uneven", views), Counter(label for label, part in views if part == "train").values()
uneven = {"train": run_scmfa("train", "--task", "artist", env=env)} | later_commands(env)
many["train"] = training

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
    "training images each. `recommend` has one query.",
    table(
        ("Time, peak memory", f"{large + len(test):,} images", f"{len(views):,} images, {len(sizes)} labels"),
        [
            (f"`{name}`", *(f"{runs[name].seconds:.1f} s, {runs[name].gigabytes:.2f} GB" for runs in (many, uneven)))
            for name in uneven
        ],
    ),
)
