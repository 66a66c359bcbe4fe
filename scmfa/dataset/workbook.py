"""An xlsx workbook to rows of cells, each as the spreadsheet shows it."""

import re
import warnings
import zipfile
from collections.abc import Callable, Generator
from datetime import datetime
from functools import cache, lru_cache, partial
from io import BytesIO
from pathlib import Path
from typing import Any

from scmfa.dataset.rows import SAVE_AGAIN, Row, Sheet, check_size
from scmfa.errors import UserError

MAX_WORKBOOK_BYTES = 200_000_000
_MAX_ROWS = 1_048_576  # the format's own limit
_NO_VALUE = "A formula on {rows} has no stored value, so its cell counts as empty. Open the workbook and save it again."
# ECMA-376, 18.8.31: a quoted or escaped literal; padding, a fill or a colour; any other character.
_FORMAT_TOKEN = re.compile(r'"([^"]*)"|\\(.)|[_*].|\[[^\]]*\]|(.)')


def workbook_sheets(path: Path) -> list[Sheet]:
    """The visible sheets."""
    import openpyxl

    @cache
    def book(values: bool) -> Any:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            return openpyxl.load_workbook(BytesIO(data), read_only=True, data_only=values)

    check_size(path.stat().st_size, MAX_WORKBOOK_BYTES)
    data = path.read_bytes()
    try:
        parts = zipfile.ZipFile(BytesIO(data)).infolist()
        check_size(sum(part.file_size for part in parts if part.filename.endswith(".xml")), MAX_WORKBOOK_BYTES)
        titles = [sheet.title for sheet in book(False).worksheets if sheet.sheet_state == "visible"]
    except UserError:
        raise
    except Exception as error:  # a damaged workbook fails in the zip, XML or schema layer, each in its own way
        raise UserError(f"not a readable xlsx workbook. {SAVE_AGAIN}") from error
    return [Sheet(partial(_rows, book, title), name=title) for title in titles]


def _rows(book: Callable[[bool], Any], title: str, faults: dict[str, set[int]]) -> Generator[Row, None, None]:
    from openpyxl.utils.escape import unescape

    def numbered(values: bool) -> Generator[tuple[int, Any], None, None]:
        sheet = book(values)[title]
        sheet.reset_dimensions()  # some programs record a wrong extent
        yield from zip(range(1, _MAX_ROWS + 1), sheet.iter_rows(), strict=False)

    # openpyxl gives either formulas or their values, so the sheet is read twice only as far as it has formulas.
    stored = numbered(True)
    try:
        for number, row in numbered(False):
            if formulas := [i for i, cell in enumerate(row) if cell.data_type == "f"]:
                row = next(cells for at, cells in stored if at == number)
                if any(row[i].value is None and row[i].data_type == "n" for i in formulas):
                    faults.setdefault(_NO_VALUE, set()).add(number)
            if any(cells := [unescape(_shown(cell)) for cell in row]):
                yield number, cells
    except Exception as error:
        raise UserError(f"the sheet {title!r} is damaged. {SAVE_AGAIN}") from error


def _shown(cell: Any) -> str:
    """1890 and not 1890.0, and 007, 1975.10 or SK-A-0042 where the cell's format says so."""
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _formatted(value, cell.number_format or "") or str(value).removesuffix(".0")
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)


@lru_cache(256)
def _template(number_format: str) -> tuple[tuple[str, bool], ...]:
    """The format of positive numbers as (text, whether it is a digit or the point), if it has only those and text."""
    tokens = []
    for match in _FORMAT_TOKEN.finditer(number_format):
        if (code := match[3]) == ";":
            break
        if code and code in "%,/?@Ee":
            return ()
        tokens.append((code or match[1] or match[2] or "", bool(code) and code in "0#."))
    return tuple(tokens) if ("0", True) in tokens else ()


def _formatted(value: float, number_format: str) -> str | None:
    """The number in a format of digits and text, unless that would round it."""
    tokens = _template(number_format)
    if not tokens or not 0 <= value < 1e15:
        return None
    point = tokens.index((".", True)) if (".", True) in tokens else len(tokens)
    before, after = ([text for text, is_digit in part if is_digit] for part in (tokens[:point], tokens[point + 1 :]))
    fixed = f"{value:.{len(after)}f}"
    if float(fixed) != value or not before:
        return None
    whole, _, fraction = fixed.partition(".")
    whole, fraction = whole.zfill(before.count("0")), fraction.rstrip("0").ljust(after.count("0"), "0")
    extra = max(len(whole) - len(before), 0) + 1  # the first place takes the digits that have none
    places = [""] * (len(before) - len(whole)) + [whole[:extra], *whole[extra:]]
    digits = iter([*places, "." * bool(fraction), *fraction])
    return "".join(next(digits, "") if is_digit else text for text, is_digit in tokens).strip()
