"""The workspace: where models, indexes, results and the cache live, and what it remembers between commands."""

import logging
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from scmfa.dataset.collection import Collection
from scmfa.dataset.folders import DATABASE_FILE, FORMAT_1_STATE_FILE, WORKSPACE_MARKERS, modification_times
from scmfa.errors import UserError
from scmfa.parallel.runner import Runner
from scmfa.storage import files, migrations
from scmfa.storage.cache import Cache
from scmfa.storage.database import Database
from scmfa.storage.decisions import Decisions
from scmfa.storage.outputs import RECORD, Outputs
from scmfa.storage.provenance import Provenance, is_current, of_source
from scmfa.storage.reading import FOLDER_COLUMN, folder_task, remembered_options

log = logging.getLogger("scmfa")
WAITING = "Another command is using %s. Waiting for it to finish."
Opened = TypeVar("Opened")


class Workspace:
    """A folder that scmfa owns, for models, indexes, results and the cache.

    One object can serve many threads, and keeps the models and indexes that it has opened.

    Parameters
    ----------
    path : str or Path, optional
        By default SCMFA_WORKSPACE, or else ./scmfa-workspace. It is made when something is first written.
    **running
        `jobs`, `device` and `scheduler`, as the commands take them, and `progress`, a function of a description, the
        count done and the total.

    Attributes
    ----------
    path : Path
        The folder, absolute.

    Examples
    --------
    >>> from scmfa import Workspace
    >>> workspace = Workspace("scmfa-workspace", jobs=2)
    >>> workspace.collection("paintings/paintings.csv").kind
    'table'
    >>> workspace.model_path("artist").name
    'artist.safetensors'
    """

    def __init__(self, path: str | Path | None = None, **running: Any) -> None:
        self.path = Path(path or os.environ.get("SCMFA_WORKSPACE") or "scmfa-workspace").absolute()
        with suppress(FileNotFoundError):
            self.path.stat()  # a loop of links fails here, and not later in pathlib's own way
        self.runner = Runner(**running)
        self.cache, self.database = Cache(self.path / "cache"), Database(self.path / DATABASE_FILE)
        self.decisions = Decisions(self.database)
        self._ignored: set[Path] = set()
        self._opened: dict[Path, tuple[Any, Any]] = {}
        self._opening = threading.RLock()

    def model_path(self, task: str) -> Path:
        """Where a task's model is stored.

        Parameters
        ----------
        task : str
            A label column.

        Returns
        -------
        path : Path
            It exists once the task is trained.
        """
        return self.path / "models" / f"{files.file_stem(task)}.safetensors"

    def model_paths(self) -> list[Path]:
        """Each task's model. A copy under another name is ignored, with a warning."""
        return sorted(self._models())

    def model_headers(self) -> list[dict[str, Any]]:
        """The headers of the models that have a sound one, the oldest first."""
        return [header for header in self._models().values() if header]

    def opened(self, path: Path, load: Callable[[Path], Opened]) -> Opened:
        """`load(path)`, which is kept until the file is replaced."""
        with self._opening:
            status = path.stat()
            signature = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
            if self._opened.get(path, (None,))[0] != signature:
                self._opened[path] = signature, load(path)
            return self._opened[path][1]

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the workspace against other writers, threads too. Readers need no lock: files are replaced whole."""
        from filelock import Timeout

        with self._opening:
            lock = self._lock
        if lock.is_locked:  # by this thread
            yield
            return
        self._claim()
        try:
            lock.acquire(timeout=0)
        except Timeout:
            log.warning(WAITING, self.path)
            lock.acquire()
        try:
            self._prepare()
            before = set(self.cache.namespaces())
            yield
            # A command that adds no namespace prunes none, so it spares an interrupted run that is to be resumed.
            if set(self.cache.namespaces()) - before:
                self.cache.prune(self._namespaces_in_use() | self.cache.used)
            self.cache.used.clear()
        finally:
            lock.release()

    def create(self) -> None:
        """Make the folder and the database's tables, without waiting for a command that is running."""
        self._claim()
        self.database.create()

    def write_result(self, name: str, inputs: Provenance, write: Callable[[Path, Outputs], None]) -> Path:
        """Have `write` fill a new folder of results, unless the one there is whole and came from these inputs."""
        folder = self.path / name
        with self.writing():
            outputs, key = Outputs(self.path), f"provenance of {name}"
            if not (is_current(self.state().get(key, {}), inputs) and outputs.is_whole(folder)):
                self.remember(**{key: {}})
                with outputs.replacing(folder) as staging:
                    write(staging, outputs)
                self.remember(**{key: inputs if outputs.all_in_place else {}})
        return folder

    def state(self) -> dict[str, Any]:
        return migrations.format_1_settings(self.path) | self.database.settings()

    def remember(self, **entries: Any) -> None:
        self.database.remember(entries)

    def keep_namespaces(self, owner: Path, names: Iterable[str]) -> None:
        """Spare these parts of the cache from pruning for as long as the file `owner` exists."""
        self.remember(
            shelves=self.state().get("shelves", {}) | {owner.relative_to(self.path).as_posix(): sorted(names)}
        )

    def cache_usage(self) -> dict[str, Any]:
        """How much disk the cache takes.

        Returns
        -------
        usage : dict
            Its `path`, its size in `bytes`, and the `spare` bytes that no model or index uses.
        """
        sizes, used = {each.folder.name: each.size() for each in self.cache.namespaces()}, self._namespaces_in_use()
        spare = sum(size for name, size in sizes.items() if name not in used)
        return {"path": str(self.cache.folder), "bytes": sum(sizes.values()), "spare": spare}

    def clear_cache(self) -> int:
        """Delete the cache. Models, indexes, corrections and shortlists stay.

        Returns
        -------
        freed : int
            In bytes.
        """
        if not self.cache.folder.is_dir():
            return 0
        with self.writing():
            self.database.forget_files()
            return self.cache.prune(set(), spare=0)

    def collection(self, data: str | Path | None = None, **reading: Any) -> Collection:
        """Read a collection with the options that it was last given.

        Parameters
        ----------
        data : str or Path, optional
            A folder or table. By default the collection last used, or else SCMFA_DATA.
        **reading
            The keywords of `Collection.load`, in place of those remembered.

        Returns
        -------
        collection : Collection
            With the workspace's `Corrections`. Label folders have the name of the task that they were trained as.
        """
        data, options = self.to_read(data, **reading)
        return self.named(Collection.load(data, exclude=[self.path], **options))

    def to_read(self, data: str | Path | None = None, **reading: Any) -> tuple[str | Path, dict[str, Any]]:
        """The place and the options that `collection` takes these arguments to mean."""
        if data is None:
            data, origin = self.last_collection(), "the one last used"
            if data is None:
                data, origin = os.environ.get("SCMFA_DATA") or None, "from SCMFA_DATA"
            if data is None:
                raise UserError("No collection is named. Give a folder or a table, or set SCMFA_DATA.")
            log.info("Collection: %s (%s)", data, origin)
        options = self.reading_options(Path(os.path.realpath(os.path.expanduser(data))))  # noqa: PTH111
        return data, options | {name: value for name, value in reading.items() if value is not None}

    def last_collection(self) -> Path | None:
        """Where the workspace's collection is, or was."""
        return Path(path) if (path := self.state().get("collection")) else None

    def reading_options(self, path: Path) -> dict[str, Any]:
        return remembered_options(path, self.state(), self.model_headers())

    def folder_task(self, collection: Collection) -> str | None:
        return folder_task(collection, self.state(), self.model_headers())

    def named(self, collection: Collection, task: str | None = None) -> Collection:
        """The corrected collection, with its folders as the column `task` or as the one they were trained as."""
        if collection.kind == "folders":
            collection = collection.named(task or self.folder_task(collection) or FOLDER_COLUMN)
        return self.corrected(collection)

    def corrected(self, collection: Collection) -> Collection:
        """The collection with the corrections that hold now, in place of any that it had."""
        return self.decisions.applied(collection)

    def source(self, path: Path) -> Provenance:
        """`of_source` of what `collection(path)` would give, without reading it."""
        return of_source(path, self.reading_options(path), modification_times(path) + self.decisions.times())

    def note(self, collection: Collection, *, use: bool = False) -> None:
        """Remember how a collection is read. With `use`, or if the workspace has none, later commands take it."""
        default, path = self.last_collection() or os.environ.get("SCMFA_DATA"), collection.path.resolve()
        use = use or not (default and Path(default).exists()) or Path(default).resolve() == path
        options = self.state().get("options", {}) | {str(path): collection.options}
        self.remember(options=options, **{"collection": str(collection.path)} if use else {})

    def _models(self) -> dict[Path, dict[str, Any] | None]:
        """The header of each model file, the oldest first. A damaged one has None, and is named when it is loaded."""
        models = {}
        for path in sorted((self.path / "models").glob("[!.]*.safetensors"), key=lambda path: path.lstat().st_mtime):
            header = files.peek(path, "model")
            proper = self.model_path(header.get("task", "") if header else path.stem)
            if path == proper:
                models[path] = header if header and "about" in header else None
            elif path not in self._ignored:
                self._ignored.add(path)
                log.warning("Ignoring %s. To use it as a model, rename it to %s.", path, proper.name)
        return models

    def _namespaces_in_use(self) -> set[str]:
        kept = self.state().get("shelves", {})
        return {name for owner, names in kept.items() if (self.path / owner).exists() for name in names}

    @cached_property
    def _lock(self) -> Any:
        from filelock import FileLock

        return FileLock(self.path / ".lock")

    def _claim(self) -> None:
        """Refuse a folder in which scmfa would overwrite or prune someone's own files."""
        if self.path.exists() and not self.path.is_dir():
            raise UserError(f"The workspace {self.path} is a file. Give --workspace a folder.")
        # The list comes first: another command that is starting here makes the database before anything else.
        foreign = {entry.name for entry in self.path.glob("[!.]*")} - {"models", "indexes"}
        if foreign and not any((self.path / name).exists() for name in WORKSPACE_MARKERS):
            raise UserError(f"{self.path} holds other files. Give --workspace a new or empty folder.")
        self.path.mkdir(parents=True, exist_ok=True)

    def _prepare(self) -> None:
        self.database.create()
        if (former := self.path / FORMAT_1_STATE_FILE).exists():
            self.database.remember(self.state())
            former.unlink()
        if not (self.path / RECORD).exists():
            Outputs(self.path).record((path, path) for path in migrations.unrecorded_results(self.path))
