"""The audit: files that show the same picture, and works whose label a model doubts."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from scmfa.attribution.apply import predict_rows
from scmfa.attribution.model import Model
from scmfa.attribution.staleness import outdated_models
from scmfa.attribution.tasks import trained_models
from scmfa.config import Config
from scmfa.dataset.collection import Collection
from scmfa.embedding.dataset import Dataset, scan
from scmfa.errors import UserError
from scmfa.storage.workspace import Workspace

# A label is doubted when it is not plausible, and another is at least this probable and this many times more so.
SUGGESTION_PROBABILITY = 0.5
SUGGESTION_ODDS = 10
_SMALL_SAMPLE = 2


@dataclass(frozen=True)
class Audit:
    duplicates: list[list[str]]
    doubtful: list[dict[str, Any]]
    tasks: list[str]
    skipped: list[dict[str, str]]


def audit(
    workspace: Workspace, collection: Collection, tasks: list[str] | None = None, *, works: list[str] | None = None
) -> Audit:
    """Find the files that show the same picture, and the labels that the workspace's models doubt.

    Parameters
    ----------
    workspace, collection
        As for `train`.
    tasks : list of str, optional
        Trained tasks. By default all of them.
    works : list of str, optional
        Accession numbers. Only these works are listed.

    Returns
    -------
    audit : Audit
        Its `duplicates`, `doubtful`, `tasks` and `skipped` are what `scmfa audit --json` prints.

    Examples
    --------
    >>> from scmfa import Collection, Workspace, audit
    >>> (copies,) = audit(Workspace(), Collection.load("paintings/paintings.csv")).duplicates
    >>> "images/copy.jpg" in copies
    True
    """
    for number in works or []:
        if not collection.find(number):
            raise UserError(f"No work has the accession number {number!r}. scmfa check shows which column has them.")
    wanted = (
        {collection.names[i] for number in works for i in collection.find(number)} if works else set(collection.names)
    )
    with workspace.writing():
        collection = workspace.named(collection)
        models = [model for model in trained_models(workspace, tasks) if model.task in collection.labels]
        reading = models[0].pipeline if models else Config.preset()
        dataset = scan(workspace, collection, reading.size, reading.crop)
        outdated_models(models, dataset)
        doubts = []
        for model in models:
            rows = dataset.labelled(model.task, np.arange(len(dataset)))
            doubts += doubtful(dataset, model, rows, predict_rows(model, dataset, rows).probabilities)
        workspace.note(collection)
    copies = [names for names in duplicates(dataset) if wanted.intersection(names)]
    doubts = [doubt for doubt in doubts if doubt["file"] in wanted]
    return Audit(copies, doubts, [model.task for model in models], dataset.skipped())


def duplicates(dataset: Dataset) -> list[list[str]]:
    names = defaultdict(list)
    for name, group in zip(dataset.collection.names, dataset.copies, strict=True):
        names[group].append(name)
    return [group for group in names.values() if len(group) > 1]


def doubtful(dataset: Dataset, model: Model, rows: np.ndarray, probabilities: np.ndarray) -> list[dict[str, Any]]:
    """The doubted works among `rows`, whose held-out `probabilities` are given, the most doubted first."""
    # With one training work, a class is absent from that work's held-out answer, which says nothing against it.
    examples = np.bincount(np.unique([model.known["labels"], model.known["groups"]], axis=1)[0])
    # Among few works the plausible set holds nearly every label, since the misfiled ones widen it.
    threshold, found = max(model.head.arrays["threshold"].item(), _SMALL_SAMPLE / examples.sum()), []
    for row, chances in zip(rows, probabilities, strict=True):
        label, best = dataset.collection.labels[model.task][row], chances.argmax()
        own = None if label is None else model.class_number(label)
        if own is None or chances[own] >= threshold or examples[own] < 2:
            continue
        if chances[best] >= max(SUGGESTION_PROBABILITY, SUGGESTION_ODDS * chances[own]):
            found.append(
                {
                    "file": dataset.collection.names[row],
                    "key": dataset.collection.records[row].key,
                    "caption": dataset.collection.records[row].caption(),
                    "task": model.task,
                    "label": label,
                    "label_probability": float(chances[own]),
                    "suggested": model.classes[best],
                    "probability": float(chances[best]),
                }
            )
    return sorted(found, key=lambda doubt: doubt["label_probability"])
