"""Saying so when numba compiles, since a first run is otherwise slow for no visible reason."""

import logging

from numba.core import event


class _Notice(event.Listener):
    def __init__(self) -> None:
        self.given = False

    def on_start(self, started: event.Event) -> None:
        kernel = started.data["dispatcher"]
        if not self.given and kernel.py_func.__module__.startswith("scmfa."):
            self.given = True
            later = "Later runs will reuse them."
            if kernel.stats.cache_path is None:
                later = "To keep them for later runs, set NUMBA_CACHE_DIR to a folder that you can write to."
            logging.getLogger("scmfa").info("Compiling kernels for this machine. %s", later)

    def on_end(self, _: event.Event) -> None:
        """numba's listeners must have one."""


def announce_compilation() -> None:
    """A kernel that loads from numba's cache raises no event."""
    event.register("numba:compile", _Notice())
