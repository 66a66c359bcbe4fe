"""How a collection was read, for its curator to confirm before any long job."""

from collections import Counter, defaultdict
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import Any

from scmfa.dataset.collection import Collection
from scmfa.dataset.painters import similar_names
from scmfa.dataset.text import listed, printable
from scmfa.dataset.words import Words

FEW_WORKS = 5
_MOST_LINES = 100
_PART_NAMES = {"file": "image", "artist": "painter", "accession": "accession number", "same_work": "views of one work"}
_DOUBTS = {
    "qualified": "the attribution is qualified",
    "anonymous": "the painter is unknown",
    "several painters": "several painters are named",
    "rows disagree": "its rows disagree",
    "empty": "none is given",
}


@dataclass(frozen=True)
class Check:
    """What `check` finds. Counts are of works, so the views of one work count once.

    Attributes
    ----------
    path, kind : str
        As in `Collection`.
    images, works : int
    roles : dict of str to str
        The header of each part.
    key_column, encoding, matching : str or None
        The column that identifies works, a text table's encoding, and how cells were matched to images.
    column : str or None
        The key of the labels that the next four are about: the painters, or else the folders.
    painters : dict of str to int
        The works of each, most first.
    merged : dict of str to list of str
        The other spellings of each painter who has any.
    unlabelled : dict of str to dict of str to int
        By cause, each attribution as written with its works. The causes are `Record.doubt`'s, and "empty".
    similar : list of list of str
        Pairs of names that may be one painter, and were kept apart.
    dated : int
        The works with a span of years.
    unread_dates : list of str
        The dates that give no year.
    skipped : dict of str to dict
        By cause, the "count" of files and a few "examples".
    unlisted, spare_copies : list of str
        The images that no row names, and those passed over for another file of the same picture.
    tasks : dict of str to dict
        For each column that can be learned, its "labels" and "works" for training, and the labels with "few" works.
    warnings : list of str
        Those that reading the table logged.
    advice : list of str
        On a layout of folders that looks mistaken.
    """

    path: str
    kind: str
    images: int
    works: int
    roles: dict[str, str]
    key_column: str | None
    encoding: str | None
    matching: str | None
    column: str | None
    painters: dict[str, int]
    merged: dict[str, list[str]]
    unlabelled: dict[str, dict[str, int]]
    similar: list[list[str]]
    dated: int
    unread_dates: list[str]
    skipped: dict[str, dict[str, Any]]
    unlisted: list[str]
    spare_copies: list[str]
    tasks: dict[str, dict[str, Any]]
    warnings: list[str]
    advice: list[str]

    @property
    def enough(self) -> bool:
        """Whether some column has two labels with two works each."""
        return bool(self.tasks)

    def summary(self) -> dict[str, Any]:
        """The attributes and `enough`, as plain values for JSON."""
        return asdict(self) | {"enough": self.enough}

    def lines(self) -> list[str]:
        """The whole account, in plain sentences. Details are indented by two spaces."""
        lines = [f"{self.path} has {self._size()}."]
        if self.roles:
            lines.append("The columns play these parts:")
            lines += [f"  {_PART_NAMES.get(part, part)}: {printable(header)}" for part, header in self.roles.items()]
            lines.append(f"Images are matched {self.matching}, and works are identified by {self.key_column!r}.")
            absent = [part for part in ("artist", "title", "date") if part not in self.roles]
            lines += [f"No column gives the {_PART_NAMES.get(p, p)}. If one does, give --{p}-column." for p in absent]
        lines += self.warnings
        if self.painters:
            lines.append(f"The works of {_count(len(self.painters), self._noun)}:")
            lines += _details([f"{name}: {works:,}" for name, works in self.painters.items()])
        if self.merged:
            lines.append(f"These spellings are read as one {self._noun}:")
            lines += _details([f"{name}: {listed(map(repr, others))}" for name, others in self.merged.items()])
        for cause, cells in self.unlabelled.items():
            lines.append(f"No {self._noun} is learned from {_count(sum(cells.values()), 'work')}: {_DOUBTS[cause]}.")
            lines += _details([f"{cell}: {works:,}" for cell, works in cells.items() if cell], 20)
        if self.similar:
            lines.append(f"These names may be one {self._noun}, but are kept apart. If they are, spell them alike:")
            lines += _details([f"{first!r} and {second!r}" for first, second in self.similar])
        if "date" in self.roles:
            unread = f" No year is read from {listed(map(repr, self.unread_dates))}." * bool(self.unread_dates)
            lines.append(f"Years are known for {self.dated:,} of {_count(self.works, 'work')}.{unread}")
        if self.spare_copies:
            copies = _count(len(self.spare_copies), "file")
            lines.append(f"Passed over as masters or reduced copies: {copies} ({listed(self.spare_copies, 3)}).")
        return lines + self._left_out() + self.advice + self._verdict()

    def short_lines(self) -> list[str]:
        """The few sentences to print before training. They leave out the warnings, which reading has logged."""
        source = f" in the column {self.roles['artist']!r}" if "artist" in self.roles else ""
        names = f", with {_count(len(self.painters), self._noun)}{source}: {listed(self.painters)}"
        lines = [f"Read {self._size()}{names * bool(self.painters)}."]
        if self.merged:
            lines.append(f"Different spellings were merged for {_count(len(self.merged), self._noun)}.")
        if self.unlabelled:
            counts = {cause: sum(cells.values()) for cause, cells in self.unlabelled.items()}
            causes = "; ".join(f"{works:,} because {_DOUBTS[cause]}" for cause, works in counts.items())
            lines.append(f"No {self._noun} is learned from {_count(sum(counts.values()), 'work')}: {causes}.")
        if self.similar:
            pairs = listed([f"{first!r} and {second!r}" for first, second in self.similar], 2)
            lines.append(f"Names that may be one {self._noun} are kept apart: {pairs}.")
        lines += self._left_out() + self.advice + ([] if self.enough else self._verdict())
        return lines + ["For details, run: scmfa check"] * (len(lines) > 1)

    @property
    def _noun(self) -> str:
        return "painter" if self.column == "artist" else "label"

    def _size(self) -> str:
        return _count(self.works, "work") + f" in {self.images:,} images" * (self.images != self.works)

    def _left_out(self) -> list[str]:
        lines = [
            f"{group['count']:,} skipped: {cause}. The first is {group['examples'][0]}."
            for cause, group in self.skipped.items()
        ]
        if self.unlisted:
            total = len(self.unlisted) + self.images + len(self.spare_copies)
            verb = "has" if len(self.unlisted) == 1 else "have"
            lines.append(
                f"{len(self.unlisted):,} of the folder's {total:,} images {verb} no row: {listed(self.unlisted, 3)}."
            )
        return lines

    def _verdict(self) -> list[str]:
        if not self.enough:
            return ["There is too little to learn from: that takes two labels with two works each. Search needs none."]
        lines = []
        for name, task in self.tasks.items():
            line = (
                f"There is enough to learn {name}: {_count(task['works'], 'work')}, {_count(task['labels'], 'label')}."
            )
            few = f" Expect mistakes for those with fewer than {FEW_WORKS} works: {listed(task['few'])}."
            lines.append(line + few * bool(task["few"]))
        return lines


