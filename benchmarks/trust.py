"""How well a preset tests a claim, tells unknown painters and photographs from known works, and audits a collection."""

import argparse
import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
from harness import publish, table
from sklearn.metrics import roc_auc_score

from scmfa import Model, Workspace
from scmfa.attribution.apply import predict_rows
from scmfa.attribution.audit import doubtful, duplicates
from scmfa.attribution.claim_scores import claim_scores
from scmfa.attribution.fit import fit_model
from scmfa.attribution.unknown import fit_without, unknown_label_rates
from scmfa.attribution.verdicts import novel, verdicts
from scmfa.embedding.dataset import scan

FALSE_CLAIMS = 60  # the left-out painters' works that are claimed for each known painter
RARE = 0.05

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("workspace", type=Path, help="from painting91.py")
parser.add_argument("photographs", type=Path, help="a folder of images that are not paintings")
parser.add_argument("pairs", type=Path, help="a table of known duplicates, with the columns file_a and file_b")
arguments = parser.parse_args()
workspace, rng = Workspace(arguments.workspace), np.random.default_rng(0)
model = Model.load(workspace.model_path("artist"))


def without_painters(left_out):
    """The answers for the test works from a model that was trained without these painters."""
    other = fit_without(dataset, model, left_out)
    found, unknown = predict_rows(other, dataset, test), np.isin(painters[test], list(left_out))
    warned, novelty = novel(other, found)

    def claims(label, places):
        return claim_scores(other, type(found)(*(field[places] for field in found)), label)

    true = [claim for label in other.classes for claim in claims(label, np.flatnonzero(painters[test] == label))]
    strangers = np.flatnonzero(unknown)
    false = [claim for label in other.classes for claim in claims(label, rng.permutation(strangers)[:FALSE_CLAIMS])]
    return {
        "Claims: true ones against those for a left-out painter's work, AUROC": roc_auc_score(
            np.repeat([1, 0], [len(true), len(false)]), [claim["score"] for claim in true + false]
        ),
        "True claims with `genuine_below` of 5% or less": np.mean([c["genuine_below"] <= RARE for c in true]),
        "False claims with `others_above` of 5% or less": np.mean([c["others_above"] <= RARE for c in false]),
        "Unknown against known painters by `novelty`, AUROC": roc_auc_score(unknown, novelty),
        "Unknown painters' works caught at 10% false alarms": np.mean(
            novelty[unknown] > np.quantile(novelty[~unknown], 0.9)
        ),
        "Those caught by the warning": warned[unknown].mean(),
        "The warning's false alarms": warned[~unknown].mean(),
    }


def mean_and_range(name, values):
    mean, low, high = (
        f"{v:.3f}" if "AUROC" in name else f"{v:.1%}" for v in (np.mean(values), *np.sort(values)[[0, -1]])
    )
    return name, f"{mean} ({low} to {high})"


def swapped_labels():
    labels, swapped = painters.copy(), train[rng.random(len(train)) < 0.03]
    labels[swapped] = [rng.choice([name for name in model.classes if name != own]) for own in painters[swapped]]
    edited = replace(dataset, collection=replace(dataset.collection, labels={"artist": labels.tolist()}))
    other = fit_model(edited, "artist", model.config)
    doubts = doubtful(edited, other, train, predict_rows(other, edited, train).probabilities)
    doubted = np.isin(dataset.collection.names, [doubt["file"] for doubt in doubts])
    return f"{doubted[swapped].sum()} of {len(swapped)}", f"{doubted[np.setdiff1d(train, swapped)].mean():.1%}"


def shares(found):
    found = np.array(found)
    return f"{np.mean(found == 'foreign'):.0%} / {np.mean(found == 'novel'):.0%}, of {len(found):,}"


def known_pairs():
    group = {Path(name).name: number for number, names in enumerate(duplicates(dataset)) for name in names}
    with arguments.pairs.open(encoding="utf-8") as file:
        found = [group.get(row["file_a"], -1) == group.get(row["file_b"], -2) for row in csv.DictReader(file)]
    return f"{sum(found)} of {len(found)}", len(set(group.values()))


with workspace.writing():
    dataset = scan(workspace, workspace.collection(), model.pipeline.size, model.pipeline.crop)
    painters, train, test = np.array(dataset.collection.labels["artist"]), dataset.training, dataset.part("test")
    test = test[~np.isin(dataset.groups[test], dataset.groups[train])]
    answers, truth = predict_rows(model, dataset, test), np.array([model.class_number(p) for p in painters[test]])
    reported = unknown_label_rates(dataset, model, answers, truth)["unknown_labels"]
    paintings = verdicts(model, answers, dataset.profiles(test))[0]
    refits = [without_painters(set(part.tolist())) for part in np.array_split(rng.permutation(model.classes), 5)[:3]]
    (caught, accused), (pairs, sets) = swapped_labels(), known_pairs()
photographs = [answer["verdict"] for answer in model.predict(sorted(arguments.photographs.rglob("*.jpg"))[::6])]
whole = [
    ("Caught, as `evaluate` reports it / false alarms", f"{reported['caught']:.1%} / {reported['false_alarms']:.1%}"),
    ("Photographs called foreign / novel", shares(photographs)),
    ("Test works called foreign / novel", shares(paintings)),
    ("Swapped artist labels that the audit doubts", caught),
    ("Other training labels that it doubts", accused),
    ("Known duplicate pairs that it finds", pairs),
    ("Sets of duplicates that it lists in all", sets),
]
publish(
    f"trust-{model.config.name}",
    f"Trust with the `{model.config.name}` preset",
    "trust.py WORKSPACE PHOTOGRAPHS PAIRS",
    "The artist task on Painting-91's test works, less those that are also among its training works.",
    table(("With painters left out", ""), [mean_and_range(name, [r[name] for r in refits]) for name in refits[0]]),
    "Each is the mean and range over three models, each trained without the labels of another fifth of the painters. "
    "A true claim names a test work's own painter. If a share is honest, it is 5% or less about 5% of the time.",
    table(("With every painter", ""), whole),
    "The photographs are of flowers. The swaps give a random 3% of the training works another painter.",
)
