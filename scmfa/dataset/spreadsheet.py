"""Writing answers as a table that a spreadsheet opens unchanged."""

import csv
import math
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


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise UserError(f"A spreadsheet is a .csv or .xlsx file, not {printable(path.name)}. Change its name.")


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write rows of text, numbers or None as xlsx, or as CSV in UTF-8 with a byte-order mark. NaN gives an empty cell.

    In xlsx every text is stored as text, exactly. CSV has no types: text is quoted and numbers are not, and a text that
    a spreadsheet would run as a formula gets an apostrophe before it.
    """
    check_suffix(path)
    write = _write_csv if path.suffix.lower() == ".csv" else _write_xlsx
    write(path, ([_plain(cell) for cell in row] for row in chain([header], rows)))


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
