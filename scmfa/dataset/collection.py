"""A collection: image files with their labels, records and split, from any of the layouts that users have."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from scmfa.dataset.folders import modification_times, read_folders
from scmfa.dataset.headers import position
from scmfa.dataset.listing import Skipped, TableReading, image_names
from scmfa.dataset.painters import read_painters
from scmfa.dataset.painting91 import find_painting91, read_painting91
from scmfa.dataset.record import Record
from scmfa.dataset.references import URL
from scmfa.dataset.table import read_table
from scmfa.dataset.text import UNLABELLED, label_key, listed, printable, unify_labels
from scmfa.dataset.words import Words
from scmfa.errors import UserError

_LONGEST_LABEL = 80  # characters on average, past which a column is free text


@dataclass(frozen=True, repr=False)
class Collection:
    """Images and what is known about them. Every list but `skipped` and `times` has one entry for each image.

    Attributes
    ----------
    path : Path
        The folder or table, absolute.
    kind : str
        "painting91", "folders", "plain" or "table".
    paths : list of Path
        The image files.
    names : list of str
        The same as relative POSIX paths, unique and safe to print.
    labels : dict of str to list
        By lower-case column, None where unlabelled. A table's painter column is "artist", which is None for qualified
        and anonymous works. A folder per label gives the one column "label".
    split : list or None
        "train", "test" or None for each image, if the collection has a split.
    same_work : list or None
        Equal for views of one work, if the table has any.
    skipped : list of Skipped
        The files that are left out.
    options : dict
        The keywords with which `load` reads it again.
    times : list of int
        When its table or folders were last modified, as of reading them, and when it was last corrected.
    records : list of Record
        The catalogue entry of each image's work.
    reading : TableReading
        How its table was read. Empty for a folder.
    original : Collection or None
        The same without a workspace's `Corrections`, if any apply.
    dismissed : frozenset of tuple
        The findings that a curator has rejected, each as (file, kind, column, label).

    Examples
    --------
    >>> from scmfa import Collection
    >>> collection = Collection.load("paintings/paintings.csv")
    >>> collection.kind, collection.tasks, collection.records[0].years
    ('table', ['artist', 'style'], (1872, 1872))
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
    records: list[Record] = field(default_factory=list)
    reading: TableReading = field(default_factory=TableReading, compare=False)
    original: "Collection | None" = field(default=None, compare=False)
    dismissed: frozenset[tuple[str, str, str, str]] = frozenset()

    def __post_init__(self) -> None:
        if not self.records:
            painters = self.labels.get("artist") or [None] * len(self.names)
            pairs = zip(self.names, painters, strict=True)
            self.__dict__["records"] = [Record(name, name, None, painter, None, painter) for name, painter in pairs]

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        images: str | os.PathLike[str] | None = None,
        file_column: str | None = None,
        artist_column: str | None = None,
        title_column: str | None = None,
        date_column: str | None = None,
        encoding: str | None = None,
        unlabelled: Iterable[str] = UNLABELLED,
        words: Mapping[str, Sequence[str]] | None = None,
        exclude: Iterable[Path] = (),
    ) -> "Collection":
        """List a Painting-91 folder, a folder per label, a plain folder, or a CSV or xlsx table. No image is opened.

        Parameters
        ----------
        path : path
            The folder or table.
        images : path, optional
            The folder that a table's paths start from, by default its own.
        file_column, artist_column, title_column, date_column : str, optional
            The headers of those columns, where they are not found without.
        encoding : str, optional
            Of a text table, where the guess is wrong.
        unlabelled : iterable of str
            The labels that count as none.
        words : mapping of str to list of str, optional
            Additions to the lists of `words.toml`, such as ``{"qualifiers": ["krąg"]}``.
        exclude : iterable of Path
            Folders that are not searched, as workspaces never are.

        Returns
        -------
        collection : Collection
            With the files that could not be found in `skipped`.
        """
        source, unlabelled, exclude = _existing(path), tuple(unlabelled), tuple(exclude)
        times, lists = modification_times(source), Words(words)
        given = {"file": file_column, "artist": artist_column, "title": title_column, "date": date_column}
        described = {"images": images} | {f"{part}_column": name for part, name in given.items()}
        described["encoding"] = encoding
        if not source.is_dir():
            root = source.parent if images is None else _existing(images)
            if not root.is_dir():
                raise UserError(f"--images is {printable(str(root))}, which is a file. Give the folder of images.")
            kind, listing = "table", read_table(source, root, given, encoding, unlabelled, lists, exclude)
        elif used := [f"--{name.replace('_', '-')}" for name, value in described.items() if value]:
            raise UserError(
                f"Options such as {listed(used)} describe a table, but {printable(str(source))} is a folder. "
                "Give the table, or leave them out."
            )
        elif archive := find_painting91(source):
            kind, listing = "painting91", read_painting91(archive)
        else:
            listing = read_folders(source, unlabelled, exclude)
            kind = "folders" if listing.labels else "plain"
        folder = images and str(_existing(images))
        return cls(
            source,
            kind,
            listing.paths,
            [record.file for record in listing.records or ()] or image_names(listing.root, listing.paths),
            listing.labels,
            listing.split,
            listing.same_work,
            listing.skipped,
            described | {"images": folder, "unlabelled": unlabelled, "words": lists.added or None},
            times,
            listing.records or [],
            listing.reading or TableReading(),
        )

    @property
    def roles(self) -> dict[str, str]:
        """The header, as written, of each part that a column plays.

        The parts are file, artist, qualifier, title, date, medium, accession, split and same_work.
        """
        return self.reading.roles

    @property
    def key_column(self) -> str | None:
        """The header of the column that the records' keys are from. None for a folder."""
        return self.reading.key_column

    @property
    def tasks(self) -> list[str]:
        """The keys of `labels` that can be learned as classes.

        Titles, dates, numbers of works, qualifiers, lists of tags and free text are not, nor is a single label.
        """
        tasks = []
        for name, cells in self.labels.items():
            sizes = Counter(filter(None, cells))
            if name in self.reading.descriptive or not 1 < len(sizes) < sizes.total():
                continue
            if self.kind == "table" and name != "artist":
                alone = sum(size == 1 for size in sizes.values())
                unfit = sum(size for label, size in sizes.items() if "|" in label or URL.match(label))
                if 2 * alone > sizes.total() or 10 * unfit > sizes.total() or is_free_text(cells):
                    continue
            tasks.append(name)
        return tasks

    def key_of(self, part: str) -> str | None:
        """The key of `labels` for one of the `roles`, if a column plays it."""
        return next((key for key, header in self.reading.columns.items() if header == self.roles.get(part)), None)

    def column(self, name: str) -> str:
        """The key of `labels` that a user means.

        Parameters
        ----------
        name : str
            A key, a header as written, or a part such as "painter", "title" or "date", in any case.

        Returns
        -------
        str

        Raises
        ------
        UserError
            If there is no such column. The message lists those that there are.
        """
        keys, headers = list(self.labels), self.reading.columns
        for spellings in keys, [headers.get(key, key) for key in keys]:
            if (index := position(spellings, name)) is not None:
                return keys[index]
        part = {"painter": "artist", "year": "date", "accession number": "accession"}.get(label_key(name))
        for key in part, self.key_of(part or label_key(name)):
            if key in self.labels:
                return key
        choices = f"The columns are: {listed(keys, 60)}" if keys else "It has no labels"
        raise UserError(f"The collection has no column {name!r}. {choices}.")

    def find(self, text: str) -> list[int]:
        """The images of the work with this accession number or key.

        Parameters
        ----------
        text : str
            Case and spacing count only where they tell two works apart.

        Returns
        -------
        list of int
            Their positions, which are none if there is no such work.
        """
        found = self._by_key.get(label_key(text), [])
        return [i for i in found if text in (self.records[i].accession, self.records[i].key)] or list(found)

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        index = defaultdict(list)
        for i, record in enumerate(self.records):
            for key in {label_key(text) for text in (record.accession, record.key) if text}:
                index[key].append(i)
        return index

    def is_dismissed(self, file: str, kind: str, column: str = "", label: str = "") -> bool:
        """Whether a curator has rejected this finding. The arguments are those of `Corrections.dismiss`."""
        return (file, kind, column, label_key(label)) in self.dismissed

    @property
    def training(self) -> list[int]:
        """The positions of the images marked "train", or else of those not marked "test", or else of all."""
        parts = list(enumerate(self.split or []))
        marked, others = [i for i, part in parts if part == "train"], [i for i, part in parts if part != "test"]
        return marked or others or list(range(len(self)))

    def named(self, task: str) -> "Collection":
        """Say what a folder per label stands for.

        Parameters
        ----------
        task : str
            The key that the folders get in `labels`. As "artist", they are read as a table's painters are.

        Returns
        -------
        Collection
            This one, if it is not a folder per label.
        """
        if self.kind != "folders" or task in self.labels:
            return self
        (labels,), original = self.labels.values(), None if self.original is None else self.original.named(task)
        cells = [record.attribution or label for record, label in zip(self.records, labels, strict=True)]
        if task != "artist":
            return replace(self, labels={task: cells}, records=[], original=original)
        unlabelled, words = self.options.get("unlabelled", UNLABELLED), Words(self.options.get("words"))
        credits = read_painters([cell or "" for cell in cells], unlabelled, words)
        records = [
            replace(record, attribution=cell, **credits[cell or ""]._asdict())
            for record, cell in zip(self.records, cells, strict=True)
        ]
        painters = [None if record.doubt else record.painter for record in records]
        return replace(self, labels={task: painters}, records=records, original=original)

    def without_labels(self, unlabelled: Iterable[str]) -> "Collection":
        """With the labels in `unlabelled` counted as none. Titles stay."""
        words, title = tuple(unlabelled), self.key_of("title")
        labels = {
            name: cells if name == title else unify_labels([cell or "" for cell in cells], words)
            for name, cells in self.labels.items()
        }
        records = list(self.records)
        for i, label in enumerate(labels.get("artist", ())):
            if label is None and self.labels["artist"][i]:
                records[i] = replace(records[i], painter=None, doubt="anonymous")
        original = None if self.original is None else self.original.without_labels(words)
        options = self.options | {"unlabelled": words}
        return replace(self, labels=labels, records=records, options=options, original=original)

    def subset(self, indices: Iterable[int]) -> "Collection":
        """The images at these positions, in this order, each with its own labels and record.

        Parameters
        ----------
        indices : iterable of int
            Positions in this collection.

        Returns
        -------
        collection : Collection
            With the same `skipped`.
        """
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
            records=pick(self.records),
            skipped=list(self.skipped),
            original=None if self.original is None else self.original.subset(chosen),
        )

    def __len__(self) -> int:
        return len(self.paths)

    def __repr__(self) -> str:
        return f"<Collection {str(self.path)!r}: {self.kind}, {len(self)} images, labels {list(self.labels)}>"


def is_free_text(cells: Iterable[str | None]) -> bool:
    distinct = set(filter(None, cells))
    return sum(map(len, distinct)) > _LONGEST_LABEL * len(distinct)


def _existing(path: str | os.PathLike[str]) -> Path:
    # Links stay unresolved, so a linked table finds the images beside the link.
    absolute = Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111 (Path raises on "~$a.xlsx")
    try:
        absolute.stat()
    except OSError as error:
        cause = "does not exist" if isinstance(error, FileNotFoundError) else f"cannot be read ({error.strerror})"
        raise UserError(f"{printable(str(absolute))} {cause}. Check the path.") from error
    return absolute
