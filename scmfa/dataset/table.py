"""A table of works: the rows that have images, read in bounded memory."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path

from scmfa.dataset.catalogue import Catalogue
from scmfa.dataset.finder import Finder
from scmfa.dataset.headers import Headers, columns_are, position
from scmfa.dataset.layout import Layout, file_columns, find_layout, sheets_of, top_rows
from scmfa.dataset.listing import Listing, Skipped, TableReading, image_names
from scmfa.dataset.matching import Matches, as_copies, match_cells, references_in
from scmfa.dataset.references import IMAGE_SUFFIX, parse_reference
from scmfa.dataset.rows import Row
from scmfa.dataset.text import listed, on_rows, printable, read_split, tidy
from scmfa.dataset.words import Words
from scmfa.errors import UserError

MAX_CELLS = 10_000_000
_ROLES = ("file", "artist", "qualifier", "title", "date", "medium", "accession", "split", "same_work")
_CELLS_HELD = 2_000_000  # of rows that may have an image. Past this it is leaner to read the file again.
_TOO_WIDE = "more cells than the header has", "put quotes round a value that holds the delimiter"

log = logging.getLogger("scmfa")


def read_table(
    path: Path,
    root: Path,
    given: Mapping[str, str | None],
    encoding: str | None,
    unlabelled: Sequence[str],
    words: Words,
    exclude: Iterable[Path],
) -> Listing:
    """Read a table whose files are under `root`. `given` has the user's header, or None, for each part."""
    headers, finder = Headers(words), Finder(root, exclude)
    warnings: list[str] = []
    try:
        layout = find_layout(sheets_of(path, encoding), given["file"], headers, finder, warnings)
        header = layout.header
        if all(cells == header for _, cells in layout.top):
            raise UserError("there are no rows under the header. Add a row for each image.")
        files = file_columns(layout, given["file"], headers, finder, warnings)
        located, skipped, matches = _locate(layout, files, finder, words)
        faults = [text.format(rows=on_rows(rows)) for text, rows in layout.sheet.faults.items()]
        if not located:
            raise UserError(
                f"none of the files in column {header[files[0]]!r} was found under {printable(str(root))}: "
                f"{skipped[0].file}, {skipped[0].reason}. {''.join(f'{fault} ' for fault in faults)}Give their folder "
                f"with --images, or another column with --file-column. {columns_are(header)}"
            )
        others = {part: name for part, name in given.items() if part != "file"}
        catalogue = Catalogue(header, located, files, others, unlabelled, headers, warnings)
    except UserError as error:
        raise UserError(f"{printable(path.name)}: {error}") from error
    except OSError as error:
        raise UserError(f"{printable(str(path))} cannot be read ({error.strerror}). Check the path.") from error

    labels = catalogue.labels()
    split = read_split(labels.pop("split")) if "split" in labels else None
    same_work = catalogue.views(labels.pop("same_work", None))
    paths, key = list(map(finder.path, located)), catalogue.key_column(same_work)
    warnings += faults + _encoding_warnings(layout, located, catalogue.parts.get("artist"), encoding is None)
    for warning in warnings:
        log.warning("%s: %s", printable(path.name), warning)
    unlisted, spare_copies = _unlisted(finder, located, matches, words)
    reading = TableReading(
        roles={part: header[catalogue.parts[part]] for part in _ROLES if part in catalogue.parts},
        columns={name: header[catalogue.columns[name]] for name in labels},
        key_column=header[key],
        descriptive=catalogue.descriptive(),
        encoding=layout.sheet.encoding,
        matching=matches.way,
        unlisted=unlisted,
        spare_copies=spare_copies,
        warnings=warnings,
    )
    records = catalogue.records(image_names(root, paths), key)
    return Listing(root, paths, labels, split, skipped, same_work, records, reading)


def has_column(path: Path, name: str) -> bool:
    """Whether one of a table's first rows has this header."""
    try:
        return any(position(row, name) is not None for sheet in sheets_of(path, None) for _, row in top_rows(sheet)[0])
    except UserError:
        return False


