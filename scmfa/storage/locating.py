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
        """By number, then by content, and last by name. A number or a name counts only in the same table or folder."""
        records, here, named = self._collection.records, work.collection == self._place, self._rows.get(work.file)
        if here and work.accession:
            if named is not None and records[named].accession == work.accession:
                return named
            numbered = [row for row in self._collection.find(work.accession) if records[row].accession]
            if len({records[row].key for row in numbered}) == 1:
                return numbered[0]
        namesake = named if here and not work.accession else None  # perhaps with a new photograph
        if named is not None:
            # A namesake's size vouches for it, since reading the file of every correction would slow each request.
            is_unchanged = namesake is not None and self._size(named) == work.size
            if is_unchanged or self._shows(named, work):
                return named
        if work.has_copies:  # another file of its content is not the work under a new name
            return namesake
        name = work.file.rpartition("/")[2]
        rows = sorted(self._by_size.get(work.size, []), key=lambda row: not records[row].file.endswith(name))
        return next((row for row in rows[:_MOST_COMPARED] if self._shows(row, work)), namesake)

    def _shows(self, row: int, work: Reference) -> bool:
        with suppress(OSError):
            return self._size(row) == work.size and self._database.digest(self._collection.paths[row]) == work.digest
        return False

    def _size(self, row: int) -> int | None:
        with suppress(OSError):
            return self._collection.paths[row].stat().st_size
        return None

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
    def _by_size(self) -> dict[int | None, list[int]]:
        rows = defaultdict(list)
        for row in range(len(self._collection)):
            rows[self._size(row)].append(row)
        return rows
