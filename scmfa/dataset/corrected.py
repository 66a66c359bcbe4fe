"""A collection with some of its cells replaced, as if its table had been edited."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from scmfa.dataset.collection import Collection
from scmfa.dataset.dates import parse_date
from scmfa.dataset.headers import Headers
from scmfa.dataset.painters import Credit, read_painters
from scmfa.dataset.record import Record
from scmfa.dataset.splits import merge_groups
from scmfa.dataset.text import UNLABELLED, label_key
from scmfa.dataset.words import Words

SAME_WORK = "same_work"  # stands for a column, in which equal values join images as views of one work
_READ_INTO_OTHERS = ("forename", "earliest", "latest")


class Cell(NamedTuple):
    row: int
    column: str
    value: str | None


def correctable(collection: Collection) -> list[str]:
    """The label columns, but for the one that identifies works and those that are read into the painter or date."""
    headers = Headers(Words(collection.options.get("words")))

    def is_fixed(column: str) -> bool:
        if column in ("artist", collection.key_of("date")):
            return False
        is_part = any(headers.rank(column, part) for part in _READ_INTO_OTHERS)
        return is_part or column in (collection.key_of("accession"), collection.key_of("qualifier"))

    return [column for column in collection.labels if not is_fixed(column)]


def cell_of(collection: Collection, row: int, column: str) -> str | None:
    """What the collection says there. Of the painter, that is the whole attribution, such as "Circle of Goya"."""
    record = collection.records[row]
    if column == "artist" and record.attribution:
        return record.attribution
    if column == collection.key_of("date"):
        return record.date
    return collection.labels[column][row] if column in collection.labels else None


def uncorrected(collection: Collection) -> Collection:
    """The collection as its table or folders have it."""
    if (original := collection.original) is None:
        return collection
    labels = {column: original.labels.get(column, cells) for column, cells in collection.labels.items()}
    said: dict[str, Any] = {name: getattr(original, name) for name in ("records", "same_work", "times", "dismissed")}
    return replace(collection, labels=labels, original=None, **said)


def with_cells(collection: Collection, cells: Sequence[Cell]) -> Collection:
    """Each value is read as a cell of the table would be, and takes the spelling that the column has for it."""
    labels, records = {name: list(each) for name, each in collection.labels.items()}, list(collection.records)
    unlabelled, words = collection.options.get("unlabelled", UNLABELLED), Words(collection.options.get("words"))
    parts = {collection.key_of(part): part for part in ("title", "medium", "date")}
    qualifiers = collection.key_of("qualifier")
    joined: list[str | None] = [None] * len(collection)

    @cache
    def spellings(column: str) -> dict[str, str | None]:
        blank = () if parts.get(column) == "title" else map(label_key, unlabelled)
        return {label_key(label): label for label in set(labels[column]) if label} | dict.fromkeys(["", *blank])

    credits = _credits({cell.value or "" for cell in cells if cell.column == "artist"}, records, unlabelled, words)
    for row, column, value in cells:
        if column == SAME_WORK:
            joined[row] = value
        elif column == "artist":
            credit = credits[value or ""]
            labels[column][row] = None if credit.doubt else credit.painter
            records[row] = replace(records[row], attribution=value, **credit._asdict())
            if qualifiers in labels:
                labels[qualifiers][row] = credit.qualifier
        else:
            labels[column][row] = spellings(column).setdefault(label_key(value or ""), value)
            changes: dict[str, Any] = {parts[column]: value} if column in parts else {}
            changes |= {"years": parse_date(value, words)} if "date" in changes else {}
            records[row] = replace(records[row], **changes)
    return replace(collection, labels=labels, records=records, same_work=_views(collection.same_work, joined))


def _credits(values: set[str], records: list[Record], unlabelled: Iterable[str], words: Words) -> dict[str, Credit]:
    """Whom each attribution credits. A painter whom the collection has keeps the name that it has for them."""
    known = {record.painter for record in records if record.painter} if values else set()
    credits = {value: Credit(value) for value in values & known}
    if others := sorted(values - known):
        read = read_painters([*sorted(known), *others], unlabelled, words)
        names: dict[str | None, str] = {read[name].painter or name: name for name in sorted(known)}
        credits |= {v: read[v]._replace(painter=names.get(read[v].painter, read[v].painter)) for v in others}
    return credits


def _views(same_work: list[str | None] | None, joined: list[str | None]) -> list[str | None] | None:
    if not any(joined):
        return same_work
    groups = merge_groups(joined, same_work).tolist()
    names = {group: name for group, name in zip(groups, joined, strict=True) if name}
    return [names.get(group, own) for group, own in zip(groups, same_work or [None] * len(groups), strict=True)]
