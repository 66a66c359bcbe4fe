"""A large collection as it was last read, so that the app opens without the seconds that reading takes.

It is recalled only while its table or folders are unchanged. Images may still have come or gone, so the server reads it
again as soon as the first page is out.
"""

import json
import os
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from scmfa.dataset.collection import Collection
from scmfa.dataset.folders import modification_times
from scmfa.dataset.listing import Skipped, TableReading
from scmfa.dataset.record import Record
from scmfa.storage.files import key_of
from scmfa.storage.provenance import of_source
from scmfa.storage.workspace import Workspace

LARGE = 5000  # images
_PLAIN = ("kind", "names", "labels", "split", "same_work", "times")
_RECORD = [field.name for field in fields(Record)]


def recall(workspace: Workspace, data: str | Path, options: dict[str, Any]) -> Collection | None:
    """What `keep` was last given, if that was read from this place with these options."""
    path = Path(os.path.abspath(data))  # noqa: PTH100
    if not (content := workspace.cache.namespace("reading").get("last")):
        return None
    key, _, text = bytes(content).partition(b"\n")
    if key != _key(path, options, modification_times(path)):
        return None
    kept = json.loads(text)
    kept["records"]["years"] = [years and tuple(years) for years in kept["records"]["years"]]
    return Collection(
        path,
        paths=list(map(Path, kept["paths"])),
        skipped=[Skipped(**each) for each in kept["skipped"]],
        options=kept["options"] | {"unlabelled": tuple(kept["options"]["unlabelled"])},
        records=list(map(Record, *(kept["records"][name] for name in _RECORD))),
        reading=TableReading(**kept["reading"]),
        **{name: kept[name] for name in _PLAIN},
    )


def keep(workspace: Workspace, collection: Collection) -> None:
    """`collection` is as `Collection.load` gave it."""
    kept = {name: getattr(collection, name) for name in (*_PLAIN, "options")} | {
        "paths": list(map(str, collection.paths)),
        "skipped": list(map(asdict, collection.skipped)),
        "records": {name: [getattr(record, name) for record in collection.records] for name in _RECORD},
        "reading": asdict(collection.reading),
    }
    key = _key(collection.path, collection.options, collection.times)
    workspace.cache.namespace("reading").put("last", key + b"\n" + json.dumps(kept).encode())


def _key(path: Path, options: dict[str, Any], times: list[int]) -> bytes:
    # Another version of the reader may read the same table differently.
    reader = sorted(file.stat().st_mtime_ns for file in Path(__file__).parents[2].glob("dataset/*.*"))
    plain = {name: str(value) if isinstance(value, Path) else value for name, value in options.items()}
    return key_of(str(path), of_source(path, plain, times), reader).encode()
