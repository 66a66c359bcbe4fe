"""The works of a workspace's collection, as `predict` recognises them without scanning it.

The file stays in the workspace. It holds paths, perceptual hashes and keypoints, and the pictures are read from the
collection when one has to be confirmed.
"""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scmfa.dataset.copies import copies_of, perceptual_hash
from scmfa.embedding.dataset import Dataset, Source, kept_pixels
from scmfa.errors import UserError
from scmfa.retrieval.keypoints import KEYPOINT, KEYPOINTS_VERSION, query_poses
from scmfa.retrieval.overlay import is_same_work
from scmfa.retrieval.votes import candidates_for
from scmfa.storage import files
from scmfa.storage.provenance import is_current
from scmfa.storage.workspace import Workspace

_KIND, _FILE = "list of works", "works.safetensors"


class Match(NamedTuple):
    """The image of the collection that a picture shows."""

    digest: str
    path: Path
    mirrored: bool
    views: list[str]  # the digests of every image of that work, this one first


@dataclass(frozen=True)
class References:
    workspace: Workspace
    size: int
    arrays: files.Arrays

    def find(self, pixels: np.ndarray, digest: str = "") -> Match | None:
        """The work in a picture, uint8 (h, w, 3), whose file has this `digest`."""
        if (same_file := self.row_of(digest)) is not None:
            return self._match(same_file, False)
        for candidate in candidates_for(query_poses(pixels), self.arrays["keypoints"].view(KEYPOINT)):
            with suppress(UserError, OSError):  # the image is gone, or is now another
                if is_same_work(pixels, self.source(candidate.work).pixels(), candidate.mapping):
                    return self._match(candidate.work, candidate.mirrored)
        # A colour field has no detail to confirm, but a copy of its file is still known.
        for mirrored, seen in (False, pixels), (True, pixels[:, ::-1]):
            for row in copies_of(perceptual_hash(seen), self.arrays["hashes"])[:1]:
                return self._match(row, mirrored)
        return None

    def row_of(self, digest: str) -> int | None:
        return next(iter(np.flatnonzero(self._digests == digest.encode()).tolist()), None)

    def source(self, row: int) -> Source:
        corners, (start, stop) = self.arrays["corners"][row], self.arrays["path_starts"][row : row + 2]
        path, kept = os.fsdecode(self.arrays["paths"][start:stop].tobytes()), kept_pixels(self.workspace, self.size)
        digest = self._digests[row].decode()
        return Source(Path(path), digest, self.size, kept, corners.tolist() if corners.any() else None)

    def _match(self, row: int, mirrored: bool) -> Match:
        source, groups = self.source(row), self.arrays["groups"]
        views = [source.digest, *self._digests[groups == groups[row]].astype(str).tolist()]
        return Match(source.digest, source.path, mirrored, views)

    @cached_property
    def _digests(self) -> np.ndarray:
        return self.arrays["digests"].view("S32")


def stored_references(workspace: Workspace) -> References | None:
    """Those that `train` last kept, unless there are none that can be used."""

    def load(path: Path) -> References | None:
        with suppress(UserError):
            _, header, arrays = files.read(path, _KIND)
            if header["version"] == KEYPOINTS_VERSION:
                return References(workspace, header["size"], arrays)
        return None

    path = workspace.path / _FILE
    return workspace.opened(path, load) if path.is_file() else None


def keep_references(dataset: Dataset) -> None:
    """Store what recognises the dataset's works, unless that is there already."""
    path, sources = dataset.workspace.path / _FILE, dataset.sources
    paths, size = [os.fsencode(source.path) for source in sources], sources[0].size
    joined = np.frombuffer(b"".join(paths), np.uint8)
    now = {"images": files.key_of(KEYPOINTS_VERSION, size, dataset.keys, joined, dataset.collection.same_work)}
    stored = stored_references(dataset.workspace) and files.peek(path, _KIND)
    if stored and is_current(stored["provenance"], now):
        return
    arrays = {
        "digests": files.digest_array(np.array(dataset.digests, "S32")),
        "paths": joined,
        "path_starts": np.cumsum([0, *map(len, paths)]),
        "corners": np.array([source.corners or np.zeros((4, 2)) for source in sources]),
        "groups": dataset.groups,
        "hashes": dataset.hashes,
        "keypoints": np.ascontiguousarray(dataset.keypoints).view(np.uint8),
    }
    files.write(path, _KIND, {"version": KEYPOINTS_VERSION, "size": size, "provenance": now}, arrays)
