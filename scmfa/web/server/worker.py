"""The process that runs the app's jobs. It reads a line of JSON for each, and answers with lines of JSON."""

import json
import logging
import os
import signal
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor, wait
from queue import SimpleQueue
from typing import IO, Any

from scmfa.config import Config
from scmfa.dataset.collection import Collection
from scmfa.errors import UserError, explained
from scmfa.search.indexing import update_index
from scmfa.storage.workspace import WAITING, Workspace
from scmfa.web.catch_up import catch_up
from scmfa.web.presets import download_bytes
from scmfa.web.stored import inputs_of

log = logging.getLogger("scmfa")
_NICENESS = 5  # so that pages and answers come first


class Channel(logging.Handler):
    """Progress and warnings, on their way to the server."""

    def __init__(self, stream: IO[str]) -> None:
        super().__init__(logging.WARNING)
        self._stream, self._sending, self._last = stream, threading.Lock(), 0.0

    def send(self, **message: Any) -> None:
        with self._sending:
            print(json.dumps(message), file=self._stream, flush=True)

    def progress(self, step: str, done: int, total: int) -> None:
        if done in (0, total) or time.monotonic() - self._last > 0.2:
            self._last = time.monotonic()
            self.send(step=step, done=done, total=total)

    def emit(self, record: logging.LogRecord) -> None:
        if record.msg == WAITING:
            self.progress("Waiting for another command to finish", 0, 0)
        elif record.name == log.name:  # a download has its own step
            self.send(warning=record.getMessage())


def run(workspace: Workspace, job: dict[str, Any]) -> dict[str, Any]:
    collection = workspace.named(Collection.load(job["path"], exclude=[workspace.path], **job["options"]))
    config = Config.from_table(job["config"], "The config") if job.get("config") else None
    if config:
        _download(workspace, config)
    if job["kind"] == "index":
        update_index(workspace, collection, "text", config=config, use=False)
        config = None
    catch_up(workspace, collection, job.get("tasks", ()), config, replace=job.get("replace", False))
    if job["kind"] != "report":
        return {}
    from scmfa.web.site import write_report

    collection = workspace.named(collection)
    report = write_report(workspace, collection, show=job["show"])
    made_from = {"inputs": inputs_of(workspace, collection), "provenance": workspace.state()["provenance of report"]}
    return made_from | {"sent": report.sent, "left_out": report.left_out}


def _download(workspace: Workspace, config: Config) -> None:
    """Before any image is read, so that a failure comes at once. Progress is in megabytes."""
    total, networks = download_bytes(config), {network for block in config.blocks if (network := block.network())}
    with ThreadPoolExecutor(1) as pool:
        downloads = [pool.submit(network.pinned) for network in networks if total]
        while wait(downloads, timeout=0.3).not_done:
            workspace.runner.progress("Downloading, in MB", (total - download_bytes(config)) // 10**6, total // 10**6)
    for download in downloads:
        download.result()


def _listen(stream: IO[str], jobs: "SimpleQueue[dict[str, Any]]") -> None:
    """The pipe closes when the server ends, however it ends, and no job outlives it."""
    try:
        for line in stream:
            jobs.put(json.loads(line))
    finally:
        os._exit(0)


def main(folder: str, running: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    channel, jobs = Channel(os.fdopen(os.dup(1), "w", encoding="ascii")), SimpleQueue[dict[str, Any]]()
    threading.Thread(target=_listen, args=[os.fdopen(os.dup(0), encoding="ascii"), jobs], daemon=True).start()
    os.dup2(2, 1)  # what a library prints is no message
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # on Windows, a read of the standard input blocks the loading of DLLs
    warnings.filterwarnings("ignore", module="PIL")
    log.addHandler(channel)
    workspace = Workspace(folder, progress=channel.progress, **json.loads(running))
    while True:
        try:
            channel.send(result=run(workspace, jobs.get()))
        except (UserError, OSError, MemoryError) as error:
            channel.send(error=explained(error))
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)
            channel.send(error=explained(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
