"""Train on 4,000 and on 40,000 crops and mirror images of Painting-91's training works, and score on its test split."""

import argparse
import csv
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from harness import percent, publish, run_scmfa, table
from PIL import Image, ImageOps

from scmfa import Collection, Workspace
from scmfa.workflow.evaluate import stored_evaluation

LABELS, LABELLED_WORKS = 700, 5200

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("baseline", type=Path, help="a workspace from painting91.py, with the default preset")
parser.add_argument("scratch", type=Path, help="a new folder, for about 15 GB of images and features")
parser.add_argument("--sizes", type=int, nargs=2, default=(4000, 40000))
arguments = parser.parse_args()
baseline, scratch, (small, large) = Workspace(arguments.baseline), arguments.scratch.absolute(), arguments.sizes
collection: Collection = baseline.collection()
train, test = (np.flatnonzero(np.array(collection.split) == part) for part in ("train", "test"))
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


def write_table(size: int) -> Path:
    """Besides the painters, some works carry a `lot`: one of 700 labels whose sizes follow Zipf's law."""
    shares = 1 / np.arange(1, LABELS + 1)
    extra = np.random.default_rng(0).choice(LABELS, len(train) - LABELS, p=shares / shares.sum())
    lots = np.sort(np.concatenate([np.arange(LABELS), extra]))
    with (scratch / f"{size}.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["file", "artist", "lot", "split", "same_work"])
        for number in range(size):
            position = number % len(train)
            lot = f"lot {lots[position]}" if number < LABELLED_WORKS else ""
            artist = collection.labels["artist"][train[position]]
            writer.writerow([os.path.relpath(paths[number], scratch), artist, lot, "train", position])
        for row in test:
            writer.writerow(
                [os.path.relpath(collection.paths[row], scratch), collection.labels["artist"][row], "", "test", ""]
            )
    return scratch / f"{size}.csv"


with ThreadPoolExecutor() as pool:
    paths = {number: path for views in pool.map(views_of, range(len(train))) for number, path in views.items()}

exact = stored_evaluation(baseline, "artist").scores
rows, pace = [(f"{len(train):,} originals", "", "", "", percent(exact), f"{exact['calibration_error']:.3f}")], {}
for size in (small, large):
    env = {"SCMFA_DATA": str(write_table(size)), "SCMFA_WORKSPACE": str(scratch / f"workspace-{size}")}
    training = run_scmfa("train", "--task", "artist", env=env)
    pace[size] = training.seconds / size
    cost = f"{training.seconds:.0f} s", f"{1000 * pace[size]:.1f} ms", f"{training.gigabytes:.2f} GB"
    rows.append((f"{size:,} views", *cost, "", ""))
evaluation = run_scmfa("evaluate", "--json", env=env)
scores = evaluation.json()["artist"]
rows[-1] = (*rows[-1][:4], percent(scores), f"{scores['calibration_error']:.3f}")
cache = Workspace(env["SCMFA_WORKSPACE"]).cache_usage()["bytes"] / (large + len(test))
later = {"`evaluate`": evaluation}
steps = {f"`{command}`": [command, "--json"] for command in ("index", "audit", "influence", "report")}
steps["`recommend`, one image"] = ["recommend", collection.paths[test[0]]]
steps[f"`train`, {LABELS} uneven labels on {LABELLED_WORKS:,} views"] = ["train", "--task", "lot"]


def publish_so_far() -> None:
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
        table(
            (f"Then, on {large + len(test):,} works", "Time", "Peak memory"),
            [(name, f"{run.seconds:.1f} s", f"{run.gigabytes:.2f} GB") for name, run in later.items()],
        ),
    )


publish_so_far()
for name, line in steps.items():
    later[name] = run_scmfa(*line, env=env)
    publish_so_far()
