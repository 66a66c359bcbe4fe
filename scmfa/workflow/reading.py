"""The options that a collection is read with. Models keep them, so that they outlast a move or another command."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scmfa.dataset.table import has_column
from scmfa.dataset.text import UNLABELLED
from scmfa.workflow.store import key_of

if TYPE_CHECKING:
    from scmfa.workflow.config import Config

log = logging.getLogger("scmfa")
_COLUMNS = ("file_column", "artist_column")


def origin(path: Path) -> str:
    """Where a collection is, as a hash and not the path itself, since models are sent to other people."""
    return key_of(str(path.resolve()))


def portable(options: dict[str, Any]) -> dict[str, Any]:
    """The options that hold wherever the collection is. The folder of images does not."""
    return {name: options[name] for name in (*_COLUMNS, "unlabelled") if name in options}


def unlabelled_in(config: "Config | None") -> Sequence[str] | None:
    """The config's list if it sets one. A config that is silent on it leaves the collection's list as it is."""
    return config.unlabelled if config and "unlabelled" in config.model_fields_set else None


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
