"""Recommendations for image files."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from scmfa.canvas.crop import Crop
from scmfa.embedding.queries import encode_queries
from scmfa.errors import UserError
from scmfa.parallel.runner import Runner
from scmfa.search.catalogue import Match
from scmfa.search.image_index import ImageIndex
from scmfa.search.index import Index, Region
from scmfa.search.stored import WAYS, index_path
from scmfa.storage.workspace import Workspace

log = logging.getLogger("scmfa")


@dataclass(frozen=True)
class Recommendation:
    liked: list[Path]
    disliked: list[Path]
    results: list[Match]
    text: str | None = None

    def summary(self) -> dict[str, Any]:
        """One item of what `scmfa recommend --json` prints."""
        liked, disliked = ([str(path) for path in paths] for paths in (self.liked, self.disliked))
        results = [vars(match) for match in self.results]
        return {"query": self.text or " + ".join(liked), "like": liked, "dislike": disliked, "results": results}


def open_index(workspace: Workspace, by: str | None) -> ImageIndex:
    """The index by `by`, or else the first that the workspace has."""
    if by is None:
        by = next((way for way in WAYS if index_path(workspace, way).is_file()), WAYS[0])
        if by != WAYS[0]:
            log.info("Searching by %s, as there is no %s index.", by, WAYS[0])
    return ImageIndex.open(workspace, by)


def recommend(
    index: Index,
    runner: Runner,
    images: Sequence[Path],
    like: Sequence[Path] = (),
    dislike: Sequence[Path] = (),
    region: Region | None = None,
    crop: Crop | None = None,
    **choices: Any,
) -> list[Recommendation]:
    """One recommendation for each of `images`, or one for all of `like`. `choices` go to `ImageIndex.recommend`."""
    if bool(images) == bool(like):
        raise UserError("Give images, each of which is a query, or else --like IMAGE for each work of one taste.")
    liked = dict(encode_queries(images or like, partial(index.query, region=region, crop=crop), runner.map))
    disliked = dict(encode_queries(dislike, index.query, runner.map))
    tastes = [[path] for path in liked] if images else [list(liked)]
    with runner.blas(1):
        return [
            Recommendation(
                paths,
                list(disliked),
                index.recommend([liked[path] for path in paths], dislike=list(disliked.values()), **choices),
            )
            for paths in tastes
        ]
