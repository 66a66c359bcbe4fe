"""The cache: one shelf for each way of computing something, and on it one checksummed entry for each image."""

import os
import shutil
import zlib
from dataclasses import dataclass
from io import FileIO
from pathlib import Path

SPARE_BYTES = 2 << 30  # kept of the shelves that no model or index uses, so that going back to a preset is quick


@dataclass(frozen=True)
class Shelf:
    """An entry ends in its CRC-32, so one that is torn or damaged reads as absent and is computed again."""

    folder: Path

    def names(self) -> set[str]:
        return {entry.name for entry in os.scandir(self.folder)} if self.folder.is_dir() else set()

    def get(self, name: str) -> memoryview | None:
        try:
            with FileIO(f"{self.folder}/{name}") as file:  # unbuffered, since it is read whole
                stored = memoryview(file.readall())
        except OSError:
            return None
        content = stored[:-4]
        return content if len(content) and stored[-4:] == _trailer(content) else None

    def put(self, name: str, content: bytes) -> None:
        if not self.folder.is_dir():
            self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(content + _trailer(content))

    def size(self) -> int:
        return sum(entry.stat().st_size for entry in os.scandir(self.folder))


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.used: set[str] = set()

    def shelf(self, name: str) -> Shelf:
        self.used.add(name)
        return Shelf(self.folder / name)

    def shelves(self) -> list[Shelf]:
        """Every shelf on disk, the most recently filled first."""
        folders = [folder for folder in self.folder.glob("*") if folder.is_dir()]
        return [Shelf(folder) for folder in sorted(folders, key=lambda folder: -folder.stat().st_mtime)]

    def prune(self, needed: set[str], spare: int = SPARE_BYTES) -> int:
        """Delete the shelves that are not `needed`, but for the newest `spare` bytes. Returns the bytes freed."""
        freed = 0
        for shelf in self.shelves():
            if shelf.folder.name not in needed:
                size = shelf.size()
                spare -= size
                if spare <= 0:
                    shutil.rmtree(shelf.folder)
                    freed += size
        return freed


def _trailer(content: bytes | memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(4, "little")
