"""A collection's readable images, each known by the digest of its file and the fingerprint of its picture."""

import hashlib
import io
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from scmfa.collection.copies import copy_groups, fingerprint
from scmfa.collection.decode import UnreadableImage, decode
from scmfa.collection.splits import merge_groups
from scmfa.errors import UserError
from scmfa.workflow.cache import Shelf
from scmfa.workflow.workspace import Workspace

if TYPE_CHECKING:
    from scmfa.collection.collection import Collection

VERSION = 1  # of the decoder, descriptors and encoders: part of every shelf's name, so raising it renews the cache


@dataclass(frozen=True)
class Source:
    """Where one image's pixels come from. It is all that a worker on another machine is told."""

    path: Path
    digest: str
    size: int
    kept: Shelf

    def pixels(self) -> np.ndarray:
        """uint8 (h, w, 3) at the working size."""
        if (content := self.kept.get(self.digest)) is not None:
            return np.load(io.BytesIO(content), allow_pickle=False)
        require_visible(self.path)
        pixels = decode(self.path, self.size)
        # Features of other pixels, filed under this digest, would be wrong in every later run.
        if file_digest(self.path) != self.digest:
            raise UserError(f"{self.path} changed while it was being read. Run the command again.")
        return pixels


@dataclass(frozen=True)
class Works:
    collection: "Collection"
    sources: list[Source]
    fingerprints: np.ndarray

    def __len__(self) -> int:
        return len(self.sources)

    @cached_property
    def digests(self) -> list[str]:
        return [source.digest for source in self.sources]

    @cached_property
    def copies(self) -> np.ndarray:
        """(n,) numbers that are equal for files that show the same picture."""
        return merge_groups(copy_groups(self.fingerprints), self.digests)

    @cached_property
    def groups(self) -> np.ndarray:
        """(n,) numbers that are equal for copies and for views of one work, which no fold may part."""
        return merge_groups(self.copies, self.collection.same_work)

    @cached_property
    def training(self) -> np.ndarray:
        """The rows marked `train`, or else those not marked `test`, or else all."""
        everything = np.arange(len(self))
        choices = self.part("train"), np.setdiff1d(everything, self.part("test")), everything
        return next(rows for rows in choices if len(rows))

    def part(self, name: str) -> np.ndarray:
        return np.flatnonzero([part == name for part in self.collection.split or []])

    def labelled(self, task: str, rows: np.ndarray) -> np.ndarray:
        labels = self.collection.labels[task]
        return rows[np.array([labels[row] is not None for row in rows], dtype=bool)]

    def sample(self, rows: np.ndarray, count: int) -> np.ndarray:
        """At most `count` distinct files, chosen by digest, so renaming or reordering them changes nothing."""
        distinct = {self.digests[row]: row for row in rows}
        return np.array([distinct[digest] for digest in sorted(distinct)[:count]], dtype=np.intp)

    def skipped(self) -> list[dict[str, str]]:
        return [{"file": skip.file, "reason": skip.reason} for skip in self.collection.skipped]


def require_visible(path: Path) -> None:
    if not path.is_file():
        raise UserError(f"Cannot see {path}. It must stay in place, and a cluster's workers need it at that same path.")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def scan(workspace: Workspace, collection: "Collection", size: int) -> Works:
    """Read every image once, so that a bad file is found before any long job, and leave out those that fail."""
    from scmfa.collection.collection import Skipped

    prints, kept = (workspace.cache.shelf(f"{kind}-{VERSION}-{size}") for kind in ("fingerprints", "pixels"))
    reasons: dict[int, str] = {}
    sources: dict[int, Source] = {}
    for row, path in enumerate(collection.paths):
        try:
            sources[row] = Source(path, file_digest(path), size, kept)
        except OSError as error:
            reasons[row] = f"cannot be opened ({error.strerror})"
        workspace.runner.progress("Listing files", row + 1, len(collection))

    found = {row: prints.get(source.digest) for row, source in sources.items()}
    new = [row for row, content in found.items() if content is None]
    inspected = workspace.runner.spread(_inspect, [sources[row] for row in new], "Reading images")
    for row, result in zip(new, inspected, strict=True):
        if isinstance(result, str):
            reasons[row] = result
            continue
        mark, pixels = result
        if pixels:
            kept.put(sources[row].digest, pixels)
        prints.put(sources[row].digest, mark)
        found[row] = memoryview(mark)

    good = {row: content for row, content in found.items() if content is not None}
    skipped = [*collection.skipped, *(Skipped(collection.names[row], reasons[row]) for row in sorted(reasons))]
    if not good:
        example = f" ({skipped[0].file}: {skipped[0].reason})" if skipped else ""
        raise UserError(f"No image in {collection.path} can be read{example}. Check the files.")
    return Works(
        replace(collection.subset(list(good)), skipped=skipped),
        [sources[row] for row in good],
        np.stack([np.frombuffer(content, np.uint8) for content in good.values()]),
    )


def _inspect(source: Source) -> tuple[bytes, bytes] | str:
    """An image's fingerprint and, where its file is the dearer to read, its pixels. Or else why it is unreadable."""
    try:
        pixels = source.pixels()
    except UnreadableImage as error:
        return error.reason
    stored = io.BytesIO()
    if source.path.stat().st_size > pixels.nbytes:
        np.save(stored, pixels)
    return fingerprint(pixels).tobytes(), stored.getvalue()
