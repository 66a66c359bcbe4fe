"""The report: the front end in static/, with all its data in data.js, so that it opens from disk."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

from scmfa.dataset.collection import Collection
from scmfa.dataset.filters import Filter, selected
from scmfa.errors import UserError
from scmfa.maps.embeddings import Embeddings, compute_embeddings
from scmfa.storage.files import key_of
from scmfa.storage.outputs import Outputs
from scmfa.storage.workspace import Workspace
from scmfa.web.analysis import analysis_data
from scmfa.web.catalogue import catalogue_data
from scmfa.web.columns import shown_columns
from scmfa.web.pictures import write_pictures

_STATIC = Path(__file__).with_name("static")
_APP_FOLDER = "app/"  # of static/: what talks to a server


@dataclass(frozen=True)
class Report:
    """`page` is the file to open, and its folder is the whole site. `sent` and `left_out` divide the columns."""

    page: Path
    images: int
    skipped: list[dict[str, str]]
    sent: list[str]
    left_out: list[str]


def write_report(
    workspace: Workspace,
    collection: Collection,
    *,
    show: str | Sequence[str] = (),
    where: Filter | None = None,
    where_not: Filter | None = None,
) -> Report:
    """Write the workspace's report folder, with whatever its models and evaluations say of the collection.

    Parameters
    ----------
    workspace, collection
        As for `train`.
    show : str or sequence of str
        Columns to send besides the painter, title, date, medium, accession number and trained tasks.
    where, where_not : dict, optional
        As for `recommend`. Only the works that pass are sent, and then no evaluation is.

    Returns
    -------
    report : Report
        `page` is the file to open, and its folder is the whole site. `sent` and `left_out` divide the columns.

    Examples
    --------
    >>> from scmfa import Collection, Workspace, write_report
    >>> write_report(Workspace(), Collection.load("paintings/paintings.csv")).page.name
    'index.html'
    """
    collection = workspace.named(collection)
    sent = shown_columns(collection, sorted(header["task"] for header in workspace.model_headers()), show)
    left_out = [name for name in collection.labels if name not in sent]
    chosen = set(compress(collection.names, selected(collection, where, where_not)))
    # The other columns go before anything is computed, so that no view can draw on them.
    collection, pages = replace(collection, labels={name: collection.labels[name] for name in sent}), _pages()

    def write(folder: Path, outputs: Outputs) -> None:
        for name in ("index.html", "data.js"):  # under another name, they would leave old captions on new pictures
            outputs.require_free(workspace.path / "report" / name)
        pictures = write_pictures(folder, dataset.sources, embeddings.appearance, workspace.runner)
        # Browsers parse a JSON string faster than the same data as a script, and ASCII survives any declared charset.
        text = json.dumps(json.dumps(data | pictures, separators=(",", ":"), allow_nan=False))
        for name, content in (pages | {"data.js": f"const REPORT = JSON.parse({text});\n"}).items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(content, "utf-8")

    with workspace.writing():
        embeddings, whole = compute_embeddings(workspace, collection), None
        if len(chosen) < len(collection):
            embeddings, whole = _only(embeddings, chosen), embeddings.dataset
        dataset = embeddings.dataset
        data = catalogue_data(dataset.collection) | analysis_data(workspace, embeddings, whole)
        request = key_of(data, pages, embeddings.appearance)
        folder = workspace.write_result("report", dataset.provenance() | {"request": request}, write)
    return Report(folder / "index.html", len(dataset), dataset.skipped(), sent, left_out)


def _only(embeddings: Embeddings, names: set[str]) -> Embeddings:
    whole = embeddings.dataset
    if not (rows := [row for row, name in enumerate(whole.collection.names) if name in names]):
        raise UserError("No work passes --where, so there is nothing to report. Loosen it.")
    collection, sources = whole.collection.subset(rows), [whole.sources[row] for row in rows]
    part = replace(
        whole, collection=collection, sources=sources, hashes=whole.hashes[rows], keypoints=whole.keypoints[rows]
    )
    return replace(embeddings, dataset=part, appearance=embeddings.appearance[rows])


def _pages() -> dict[str, str]:
    """The front end's files by name, without the app's and the lines of index.html that load those."""
    paths = {path.relative_to(_STATIC).as_posix(): path for path in sorted(_STATIC.rglob("[!.]*.*"))}
    pages = {name: path.read_text("utf-8") for name, path in paths.items() if not name.startswith(_APP_FOLDER)}
    lines = pages["index.html"].splitlines(keepends=True)
    return pages | {"index.html": "".join(line for line in lines if f'"{_APP_FOLDER}' not in line)}
