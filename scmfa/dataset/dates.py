"""A date as cataloguers write it, to a span of years."""

import re
from collections.abc import Sequence

from scmfa.dataset.text import loose
from scmfa.dataset.words import DEFAULT_WORDS, Words

_LONGEST = 200
_LAST_YEAR = 2100
_ROMAN = {
    tens + units: 10 * ten + unit
    for ten, tens in enumerate(("", "x", "xx"))
    for unit, units in enumerate(("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"))
}
_ORDINAL = re.compile(r"([0-9]{1,2}|[ivx]+)(?:st|nd|rd|th|e|eme|er|re|ere|de|ste|o|a|°|º)?")
# Centuries with no word for them: "17th c.", "XVIIe", "s. XVII", "C17th".
_BARE_CENTURY = re.compile(r"\b(?:[0-9]{1,2}(?:th|st) ?c|x[ivx]*(?:e|eme)|s\.? ?x[ivx]*|[0-9]{2}e s)\b")
_DAY = re.compile(
    r"(?<![0-9])(?:([0-9]{4})([-/.])[0-9]{1,2}\2[0-9]{1,2}|[0-9]{1,2}([-/.])[0-9]{1,2}\3([0-9]{4}|[0-9]{2}))(?![0-9])"
    r"(?:[t ][0-9]{1,2}:[0-9:.]+(?:z|[-+][0-9:]+)?)?"
)
_YEAR = re.compile(
    r"(?<![0-9])(?P<year>[0-9]{3,4})(?![0-9])(?P<decade>['\u2019]?(?:s|er)\b)?"
    r"(?:\??\s*(?P<dash>[-\u2010-\u2015\u2212/]|to|or)\s*(?:ca?\.\s*)?(?P<end>[0-9]{1,2})(?![0-9])(?P<tens>s\b)?)?"
)
_RUNS_ON = re.compile(r"\s?[-\u2013]\s?1[0-2][0-9]{2}")  # as 960 does in 960-1279
_OPEN_DIGITS = re.compile(r"(?<![0-9])(1[0-9]|20)([0-9][-?xu]|[-?xu.]{2})(?![\w])")

Span = tuple[int, int]


def parse_date(text: str | None, words: Words = DEFAULT_WORDS) -> Span | None:
    """The first and last year that a date allows.

    "Circa", "before" and "after" do not widen the span. The 17th century is 1600 to 1699, and its early, middle and
    late parts are thirds.

    Parameters
    ----------
    text : str or None
        A date in English, French, German, Dutch, Italian or Spanish, or as a spreadsheet shows it.
    words : Words, optional
        The word lists, if a config adds to them.

    Returns
    -------
    tuple of int or None
        Negative before Christ. None if the text gives no year.

    Examples
    --------
    >>> [parse_date(text) for text in ("c. 1660-65", "1890s", "late 17th century", "n.d.")]
    [(1660, 1665), (1890, 1899), (1667, 1699), None]
    """
    text = _DAY.sub(_year_of_day, loose((text or "")[:_LONGEST]).strip())
    if re.fullmatch(r"-?[0-9]{3,4}(?:\.0+)?", text):
        year = int(float(text))
        return (year, year) if 100 <= abs(year) <= _LAST_YEAR else None
    text = re.sub(r"\bc([0-9]{2})(?:th)?\b", r"\1th c", text)
    matches = list(re.finditer(r"[^\W_]+", text))
    for match in matches[1:]:
        if (match[0],) in words.phrases("later_events") and re.search("[0-9]", text[: match.start()]):
            text = text[: match.start()]
            break
    terms = tuple(match[0] for match in matches if match.end() <= len(text))
    ancient = words.occurs("before_christ", terms) or bool(re.search(r"\bb\.c\b", text))
    spans = [] if ancient else _years(text, terms, words)
    if not spans and (words.occurs("centuries", terms) or _BARE_CENTURY.search(text)):
        spans = _centuries(terms, words, ancient)
    elif ancient:
        years = [-int(year) for year in re.findall(r"(?<![0-9])[0-9]{1,4}(?![0-9])", text)]
        if len(years) > 1 and re.search(r"\b(?:a\.?d|ce)\b", text):
            years[-1] *= -1
        spans = [(year, year) for year in years]
    spans = [span for span in spans if span[1] <= _LAST_YEAR]
    return (min(first for first, _ in spans), max(last for _, last in spans)) if spans else None


