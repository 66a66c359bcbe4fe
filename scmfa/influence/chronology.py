"""When each painter worked, and how likely time alone makes one a source for another."""

from collections.abc import Mapping, Sequence

import numpy as np

from scmfa.dataset.careers import LONGEST_CAREER
from scmfa.dataset.dates import Span
from scmfa.dataset.lifetimes import Life

CONTEMPORARY = 10  # years by which a source may be the younger
_GENERATION = 25  # years by which a source is most often the older
_FIRST_AGE = 20  # at which a painter is taken to start work
_ESTABLISHED = 10  # years from then until a quarter of the works are painted
_CAREER = 40  # years of work, where only one end of a life is known


class Chronology:
    """The working years of C classes, from `lives` by class number or else from their works' dates. NaN is unknown.

    codes int (n,) are the works' classes, or -1, and spans (n,) their dates.

    `first` and `last` (C,) bound the working years, and `dates` (C,) gives them in words. `established` (C,) is the
    year by which a quarter of the works are painted, or the painter is 30. `earliest` and `latest` (n,) are the middle
    of a work's date or, if it has none, the ends of its painter's working years.
    """

    def __init__(self, codes: np.ndarray, spans: Sequence[Span | None], lives: Mapping[int, Life]) -> None:
        self._codes, count = codes, codes.max() + 1
        ends = np.array([span or (np.nan, np.nan) for span in spans], float)
        years = ends.mean(axis=1)
        self.first, self.last, self.established = np.full((3, count), np.nan)
        self.dates: list[str | None] = [None] * count
        dated = np.flatnonzero((codes >= 0) & np.isfinite(years))
        dated = dated[np.lexsort((years[dated], codes[dated]))]
        labels, starts = np.unique(codes[dated], return_index=True)
        for label, own in zip(labels, np.split(dated, starts[1:]), strict=False):
            own = own[abs(years[own] - years[own[len(own) // 2]]) <= LONGEST_CAREER]  # the rest are mistyped
            first, last = self.first[label], self.last[label] = ends[own].min(), ends[own].max()
            self.established[label] = years[own[(len(own) - 1) // 4]]
            self.dates[label] = f"works of {first:.0f}" + f"\u2013{last:.0f}" * bool(last > first)
        for label, life in lives.items():
            first = np.nan if life.first is None else life.first + _FIRST_AGE * (not life.active)
            last = first + _CAREER if life.last is None else life.last
            first = last - _CAREER if life.first is None else first
            self.first[label], self.last[label], self.established[label] = min(first, last), last, first + _ESTABLISHED
            self.dates[label] = str(life)
        self.earliest, self.latest = (np.where(np.isnan(years), end[codes], years) for end in (self.first, self.last))

    @property
    def dated(self) -> np.ndarray:
        """bool (C,): the classes that have a place in time."""
        return np.isfinite(self.established)

    def possible(self) -> np.ndarray:
        """bool (follower, source): an earlier or contemporary one, with a work no later than one of theirs."""
        first, last = np.full((2, len(self.first)), np.nan)
        works = np.flatnonzero(self._codes >= 0)
        np.fmin.at(first, self._codes[works], self.earliest[works])
        np.fmax.at(last, self._codes[works], self.latest[works])
        in_time = (self.established <= self.established[:, None] + CONTEMPORARY) & (first <= last[:, None])
        return in_time & ~np.eye(len(first), dtype=bool)

    def weights(self) -> np.ndarray:
        """(follower, source), from 0 to 1: a log-normal bump over the years between them, highest at a generation."""
        possible, shift = self.possible(), 2 * CONTEMPORARY
        gaps = np.where(possible, self.established[:, None] - self.established, 0).astype(np.float32)
        return possible * np.exp(-(np.log((gaps + shift) / (_GENERATION + shift)) ** 2) / 4)
