"""From the rows of each image to its labels and its record."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import Any

from scmfa.dataset.attributions import qualifier_in
from scmfa.dataset.dates import Span, parse_date
from scmfa.dataset.headers import Headers, bare_header, header_words, required_position
from scmfa.dataset.painters import Credit, read_painters
from scmfa.dataset.record import Record
from scmfa.dataset.references import URL, parse_reference
from scmfa.dataset.rows import Row
from scmfa.dataset.text import label_key, printable, tidy, unify_labels
from scmfa.dataset.words import words_of

_MOST_CONFLICTS = 20


class Catalogue:
    """The rows that have images, with the part that each column plays.

    Parameters
    ----------
    header : list of str
    located : dict of str to list of rows
        The rows of each image, as wide as the header.
    files : list of int
        The columns that name the images.
    given : mapping of str to str or None
        The headers that the user gave for "artist", "title" and "date".
    unlabelled : sequence of str
    headers : Headers
    warnings : list of str
        Is added to.
    """

    def __init__(
        self,
        header: list[str],
        located: dict[str, list[Row]],
        files: list[int],
        given: Mapping[str, str | None],
        unlabelled: Sequence[str],
        headers: Headers,
        warnings: list[str],
    ) -> None:
        self._header, self._located, self._headers, self._warnings = header, located, headers, warnings
        self._rows = [cells for rows in located.values() for _, cells in rows]
        self._words, self._unlabelled = headers.words, unlabelled
        self._empty = [] if "*" in self._words["as_written"] else self._words["empty"]
        self._blank = {"", *map(label_key, [*unlabelled, *self._empty])}
        self._conflicts = 0
        self.parts = self._find_parts(files, given)
        self.columns = self._name_columns(files)
        self._credits, self._attributions = self._read_painters()

    def _cells(self, index: int | None) -> list[str]:
        return [""] * len(self._rows) if index is None else [cells[index] for cells in self._rows]

    def _find_parts(self, files: list[int], given: Mapping[str, str | None]) -> dict[str, int]:
        header, headers = self._header, self._headers
        parts = {"file": files[0]}
        parts |= {part: required_position(header, name, part) for part, name in given.items() if name}
        for part in "artist", "surname", "forename", "title", "date", "earliest", "latest", "medium", "accession":
            candidates = headers.playing(header, part)
            if part == "artist":
                candidates = [index for index in candidates if not headers.rank(header[index], "forename")]
            if part in ("artist", "title") and not candidates and not headers.playing(header, "surname"):
                candidates = headers.mentioning(header, part)
            if part == "accession":  # Dublin Core has no other place for it, but puts URLs and paths there too
                named = (i for i, cell in enumerate(header) if header_words(cell)[-1:] == ("identifier",))
                candidates += [i for i in named if not any(parse_reference(cell).absolute for cell in self._cells(i))]
            taken = [index for name, index in parts.items() if name != "file" or part not in ("accession", "title")]
            if part not in parts and (candidates := [index for index in candidates if index not in taken]):
                # Wikidata has `creator`, a URL, beside `creatorLabel`.
                filled = (i for i in candidates if any(cell and not URL.match(cell) for cell in self._cells(i)))
                parts[part] = next(filled, candidates[0])
        if "artist" not in parts and "surname" in parts:
            parts["artist"] = parts["surname"]
        if "date" not in parts and "earliest" in parts:
            parts["date"] = parts["earliest"]
        for part, key in ("split", "split"), ("same_work", "samework"):
            if found := [i for i, cell in enumerate(header) if bare_header(cell) == key and i not in parts.values()]:
                parts[part] = found[0]
        return parts

    def _name_columns(self, files: list[int]) -> dict[str, int]:
        """The key of each column among the labels."""
        columns: dict[str, int] = {
            part: self.parts[part] for part in ("artist", "split", "same_work") if part in self.parts
        }
        taken, repeated = {*files, *columns.values()}, defaultdict(list)
        for index, cell in enumerate(self._header):
            if cell and index not in taken:
                if (name := tidy(cell).lower()) in columns:
                    repeated[name].append(index + 1)
                    name = f"{name} {index + 1}"
                columns[name] = index
        for name, (number, *_) in islice(repeated.items(), 3):
            self._warnings.append(f"Two columns count as {name!r}, so column {number} is '{name} {number}'.")
        return columns

    def _read_painters(self) -> tuple[list[Credit], list[str]]:
        """Each row's credit, and its attribution as written."""
        artist = self.parts.get("artist")
        cells = self._cells(artist)
        if artist is None:
            return [Credit()] * len(cells), cells
        if artist == self.parts.get("surname") and "forename" in self.parts:
            cells = [f"{a} {b}".strip() for a, b in zip(self._cells(self.parts["forename"]), cells, strict=True)]
        credit_of = read_painters(cells, self._unlabelled, self._words)
        written_as = {cell: tidy(cell) for cell in credit_of}
        credits, written = [credit_of[cell] for cell in cells], [written_as[cell] for cell in cells]
        strict = self._headers.playing(self._header, "qualifier")
        columns = dict.fromkeys(strict + self._headers.playing(self._header, "role"))
        for index in [index for index in columns if index != artist and "*" not in self._words["as_written"]]:
            notes = self._cells(index)
            doubts = {note: tidy(note).strip("|, ") for note in set(notes) if self._casts_doubt(note, index in strict)}
            if doubts or index in strict:
                self.parts.setdefault("qualifier", index)
            for i, note in enumerate(notes):
                if (doubt := doubts.get(note)) and not credits[i].qualifier:
                    credits[i] = Credit(credits[i].painter, doubt, credits[i].doubt or "qualified")
                    has_name = set(words_of(written[i])) <= set(words_of(doubt))
                    written[i] = doubt if has_name else f"{doubt} {written[i]}"
        return credits, written

    def _casts_doubt(self, note: str, is_qualifier_column: bool) -> bool:
        """In a column of qualifiers anything does that is not known to be harmless, and elsewhere only a qualifier."""
        if qualifier_in(note, self._words):
            return True
        harmless = {(), *self._words.phrases("certain"), *self._words.phrases("trades")}
        return is_qualifier_column and label_key(note) not in self._blank and words_of(note) not in harmless

    def _merged(self, values: Sequence[Any], name: str | None = None) -> list[Any]:
        """One value for each image. Its rows may repeat or complete each other; if they disagree it has none."""
        if len(values) == len(self._located):
            return list(values)
        remaining, merged = iter(values), []
        for image, rows in self._located.items():
            row_of = {value: number for number, _ in rows if (value := next(remaining))}
            if len(row_of) > 1 and name:
                self._conflicts += 1
                claims = " and ".join(f"{value!r} on row {number}" for value, number in islice(row_of.items(), 5))
                file = printable(image.rpartition("/")[2])
                if self._conflicts <= _MOST_CONFLICTS:
                    self._warnings.append(f"{file} has {name} {claims}, so it has no {name}. Keep one row.")
                elif self._conflicts == _MOST_CONFLICTS + 1:
                    self._warnings.append("More images are on rows that disagree.")
            merged.append(next(iter(row_of)) if len(row_of) == 1 else None)
        return merged

    def _text(self, index: int | None) -> list[str | None]:
        """Each row's cell as written, but for its spacing."""
        cells = self._cells(index)
        text = {cell: None if cell in ("NULL", "\\N") else tidy(cell) or None for cell in set(cells)}
        return [text[cell] for cell in cells]

    def _titles(self) -> set[int]:
        return {*self._headers.playing(self._header, "title"), self.parts.get("title", -1)}

    def descriptive(self) -> list[str]:
        """The keys of the columns whose headers say that they hold no classes: titles, notes, dates and the like."""
        parts = ("title", "date", "earliest", "latest", "accession", "qualifier", "role", "artist", "forename")
        indices = {index for part in parts for index in self._headers.playing(self._header, part)}
        indices |= {self.parts[part] for part in parts if part in self.parts}
        return [
            name
            for name, index in self.columns.items()
            if name != "artist"
            and (index in indices or self._words.occurs("text_headers", header_words(self._header[index])))
        ]

    def labels(self) -> dict[str, list[str | None]]:
        """Every column but those of files, by its key."""
        labels, titles = {}, self._titles()
        for name, index in self.columns.items():
            if index == self.parts.get("artist"):
                pairs = zip(self._credits, self._attributions, strict=True)
                self._merged([text if credit.qualifier else credit.painter for credit, text in pairs], name)
                labels[name] = [None if credit.doubt else credit.painter for credit, _ in self._image_credits()]
            elif index in titles:
                labels[name] = self._merged(self._text(index), name)
            else:
                blank = () if name == "split" else [*self._unlabelled, *self._empty]
                labels[name] = self._merged(unify_labels(self._cells(index), blank), name)
        return labels

    def _image_credits(self) -> list[tuple[Credit, str]]:
        pairs = list(zip(self._credits, self._attributions, strict=True))
        if len(pairs) == len(self._located):
            return pairs
        remaining, merged = iter(pairs), []
        for rows in self._located.values():
            own = list(islice(remaining, len(rows)))
            named = {credit: text for credit, text in own if credit.painter or credit.doubt == "several painters"}
            if len(named) > 1:
                merged.append((Credit(doubt="rows disagree"), "; ".join(named.values())))
            else:
                merged.append(next(iter(named.items()), max(own, key=lambda pair: bool(pair[1]))))
        return merged

    def _accessions(self) -> list[str | None]:
        numbers = self._merged(self._text(self.parts.get("accession")))
        return [number if number and label_key(number) not in self._blank else None for number in numbers]

    def views(self, same_work: list[str | None] | None) -> list[str | None] | None:
        """Complete `same_work`: images on one row are views of one work, as are those with one number and painter."""
        works: list[Any] = [rows[0][0] for rows in self._located.values()]
        for i, (number, (_, painter)) in enumerate(zip(self._accessions(), self._image_credits(), strict=True)):
            if number and any(map(str.isdigit, number)):  # and not a word such as "loan"
                works[i] = number, painter
        sizes, given = Counter(works), same_work or [None] * len(works)
        if len(sizes) == len(works):
            return same_work
        names = {work: value for work, value in zip(works, given, strict=True) if value}
        for work, rows in zip(works, self._located.values(), strict=True):
            if sizes[work] > 1:
                names.setdefault(work, f"row {rows[0][0]}")
        return [value or names.get(work) for work, value in zip(works, given, strict=True)]

    def key_column(self, same_work: list[str | None] | None) -> int:
        """That of accession numbers if every work has its own, or else that of files."""
        numbers = self._accessions()
        works = {(number, (same_work and same_work[i]) or i) for i, number in enumerate(numbers)}
        return self.parts["accession" if all(numbers) and len(works) == len(set(numbers)) else "file"]

    def records(self, names: list[str], key_column: int) -> list[Record]:
        """The record of each image."""
        span: Callable[[str | None], Span | None] = cache(lambda text: parse_date(text, self._words))

        def years(date: str | None, earliest: str | None, latest: str | None) -> Span | None:
            bounds = [year for text in (earliest, latest) if text for year in span(text) or ()]
            written = span(date) if date and self.parts["date"] != self.parts.get("earliest") else None
            return written or ((min(bounds), max(bounds)) if bounds else None)

        parts = ("title", "medium", "date", "earliest", "latest")
        texts = zip(*(self._merged(self._text(self.parts.get(part))) for part in parts), strict=True)
        columns = names, self._located.values(), self._image_credits(), self._accessions(), texts
        return [
            Record(
                file=name,
                key=rows[0][1][key_column] or name,
                title=title,
                painter=credit.painter,
                qualifier=credit.qualifier,
                attribution=written or None,
                date=date,
                years=years(date, *bounds) if date or any(bounds) else None,
                medium=medium,
                accession=number,
                doubt=credit.doubt,
            )
            for name, rows, (credit, written), number, (title, medium, date, *bounds) in zip(*columns, strict=True)
        ]
