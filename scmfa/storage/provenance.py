"""What a model, an index, an evaluation or a report was made from, and whether that has changed since.

A provenance gives a hash for each kind of input. It holds no path, so it can be part of a file that is shared.
"""

from pathlib import Path
from typing import Any

from scmfa.dataset.collection import Collection
from scmfa.storage.files import key_of

Provenance = dict[str, str]


def is_current(recorded: Provenance, now: Provenance) -> bool:
    """Whether the inputs that both name are the same, and there is one. A reader names those that it can afford to."""
    shared = recorded.keys() & now.keys()
    return bool(shared) and all(recorded[name] == now[name] for name in shared)


def origin(path: Path) -> str:
    """Where a collection is, as a hash and not the path itself."""
    return key_of(str(path.resolve()))


def of_source(path: Path, options: dict[str, Any], times: list[int]) -> Provenance:
    """A table or folder, how it is read and its corrections. While this is current, it need not be read again."""
    given = {name: value for name, value in options.items() if value is not None}
    return {"source": key_of(origin(path), given, times)}


def of_listing(collection: Collection) -> Provenance:
    """The names of all works, and their labels."""
    return {"listing": key_of(collection.names, list(collection.labels.values()))}


def of_labels(collection: Collection, task: str) -> Provenance:
    """The names, labels and views of a task's training works, for a reader that opens no image."""
    labels = collection.labels.get(task, [None] * len(collection))
    rows, views = [i for i in collection.training if labels[i]], collection.same_work or [None] * len(collection)
    return {
        "labels": key_of(sorted((collection.names[i], labels[i]) for i in rows)),
        "named views": key_of(sorted((collection.names[i], views[i]) for i in rows if views[i])),
    }


def of_models(headers: list[dict[str, Any]], *, dates: bool = True) -> Provenance:
    """Without `dates`, date models do not count, as for an index, which uses none."""
    abouts = (header["about"] for header in headers)
    return {"models": key_of(sorted(about["id"] for about in abouts if dates or about.get("kind") != "date"))}
