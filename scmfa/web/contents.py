"""Filling a report's folder: the front end in static/, the pictures, and all the data in data.js."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from scmfa.embedding.dataset import Dataset
from scmfa.maps.embeddings import Embeddings, embeddings_of
from scmfa.web.analysis import analysis_data
from scmfa.web.catalogue import catalogue_data
from scmfa.web.pictures import write_pictures
from scmfa.web.thumbnails import Thumbnails

_STATIC = Path(__file__).with_name("static")
_APP_FOLDER = "app/"  # of static/: what talks to a server


def write_contents(folder: Path, whole: Dataset, rows: list[int]) -> None:
    """The report of these rows of a dataset."""
    workspace, embeddings, is_part = whole.workspace, embeddings_of(whole), len(rows) < len(whole)
    embeddings = _only(embeddings, rows) if is_part else embeddings
    pictures = partial(write_pictures, folder, Thumbnails(embeddings.dataset), embeddings.appearance, workspace.runner)
    data: dict[str, Any] = catalogue_data(embeddings.dataset.collection)
    data |= analysis_data(workspace, embeddings, whole if is_part else None, pictures)
    # Browsers parse a JSON string faster than the same data as a script, and ASCII survives any declared charset.
    text = json.dumps(json.dumps(data, separators=(",", ":"), allow_nan=False))
    for name, content in (_pages() | {"data.js": f"const REPORT = JSON.parse({text});\n"}).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(content, "utf-8")


def _only(embeddings: Embeddings, rows: list[int]) -> Embeddings:
    whole = embeddings.dataset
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
