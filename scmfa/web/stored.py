"""The analysis and the wall, kept in the cache so that the app opens with them. Reading them imports little."""

import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from scmfa.dataset.collection import Collection
from scmfa.maps.choices import choices_key
from scmfa.storage.cache import Namespace
from scmfa.storage.files import key_of
from scmfa.storage.provenance import of_source, origin
from scmfa.storage.workspace import Workspace

_PARTS = "analysis", "wall"
_ENTRY = "data"


class Part(NamedTuple):
    """`members` are those of a JSON object, without its braces, so that parts are joined and never parsed."""

    about: dict[str, Any]
    members: bytes


def namespace_of(workspace: Workspace, collection: Collection, part: str) -> Namespace:
    """What another version of the code made may have another shape, so it is under another name."""
    return workspace.cache.namespace(f"{part}-{key_of(origin(collection.path), code_key())}")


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
        workspace.database.path, [namespace_of(workspace, collection, each).folder.name for each in _PARTS]
    )


def members_of(data: dict[str, Any]) -> bytes:
    return json.dumps(data, separators=(",", ":"), allow_nan=False).encode()[1:-1]


def inputs_of(workspace: Workspace, collection: Collection) -> str:
    """All that an analysis comes from, but for the content of the images. It opens no file of the collection."""
    return key_of(of_source(collection.path, collection.options, collection.times), results_key(workspace, collection))


def results_key(workspace: Workspace, collection: Collection) -> str:
    """What an analysis takes from the workspace: its models, its evaluations and the options of `influence`."""
    scored = sorted((path.name, path.stat().st_mtime_ns) for path in workspace.path.glob("evaluations/*.json"))
    return key_of(workspace.model_headers(), scored, choices_key(workspace, collection))


def listing_of(collection: Collection) -> str:
    """While this stays, an analysis may be out of date, but it is of the same works and columns."""
    return key_of(sorted(collection.names), list(collection.labels))


@cache
def code_key() -> str:
    """Changes with any file of the package: its code, its front end or its vocabulary."""
    files = (path for path in Path(__file__).parents[1].rglob("[!.]*.*") if path.parent.name != "__pycache__")
    return key_of(sorted((path.name, (status := path.stat()).st_size, status.st_mtime_ns) for path in files))
