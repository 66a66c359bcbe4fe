"""Which part a column plays, from the words of its header."""

import re
from functools import cache
from itertools import accumulate

from scmfa.dataset.references import URL
from scmfa.dataset.text import label_key, tidy
from scmfa.dataset.words import Words, words_of
from scmfa.errors import UserError

_PARTS = ("file", "accession", "artist", "title", "date", "medium", "identifier")
# Beside these parts' words a header may name the painter: "Artist Prefix".
_OF_THE_PAINTER = ("qualifier", "role", "forename", "surname", "name", "birth", "death", "life")
_LONGEST = 80


def bare_header(header: str) -> str:
    """A header without case, spaces or punctuation."""
    return re.sub(r"[\s_.\-]", "", label_key(header))


def header_words(header: str) -> tuple[str, ...]:
    """The words of a header in camel case or any other. Of a URI, those of its last part."""
    if uri := URL.search(header):  # Tropy writes "Title (http://purl.org/dc/elements/1.1/title)" or the URI alone
        header = re.split("[/#]", header[uri.end() :].rstrip("/)> "))[-1]
    return words_of(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header.replace("º", "o")))


def columns_are(header: list[str]) -> str:
    """The sentence with which an error lists the columns."""
    names = [tidy(cell)[:40] for cell in header if cell]
    return f"The columns are: {', '.join(names[:60])}{', ...' if len(names) > 60 else ''}."


def position(header: list[str], name: str) -> int | None:
    """Where the column is that a user names, in any case and with any spacing."""
    for key in (str.strip, bare_header):
        if key(name) in (keys := list(map(key, header))):
            return keys.index(key(name))
    return None


def required_position(header: list[str], name: str, part: str) -> int:
    """As `position`, for the value of the option that names the column of `part`."""
    if (index := position(header, name)) is None:
        raise UserError(f"there is no column {name!r} for --{part}-column. {columns_are(header)}")
    return index


class Headers:
    """Recognises headers by one set of word lists."""

    def __init__(self, words: Words) -> None:
        self.words = words
        self._entries = cache(self._run_together)
        self.rank = cache(self._rank)

    def _run_together(self, part: str) -> dict[str, int]:
        entries = ["".join(words_of(entry)) for entry in self.words[f"{part}_headers"]]
        return {entry: place for place, entry in reversed(list(enumerate(entries))) if entry}

    def _rank(self, header: str, part: str) -> tuple[int, int] | None:
        """How well a header names a part, the lowest best, or None.

        It must be made of the part's words and neutral ones. They may be run together, as in `displaydate`.
        """
        terms = header_words(header) if len(header) < 3 * _LONGEST else ()
        text = "".join(terms).rstrip("0123456789")
        own = self._entries(part)
        if len(text) > _LONGEST or not any(entry in text for entry in own):
            return None
        others = [self._entries("neutral"), *([self._entries("artist")] if part in _OF_THE_PAINTER else [])]
        edges = {0, len(text), *accumulate(map(len, terms))}
        best = {0: len(own) + 1000}  # for each length that can be covered, the best of the part's words in it
        for start in range(len(text)):
            for end in range(start + 1, len(text) + 1) if start in best else ():
                piece = text[start:end]
                may_stand = len(piece) > 2 or {start, end} <= edges  # or "died" would be "di", "e" and "d"
                if piece in own or (may_stand and any(piece in entries for entries in others)):
                    best[end] = min(best[start], own.get(piece, best[0]), best.get(end, best[0]))
        place = best.get(len(text), best[0])
        return None if place == best[0] else (place, len(text))

    def is_known(self, header: str) -> bool:
        """Whether a cell reads as the header of any part."""
        return any(self.rank(header, part) for part in _PARTS) or bare_header(header) in ("split", "samework")

    def playing(self, header: list[str], part: str) -> list[int]:
        """The columns whose headers name a part, the likeliest first."""
        ranked = [(rank, index) for index, cell in enumerate(header) if (rank := self.rank(cell, part))]
        return [index for _, index in sorted(ranked)]

    def mentioning(self, header: list[str], part: str) -> list[int]:
        """The columns with a part's word among others, unless those say that it is an aside: "Artist Nationality"."""
        terms = enumerate(map(header_words, header))
        return [i for i, own in terms if self.words.occurs(f"{part}_headers", own) and not self.is_aside(header[i])]

    def is_aside(self, header: str) -> bool:
        return self.words.occurs("aside_headers", header_words(header))
