"""A CSV or xlsx file to rows of text, numbered as a spreadsheet shows them."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from scmfa.errors import UserError

MAX_TABLE_BYTES = 200_000_000
MAX_TABLE_CELLS = 10_000_000
MAX_TABLE_ROWS = 1_048_576

Row = tuple[int, list[str]]

_SAVE_AGAIN = "Give a folder of images, or a table saved as CSV UTF-8 or xlsx."


def readings(path: Path) -> Iterator[Iterator[Row]]:
    """Each way to read the file, lazily: a workbook's sheets, or its text split at each usual delimiter."""
    _check_size(path.stat().st_size)
    data = path.read_bytes()
    if data.startswith(b"PK\x03\x04"):
        yield from map(_filled, _sheets(data))
        return
    import charset_normalizer

    # Tables are full of symbols, so no text is too untidy; the library ranks the three encodings.
    match = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10).best()
    if match is None or data.startswith(b"\xd0\xcf\x11\xe0") or "\0" in str(match):
        raise UserError(f"not a CSV or xlsx table. {_SAVE_AGAIN}")
    for delimiter in ",;\t|":
        yield _filled(_split(str(match), delimiter))


def _check_size(size: int) -> None:
    if size > MAX_TABLE_BYTES:
        raise UserError(
            f"{size / 1e6:.0f} MB of table is past the limit of {MAX_TABLE_BYTES / 1e6:.0f} MB. "
            "Delete the columns that are not labels."
        )


def _filled(rows: Iterable[list[str]]) -> Iterator[Row]:
    cells = 0
    for number, row in enumerate(rows, start=1):
        cells += len(row)
        check_extent(number, cells)
        if any(stripped := [cell.strip() for cell in row]):
            yield number, stripped


def check_extent(rows: int, cells: int) -> None:
    """Refuse a table that has grown past the limits."""
    if rows > MAX_TABLE_ROWS or cells > MAX_TABLE_CELLS:
        raise UserError(
            f"past the limit of {MAX_TABLE_ROWS:,} rows or {MAX_TABLE_CELLS:,} cells. "
            "Delete the columns that are not labels, or divide the table."
        )


def _split(text: str, delimiter: str) -> Iterator[list[str]]:
    exhausted, number = False, 0

    def lines() -> Iterator[str]:
        nonlocal exhausted
        yield from (line[0] for line in re.finditer(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n", text))
        exhausted = True

    try:
        for row in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True):
            if exhausted:  # only an open quote makes the reader look past the last line for one row
                raise csv.Error("a quote is never closed")
            number += 1
            yield row
    except csv.Error as error:
        raise UserError(f"row {number + 1} cannot be read ({error}). Check the quotes in that row.") from error


def _sheets(data: bytes) -> Iterator[Iterator[list[str]]]:
    import openpyxl

    try:
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        _check_size(sum(part.file_size for part in parts if part.filename.endswith(".xml")))
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except UserError:
        raise
    except Exception as error:  # a damaged workbook fails in the zip, XML or schema layer, each in its own way
        raise UserError(f"not a readable xlsx workbook. {_SAVE_AGAIN}") from error
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            yield _sheet_rows(sheet)


def _sheet_rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs record a wrong extent
    try:
        for row in sheet.iter_rows():
            yield [_shown(cell) for cell in row]
    except Exception as error:
        raise UserError(f"the sheet {sheet.title!r} is damaged. {_SAVE_AGAIN}") from error


def _shown(cell: Any) -> str:
    """A cell as the spreadsheet shows it: 1890 and not 1890.0, and 007 or 1975.10 where its format says so."""
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        if digits := re.fullmatch(r"0+(?:\.(0+))?", cell.number_format or ""):
            fixed = f"{value:0{len(digits[0])}.{len(digits[1] or '')}f}"
            if float(fixed) == value:
                return fixed
        return str(value).removesuffix(".0")
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)
