"""The options that several commands share, and what they open."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from scmfa.cli.terminal import BAR
from scmfa.errors import UserError

if TYPE_CHECKING:
    from scmfa.dataset.collection import Collection
    from scmfa.workflow.config import Config
    from scmfa.workflow.workspace import Workspace

Data = Annotated[
    Path | None,
    Argument(
        metavar="[DATA]",
        help="A folder of images or of label folders, Painting-91, or a CSV or xlsx table. "
        "Default: the workspace's collection, or SCMFA_DATA.",
    ),
]
Tasks = Annotated[list[str] | None, Option("--task", help="A label column; may repeat. Default: every trained task.")]
Preset = Annotated[str | None, Option("--preset", help="default, paper or best.")]
ConfigFile = Annotated[Path | None, Option("--config", help="A TOML file to use in place of a preset.")]
Images = Annotated[Path | None, Option("--images", help="The folder that a table's paths start from.")]
FileColumn = Annotated[str | None, Option("--file-column", help="The table's column of file names.")]
ArtistColumn = Annotated[str | None, Option("--artist-column", help="The table's column of painters.")]
WorkspacePath = Annotated[
    Path | None,
    Option("--workspace", help="Where models and the cache live. Default: SCMFA_WORKSPACE, or ./scmfa-workspace."),
]
Json = Annotated[bool, Option("--json", help="Print the result alone, as JSON.")]
Jobs = Annotated[int | None, Option("--jobs", min=1, help="Threads to use. Default: every core.")]
Device = Annotated[str, Option("--device", help="Where pretrained backbones run: cpu, cuda, cuda:1, mps.")]
Scheduler = Annotated[str | None, Option("--scheduler", help="A Dask scheduler's address, to encode on a cluster.")]


def open_workspace(
    path: Path | None, jobs: int | None = None, device: str = "cpu", scheduler: str | None = None
) -> "Workspace":
    from scmfa.workflow.runner import available_cores
    from scmfa.workflow.workspace import Workspace

    return Workspace(path, jobs=jobs or available_cores(), device=device, scheduler=scheduler, progress=BAR)


def open_config(preset: str | None, file: Path | None) -> "Config | None":
    """The config that the user asked for, if any."""
    from scmfa.workflow.config import Config

    if preset and file:
        raise UserError(f'Give --preset or --config, not both. A config can start with: extends = "{preset}"')
    return Config.load(file) if file else Config.preset(preset) if preset else None


def open_collection(
    workspace: "Workspace",
    data: Path | None,
    images: Path | None = None,
    file_column: str | None = None,
    artist_column: str | None = None,
    config: "Config | None" = None,
) -> "Collection":
    from scmfa.workflow.reading import unlabelled_in

    unlabelled = unlabelled_in(config)
    return workspace.collection(
        data, images=images, file_column=file_column, artist_column=artist_column, unlabelled=unlabelled
    )
