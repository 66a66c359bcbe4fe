"""Whether a model is still that of its collection."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from scmfa.attribution.classifier import Classifier
from scmfa.dataset.collection import Collection
from scmfa.dataset.date_columns import holds_dates, spans_of
from scmfa.embedding.dataset import Dataset
from scmfa.errors import UserError
from scmfa.storage.files import key_of
from scmfa.storage.provenance import Provenance, is_current, of_labels, origin
from scmfa.storage.workspace import Workspace

log = logging.getLogger("scmfa")


def of_training(dataset: Dataset, task: str) -> Provenance:
    """The pictures and labels that a model of this task would be fitted on, whatever the files are called."""
    rows, labels = dataset.labelled(task, dataset.training), dataset.collection.labels[task]
    return _of_years("years", dataset.collection, task, dataset.digests, dataset.collection.training) | {
        "training set": key_of(sorted((dataset.keys[row], labels[row]) for row in rows)),
        "views": dataset.cells_key(rows, [dataset.collection.same_work]),
    }


def of_named_training(collection: Collection, task: str) -> Provenance:
    """The same by file name, for a reader that opens no image."""
    return of_labels(collection, task) | _of_years(
        "named years", collection, task, collection.names, collection.training
    )


def _of_years(kind: str, collection: Collection, task: str, names: Sequence[str], rows: Iterable[int]) -> Provenance:
    """A date model learns from more than its column: years may stand in others, and painters are held out."""
    if not holds_dates(collection, task):
        return {}
    spans, records = spans_of(collection, task), collection.records
    return {kind: key_of(sorted((names[row], spans[row], records[row].painter or "") for row in rows if spans[row]))}


def of_evaluation(dataset: Dataset, task: str, model_id: str) -> Provenance:
    collection = dataset.collection
    columns = [collection.labels[task], collection.labels.get("artist"), collection.split, collection.same_work]
    labels = dataset.cells_key(range(len(dataset)), columns)
    years = _of_years("years", collection, task, dataset.digests, range(len(dataset)))
    return years | {"model": model_id, "images": key_of(sorted(dataset.keys)), "labels": labels}


def is_from(model: Classifier, dataset: Dataset) -> bool:
    """Whether the model was trained on this collection, which may since have moved or been edited."""
    share = len(set(model.digests).intersection(dataset.digests)) / len(set(model.digests))
    return share > 0.5 or (share > 0 and model.about["origin"] == origin(dataset.collection.path))


def is_outdated(model: Classifier, dataset: Dataset) -> bool:
    """Whether this is the model's collection, and its training works or their labels have changed."""
    own = model.about["origin"] == origin(dataset.collection.path) or is_from(model, dataset)
    labelled = model.task in dataset.collection.labels
    return own and labelled and not is_current(model.about["provenance"], of_training(dataset, model.task))


def outdated_models(models: Sequence[Classifier], dataset: Dataset) -> dict[str, str]:
    """Warn of each model that `is_outdated`, and return the warnings by task."""
    return {model.task: _warn(model.task) for model in models if is_outdated(model, dataset)}


def warn_of_edited_labels(workspace: Workspace, models: Sequence[Classifier]) -> None:
    """As `outdated_models`, against the workspace's collection if that is at hand, and without opening an image."""
    with suppress(UserError, OSError):  # a model answers without its collection
        if (path := workspace.last_collection()) is None:
            return
        source = workspace.source(path)
        if unsure := [model for model in models if not is_current(model.about["provenance"], source)]:
            collection = workspace.collection(path)
            for model in unsure:
                own = model.about["origin"] == origin(path) or np.isin(model.names, collection.names).mean() > 0.5
                if own and not is_current(model.about["provenance"], of_named_training(collection, model.task)):
                    _warn(model.task)


def _warn(task: str) -> str:
    log.warning(text := f"The works or labels changed after the {task} model was trained. Run: scmfa train")
    return text
