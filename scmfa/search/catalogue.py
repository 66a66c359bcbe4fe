"""What an index knows of its works besides their vectors, and which of them a query may return."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from scmfa.dataset.collection import Collection
from scmfa.dataset.copies import copies_of
from scmfa.dataset.filters import passing
from scmfa.dataset.splits import number_labels
from scmfa.dataset.text import label_key
from scmfa.errors import UserError
from scmfa.storage.files import Arrays, from_text_array, text_array

_TEXTS = ("names", "paths", "digests", "classes", "records")
_PARTS = {"painter": "artist", "year": "date"}


@dataclass(frozen=True)
class Match:
    """One result. `file` is its name in the collection, and `path` where it was last seen."""

    id: int
    file: str
    path: str
    score: float
    labels: dict[str, str]
    key: str  # the cell that identifies the work in the user's table
    caption: str


@dataclass(frozen=True)
class Catalogue:
    ids: np.ndarray  # (n,) never reused
    names: list[str]
    paths: list[str]
    digests: list[str]
    hashes: np.ndarray  # (n, F)
    groups: np.ndarray  # (n,) equal for copies and for views of one work
    classes: dict[str, list[str]]  # the labels in each column
    codes: np.ndarray  # (n, columns) places in `classes`, or -1 for no label
    next_id: int
    records: dict[str, Any] = field(default_factory=dict)  # from `records_of`

    def __len__(self) -> int:
        return len(self.ids)

    @classmethod
    def from_stored(cls, header: dict[str, Any], arrays: Arrays) -> "Catalogue":
        texts: dict[str, Any] = {name: from_text_array(arrays[name]) for name in _TEXTS if name in arrays}
        return cls(**{**header, **arrays, **texts})

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        fields = vars(self) | {name: text_array(getattr(self, name)) for name in _TEXTS}
        return {"next_id": fields.pop("next_id")}, fields

    def subset(self, kept: np.ndarray) -> "Catalogue":
        names, paths, digests = ([texts[row] for row in kept] for texts in (self.names, self.paths, self.digests))
        hashes, groups, codes = self.hashes[kept], self.groups[kept], self.codes[kept]
        return Catalogue(
            self.ids[kept], names, paths, digests, hashes, groups, self.classes, codes, self.next_id, self.records
        )

    def extended(self, ids: np.ndarray, paths: Sequence[str], hashes: np.ndarray) -> "Catalogue":
        """With more works, which have no labels."""
        return Catalogue(
            np.append(self.ids, ids),
            [*self.names, *paths],
            [*self.paths, *paths],
            self.digests + [""] * len(ids),
            np.vstack([self.hashes, hashes]),
            np.append(self.groups, self.groups.max(initial=-1) + 1 + np.arange(len(ids))),
            self.classes,
            np.vstack([self.codes, np.full((len(ids), len(self.classes)), -1, self.codes.dtype)]),
            max(self.next_id, int(ids.max()) + 1),
            self.records,
        )

    def match(self, row: int, score: float) -> Match:
        columns = zip(self.classes.items(), self.codes[row], strict=True)
        labels = {column: names[code] for (column, names), code in columns if code >= 0}
        key, caption = self.records.get("works", {}).get(self.names[row]) or [self.names[row]] * 2
        return Match(int(self.ids[row]), self.names[row], self.paths[row], float(score), labels, key, caption)

    def copies(self, hashes: Iterable[np.ndarray | None]) -> np.ndarray:
        """Which works (n,) show a picture with one of these hashes."""
        rows = [row for own in hashes if own is not None for row in copies_of(own, self.hashes)]
        return np.isin(self.groups, self.groups[rows])

    def having(self, column: str, conditions: str | Iterable[str]) -> np.ndarray:
        """Which works (n,) pass the conditions on a column: labels, tags, or comparisons such as "<1700"."""
        is_date = "years" in self.records and self._key(column) == self._key("date")
        years = [self.records["years"].get(name) for name in self.names] if is_date else None
        return passing(column, *self._column(column), conditions, years)

    def sharing(self, column: str, works: np.ndarray) -> np.ndarray:
        """Which works (n,) have the same label as one of `works`, a mask."""
        codes = self._column(column)[1]
        labels = codes[works & (codes >= 0)]
        if not len(labels):
            raise UserError(
                f"The query has no {column} in the index, so there is none to leave out. "
                f"Name one with --where '{column}!=NAME'."
            )
        return np.isin(codes, labels)

    def _key(self, column: str) -> str:
        keys = self.records.get("aliases", {}) | {label_key(name): name for name in self.classes}
        part = _PARTS.get(label_key(column), label_key(column))
        return label_key(keys.get(label_key(column)) or keys.get(part, part))

    def _column(self, column: str) -> tuple[list[str], np.ndarray]:
        for place, (name, names) in enumerate(self.classes.items()):
            if label_key(name) == self._key(column):
                return names, self.codes[:, place]
        remedy = f"Choose one of: {', '.join(self.classes)}" if self.classes else "Index a collection that has labels"
        raise UserError(f"The index has no label column {column!r}. {remedy}.")


def records_of(collection: Collection) -> dict[str, Any]:
    """The keys' header, other names for the columns, and by file name each work's key, caption and years."""
    aliases = {part: collection.key_of(part) for part in collection.roles} | {
        label_key(header): key for key, header in collection.reading.columns.items()
    }
    works = {r.file: [r.key, r.caption()] for r in collection.records if (r.key, r.caption()) != (r.file, r.file)}
    return {
        "key_column": collection.key_column,
        "aliases": {a: key for a, key in aliases.items() if key},
        "works": works,
        "years": {record.file: record.years for record in collection.records if record.years},
    }


def coded(labels: Mapping[str, Sequence[str | None]], count: int) -> tuple[dict[str, list[str]], np.ndarray]:
    """Label columns of `count` works as a catalogue's `classes` and `codes`."""
    classes, codes = {}, np.empty((count, len(labels)), np.int32)
    for place, (column, cells) in enumerate(labels.items()):
        classes[column], codes[:, place] = number_labels(cells)
    return classes, codes
