"""Holding an index against its collection as it is now, without reading more images than a search returns."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from scmfa.dataset.collection import Collection
from scmfa.dataset.splits import merge_groups
from scmfa.errors import UserError
from scmfa.search.catalogue import Catalogue, coded, records_of
from scmfa.storage import provenance
from scmfa.storage.workspace import Workspace

log = logging.getLogger("scmfa")
_SAMPLED_FILES = 50


def checked(
    workspace: Workspace, catalogue: Catalogue, about: dict[str, Any], by: str
) -> tuple[Catalogue, Callable[[int], bool]]:
    """The catalogue with today's labels and paths, and a test of whether the work with an id is still as indexed."""
    recorded, command = about.get("provenance", {}), "scmfa index" + f" --by {by}" * (by != "embedding")
    if "models" in recorded and not provenance.is_current(
        recorded, provenance.of_models(workspace.model_headers(), dates=False)
    ):
        log.warning("A model was trained after the index was built. To search with it too, run: %s", command)
    source, dropped = Path(about["collection"]) if "collection" in about else None, set[int]()
    if not (source and provenance.is_current(recorded, workspace.source(source))):
        if found := indexed_collection(workspace, catalogue, about):
            collection, rows = found
            catalogue, dropped = _relabelled(catalogue, collection, rows), set(catalogue.ids[rows < 0].tolist())
            if recorded and not provenance.is_current(recorded, provenance.of_listing(collection)):
                log.warning("The collection was edited. Labels are current, but to index it as it is, run: %s", command)
        else:
            log.warning("The indexed collection cannot be read here, so results are as they were when it was indexed.")
            if not any(Path(path).exists() for path in catalogue.paths[:: len(catalogue) // _SAMPLED_FILES + 1]):
                return catalogue, lambda _: True

    files = dict(zip(catalogue.ids.tolist(), zip(catalogue.paths, catalogue.digests, strict=True), strict=True))
    warn_once = cache(lambda: log.warning("Leaving out works that were removed or replaced. Run: %s", command))

    @cache
    def is_intact(work: int) -> bool:
        path, digest = files.get(work, ("", ""))  # an image from `ImageIndex.add` has no digest
        with suppress(OSError):
            if not digest or (work not in dropped and workspace.database.digest(Path(path)) == digest):
                return True
        warn_once()
        return False

    return catalogue, is_intact


def indexed_collection(
    workspace: Workspace, catalogue: Catalogue, about: dict[str, Any]
) -> tuple[Collection, np.ndarray] | None:
    """The indexed collection, which may have moved, and each indexed work's row in it (n,), or -1."""
    source = Path(about["collection"]) if "collection" in about else None
    with suppress(UserError, OSError):
        if path := source if source and source.exists() else workspace.last_collection():
            collection = workspace.collection(path)
            by_path = {str(file): row for row, file in enumerate(collection.paths)}
            by_name = {name: row for row, name in enumerate(collection.names)}
            files = zip(catalogue.paths, catalogue.names, strict=True)
            rows = np.array([by_path.get(file, by_name.get(name, -1)) for file, name in files], int)
            if path == source or 2 * np.count_nonzero(rows >= 0) > len(rows):
                return collection, rows
    return None


def _relabelled(catalogue: Catalogue, collection: Collection, rows: np.ndarray) -> Catalogue:
    def cells(column: list[Any]) -> list[Any]:
        return [column[row] if row >= 0 else None for row in rows.tolist()]

    classes, codes = coded({name: cells(column) for name, column in collection.labels.items()}, len(rows))
    paths = [str(new or old) for new, old in zip(cells(collection.paths), catalogue.paths, strict=True)]
    groups = merge_groups(catalogue.groups, cells(collection.same_work)) if collection.same_work else catalogue.groups
    return replace(catalogue, paths=paths, groups=groups, classes=classes, codes=codes, records=records_of(collection))
