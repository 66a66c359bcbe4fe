"""A text table to rows of cells, read as a stream and numbered as a spreadsheet shows them."""

import codecs
import csv
import re
from collections import deque
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from scmfa.dataset.references import IMAGE_SUFFIX
from scmfa.errors import UserError

MAX_TEXT_BYTES = 1_000_000_000
MAX_LINES = 2_000_000
MAX_CELL_LENGTH = 10_000_000
SAVE_AGAIN = "Give a folder of images, or a table saved as CSV UTF-8 or xlsx."
# What Excel and collection systems save in.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman"),
    *(f"cp{page}" for page in (*range(1250, 1259), 437, 850, 852, 866, 874, 932, 949)),
    *("gb18030", "big5hkscs"),
)
_SAMPLE_BYTES = 200_000

Row = tuple[int, list[str]]


@dataclass
class Sheet:
    """One way to read a file: a sheet of a workbook, or text divided at one delimiter.

    `rows` starts afresh at each call, and adds to `faults` the numbers of the rows that each warning is about.
    """

    rows: Callable[[dict[str, set[int]]], Generator[Row, None, None]]
    name: str | None = None
    encoding: str | None = None
    faults: dict[str, set[int]] = field(default_factory=dict)

    def read(self) -> Generator[Row, None, None]:
        return self.rows(self.faults)


def check_size(size: int, limit: int) -> None:
    """Refuse a table of too many bytes."""
    if size > limit:
        raise UserError(
            f"{size / 1e6:,.0f} MB of table is past the limit of {limit / 1e6:,.0f} MB. "
            "Delete the columns that are not needed, or divide the table."
        )


def text_sheets(path: Path, encoding: str | None) -> list[Sheet]:
    """The text divided at each usual delimiter that it holds."""
    check_size(path.stat().st_size, MAX_TEXT_BYTES)
    sample = _sample(path)
    if sample and encoding is None:
        import chardet

        encoding = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
        if encoding is None:
            raise UserError(f"not a CSV or xlsx table. {SAVE_AGAIN}")
    encoding = encoding or "utf-8"
    try:
        with path.open(encoding=encoding, errors="replace") as stream:
            start = stream.read(_SAMPLE_BYTES)
    except (LookupError, ValueError) as error:
        raise UserError(f"it cannot be read as {encoding!r}. Give an --encoding such as utf-8 or cp1252.") from error
    if 20 * start.count("\0") > len(start):
        raise UserError(f"not a CSV or xlsx table. {SAVE_AGAIN}")
    encoding = codecs.lookup(encoding).name
    delimiters = [delimiter for delimiter in ",;\t|" if delimiter in start] or [","]
    return [Sheet(partial(_rows, path, encoding, delimiter), encoding=encoding) for delimiter in delimiters]


def _sample(path: Path) -> bytes:
    """The lines that are not plain ASCII, which alone show an encoding. Refuses too many lines on the way."""

    def is_telling(data: bytes) -> bool:
        return not data.isascii() or 4 * data.count(0) > len(data)  # UTF-16 is full of zeros

    sample, lines = bytearray(), 0
    with path.open("rb") as stream:
        while block := stream.read(1 << 20) + stream.readline(1 << 20):
            lines += block.count(b"\n") or block.count(b"\r")
            if lines > MAX_LINES:
                raise UserError(f"past the limit of {MAX_LINES:,} lines. Divide the table.")
            if len(sample) < _SAMPLE_BYTES and is_telling(block):
                sample += b"".join(line for line in block.splitlines(keepends=True) if is_telling(line))
    return bytes(sample[:_SAMPLE_BYTES])


def _rows(path: Path, encoding: str, delimiter: str, faults: dict[str, set[int]]) -> Generator[Row, None, None]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_LENGTH))
    taken: list[str] = []  # the lines of the row being read
    returned: deque[str] = deque()
    number = width = 0

    def lines() -> Iterator[str]:
        while line := returned.popleft() if returned else stream.readline():
            line = line.replace("\0", "") or "\n"  # the padding of fixed-width exports
            taken.append(line)
            yield line
        taken.append("")  # only an open quote makes the reader look past the last line for one row

    with path.open(encoding=encoding, errors="replace", newline="") as stream:
        returned.append(stream.readline().removeprefix("\ufeff"))
        while True:
            try:
                for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True):
                    if len(taken) > 1 and (not taken[-1] or _swallows_rows(taken, delimiter, width)):
                        break
                    number += 1
                    taken.clear()
                    if any(cells):
                        width = len(cells)
                        yield number, cells
                else:
                    return
                is_closed = bool(taken[-1])
            except csv.Error as error:
                if len(taken) == 1:
                    cause = f"has a cell past the limit of {MAX_CELL_LENGTH:,} characters"
                    raise UserError(f"row {number + 1} {cause}. Shorten it.") from error
                is_closed = False
            number += 1
            if not is_closed and delimiter != "\t":  # text divided by tabs often has no quoting at all
                raise UserError(f"row {number} cannot be read (a quote is never closed). Check the quotes in that row.")
            faults.setdefault("A quote opens on {rows} and does not close, so it is read as text.", set()).add(number)
            yield number, _with_stray_quote(taken[0], delimiter)
            returned.extendleft(filter(None, reversed(taken[1:])))
            taken.clear()


def _swallows_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Whether the lines of one row are really several rows, joined by a quote that was meant as text."""
    second = next((line for line in lines[1:] if line.strip()), "")
    if min(lines[0].count(delimiter), second.count(delimiter)) < max(1, width // 2):
        return False
    try:
        next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    # An inch or ditto mark at the end of a cell closes the quote validly.
    filled = [line for line in lines if line.strip()]
    are_whole = all(len(_with_stray_quote(line, delimiter)) == width for line in filled)
    is_no_chance = delimiter != "," or width > 4  # a few commas on each line may be those of prose
    return are_whole and (
        all(map(IMAGE_SUFFIX.search, filled)) or (is_no_chance and bool(re.search(r'\d"', lines[-1])))
    )


def _with_stray_quote(line: str, delimiter: str) -> list[str]:
    """The cells of one line, in which a quote that is not closed is text."""
    *cells, last = next(csv.reader([line.rstrip("\r\n") + "\n"], delimiter=delimiter, skipinitialspace=True)) or [""]
    return cells + (('"' + last[:-1]).split(delimiter) if last.endswith("\n") else [last])
