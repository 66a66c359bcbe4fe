"""Searches on the workspace's stored indexes. Only the background job builds them, so a search never waits."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
from fastapi import HTTPException

from scmfa.canvas.crop import Crop
from scmfa.errors import UserError
from scmfa.storage.workspace import Workspace
from scmfa.web.server.images import Picture
from scmfa.web.server.snapshot import Snapshot, id_of

if TYPE_CHECKING:
    from scmfa.search.index import Index, Query, Region

_NOT_READY = {
    "embedding": "The collection cannot be searched by picture until it has been learned. Train it, or wait for that.",
    "text": "The search by words is not set up yet. It comes with the thorough preset.",
}


class Searcher:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._lock = workspace, threading.Lock()
        self._indexes: dict[str, Index] = {}
        self._places: dict[str, tuple[Any, Any, np.ndarray, dict[str, int]]] = {}

    def index(self, by: str) -> "Index | None":
        """Between a retraining and the indexing that follows it, the one before, which holds its own models."""
        from scmfa.search.index import Index
        from scmfa.search.stored import StoredIndex, index_path

        with self._lock, suppress(UserError, FileNotFoundError):
            stored = self._workspace.opened(index_path(self._workspace, by), StoredIndex.read)
            if by not in self._indexes or self._indexes[by].table is not stored.table:
                method = stored.method(self._workspace)
                self._indexes[by] = Index(method, stored.catalogue, stored.table, stored.header["about"])
        return self._indexes.get(by)

    def search(
        self,
        now: Snapshot,
        like: Sequence[Picture],
        dislike: Sequence[Picture] = (),
        *,
        text: str = "",
        region: "Region | None" = None,
        crop: Crop | None = None,
        among: np.ndarray | None = None,
        **choices: Any,
    ) -> list[dict[str, Any]]:
        """`among` is a mask of the collection's rows. `region` and `crop` are of the first liked picture."""
        from scmfa.search.index import stored_query
        from scmfa.search.words import search_in_words

        if (index := self.index(by := "text" if text else "embedding")) is None:
            raise HTTPException(409, _NOT_READY[by])
        rows, numbers = self._indexed(by, index, now)

        def query(picture: Picture, region: "Region | None" = None, crop: Crop | None = None) -> "Query":
            if picture.id in numbers and region is None and crop in (None, "auto"):
                return stored_query(index, numbers[picture.id])
            return index.query(picture.image, region, crop)

        liked = [query(picture, region, crop) for picture in like[:1]] + list(map(query, like[1:]))
        disliked, allowed = list(map(query, dislike)), (rows >= 0) & (True if among is None else among[rows])
        if text:
            matches = search_in_words(index, text, liked, disliked, among=allowed, **choices)
        else:
            matches = index.recommend(liked, dislike=disliked, among=allowed, **choices)
        return [{"id": id_of(match.file), "file": match.file, "score": match.score} for match in matches]

    def _indexed(self, by: str, index: "Index", now: Snapshot) -> tuple[np.ndarray, dict[str, int]]:
        """Each indexed work's row in the collection or -1, and the index's own id for each of the API's."""
        places = self._places.get(by)
        if places is None or places[0] is not index or places[1] is not now.rows:
            catalogue, paths = index.catalogue, now.collection.paths
            ids = list(map(id_of, catalogue.names))
            rows = [now.rows.get(work, -1) for work in ids]
            # Another collection's index may have a file of the same name.
            rows = [
                row if row >= 0 and str(paths[row]) == path else -1
                for row, path in zip(rows, catalogue.paths, strict=True)
            ]
            numbers = {work: number for work, number, row in zip(ids, index.ids, rows, strict=True) if row >= 0}
            places = self._places[by] = index, now.rows, np.array(rows, np.intp), numbers
        return places[2:]