def check(collection: Collection) -> Check:
    """Give an account of how a collection was read. No image is opened.

    Parameters
    ----------
    collection : Collection
        From `Collection.load`.

    Returns
    -------
    account : Check
        Its `lines()` are what `scmfa check` prints, and its `summary()` the same for JSON.

    Examples
    --------
    >>> from scmfa import Collection, check
    >>> account = check(Collection.load("paintings/paintings.csv"))
    >>> account.enough, account.roles["date"]
    (True, 'year')
    """
    works = _one_view_each(collection, list(range(len(collection))))
    records, reading = collection.records, collection.reading
    is_folders = collection.kind == "folders"
    column = "artist" if "artist" in collection.labels else next(iter(collection.labels)) if is_folders else None
    labels = collection.labels[column] if column else []
    painters = Counter(label for i in works if labels and (label := labels[i]))
    merged, unlabelled = defaultdict(set), defaultdict[str, Counter[str]](Counter)
    for i in works if column else ():
        label, written = labels[i], records[i].attribution
        if label is None:
            unlabelled[records[i].doubt or "empty"][written or ""] += 1
        elif written and written != label:
            merged[label].add(written)
    skipped: dict[str, dict[str, Any]] = {}
    for item in collection.skipped:
        cause, bracket, details = item.reason.partition(" (")
        group = skipped.setdefault(cause, {"count": 0, "examples": []})
        group["count"] += 1
        if len(group["examples"]) < 5:
            group["examples"].append(item.file + bracket + details)
    return Check(
        path=printable(str(collection.path)),
        kind=collection.kind,
        images=len(collection),
        works=len(works),
        roles=dict(collection.roles),
        key_column=collection.key_column,
        encoding=reading.encoding,
        matching=reading.matching,
        column=column,
        painters=dict(painters.most_common()),
        merged={name: sorted(others) for name, others in sorted(merged.items())},
        unlabelled={cause: dict(cells.most_common()) for cause, cells in unlabelled.items()},
        similar=list(map(list, similar_names(painters, Words(collection.options.get("words"))))),
        dated=sum(records[i].years is not None for i in works),
        unread_dates=sorted({record.date for record in records if record.date and not record.years}),
        skipped=skipped,
        unlisted=list(reading.unlisted),
        spare_copies=list(reading.spare_copies),
        tasks=_learnable(collection),
        warnings=list(reading.warnings),
        advice=_repeated_folders(collection, labels) if is_folders else [],
    )


