"""What `--output` writes: a spreadsheet whose first column is the key of the user's own table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scmfa.attribution.verdicts import warning
from scmfa.cli.terminal import warn
from scmfa.dataset.collection import Collection
from scmfa.dataset.record import Record
from scmfa.dataset.spreadsheet import write_table
from scmfa.errors import UserError
from scmfa.storage.outputs import Outputs

Row = dict[str, Any]


def check_output(path: Path | None) -> None:
    """Refuse a name before the work is done. The user's own table is one that scmfa did not write."""
    if path and path.suffix.lower() not in (".csv", ".xlsx"):
        raise UserError(f"--output is a .csv or .xlsx file, not {path}. Change its name.")
    if path:
        Outputs(path.parent).require_free(path)


def write_rows(path: Path, key_column: str | None, rows: Sequence[Row]) -> None:
    """Each row has a "key", which goes under the header that the user's table gives it."""
    names = list(dict.fromkeys(["key", *(name for row in rows for name in row)]))
    header, cells = [key_column or "file", *names[1:]], ([row.get(name) for name in names] for row in rows)
    written = Outputs(path.parent).write(path, lambda new: write_table(new, header, cells))
    warn(f"Wrote {len(rows):,} rows to {written}")


def prediction_rows(results: Sequence[dict[str, Any]]) -> list[Row]:
    rows: dict[str, Row] = {}
    for result in results:
        task, key = result["task"], result.get("key", result["file"])
        rows.setdefault(key, {"key": key, "work": result.get("caption"), "catalogued as": result.get("attribution")})
        rows[key] |= {
            f"suggested {task}": result["label"],
            f"{task} probability": round(result["probability"], 3),
            f"plausible {task}": "; ".join(result["plausible"]),
            f"{task} warning": warning(task, result["verdict"], result["novelty"]),
        }
    return list(rows.values())


def audit_rows(collection: Collection, duplicates: list[list[str]], doubtful: list[dict[str, Any]]) -> list[Row]:
    """One for each work with a doubt or a copy, in the order of the collection."""
    records, found = dict(zip(collection.names, collection.records, strict=True)), dict[str, Row]()

    def row(record: Record) -> Row:
        return found.setdefault(record.key, {"key": record.key, "work": record.caption()})

    for doubt in doubtful:
        task = doubt["task"]
        row(records[doubt["file"]]).update(
            {
                f"catalogued {task}": doubt["label"],
                f"catalogued {task} probability": round(doubt["label_probability"], 3),
                f"suggested {task}": doubt["suggested"],
                f"{task} probability": round(doubt["probability"], 3),
            }
        )
    for names in duplicates:
        for name in names:
            row(records[name])["same picture as"] = "; ".join(records[other].key for other in names if other != name)
    return [found[key] for key in dict.fromkeys(record.key for record in collection.records) if key in found]


def match_rows(summaries: Sequence[dict[str, Any]]) -> list[Row]:
    return [
        {
            "key": match["key"],
            "work": match["caption"],
            "query": each["query"],
            "rank": rank,
            "score": round(match["score"], 3),
        }
        for each in summaries
        for rank, match in enumerate(each["results"], 1)
    ]