def _locate(
    layout: Layout, files: list[int], finder: Finder, words: Words
) -> tuple[dict[str, list[Row]], list[Skipped], Matches]:
    """The rows of each image, as wide as the header, and the files that are left out.

    The first pass keeps each row's file cells, and the whole of only those rows that may have an image.
    """
    header, width = layout.header, len(layout.header)
    entries: list[tuple[int, str]] = []
    hopeful: dict[str, None] = {}
    held: dict[int, list[str]] | None = {}
    too_wide = set()
    for number, cells in layout.body():
        own = [cell for index in files if index < len(cells) and (cell := cells[index].strip())]
        if not own or own[0] == header[files[0]]:
            stripped = [cell.strip() for cell in cells]
            if not any(stripped) or stripped == header:  # joined exports repeat the header
                continue
        if len(cells) > width and any(cell.strip() for cell in cells[width:]):
            too_wide.add(number)  # an unquoted "Monet, Claude" shifts every later label into the wrong column
        for cell in own or [""]:
            entries.append((number, cell))
            if cell and (cell in hopeful or finder.may_find(cell)):
                hopeful[cell] = None
                if held is not None:
                    held[number] = cells
                    held = held if len(held) * width <= _CELLS_HELD else None

    matches = match_cells(hopeful, finder, words)
    rows_of: dict[str, dict[int, None]] = {}
    skipped = []
    entries.reverse()
    while entries:  # each entry is freed as its `Skipped` is made
        number, cell = entries.pop()
        for text in references_in(cell, finder) or [cell] if cell in hopeful else [cell]:
            if number in too_wide or text in matches.problems:
                cause, details = _TOO_WIDE if number in too_wide else matches.problems[text]
                reason = f"{cause} (row {number}: {details})"
            elif text in matches.images:
                rows_of.setdefault(matches.images[text], {})[number] = None
                continue
            else:
                reason = f"the file is missing (row {number})" if text else f"the file cell is empty (row {number})"
            skipped.append(Skipped(printable(text) or f"row {number}", reason))

    wanted = {number for numbers in rows_of.values() for number in numbers}
    if sum(map(len, rows_of.values())) * width > MAX_CELLS:
        raise UserError(
            f"the rows with images are past the limit of {MAX_CELLS:,} cells. Delete the columns that are not needed."
        )
    kept = {
        number: [cell.strip() for cell in cells[:width]] + [""] * (width - len(cells))
        for number, cells in (layout.body() if held is None else held.items())
        if number in wanted
    }
    return {image: [(number, kept[number]) for number in rows] for image, rows in rows_of.items()}, skipped, matches


def _unlisted(finder: Finder, located: dict[str, list[Row]], matches: Matches, words: Words) -> tuple[list[str], ...]:
    """The images that no row names, and the spare copies of those that are read.

    A folder that holds none of the table's images is not searched.
    """
    if all(Path(image).is_absolute() for image in located):
        return [], []
    spare = matches.spare_copies - located.keys()
    rest = set(finder.images).difference(matches.images.values(), spare)
    if rest:  # some are named in a column of thumbnails, or are masters of the files that are named
        cells = {cell for rows in located.values() for _, row in rows for cell in row if IMAGE_SUFFIX.search(cell)}
        spare |= rest.intersection(found[0] for cell in cells if len(found := finder.find(cell)) == 1)
        for image in rest:
            namesakes = finder.named(parse_reference(image).stem)
            if any(other in located and as_copies([other, image], words) for other in namesakes[:6]):
                spare.add(image)
    return sorted(map(printable, rest - spare)), sorted(map(printable, spare))


def _encoding_warnings(layout: Layout, located: dict[str, list[Row]], artist: int | None, guessed: bool) -> list[str]:
    """Name a code page that was guessed, with text to judge it by, and the rows that the encoding cannot read."""
    encoding = layout.sheet.encoding
    if encoding is None:
        return []
    rows = [row for rows in located.values() for row in rows]
    warnings = []
    if guessed and not str(encoding).startswith("utf"):
        names = [cells[artist] for _, cells in rows if artist is not None and not cells[artist].isascii()]
        names = names or [cell for _, cells in rows + layout.top for cell in cells if not cell.isascii()]
        sample = listed([repr(tidy(name)[:40]) for name in islice(dict.fromkeys(names), 3)])
        gives = f", which gives {sample}" if names else ""
        warnings.append(
            f"It is not valid UTF-8, so its encoding was guessed as {encoding}{gives}. If that is wrong, save it "
            "as CSV UTF-8. Or give --encoding: for UTF-8 with a stray byte, --encoding utf-8 names the row."
        )
    if damaged := [number for number, cells in rows if "\ufffd" in "".join(cells)]:
        warnings.append(
            f"A character on {on_rows(damaged)} cannot be read as {encoding}. Retype it. Or give --encoding."
        )
    return warnings
