"""Saying so when numba compiles, since a first run is otherwise slow for no visible reason."""

import logging

from numba.core import event


class _Notice(event.Listener):
    def __init__(self) -> None:
        self.given = False

    def on_start(self, _: event.Event) -> None:
        if not self.given:
            self.given = True
            logging.getLogger("scmfa").info("Compiling kernels for this machine. Later runs will reuse them.")

    def on_end(self, _: event.Event) -> None:
        """numba's listeners must have one."""


def announce_compilation() -> None:
    """A kernel that loads from numba's cache raises no event."""
    event.register("numba:compile", _Notice())
