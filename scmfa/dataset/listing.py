"""What the reader of each layout hands to `Collection`, and the names that its images get."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from scmfa.dataset.record import Record
from scmfa.dataset.text import printable


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file that is left out, and why. What differs from file to file comes last in `reason`, in brackets."""

    file: str
    reason: str


@dataclass(frozen=True)
class TableReading:
    """How a table was read.

    Attributes
    ----------
    roles : dict of str to str
        For each part that a column plays, its header as written.
    columns : dict of str to str
        For each key of the labels, its header as written.
    key_column : str or None
        The header of the column that identifies works.
    descriptive : list of str
        The keys of the labels that hold titles, dates or notes, by their headers.
    encoding : str or None
        Of a text table.
    matching : str or None
        How cells were matched to images.
    unlisted : list of str
        The images in the folder that no row names.
    spare_copies : list of str
        Masters and other copies that were passed over for another file of the same picture.
    warnings : list of str
        What was logged while reading.
    """

    roles: dict[str, str] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)
    key_column: str | None = None
    descriptive: list[str] = field(default_factory=list)
    encoding: str | None = None
    matching: str | None = None
    unlisted: list[str] = field(default_factory=list)
    spare_copies: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class Listing(NamedTuple):
    """Images, with one entry each in every list but `skipped`. Their names are relative to `root`."""

    root: Path
    paths: list[Path]
    labels: dict[str, list[str | None]]
    split: list[str | None] | None
    skipped: list[Skipped]
    same_work: list[str | None] | None = None
    records: list[Record] | None = None
    reading: TableReading | None = None


def image_names(folder: Path, paths: list[Path]) -> list[str]:
    """Paths from the root or, if a table reaches outside it, from the deepest folder that holds every image.

    Names go into files that are shared. A path from as high as `/` or `/home` would describe the user's machine, so
    there an outside image has its file name, with its own folder if another image has that name too.
    """
    prefix = os.path.join(folder, "")  # noqa: PTH118
    if all(str(path).startswith(prefix) for path in paths):
        return _unique(str(path)[len(prefix) :].replace(os.sep, "/") for path in paths)
    root = folder.parts
    levels = zip(*(path.parent.parts for path in paths), strict=False)
    shared = tuple(level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels))
    namesakes = Counter(path.name for path in paths)

    def parts(path: Path) -> tuple[str, ...]:
        if len(shared) > 2:
            return path.parts[len(shared) :]
        if path.parts[: len(root)] == root:
            return path.parts[len(root) :]
        return path.parts[1:][-min(namesakes[path.name], 2) :]

    return _unique("/".join(parts(path)) for path in paths)


def _unique(paths: Iterable[str]) -> list[str]:
    plain = list(map(printable, paths))
    if len(set(plain)) == len(plain):
        return plain
    names, uses = [], Counter[str]()
    for name in plain:
        uses[name] += 1  # a cut path, or an escaped byte, can read the same as another file's name
        names.append(name if uses[name] == 1 else f"{name} ({uses[name]})")
    return names
