"""What the server holds: the collection as it is now, and the job that keeps the models in step with it."""

import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from scmfa.curation.corrections import Corrections
from scmfa.curation.shortlists import Shortlists
from scmfa.dataset.collection import Collection
from scmfa.dataset.corrected import uncorrected
from scmfa.dataset.folders import modification_times
from scmfa.errors import UserError, explained, without_commands
from scmfa.storage.files import key_of
from scmfa.storage.workspace import Workspace
from scmfa.web import stored
from scmfa.web.server import readings
from scmfa.web.server.jobs import Jobs
from scmfa.web.server.snapshot import Snapshot, id_of

if TYPE_CHECKING:
    from scmfa.config import Config

_BEHIND = "The findings do not include the latest changes. To bring them up to date, learn again under Start."


class Session:
    """Requests read `now` without a lock. `refresh` replaces it when anything has changed, whoever changed it."""

    def __init__(self, workspace: Workspace, collection: Collection, config: "Config | None") -> None:
        self.workspace, self.config, self.jobs = workspace, config, Jobs(workspace, self._after_job)
        self._lock, self._problem = threading.RLock(), ""
        self._parts: dict[str, tuple[Any, stored.Part | None]] = {}
        self._seen: tuple[Any, ...] = ()
        self._failed, self._is_due, self._has_started = "", False, False
        self._collection: Collection
        self._rows: dict[str, int]
        self._remembered = workspace.reading_options(collection.path)
        self._adopt(collection)
        self.refresh()

    def refresh(self) -> None:
        """A table that cannot be read, as while it is being saved, leaves the last reading in place."""
        with self._lock:
            self._reread()
            workspace, (marks, parts) = self.workspace, zip(*map(self._part, ("analysis", "wall")), strict=True)
            self._collection = named = workspace.named(self._collection)
            inputs, headers, own = (
                stored.inputs_of(workspace, named),
                workspace.model_headers(),
                workspace.last_collection(),
            )
            is_own = own is not None and own.resolve() == named.path.resolve()
            has_learned = is_own and (bool(headers) or self._has_index("embedding"))
            if (seen := (inputs, has_learned, list(named.labels), marks, self._rows)) != self._seen:
                self._is_due |= seen[:2] != self._seen[:2]
                self._seen, self.now = seen, Snapshot(named, self._rows, headers, has_learned, inputs, *parts)

    def keep_up(self) -> None:
        """Refresh, and start catching up: once for each change, and at the start, when an image may have changed."""
        with self._lock:
            self.refresh()
            is_stale = self.now.is_behind or (self.now.has_learned and not self._has_started)
            if self._is_due and is_stale and not self.jobs.running:
                self.start("update")

    def confirm(self) -> None:
        """Read a large collection again, since it may only have been recalled, and keep that for the next start."""
        if len(before := self._collection) >= readings.LARGE:
            collection = self._load(before.options)  # without the lock, which a correction would wait for
            readings.keep(self.workspace, collection)
            with self._lock:
                if collection.options == self._collection.options:
                    self._adopt(collection)

    def start(self, kind: str, **arguments: Any) -> None:
        with self._lock:
            collection = self.now.collection
            self.jobs.start(kind, {"path": str(collection.path), "options": collection.options} | arguments)
            self._is_due, self._has_started = False, True

    def cancel(self) -> None:
        """What the job had changed by then does not start another."""
        self.jobs.cancel()
        with self._lock:
            self.refresh()
            self.jobs.cancel(wait=False)
            self._is_due = False

    def read_with(self, columns: dict[str, str | None]) -> None:
        """Read the table again with other headers for its parts, which later commands use too."""
        with self._lock:
            collection = self._load(self._collection.options | columns)
            self.jobs.make_way()  # a job notes the options that it started with
            self.workspace.note(collection)
            self._remembered = self.workspace.reading_options(collection.path)
            self._adopt(collection)
            self._is_due = True
        self.keep_up()

    def corrections(self) -> Corrections:
        return Corrections(self.workspace, self.now.collection)

    def shortlists(self) -> Shortlists:
        return Shortlists(self.workspace, self.now.collection)

    def status(self) -> dict[str, Any]:
        job, now = self.jobs.status(), self.now
        catching_up = now.is_behind and (bool(job["job"]) or self._is_due)
        configs = [header["about"]["config"] for header in now.headers]
        return job | {
            "version": now.version,
            "catching_up": catching_up,
            "behind": now.is_behind,
            "trained": sorted(header["task"] for header in now.headers),
            "preset": configs[-1].get("name") if configs else None,
            "words": self._has_index("text"),
            "problem": without_commands(self._problem) or (_BEHIND if now.is_behind and not catching_up else None),
        }

    def _after_job(self) -> None:
        """A job finds the images of a table anew, and some may have come or gone with no change to the table."""
        with self._lock:
            self.refresh()
            if self.now.analysis and not self.now.fitting:
                self._adopt(self._load(self._collection.options))
                self.refresh()

    def _has_index(self, by: str) -> bool:
        return (self.workspace.path / "indexes" / f"{by}.safetensors").is_file()

    def _reread(self) -> None:
        original = uncorrected(self._collection)
        options, times = original.options, modification_times(original.path)
        if (remembered := self.workspace.reading_options(original.path)) != self._remembered:
            options = options | remembered  # a command was given other columns
        if (state := key_of(options, times)) == key_of(original.options, original.times):
            self._remembered, self._problem = remembered, ""
        elif state != self._failed:
            try:
                self._adopt(self._load(options))
                self._remembered = remembered
            except (UserError, OSError) as error:
                self._failed, self._problem = state, f"The collection is shown as it was last read. {explained(error)}"

    def _load(self, options: dict[str, Any]) -> Collection:
        return Collection.load(self._collection.path, exclude=[self.workspace.path], **options)

    def _adopt(self, collection: Collection) -> None:
        self._collection, self._problem = collection, ""
        self._rows = {id_of(name): row for row, name in enumerate(collection.names)}

    def _part(self, name: str) -> tuple[Any, stored.Part | None]:
        """A stored part, and the times of its file. One that is half written is read at the next call."""
        mark, before = None, self._parts.get(name, (None, None))
        with suppress(FileNotFoundError):
            status = stored.entry_path(self.workspace, self._collection, name).stat()
            mark = status.st_mtime_ns, status.st_size
        if mark != before[0]:
            part = stored.read_part(self.workspace, self._collection, name)
            before = self._parts[name] = before if mark and not part else (mark, part)
        return before
