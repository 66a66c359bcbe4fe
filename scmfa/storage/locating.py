"""Finding a work again after its table was sorted or edited, its file renamed, or the whole collection moved."""

import json
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from scmfa.dataset.collection import Collection
from scmfa.errors import UserError
from scmfa.storage.database import Database

_MOST_COMPARED = 8  # files of one size, such as uncompressed scans, that are read to find a renamed one


class Reference(NamedTuple):
    """What the database keeps of a work. `accession` is there only if it identified the work."""

    collection: str
    file: str
    key: str
    caption: str
    accession: str | None
    digest: str
    size: int
    has_copies: bool

    def dumps(self) -> str:
        return json.dumps(self._asdict())


class Locator:
    """Between the rows of one collection and references to its works."""

    def __init__(self, database: Database, collection: Collection) -> None:
        self._database, self._collection, self._place = database, collection, str(collection.path.resolve())
        self._found: dict[Reference, int | None] = {}

    def named(self, work: str) -> int:
        """The row that a user means by a file's name in the collection, or by an accession number."""
        if work in self._rows:
            return self._rows[work]
        found = self._collection.find(work)
        if len({self._collection.records[row].key for row in found}) != 1:
            cause = "Several works have" if found else "No work has"
            raise UserError(f"{cause} the file name or accession number {work!r}. Give one of the collection's names.")
        return found[0]

    def reference(self, row: int) -> Reference:
        collection, record, digest, size = self._collection, self._collection.records[row], "", -1
        with suppress(OSError):  # a work whose disk is not plugged in is still known by its name
            digest, size = self._database.digest(collection.paths[row]), collection.paths[row].stat().st_size
        accession = record.accession if collection.key_column == collection.roles.get("accession") else None
        has_copies = self._database.has_copies(digest)
        return Reference(self._place, record.file, record.key, record.caption(), accession, digest, size, has_copies)

    def row(self, work: Reference) -> int | None:
        if work not in self._found:
            self._found[work] = self._search(work)
        return self._found[work]

    def views(self, row: int) -> list[int]:
        """The images that share this one's entry in the catalogue, itself among them."""
        return self._by_key[self._collection.records[row].key] if self._collection.same_work else [row]

    def is_lost(self, work: Reference) -> bool:
        """Whether a work is gone, and not just part of another collection."""
        return self.row(work) is None and (work.collection == self._place or not Path(work.collection).exists())

    def _search(self, work: Reference) -> int | None:
        """A name or a number counts in the same table or folder. Elsewhere `1.jpg` may be any picture."""
        records, here = self._collection.records, work.collection == self._place
        if (row := self._rows.get(work.file)) is not None:
            same_number = work.accession in (None, records[row].accession)
            if (here and same_number) or self._shows(row, work):
                return row
        if here and work.accession:
            numbered = [row for row in self._collection.find(work.accession) if records[row].accession]
            if len({records[row].key for row in numbered}) == 1:
                return numbered[0]
        if work.has_copies:  # another file of its content is not the work under a new name
            return None
        name = work.file.rpartition("/")[2]
        rows = sorted(self._by_size.get(work.size, []), key=lambda row: not records[row].file.endswith(name))
        return next((row for row in rows[:_MOST_COMPARED] if self._shows(row, work)), None)

    def _shows(self, row: int, work: Reference) -> bool:
        path = self._collection.paths[row]
        with suppress(OSError):
            return path.stat().st_size == work.size and self._database.digest(path) == work.digest
        return False

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self._collection.names)}

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        rows = defaultdict(list)
        for row, record in enumerate(self._collection.records):
            rows[record.key].append(row)
        return rows

    @cached_property
    def _by_size(self) -> dict[int, list[int]]:
        rows = defaultdict(list)
        for row, path in enumerate(self._collection.paths):
            with suppress(OSError):
                rows[path.stat().st_size].append(row)
        return rows
