"""When each painter worked, and how likely time alone makes one a source for another."""

from collections.abc import Mapping, Sequence

import numpy as np

from scmfa.dataset.dates import Span
from scmfa.dataset.lifetimes import Life

CONTEMPORARY = 10  # years by which a source may be the younger
_GENERATION = 25  # years by which a source is most often the older
_FIRST_AGE = 20  # at which a painter is taken to start work
_ESTABLISHED = 10  # years from then until a quarter of the works are painted
_CAREER = 40  # years of work, where only one end of a life is known


class Careers:
    """The working years of C classes, from `lives` by class number or else from their works' dates. NaN is unknown.

    codes int (n,) are the works' classes, or -1, and spans (n,) their dates.

    Attributes: `first` and `last` (C,) bound the working years; `established` (C,) is the year by which a quarter of
    the works are painted, or the painter is 30; `dates` (C,) says where they come from; and `earliest` and `latest` (n,)
    are the middle of a work's date or, if it has none, the ends of its painter's working years.
    """

    def __init__(self, codes: np.ndarray, spans: Sequence[Span | None], lives: Mapping[int, Life]) -> None:
        count = codes.max() + 1
        years = np.array([sum(span) / 2 if span else np.nan for span in spans])
        self.first, self.last, self.established = np.full((3, count), np.nan)
        self.dates: list[str | None] = [None] * count
        dated = np.flatnonzero((codes >= 0) & np.isfinite(years))
        dated = dated[np.lexsort((years[dated], codes[dated]))]
        labels, starts = np.unique(codes[dated], return_index=True)
        for label, own in zip(labels, np.split(years[dated], starts[1:]), strict=False):
            self.first[label], self.last[label], self.established[label] = own[0], own[-1], own[(len(own) - 1) // 4]
            self.dates[label] = "works of " + "\u2013".join(dict.fromkeys(f"{year:.0f}" for year in own[[0, -1]]))
        for label, life in lives.items():
            first = life.first + _FIRST_AGE * (not life.active) if life.first is not None else np.nan
            last = life.last if life.last is not None else first + _CAREER
            first = last - _CAREER if np.isnan(first) else first
            self.first[label], self.last[label], self.established[label] = min(first, last), last, first + _ESTABLISHED
            self.dates[label] = str(life)
        self.earliest, self.latest = (np.where(np.isnan(years), end[codes], years) for end in (self.first, self.last))
        self._codes = codes

    @property
    def dated(self) -> np.ndarray:
        """bool (C,): the classes that have a place in time."""
        return np.isfinite(self.established)

    def weights(self) -> np.ndarray:
        """(follower, source), from 0 to 1: a log-normal bump over the years between them, with its top at a generation.

        It is 0 for a source that is neither earlier nor contemporary, or has no work as early as one of the follower's.
        """
        first, last = np.full((2, len(self.first)), np.nan)
        works = np.flatnonzero(self._codes >= 0)
        np.fmin.at(first, self._codes[works], self.earliest[works])
        np.fmax.at(last, self._codes[works], self.latest[works])
        gap = (self.established[:, None] - self.established).astype(np.float32)
        possible = (gap >= -CONTEMPORARY) & (first <= last[:, None]) & ~np.eye(len(gap), dtype=bool)
        shift = 2 * CONTEMPORARY
        distance = np.log((np.where(possible, gap, 0) + shift) / (_GENERATION + shift))
        return possible * np.exp(-(distance**2) / 4)
