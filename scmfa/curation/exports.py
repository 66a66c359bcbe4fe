"""What corrections and shortlists share: the text that they accept, and the files that they write."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from scmfa.dataset.spreadsheet import write_table
from scmfa.errors import UserError
from scmfa.storage.outputs import Outputs

LONGEST_TEXT = 10_000


def checked_text(text: str, what: str, longest: int = LONGEST_TEXT) -> str:
    """`text` as the database can hold it, which is without half of a surrogate pair."""
    if len(text) > longest:
        raise UserError(f"{what} has at most {longest:,} characters, and this has {len(text):,}. Shorten it.")
    return text.encode("utf-8", "replace").decode()


def write_file(path: Path, save: Callable[[Path], object]) -> Path:
    (outputs := Outputs(path.parent)).require_free(path)
    return outputs.write(path, save)


def write_sheet(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> Path:
    return write_file(path, lambda new: write_table(new, header, rows))
