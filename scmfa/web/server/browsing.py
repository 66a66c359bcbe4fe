"""Routes for looking: the front end's files, the collection's data, its works and their images."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Header, HTTPException, Query, Response

from scmfa.dataset.filters import parse_where, selected
from scmfa.web.server.replies import MEDIA_TYPES, Given, Json
from scmfa.web.stored import namespace_of

router = APIRouter()
_STATIC = Path(__file__).parents[1] / "static"
_LARGEST_SIDE = 4096
_SIMILAR = 8


@router.get("/api/data")
def data(given: Given) -> Response:
    return Response(given.session.now.data, media_type=Json.media_type)


@router.get("/api/works")
def works(
    given: Given,
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int | None, Query(ge=0)] = None,
    where: Annotated[list[str] | None, Query()] = None,
) -> Response:
    now = given.session.now
    rows = selected(now.collection, **parse_where(where)).nonzero()[0].tolist()
    return Json({"total": len(rows), "works": list(map(now.work, rows[offset:][:limit]))})


@router.get("/api/works/{work}")
def work(given: Given, work: str) -> Any:
    now = given.session.now
    row, can_search = now.row(work), given.searcher.index("embedding") is not None
    similar = given.searcher.search(now, [given.images.get(work)], top=_SIMILAR) if can_search else []
    return now.work(row) | {"similar": similar}


@router.get("/api/images/{picture}")
def image(
    given: Given,
    picture: str,
    size: Annotated[int, Query(ge=16, le=_LARGEST_SIDE)] = 400,
    region: str | None = None,
    crop: str = "none",
    if_none_match: Annotated[str | None, Header()] = None,
) -> Response:
    found = given.images.get(picture)
    # An upload is not to reach the disk by way of the browser's cache.
    headers = (
        {"etag": f'"{found.stamp()}"', "cache-control": "private, max-age=60"}
        if picture in given.session.now.rows
        else {}
    )
    if if_none_match and if_none_match == headers.get("etag"):
        return Response(status_code=304, headers=headers)
    return Response(given.images.render(found, size, region, crop), media_type="image/jpeg", headers=headers)


@router.get("/api/wall/{wall_key}/{tile}.jpg")
def wall_tile(given: Given, wall_key: str, tile: str) -> Response:
    now, name = given.session.now, f"{tile}.jpg"
    tiles = namespace_of(given.session.workspace, now.collection, "wall")
    is_current = now.wall and now.wall.about["wall_key"] == wall_key
    if not (is_current and name in tiles.names() and (kept := tiles.get(name))):
        raise HTTPException(404, "The map has been drawn again. Reload the page.")
    return Response(bytes(kept), media_type="image/jpeg", headers={"cache-control": "private, max-age=86400"})


@router.get("/{name:path}")
def front_end(name: str) -> Response:
    """A name is looked up among the files, and never joined to a path."""
    if name == "data.js":
        return Response("const REPORT = null;\n", media_type=MEDIA_TYPES[".js"])
    files = {path.relative_to(_STATIC).as_posix(): path for path in _STATIC.rglob("[!.]*.*")}
    if (path := files.get(name or "index.html")) is None:
        raise HTTPException(404, "There is nothing at this address.")
    return Response(path.read_bytes(), media_type=MEDIA_TYPES.get(path.suffix))
