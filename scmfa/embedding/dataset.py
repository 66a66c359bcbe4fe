"""A collection's readable images, each known by the digest of its file and the perceptual hash of its picture."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

import numpy as np

from scmfa.canvas.crop import Corners
from scmfa.canvas.finder import FINDER_VERSION
from scmfa.canvas.reader import Painting
from scmfa.dataset.collection import Collection
from scmfa.dataset.copies import HASH_SIZE, copy_groups, perceptual_hash
from scmfa.dataset.decode import UnreadableImage
from scmfa.dataset.digests import file_digest
from scmfa.dataset.listing import Skipped
from scmfa.dataset.splits import merge_groups
from scmfa.embedding.embedders import VERSION
from scmfa.embedding.same_work import same_work_groups
from scmfa.errors import UserError
from scmfa.features.profile import profile
from scmfa.retrieval.keypoints import KEPT, KEYPOINT, KEYPOINTS_VERSION, kept_keypoints
from scmfa.storage import files
from scmfa.storage.cache import Namespace
from scmfa.storage.database import Identity, identify
from scmfa.storage.provenance import Provenance, origin
from scmfa.storage.workspace import Workspace

_STILL_REPRESENTATIVE = 0.9  # of the training works, that a sample must have been drawn from
_HASHES_AT_ONCE = 500  # that are saved together, so that an interrupted scan resumes
_MARKS = np.dtype([("hash", np.uint8, HASH_SIZE), ("keypoints", KEYPOINT, KEPT)])  # that a scan keeps of each image


@dataclass(frozen=True)
class Source:
    """Where one image's pixels come from. It is all that a worker on another machine is told."""

    path: Path
    digest: str
    size: int
    kept: Namespace
    corners: Corners | None = None  # of the painting, where it is not the whole image

    @property
    def key(self) -> str:
        """The name in the cache of whatever is computed from its pixels."""
        return _key(self.digest, self.corners)

    def pixels(self, size: int | None = None) -> np.ndarray:
        """The painting, uint8 (h, w, 3), with a long side of `size`: by default that of the collection's scan."""
        if size in (None, self.size) and (content := self.kept.get(self.key)) is not None:
            return np.frombuffer(content[4:], np.uint8).reshape(int.from_bytes(content[:4]), -1, 3).copy()
        return self.read(Painting(self.path, self.corners or "none"), size or self.size)

    def read(self, painting: Painting, size: int) -> np.ndarray:
        require_visible(self.path)
        pixels = painting.pixels(size)
        # Features of other pixels, filed under this digest, would be wrong in every later run.
        if file_digest(self.path) != self.digest:
            raise UserError(f"{self.path} changed while it was being read. Run the command again.")
        return pixels


