"""Which tasks a command covers."""

from collections.abc import Sequence

from scmfa.attribution.model import Model
from scmfa.dataset.collection import Collection, is_free_text
from scmfa.dataset.date_columns import holds_dates
from scmfa.errors import UserError
from scmfa.storage.reading import FOLDER_COLUMN
from scmfa.storage.workspace import Workspace

USUAL_TASKS = ("artist", "style", "genre")


def column_names(tasks: str | Sequence[str] | None) -> list[str]:
    """Tasks as a collection names its columns."""
    names = (" ".join(task.split()).lower() for task in ([tasks] if isinstance(tasks, str) else tasks or []))
    return list(dict.fromkeys("artist" if name == "painter" else name for name in names))


def stored_model(workspace: Workspace, task: str) -> Model | None:
    path = workspace.model_path(task)
    return workspace.opened(path, Model.load) if path in workspace.model_paths() else None


def trained_models(workspace: Workspace, tasks: list[str] | None = None, *, dates: bool = False) -> list[Model]:
    """The models of `tasks`, which must be trained, or else every model there is. Date models only with `dates`."""
    stored = workspace.model_paths()
    tasks = [_stored_name(workspace, task) for task in column_names(tasks)]
    for task in tasks:
        if workspace.model_path(task) not in stored:
            raise UserError(f"{workspace.path} has no {task} model. Run: scmfa train --task {task}")
    paths = [workspace.model_path(task) for task in tasks] if tasks else stored
    models = [workspace.opened(path, Model.load) for path in paths]
    if tasks and not dates and (dating := [model.task for model in models if model.is_date]):
        raise UserError(f"The {dating[0]} model gives years, and this needs labels. Choose another --task.")
    return [model for model in models if dates or not model.is_date]


def choose_tasks(
    workspace: Workspace, collection: Collection, tasks: list[str] | None, rename: bool = False, dates: bool = False
) -> tuple[Collection, list[str]]:
    """The tasks asked for, or else the trained ones, or else the usual ones, each a label column of the collection.

    Without `dates`, a column of dates is chosen only by name.
    """
    names = column_names(tasks)
    if collection.kind == "folders":
        known = workspace.folder_task(collection)
        settled = [known] if known not in (None, FOLDER_COLUMN) and not rename else []
        if len({*settled, *names}) > 1:
            first, second = list(dict.fromkeys(settled + names))[:2]
            raise UserError(
                f"The folders of {collection.path} are the task {first!r}, so they cannot also be {second!r}. "
                "For two kinds of label, use a table with a column for each; to rename, train with --replace."
            )
        collection = workspace.named(collection, next(iter(names), None))
    columns = list(collection.labels)
    if not columns:
        raise UserError(f"{collection.path} has no labels. Put the images in a folder per label, or give a table.")
    names = list(dict.fromkeys(_label_column(collection, name) for name in names))
    learnable = collection.tasks or columns
    stored = workspace.model_paths()
    trained = [column for column in columns if workspace.model_path(column) in stored]
    trained = [column for column in trained if dates or not holds_dates(collection, column)]
    chosen = (
        names or trained or [column for column in columns if column in USUAL_TASKS] or learnable[: len(learnable) == 1]
    )
    if not chosen:
        offered = dict.fromkeys(learnable + [column for column in columns if dates and holds_dates(collection, column)])
        raise UserError(f"Say which column holds the labels. Give --task one of: {', '.join(offered)}.")
    return collection, chosen


def _stored_name(workspace: Workspace, task: str) -> str:
    """A model has its column's name, so "date" also means the date model of a column such as "year" or "Datierung"."""
    if task not in ("date", "year") or workspace.model_path(task).exists():
        return task
    return next((each["task"] for each in workspace.model_headers() if each["about"].get("kind") == "date"), task)


def _label_column(collection: Collection, name: str) -> str:
    column = collection.column(name)
    if column == collection.key_of("title") or is_free_text(collection.labels[column]):
        choices = f"Give --task one of: {', '.join(collection.tasks)}" if collection.tasks else "Add a column of labels"
        raise UserError(f"The column {column!r} holds free text, which is no label. {choices}.")
    return column
