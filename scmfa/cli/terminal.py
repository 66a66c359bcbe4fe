"""Everything that reaches the terminal: results on stdout, and progress and warnings on stderr.

rich is imported where it is used, so that `--help` and `--json` do not load it.
"""

import json
import logging
import sys
import time
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.progress import Progress

_SKIPS_LISTED = 20
_ENDLESS = 2**30  # a width at which rich cuts nothing
_CONTROLS = "Cc", "Cs", "Zl", "Zp"  # Unicode categories


def plain(text: object) -> str:
    """`text` with its control characters spelled out, so that a label or a file name cannot drive the terminal."""
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in _CONTROLS else c for c in str(text))


def say(*lines: object) -> None:
    for line in lines:
        print(plain(line))


def warn(line: object) -> None:
    BAR.clear()
    print(plain(line), file=sys.stderr)


def print_json(result: Any) -> None:
    print(json.dumps(result, indent=1, allow_nan=False))


def print_table(rows: Iterable[Sequence[object]], indent: int = 2) -> None:
    """Columns padded to their widest cell, and never cut or wrapped, so that file names can be copied."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table.grid(padding=(0, 2))
    for row in rows:
        table.add_row(*(Text(plain(cell)) for cell in row))  # rich would read a bare string as markup
    for line in Console(width=_ENDLESS).render_lines(table, pad=False) if table.rows else []:
        print(" " * indent + "".join(segment.text for segment in line).rstrip())


def print_skipped(skipped: Sequence[dict[str, str]]) -> None:
    """The closing count of what a run left out, and why."""
    for skip in skipped if len(skipped) <= _SKIPS_LISTED else skipped[:3]:
        warn(f"Skipped {skip['file']}: {skip['reason']}")
    if skipped:
        reasons = Counter(skip["reason"].split(" (")[0] for skip in skipped).most_common(5)
        warn(f"{len(skipped)} skipped: " + "; ".join(f"{count} {reason}" for reason, count in reasons))


class ProgressBar:
    """One line on stderr, if that is a terminal."""

    def __init__(self) -> None:
        self._progress: Progress | None = None
        self._drawn_at = 0.0

    def __call__(self, description: str, done: int, total: int) -> None:
        if not sys.stderr.isatty():
            return
        description = plain(description)
        progress = self._progress = self._progress or _new_progress()
        (task,) = progress.tasks
        if description != task.description or done == 0:
            progress.reset(task.id, description=description)
        progress.update(task.id, completed=done, total=total)
        if done >= total:
            self.clear()
        elif time.monotonic() - self._drawn_at > 0.1:
            progress.start()
            progress.console.show_cursor()  # Ctrl-C ends the process at once, which would leave it hidden
            progress.refresh()
            self._drawn_at = time.monotonic()

    def clear(self) -> None:
        if self._progress and self._progress.live.is_started:
            self._progress.stop()


def _new_progress() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(24), MofNCompleteColumn(), TimeRemainingColumn()
    console = Console(stderr=True)
    progress = Progress(
        *columns,
        console=console,
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        disable=not console.is_interactive,
    )
    progress.add_task("")
    return progress


class LogToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage())


BAR = ProgressBar()