def gap_between(one: Span, other: Span) -> int:
    """The years from the end of the earlier span to the start of the later, or 0 if they overlap."""
    return max(one[0] - other[1], other[0] - one[1], 0)


def span_in_words(span: Sequence[int]) -> str:
    """Such as "1650", "1650 to 1660" or "30 BC to 14"."""
    return " to ".join(f"{-year} BC" if year < 0 else str(year) for year in dict.fromkeys(span))


def _year_of_day(match: re.Match[str]) -> str:
    year = match[1] or match[4]
    return year if len(year) == 4 else ""  # 3/5/91 does not say which century


def _years(text: str, terms: tuple[str, ...], words: Words) -> list[Span]:
    if unknown := _OPEN_DIGITS.search(text):  # libraries write 189- and 18--
        start = unknown[1] + re.sub("[^0-9]", "", unknown[2])
        return [(int(start.ljust(4, "0")), int(start.ljust(4, "9")))]
    matches = [match for match in _YEAR.finditer(text) if 100 <= int(match["year"]) <= _LAST_YEAR]
    matches = [match for match in matches if len(match["year"]) == 4 or _RUNS_ON.match(text, match.end())] or matches
    spans = []
    for match in matches:
        first = last = int(match["year"])
        if end := match["end"]:
            step = 10 ** len(end)
            last = first - first % step + int(end)
            if last < first:  # 1891-05 is a month, but 1898-02 with a dash of its own runs into the next century
                is_month = match["dash"] in "-/" and 1 <= int(end) <= 12
                last = first if is_month or last + step - first > 30 else last + step
            last += 9 * bool(match["tens"])
        elif first % 10 == 0 and (match["decade"] or words.occurs("decades", terms)):
            length = 100 if first % 100 == 0 and first < 2000 and len(matches) == 1 else 10
            first, last = _part(first, length, terms if len(matches) == 1 else (), words)
        spans.append((first, last))
    return spans


def _number(term: str) -> int:
    match = _ORDINAL.fullmatch(term)
    return 0 if not match else int(match[1]) if match[1].isdigit() else _ROMAN.get(match[1], 0)


def _centuries(terms: tuple[str, ...], words: Words, ancient: bool) -> list[Span]:
    spans: list[Span] = []
    start = 0
    for i, term in enumerate(terms):
        counts_a_part = any(words.length_at(name, terms, i + 1) for name in ("halves", "thirds", "quarters"))
        number = _number(term)
        if 0 < number <= 21 and not (counts_a_part and number <= 4) and not words.length_at("before_christ", terms, i):
            # The part comes before its century, or after the only one: "sec. XVII, prima metà".
            alone = not spans and not any(map(_number, terms[i + 1 :]))
            first = -100 * number if ancient else 100 * (number - 1)
            spans.append(_part(first, 100, terms if alone else terms[start:i], words))
            start = i + 1
    return spans


def _part(first: int, length: int, terms: tuple[str, ...], words: Words) -> Span:
    """The half, third or quarter of a century or a decade that the words name, or else all of it."""

    def span(low: int, high: int, parts: int) -> Span:
        return first + round(length * low / parts), first + round(length * (high + 1) / parts) - 1

    for i in range(1, len(terms)):
        for name, parts in ("halves", 2), ("thirds", 3), ("quarters", 4):
            if words.length_at(name, terms, i):
                places = {"first": 1, "second": 2, "third": 3, "last": parts}
                named = (place for word, place in places.items() if words.length_at(word, terms, i - 1))
                if 0 < (place := next(named, _number(terms[i - 1]))) <= parts:
                    return span(place - 1, place - 1, parts)
    thirds = [i for i, name in enumerate(("early", "middle", "late")) if words.occurs(name, terms)] or [0, 2]
    return span(thirds[0], thirds[-1], 3)
