"""Everything that reaches the terminal: results on stdout, and progress and warnings on stderr."""

import json
import logging
import sys
import time
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

_SKIPS_LISTED = 20


def plain(text: object) -> str:
    """`text` with its control characters spelled out, so that a label or a file name cannot drive the terminal."""
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs") else c for c in str(text))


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
    cells = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print(" " * indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def print_skipped(skipped: Sequence[dict[str, str]]) -> None:
    """The closing count of what a run left out, and why."""
    for skip in skipped[:_SKIPS_LISTED]:
        warn(f"Skipped {skip['file']}: {skip['reason']}")
    if skipped:
        reasons = Counter(skip["reason"].split(" (")[0] for skip in skipped).most_common(5)
        warn(f"{len(skipped)} skipped: " + "; ".join(f"{count} {reason}" for reason, count in reasons))


class ProgressBar:
    """One line on stderr. It leaves the cursor alone, so a killed run leaves the terminal as it was."""

    def __init__(self) -> None:
        self._drawn_at = self._started_at = 0.0
        self._description, self._visible = "", False

    def __call__(self, description: str, done: int, total: int) -> None:
        now = time.monotonic()
        if description != self._description or done == 0:
            self._description, self._started_at = description, now
        if done >= total:
            self.clear()
        elif sys.stderr.isatty() and now - self._drawn_at > 0.1:
            filled = 24 * done // total
            left = f", {(now - self._started_at) * (total - done) / done:.0f} s left" if done else ""
            sys.stderr.write(f"\r\x1b[K{description} [{'#' * filled}{'.' * (24 - filled)}] {done}/{total}{left}")
            sys.stderr.flush()
            self._drawn_at, self._visible = now, True

    def clear(self) -> None:
        if self._visible:
            sys.stderr.write("\r\x1b[K")
            self._visible = False


class LogToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage())


BAR = ProgressBar()
