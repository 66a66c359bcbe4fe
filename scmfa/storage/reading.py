"""The options that a collection is read with. Models keep them, so that they outlast a move or another command."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scmfa.dataset.collection import Collection
from scmfa.dataset.table import has_column
from scmfa.dataset.text import UNLABELLED, label_key
from scmfa.storage.provenance import origin

log = logging.getLogger("scmfa")
FOLDER_COLUMN = "label"  # what a collection calls its folders until a task names them
_COLUMNS = ("file_column", "artist_column", "title_column", "date_column")


def portable(options: dict[str, Any]) -> dict[str, Any]:
    """The options that hold wherever the collection is. The folder of images and the encoding do not."""
    return {name: options[name] for name in (*_COLUMNS, "unlabelled", "words") if name in options}


def kept_with(header: dict[str, Any]) -> dict[str, Any]:
    """The options in a model's header. To a painter's model, it matters too that no column of painters was named."""
    about = header["about"]
    if "reading" not in about:  # release 1.0.0 kept only the config
        words = about["config"]["unlabelled"]
        return {} if tuple(words) == UNLABELLED else {"unlabelled": words}
    options = portable(about["reading"]).items()
    return {name: value for name, value in options if value is not None or name == f"{header['task']}_column"}


def remembered_options(path: Path, state: dict[str, Any], headers: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """How `path` was read, given the workspace's state and its models' headers, the oldest first.

    A path that is new to the workspace may be its collection after a move, and takes those of the options that fit it.
    """
    by_path = state.get("options", {})
    options = dict(by_path.get(str(path.resolve()), {}))
    own = [header for header in headers if header["about"]["origin"] == origin(path)]
    if options or own:
        for header in own:
            options |= kept_with(header)
        return options
    if (last := state.get("collection")) and not Path(last).exists():
        options = portable(by_path.get(str(Path(last).resolve()), {}))
    for header in headers:
        options |= kept_with(header)
    for name in _COLUMNS:
        if (column := options.pop(name, None)) and path.is_file():
            option = f"--{name.replace('_', '-')}"
            if has_column(path, column):
                options[name] = column
                log.info("Reading %s with %s %r, as before.", path.name, option, column)
            else:
                log.warning("%s has no column %r, which was the %s before.", path.name, column, option)
    return options


def folder_task(collection: Collection, state: dict[str, Any], headers: Sequence[dict[str, Any]]) -> str | None:
    """What a collection's label folders were said to be, or else the task of a model that knows most of them."""
    folders = {label_key(label) for labels in collection.labels.values() for label in set(labels) if label}
    known = (each["task"] for each in headers if 2 * len(folders & set(map(label_key, each["classes"]))) > len(folders))
    return state.get("folder_tasks", {}).get(str(collection.path.resolve())) or next(known, None)
