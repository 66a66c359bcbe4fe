"""A collection: image files with their labels and split, from any of the layouts that users have."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from scmfa.dataset.folders import modification_times, read_folders
from scmfa.dataset.listing import Listing, Skipped
from scmfa.dataset.painting91 import find_painting91, read_painting91
from scmfa.dataset.table import read_table
from scmfa.dataset.text import UNLABELLED, printable, unify_labels
from scmfa.errors import UserError


@dataclass(frozen=True, repr=False)
class Collection:
    """Images and what is known about them. Every list but `skipped` has one entry for each image.

    Attributes:
        path: the folder or table, absolute.
        kind: "painting91", "folders", "plain" or "table".
        paths: the image files.
        names: the same as relative POSIX paths, unique and safe to print.
        labels: by lower-case column, None where unlabelled. A table's painter column is "artist", and a folder per
            label gives the one column "label".
        split: "train", "test" or None for each image, if the collection has a split.
        same_work: equal for views of one work, if the table has that column.
        skipped: the files that are left out.
        options: the keywords with which `load` reads it again.
        times: when its table or folders were last modified, as of reading them.
    """

    path: Path
    kind: str
    paths: list[Path]
    names: list[str]
    labels: dict[str, list[str | None]]
    split: list[str | None] | None = None
    same_work: list[str | None] | None = None
    skipped: list[Skipped] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    times: list[int] = field(default_factory=list, compare=False)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        images: str | os.PathLike[str] | None = None,
        file_column: str | None = None,
        artist_column: str | None = None,
        unlabelled: Iterable[str] = UNLABELLED,
        exclude: Iterable[Path] = (),
    ) -> "Collection":
        """List a Painting-91 folder, a folder per label, a plain folder, or a CSV or xlsx table. No image is opened.

        `images` is the folder that a table's paths start from, by default its own. `file_column` and `artist_column`
        name a table's columns where their headers are unusual. Labels in `unlabelled` count as none. Folders in
        `exclude`, and workspaces, are not searched.
        """
        source, unlabelled, exclude = _existing(path), tuple(unlabelled), tuple(exclude)
        times = modification_times(source)
        if not source.is_dir():
            root = source.parent if images is None else _existing(images)
            if not root.is_dir():
                raise UserError(f"--images is {printable(str(root))}, which is a file. Give the folder of images.")
            kind, listing = "table", read_table(source, root, file_column, artist_column, unlabelled, exclude)
        elif images or file_column or artist_column:
            raise UserError(
                f"--images, --file-column and --artist-column describe a table, but {printable(str(source))} is a "
                "folder. Give the table, or leave them out."
            )
        elif archive := find_painting91(source):
            kind, listing = "painting91", read_painting91(archive)
        else:
            listing = read_folders(source, unlabelled, exclude)
            kind = "folders" if listing.labels else "plain"
        folder = images and str(_existing(images))
        options = {
            "images": folder,
            "file_column": file_column,
            "artist_column": artist_column,
            "unlabelled": unlabelled,
        }
        names = _names(listing)
        return cls(
            source,
            kind,
            listing.paths,
            names,
            listing.labels,
            listing.split,
            listing.same_work,
            listing.skipped,
            options,
            times,
        )

    @property
    def training(self) -> list[int]:
        """The positions of the images marked "train", or else of those not marked "test", or else of all."""
        parts = list(enumerate(self.split or []))
        marked, others = [i for i, part in parts if part == "train"], [i for i, part in parts if part != "test"]
        return marked or others or list(range(len(self)))

    def without_labels(self, unlabelled: Iterable[str]) -> "Collection":
        """With the labels in `unlabelled` counted as none."""
        words = tuple(unlabelled)
        labels = {name: unify_labels([cell or "" for cell in cells], words) for name, cells in self.labels.items()}
        return replace(self, labels=labels, options=self.options | {"unlabelled": words})

    def subset(self, indices: Iterable[int]) -> "Collection":
        """The images at these positions, in this order, each with its own labels."""
        chosen = list(indices)

        def pick(values: list[Any] | None) -> Any:
            return None if values is None else [values[i] for i in chosen]

        return replace(
            self,
            paths=pick(self.paths),
            names=pick(self.names),
            labels={column: pick(values) for column, values in self.labels.items()},
            split=pick(self.split),
            same_work=pick(self.same_work),
            skipped=list(self.skipped),
        )

    def __len__(self) -> int:
        return len(self.paths)

    def __repr__(self) -> str:
        return f"<Collection {str(self.path)!r}: {self.kind}, {len(self)} images, labels {list(self.labels)}>"


def _existing(path: str | os.PathLike[str]) -> Path:
    # Links stay unresolved, so a linked table finds the images beside the link.
    absolute = Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111 (Path raises on "~$a.xlsx")
    try:
        absolute.stat()
    except OSError as error:
        cause = "does not exist" if isinstance(error, FileNotFoundError) else f"cannot be read ({error.strerror})"
        raise UserError(f"{printable(str(absolute))} {cause}. Check the path.") from error
    return absolute


def _names(listing: Listing) -> list[str]:
    """Paths from the root or, if a table reaches outside it, from the deepest folder that holds every image.

    Names go into files that are shared. A path from as high as `/` or `/home` would describe the user's machine, so
    there an outside image has its file name, with its own folder if another image has that name too.
    """
    root = shared = listing.root.parts
    if any(path.parts[: len(root)] != root for path in listing.paths):
        levels = zip(*(path.parent.parts for path in listing.paths), strict=False)
        shared = tuple(level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels))
    namesakes = Counter(path.name for path in listing.paths)

    def parts(path: Path) -> tuple[str, ...]:
        if len(shared) > 2:
            return path.parts[len(shared) :]
        if path.parts[: len(root)] == root:
            return path.parts[len(root) :]
        return path.parts[1:][-min(namesakes[path.name], 2) :]

    names, uses = [], Counter[str]()
    for path in listing.paths:
        name = printable("/".join(parts(path)))
        uses[name] += 1  # a cut path, or an escaped byte, can read the same as another file's name
        names.append(name if uses[name] == 1 else f"{name} ({uses[name]})")
    return names
