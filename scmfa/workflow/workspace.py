"""The workspace: where models, indexes, results and the cache live, and what it remembers between commands."""

import json
import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scmfa.collection.folders import WORKSPACE_MARKER as STATE_FILE
from scmfa.errors import UserError
from scmfa.workflow import store
from scmfa.workflow.cache import Cache
from scmfa.workflow.folder_tasks import named
from scmfa.workflow.runner import Runner

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from scmfa.collection.collection import Collection

log = logging.getLogger("scmfa")


class Workspace:
    """A folder that scmfa owns. Keyword arguments go to `Runner`: `jobs`, `device`, `scheduler` and `progress`."""

    def __init__(self, path: str | Path | None = None, **running: Any) -> None:
        self.path = Path(path or os.environ.get("SCMFA_WORKSPACE") or "scmfa-workspace").absolute()
        self.runner = Runner(**running)
        self.cache = Cache(self.path / "cache")

    def model_path(self, task: str) -> Path:
        return self.path / "models" / f"{store.file_stem(task)}.safetensors"

    def model_paths(self) -> list[Path]:
        return sorted((self.path / "models").glob("[!.]*.safetensors"))

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the workspace against other writers. Readers need no lock, since files are replaced whole."""
        from filelock import Timeout

        outermost = not self._lock.is_locked
        self._claim()
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            log.warning("Another command is using %s. Waiting for it to finish.", self.path)
            self._lock.acquire()
        try:
            if not (self.path / STATE_FILE).exists():
                self.remember()
            before = set(self.cache.shelves())
            yield
            if outermost:
                # A command that adds no shelf prunes none, so it spares an interrupted run that is to be resumed.
                if set(self.cache.shelves()) - before:
                    self.cache.prune(self.shelves_in_use() | self.cache.used)
                self.cache.used.clear()
        finally:
            self._lock.release()

    def state(self) -> dict[str, Any]:
        path = self.path / STATE_FILE
        try:
            return dict(json.loads(path.read_bytes())) if path.is_file() else {}
        except (TypeError, ValueError) as error:
            raise UserError(f"{path} is damaged. Replace its text with {{}} and name the collection again.") from error

    def remember(self, **entries: Any) -> None:
        store.write_atomically(self.path / STATE_FILE, json.dumps(self.state() | entries, indent=1).encode())

    def keep_shelves(self, owner: Path, names: Iterable[str]) -> None:
        """Spare these cache shelves from pruning for as long as the file `owner` exists."""
        kept = self.state().get("shelves", {}) | {owner.relative_to(self.path).as_posix(): sorted(names)}
        self.remember(shelves=kept)

    def shelves_in_use(self) -> set[str]:
        kept = self.state().get("shelves", {})
        return {name for owner, names in kept.items() if (self.path / owner).exists() for name in names}

    def cache_usage(self) -> dict[str, Any]:
        """The cache's path and size in bytes, and how many of those no model or index uses."""
        sizes, used = {shelf.folder.name: shelf.size() for shelf in self.cache.shelves()}, self.shelves_in_use()
        spare = sum(size for name, size in sizes.items() if name not in used)
        return {"path": str(self.cache.folder), "bytes": sum(sizes.values()), "spare": spare}

    def clear_cache(self) -> int:
        """Returns the bytes freed."""
        if not self.cache.folder.is_dir():
            return 0
        with self.writing():
            return self.cache.prune(set(), spare=0)

    def collection(
        self,
        data: str | Path | None = None,
        *,
        images: str | Path | None = None,
        file_column: str | None = None,
        artist_column: str | None = None,
        unlabelled: Sequence[str] | None = None,
    ) -> "Collection":
        """`data`, or else the collection last used, or else SCMFA_DATA, read with the options it was last given."""
        from scmfa.collection.collection import Collection

        state = self.state()
        if data is None:
            data, origin = state.get("collection"), "the one last used"
            if data is None:
                data, origin = os.environ.get("SCMFA_DATA") or None, "from SCMFA_DATA"
            if data is None:
                raise UserError("No collection is named. Give a folder or a table, or set SCMFA_DATA.")
            log.info("Collection: %s (%s)", data, origin)
        given = {
            "images": images,
            "file_column": file_column,
            "artist_column": artist_column,
            "unlabelled": unlabelled,
        }
        known = state.get("options", {}).get(str(Path(data).resolve()), {})
        options = known | {name: value for name, value in given.items() if value is not None}
        return named(self, Collection.load(data, exclude=[self.path], **options))

    def use(self, collection: "Collection") -> None:
        """Make `collection` the one that later commands take. Called once a job has succeeded on it."""
        options = self.state().get("options", {}) | {str(collection.path.resolve()): collection.options}
        self.remember(collection=str(collection.path), options=options)

    @cached_property
    def _lock(self) -> "BaseFileLock":
        from filelock import FileLock

        return FileLock(self.path / ".lock")

    def _claim(self) -> None:
        """Refuse a folder in which scmfa would overwrite or prune someone's own files."""
        if self.path.exists() and not self.path.is_dir():
            raise UserError(f"The workspace {self.path} is a file. Give --workspace a folder.")
        # The list comes first: another command that is starting here writes the state before anything else.
        foreign = {entry.name for entry in self.path.glob("[!.]*")} - {"models", "indexes"}
        if foreign and not (self.path / STATE_FILE).exists():
            raise UserError(f"{self.path} holds other files. Give --workspace a new or empty folder.")
        self.path.mkdir(parents=True, exist_ok=True)
