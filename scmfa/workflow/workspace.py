"""The workspace: where models, indexes, results and the cache live, and what it remembers between commands."""

import json
import logging
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scmfa.dataset.folders import FORMAT_1_STATE_FILE as STATE_FILE
from scmfa.errors import UserError
from scmfa.workflow import store
from scmfa.workflow.cache import Cache
from scmfa.workflow.folder_tasks import named
from scmfa.workflow.outputs import RECORD, Outputs
from scmfa.workflow.reading import remembered_options
from scmfa.workflow.runner import Runner

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from scmfa.dataset.collection import Collection

log = logging.getLogger("scmfa")
# The results of release 1.0.0, which kept no record of what it wrote.
_UNRECORDED = re.compile(
    r"report/(index\.html|styles\.png|(page|views)\.css|(data|page|work|wall|map|influence|evaluation|audit)\.js)"
    r"|report/(works/\d+/\d+|wall/(\d+-\d+|overview))\.webp"
    r"|influence/(graph\.(png|graphml)|styles\.(png|csv)|(edges|nodes|correlations)\.csv)"
)


class Workspace:
    """A folder that scmfa owns. Keyword arguments go to `Runner`: `jobs`, `device`, `scheduler` and `progress`."""

    def __init__(self, path: str | Path | None = None, **running: Any) -> None:
        self.path = Path(path or os.environ.get("SCMFA_WORKSPACE") or "scmfa-workspace").absolute()
        self.runner = Runner(**running)
        self.cache = Cache(self.path / "cache")
        self._ignored: set[Path] = set()

    def model_path(self, task: str) -> Path:
        return self.path / "models" / f"{store.file_stem(task)}.safetensors"

    def model_paths(self) -> list[Path]:
        """Each task's model. A copy under another name is ignored, with a warning."""
        return sorted(self._models())

    def model_headers(self) -> list[dict[str, Any]]:
        """The headers of the models that have a sound one, the oldest first."""
        return [header for header in self._models().values() if header]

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
            if not (self.path / RECORD).exists():
                Outputs(self.path).record((path, path) for path in self._unrecorded_results())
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
        from scmfa.dataset.collection import Collection

        if data is None:
            data, origin = self.last_collection(), "the one last used"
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
        options = self.reading_options(Path(data).expanduser())
        options |= {name: value for name, value in given.items() if value is not None}
        return named(self, Collection.load(data, exclude=[self.path], **options))

    def last_collection(self) -> Path | None:
        """Where the workspace's collection is, or was."""
        return Path(path) if (path := self.state().get("collection")) else None

    def reading_options(self, path: Path) -> dict[str, Any]:
        return remembered_options(path, self.state(), self.model_headers())

    def use(self, collection: "Collection") -> None:
        """Make `collection` the one that later commands take. Called once it is trained on or indexed."""
        self.note(collection)
        self.remember(collection=str(collection.path))

    def note(self, collection: "Collection") -> None:
        """Remember how a collection that was only looked at is read. It becomes the workspace's if that has none."""
        self.remember(options=self.state().get("options", {}) | {str(collection.path.resolve()): collection.options})
        default = self.last_collection() or os.environ.get("SCMFA_DATA")
        if not (default and Path(default).exists()) or Path(default).resolve() == collection.path.resolve():
            self.remember(collection=str(collection.path))

    def _models(self) -> dict[Path, dict[str, Any] | None]:
        """The header of each model file, the oldest first. A damaged one has None, and is named when it is loaded."""
        models = {}
        for path in sorted((self.path / "models").glob("[!.]*.safetensors"), key=lambda path: path.lstat().st_mtime):
            header = store.peek(path, "model")
            proper = self.model_path(header.get("task", "") if header else path.stem)
            if path == proper:
                models[path] = header if header and "about" in header else None
            elif path not in self._ignored:
                self._ignored.add(path)
                log.warning("Ignoring %s. To use it as a model, rename it to %s.", path, proper.name)
        return models

    def _unrecorded_results(self) -> list[Path]:
        # That release replaced a link with a folder, so what lies behind a link is the user's.
        folders = [folder for folder in (self.path / "report", self.path / "influence") if not folder.is_symlink()]
        files = [path for folder in folders for path in folder.rglob("*")]
        results = [path for path in files if _UNRECORDED.fullmatch(path.relative_to(self.path).as_posix())]
        plots = [path.with_suffix(".png") for path in self.path.glob("evaluations/*.json")]
        return [path for path in results + plots if path.is_file()]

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
