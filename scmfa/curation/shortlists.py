"""Named lists of works and of pictures from elsewhere, each with a note."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from scmfa.canvas.reader import Painting
from scmfa.curation.base import Curated
from scmfa.curation.exports import checked_text, write_file, write_sheet
from scmfa.curation.shortlist_page import Entry, shortlist_page
from scmfa.dataset.corrected import cell_of
from scmfa.dataset.text import tidy
from scmfa.errors import UserError
from scmfa.storage.locating import Reference

_LONGEST_NAME = 200
_CHECKED_SIZE = 64


@dataclass(frozen=True)
class Item:
    """A work or, if it has a `digest`, a picture that the workspace keeps. A `missing` work has left the collection."""

    file: str
    caption: str
    note: str
    digest: str | None = None
    missing: bool = False


@dataclass(frozen=True)
class Shortlist:
    name: str
    note: str
    items: list[Item]


class Shortlists(Curated):
    """A workspace's shortlists. Works are named as for `Corrections`, and each change is on the disk when it returns.

    Parameters
    ----------
    workspace, collection
        As for `train`.

    Attributes
    ----------
    collection : Collection
        With the workspace's corrections.

    Examples
    --------
    >>> from scmfa import Collection, Shortlists, Workspace
    >>> shortlists = Shortlists(Workspace("curated"), Collection.load("paintings/paintings.csv"))
    >>> shortlists.add("Loans", "images/copy.jpg", note="Ask about the frame")
    >>> [(each.name, len(each.items)) for each in shortlists.all()]
    [('Loans', 1)]
    >>> shortlists.export("Loans", "loans.html").name
    'loans.html'
    """

    def all(self) -> list[Shortlist]:
        """Every shortlist, the oldest first.

        Returns
        -------
        shortlists : list of Shortlist
            Each has a `name`, a `note` and `items`. An item has a `file`, a `caption` and a `note`. It has a `digest`
            if it is a picture from elsewhere, and is `missing` if its work has left the collection.
        """
        named = self._workspace.database.select("name, note FROM shortlists ORDER BY rowid")
        return [Shortlist(name, note, self.items(name)) for name, note in named]

    def items(self, name: str) -> list[Item]:
        """Of one shortlist, which has none if it does not exist."""
        return list(self._items(_name(name)).values())

    def save(self, name: str, note: str | None = None, rename: str | None = None) -> None:
        """Make a shortlist, or change one.

        Parameters
        ----------
        name : str
            At most 200 characters.
        note : str, optional
            About the whole list. By default it stays.
        rename : str, optional
            Its new name, which no other list has.
        """
        name, new = _name(name), _name(name if rename is None else rename)
        with self._changing(name) as connection:
            if new != name and connection.execute("SELECT 1 FROM shortlists WHERE name = ?", [new]).fetchone():
                raise UserError(f"There is a shortlist {new!r} already. Choose another name.")
            changes = "UPDATE shortlists SET name = ?, note = coalesce(?, note) WHERE name = ?"
            connection.execute(changes, (new, _note(note), name))
            connection.execute("UPDATE listed SET shortlist = ? WHERE shortlist = ?", (new, name))

    def add(self, name: str, item: str | bytes, note: str | None = None, file: str = "picture") -> None:
        """Put a work or a picture on a shortlist, which is made if need be. Adding it again changes its note.

        Parameters
        ----------
        name : str
            Of the shortlist.
        item : str or bytes
            A work, or the content of an image file, which the workspace then keeps until it is removed.
        note : str, optional
            By default it stays.
        file : str
            What a picture is called.
        """
        name, note = _name(name), _note(note)
        if isinstance(item, bytes):
            file = tidy(checked_text(PureWindowsPath(file).name, "A file name", _LONGEST_NAME * 2)) or "picture"
            (painting := Painting(item, "none", file)).whole(_CHECKED_SIZE)
            known, work, picture = painting.digest, json.dumps({"file": file, "picture": painting.digest}), item
        elif self._number(name, item) is None:
            row = self._locator.named(item)
            known, work, picture = self._collection.names[row], self._locator.reference(row).dumps(), None
        else:  # it is on the list, though perhaps no longer in the collection
            known, work, picture = item, "", None
        with self._changing(name) as connection:
            if (number := self._number(name, known)) is not None:
                connection.execute("UPDATE listed SET note = coalesce(?, note) WHERE id = ?", (note, number))
            elif work:
                connection.execute("INSERT INTO listed VALUES (NULL, ?, ?, ?, ?)", (name, work, note or "", picture))

    def remove(self, name: str, item: str) -> None:
        """Take an item off a shortlist.

        Parameters
        ----------
        name : str
            Of the shortlist.
        item : str
            A work, or a picture's `digest`.
        """
        number = self._number(name := self._existing(name).name, item)
        number = number or self._number(name, self._collection.names[self._locator.named(item)])
        with self._workspace.database.transaction() as connection:
            connection.execute("DELETE FROM listed WHERE id = ?", [number])

    def delete(self, name: str) -> None:
        """Delete a shortlist, with its notes and the pictures that were kept for it.

        Parameters
        ----------
        name : str
            Of the shortlist.
        """
        name = self._existing(name).name
        with self._workspace.database.transaction() as connection:
            connection.execute("DELETE FROM listed WHERE shortlist = ?", [name])
            connection.execute("DELETE FROM shortlists WHERE name = ?", [name])

    def picture(self, digest: str) -> tuple[str, bytes] | None:
        """The name and content of a picture that is on some shortlist."""
        found = "work, picture FROM listed WHERE json_extract(work, '$.picture') = ? LIMIT 1"
        return next(((json.loads(w)["file"], kept) for w, kept in self._workspace.database.select(found, digest)), None)

    def export(self, name: str, path: str | Path, *, show: str | Sequence[str] = ()) -> Path:
        """Write a shortlist to send: its notes, and each work's painter, title, date, medium and accession number.

        Parameters
        ----------
        name : str
            Of the shortlist.
        path : str or Path
            A .csv or .xlsx file, or an .html file that holds the pictures too. One that scmfa did not write is refused.
        show : str or sequence of str
            More columns to send.

        Returns
        -------
        path : Path
            Where it went.
        """
        shortlist, collection, path = self._existing(name), self.collection, Path(path)
        number, *parts = (collection.key_of(part) or "" for part in ("accession", "title", "date", "medium"))
        asked = map(collection.column, [show] if isinstance(show, str) else show)
        columns = [each for each in dict.fromkeys([number, "artist", *parts, *asked]) if each in collection.labels]
        headers = {collection.reading.columns.get(column, column): column for column in columns}
        entries = [self._entry(item, headers) for item in shortlist.items]
        if path.suffix.lower() == ".html":
            page = shortlist_page(shortlist.name, shortlist.note, entries)
            return write_file(path, lambda new: new.write_text(page, "utf-8"))
        rows = ([*map(each.cells.get, headers), each.file, each.note or None] for each in entries)
        return write_sheet(path, [*headers, "file", "shortlist note"], rows)

    def _entry(self, item: Item, columns: dict[str, str]) -> Entry:
        if item.digest or item.missing:
            kept = self.picture(item.digest) if item.digest else None
            return Entry(item.file, item.caption, item.note, {}, kept[1] if kept else None)
        row, collection = self._locator.named(item.file), self._collection
        cells = {header: cell_of(collection, row, column) for header, column in columns.items()}
        return Entry(item.file, item.caption, item.note, cells, collection.paths[row])

    def _items(self, name: str) -> dict[int, Item]:
        items, records = {}, self.collection.records
        listed = self._workspace.database.select("id, work, note FROM listed WHERE shortlist = ? ORDER BY id", name)
        for number, text, note in listed:
            if "picture" in (work := json.loads(text)):
                items[number] = Item(work["file"], work["file"], note, work["picture"])
            elif (row := self._locator.row(Reference(**work))) is None:
                items[number] = Item(work["file"], work["caption"], note, missing=True)
            else:
                items[number] = Item(records[row].file, records[row].caption(), note)
        return items

    def _number(self, name: str, item: str) -> int | None:
        return next((number for number, each in self._items(name).items() if item == (each.digest or each.file)), None)

    def _existing(self, name: str) -> Shortlist:
        for (note,) in self._workspace.database.select("note FROM shortlists WHERE name = ?", name := _name(name)):
            return Shortlist(name, note, self.items(name))
        raise UserError(f"There is no shortlist {name!r}. It may have been renamed or deleted.")

    @contextmanager
    def _changing(self, name: str) -> Iterator[sqlite3.Connection]:
        self._workspace.create()
        with self._workspace.database.transaction() as connection:
            connection.execute("INSERT OR IGNORE INTO shortlists VALUES (?, '')", [name])
            yield connection


def _name(name: str) -> str:
    if not (name := tidy(checked_text(name, "A shortlist's name", _LONGEST_NAME))):
        raise UserError("A shortlist needs a name.")
    return name


def _note(note: str | None) -> str | None:
    return None if note is None else checked_text(note, "A note")
