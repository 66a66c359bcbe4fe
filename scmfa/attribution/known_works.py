"""A workspace's own works, as an answer names them: which one a picture shows, and what the catalogue says of it."""

import os
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from scmfa.canvas.reader import Painting
from scmfa.dataset.collection import Collection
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
            if self._given:
                return self.workspace.named(self._given)
            if path := self.workspace.last_collection() or os.environ.get("SCMFA_DATA"):
                return self.workspace.collection(path)
        return None

    def find(self, pixels: np.ndarray, digest: str) -> Match | None:
        references = stored_references(self.workspace)
        return references.find(pixels, digest) if references else None

    @cached_property
    def rows(self) -> dict[Path | str, int]:
        """Each image's row in the collection, by its path and by its name."""
        places = zip(self.collection.paths, self.collection.names, strict=True) if self.collection else ()
        return {place: row for row, both in enumerate(places) for place in both}

    def row(self, digest: str, place: Path | str) -> int | None:
        """The row of the image with this path or name, unless it is gone or is now another picture."""
        with suppress(OSError):
            if (row := self.rows.get(place)) is not None and self._source(row, 0).digest == digest:
                return row
        return None

    def picture(self, row: int, size: int, crop: str) -> np.ndarray | None:
        """The painting in a row's image, from the cache if that is slow to decode. None if it cannot be read."""
        with suppress(UserError, OSError):
            source, references = self._source(row, size), stored_references(self.workspace)
            if references and (stored := references.row_of(source.digest)) is not None:
                return replace(source, corners=references.source(stored).corners).pixels()
            return Painting(source.path, crop).pixels(size)
        return None

    def _source(self, row: int, size: int) -> Source:
        assert self.collection
        path = self.collection.paths[row]
        return Source(path, self.workspace.database.digest(path), size, kept_pixels(self.workspace, size))


def catalogue_entry(collection: Collection, row: int, task: str) -> dict[str, Any]:
    """What `same_work` says of an image of the collection. Its `label` is None where the work has none."""
    label = collection.labels[task][row] if task in collection.labels else None
    return {"file": collection.names[row], "label": label} | collection.records[row].summary()