def _one_view_each(collection: Collection, positions: list[int]) -> list[int]:
    first: dict[str | int, int] = {}
    for i in positions:
        first.setdefault((collection.same_work and collection.same_work[i]) or i, i)
    return list(first.values())


def _learnable(collection: Collection) -> dict[str, dict[str, Any]]:
    training, tasks = _one_view_each(collection, collection.training), {}
    for name in collection.tasks:
        sizes = Counter(filter(None, (collection.labels[name][i] for i in training)))
        if sum(size > 1 for size in sizes.values()) > 1:
            few = sorted(label for label, size in sizes.items() if size < FEW_WORKS)
            tasks[name] = {"labels": len(sizes), "works": sizes.total(), "few": few}
    return tasks


def _repeated_folders(collection: Collection, labels: list[str | None]) -> list[str]:
    """Notice a download whose top folders are versions of one set, such as `images` and `resized`."""
    files, folders = defaultdict(set), defaultdict(set)
    for label, name in zip(labels, collection.names, strict=True):
        folder, _, file = name.rpartition("/")
        files[label].add(file)
        folders[label].add(folder)
    named = sorted(filter(None, files))
    for pair in combinations(named if len(named) < 10 else (), 2):
        shared = [file for file in files[pair[0]] & files[pair[1]] if not file[0].isdigit()]
        divided = [label for label in pair if len(folders[label]) > 1 + (collection.split is not None)]
        if divided and 2 * len(shared) > max(len(files[label]) for label in pair):
            return [
                f"The labels {pair[0]!r} and {pair[1]!r} hold files of the same names, so they may be the same "
                f"pictures. If the labels are the folders inside {divided[0]!r}, give that folder."
            ]
    return []


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _details(items: list[str], most: int = _MOST_LINES) -> list[str]:
    return [f"  {item}" for item in items[:most]] + [f"  and {len(items) - most:,} more"] * (len(items) > most)
