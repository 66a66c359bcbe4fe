"""Which columns of a collection hold dates, and each work's years in one."""

from collections import Counter

from scmfa.dataset.collection import Collection
from scmfa.dataset.dates import Span, parse_date
from scmfa.dataset.headers import Headers
from scmfa.dataset.words import Words

_MOST_CLASSES = 12  # a column with another header and so few values, such as centuries, is learned as labels
_DATED_SHARE = 0.8  # of its filled cells
_FIRST_YEAR = 1000  # smaller numbers there are more often rooms or sizes


def spans_of(collection: Collection, column: str) -> list[Span | None]:
    """The first and last year of each image's work by this column, or None."""
    if column == collection.key_of("date"):
        return [record.years for record in collection.records]
    words, cells = Words(collection.options.get("words")), collection.labels[column]
    spans = {cell: parse_date(cell, words) for cell in set(cells)}
    return [spans[cell] for cell in cells]


def holds_dates(collection: Collection, column: str) -> bool:
    """Whether a column is learned as years: its header says so and it has some, or else nearly all its cells do."""
    if column == "artist" or column not in collection.labels or column == collection.key_of("title"):
        return False
    headers = Headers(Words(collection.options.get("words")))
    if column == collection.key_of("date") or any(headers.rank(column, p) for p in ("date", "earliest", "latest")):
        return any(spans_of(collection, column))
    cells = Counter(filter(None, collection.labels[column]))
    if len(cells) <= _MOST_CLASSES or column == collection.key_of("accession"):
        return False
    return sum(span[1] >= _FIRST_YEAR for span in spans_of(collection, column) if span) >= _DATED_SHARE * cells.total()
