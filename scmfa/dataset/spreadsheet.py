"""Writing answers as a table that a spreadsheet opens unchanged."""

import csv
import math
import os
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from numbers import Integral, Real
from pathlib import Path

from scmfa.dataset.text import printable
from scmfa.errors import UserError

_MOST_ROWS, _LONGEST_CELL = 1_048_576, 32_767  # of an Excel sheet
# What XML cannot hold or would change, and text that already looks like its escape (ECMA-376, 22.9.2.19).
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_SURROGATE = re.compile("[\ud800-\udfff]")

Cell = str | int | float | None


def write_table(path: str | os.PathLike[str], header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a CSV or xlsx file, which replaces any earlier one only when it is complete.

    In xlsx every text is stored as text, exactly. CSV has no types: text is quoted and numbers are not, and a text that
    a spreadsheet would run as a formula gets an apostrophe before it.

    Parameters
    ----------
    path : path
        Ends in .csv, for UTF-8 with a byte-order mark, or in .xlsx.
    header : sequence of str
    rows : iterable of sequences
        Of text, numbers or None. None and NaN give an empty cell.

    Raises
    ------
    UserError
        If the suffix is another, or the file cannot be written.
    """
    path = Path(path)
    writers = {".csv": _write_csv, ".xlsx": _write_xlsx}
    if path.suffix.lower() not in writers:
        raise UserError(f"{printable(path.name)} is neither .csv nor .xlsx. Give --output a name that ends in one.")
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.touch()
        try:
            writers[path.suffix.lower()](partial, ([_plain(cell) for cell in row] for row in chain([header], rows)))
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(
            f"{printable(str(path))} cannot be written ({error.strerror}). Close it if it is open, or check the path."
        ) from error


def _plain(value: object) -> Cell:
    if value is None:
        return None
    if isinstance(value, Integral) and not isinstance(value, bool):
        return int(value)
    if isinstance(value, Real) and not isinstance(value, bool):
        return float(str(value) if hasattr(value, "dtype") else value) if math.isfinite(value) else None
    return _SURROGATE.sub(lambda match: printable(match[0]), str(value))


def _write_csv(path: Path, rows: Iterable[list[Cell]]) -> None:
    def inert(cell: Cell) -> Cell:
        is_formula = isinstance(cell, str) and len(cell) > 1 and cell.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{cell}" if is_formula else cell

    with path.open("w", encoding="utf-8-sig", newline="") as stream:
        csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC).writerows(map(inert, row) for row in rows)


def _write_xlsx(path: Path, rows: Iterable[list[Cell]]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def typed(value: Cell) -> object:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet, _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", value)[:_LONGEST_CELL])
        cell.data_type, cell.number_format = "s", "@"  # openpyxl takes "=SUM(A1)" for a formula and "#N/A" for an error
        return cell

    table = list(rows)
    if len(table) > _MOST_ROWS:
        raise UserError(f"{len(table):,} rows do not fit in an xlsx sheet. Give --output a name that ends in .csv.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("scmfa")
    sheet.freeze_panes = "A2"
    for row in table:
        sheet.append(list(map(typed, row)))
    book.save(path)
