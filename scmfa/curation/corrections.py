"""Corrections to a catalogue, which live in the workspace and leave the user's table as it is."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import uuid4

from scmfa.curation.base import Curated
from scmfa.curation.exports import checked_text, write_sheet
from scmfa.dataset.corrected import SAME_WORK, Cell, correctable
from scmfa.dataset.text import listed, tidy
from scmfa.errors import UserError
from scmfa.storage.decisions import CORRECT, WITHDRAW, Standing

FINDINGS = ("doubt", "suggestion", "copies", "date")


@dataclass(frozen=True)
class Correction:
    """One corrected cell. `was` is what the table said then, and `table` what it says now.

    `found` is False once the work or the column has left the collection.
    """

    file: str
    key: str
    caption: str
    column: str
    value: str | None
    was: str | None
    table: str | None
    conflict: bool
    found: bool
    time: str


class Corrections(Curated):
    """A workspace's corrections to a collection. Every command and function that takes the workspace uses them.

    A work is named by its file's name in the collection, or by its accession number. Each change is on the disk when
    its method returns, and does not wait for a command that is running.

    Parameters
    ----------
    workspace, collection
        As for `train`.

    Attributes
    ----------
    collection : Collection
        With the corrections that hold now.

    Examples
    --------
    >>> from scmfa import Collection, Corrections, Workspace
    >>> corrections = Corrections(Workspace("curated"), Collection.load("paintings/paintings.csv"))
    >>> corrections.correct("images/copy.jpg", "painter", "Workshop of Tiler A")
    >>> [(each.column, each.value, each.conflict) for each in corrections.entries()]
    [('artist', 'Workshop of Tiler A', False)]
    >>> corrections.undo()
    >>> corrections.entries()
    []
    """

    def correct(self, works: str | Sequence[str], column: str, value: str | None = None) -> None:
        """Replace a cell, for all views of each work. Correcting it again settles a conflict.

        Parameters
        ----------
        works : str or sequence of str
            They change in one step.
        column : str
            A column of the collection, or "same_work" to make the works views of one.
        value : str, optional
            It is read as the table's cell would be, so "Circle of Goya" is not learned as Goya. None empties the cell.
        """
        rows, column = self._rows(works), self._column(column)
        if column == SAME_WORK:
            if len(rows) < 2:
                raise UserError("It takes two images to be views of one work. Name both.")
            views = self.collection.same_work or [None] * len(self.collection)
            partners = {views[row] for row in rows} - {None}
            rows, value = sorted({*rows, *(row for row, own in enumerate(views) if own in partners)}), uuid4().hex
        self._add(CORRECT, rows, column, tidy(checked_text(value or "", "A correction")) or None)

    def withdraw(self, works: str | Sequence[str], column: str) -> None:
        """Go back to the table's cell, which also settles a conflict.

        Parameters
        ----------
        works, column
            As for `correct`. The work or the column may have left the collection.
        """
        names, standing = {works} if isinstance(works, str) else set(works), self._standing()
        lost = [each for each in standing if each.row is None and each.column == column]
        lost = [each for each in lost if each.decision.work.file in names]
        cells = [(each.decision.work, Cell(0, column, None)) for each in lost]
        if present := sorted(names - {each.decision.work.file for each in lost}):
            column = self._column(column)
            cells += [(self._locator.reference(row), Cell(row, column, None)) for row in self._rows(present)]
        self._workspace.create()
        self._workspace.decisions.add(self._collection, WITHDRAW, cells)

    def dismiss(self, works: str | Sequence[str], kind: str, column: str = "", label: str = "") -> None:
        """Reject a finding, so that the app, the report and `audit` no longer list it.

        Parameters
        ----------
        works : str or sequence of str
            Of copies, the whole group.
        kind : str
            "doubt", "suggestion", "copies" or "date".
        column, label : str
            Of a doubt or a suggestion, its task and the label that it proposes. Another label is a new finding.
        """
        if kind not in FINDINGS:
            raise UserError(f"There is no finding of the kind {kind!r}. Choose one of: {listed(FINDINGS)}.")
        if kind in ("copies", "date"):
            column = label = ""
        elif not (column and label):
            raise UserError(f"To reject a {kind}, give its column and the label that it proposes.")
        self._add(kind, self._rows(works), column and self._column(column), checked_text(label, "A label") or None)

    def undo(self) -> None:
        """Take back the workspace's last correction, withdrawal or rejection. Calling it again goes further back."""
        if not self._workspace.decisions.times():
            raise UserError("There is nothing to undo.")
        self._workspace.decisions.undo()

    def last_step(self) -> str | None:
        """What `undo` would take back, in words."""
        if not (step := self._workspace.decisions.last_step()):
            return None
        _, action, _, column, value, _ = step[0]
        works = listed([each.work.caption for each in step], 2)
        cell = f"the {'painter' if column == 'artist' else column} of {works}"
        if action == CORRECT and column == SAME_WORK:
            return f"Joining {works} as one work"
        if action == CORRECT:
            return f"Correcting {cell} to {value}" if value else f"Emptying {cell}"
        return f"Going back to the catalogue for {cell}" if action == WITHDRAW else f"Rejecting a finding on {works}"

    def entries(self) -> list[Correction]:
        """The corrections that hold, the oldest first.

        Returns
        -------
        entries : list of Correction
            Each has its work's `file`, `key` and `caption`, the `column`, the `value`, the cell as it `was` and as the
            `table` has it now, whether that is a `conflict`, whether the work is still `found`, and the `time`.
        """
        records, entries = self.collection.records, []
        for each in self._standing():
            when, _, work, _, value, was = each.decision
            names = work.file, work.key, work.caption
            if each.row is not None:
                names = records[each.row].file, records[each.row].key, records[each.row].caption()
            time = datetime.fromtimestamp(when // 10**9, UTC).isoformat()
            found = each.row is not None
            entries.append(Correction(*names, each.column, value, was, each.table, each.conflict, found, time))
        return entries

    def dismissed(self) -> list[dict[str, Any]]:
        """The findings that were rejected, each with its `file`, `kind`, `column` and `label`."""
        names, standing = self._collection.names, self._workspace.decisions.standing(self._collection)
        return [
            {"file": names[view], "kind": decision.action, "column": column or None, "label": decision.value}
            for decision, row, column, _ in standing
            if decision.action != CORRECT and row is not None
            for view in self._locator.views(row)
        ]

    def export(self, path: str | Path) -> Path:
        """Write a row for each correction, whose first column is the key of the user's own table.

        Parameters
        ----------
        path : str or Path
            A .csv or .xlsx file. One that scmfa did not write is refused.

        Returns
        -------
        path : Path
            Where it went.
        """
        entries, collection = self.entries(), self._collection
        firsts = {each.value: each.key for each in reversed(entries) if each.column == SAME_WORK}

        def row(each: Correction) -> list[Any]:
            header = collection.reading.columns.get(each.column, each.column)
            value = firsts[each.value] if each.column == SAME_WORK else each.value
            note = "the table has changed since" if each.conflict else None if each.found else "not in the collection"
            return [each.key, each.caption, header, value, each.was, each.table, note, each.time]

        header = ["work", "column", "corrected to", "was", "in the table now", "note", "time"]
        return write_sheet(Path(path), [collection.key_column or "file", *header], map(row, entries))

    def _standing(self) -> list[Standing]:
        standing = self._workspace.decisions.standing(self._collection)
        return [each for each in standing if each.decision.action == CORRECT]

    def _rows(self, works: str | Sequence[str]) -> list[int]:
        if not works:
            raise UserError("No work is named. Give a file's name or an accession number.")
        return list(dict.fromkeys(map(self._locator.named, [works] if isinstance(works, str) else works)))

    def _column(self, name: str) -> str:
        if name == SAME_WORK:
            return name
        if (column := self._collection.column(name)) not in correctable(self._collection):
            raise UserError(f"The column {name!r} cannot be corrected here. Edit it in the table.")
        return column

    def _add(self, action: str, rows: list[int], column: str, value: str | None) -> None:
        cells = [(self._locator.reference(row), Cell(row, column, value)) for row in rows]
        self._workspace.create()
        self._workspace.decisions.add(self._collection, action, cells)
