"""The collection as the app shows it at one moment. A request works with one snapshot from start to end."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fastapi import HTTPException

from scmfa.dataset.collection import Collection
from scmfa.storage.files import key_of
from scmfa.web.catalogue import catalogue_data
from scmfa.web.stored import Part, listing_of, members_of


def id_of(file: str) -> str:
    """A work's id in the API. It stays as rows come and go, so a page that is out of date never names another work."""
    return hashlib.sha256(file.encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Snapshot:
    collection: Collection
    rows: dict[str, int]  # by id, in the collection's order
    headers: list[dict[str, Any]]  # of the models
    has_learned: bool  # the user has chosen a preset for this collection, here or with a command
    inputs: str
    analysis: Part | None
    wall: Part | None

    @cached_property
    def version(self) -> str:
        marks = [part and key_of(part.about) for part in (self.analysis, self.wall)]
        return key_of(self.inputs, self._listing, marks)

    @property
    def is_behind(self) -> bool:
        return self.has_learned and not (self.fitting and self.fitting.about["inputs"] == self.inputs)

    @property
    def fitting(self) -> Part | None:
        """The analysis, if it is of the same works and columns."""
        return self.analysis if self.analysis and self.analysis.about["listing"] == self._listing else None

    @cached_property
    def _listing(self) -> str:
        return listing_of(self.collection)

    @cached_property
    def data(self) -> bytes:
        """What the report embeds. An analysis that is behind stays while it is of the same works."""
        collection, ids, parts = self.collection, list(self.rows), []
        if analysis := self.fitting:
            parts.append(analysis.members)
            if self.wall and self.wall.about["wall_key"] == analysis.about["wall_key"]:
                parts.append(self.wall.members)
            if (files := analysis.about["files"]) != collection.names:
                ids = list(map(id_of, files))
                collection = collection.subset(map(self.rows.__getitem__, ids))
        own = {"ids": ids, "version": self.version, "analysed": bool(parts)}
        return b"{%b}" % b",".join([members_of(catalogue_data(collection) | own), *parts])

    def row(self, work: str) -> int:
        if work not in self.rows:
            raise HTTPException(404, "That work is not in the collection, or no longer. Reload the page.")
        return self.rows[work]

    def file(self, work: str) -> str:
        return self.collection.names[self.row(work)]

    def id_in(self, file: str) -> str | None:
        """The id of a file that a model or an index names, if the collection still has it."""
        return work if (work := id_of(file)) in self.rows else None

    def work(self, row: int) -> dict[str, Any]:
        record, work = self.collection.records[row], id_of(self.collection.names[row])
        fields = ("file", "title", "painter", "date", "years", "medium", "accession")
        labels = {column: cells[row] for column, cells in self.collection.labels.items() if cells[row]}
        said = {name: getattr(record, name) for name in fields} | record.summary()
        return {"id": work} | said | {"labels": labels, "image": f"/api/images/{work}"}
