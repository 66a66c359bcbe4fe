"""Routes for what is sent to a colleague: shortlists, and the report."""

import io
import zipfile
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query, Response

from scmfa.curation.shortlists import Item
from scmfa.storage.outputs import Outputs
from scmfa.web.server.replies import MEDIA_TYPES, Body, Given, attachment, download
from scmfa.web.server.session import Session
from scmfa.web.server.snapshot import id_of

router = APIRouter()


class Named(Body):
    name: str


class Saving(Named):
    note: str | None = None
    rename: str | None = None


class Listed(Named):
    item: str
    note: str | None = None


class Reporting(Body):
    show: tuple[str, ...] = ()


@router.get("/api/shortlists")
def shortlists(given: Given) -> Any:
    def item(each: Item) -> dict[str, Any]:
        return vars(each) | {"id": _id(each), "upload": each.digest is not None}

    lists = given.session.shortlists().all()
    return {"shortlists": [vars(each) | {"items": list(map(item, each.items))} for each in lists]}


@router.post("/api/shortlists")
def save(given: Given, body: Saving) -> Any:
    given.session.shortlists().save(body.name, body.note, body.rename)
    return shortlists(given)


@router.post("/api/shortlists/add")
def add(given: Given, body: Listed) -> Any:
    if listed := _listed(given.session, body):
        given.session.shortlists().add(body.name, listed, body.note)
    else:
        picture = given.images.get(body.item)
        item = picture.image if isinstance(picture.image, bytes) else picture.name
        given.session.shortlists().add(body.name, item, body.note, picture.name)
    return shortlists(given)


@router.post("/api/shortlists/remove")
def remove(given: Given, body: Listed) -> Any:
    if listed := _listed(given.session, body):
        given.session.shortlists().remove(body.name, listed)
    return shortlists(given)


@router.post("/api/shortlists/delete")
def delete(given: Given, body: Named) -> Any:
    given.session.shortlists().delete(body.name)
    return shortlists(given)


@router.get("/api/shortlists/export")
def export(
    given: Given,
    name: str,
    format: Literal["xlsx", "csv", "html"] = "xlsx",
    show: Annotated[list[str] | None, Query()] = None,
) -> Response:
    return download(name, format, lambda path: given.session.shortlists().export(name, path, show=show or ()))


@router.get("/api/report")
def report(given: Given) -> Any:
    from scmfa.web.columns import shown_columns

    session, now = given.session, given.session.now
    always = shown_columns(now.collection, sorted(header["task"] for header in now.headers), ())
    where = {"folder": str(session.workspace.path / "report"), "url": "/report/index.html"}
    return {
        "columns": [{"name": name, "sent": name in always} for name in now.collection.labels],
        "written": (written := _written(session)) and where | {key: written[key] for key in ("sent", "left_out")},
    }


@router.post("/api/report")
def write(given: Given, body: Reporting) -> Any:
    session = given.session
    session.start("report", show=list(map(session.now.collection.column, body.show)))
    session.jobs.results.pop("report", None)
    return session.status()


@router.get("/api/report.zip")
def archive(given: Given) -> Response:
    outputs, files = _report_files(given.session)
    with zipfile.ZipFile(content := io.BytesIO(), "w") as zipped:
        for name, path in files.items():
            if outputs.wrote(path):
                zipped.write(path, f"report/{name}", zipfile.ZIP_DEFLATED if path.suffix != ".jpg" else None)
    return Response(content.getvalue(), media_type=MEDIA_TYPES[".zip"], headers=attachment("report.zip"))


@router.get("/report/{name:path}")
def report_file(given: Given, name: str) -> Response:
    outputs, files = _report_files(given.session)
    if name not in files or not outputs.wrote(files[name]):
        raise HTTPException(404, "The report has no such file.")
    return Response(files[name].read_bytes(), media_type=MEDIA_TYPES.get(files[name].suffix))


def _id(item: Item) -> str:
    return item.digest or id_of(item.file)


def _listed(session: Session, body: Listed) -> str | None:
    """What the item is called on the shortlist, if it is on it."""
    items = session.shortlists().items(body.name)
    return next((each.digest or each.file for each in items if _id(each) == body.item), None)


def _written(session: Session) -> dict[str, Any] | None:
    """The report that the app wrote, for as long as nothing has changed since and no command has written another."""
    written = session.jobs.results.get("report")
    recorded = session.workspace.state().get("provenance of report")
    return written if written and (written["inputs"], written["provenance"]) == (session.now.inputs, recorded) else None


def _report_files(session: Session) -> tuple[Outputs, dict[str, Path]]:
    """Only those that scmfa wrote, since the folder may hold the user's own too."""
    if not (written := _written(session)):
        raise HTTPException(409, "The report is out of date, or has not been written. Write it again.")
    if "files" not in written:
        outputs, folder = Outputs(session.workspace.path), session.workspace.path / "report"
        written["files"] = outputs, {path.relative_to(folder).as_posix(): path for path in outputs.under(folder)}
    return written["files"]
