"""The audit: files that show the same picture, and works whose label a model doubts."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from scmfa.dataset.collection import Collection
from scmfa.workflow.config import Config
from scmfa.workflow.folder_tasks import named
from scmfa.workflow.model import Model
from scmfa.workflow.provenance import outdated_models
from scmfa.workflow.tasks import trained_models
from scmfa.workflow.works import Works, scan
from scmfa.workflow.workspace import Workspace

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


def audit(workspace: Workspace, collection: Collection, tasks: list[str] | None = None) -> Audit:
    with workspace.writing():
        collection = named(workspace, collection)
        models = [model for model in trained_models(workspace, tasks) if model.task in collection.labels]
        works = scan(workspace, collection, models[0].space.features.size if models else Config.preset().size)
        outdated_models(models, works)
        doubts = []
        for model in models:
            rows = works.labelled(model.task, np.arange(len(works)))
            doubts += doubtful(works, model, rows, model.answers(workspace, works, rows).probabilities)
        workspace.note(collection)
        return Audit(duplicates(works), doubts, [model.task for model in models], works.skipped())


def duplicates(works: Works) -> list[list[str]]:
    names = defaultdict(list)
    for name, group in zip(works.collection.names, works.copies, strict=True):
        names[group].append(name)
    return [group for group in names.values() if len(group) > 1]


def doubtful(works: Works, model: Model, rows: np.ndarray, probabilities: np.ndarray) -> list[dict[str, Any]]:
    """The doubted works among `rows`, whose held-out `probabilities` are given, the most doubted first."""
    # With one training work, a class is absent from that work's held-out answer, which says nothing against it.
    examples = np.bincount(np.unique([model.known["labels"], model.known["groups"]], axis=1)[0])
    # Among few works the plausible set holds nearly every label, since the misfiled ones widen it.
    threshold, found = max(model.head.arrays["threshold"].item(), _SMALL_SAMPLE / examples.sum()), []
    for row, chances in zip(rows, probabilities, strict=True):
        label, best = works.collection.labels[model.task][row], chances.argmax()
        own = None if label is None else model.class_number(label)
        if own is None or chances[own] >= threshold or examples[own] < 2:
            continue
        if chances[best] >= max(SUGGESTION_PROBABILITY, SUGGESTION_ODDS * chances[own]):
            found.append(
                {
                    "file": works.collection.names[row],
                    "task": model.task,
                    "label": label,
                    "label_probability": float(chances[own]),
                    "suggested": model.classes[best],
                    "probability": float(chances[best]),
                }
            )
    return sorted(found, key=lambda doubt: doubt["label_probability"])
