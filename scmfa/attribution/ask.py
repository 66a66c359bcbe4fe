"""Asking a workspace about a picture."""

import logging
from collections.abc import Sequence
from typing import Any

from scmfa.attribution.answers import Result
from scmfa.attribution.claims import weigh_date
from scmfa.attribution.known_works import KnownWorks
from scmfa.attribution.model import Model
from scmfa.attribution.predict import Image, predict
from scmfa.attribution.staleness import warn_of_edited_labels
from scmfa.attribution.tasks import trained_models
from scmfa.canvas.crop import Crop
from scmfa.dataset.collection import Collection
from scmfa.dataset.dates import parse_date
from scmfa.errors import UserError
from scmfa.storage.workspace import Workspace

log = logging.getLogger("scmfa")


def attribute(
    workspace: Workspace,
    images: Image | Sequence[Image],
    tasks: list[str] | None = None,
    *,
    top: int = 5,
    crop: Crop | None = None,
    claim: str | None = None,
    date: str | None = None,
    collection: Collection | None = None,
) -> list[Result]:
    """Answer about each picture with the workspace's models, and recognise it if it shows a work of the collection.

    It encodes a picture once, writes nothing, and may be called from many threads.

    Parameters
    ----------
    workspace : Workspace
        Where the models are.
    images : str, Path, bytes or a sequence of them
        Image files, folders of them, or the content of a file. An unreadable one is skipped, with a warning.
    tasks : list of str, optional
        By default every trained task.
    top : int
        How many candidates to list.
    crop : str or sequence, optional
        As for `Painting`. By default as each model read its own works.
    claim : str, optional
        A painter, or another label, whose claim to the work is tested.
    date : str, optional
        When the work is said to have been painted, such as "c. 1650". It may rule painters out.
    collection : Collection, optional
        The workspace's collection, if it is already read.

    Returns
    -------
    results : list of dict
        What `scmfa predict --json` prints: one for each image and model.

    Examples
    --------
    >>> from scmfa import Collection, Workspace, attribute, train
    >>> _ = train(Workspace(), Collection.load("paintings/paintings.csv"), ["artist"])
    >>> (answer,) = attribute(Workspace(), "paintings/images/tiler-a-03.jpg", ["artist"], crop="0.2,0,1,0.8")
    >>> answer["same_work"]["file"], answer["same_work"]["label"]
    ('images/tiler-a-03.jpg', 'Tiler A')
    """
    works, models = KnownWorks(workspace, collection), answering_models(workspace, tasks)
    warn_of_edited_labels(works, models)
    return dated_answers(works, models, images, date, top=top, crop=crop, claim=claim)


def dated_answers(
    works: KnownWorks, models: list[Model], images: Image | Sequence[Image], date: str | None, **options: Any
) -> list[Result]:
    """`predict` with its `options`, and what each work's date says of the answer."""
    if (years := parse_date(date)) is None and date is not None:
        raise UserError(
            f"{date!r} is no date. Give a year, or a span such as 'c. 1650', '1650-1660' or '17th century'."
        )
    results = predict(models, images, works.workspace.runner, works=works, **options)
    if (years or any(result["same_work"] or "estimate" in result for result in results)) and works.collection:
        from scmfa.attribution.ruled_out import note_dates

        return list(map(weigh_date, note_dates(works.collection, results, years)))
    if years:
        log.warning("The collection cannot be read here, so the date rules no painter out.")
    return results


def answering_models(workspace: Workspace, tasks: list[str] | None) -> list[Model]:
    if models := trained_models(workspace, tasks, dates=True):
        return models
    raise UserError(f"{workspace.path} has no model. Run: scmfa train DATA --task artist")