@dataclass(frozen=True)
class Dataset:
    """A collection as a workspace has read it."""

    workspace: Workspace
    collection: Collection
    sources: list[Source]
    hashes: np.ndarray
    keypoints: np.ndarray
    listed: Collection  # as it was read, with the images that then proved unreadable
    crop: str = "none"

    def __len__(self) -> int:
        return len(self.sources)

    @cached_property
    def digests(self) -> list[str]:
        return [source.digest for source in self.sources]

    @cached_property
    def keys(self) -> list[str]:
        """As `digests`, but a cropped image has one of its own."""
        return [source.key for source in self.sources]

    @cached_property
    def copies(self) -> np.ndarray:
        """(n,) numbers that are equal for files that show the same picture."""
        return merge_groups(copy_groups(self.hashes), self.digests)

    @cached_property
    def views(self) -> np.ndarray:
        """(n,) numbers that are equal for copies, and for the views of one work that the table names."""
        return merge_groups(self.copies, self.collection.same_work)

    @cached_property
    def recognised(self) -> np.ndarray:
        """(n,) numbers that are equal for copies, and for photographs, crops and mirror images of one work.

        `views` are not compared with each other, so they may differ here.
        """
        pixels, size = lambda row: self.sources[row].pixels(), self.sources[0].size
        return same_work_groups(self.workspace, self.keys, self.keypoints, self.copies, self.views, pixels, size)

    @cached_property
    def groups(self) -> np.ndarray:
        """(n,) numbers that are equal for copies and for views of one work, which no fold may part."""
        return merge_groups(self.recognised, self.collection.same_work)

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

    def training_sample(self, count: int) -> np.ndarray:
        """A `sample` of the training part to fit encoders on. A few more works leave it, and the vectors, alone."""
        namespace, rows = self.workspace.cache.namespace("samples"), self.training
        if (kept := namespace.get_arrays(str(count))) and kept["works"] >= _STILL_REPRESENTATIVE * len(rows):
            places = files.places_in(
                files.digest_array(np.array(self.digests, "S32")[rows]), kept["digests"].view("S32")
            )
            if (places >= 0).all():
                return rows[places]
        digests = np.array(self.digests, "S32")[sample := self.sample(rows, count)]
        namespace.put(str(count), files.pack({"digests": files.digest_array(digests), "works": np.array(len(rows))}))
        return sample

    def cached(
        self, name: str, rows: np.ndarray, compute: Callable[[np.ndarray], np.ndarray], key: str = ""
    ) -> np.ndarray:
        """`compute(rows)`, a short vector for each image, of which the cache keeps those of this dataset.

        What it kept under another `key` is out of date.
        """
        namespace, digests = self.workspace.cache.namespace(name), np.array(self.keys, "S32")
        kept = namespace.get_arrays("rows")
        kept = kept if kept and files.from_text_array(kept["key"]) == key else None
        places = files.places_in(kept["digests"], digests) if kept else np.full(len(self), -1)
        new, values = rows[places[rows] < 0], [kept["values"]] if kept else []
        if len(new):
            places[new] = sum(map(len, values)) + np.arange(len(new))
            values.append(compute(new))
        table, known = np.concatenate(values), places >= 0
        if len(new):
            arrays = {"digests": files.digest_array(digests[known]), "values": table[places[known]]}
            namespace.put("rows", files.pack(arrays | {"key": files.text_array(key)}))
        return table[places[rows]]

    def profiles(self, rows: np.ndarray, read: Callable[[Source], np.ndarray] = Source.pixels) -> np.ndarray:
        """(len(rows), 52): the images' profiles of colour and roughness."""

        def compute(rows: np.ndarray) -> np.ndarray:
            sources, runner = [self.sources[row] for row in rows], self.workspace.runner.local
            return np.stack(list(runner.spread(lambda source: profile(read(source)), sources, "Profiling")))

        return self.cached(f"profiles-{VERSION}-{self.sources[0].size}", rows, compute)

    def provenance(self) -> Provenance:
        """Every work's picture and name, and all that the collection says of it."""
        records = [record.summary() for record in self.collection.records]
        said: list[object] = [self.collection.labels, self.collection.split, self.collection.same_work]
        said += sorted(self.collection.dismissed)
        return {"dataset": files.key_of(VERSION, self.keys, self.collection.names, said, records)}

    def cells_key(self, rows: Iterable[int], columns: Sequence[Sequence[str | None] | None]) -> str:
        """A hash of these rows' filled cells, in which a work is known by its digest."""
        cells = ((self.digests[row], n, column[row]) for row in rows for n, column in enumerate(columns) if column)
        return files.key_of(sorted(cell for cell in cells if cell[2]))

    def skipped(self) -> list[dict[str, str]]:
        return [{"file": skip.file, "reason": skip.reason} for skip in self.collection.skipped]


def kept_pixels(workspace: Workspace, size: int) -> Namespace:
    """The decoded pictures of files that are slow to decode: each a height in four bytes, and then the pixels."""
    return workspace.cache.namespace(f"pixels-raw-{VERSION}-{size}")


def require_visible(path: Path) -> None:
    if not path.is_file():
        raise UserError(f"Cannot see {path}. It must stay in place, and a cluster's workers need it at that same path.")


