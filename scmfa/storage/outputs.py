"""Writing results among the user's files. Only a file that scmfa wrote, and nobody changed, is replaced or deleted."""

import logging
import os
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote, unquote_to_bytes

from scmfa.dataset.digests import file_digest
from scmfa.errors import UserError
from scmfa.storage.files import write_atomically

log = logging.getLogger("scmfa")
RECORD = ".scmfa-written"
_STAGING = ".scmfa-partial"


class Outputs:
    """The results under `root`. Its hidden file `RECORD` has a line for each: its digest and its relative path."""

    def __init__(self, root: Path) -> None:
        self._root, self._record = root, root / RECORD
        self.all_in_place = True  # until a result has to go beside its proper name
        self._lines = set(self._record.read_text("ascii", "ignore").splitlines()) if self._record.is_file() else set()

    def record(self, files: Iterable[tuple[Path, Path]]) -> None:
        """Note that scmfa writes each (content, destination). Appending lets commands do so at the same time."""
        new = {self._line(*file) for file in files} - self._lines
        with self._record.open("a", encoding="ascii") as record:
            record.write("".join(f"\n{line}" for line in sorted(new)))
        self._lines |= new

    def is_whole(self, folder: Path) -> bool:
        """Whether scmfa wrote results in `folder`, and each is still as it was written."""
        return bool(paths := self.under(folder)) and all(map(self.wrote, paths))

    def under(self, folder: Path) -> list[Path]:
        """Where in `folder` scmfa wrote results. They may have been changed since."""
        start = self._name(folder) + "/"
        names = {name for line in self._lines if (name := line.partition(" ")[2]).startswith(start)}
        return list(map(self._path, sorted(names)))

    def require_free(self, path: Path) -> None:
        """Refuse a name that the user's file has taken, where no other name will do."""
        if os.path.lexists(path) and not self.wrote(path):
            raise UserError(f"scmfa will not overwrite {path}, which it did not write or was edited. Move it away.")

    def write(self, path: Path, save: Callable[[Path], object]) -> Path:
        """Have `save` write one file, and return where it went: to `path`, or beside it if that name is taken."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=_STAGING, dir=path.parent) as staging:
            save(new := Path(staging, path.name))
            return self._move(new, path)

    @contextmanager
    def replacing(self, folder: Path) -> Iterator[Path]:
        """An empty folder, whose files take the place of scmfa's in `folder` once all of them are written."""
        staging = folder / _STAGING  # inside, since `folder` may be a link to another disk
        shutil.rmtree(staging, ignore_errors=True)
        try:
            staging.mkdir(parents=True)
            yield staging
            # The old files all go first, so that a kill never leaves a mixture of two results.
            self._clear(folder)
            for place, _, names in sorted(os.walk(staging)):
                self._move_all(Path(place), folder / Path(place).relative_to(staging), sorted(names))
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def _clear(self, folder: Path) -> None:
        emptied = set()
        for path in filter(self.wrote, self.under(folder)):
            try:
                path.unlink()
            except PermissionError:
                log.warning("%s is from an earlier run, and cannot be deleted. Is it open in another program?", path)
            emptied.add(path.parent)
        for parent in sorted(emptied - {folder}, reverse=True):
            with suppress(OSError):  # it still holds files
                parent.rmdir()
        self._lines = {line for line in self._lines if self._path(line.partition(" ")[2]).is_file()}
        write_atomically(self._record, "\n".join(sorted(self._lines)).encode())

    def _move_all(self, source: Path, target: Path, names: list[str]) -> None:
        """The files whose names are free are recorded together, since a report has thousands."""
        if names:
            target.mkdir(parents=True, exist_ok=True)
        moves = [(source / name, target / name) for name in names]
        free = {new: path for new, path in moves if not os.path.lexists(path)}
        self.record(free.items())
        for new, path in moves:
            if new in free:
                new.replace(path)
            else:
                self._move(new, path)

    def _move(self, new: Path, wanted: Path) -> Path:
        wanted.parent.mkdir(parents=True, exist_ok=True)
        path = wanted
        while not self._take(new, path):
            path = path.with_stem(f"{path.stem}.new")
        if path != wanted:
            self.all_in_place = False
            log.warning("Kept %s, which is yours or is open. The new result is %s.", wanted, path.name)
        return path

    def _take(self, new: Path, path: Path) -> bool:
        """Move `new` to `path`, unless the file there is the user's or cannot be replaced."""
        taken = os.path.lexists(path)
        if taken and not self.wrote(path):
            with suppress(OSError):
                return file_digest(path) == file_digest(new)
            return False
        self.record([(new, path)])
        try:
            new.replace(path)
        except PermissionError:  # on Windows, while another program has it open
            if not taken:
                raise
            return False
        return True

    def wrote(self, path: Path) -> bool:
        with suppress(OSError):
            return stat.S_ISREG(path.lstat().st_mode) and self._line(path, path) in self._lines
        return False

    def _line(self, content: Path, path: Path) -> str:
        return f"{file_digest(content)} {self._name(path)}"

    def _name(self, path: Path) -> str:
        """As the record has it. `Path.relative_to` would take longer than reading a small file."""
        return quote(os.fsencode("/".join(path.parts[len(self._root.parts) :])))

    def _path(self, name: str) -> Path:
        return self._root / os.fsdecode(unquote_to_bytes(name))
