"""The audit: files that show the same work, works whose label a model doubts, and unlikely dates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scmfa.attribution.apply import predict_rows
from scmfa.attribution.dating import head_of
from scmfa.attribution.model import Model
from scmfa.attribution.scanning import scan_for
from scmfa.attribution.staleness import outdated_models
from scmfa.attribution.tasks import trained_models
from scmfa.dataset.careers import FAR, Careers
from scmfa.dataset.collection import Collection
from scmfa.dataset.date_columns import spans_of
from scmfa.dataset.dates import Span, gap_between, span_in_words
from scmfa.dataset.filters import Filter, selected
from scmfa.dataset.splits import members
from scmfa.embedding.dataset import Dataset
from scmfa.errors import UserError
from scmfa.storage.workspace import Workspace

# A label is doubted when it is not plausible, and another is at least this probable and this many times more so.
SUGGESTION_PROBABILITY = 0.5
SUGGESTION_ODDS = 10
_SMALL_SAMPLE = 2
# A date model doubts a date that is far beyond even the interval whose tails are this share of the usual ones.
DATE_TAIL_SHARE = 0.05


@dataclass(frozen=True)
class Audit:
    duplicates: list[list[str]]
    doubtful: list[dict[str, Any]]
    tasks: list[str]
    skipped: list[dict[str, str]]
    misdated: list[dict[str, Any]]


def audit(
    workspace: Workspace,
    collection: Collection,
    tasks: list[str] | None = None,
    *,
    works: list[str] | None = None,
    where: Filter | None = None,
    where_not: Filter | None = None,
) -> Audit:
    """Find the files that show the same work, the labels that the workspace's models doubt, and unlikely dates.

    Parameters
    ----------
    workspace, collection
        As for `train`.
    tasks : list of str, optional
        Trained tasks. By default all of them.
    works : list of str, optional
        Accession numbers. Only these works are listed.
    where, where_not : dict, optional
        As for `ImageIndex.recommend`. Only the works that pass are listed.

    Returns
    -------
    audit : Audit
        Its `duplicates`, `doubtful`, `misdated`, `tasks` and `skipped` are what `scmfa audit --json` prints.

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
    with workspace.writing():
        collection = workspace.named(collection)
        passed = selected(collection, where, where_not)
        named = [i for number in works for i in collection.find(number)] if works else range(len(collection))
        wanted = {collection.names[i] for i in named if passed[i]}
        models = [model for model in trained_models(workspace, tasks, dates=True) if model.task in collection.labels]
        dataset = scan_for(workspace, collection, models)
        outdated_models(models, dataset)
        doubts = []
        for model in (model for model in models if not model.is_date):
            rows = dataset.labelled(model.task, np.arange(len(dataset)))
            doubts += doubtful(dataset, model, rows, predict_rows(model, dataset, rows).probabilities)
        dates = misdated(dataset, models)
        workspace.note(collection)
    copies = [names for names in duplicates(dataset) if wanted.intersection(names)]
    doubts, dates = ([each for each in found if each["file"] in wanted] for found in (doubts, dates))
    return Audit(copies, doubts, [model.task for model in models], dataset.skipped(), dates)


def duplicates(dataset: Dataset) -> list[list[str]]:
    """The sets of files that show one work, but for different pictures that the table already says are its views."""
    names, views = dataset.collection.names, dataset.collection.same_work or [None] * len(dataset)

    def is_news(rows: np.ndarray) -> bool:
        is_catalogued = views[rows[0]] and all(views[row] == views[rows[0]] for row in rows)
        return not is_catalogued or len(set(dataset.copies[rows])) < len(rows)

    groups = ([names[row] for row in rows] for rows in members(dataset.recognised) if len(rows) > 1 and is_news(rows))
    return [group for group in groups if not all(dataset.collection.is_dismissed(name, "copies") for name in group)]


def doubtful(dataset: Dataset, model: Model, rows: np.ndarray, probabilities: np.ndarray) -> list[dict[str, Any]]:
    """The doubted works among `rows`, whose held-out `probabilities` are given, the most doubted first.

    A painter whom the work's date rules out is never suggested.
    """
    careers, records = Careers(dataset.collection), dataset.collection.records
    # With one training work, a class is absent from that work's held-out answer, which says nothing against it.
    examples = np.bincount(np.unique([model.known["labels"], model.known["groups"]], axis=1)[0])
    # Among few works the plausible set holds nearly every label, since the misfiled ones widen it.
    threshold, found = max(model.head.arrays["threshold"].item(), _SMALL_SAMPLE / examples.sum()), []
    for row, chances in zip(rows, probabilities, strict=True):
        label, best = dataset.collection.labels[model.task][row], chances.argmax()
        own = None if label is None else model.class_number(label)
        if own is None or chances[own] >= threshold or examples[own] < 2:
            continue
        if model.task == "artist" and careers.objection(model.classes[best], records[row].years):
            continue
        if dataset.collection.is_dismissed(records[row].file, "doubt", model.task, model.classes[best]):
            continue
        if chances[best] >= max(SUGGESTION_PROBABILITY, SUGGESTION_ODDS * chances[own]):
            found.append(
                {
                    "file": dataset.collection.names[row],
                    "key": records[row].key,
                    "caption": records[row].caption(),
                    "task": model.task,
                    "label": label,
                    "label_probability": float(chances[own]),
                    "suggested": model.classes[best],
                    "probability": float(chances[best]),
                }
            )
    return sorted(found, key=lambda doubt: doubt["label_probability"])


def misdated(dataset: Dataset, models: Sequence[Model] = ()) -> list[dict[str, Any]]:
    """The works whose date is far from their painter's others or from what a date model sees, the farthest first."""
    collection, careers = dataset.collection, Careers(dataset.collection)
    found: dict[tuple[int, str], tuple[int, dict[str, Any]]] = {}

    def add(row: int, task: str, years: Span, expected: Span, reason: str) -> None:
        record, written = collection.records[row], collection.labels[task][row] or span_in_words(years)
        entry: dict[str, Any] = record.summary() | {"file": record.file, "task": task, "date": written}
        entry |= {"expected": list(expected), "reason": f"It is dated {written}, but {reason}."}
        if not collection.is_dismissed(record.file, "date"):
            found.setdefault((row, task), (gap_between(years, expected), entry))

    task = collection.key_of("date")
    for row, painter in enumerate(collection.labels.get("artist", ()) if task in collection.labels else ()):
        if painter and (years := collection.records[row].years) and (doubt := careers.misdated(painter, row)):
            add(row, str(task), years, *doubt)
    for model in (model for model in models if model.is_date):
        spans, head = spans_of(collection, model.task), head_of(model)
        rows = np.flatnonzero([span is not None for span in spans])
        chances = predict_rows(model, dataset, rows).probabilities if len(rows) else np.zeros((0, 1))
        usual, widest = head.dates(chances), head.dates(chances, DATE_TAIL_SHARE * head.arrays["tail"].item())
        for row, (_, *interval), (_, *limits) in zip(rows.tolist(), usual.tolist(), widest.tolist(), strict=True):
            if (years := spans[row]) and gap_between(years, tuple(limits)) > FAR:
                add(row, model.task, years, tuple(interval), f"it looks like a work of {span_in_words(interval)}")
    return [entry for _, entry in sorted(found.values(), key=lambda pair: -pair[0])]
