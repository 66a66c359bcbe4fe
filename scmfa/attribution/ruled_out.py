"""Attributions that a work's date rules out, and what is said of them wherever they are shown."""

import os
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Any

from scmfa.dataset.careers import Careers
from scmfa.dataset.collection import Collection
from scmfa.dataset.dates import Span, span_in_words

Result = dict[str, Any]


def note_dates(collection: Collection, results: Sequence[Result], years: Span | None = None) -> list[Result]:
    """`predict`'s results, in which each painter's answer gains `ruled_out` and `date_warning`, as does its claim.

    A work's date is `years`, or else the catalogue's, or else the interval that a date model gives among `results`.
    """
    careers, task = Careers(collection), collection.key_of("date")
    by_name = {record.file: record.years for record in collection.records}
    by_path = {str(path): record.years for path, record in zip(collection.paths, collection.records, strict=True)}
    estimates: dict[str, deque[Span]] = defaultdict(deque)  # in order, since uploads share one name
    for each in results:
        if "estimate" in each and each["task"] == task:
            estimates[each["file"]].append(each["interval"])

    def noted(result: Result) -> Result:
        known = years or by_path.get(os.path.abspath(result["file"]))  # noqa: PTH100
        if "key" in (same := result.get("same_work") or {}):  # or else the collection has lost that picture
            known = known or by_name.get(same["file"])
        estimate = estimates[result["file"]].popleft() if estimates[result["file"]] else None
        span, claim = known or estimate, result.get("claim")
        ranked = list(dict.fromkeys([*(each["label"] for each in result["candidates"]), *result["plausible"]]))
        reasons = {label: careers.objection(label, span) for label in ranked + ([claim["label"]] if claim else [])}

        def sentence(label: str) -> str | None:
            if not (span and reasons[label]):
                return None
            date, verb = ("date", "rules out") if known else ("estimated date", "speaks against")
            return f"The work's {date}, {span_in_words(span)}, {verb} this painter: {reasons[label]}."

        warning, allowed = sentence(result["label"]), [label for label in result["plausible"] if not reasons[label]]
        if warning and allowed:
            warning += f" The likeliest painter that it allows is {allowed[0]}."
        result = result | {"ruled_out": [label for label in reasons if reasons[label]], "date_warning": warning}
        return result | {"claim": claim | {"date_warning": sentence(claim["label"])}} if claim else result

    return [noted(result) if result["task"] == "artist" else result for result in results]
