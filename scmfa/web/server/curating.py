"""Routes for corrections. Each replies only when its change is on the disk."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any, Literal

from fastapi import APIRouter, Response

from scmfa.curation.corrections import Corrections
from scmfa.dataset.corrected import correctable
from scmfa.web.server.replies import Body, Given, download
from scmfa.web.server.session import Session
from scmfa.web.server.snapshot import id_of

router = APIRouter(prefix="/api/corrections")


class Cells(Body):
    works: list[str]
    column: str


class Correcting(Cells):
    value: str | None = None


class Dismissing(Body):
    works: list[str]
    kind: str
    column: str | None = None
    label: str | None = None


@router.get("")
def listing(given: Given) -> Any:
    return _listing(given.session)


@router.post("")
def correct(given: Given, body: Correcting) -> Any:
    return _changed(given.session, body.works, lambda own, files: own.correct(files, body.column, body.value))


@router.post("/withdraw")
def withdraw(given: Given, body: Cells) -> Any:
    """A correction whose work has left the collection is named by its `id`."""
    lost = {id_of(each.file): each.file for each in given.session.corrections().entries() if not each.found}
    works, files = [work for work in body.works if work not in lost], [lost[w] for w in body.works if w in lost]
    return _changed(given.session, works, lambda own, present: own.withdraw(present + files, body.column))


@router.post("/dismiss")
def dismiss(given: Given, body: Dismissing) -> Any:
    finding = body.kind, body.column or "", body.label or ""
    return _changed(given.session, body.works, lambda own, files: own.dismiss(files, *finding))


@router.post("/undo")
def undo(given: Given) -> Any:
    return _changed(given.session, [], lambda own, _: own.undo())


@router.get("/export")
def export(given: Given, format: Literal["xlsx", "csv"] = "xlsx") -> Response:
    return download("corrections", format, given.session.corrections().export)


def _changed(session: Session, works: list[str], change: Callable[[Corrections, list[str]], None]) -> Any:
    session.refresh()  # so that a correction records the cell that the table has now
    change(session.corrections(), list(map(session.now.file, works)))
    session.keep_up()
    return _listing(session)


def _listing(session: Session) -> Any:
    now, corrections = session.now, session.corrections()
    entries = [asdict(each) | {"id": id_of(each.file)} for each in corrections.entries()]
    return {
        "corrections": [each | {"work": each["id"] if each["found"] else None} for each in entries],
        "dismissed": [each | {"work": id_of(each["file"])} for each in corrections.dismissed()],
        "undo": corrections.last_step(),
        "columns": correctable(now.collection),
        "version": now.version,
    }
