"""The `cache` command."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from scmfa.cli import options as o
from scmfa.cli.terminal import print_json, say

if TYPE_CHECKING:
    from scmfa.storage.workspace import Workspace


def cache(
    workspace: "Workspace",
    clear: Annotated[bool, Option("--clear", help="Delete the cache. Models and indexes stay.")] = False,
    json: o.Json = False,
) -> None:
    """Show how much disk the feature cache takes, or clear it."""
    freed = workspace.clear_cache() if clear else 0
    usage = workspace.cache_usage()
    if json:
        print_json(usage | {"freed": freed})
    elif clear:
        say(f"Freed {freed / 1e6:,.1f} MB. Models and indexes are untouched.")
    else:
        say(f"{usage['path']}: {usage['bytes'] / 1e6:,.1f} MB, of which {usage['spare'] / 1e6:,.1f} MB is not in use.")
