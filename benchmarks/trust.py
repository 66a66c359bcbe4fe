"""How well a preset tells unknown painters and photographs from known works, and how well the audit finds faults."""

import argparse
import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
from grams import Kernels
from harness import percent, publish, table
from sklearn.metrics import roc_auc_score

from scmfa.attribution.audit import doubtful, duplicates
from scmfa.attribution.scores import rate

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("workspace", type=Path, help="from painting91.py")
parser.add_argument("photographs", type=Path, help="a folder of images that are not paintings")
parser.add_argument("pairs", type=Path, help="a table of known duplicates, with the columns file_a and file_b")
arguments = parser.parse_args()
kernels = Kernels(arguments.workspace)
dataset, model, runner, preset = kernels.dataset, kernels.model, kernels.workspace.runner, kernels.config.name
everything, rng = list(range(len(kernels.grams))), np.random.default_rng(0)
train, test, y, classes = kernels.task("artist")
test = kernels.unduplicated(train, test)


def unknown_painters(left_out):
    rows = train[~np.isin(y[train], left_out)]
    labels = np.unique(y[rows], return_inverse=True)[1]
    fit, embedding = kernels.fit(kernels.fused(everything, rows, labels), rows, labels)
    return roc_auc_score(np.isin(y[test], left_out), fit.head.novelty(embedding[test]))


def swapped_labels():
    labels, swapped = y[train], rng.random(len(train)) < 0.03
    labels[swapped] = (labels[swapped] + rng.integers(1, len(classes), swapped.sum())) % len(classes)
    fit, _ = kernels.fit(kernels.fused(everything, train, labels), train, labels)
    written = dict(zip(train, labels, strict=True))
    column = [classes[written.get(row, y[row])] for row in range(len(dataset))]
    edited = replace(dataset, collection=replace(dataset.collection, labels={"artist": column}))
    doubts = doubtful(edited, replace(model, head=fit.head), train, fit.held_out_probabilities)
    doubted = np.isin([dataset.collection.names[row] for row in train], [doubt["file"] for doubt in doubts])
    return f"{doubted[swapped].sum()} of {swapped.sum()}", f"{doubted[~swapped].mean():.1%}"


def verdicts(results):
    found = np.array([result["verdict"] for result in results])
    return f"{np.mean(found == 'foreign'):.0%} / {np.mean(found == 'novel'):.0%}, of {len(found):,}"


def known_pairs():
    group = {Path(name).name: number for number, names in enumerate(duplicates(dataset)) for name in names}
    with arguments.pairs.open(encoding="utf-8") as file:
        found = [group.get(row["file_a"], -1) == group.get(row["file_b"], -2) for row in csv.DictReader(file)]
    return f"{sum(found)} of {len(found)}", len(set(group.values()))


def with_rows(chosen):
    cells = []
    for task in ("artist", "style"):
        train, test, y, _ = kernels.task(task)
        test = kernels.unduplicated(train, test)
        fit, embedding = kernels.fit(kernels.fused(chosen, train, y[train]), train, y[train])
        cells.append(percent(rate(fit.head.logits(embedding[test]).argmax(axis=1) == y[test])))
    return cells


areas = list(runner.map(unknown_painters, np.array_split(rng.permutation(len(classes)), 5), "Leaving painters out"))
(caught, accused), (pairs, sets) = swapped_labels(), known_pairs()
photographs = model.predict(sorted(arguments.photographs.rglob("*.jpg"))[::3])
paintings = model.predict([dataset.collection.paths[row] for row in test[::10]])
rows = [
    ("Known against unknown painters, AUROC", f"{np.mean(areas):.3f} ({min(areas):.3f} to {max(areas):.3f})"),
    ("Photographs called foreign / novel", verdicts(photographs)),
    ("Test works called foreign / novel", verdicts(paintings)),
    ("Swapped artist labels that the audit doubts", caught),
    ("Other training labels that it doubts", accused),
    ("Known duplicate pairs that it finds", pairs),
    ("Sets of duplicates that it lists in all", sets),
]
sections = [
    table(("The artist task on Painting-91", ""), rows),
    "The AUROC is the mean and range over five refits, each with another fifth of the painters left out of the "
    "supervised stages. The swaps give a random 3% of the training works another painter.",
]
sources = [row.options.get("weights") for row in kernels.config.blocks]
if any(sources):
    backbones = list(dict.fromkeys(filter(None, sources)))
    variants = {f"{name} alone": [name] for name in backbones}
    variants |= {f"{name} and Fisher vectors": [name, None] for name in backbones} | {"The whole preset": sources}
    choices = [[n for n in everything if sources[n] in kept] for kept in variants.values()]
    lines = [(name, *cells) for name, cells in zip(variants, runner.map(with_rows, choices, "Refitting"), strict=True)]
    sections += ["## What each backbone gives", table(("Test works without duplicates", "Artist", "Style"), lines)]
publish(f"trust-{preset}", f"Trust with the `{preset}` preset", "trust.py WORKSPACE PHOTOGRAPHS PAIRS", *sections)
