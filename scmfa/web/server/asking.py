"""Routes for questions: an uploaded picture, its attribution, the evidence, a claim's page, and searches."""

from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from scmfa.dataset.filters import selected
from scmfa.errors import UserError
from scmfa.web.server.replies import Body, Given, Services

router = APIRouter(prefix="/api")
Cropping = str | list[list[float]] | list[float] | None
_MOST_PICTURES = 100  # in one search
_BEHIND = "The models have not yet learned the latest changes to the catalogue."


class Question(Body):
    picture: str
    crop: Cropping = "auto"
    claim: str | None = None
    task: str | None = None


class Search(Body):
    text: Annotated[str | None, Field(max_length=2000)] = None
    like: list[str] = Field([], max_length=_MOST_PICTURES)
    dislike: list[str] = Field([], max_length=_MOST_PICTURES)
    region: tuple[float, float, float, float] | None = None
    crop: Cropping = None
    among: list[str] | None = None
    where: dict[str, list[str] | str] | None = None
    where_not: dict[str, list[str] | str] | None = None
    top: Annotated[int, Field(ge=1, le=1000)] = 60
    look: bool = False
    per_painter: Annotated[int | None, Field(ge=1)] = None


@router.post("/pictures")
async def upload(given: Given, request: Request, name: str = "") -> Any:
    """The body is the file itself. A form would be spooled to the disk."""
    picture = await run_in_threadpool(given.images.add, await request.body(), name)
    return {"id": picture.id, "name": picture.name}


@router.post("/search")
def search(given: Given, body: Search) -> Any:
    now, text = given.session.now, (body.text or "").strip()
    if not (text or body.like):
        raise UserError("A search starts from some words, or from a picture that you like.")
    among = selected(now.collection, body.where, body.where_not)
    if body.among is not None:
        among &= np.isin(np.arange(len(among)), [now.rows.get(work, -1) for work in body.among])
    like, dislike = (list(map(given.images.get, pictures)) for pictures in (body.like, body.dislike))
    choices = body.model_dump(include={"region", "crop", "top", "look", "per_painter"})
    return {"results": given.searcher.search(now, like, dislike, text=text, among=among, **choices)}


def warm_up(services: Services) -> None:
    pass
