"""A workspace's own works, as an answer names them: which one a picture shows, and what the catalogue says of it."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from scmfa.canvas.reader import Painting
from scmfa.dataset.collection import Collection
from scmfa.dataset.record import Record
from scmfa.embedding.dataset import Source, kept_pixels
from scmfa.embedding.references import Match, stored_references
from scmfa.errors import UserError
from scmfa.storage.workspace import Workspace


class KnownWorks:
    """The collection is read only if it is needed, as a large catalogue takes seconds. A model answers without it."""

    def __init__(self, workspace: Workspace, collection: Collection | None = None) -> None:
        self.workspace, self._given = workspace, collection

    @cached_property
    def collection(self) -> Collection | None:
        with suppress(UserError, OSError):
            path = self.workspace.last_collection() or os.environ.get("SCMFA_DATA")
            return self._given or (self.workspace.collection(path) if path else None)
        return None

    def find(self, pixels: np.ndarray, digest: str) -> Match | None:
        references = stored_references(self.workspace)
        return references.find(pixels, digest) if references else None

    def row(self, digest: str, place: Path | str) -> int | None:
        """The row of the image with this path or name, if the collection still has it and it is still that picture."""
        with suppress(ValueError, OSError):
            if own := self.collection:
                row = own.paths.index(place) if isinstance(place, Path) else own.names.index(place)
                return row if self.workspace.database.digest(own.paths[row]) == digest else None
        return None

    def record(self, digest: str, name: str) -> Record:
        row = self.row(digest, name)
        return self.collection.records[row] if self.collection and row is not None else Record(name, name)

    def picture(self, digest: str, name: str, size: int, crop: str) -> np.ndarray | None:
        """The painting, unless its file is gone or is now another."""
        with suppress(UserError, OSError):
            if self.collection and (row := self.row(digest, name)) is not None:
                path = self.collection.paths[row]
                if crop == "none":
                    return Source(path, digest, size, kept_pixels(self.workspace, size)).pixels()
                return Painting(path, crop).pixels(size)
        return None


def catalogue_entry(collection: Collection, row: int, task: str) -> dict[str, Any]:
    """What `same_work` says of an image of the collection. Its `label` is None where the work has none."""
    label = collection.labels[task][row] if task in collection.labels else None
    return {"file": collection.names[row], "label": label} | collection.records[row].summary()
