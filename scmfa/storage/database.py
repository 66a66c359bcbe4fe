"""The workspace's SQLite file: its settings, the curator's own work, and what it knows of image files."""

import errno
import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from scmfa.dataset.digests import file_digest
from scmfa.errors import UserError

_SCHEMA = """
CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, signature TEXT, digest TEXT, collection TEXT);
CREATE TABLE IF NOT EXISTS pictures (recipe TEXT, digest TEXT, perceptual_hash BLOB, PRIMARY KEY (recipe, digest));
CREATE TABLE IF NOT EXISTS decisions (time INTEGER, action TEXT, work TEXT, field TEXT, value TEXT, was TEXT);
CREATE TABLE IF NOT EXISTS shortlists (name TEXT PRIMARY KEY, note TEXT);
CREATE TABLE IF NOT EXISTS listed (id INTEGER PRIMARY KEY, shortlist TEXT, work TEXT, note TEXT, picture BLOB);
"""
_SETTLED_SECONDS = 3  # an edit within one tick of the disk's clock would leave a file's times as they are


class Identity(NamedTuple):
    """A file's digest, which holds for as long as its signature does. An empty signature vouches for nothing."""

    signature: str
    digest: str


def identify(path: Path, known: Identity | None = None) -> Identity:
    """The signature includes the change time, which no program can set back. Windows has none, and does without."""
    status = path.stat()
    settled = time.time() - (status.st_mtime if os.name == "nt" else status.st_ctime) >= _SETTLED_SECONDS
    signature = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}" if settled else ""
    return known if known and signature and known.signature == signature else Identity(signature, file_digest(path))


class Database:
    """Each call has a connection of its own, so any thread may make it. Reading creates nothing."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def settings(self) -> dict[str, Any]:
        return {name: json.loads(value) for name, value in self.select("name, value FROM settings")}

    def remember(self, settings: Mapping[str, Any]) -> None:
        rows = [(name, json.dumps(value)) for name, value in settings.items()]
        self._change("REPLACE INTO settings VALUES (?, ?)", rows)

    def identities(self) -> dict[bytes, Identity]:
        """By `os.fsencode` of the path."""
        return {path: Identity(*rest) for path, *rest in self.select("path, signature, digest FROM files")}

    def digest(self, path: Path) -> str:
        """A file's digest now, without reading it if it is unchanged."""
        known = self.select("signature, digest FROM files WHERE path = ?", os.fsencode(path))
        return identify(path, Identity(*known[0]) if known else None).digest

    def record_files(self, collection: str, files: Mapping[bytes, Identity]) -> set[str]:
        """Note the files that a collection has now, and return the digests that no file has any more.

        A missing file of another collection may be on a disk that is not plugged in, so it stays unless it has moved.
        """
        before = {path: tuple(rest) for path, *rest in self.select("* FROM files")}
        now, digests = {path: (*own, collection) for path, own in files.items()}, {own.digest for own in files.values()}
        ours = (path for path, (_, digest, owner) in before.items() if owner == collection or digest in digests)
        gone = {path for path in ours if path not in files and not os.path.exists(path)}  # noqa: PTH110
        self._change("REPLACE INTO files VALUES (?, ?, ?, ?)", [(p, *r) for p, r in now.items() if before.get(p) != r])
        self._change("DELETE FROM files WHERE path = ?", [(path,) for path in gone])
        unused = {row[1] for row in before.values()} - {row[1] for p, row in (before | now).items() if p not in gone}
        self._change("DELETE FROM pictures WHERE digest = ?", [(digest,) for digest in unused])
        return unused

    def perceptual_hashes(self, recipe: str) -> dict[str, bytes]:
        return dict(self.select("digest, perceptual_hash FROM pictures WHERE recipe = ?", recipe))

    def record_hashes(self, recipe: str, hashes: Mapping[str, bytes]) -> None:
        self._change("REPLACE INTO pictures VALUES (?, ?, ?)", [(recipe, *row) for row in hashes.items()])

    def forget_files(self) -> None:
        with self._connected() as connection:
            connection.executescript(f"{_SCHEMA} DELETE FROM files; DELETE FROM pictures; VACUUM;")

    def has_copies(self, digest: str) -> bool:
        """Whether several of the files that were scanned have this content."""
        return len(self.select("1 FROM files WHERE digest = ?", digest)) > 1

    def create(self) -> None:
        """Make the file, or add the tables that one of an earlier release lacks."""
        with self._connected() as connection:
            connection.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")

    def select(self, query: str, *values: Any) -> list[Any]:
        """The rows of `SELECT query`. A table that is yet to be created has none."""
        if not self.path.is_file():
            return []
        with self._connected() as connection:
            try:
                return connection.execute(f"SELECT {query}", values).fetchall()
            except sqlite3.OperationalError as error:
                if str(error).startswith("no such table"):
                    return []
                raise

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """When the block ends, all of its changes are on the disk. After an error or a kill, none is."""
        with self._connected() as connection:
            connection.execute("PRAGMA synchronous = EXTRA")  # a power cut cannot bring the journal back
            connection.execute("PRAGMA secure_delete = ON")  # a removed note or picture leaves nothing in the file
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def _change(self, statement: str, rows: Iterable[tuple[Any, ...]]) -> None:
        if rows:
            with self._connected() as connection:
                connection.executemany(statement, rows)

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=60)) as connection, connection:
                yield connection
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                raise UserError(
                    f"{self.path} is damaged. Restore it from a backup. Or else empty the file, which loses its "
                    "corrections and shortlists, and name the collection again."
                ) from error
            full = error.sqlite_errorname.startswith(("SQLITE_FULL", "SQLITE_IOERR_WRITE"))
            raise OSError(errno.ENOSPC if full else errno.EIO, str(error), str(self.path)) from error
