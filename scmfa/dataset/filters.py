"""Which works pass `--where`. A condition names a label or a tag, or compares a date or a number."""

import operator
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import cache

import numpy as np

from scmfa.dataset.collection import Collection
from scmfa.dataset.dates import Span, parse_date
from scmfa.dataset.splits import number_labels
from scmfa.dataset.text import label_key, tags
from scmfa.errors import UserError

Filter = Mapping[str, str | Iterable[str]]  # a column, to one condition or several: "Baroque", "<1700", "1600..1650"
# Each sign, as the end of a work's span that it tests, the end of the limit that it tests it against, and how.
_SIGNS = {"<": (1, 0, operator.lt), "<=": (1, 1, operator.le), ">": (0, 1, operator.gt), ">=": (0, 0, operator.ge)}
_COMPARISON = re.compile(r"\s*([<>]=?)(.*)", re.DOTALL)
_CONDITION = re.compile(r"([^<>=]+?)(!=|[<>]=?|=)(.*\S.*)", re.DOTALL)
_BETWEEN = re.compile(r"([^<>=]+)<(=?)([^<>=]+)(<=?[^<>=]+)")
_NUMBER = re.compile(r"\s*-?[0-9]+(?:\.[0-9]+)?\s*")


def parse_where(conditions: Iterable[str] | None) -> dict[str, dict[str, list[str]]]:
    """The values of `--where`, as the keywords `where` and `where_not`."""
    filters: dict[str, dict[str, list[str]]] = {"where": {}, "where_not": {}}
    for condition in conditions or []:
        if between := _BETWEEN.fullmatch(condition):
            kind, column, values = "where", between[3], [f">{between[2]}{between[1]}", between[4]]
        elif plain := _CONDITION.fullmatch(condition):
            kind = "where_not" if plain[2] == "!=" else "where"
            column, values = plain[1], [plain[2] * (plain[2] in _SIGNS) + plain[3]]
        else:
            raise UserError(
                f"--where takes COLUMN=VALUE, COLUMN!=VALUE or a comparison, such as style=Baroque or 'date<1700' "
                f"(in quotes), not {condition!r}."
            )
        filters[kind].setdefault(column.strip().lower(), []).extend(values)
    return filters


def selected(collection: Collection, where: Filter | None = None, where_not: Filter | None = None) -> np.ndarray:
    """Which images (n,) are `passing` every column of `where`, and none of `where_not`."""

    def own(name: str, conditions: str | Iterable[str]) -> np.ndarray:
        column = collection.column(name)
        years = [record.years for record in collection.records] if column == collection.key_of("date") else None
        return passing(name, *number_labels(collection.labels[column]), conditions, years)

    masks = [own(*each) for each in (where or {}).items()] + [~own(*each) for each in (where_not or {}).items()]
    return np.all([np.ones(len(collection), bool), *masks], axis=0)


def passing(
    column: str,
    labels: Sequence[str],
    codes: np.ndarray,
    conditions: str | Iterable[str],
    years: Sequence[Span | None] | None = None,
) -> np.ndarray:
    """Which works (n,) pass all the comparisons among `conditions`, and one of the others if there are any.

    `codes` (n,) are places among the column's `labels`, or -1. For the column of dates, `years` are the works' spans.
    A span passes only if all its years do, and a work with no date passes no comparison.
    """
    known, spelling = defaultdict(list), {}
    for code, label in enumerate(labels):
        for tag in (label, *tags(label)):
            known[label_key(tag)].append(code)
            spelling[label_key(tag)] = tag

    @cache
    def spans() -> np.ndarray:
        own: Sequence[tuple[float, float] | None] = years or [*map(_extent, labels), None]
        found = np.array([span or (np.nan, np.nan) for span in own], float)
        if np.isnan(found).all():
            raise UserError(f"No work has a date or a number as its {column}, so there is nothing to compare.")
        return found if years else found[codes]

    def compared(sign: str, text: str) -> np.ndarray:
        if (limit := _extent(text)) is None:
            raise UserError(f"{text.strip()!r} is no year or number. Write, for example: --where '{column}{sign}1700'")
        end, limit_end, holds = _SIGNS[sign]
        return holds(spans()[:, end], limit[limit_end])

    passed, alternatives = np.ones(len(codes), bool), []
    for condition in [conditions] if isinstance(conditions, str) else conditions:
        first, dots, last = condition.partition("..")
        named = np.isin(codes, known.get(label_key(condition), []))
        if years and not dots and parse_date(condition) and not _COMPARISON.match(condition):
            alternatives.append(named | compared(">=", condition) & compared("<=", condition))
        elif label_key(condition) in known:
            alternatives.append(named)
        elif comparison := _COMPARISON.match(condition):
            passed &= compared(*comparison.groups())
        elif dots and (first.strip() or last.strip()):
            ends = [compared(sign, text) for sign, text in ((">=", first), ("<=", last)) if text.strip()]
            alternatives.append(np.all(ends, axis=0))
        else:
            offered = ", ".join(spelling[key] for key in get_close_matches(label_key(condition), known, 5, cutoff=0))
            raise UserError(f"No work has {column} {condition!r}. The nearest labels are: {offered}.")
    return passed & np.any(alternatives, axis=0) if alternatives else passed


def _extent(text: str) -> tuple[float, float] | None:
    return (float(text), float(text)) if _NUMBER.fullmatch(text) else parse_date(text)
