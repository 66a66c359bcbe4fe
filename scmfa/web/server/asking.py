"""Routes for questions: an uploaded picture, its attribution, the evidence, a claim's page, and searches."""

import threading
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from scmfa.dataset.filters import selected
from scmfa.errors import UserError
from scmfa.web.server.images import Picture
from scmfa.web.server.replies import Body, Given, Services, attachment
from scmfa.web.server.snapshot import Snapshot

router = APIRouter(prefix="/api")
Cropping = str | list[list[float]] | list[float] | None
_MOST_PICTURES = 100  # in one search
_BEHIND = "The models may not have learned the latest changes to the catalogue yet."
_explaining = threading.Lock()  # one heat map takes every core


class Question(Body):
    crop: Cropping = "auto"
    claim: str | None = None
    task: str | None = None
    date: str | None = None


class Asking(Question):
    picture: str


class Claiming(Question):
    label: str
    crop: str = "auto"
    download: bool = False
    token: str | None = None


class Search(Body):
    text: Annotated[str | None, Field(max_length=2000)] = None
    like: list[str] = Field(default=[], max_length=_MOST_PICTURES)
    dislike: list[str] = Field(default=[], max_length=_MOST_PICTURES)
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


@router.post("/ask")
def ask(given: Given, body: Asking) -> Any:
    from scmfa.attribution.wording import in_words

    now, answers = given.session.now, []
    for result in _results(given, given.images.get(body.picture), body):
        words = in_words(result)
        words["warnings"] += [_BEHIND] * now.is_behind
        answers.append(_with_ids(now, result) | {"words": words})
    first = next((each for each in answers if each["task"] == "artist"), answers[0])
    return {"crop": first["crop"], "same_work": first["same_work"], "answers": answers}


@router.post("/evidence")
def evidence(given: Given, body: Asking) -> Any:
    from scmfa.attribution.evidence import support

    picture = given.images.get(body.picture)
    results = [each for each in _results(given, picture, body) if "label" in each and body.task in (None, each["task"])]
    if not results:
        raise UserError("The evidence shows what supports a label, and no model of that task gives one.")
    result = max(results, key=lambda each: ("claim" in each, each["task"] == "artist"))
    with _explaining:
        return {"task": result["task"], "support": support(given.session.workspace, picture.image, result)}


@router.get("/claim/{picture}")
def claim(given: Given, picture: str, query: Annotated[Claiming, Query()]) -> Response:
    from scmfa.attribution.claim_page import page_of
    from scmfa.attribution.evidence import Evidence
    from scmfa.attribution.known_works import KnownWorks

    found, session = given.images.get(picture), given.session
    if session.now.is_behind:  # the page outlives any warning in the app
        raise HTTPException(409, "The models are not up to date with the catalogue. Try again when they are.")
    results = _results(given, found, query.model_copy(update={"claim": query.label}))
    if picture in session.now.rows and (caption := session.now.work(session.now.row(picture))["caption"]) != found.name:
        results = [each | {"caption": caption} for each in results]
    with _explaining:
        page = page_of(Evidence(KnownWorks(session.workspace, session.now.collection), found.image), results)
    return Response(page, media_type="text/html", headers=attachment("claim.html") if query.download else None)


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


def warm_up(given: Services) -> None:
    """Ask each kind of question once, so that the user's first is as quick as the rest. It downloads nothing."""
    from scmfa.config import Config
    from scmfa.web.presets import download_bytes, reads_words

    now = given.session.now
    configs = [Config.from_table(header["about"]["config"], "A model's config") for header in now.headers]
    if any(map(download_bytes, configs)):
        return
    work = next(iter(now.rows))
    if given.searcher.index("embedding"):
        search(given, Search(like=[work]))
    if configs:
        ask(given, Asking(picture=work))
    if given.searcher.index("text") and any(map(reads_words, configs)):
        search(given, Search(text="a river"))


def _results(given: Services, picture: Picture, question: Question) -> list[dict[str, Any]]:
    """They name the picture as the user knows it, and not by its path."""
    from scmfa.attribution.ask import answering_models, dated_answers
    from scmfa.attribution.known_works import KnownWorks

    workspace, now = given.session.workspace, given.session.now
    if not now.headers:
        raise HTTPException(409, "Nothing has been learned yet. Train on the collection first.")
    works, models = KnownWorks(workspace, now.collection), answering_models(workspace, None)
    asked = {"crop": question.crop, "claim": question.claim or None}
    results = dated_answers(works, models, picture.image, question.date or None, **asked)
    return [each | {"file": picture.name} for each in results]


def _with_ids(now: Snapshot, value: Any, is_work: bool = False) -> Any:
    """A result in which each work that it names has its id, or None if it is not in the collection."""
    if isinstance(value, list):
        return [_with_ids(now, each, True) for each in value]
    if not isinstance(value, dict):
        return value
    own = {"id": now.id_in(value["file"])} if is_work and "file" in value else {}
    return {name: _with_ids(now, each, True) for name, each in value.items()} | own
