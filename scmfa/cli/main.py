"""The `scmfa` command: its subcommands, and how it ends."""

import atexit
import errno
import gc
import io
import logging
import signal
import sys
import warnings

import typer

from scmfa.cli import attribute, demo, explore, learn, search, upkeep
from scmfa.cli.terminal import LogToStderr, warn
from scmfa.errors import UserError

app = typer.Typer(
    help="Attribute, recommend and map paintings. Start with: scmfa demo",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    learn.train,
    learn.evaluate,
    attribute.predict,
    attribute.audit,
    search.index,
    search.recommend,
    explore.influence,
    explore.report,
    upkeep.cache,
):
    app.command()(command)


def main() -> None:
    # Every stored file survives a kill, so Ctrl-C can end the process at once, even inside a long matrix product.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Imports make a great many objects and no garbage. Searching them for it is a fifth of a short command's time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # A bad file is reported as skipped, so Pillow need not warn of it too.
    warnings.filterwarnings("ignore", module="PIL")
    log = logging.getLogger("scmfa")
    log.setLevel(logging.INFO)
    log.handlers = [LogToStderr()]
    try:
        app()
    except UserError as error:
        warn(f"Error: {error}")
        sys.exit(2)
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = "Free some space and run the command again" if full else "Check the path and its permissions"
        warn(f"Error: {error.strerror or error}{f': {error.filename}' if error.filename else ''}. {remedy}.")
        sys.exit(2)
