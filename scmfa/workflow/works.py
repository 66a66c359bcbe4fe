"""A collection's readable images, each known by the digest of its file and the fingerprint of its picture."""

import io
import os
import time
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from scmfa.dataset.copies import copy_groups, fingerprint
from scmfa.dataset.decode import UnreadableImage, decode
from scmfa.dataset.listing import Skipped
from scmfa.dataset.splits import merge_groups
from scmfa.errors import UserError
from scmfa.workflow.cache import Shelf
from scmfa.workflow.store import file_digest, key_of
from scmfa.workflow.workspace import Workspace

if TYPE_CHECKING:
    from scmfa.dataset.collection import Collection

VERSION = 1  # of the decoder, descriptors and encoders: part of every shelf's name, so raising it renews the cache
_LARGE_FILE = 2 << 20
_SETTLED_SECONDS = 3  # an edit within one tick of the disk's clock would leave a file's times as they are


@dataclass(frozen=True)
class Source:
    """Where one image's pixels come from. It is all that a worker on another machine is told."""

    path: Path
    digest: str
    size: int
    kept: Shelf

    def pixels(self, size: int | None = None) -> np.ndarray:
        """uint8 (h, w, 3) with a long side of `size`, by default the one that the collection was scanned at."""
        if size in (None, self.size) and (content := self.kept.get(self.digest)) is not None:
            return np.load(io.BytesIO(content), allow_pickle=False)
        require_visible(self.path)
        pixels = decode(self.path, size or self.size)
        # Features of other pixels, filed under this digest, would be wrong in every later run.
        if file_digest(self.path) != self.digest:
            raise UserError(f"{self.path} changed while it was being read. Run the command again.")
        return pixels


@dataclass(frozen=True)
class Works:
    collection: "Collection"
    sources: list[Source]
    fingerprints: np.ndarray
    listed: "Collection"  # as it was read, with the images that then proved unreadable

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
        return np.array(self.collection.training, dtype=np.intp)

    def part(self, name: str) -> np.ndarray:
        return np.flatnonzero([part == name for part in self.collection.split or []])

    def labelled(self, task: str, rows: np.ndarray) -> np.ndarray:
        labels = self.collection.labels[task]
        return rows[np.array([labels[row] is not None for row in rows], dtype=bool)]

    def sample(self, rows: np.ndarray, count: int) -> np.ndarray:
        """At most `count` distinct pictures, chosen by digest, so renaming or reordering them changes nothing."""
        ordered = np.array(sorted(rows, key=self.digests.__getitem__), dtype=np.intp)
        return ordered[np.sort(np.unique(self.copies[ordered], return_index=True)[1])[:count]]

    def skipped(self) -> list[dict[str, str]]:
        return [{"file": skip.file, "reason": skip.reason} for skip in self.collection.skipped]


def kept_pixels(workspace: Workspace, size: int) -> Shelf:
    """The shelf of decoded pictures, for files that are the dearer to read."""
    return workspace.cache.shelf(f"pixels-{VERSION}-{size}")


def require_visible(path: Path) -> None:
    if not path.is_file():
        raise UserError(f"Cannot see {path}. It must stay in place, and a cluster's workers need it at that same path.")


def scan(workspace: Workspace, collection: "Collection", size: int) -> Works:
    """Read every image once, so that a bad file is found before any long job, and leave out those that fail."""
    prints, kept = workspace.cache.shelf(f"fingerprints-{VERSION}-{size}"), kept_pixels(workspace, size)
    reasons: dict[int, str] = {}
    sources: dict[int, Source] = {}
    digest_of = partial(identify, workspace.cache.shelf("digests"))
    here = replace(workspace.runner, scheduler=None)
    for row, digest in enumerate(here.spread(digest_of, collection.paths, "Listing files")):
        if isinstance(digest, OSError):
            reasons[row] = f"cannot be opened ({digest.strerror})"
        else:
            sources[row] = Source(collection.paths[row], digest, size, kept)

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
        collection,
    )


def identify(remembered: Shelf, path: Path, remember: bool = True) -> str | OSError:
    """A file's digest. That of a large one is remembered by its change time, which no program can set back."""
    try:
        status = path.stat()
        if status.st_size < _LARGE_FILE or os.name != "posix" or time.time() - status.st_ctime < _SETTLED_SECONDS:
            return file_digest(path)
        name = key_of(str(path), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if known := remembered.get(name):
            return bytes(known).decode()
        digest = file_digest(path)
    except OSError as error:
        return error
    if remember:
        remembered.put(name, digest.encode())
    return digest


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
