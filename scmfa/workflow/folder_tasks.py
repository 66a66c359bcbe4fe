"""What a collection's label folders stand for. The folders do not say, so the workspace remembers it."""

from dataclasses import replace
from typing import TYPE_CHECKING

from scmfa.dataset.text import label_key

if TYPE_CHECKING:
    from scmfa.dataset.collection import Collection
    from scmfa.workflow.workspace import Workspace

FOLDER_COLUMN = "label"  # what a collection calls its folders until a task names them


def folder_task(workspace: "Workspace", collection: "Collection") -> str | None:
    """What the folders were said to be, or else the task of a model that knows most of them."""
    if said := workspace.state().get("folder_tasks", {}).get(str(collection.path.resolve())):
        return said
    folders = {label_key(label) for labels in collection.labels.values() for label in set(labels) if label}
    for header in workspace.model_headers():
        if 2 * len(folders & set(map(label_key, header["classes"]))) > len(folders):
            return header["task"]
    return None


def name_folders(workspace: "Workspace", collection: "Collection", task: str) -> None:
    said = workspace.state().get("folder_tasks", {})
    workspace.remember(folder_tasks=said | {str(collection.path.resolve()): task})


def named(workspace: "Workspace", collection: "Collection", task: str | None = None) -> "Collection":
    """The collection with its folders as the label column `task`, or as the one that they were trained as."""
    if collection.kind != "folders":
        return collection
    (labels,) = collection.labels.values()
    return replace(collection, labels={task or folder_task(workspace, collection) or FOLDER_COLUMN: labels})
