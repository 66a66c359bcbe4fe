"""Long jobs, one at a time, in a process of their own: pages stay quick, and cancelling is a kill, which is safe."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from scmfa.errors import UserError, without_commands
from scmfa.storage.workspace import Workspace

_STOPPED = "The work stopped unexpectedly, perhaps for lack of memory. Start it again, and it resumes where it was."
_MOST_NOTICES = 10


@dataclass
class Job:
    kind: str
    process: "subprocess.Popen[str]"
    progress: dict[str, Any] = field(default_factory=lambda: {"step": "Starting", "done": 0, "total": 0})
    cancelled: bool = False
    ended: threading.Event = field(default_factory=threading.Event)


class Jobs:
    """The process stays for the next job, which is then spared its imports. `refresh` is called as each one ends."""

    def __init__(self, workspace: Workspace, refresh: Callable[[], None]) -> None:
        self._workspace, self._refresh, self._lock = workspace, refresh, threading.RLock()
        self._process: subprocess.Popen[str] | None = None
        self._job: Job | None = None
        self._error: str | None = None
        self._notices: list[str] = []
        self.results: dict[str, Any] = {}  # the last of each kind of job

    @property
    def running(self) -> bool:
        return self._job is not None

    def start(self, kind: str, arguments: dict[str, Any]) -> None:
        """A job that the user asks for takes the place of an "update", since it includes one."""
        with self._lock:
            self.make_way(stop_update=kind != "update")
            if self._process is None or self._process.poll() is not None:
                self._process = self._spawn()
            self._job = job = Job(kind, self._process)
            self._error, self._notices = None, self._notices if kind == "update" else []
            threading.Thread(target=self._follow, args=(job, {"kind": kind} | arguments), daemon=True).start()

    def make_way(self, *, stop_update: bool = True) -> None:
        """Stop an "update", which starts again by itself. Refuse while any other job is running."""
        with self._lock:
            if self._job and not self._job.cancelled:
                if not (stop_update and self._job.kind == "update"):
                    raise UserError("Something else is running. Wait for it to finish, or cancel it.")
                self._kill()

    def cancel(self, wait: bool = True) -> None:
        """Stop the job, or else dismiss what the last one had to say."""
        with self._lock:
            job, self._error, self._notices = self._job, None, []
            if job:
                self._kill()
        if job and wait:
            job.ended.wait()

    def close(self) -> None:
        self.cancel()
        if self._process:
            _end(self._process)

    def status(self) -> dict[str, Any]:
        with self._lock:
            job = {"kind": self._job.kind, "cancellable": True} | self._job.progress if self._job else None
            error, notices = self._error or "", list(map(without_commands, self._notices))
        can_replace = "--replace" in error  # what is in the way is of another collection
        return {"job": job, "error": without_commands(error) or None, "can_replace": can_replace, "notices": notices}

    def _kill(self) -> None:
        assert self._job
        self._job.cancelled, self._process = True, None
        self._job.process.kill()

    def _spawn(self) -> "subprocess.Popen[str]":
        runner = self._workspace.runner
        running = {"jobs": runner.jobs, "device": runner.device, "scheduler": runner.scheduler}
        # -P keeps the current folder off the path, and PYTHONPATH gives the very packages that this process has.
        command = [sys.executable, "-P", "-m", "scmfa.web.server.worker", self._workspace.path, json.dumps(running)]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "ascii"}
        return subprocess.Popen(list(map(str, command)), env=environment, **pipes)

    def _follow(self, job: Job, request: dict[str, Any]) -> None:
        process, ending = job.process, {"error": _STOPPED}
        assert process.stdin and process.stdout
        try:
            with suppress(OSError, ValueError):  # it was killed, perhaps in the middle of a line
                print(json.dumps(request), file=process.stdin, flush=True)
                for message in map(json.loads, process.stdout):
                    if "result" in message or "error" in message:
                        ending = message
                        break
                    self._hear(job, message)
            if job.cancelled or ending.get("error") == _STOPPED:
                _end(process)
            with suppress(UserError, OSError):  # the next refresh meets it too, and reports it
                self._refresh()
        finally:
            with self._lock:
                if "result" in ending:
                    self.results[job.kind] = ending["result"]
                if self._job is job:
                    self._job, self._error = None, None if job.cancelled else ending.get("error")
            job.ended.set()

    def _hear(self, job: Job, message: dict[str, Any]) -> None:
        if "step" in message:
            job.progress = message
        elif job.kind != "update":  # which would repeat the warnings of the training at every correction
            with self._lock:
                self._notices = list(dict.fromkeys([*self._notices, message["warning"]]))[:_MOST_NOTICES]


def _end(process: "subprocess.Popen[str]") -> None:
    process.kill()
    with suppress(OSError), process:  # closes its pipes, and waits
        pass
