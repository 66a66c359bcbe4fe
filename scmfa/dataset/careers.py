"""When each painter of a collection worked, and which dates that rules out."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

from scmfa.dataset.attributions import parse_attribution
from scmfa.dataset.collection import Collection
from scmfa.dataset.dates import Span, gap_between, parse_date, span_in_words
from scmfa.dataset.text import label_key
from scmfa.dataset.words import Words, words_of

LONGEST_CAREER = 75  # years. The few longer ones, such as Picasso's, show in the painter's own dated works
FAR = 40  # years with no work, which part a painter's works into periods
_MARGIN = 10  # years beside a painter's dated works, which are never ruled out
_YOUNGEST, _SLACK = 5, 2  # the age before which nobody paints, and the years by which a date of death may be out
_LIFE = range(15, 111)
_FIRM_WORKS = 3  # a period with so many times the works of another makes that one doubtful


class Period(NamedTuple):
    """Some of a painter's works, with no long gap between them."""

    rows: set[int]
    works: int
    inner: Span  # the earliest end of a work's span, and the latest start. Where all spans overlap, that comes first

    @property
    def years(self) -> Span:
        return min(self.inner), max(self.inner)


class Careers:
    """From the dates of the works that a collection gives to each painter, and from a life as in "Monet (1840-1926)".

    Only a painter's main period counts, so a mistyped year does not stretch a career.
    """

    def __init__(self, collection: Collection) -> None:
        self._records, self._words = collection.records, Words(collection.options.get("words"))
        self._works = [view or row for row, view in enumerate(collection.same_work or [None] * len(collection))]
        self._rows, key = defaultdict(list), cache(label_key)
        for row, painter in enumerate(collection.labels.get("artist", ())):
            if painter:
                self._rows[key(painter)].append(row)
        self._periods, self._life = cache(self._find_periods), cache(self._find_life)

    def objection(self, painter: str, years: Span | None) -> str | None:
        """Why the painter cannot have made a work of these years, as a clause, or None."""
        if years is None:
            return None
        if life := self._life(label_key(painter)):
            is_possible = not gap_between(years, (life[0] + _YOUNGEST, life[1] + _SLACK))
            return None if is_possible else f"{painter} lived from {span_in_words(life)}"
        if not (periods := self._periods(label_key(painter))):
            return None
        main = [period for period in periods if period.works == periods[0].works]
        if not all(_is_out_of_reach(years, own) for own in main):
            return None
        return f"the dated works of {painter} are of {' and '.join(span_in_words(own.years) for own in main)}"

    def misdated(self, painter: str, row: int) -> tuple[Span, str] | None:
        """If the date of one of the painter's own works is far from the others', their years and a clause."""
        if (years := self._records[row].years) is None:
            return None
        if life := self._life(label_key(painter)):
            return (life, reason) if (reason := self.objection(painter, years)) else None
        if len(periods := self._periods(label_key(painter))) < 2:
            return None
        own = next(period for period in periods if row in period.rows)
        other = next(period for period in periods if period is not own)
        is_far = gap_between(years, other.years) > FAR and other.works >= _FIRM_WORKS * own.works
        if is_far or (other.works >= own.works and _is_out_of_reach(years, other)):
            works = f"{other.works:,} other works by {painter} are" if other.works > 1 else f"another by {painter} is"
            return other.years, f"{works} of {span_in_words(other.years)}"
        return None

    def _find_periods(self, painter: str) -> list[Period]:
        """The one with most works first."""
        spans = {row: years for row in self._rows.get(painter, ()) if (years := self._records[row].years)}
        runs: list[list[int]] = []
        for row in sorted(spans, key=lambda row: sum(spans[row])):
            if not runs or (sum(spans[row]) - sum(spans[runs[-1][-1]])) / 2 > FAR:
                runs.append([])
            runs[-1].append(row)
        periods = []
        for run in runs:
            firsts, lasts = zip(*(spans[row] for row in run), strict=True)
            periods.append(Period(set(run), len({self._works[row] for row in run}), (min(lasts), max(firsts))))
        return sorted(periods, key=lambda period: -period.works)

    def _find_life(self, painter: str) -> Span | None:
        """The widest that the painter's cells give. "Active 1650-1660" is no life, nor is "1450-after 1490"."""
        lives: list[int] = []
        for cell in {self._records[row].attribution or "" for row in self._rows.get(painter, ())}:
            years, is_open = parse_date(cell, self._words), self._words.occurs("qualifiers", words_of(cell))
            if years and years[1] - years[0] in _LIFE and not is_open:
                lives += years if any(maker.born for maker in parse_attribution(cell, self._words)) else ()
        return (min(lives), max(lives)) if lives else None


def _is_out_of_reach(years: Span, period: Period) -> bool:
    """Whether no career holds both."""
    sure = max(period.inner[1] - period.inner[0], 0)
    return gap_between(years, period.years) > max(LONGEST_CAREER - sure, _MARGIN)
