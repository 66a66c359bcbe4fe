"""The `serve` command."""

import sys
from json import dumps
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from scmfa.cli import options as o
from scmfa.cli.terminal import say

if TYPE_CHECKING:
    from scmfa.config import Config
    from scmfa.storage.workspace import Workspace


def serve(
    workspace: "Workspace",
    reading: dict[str, Any],
    config: "Config | None",
    port: Annotated[
        int | None, Option(min=0, max=65535, help="0 picks a free one. Default: 8765, or a free one.")
    ] = None,
    browser: Annotated[bool, Option(help="Open the app in the browser.")] = True,
    json: o.Json = False,
) -> None:
    """Open the whole tool in the browser, on this machine only."""
    from scmfa.web.server.running import serve

    with serve(workspace, port=port, browser=browser, config=config, **reading) as app:
        if json:
            print(dumps({"url": app.url}))
        else:
            say(f"Open {app.url}", "The link holds your key to the app. Leave this window open, and stop with Ctrl-C.")
        sys.stdout.flush()
        app.wait()
