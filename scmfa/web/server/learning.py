"""Routes for the start: how the collection was read, the presets, training and its progress."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from fastapi import APIRouter

from scmfa.attribution.scores import roughness
from scmfa.dataset.check import check
from scmfa.errors import UserError, without_commands
from scmfa.storage.provenance import origin
from scmfa.web.server.replies import Body, Given
from scmfa.web.server.session import Session

if TYPE_CHECKING:
    from scmfa.config import Config

router = APIRouter(prefix="/api")


class Training(Body):
    preset: str | None = None
    tasks: list[str] | None = None
    replace: bool = False


class Reading(Body):
    artist_column: str | None = None
    title_column: str | None = None
    date_column: str | None = None


@router.get("/status")
async def status(given: Given) -> Any:
    return given.session.status()


@router.get("/setup")
def setup(given: Given) -> Any:
    from scmfa.web.presets import offered_presets

    session = given.session
    collection, analysis = session.now.collection, session.now.analysis
    is_unnamed = collection.kind == "folders" and not session.workspace.folder_task(collection)
    account = check(collection.named("artist") if is_unnamed else collection)
    dates = [column for column in collection.labels if column == collection.key_of("date") and account.dated > 1]
    abouts, place = {header["task"]: header["about"] for header in session.now.headers}, origin(collection.path)
    scores = {task: about.get("cross_validation") for task, about in abouts.items() if about["origin"] == place}
    return {
        "check": account.summary(),
        "lines": list(map(without_commands, account.lines())),
        "headers": list(dict.fromkeys(collection.reading.columns.values())),
        "skipped": analysis.about["skipped"]
        if analysis
        else [{"file": s.file, "reason": s.reason} for s in collection.skipped],
        "folders": is_unnamed,
        "tasks": list(dict.fromkeys([*account.tasks, *dates])),
        "chosen": _usual_tasks(session),
        # A model of release 1.0.0 has no scores.
        "scores": {task: own | {"rough": bool(roughness(own))} for task, own in scores.items() if own},
        "presets": offered_presets(len(collection), session.workspace.runner.jobs, _own_config(session)),
    }


@router.post("/reading")
def reading(given: Given, body: Reading) -> Any:
    given.session.read_with(body.model_dump(exclude_unset=True))
    return setup(given)


@router.post("/train")
def train(given: Given, body: Training) -> Any:
    session = given.session
    session.refresh()
    tasks = _usual_tasks(session) if body.tasks is None else body.tasks
    session.start("train", tasks=tasks, config=_config(session, body.preset), replace=body.replace)
    return session.status()


@router.post("/words")
def words(given: Given) -> Any:
    from scmfa.web.presets import reads_words

    session = given.session
    own = session.config.name if session.config and reads_words(session.config) else "deep"
    session.start("index", config=_config(session, own))
    return session.status()


@router.delete("/job")
def cancel(given: Given) -> Any:
    given.session.cancel()
    return given.session.status()


def _usual_tasks(session: Session) -> list[str]:
    """What `train` would choose. A collection with nothing to learn is only indexed."""
    from scmfa.attribution.tasks import choose_tasks

    collection = session.now.collection
    if collection.kind == "folders" and not session.workspace.folder_task(collection):
        return list(check(collection.named("artist")).tasks)
    with suppress(UserError):
        learnable = {*check(collection).tasks, *(header["task"] for header in session.now.headers)}
        return [task for task in choose_tasks(session.workspace, collection, None)[1] if task in learnable]
    return []


def _config(session: Session, preset: str | None) -> dict[str, Any] | None:
    """With none, each task keeps the one that it was trained with."""
    from scmfa.config import Config

    if (own := _own_config(session) if preset else session.config) and preset in (None, own.name):
        return own.portable()
    return Config.preset(preset).portable() if preset else None


def _own_config(session: Session) -> "Config | None":
    """The one that the app was started with, or else the newest model's if that is no preset on offer."""
    from scmfa.config import Config
    from scmfa.web.presets import OFFERED

    tables = [header["about"]["config"] for header in session.now.headers[-1:]]
    custom = (Config.from_table(table, "The model's config") for table in tables if table["name"] not in OFFERED)
    return session.config or next(custom, None)
