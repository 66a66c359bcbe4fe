"""A table of painters' lifetimes, matched to the painters of a collection."""

import logging
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from scmfa.dataset.dates import parse_date
from scmfa.dataset.headers import Headers, columns_are
from scmfa.dataset.layout import Layout, sheets_of, top_rows
from scmfa.dataset.painters import ANOTHER_LIFE
from scmfa.dataset.spellings import near_names, same_names
from scmfa.dataset.text import listed, on_rows, printable, tidy
from scmfa.dataset.words import Words, words_of
from scmfa.errors import UserError

log = logging.getLogger("scmfa")
_LONGEST_LIFE = 115
_PARTS = ("artist", "forename", "surname", "name", "birth", "death", "life")
_DASH = re.compile(r"[-\u2010-\u2015\u2212]")
_THOUSANDS = re.compile(r"(?<![0-9])([12])[,.'\u2019\s]([0-9]{3})(?![0-9])")
_REMEDY = "It needs a column of painters and either columns `born` and `died` or one such as 1571-1610."


class Life(NamedTuple):
    """The years of birth and death, of which one may be unknown. If `active`, they are the working years instead."""

    first: int | None
    last: int | None
    active: bool = False

    def __str__(self) -> str:
        if self.first is not None and self.last is not None:
            return "active " * self.active + f"{self.first}\u2013{self.last}"
        return f"born {self.first}" if self.last is None else f"died {self.last}"


def read_lifetimes(path: Path, painters: Sequence[str], words: Words) -> dict[str, Life]:
    """The life of each of `painters` that a CSV or xlsx table gives. What is guessed or left out is logged."""
    warnings: list[str] = []
    try:
        layout, columns = _find_columns(path, Headers(words), warnings)
        rows = _rows_by_name(layout, columns, warnings)
        lives = {}
        for painter, names in _match(painters, list(rows), words, warnings).items():
            own = {number: cells for name in names for number, cells in rows[name].items()}
            if life := _agreed_life(painter, own, words, warnings):
                lives[painter] = life
        if not lives:
            both = f"It names {listed(rows, 3) or 'nobody'}, and the collection has {listed(painters, 3)}."
            raise UserError(f"it gives the years of no painter in the collection. {' '.join(warnings[-2:]) or both}")
    except UserError as error:
        raise UserError(f"{printable(path.name)}: {error}") from error
    except OSError as error:
        raise UserError(f"{printable(str(path))} cannot be read ({error.strerror}). Check the path.") from error
    for warning in warnings:
        log.warning("%s: %s", printable(path.name), warning)
    return lives


def parse_life(text: str, words: Words) -> Life | None:
    """A life in one cell, such as "Dutch, 1606-1669", "b. 1937", "d. 1510" or "active 1470-1510"."""
    if not (span := parse_date(text, words)):
        return None
    terms = words_of(text)
    if words.occurs("active_words", terms) and not words.occurs("birth_headers", terms):
        return Life(*span, active=True)
    if span[1] - span[0] > ANOTHER_LIFE:  # or it is one uncertain year, as in "born 1450/55"
        return Life(*span)
    before = re.split("[0-9]", text)[0]
    is_death = words.occurs("death_headers", words_of(before)) or "\u2020" in before or _DASH.search(before[-2:])
    return Life(None, span[1]) if is_death else Life(span[0], None)


def _find_columns(path: Path, headers: Headers, warnings: list[str]) -> tuple[Layout, dict[str, int]]:
    """The reading of the file, and the column of each part. Without known headers, they are told by what they hold."""
    readings = [(sheet, *top_rows(sheet)) for sheet in sheets_of(path, None)]
    named, guessed = [], []
    for sheet, top, _ in readings:
        for place, (number, cells) in enumerate(top):
            columns = {part: found[0] for part in _PARTS if (found := headers.playing(cells, part))}
            layout = Layout(sheet, cells, number, top[place + 1 :])
            if columns.keys() & {"artist", "surname", "name"}:
                named.append((layout, columns))
        if held := _by_content([cells for _, cells in top[-10:]], headers.words):
            guessed.append((Layout(sheet, top[0][1], 0, top), held))
    if dated := [each for each in named if each[1].keys() & {"birth", "death", "life"}]:
        return max(dated, key=lambda each: len(each[1]))
    if error := next((error for _, _, error in readings if error), None):
        raise error
    for layout, columns in named:  # "Caravaggio (1571-1610)"
        column = columns.get("artist", columns.get("name", 0))
        if any(parse_date(cell) for _, cells in layout.top for cell in cells[column : column + 1]):
            return layout, columns
    if guessed:
        layout, columns = max(guessed, key=lambda each: len(each[1]))
        years = "years of birth and death" if "birth" in columns else "lifetimes"
        warnings.append(f"No header is known, so the first column is taken for painters and the rest for {years}.")
        return layout, columns
    header = max((cells for _, top, _ in readings for _, cells in top[:1]), key=len, default=None)
    raise UserError(f"no lifetimes were found. {_REMEDY} {columns_are(header) if header else 'It is empty.'}")


