"""What `--output` writes: a spreadsheet whose first column is the key of the user's own table."""

import os
from collections.abc import Sequence
from itertools import permutations
from pathlib import Path
from typing import Any

from scmfa.attribution.wording import crop_as_typed, in_words, warnings_of, work_name
from scmfa.cli.terminal import warn
from scmfa.dataset.collection import Collection
from scmfa.dataset.record import Record
from scmfa.dataset.spreadsheet import check_suffix, write_table
from scmfa.storage.outputs import Outputs

Row = dict[str, Any]


def check_output(path: Path | None) -> None:
    """Refuse a name before the work is done. The user's own table is one that scmfa did not write."""
    if path:
        check_suffix(path)
        Outputs(path.parent).require_free(path)


def write_rows(path: Path, key_column: str | None, rows: Sequence[Row]) -> None:
    """Each row has a "key", which goes under the header that the user's table gives it."""
    names = list(dict.fromkeys(["key", *(name for row in rows for name in row)]))
    header, cells = [key_column or "file", *names[1:]], ([row.get(name) for name in names] for row in rows)
    written = Outputs(path.parent).write(path, lambda new: write_table(new, header, cells))
    warn(f"Wrote {len(rows):,} rows to {written}")


def prediction_rows(collection: Collection | None, results: Sequence[dict[str, Any]]) -> list[Row]:
    """One for each work or other image. Of several views, the first in the collection answers for the work."""
    places = {str(path): place for place, path in enumerate(collection.paths if collection else ())}
    rows: dict[str, Row] = {result.get("key", result["file"]): {} for result in results}
    extras: dict[str, Row] = {key: {} for key in rows}  # after the answers, whose columns keep their places
    for result in sorted(results, key=lambda each: -places.get(os.path.abspath(each["file"]), 0)):  # noqa: PTH100
        key = result.get("key", result["file"])
        rows[key] |= {"key": key, "work": result.get("caption"), "catalogued as": result.get("attribution")}
        rows[key] |= _answer_cells(result)
        same = result["same_work"] or {}
        extras[key] |= {
            "crop": result["crop"] and crop_as_typed(result["crop"]),
            "same work as": work_name(same) if same and same.get("key") != key else None,
        } | (_claim_cells(result) if "claim" in result else {})
    return [row | extras[key] for key, row in rows.items()]


def _answer_cells(result: dict[str, Any]) -> Row:
    task, warnings = result["task"], {f"{result['task']} warning": " ".join(warnings_of(result)) or None}
    if "estimate" in result:
        first, last = result["interval"]
        return {f"estimated {task}": result["estimate"], f"{task} from": first, f"{task} to": last} | warnings
    between = " | " if any(";" in label for label in result["plausible"]) else "; "
    return {
        f"suggested {task}": result["label"],
        f"{task} probability": round(result["probability"], 3),
        f"plausible {task}": between.join(result["plausible"]),
    } | warnings


def _claim_cells(result: dict[str, Any]) -> Row:
    claim = result["claim"]
    below, above = (None if claim["too_few"] else round(claim[key], 3) for key in ("genuine_below", "others_above"))
    return {
        "claim": claim["label"],
        "finding": claim["finding"],
        "accepted works that score lower": below,
        "other works that score as high": above,
        "closest rival": claim["rival"]["label"],
        "finding in words": " ".join(in_words(result)["claim"]),
    }


def audit_rows(
    collection: Collection, duplicates: list[list[str]], doubtful: list[dict[str, Any]], misdated: Sequence[Row] = ()
) -> list[Row]:
    """One for each work with a doubt or a copy, in the order of the collection."""
    records, found = dict(zip(collection.names, collection.records, strict=True)), dict[str, Row]()

    def row(record: Record) -> Row:
        return found.setdefault(record.key, {"key": record.key, "work": record.caption()})

    for doubt in reversed(doubtful):  # so the most doubted view of a work is the one that stays
        task = doubt["task"]
        row(records[doubt["file"]]).update(
            {
                f"catalogued {task}": doubt["label"],
                f"catalogued {task} probability": round(doubt["label_probability"], 3),
                f"suggested {task}": doubt["suggested"],
                f"{task} probability": round(doubt["probability"], 3),
            }
        )
    for doubt in reversed(misdated):
        row(records[doubt["file"]])[f"{doubt['task']} warning"] = doubt["reason"]
    copies: dict[str, dict[str, None]] = {}
    for names in duplicates:
        for record, other in permutations((records[name] for name in names), 2):
            if record.key != other.key:  # a master and its access copy are one work
                copies.setdefault(record.key, {})[other.key] = None
                row(record)
    for key, others in copies.items():
        found[key]["same picture as"] = "; ".join(others)
    return [found[key] for key in dict.fromkeys(record.key for record in collection.records) if key in found]


def match_rows(queries: Sequence[str], summaries: Sequence[dict[str, Any]]) -> list[Row]:
    """For each query, one for each work found, with the score of its best view."""
    rows: list[Row] = []
    for query, summary in zip(queries, summaries, strict=True):
        works: dict[str, Row] = {}
        for match in summary["results"]:
            row = {"key": match["key"], "work": match["caption"], "query": query, "rank": len(works) + 1}
            works.setdefault(match["key"], row | {"score": round(match["score"], 3)})
        rows += works.values()
    return rows
