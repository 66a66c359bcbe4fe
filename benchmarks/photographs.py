"""How Painting-91's artist models answer simulated photographs of its test works, and other reproductions."""

import argparse
import csv
from pathlib import Path

import numpy as np
from harness import publish, table
from PIL import Image
from scipy.stats import bootstrap

from scmfa import Collection, Model, Workspace
from scmfa.attribution.apply import predict_rows
from scmfa.attribution.verdicts import verdicts
from scmfa.canvas.simulate import simulate
from scmfa.dataset.decode import decode
from scmfa.dataset.spellings import near_names, same_names
from scmfa.dataset.words import Words
from scmfa.embedding.dataset import scan
from scmfa.embedding.embedders import NetworkEmbedder

MAIN = {"wall": "Framed, on a wall", "card": "On a plain card", "grey": "Black and white", "small": "A 200 px JPEG"}
MORE = {"blur": "Blurred", "detail": "Cut to 60-90% of each side", "cast": "A colour cast"}
WORKS, NETWORK_WORKS = 300, 200
COLUMNS = (
    "Works",
    "Accuracy",
    "Share of clean",
    "Mean top probability",
    "Coverage",
    "Labels listed",
    "Novel",
    "Foreign",
)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the original Painting-91")
parser.add_argument("scratch", type=Path, help="a workspace, which keeps the photographs and their vectors")
parser.add_argument("models", type=Path, nargs="+", help="artist models from painting91.py")
parser.add_argument("--others", type=Path, nargs="*", default=[], help="tables of works from other sources")
arguments = parser.parse_args()
workspace, painting91 = Workspace(arguments.scratch), Collection.load(arguments.data)
folder, painters = workspace.path.resolve() / "photographs", painting91.labels["artist"]
workspace.create()
folder.mkdir(exist_ok=True)
tests = np.random.default_rng(0).permutation(np.flatnonzero(np.array(painting91.split) == "test")).tolist()


def photographed(condition, row):
    if not (path := folder / f"{condition}-{row}.png").exists():
        Image.fromarray(simulate(decode(painting91.paths[row], 300), condition, row)[0]).save(path, compress_level=1)
    return path


def answered(model, name, paths, labels):
    """The predictions for the paintings in these images, their verdicts and classes."""
    with (listing := folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["file"], *([path] for path in paths)])
    with workspace.writing():
        dataset = scan(workspace, Collection.load(listing), model.pipeline.size, "auto")
        place = {path.resolve(): row for row, path in enumerate(dataset.collection.paths)}
        rows = np.array([place[path.resolve()] for path in paths])
        found = predict_rows(model, dataset, rows)
        verdict = np.array(verdicts(model, found, dataset.profiles(rows))[0])
    return found, verdict, np.array([model.class_number(label) for label in labels])


def line(title, model, found, verdict, truth, clean=None):
    right, listed = found.probabilities.argmax(axis=1) == truth, model.head.plausible(found.probabilities, found.doubt)
    share = ""
    if clean is not None:
        low, high = bootstrap((right, clean), ratio, paired=True, method="percentile", rng=0).confidence_interval
        share = f"{ratio(right, clean):.2f} ({low:.2f} to {high:.2f})"
    means = right, found.probabilities.max(axis=1), listed[np.arange(len(truth)), truth]
    accuracy, confidence, coverage = (f"{each.mean():.1%}" for each in means)
    warned = (f"{np.mean(verdict == kind):.1%}" for kind in ("novel", "foreign"))
    return title, len(truth), accuracy, share, confidence, coverage, f"{listed.sum(axis=1).mean():.1f}", *warned


def ratio(right, clean, axis=-1):
    return right.mean(axis=axis) / clean.mean(axis=axis)


def by_these_painters(model, source):
    """The paths and labels of a table's works whose painter the model knows, however the table spells the name."""
    collection, words = Collection.load(source), Words()
    names = set(filter(None, collection.labels["artist"]))
    same, near = same_names(names, model.classes, words), near_names(names, model.classes, words)
    known = {name: found[0] for name in names if len(found := same[name] or near[name]) == 1}
    works = zip(collection.paths, collection.labels["artist"], strict=True)
    return zip(*((path, known[name]) for path, name in works if name in known), strict=True)


def section(model):
    slow = any(isinstance(each, NetworkEmbedder) for each in model.pipeline.embedders)
    rows = tests[: NETWORK_WORKS if slow else WORKS]
    labels = [painters[row] for row in rows]
    found, verdict, truth = answered(model, "clean", [painting91.paths[row] for row in rows], labels)
    lines, clean = [line("Clean", model, found, verdict, truth)], found.probabilities.argmax(axis=1) == truth
    for condition, title in (MAIN if slow else MAIN | MORE).items():
        paths = [photographed(condition, row) for row in rows]
        lines.append(line(title, model, *answered(model, condition, paths, labels), clean))
    for source in arguments.others:
        name = source.resolve().parent.name
        lines.append(line(f"Another source: {name}", model, *answered(model, name, *by_these_painters(model, source))))
    return f"## `{model.config.name}`\n\n" + table(("", *COLUMNS), lines)


publish(
    "photographs",
    "Attributing photographs",
    "photographs.py DATA SCRATCH MODEL... --others TABLE...",
    "Artist models of Painting-91 answer a random sample of its test works, as `scmfa.canvas.simulate` degrades them. "
    "The canvas is found by `--crop auto`. A share has its 95% interval, by a paired bootstrap. Coverage is how often "
    "the 90% list, `plausible`, holds the painter, and the last two columns are how often each warning is given.",
    *(section(Model.load(path)) for path in arguments.models),
    "The other sources are WikiArt's reproductions, squashed to 224 x 224, of works by painters whom the model knows. "
    "Many are etchings, drawings or early works of a kind that Painting-91 lacks. The caution for poor pictures was "
    "chosen with `default`'s answers to them in view, so its coverage there is no independent test.",
)