def _by_content(rows: list[list[str]], words: Words) -> dict[str, int] | None:
    """The columns of a table that holds only names and then years. One year alone might be a work's."""
    width = max(map(len, rows), default=0)
    lives = [[parse_life(cell, words) for cell in row[1:]] for row in rows if not parse_date(row[0], words)]
    if width == 3 and 2 * sum(len(row) == 2 and all(row) for row in lives) >= len(rows):
        return {"name": 0, "birth": 1, "death": 2}
    if width == 2 and 2 * sum(bool(life and life.first and life.last) for life in chain(*lives)) >= len(rows):
        return {"name": 0, "life": 1}
    return None


def _rows_by_name(layout: Layout, columns: dict[str, int], warnings: list[str]) -> dict[str, dict[int, list[str]]]:
    """For each name as written, its distinct rows by number, as the cells of birth, death, life and name."""
    rows: dict[str, dict[tuple[str, ...], int]] = defaultdict(dict)
    too_wide = []
    for number, cells in layout.body():
        own = defaultdict(str, {part: tidy(cells[i]) for part, i in columns.items() if i < len(cells)})
        if layout.header_row and any(map(str.strip, cells[len(layout.header) :])):
            too_wide.append(number)
        elif name := own["artist"] or " ".join(filter(None, (own["forename"], own["surname"] or own["name"]))):
            rows[name].setdefault((own["birth"], own["death"], own["life"], name), number)
    if too_wide:
        warnings.append(f"There are more cells than headers on {on_rows(too_wide)}. Put quotes round a name there.")
    warnings += [text.format(rows=on_rows(numbers)) for text, numbers in layout.sheet.faults.items()]
    return {name: {number: list(cells) for cells, number in own.items()} for name, own in rows.items()}


def _match(painters: Sequence[str], names: list[str], words: Words, warnings: list[str]) -> dict[str, list[str]]:
    """The table's names for each painter. A near spelling counts only if neither side has another candidate."""
    same = same_names(painters, names, words)
    claims = Counter(chain(*same.values()))
    # Namesakes in the collection differ in their notes, and each takes only the row that is written as they are.
    matched = {painter: [n for n in own if claims[n] == 1 or n == painter] for painter, own in same.items()}
    near = near_names([painter for painter in painters if not same[painter]], set(names) - claims.keys(), words)
    claims = Counter(chain(*near.values()))
    guesses = {painter: own for painter, own in near.items() if len(own) == 1 and claims[own[0]] == 1}
    if guesses:
        warnings.append(f"Taken for one painter: {listed((f'{a} = {b}' for a, (b,) in guesses.items()), 20)}.")
    if unsure := [
        f"{painter} ({' or '.join(own[:3])})" for painter, own in near.items() if own and painter not in guesses
    ]:
        warnings.append(
            f"Not matched, as more than one name fits: {listed(unsure)}. Spell them as the collection does."
        )
    return matched | guesses


def _agreed_life(painter: str, rows: dict[int, list[str]], words: Words, warnings: list[str]) -> Life | None:
    """The fullest life that a painter's rows give, unless they are of different people."""
    lives = dict(_lives(rows, words, warnings))
    for years in [life.first for life in lives.values() if not life.active], [life.last for life in lives.values()]:
        known = [year for year in years if year is not None]
        if known and max(known) - min(known) > ANOTHER_LIFE:
            warnings.append(f"{painter} has different lifetimes on {on_rows(lives)}, so none is used. Keep one.")
            return None
    return min(lives.values(), key=lambda life: (life.active, life[:2].count(None)), default=None)


def _lives(rows: dict[int, list[str]], words: Words, warnings: list[str]) -> Iterator[tuple[int, Life]]:
    for number, cells in rows.items():
        birth, death, whole, name = (unicodedata.normalize("NFKC", cell) for cell in cells)
        born, died = (parse_date(_THOUSANDS.sub(r"\1\2", cell), words) for cell in (birth, death))
        first, last = (sum(span) // 2 if span else None for span in (born, died))
        life = Life(first, last) if born or died else parse_life(whole, words) or parse_life(name, words)
        if born and died and not 0 < sum(died) - sum(born) <= 2 * _LONGEST_LIFE:
            warnings.append(f"{birth} to {death} is no lifetime, so {name} on row {number} is left out.")
        elif life:
            yield number, life
        if not born and re.search("[1-9]", birth or whole * (not life)):
            warnings.append(f"{birth or whole!r} on row {number} gives no year. Write it with four digits.")
