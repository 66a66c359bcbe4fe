"""What `influence` was last given for each collection, which the report and the app follow. It imports little."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from scmfa.dataset.collection import Collection
from scmfa.storage.files import key_of
from scmfa.storage.provenance import origin
from scmfa.storage.workspace import Workspace

_SETTING = "influence choices"


def last_choices(workspace: Workspace, collection: Collection) -> dict[str, Any]:
    """Any of `threshold`, `clusters`, `task`, `where`, `where_not` and the path of the `lifetimes`."""
    state = workspace.state()  # an older workspace has one set of choices for all
    return dict(state.get(_SETTING, {}).get(origin(collection.path), state.get("influence", {})))


def remember_choices(workspace: Workspace, collection: Collection, choices: dict[str, Any]) -> None:
    workspace.remember(**{_SETTING: workspace.state().get(_SETTING, {}) | {origin(collection.path): choices}})


def choices_key(workspace: Workspace, collection: Collection) -> str:
    """A hash that changes with the choices, and when the table of lifetimes is edited."""
    choices, modified = last_choices(workspace, collection), None
    with suppress(OSError):
        modified = choices.get("lifetimes") and Path(choices["lifetimes"]).stat().st_mtime_ns
    return key_of(choices, modified)