def scan(
    workspace: Workspace, collection: Collection, size: int, crop: str = "auto", keypoints: bool = True
) -> Dataset:
    """Read every new image once, so that a bad file is found before any long job, and leave out those that fail.

    With a `crop` of "auto", each image is the painting that is found in it. Without `keypoints`, copies of a picture
    are recognised, but other photographs of a work are not.
    """
    collection, database, kept = workspace.corrected(collection), workspace.database, kept_pixels(workspace, size)
    recipe = f"{VERSION}-{KEYPOINTS_VERSION if keypoints else 0}-{size}"
    recipe += f"-canvas-{FINDER_VERSION}" if crop == "auto" else ""
    known, reasons, sources, identities = database.identities(), {}, {}, {}

    def identified(path: Path) -> Identity | OSError:
        try:
            return identify(path, known.get(os.fsencode(path)))
        except OSError as error:
            return error

    listing = workspace.runner.local.spread(identified, collection.paths, "Listing files")
    for row, (path, identity) in enumerate(zip(collection.paths, listing, strict=True)):
        if isinstance(identity, OSError):
            reasons[row] = f"cannot be opened ({identity.strerror})"
        else:
            sources[row], identities[os.fsencode(path)] = Source(path, identity.digest, size, kept), identity
    hashes = database.perceptual_hashes(recipe)  # each is followed by the corners of its painting, if it has any
    gone = database.record_files(origin(collection.path), identities)
    workspace.cache.forget(gone | {_key(digest, _corners(hashes[digest])) for digest in gone & hashes.keys()})

    new = [row for row, source in sources.items() if source.digest not in hashes]
    inspect, unread = partial(_inspect, crop, keypoints), [sources[row] for row in new]
    results = zip(new, workspace.runner.spread(inspect, unread, "Reading images"), strict=True)
    for _ in range(0, len(new) + 1, _HASHES_AT_ONCE):
        found = {}
        for row, result in islice(results, _HASHES_AT_ONCE):
            if isinstance(result, str):
                reasons[row] = result
            else:
                digest, (marks, pixels) = sources[row].digest, result
                found[digest] = marks
                if pixels:
                    kept.put(_key(digest, _corners(marks)), pixels)
        database.record_hashes(recipe, found)
        hashes |= found

    good = [row for row in sources if row not in reasons]
    skipped = [*collection.skipped, *(Skipped(collection.names[row], reasons[row]) for row in sorted(reasons))]
    if not good:
        example = f" ({skipped[0].file}: {skipped[0].reason})" if skipped else ""
        raise UserError(f"No image in {collection.path} can be read{example}. Check the files.")
    stacked = np.frombuffer(bytearray().join(hashes[sources[row].digest][: _MARKS.itemsize] for row in good), _MARKS)
    readable = replace(collection.subset(good), skipped=skipped)
    for row in good:
        if corners := _corners(hashes[sources[row].digest]):
            sources[row] = replace(sources[row], corners=corners)
    chosen = [sources[row] for row in good]
    return Dataset(workspace, readable, chosen, stacked["hash"].copy(), stacked["keypoints"], collection, crop)


def _corners(marks: bytes) -> Corners | None:
    return np.frombuffer(marks[_MARKS.itemsize :], "<f8").reshape(-1, 2).tolist() or None


def _key(digest: str, corners: Corners | None) -> str:
    return digest[:8] + files.key_of(digest, corners) if corners else digest


def _inspect(crop: str, keypoints: bool, source: Source) -> tuple[bytes, bytes] | str:
    """An image's `_MARKS` and corners and, if it is slow to read, its pixels. Or else why it is unreadable."""
    painting = Painting(source.path, crop)
    try:
        pixels = source.read(painting, source.size)
    except UnreadableImage as error:
        return error.reason
    is_slow = painting.corners or source.path.stat().st_size > pixels.nbytes
    stored = len(pixels).to_bytes(4) + pixels.tobytes() if is_slow else b""
    points = kept_keypoints(pixels) if keypoints else np.zeros(KEPT, KEYPOINT)
    marks = perceptual_hash(pixels), points, np.array(painting.corners or [], "<f8")
    return b"".join(each.tobytes() for each in marks), stored
