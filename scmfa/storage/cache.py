"""The cache: one namespace for each way of computing something, and in it one checksummed entry for each image."""

import os
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass
from io import FileIO
from pathlib import Path

import safetensors.numpy

from scmfa.storage.files import Arrays

SPARE_BYTES = 2 << 30  # kept of the namespaces that no model or index uses, so that going back to a preset is quick
# The cache may be a link to a disk that holds other things, so a namespace bears a mark. Format 1 has only names.
_MARK = ".scmfa-cache"
_UNMARKED = re.compile(r"digests|(pixels|fingerprints)-1-\d+|(encoders|space|vectors)-[0-9a-f]{24}")
_HASH = re.compile(r"[0-9a-f]{24}|[0-9a-f]{32}")


@dataclass(frozen=True)
class Namespace:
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

    def get_arrays(self, name: str) -> Arrays | None:
        return safetensors.numpy.load(bytes(content)) if (content := self.get(name)) else None

    def put(self, name: str, content: bytes) -> None:
        if not self.folder.is_dir():
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / _MARK).touch()
        with (self.folder / name).open("wb") as file:
            file.writelines([content, _trailer(content)])

    def size(self) -> int:
        return sum(entry.stat().st_size for entry in self._entries())

    def delete(self) -> None:
        """Delete the entries, and the folder unless it holds something else."""
        for entry in self._entries():
            Path(entry).unlink()
        if self.names() <= {_MARK}:
            (self.folder / _MARK).unlink(missing_ok=True)
            with suppress(NotADirectoryError):  # the user's link
                self.folder.rmdir()

    def _entries(self) -> list[os.DirEntry[str]]:
        """The files that `put` wrote, known by a hash for a name or else by their checksum."""
        files = (entry for entry in os.scandir(self.folder) if entry.is_file(follow_symlinks=False))
        return [entry for entry in files if _HASH.fullmatch(entry.name) or self.get(entry.name)]


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.used: set[str] = set()

    def namespace(self, name: str) -> Namespace:
        self.used.add(name)
        return Namespace(self.folder / name)

    def namespaces(self) -> list[Namespace]:
        """Every namespace on disk, the most recently filled first."""
        folders = [folder for folder in self.folder.glob("*") if _is_namespace(folder)]
        return [Namespace(folder) for folder in sorted(folders, key=lambda folder: -folder.stat().st_mtime)]

    def forget(self, digests: set[str]) -> None:
        """Delete the entries of images that are gone."""
        for namespace in self.namespaces() if digests else []:
            for digest in digests & namespace.names():
                (namespace.folder / digest).unlink()

    def prune(self, needed: set[str], spare: int = SPARE_BYTES) -> int:
        """Delete the namespaces that are not `needed`, but for the newest `spare` bytes. Returns the bytes freed."""
        freed = 0
        for namespace in self.namespaces():
            if namespace.folder.name not in needed:
                size = namespace.size()
                spare -= size
                if spare <= 0:
                    namespace.delete()
                    freed += size
        return freed


def _is_namespace(folder: Path) -> bool:
    marked = os.path.lexists(folder / _MARK)  # Path.exists raises on a folder of another user's, such as lost+found
    return marked or (bool(_UNMARKED.fullmatch(folder.name)) and folder.is_dir())


def _trailer(content: bytes | memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(4, "little")
