"""What the reader of each layout hands to `Collection`."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


@dataclass(frozen=True)
class Skipped:
    """A file that is left out, and why."""

    file: str
    reason: str


class Listing(NamedTuple):
    """Images, with one entry each in every list but `skipped`. Their names are relative to `root`."""

    root: Path
    paths: list[Path]
    labels: dict[str, list[str | None]]
    split: list[str | None] | None
    skipped: list[Skipped]
    same_work: list[str | None] | None = None
