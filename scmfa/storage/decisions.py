"""The log of a curator's decisions, and what they make of a collection. Undo takes the last step off the log."""

import json
import logging
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from scmfa.dataset.collection import Collection
from scmfa.dataset.corrected import SAME_WORK, Cell, cell_of, uncorrected, with_cells
from scmfa.dataset.text import label_key, listed
from scmfa.storage.database import Database
from scmfa.storage.locating import Locator, Reference
from scmfa.storage.reading import FOLDER_COLUMN

log = logging.getLogger("scmfa")
CORRECT, WITHDRAW = "correct", "withdraw"  # any other action dismisses a finding of that kind


class Decision(NamedTuple):
    """`was` is the table's cell at the time. The decisions of one step share their `time`, in nanoseconds."""

    time: int
    action: str
    work: Reference
    column: str
    value: str | None
    was: str | None


class Standing(NamedTuple):
    """A decision that holds. `row` is None if its work, or its column, has left the collection."""

    decision: Decision
    row: int | None
    column: str
    table: str | None  # the cell now

    @property
    def conflict(self) -> bool:
        """Whether the table has since changed the cell, and to something else."""
        said = label_key(self.decision.was or ""), label_key(self.decision.value or "")
        return self.row is not None and self.decision.action == CORRECT and label_key(self.table or "") not in said


class Decisions:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._reported: set[tuple[int, str | None]] = set()

    def times(self) -> list[int]:
        """That of the last step, if there is one. It stands for the whole log, which changes only at its end."""
        return [last for (last,) in self._database.select("time FROM decisions ORDER BY rowid DESC LIMIT 1")]

    def add(self, collection: Collection, action: str, cells: Iterable[tuple[Reference, Cell]]) -> None:
        """One step, which is on the disk when this returns."""
        original = uncorrected(collection)
        rows = [
            (action, work.dumps(), _stored(collection, cell.column), cell.value, cell_of(original, *cell[:2]))
            for work, cell in cells
        ]
        with self._database.transaction() as connection:
            (last,) = connection.execute("SELECT coalesce(max(time), 0) FROM decisions").fetchone()
            now = max(time.time_ns(), last + 1)
            connection.executemany("INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?)", [(now, *row) for row in rows])

    def last_step(self) -> list[Decision]:
        return self._read("WHERE time = (SELECT max(time) FROM decisions)")

    def undo(self) -> None:
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM decisions WHERE time = (SELECT max(time) FROM decisions)")

    def standing(self, collection: Collection) -> list[Standing]:
        """The decisions about this collection that no later one has replaced, the oldest first."""
        return _standing(self._read(), original := uncorrected(collection), Locator(self._database, original))

    def applied(self, collection: Collection) -> Collection:
        """A correction holds against a later edit of its cell, with a warning, until the curator settles it."""
        own = [] if collection.original is None else collection.times[-1:]
        if own == self.times():
            return collection
        original, decisions = uncorrected(collection), self._read()
        if not decisions:
            return original
        locator, cells, dismissed = Locator(self._database, original), [], set()
        for (_, action, _, _, value, _), row, column, _ in (standing := _standing(decisions, original, locator)):
            rows = [] if row is None else locator.views(row)
            if action == CORRECT:
                cells += [Cell(view, column, value) for view in rows]
            else:
                dismissed |= {(original.names[view], action, column, label_key(value or "")) for view in rows}
        self._warn([each for each in standing if each.conflict])
        times = [*original.times, decisions[-1].time]
        return replace(with_cells(original, cells), original=original, dismissed=frozenset(dismissed), times=times)

    def _read(self, condition: str = "") -> list[Decision]:
        rows = self._database.select(f"* FROM decisions {condition} ORDER BY rowid")
        return [Decision(when, action, Reference(**json.loads(work)), *rest) for when, action, work, *rest in rows]

    def _warn(self, conflicts: list[Standing]) -> None:
        if not self._reported.issuperset(found := {(each.decision.time, each.table) for each in conflicts}):
            self._reported |= found
            cells = [f"{c.decision.work.key} has {c.table!r}, corrected to {c.decision.value!r}" for c in conflicts]
            remedy = "The corrections still count. To settle them, run: scmfa serve"
            log.warning("The collection was edited where it had been corrected: %s. %s", listed(cells, 3), remedy)


def _standing(decisions: list[Decision], original: Collection, locator: Locator) -> list[Standing]:
    latest: dict[tuple[object, ...], Standing] = {}
    for decision in decisions:
        row, column = locator.row(decision.work), decision.column
        if row is None and not locator.is_lost(decision.work):
            continue
        if original.kind == "folders" and column == FOLDER_COLUMN:
            column = next(iter(original.labels), column)
        work = decision.work.key if row is None else locator.views(row)[0]
        is_cell = decision.action in (CORRECT, WITHDRAW)
        latest.pop(key := (work, column) if is_cell else (work, column, decision.action, decision.value), None)
        if decision.action != WITHDRAW:
            row = row if column in original.labels or column in ("", SAME_WORK) else None
            latest[key] = Standing(decision, row, column, None if row is None else cell_of(original, row, column))
    return list(latest.values())


def _stored(collection: Collection, column: str) -> str:
    """Label folders are one column, whichever task they are named as."""
    return FOLDER_COLUMN if collection.kind == "folders" and column in collection.labels else column
