"""Where a table is in its file: the sheet or delimiter, the header row, and the columns that name the images."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from scmfa.dataset.finder import Finder
from scmfa.dataset.headers import Headers, columns_are, header_words, position
from scmfa.dataset.matching import match_cells
from scmfa.dataset.references import IMAGE_SUFFIX
from scmfa.dataset.rows import Row, Sheet, text_sheets
from scmfa.dataset.text import listed
from scmfa.dataset.workbook import workbook_sheets
from scmfa.errors import UserError

_HEADER_WITHIN = 30
_ENOUGH_MATCHES = 200
# Past this many rows, a column with an unlikely header is tried on every `_STRIDE`th row only.
_EVERY_CELL_WITHIN, _STRIDE = 5000, 20


class Layout(NamedTuple):
    """A table's header, and the first of the rows under it. `header_row` is 0 if the header is made up."""

    sheet: Sheet
    header: list[str]
    header_row: int
    top: list[Row]

    def body(self) -> Iterator[Row]:
        return (row for row in self.sheet.read() if row[0] > self.header_row)


def sheets_of(path: Path, encoding: str | None) -> list[Sheet]:
    """Each way to read the file."""
    with path.open("rb") as stream:
        is_workbook = stream.read(4) == b"PK\x03\x04"
    return workbook_sheets(path) if is_workbook else text_sheets(path, encoding)


def top_rows(sheet: Sheet) -> tuple[list[Row], UserError | None]:
    """The first rows that are not empty, and the error that cut them short."""
    top: list[Row] = []
    try:
        with closing(sheet.read()) as rows:
            stripped = ((number, [cell.strip() for cell in cells]) for number, cells in rows)
            top.extend(islice((row for row in stripped if any(row[1])), _HEADER_WITHIN + 10))
    except UserError as error:  # with the wrong delimiter, sound quoting can look broken
        return top, error
    return top, None


def find_layout(
    sheets: list[Sheet], file_column: str | None, headers: Headers, finder: Finder, warnings: list[str]
) -> Layout:
    """The reading that looks most like a table of these images."""
    ranked, failure = [], None
    for sheet in sheets:
        top, error = top_rows(sheet)
        failure = failure or error
        if not top:
            continue
        layout = _with_header(sheet, top, file_column, headers, finder)
        is_named = file_column is not None and position(layout.header, file_column) is not None
        known = sum(map(headers.is_known, layout.header))
        cells = [cell for _, row in layout.top[:10] for cell in row if cell]
        has_images = len(sheets) > 1 and (any(map(finder.on_disk, cells)) or any(map(finder.may_find, cells)))
        if sheet.name is None:
            rank = is_named, known, has_images, _filled(layout.header)
        else:
            has_files = any(headers.playing(layout.header, part) for part in ("file", "accession"))
            rank = is_named, has_images and has_files, has_images and known > 0, 2 * has_files + has_images
        ranked.append((rank, layout, error))
    if not ranked:
        raise failure or UserError("the table is empty. Add a header with a file column, and a row for each image.")
    best, layout, error = max(ranked, key=lambda entry: entry[0])
    if error:
        raise error
    if others := [repr(other.sheet.name) for rank, other, _ in ranked if rank == best and other.sheet.name][1:]:
        warnings.append(f"Only the sheet {layout.sheet.name!r} is read, and not {listed(others)}.")
    if not layout.header_row:
        warnings.append("The first row names an image, so there is no header and the columns are numbered. Add one.")
    return layout


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _with_header(sheet: Sheet, top: list[Row], file_column: str | None, headers: Headers, finder: Finder) -> Layout:
    """Take for the header the row with most header words above the first work, or else the first full row."""
    widest = max(_filled(cells) for _, cells in top)
    candidates = []
    for i, (_, cells) in enumerate(top[:_HEADER_WITHIN]):
        filled = _filled(cells)
        known = sum(map(headers.is_known, cells))
        is_given = file_column is not None and position(cells, file_column) is not None
        is_full = 2 * filled > widest
        if not is_given and _is_a_work(cells, known, is_full or i == len(top) - 1, finder, headers):
            break
        has_files = known > 1 and any(headers.playing(cells, part) for part in ("file", "accession"))
        # A lone cell is a title, such as "Image", unless the table has just that column.
        score = known + 2 * has_files + 100 * is_given
        candidates.append((score if filled > 1 else min(score, 0.5), is_full, -i))
        if is_full and filled > 1 and (is_given if file_column else has_files):
            break
    if candidates and any((best := max(candidates))[:2]):
        number, header = top[-best[2]]
        return Layout(sheet, header, number, top[1 - best[2] :])
    return Layout(sheet, [f"column {i + 1}" for i in range(max(len(cells) for _, cells in top))], 0, top)


