"""What a model, an index or an evaluation was made from, and whether that has changed since.

A provenance gives a hash for each kind of input. It holds no path, so it can be part of a file that is shared.
"""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from scmfa.dataset.folders import modification_times
from scmfa.errors import UserError
from scmfa.workflow.reading import origin
from scmfa.workflow.store import key_of

if TYPE_CHECKING:
    from scmfa.dataset.collection import Collection
    from scmfa.workflow.model import Model
    from scmfa.workflow.works import Works
    from scmfa.workflow.workspace import Workspace

log = logging.getLogger("scmfa")
Provenance = dict[str, str]


def is_current(recorded: Provenance, now: Provenance) -> bool:
    """Whether the inputs that both name are the same, and there is one. A reader names those that it can afford to."""
    shared = recorded.keys() & now.keys()
    return bool(shared) and all(recorded[name] == now[name] for name in shared)


def of_source(path: Path, options: dict[str, Any], times: list[int] | None = None) -> Provenance:
    """A table or folder and how it is read. While this is current, there is no need to read it again."""
    given = {name: value for name, value in options.items() if value is not None}
    return {"source": key_of(origin(path), given, modification_times(path) if times is None else times)}


def of_listing(collection: "Collection") -> Provenance:
    """The names of all works, and their labels."""
    return {"listing": key_of(collection.names, list(collection.labels.values()))}


def of_labels(collection: "Collection", task: str) -> Provenance:
    """The names and labels of a task's training works, for a reader that opens no image."""
    labels = collection.labels.get(task, [None] * len(collection))
    return _of_named_labels((collection.names[row], labels[row]) for row in collection.training if labels[row])


def of_training(works: "Works", task: str) -> Provenance:
    """The pictures and labels that a model of this task would be fitted on, whatever the files are called."""
    rows, labels = works.labelled(task, works.training), works.collection.labels[task]
    return {
        "training set": key_of(sorted((works.digests[row], labels[row]) for row in rows)),
        "views": _cells_key(works, rows, [works.collection.same_work]),
    }


def of_evaluation(works: "Works", task: str, model_id: str) -> Provenance:
    collection = works.collection
    columns = [collection.labels[task], collection.labels.get("artist"), collection.split, collection.same_work]
    labels = _cells_key(works, range(len(works)), columns)
    return {"model": model_id, "images": key_of(sorted(works.digests)), "labels": labels}


def of_models(workspace: "Workspace") -> Provenance:
    return {"models": key_of(sorted(header["about"]["id"] for header in workspace.model_headers()))}


def for_new_model(works: "Works", task: str) -> Provenance:
    listed = works.listed
    return of_source(listed.path, listed.options, listed.times) | of_labels(listed, task) | of_training(works, task)


def for_new_index(workspace: "Workspace", works: "Works", by: str) -> Provenance:
    listed, models = works.listed, of_models(workspace) if by == "embedding" else {}
    return of_source(listed.path, listed.options, listed.times) | of_listing(listed) | models


def recorded_in(model: "Model") -> Provenance:
    if "provenance" in model.about:
        return model.about["provenance"]
    labels = (model.classes[number] for number in model.known["labels"])  # a model of release 1.0.0
    return {"training set": model.about["lesson"]} | _of_named_labels(zip(model.about["names"], labels, strict=True))


def is_from(model: "Model", works: "Works") -> bool:
    """Whether the model was trained on this collection, which may since have moved or been edited."""
    share = np.mean(np.isin(model.about["digests"], works.digests))
    return bool(share > 0.5 or (share > 0 and model.about["origin"] == origin(works.collection.path)))


def is_outdated(model: "Model", works: "Works") -> bool:
    """Whether this is the model's collection, and its training works or their labels have changed."""
    own = model.about["origin"] == origin(works.collection.path) or is_from(model, works)
    labelled = model.task in works.collection.labels
    return own and labelled and not is_current(recorded_in(model), of_training(works, model.task))


def outdated_models(models: Sequence["Model"], works: "Works") -> dict[str, str]:
    """Warn of each model that `is_outdated`, and return the warnings by task."""
    return {model.task: _warn(model.task) for model in models if is_outdated(model, works)}


def warn_of_edited_labels(workspace: "Workspace", models: Sequence["Model"]) -> None:
    """As `outdated_models`, against the workspace's collection if that is at hand, and without opening an image."""
    with suppress(UserError, OSError):  # a model answers without its collection
        if (path := workspace.last_collection()) is None:
            return
        source = of_source(path, workspace.reading_options(path))
        if unsure := [model for model in models if not is_current(recorded_in(model), source)]:
            collection = workspace.collection(path)
            for model in unsure:
                names = set(model.about["names"])
                own = model.about["origin"] == origin(path) or 2 * len(names & set(collection.names)) > len(names)
                if own and not is_current(recorded_in(model), of_labels(collection, model.task)):
                    _warn(model.task)


def _warn(task: str) -> str:
    log.warning(text := f"The works or labels changed after the {task} model was trained. Run: scmfa train")
    return text


def _of_named_labels(pairs: Iterable[tuple[str, str | None]]) -> Provenance:
    return {"labels": key_of(sorted(pairs))}


def _cells_key(works: "Works", rows: Iterable[int], columns: Sequence[Sequence[str | None] | None]) -> str:
    """A hash of these rows' filled cells, in which a work is known by its digest."""
    cells = ((works.digests[row], n, column[row]) for row in rows for n, column in enumerate(columns) if column)
    return key_of(sorted(cell for cell in cells if cell[2]))
