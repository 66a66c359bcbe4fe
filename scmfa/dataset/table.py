"""A table of works: finding its header, its columns and the image that each row names."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from scmfa.dataset.folders import Finder
from scmfa.dataset.listing import Listing, Skipped
from scmfa.dataset.rows import Row, check_extent, readings
from scmfa.dataset.text import label_key, printable, read_split, tidy, unify_labels
from scmfa.errors import UserError

# In order of preference, without case, spaces or punctuation.
ACCESSION_HEADERS = ("accessionnumber", "accessionno", "accession", "inventorynumber", "objectnumber")
_FILE_HEADERS = (
    *("file", "filename", "filepath", "imagefile", "imagefilename", "imagepath", "path", "image", "imagename"),
    *ACCESSION_HEADERS,
)
_ARTIST_HEADERS = ("artist", "painter", "artistname", "paintername", "creator", "maker", "author")
_HEADER_WITHIN = 30

log = logging.getLogger("scmfa")


def read_table(
    path: Path,
    root: Path,
    file_column: str | None,
    artist_column: str | None,
    unlabelled: Sequence[str],
    exclude: Iterable[Path],
) -> Listing:
    """Read a table whose file column is relative to `root`. Every other named column is a label."""
    try:
        header, body = _find_header(path, file_column)
        file_index = _position(header, file_column, _FILE_HEADERS)
        assert file_index is not None
        columns = _label_columns(header, file_index, artist_column)
        rows = [row for row in body if row[1] != header]  # joined exports repeat the header
        check_extent(len(rows), len(rows) * len(header))
        if not rows:
            raise UserError("there are no rows under the header. Add a row for each image.")
        located, skipped = _locate(rows, header, file_index, Finder(root, exclude))
        if not located:
            raise UserError(
                f"none of the files in column {header[file_index]!r} was found under {printable(str(root))} "
                f"({skipped[0].file}: {skipped[0].reason}). Give their folder with --images, or another column with "
                f"--file-column. {_columns_are(header)}"
            )
    except UserError as error:
        raise UserError(f"{printable(path.name)}: {error}") from error
    except OSError as error:
        raise UserError(f"{printable(str(path))} cannot be read ({error.strerror}). Check the path.") from error

    labels = {
        name: _column(name, index, located, () if name == "split" else unlabelled) for name, index in columns.items()
    }
    split = read_split(labels.pop("split")) if "split" in labels else None
    same_work = labels.pop("same_work", None)
    return Listing(root, list(located), labels, split, skipped, same_work)


def has_column(path: Path, name: str) -> bool:
    try:
        _find_header(path, name)
    except UserError:
        return False
    return True


def bare_header(header: str) -> str:
    """A header without case, spaces or punctuation."""
    return re.sub(r"[\s_.\-]", "", label_key(header))


def _position(header: list[str], given: str | None, usual: Sequence[str]) -> int | None:
    keys = [bare_header(cell) for cell in header]
    return next((keys.index(key) for key in ([bare_header(given)] if given else usual) if key in keys), None)


def _columns_are(header: list[str]) -> str:
    names = [tidy(cell)[:40] for cell in header if cell]
    return f"The columns are: {', '.join(names[:40])}{', ...' if len(names) > 40 else ''}."


def _find_header(path: Path, file_column: str | None) -> tuple[list[str], Iterator[Row]]:
    """The first row that names the file column, under whichever sheet or delimiter has one, and the rows after it."""
    widest: list[str] = []
    lone = failure = None
    for rows in readings(path):
        top: list[Row] = []
        try:
            top.extend(islice(rows, _HEADER_WITHIN))
            error = None
        except UserError as caught:  # with the wrong delimiter, sound quoting can look broken
            error = caught
        for i, (_, cells) in enumerate(top):
            filled = sum(map(bool, cells))
            if _position(cells, file_column, _FILE_HEADERS) is not None:
                if filled > 1 and error:
                    raise error
                if filled > 1:
                    return cells, chain(top[i + 1 :], rows)
                if not error:  # a title such as "Image", unless the table has just this column
                    lone = lone or (cells, chain(top[i + 1 :], rows))
            if filled > sum(map(bool, widest)):
                widest = cells
        failure = failure or error
    if lone:
        return lone
    if failure:
        raise failure
    if not widest:
        raise UserError("the table is empty. Add a header with a file column, and a row for each image.")
    cause = f"there is no column {file_column!r}" if file_column else "no header looks like a column of file names"
    raise UserError(f"{cause}. Name the column with --file-column. {_columns_are(widest)}")


def _label_columns(header: list[str], file_index: int, artist_column: str | None) -> dict[str, int]:
    artist = _position(header, artist_column, _ARTIST_HEADERS)
    if artist_column and artist is None:
        raise UserError(f"there is no column {artist_column!r} for --artist-column. {_columns_are(header)}")
    columns = {} if artist is None else {"artist": artist}
    for index, cell in enumerate(header):
        if cell and index not in (file_index, artist):
            name = "same_work" if bare_header(cell) == "samework" else tidy(cell).lower()
            if name in columns:
                log.warning("Two columns count as %r, so column %d is %r.", name, index + 1, f"{name} {index + 1}")
                name = f"{name} {index + 1}"
            columns[name] = index
    return columns


def _locate(
    rows: list[Row], header: list[str], file_index: int, finder: Finder
) -> tuple[dict[Path, list[Row]], list[Skipped]]:
    """The rows of each image, padded to the header's width, and the rows that give no image."""
    located: dict[Path, list[Row]] = {}
    skipped = []
    for number, cells in rows:
        cells += [""] * (len(header) - len(cells))
        reference = cells[file_index]
        matches = finder.find(reference) if reference else []
        if any(cells[len(header) :]):
            # An unquoted "Monet, Claude" shifts every later label into the wrong column.
            problem = "more cells than the header has; put quotes round a value that holds the delimiter"
        elif len(matches) == 1:
            located.setdefault(matches[0], []).append((number, cells))
            continue
        elif matches:
            examples = ", ".join(printable("/".join(path.parts[-2:])) for path in matches[:3])
            problem = f"{len(matches)} images match ({examples}); write the path of one"
        else:
            problem = "the file is missing" if reference else "the file cell is empty"
        skipped.append(Skipped(printable(reference) or f"row {number}", f"row {number}: {problem}"))
    return located, skipped


def _column(name: str, index: int, located: dict[Path, list[Row]], unlabelled: Sequence[str]) -> list[str | None]:
    """One label for each image. Rows of one image may repeat or complete each other; if they disagree it has none."""
    values = iter(unify_labels([cells[index] for rows in located.values() for _, cells in rows], unlabelled))
    labels = []
    for path, rows in located.items():
        row_of = {value: number for number, _ in rows if (value := next(values))}
        if len(row_of) > 1:
            claims = " and ".join(f"{value!r} on row {number}" for value, number in islice(row_of.items(), 5))
            log.warning("%s has %s %s, so it has no %s. Keep one row.", printable(path.name), name, claims, name)
        labels.append(next(iter(row_of)) if len(row_of) == 1 else None)
    return labels
