"""The `scmfa` command: its subcommands, and how it ends."""

import atexit
import gc
import glob
import io
import logging
import os
import platform
import signal
import sys
import warnings
from pathlib import Path

import typer

from scmfa.cli import attribute, audit, demo, explore, learn, search, serve, upkeep
from scmfa.cli.options import with_shared_options
from scmfa.cli.terminal import LogToStderr, warn
from scmfa.errors import UserError, explained

app = typer.Typer(
    help="Attribute, recommend and map paintings. Start with: scmfa demo",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    learn.check,
    learn.train,
    learn.evaluate,
    learn.embed,
    attribute.predict,
    audit.audit,
    search.index,
    search.recommend,
    search.search,
    explore.influence,
    explore.report,
    serve.serve,
    upkeep.cache,
):
    app.command()(with_shared_options(command))


def _expand_on_windows(argument: str) -> list[str]:
    """Expand ~, * and ?, which cmd.exe leaves to the program. Brackets are legal in file names, so they stay."""
    if Path(argument).parts[:1] == ("~",):
        argument = os.path.expanduser(argument)  # noqa: PTH111
    if "*" not in argument and "?" not in argument:
        return [argument]
    return sorted(glob.glob(argument.replace("[", "[[]"), recursive=True)) or [argument]  # noqa: PTH207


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
    logging.getLogger("distributed.client").disabled = True  # a lost scheduler gets one line, and no traceback too
    log = logging.getLogger("scmfa")
    log.setLevel(logging.INFO)
    log.handlers = [LogToStderr()]
    arguments = sys.argv[1:]
    if platform.system() == "Windows":
        arguments = [name for argument in arguments for name in _expand_on_windows(argument)]
    try:
        app(arguments)  # typer expands patterns only in arguments that it reads from sys.argv itself
    except (UserError, MemoryError, OSError) as error:
        warn(f"Error: {explained(error)}")
        sys.exit(2)