def _is_a_work(cells: list[str], known: int, is_full: bool, finder: Finder, headers: Headers) -> bool:
    """Whether a row with `known` header words names an image."""
    if not is_full:
        return False
    if any((suffix := IMAGE_SUFFIX.search(cell)) and cell[: suffix.start()][-1:].isalnum() for cell in cells):
        return True
    return known < 2 and bool(match_cells(filter(finder.may_find, cells), finder, headers.words).images)


def file_columns(layout: Layout, given: str | None, headers: Headers, finder: Finder, warnings: list[str]) -> list[int]:
    """The column whose cells name the images, and then its repeats, such as "Image 2" after "Image 1"."""
    header = layout.header
    first = _survey(layout, headers, finder, warnings) if given is None else position(header, given)
    if first is None:
        cause = f"there is no column {given!r}" if given else "no column names the images"
        raise UserError(
            f"{cause}. Name the column with --file-column, and their folder with --images. {columns_are(header)}"
        )

    def unnumbered(index: int) -> str:
        return "".join(header_words(header[index])).rstrip("0123456789")

    def is_repeat(index: int) -> bool:
        cells = [row[index] for _, row in layout.top if index < len(row) and row[index]]
        is_file = headers.rank(header[index], "file") and not cells
        return bool(is_file or any(map(IMAGE_SUFFIX.search, cells)) or (layout.header_row and any(map(found, cells))))

    def found(cell: str) -> bool:
        return bool(headers.rank(header[first], "file") and finder.find(cell))

    return [
        first,
        *(i for i in range(len(header)) if i != first and unnumbered(i) == unnumbered(first) and is_repeat(i)),
    ]


def _survey(layout: Layout, headers: Headers, finder: Finder, warnings: list[str]) -> int | None:
    """The column that finds most images, with a preference for the usual headers and against thumbnails."""
    header, words = layout.header, headers.words

    def is_small(index: int) -> bool:
        return words.occurs("thumbnails", header_words(header[index]))

    usual = headers.playing(header, "file") + headers.playing(header, "accession")
    if usual and all(usual[0] < len(cells) and finder.on_disk(cells[usual[0]]) for _, cells in layout.top):
        return usual[0]
    identifiers = usual + headers.playing(header, "identifier")
    with_suffix = {i for _, cells in layout.top for i, cell in enumerate(cells) if IMAGE_SUFFIX.search(cell)}
    likely = [index for index in range(len(header)) if index in identifiers or index in with_suffix]
    hits: dict[int, list[str]] = defaultdict(list)
    misses: set[str] = set()  # most cells of a catalogue repeat
    rows = 0
    for rows, (_, cells) in enumerate(layout.body(), start=1):
        for index in range(len(header)) if rows <= _EVERY_CELL_WITHIN or rows % _STRIDE == 0 else likely:
            if index < len(cells) and (cell := cells[index]) and cell not in misses:
                if cell.strip() and finder.may_find(cell.strip()):
                    hits[index].append(cell.strip())
                elif rows <= _EVERY_CELL_WITHIN:
                    misses.add(cell)
        if rows % 200 == 0:
            telling = ({c for c in found if i in likely or not c.isdigit()} for i, found in hits.items())
            if any(len(found) >= min(_ENOUGH_MATCHES, len(finder.images)) for found in telling):
                break
            hits = defaultdict(list, {index: found[: 10 * _ENOUGH_MATCHES] for index, found in hits.items()})

    counts, doubtful = {}, set()
    dates = headers.playing(header, "date")
    for index, cells in hits.items():
        matches = match_cells(cells, finder, words)
        count = matches.found()
        if index not in likely:
            # A year, a width or a painter can equal a file's name by chance, but does not do so once for each row.
            if all(cell.isdigit() for cell in cells):
                doubtful.add(index)
                count *= 2 * count > rows and index not in dates and bool(header[index])
            count *= 2 * count >= sum(cell in matches.images for cell in cells)
        if count:
            counts[index] = count
    if not counts:
        return next(iter(usual or sorted(with_suffix & set(likely))), None)
    most = max((count for index, count in counts.items() if index not in doubtful), default=0)

    def preference(index: int) -> tuple[bool | int, ...]:
        is_sound = index not in doubtful and 2 * counts[index] >= most
        place = usual.index(index) if index in usual else len(usual)
        return is_sound, not is_small(index), -place, counts[index], index in with_suffix, index in likely, -index

    best = max(counts, key=preference)
    numbered = {index for index in counts if all(cell.isdigit() for cell in hits[index])}
    rivals = [index for index in numbered if hits[index] != hits[best] and counts[index] >= counts[best]]
    if best in numbered and best not in usual and (best in doubtful or rivals or with_suffix - {best}):
        warnings.append(
            f"The images were matched by the numbers in column {header[best]!r}. If that is wrong, give --file-column."
        )
    return best
