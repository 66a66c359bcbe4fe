"""The options that commands share. Each is declared once, by the function that opens what it describes."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from scmfa.canvas.crop import parse_crop
from scmfa.cli.terminal import BAR
from scmfa.errors import UserError


def _crop(text: str) -> Any:
    try:
        return parse_crop(text)
    except UserError as error:  # typer would show only the value
        raise BadParameter(str(error)) from error


Data = Annotated[
    Path | None,
    Argument(
        metavar="[DATA]",
        help="A folder of images or of label folders, Painting-91, or a CSV or xlsx table. "
        "Default: the workspace's collection, or SCMFA_DATA.",
    ),
]
Tasks = Annotated[list[str] | None, Option("--task", help="A label column; may repeat. Default: every trained task.")]
Json = Annotated[bool, Option("--json", help="Print the result alone, as JSON.")]
Output = Annotated[Path | None, Option(metavar="FILE", help="Write the answers to this .csv or .xlsx file too.")]
CropOption = Annotated[
    Any,
    Option(
        "--crop",
        parser=_crop,
        metavar="auto|none|L,T,R,B",
        help="Find the painting in the image, use all of it, or use this part, as shares from 0 to 1. Default: auto.",
    ),
]
Where = Annotated[
    list[str] | None,
    Option(metavar="CONDITION", help="Only such works: style=Baroque, artist!=Monet or 'date<1700'; may repeat."),
]
Jobs = Annotated[int | None, Option("--jobs", min=1, help="Threads to use. Default: every core.")]


def filters(conditions: list[str] | None) -> dict[str, Any]:
    """The values of `Where`, as the keywords `where` and `where_not`."""
    from scmfa.dataset.filters import parse_where

    return parse_where(conditions)


def open_workspace(
    folder: Annotated[
        Path | None,
        Option("--workspace", help="Where models and the cache live. Default: SCMFA_WORKSPACE, or ./scmfa-workspace."),
    ] = None,
    jobs: Jobs = None,
    device: Annotated[str, Option(help="Where pretrained networks run: cpu, cuda or cuda:1.")] = "cpu",
    scheduler: Annotated[str | None, Option(help="A Dask scheduler's address, to encode on a cluster.")] = None,
) -> Any:
    from scmfa.parallel.runner import available_cores
    from scmfa.storage.workspace import Workspace

    return Workspace(folder, jobs=jobs or available_cores(), device=device, scheduler=scheduler, progress=BAR)


def open_config(
    preset: Annotated[str | None, Option(help="default, deep, best or paper.")] = None,
    file: Annotated[Path | None, Option("--config", help="A TOML file to use in place of a preset.")] = None,
) -> Any:
    """The config that the user asked for, if any."""
    if not (preset or file):
        return None
    from scmfa.config import Config  # slow to import, and `check` seldom needs it

    if preset and file:
        raise UserError(f'Give --preset or --config, not both. A config can start with: extends = "{preset}"')
    return Config.load(file) if file else Config.preset(str(preset))


def reading_options(
    data: Data = None,
    images: Annotated[Path | None, Option(help="The folder that a table's paths start from.")] = None,
    file_column: Annotated[str | None, Option(help="The table's column of file names.")] = None,
    artist_column: Annotated[str | None, Option(help="The table's column of painters.")] = None,
    title_column: Annotated[str | None, Option(help="The table's column of titles.")] = None,
    date_column: Annotated[str | None, Option(help="The table's column of dates.")] = None,
    encoding: Annotated[str | None, Option(help="A text table's encoding, such as cp1252. Default: guessed.")] = None,
) -> dict[str, Any]:
    """The keywords of `Workspace.collection`."""
    return locals()


_OPENERS: dict[str, Callable[..., Any]] = {
    "collection": reading_options,
    "reading": reading_options,
    "config": open_config,
    "workspace": open_workspace,
}


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command for typer. For a `workspace`, `config` or `collection`, it takes the options that open one.

    A command that opens the collection itself takes `reading`.
    """
    own = signature(command).parameters
    shared = {name: signature(opener).parameters for name, opener in _OPENERS.items() if name in own}

    @wraps(command)
    def run(**given: Any) -> None:
        opened = {name: _OPENERS[name](**{key: given.pop(key) for key in keys}) for name, keys in shared.items()}
        if "collection" in opened:
            configured = opened["config"].reading if opened.get("config") else {}
            opened["collection"] = opened["workspace"].collection(**opened["collection"] | configured)
        command(**given, **opened)

    parameters = [
        *(own[name] for name in own if name not in shared),
        *(p for each in shared.values() for p in each.values()),
    ]
    vars(run)["__signature__"] = Signature([each.replace(kind=Parameter.KEYWORD_ONLY) for each in parameters])
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
