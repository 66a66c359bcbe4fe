"""Whether a model is still that of its collection."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from scmfa.attribution.classifier import Classifier
from scmfa.attribution.known_works import KnownWorks
from scmfa.dataset.collection import Collection
from scmfa.dataset.date_columns import holds_dates, spans_of
from scmfa.dataset.decode import UnreadableImage, decode
from scmfa.embedding.dataset import Dataset
from scmfa.errors import UserError
from scmfa.features.registry import own_code
from scmfa.storage.files import key_of
from scmfa.storage.provenance import Provenance, is_current, of_labels, of_source, origin
from scmfa.storage.reading import kept_with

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


def descriptors_key(names: Iterable[str]) -> str:
    """Changes when the user edits a descriptor of their own."""
    return key_of([line for name in names for line in own_code(name)])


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


def is_edited(model: Classifier, collection: Collection) -> bool:
    """As `is_outdated`, but by the files' names, and so without a scan of the images. A renamed file counts too."""
    recorded = model.about["provenance"]
    if is_current(recorded, of_source(collection.path, collection.options, collection.times)):
        return False
    own = model.about["origin"] == origin(collection.path) or np.isin(model.names, collection.names).mean() > 0.5
    if not own or is_current(recorded, of_named_training(collection, model.task)):
        return False
    if "reading" in model.about or model.task not in collection.labels:
        return True
    # Release 1.0.0 named only the works that it could read, so those that it left out must be opened.
    names, labels = set(model.names), collection.labels[model.task]
    others = {row for row in collection.training if labels[row] and collection.names[row] not in names}
    if any(_is_readable(collection.paths[row]) for row in others):
        return True
    rest = collection.subset(row for row in range(len(collection)) if row not in others)
    return not is_current(recorded, of_named_training(rest, model.task))


def _is_readable(path: Path) -> bool:
    with suppress(UnreadableImage):
        return bool(decode(path, 1, exact=False).size)
    return False


def is_misnamed(model: Classifier, dataset: Dataset) -> bool:
    """Whether a model of this collection holds file names or reading options that are no longer the collection's."""
    if "reading" not in model.about:  # release 1.0.0 kept no options, and named only the works that it could read
        return False
    listed, kept = dataset.listed, kept_with({"task": model.task, "about": model.about})
    is_read_otherwise = key_of(kept) != key_of({name: listed.options.get(name) for name in kept})
    is_own = model.task in listed.labels and is_from(model, dataset)
    return is_own and (is_read_otherwise or is_edited(model, listed))


def warn_of_edited_labels(works: KnownWorks, models: Sequence[Classifier]) -> None:
    """Warn of each model that `is_edited`. The collection is read only if its table or folders have been touched."""
    with suppress(UserError, OSError):  # a model answers without its collection
        if path := works.workspace.last_collection():
            source = works.workspace.source(path)
            for model in (model for model in models if not is_current(model.about["provenance"], source)):
                if works.collection and is_edited(model, works.collection):
                    _warn(model.task)


def _warn(task: str) -> str:
    log.warning(text := f"The works or labels changed after the {task} model was trained. Run: scmfa train")
    return text
