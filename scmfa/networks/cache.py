"""The user's cache folder, which holds what is derived from a checkpoint and can be made again."""

import atexit
import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from scmfa.errors import UserError


def cache_folder() -> Path:
    """SCMFA_CACHE, or else `scmfa` in the platform's folder for caches. It may not exist yet."""
    if chosen := os.environ.get("SCMFA_CACHE"):
        return Path(chosen).expanduser()
    usual = {"darwin": "~/Library/Caches", "win32": os.environ.get("LOCALAPPDATA", "~")}.get(sys.platform, "~/.cache")
    return Path(os.environ.get("XDG_CACHE_HOME") or usual, "scmfa").expanduser()


def cached_folder(name: str, fill: Callable[[Path], None]) -> Path:
    """The cache's folder `name`, which `fill` writes on first use.

    The folder appears whole or not at all, and one process writes it while others wait. If the cache cannot be
    written, a temporary folder stands in until the process ends.
    """
    folder = cache_folder() / name
    with suppress(OSError):
        if not folder.is_dir():
            _fill_once(folder, fill)
        return folder
    try:
        spare = Path(tempfile.mkdtemp(prefix="scmfa-"))
        atexit.register(shutil.rmtree, spare, ignore_errors=True)
        fill(spare)
    except OSError as error:
        raise UserError(f"Cannot write to {folder.parent} ({error}). Set SCMFA_CACHE to a folder with room.") from error
    return spare


def _fill_once(folder: Path, fill: Callable[[Path], None]) -> None:
    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if folder.is_dir():
            return
        draft = Path(f"{folder}.part")
        draft.mkdir(exist_ok=True)  # a killed process may have left it
        try:
            fill(draft)
            draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def file_digest(path: Path) -> str:
    """The SHA-256 of a file, which is read again only when its size or modification time has changed."""
    status = path.stat()
    key = hashlib.sha256(repr((path.resolve(), status.st_size, status.st_mtime_ns)).encode()).hexdigest()
    note = cache_folder() / "digests" / key[:32]
    with suppress(OSError, UnicodeError):
        if len(digest := note.read_text()) == 64:
            return digest
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    with suppress(OSError):
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(digest)
    return digest


def noted_folder(name: str) -> list[Path]:
    """The folder that last went by this bare name, if any. Given a full path, it is noted under its name."""
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path raises on an unknown user's home)
    note = cache_folder() / "folders" / hashlib.sha256(os.fsencode(path.name)).hexdigest()[:32]
    with suppress(OSError):
        if path.is_absolute() and path.is_dir():
            note.parent.mkdir(parents=True, exist_ok=True)
            note.write_bytes(os.fsencode(path))
        elif name == path.name:
            return [Path(os.fsdecode(note.read_bytes()))]
    return []
