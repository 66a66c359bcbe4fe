"""Works that the user names by accession number or key, in place of an image file."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from scmfa.dataset.collection import Collection
from scmfa.errors import UserError
from scmfa.storage.workspace import Workspace


class Works:
    """The workspace's collection, which is read only if it is needed, as a large catalogue takes seconds."""

    def __init__(self, workspace: Workspace, collection: Collection | None = None) -> None:
        self._workspace, self._given = workspace, collection
        self._numbers: dict[Path, str] = {}

    @cached_property
    def collection(self) -> Collection | None:
        with suppress(UserError):  # a model or an index answers without its collection
            return self._given or self._workspace.collection()
        return None

    def paths(self, names: list[str] | None) -> list[Path]:
        """A file or folder stands for itself, and a number for the first image of its work."""
        return [Path(name) if os.path.lexists(name) else self._image_of(name) for name in names or []]

    def as_given(self, path: Path) -> str:
        """What the user typed for one of `paths`."""
        return self._numbers.get(path, str(path))

    def summary(self, file: str | Path) -> dict[str, Any]:
        """What the catalogue says of the work in this file, if anything."""
        return self._by_path.get(os.path.abspath(file), {})  # noqa: PTH100

    def _image_of(self, name: str) -> Path:
        if self.collection and (found := self.collection.find(name)):
            self._numbers[self.collection.paths[found[0]]] = name
            return self.collection.paths[found[0]]
        if self.collection is None and (last := self._workspace.last_collection()):
            raise UserError(f"{name} does not exist, and {last} cannot be read to look it up as an accession number.")
        raise UserError(
            f"{name} does not exist, and is no work's accession number. Give an image, a folder or a number."
        )

    @cached_property
    def _by_path(self) -> dict[str, dict[str, Any]]:
        pairs = zip(self.collection.paths, self.collection.records, strict=True) if self.collection else ()
        return {str(path): record.summary() for path, record in pairs}
