"""The analysis and the wall, kept in the cache so that the app opens with them. Reading them imports little."""

import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from scmfa.dataset.collection import Collection
from scmfa.dataset.digests import file_digest
from scmfa.maps.choices import choices_key
from scmfa.storage.cache import Namespace
from scmfa.storage.files import key_of
from scmfa.storage.provenance import of_models, of_source, origin
from scmfa.storage.workspace import Workspace

_MAKERS = {"analysis": "analysis.py", "wall": "pictures.py"}
_ENTRY = "data"


class Part(NamedTuple):
    """`members` are those of a JSON object, without its braces, so that parts are joined and never parsed."""

    about: dict[str, Any]
    members: bytes


def namespace_of(workspace: Workspace, collection: Collection, part: str) -> Namespace:
    """What another version of the code made may have another shape, so it is under another name."""
    return workspace.cache.namespace(f"{part}-{key_of(origin(collection.path), _code(part))}")


def entry_path(workspace: Workspace, collection: Collection, part: str) -> Path:
    return namespace_of(workspace, collection, part).folder / _ENTRY


def read_part(workspace: Workspace, collection: Collection, part: str) -> Part | None:
    if (content := namespace_of(workspace, collection, part).get(_ENTRY)) is None:
        return None
    about, _, members = bytes(content).partition(b"\n")
    return Part(json.loads(about), members)


def write_part(workspace: Workspace, collection: Collection, part: str, about: dict[str, Any], data: Any) -> None:
    namespace_of(workspace, collection, part).put(_ENTRY, json.dumps(about).encode() + b"\n" + members_of(data))
    workspace.keep_namespaces(
        workspace.database.path, [namespace_of(workspace, collection, each).folder.name for each in _MAKERS]
    )


def members_of(data: dict[str, Any]) -> bytes:
    return json.dumps(data, separators=(",", ":"), allow_nan=False).encode()[1:-1]


def inputs_of(workspace: Workspace, collection: Collection) -> str:
    """All that an analysis comes from, but for the content of the images. It opens no file of the collection."""
    source = of_source(collection.path, collection.options, collection.times)
    scored = sorted((path.name, path.stat().st_mtime_ns) for path in workspace.path.glob("evaluations/*.json"))
    return key_of(source, of_models(workspace.model_headers()), scored, choices_key(workspace, collection))


def listing_of(collection: Collection) -> str:
    """While this stays, an analysis may be out of date, but it is of the same works and columns."""
    return key_of(sorted(collection.names), list(collection.labels))


@cache
def _code(part: str) -> str:
    return file_digest(Path(__file__).with_name(_MAKERS[part]))
