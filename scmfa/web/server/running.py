"""Starting and stopping the server. It listens before FastAPI is imported, so the browser starts meanwhile."""

import errno
import os
import secrets
import socket
import threading
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from scmfa.dataset.collection import Collection
from scmfa.errors import UserError
from scmfa.storage.workspace import Workspace
from scmfa.web.server.readings import recall

if TYPE_CHECKING:
    from scmfa.config import Config

USUAL_PORT = 8765


class App:
    """A running server. Leaving its `with` block closes it."""

    def __init__(self, workspace: Workspace, collection: Collection, config: "Config | None", listener: socket.socket):
        self._listener, token, port = listener, secrets.token_urlsafe(24), listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}/?token={token}"
        self._closing, self._failure = threading.Event(), list[Exception]()
        self._thread = threading.Thread(target=self._run, args=(workspace, collection, config, token), daemon=True)
        self._thread.start()

    def wait(self) -> None:
        """Block for as long as it serves."""
        self._thread.join()
        if self._failure:
            raise self._failure[0]

    def close(self) -> None:
        """Stop serving, and end the job that is running."""
        self._closing.set()
        self.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, workspace: Workspace, collection: Collection, config: "Config | None", token: str) -> None:
        with self._listener:
            try:
                from scmfa.web.server.application import run

                run(workspace, collection, config, self._listener, token, self._closing)
            except Exception as error:
                self._failure.append(error)


def serve(
    workspace: Workspace,
    data: str | Path | None = None,
    *,
    port: int | None = None,
    browser: bool = False,
    config: "Config | None" = None,
    **reading: Any,
) -> App:
    """Start the app on this machine's loopback address, and return once it listens.

    Parameters
    ----------
    workspace : Workspace
        It may be empty.
    data, **reading
        As for `Workspace.collection`. The app reads the collection again whenever it changes.
    port : int, optional
        0 picks a free one. By default 8765 or, if that is taken, a free one.
    browser : bool
        Open the app in the user's browser.
    config : Config, optional
        Is offered before the presets.

    Returns
    -------
    app : App
        Its `url` holds the token. `wait()` blocks, and `close()` stops it, as does the end of its `with` block.

    Examples
    --------
    >>> from urllib.request import ProxyHandler, build_opener
    >>> from scmfa import Workspace, serve
    >>> with serve(Workspace("served"), "paintings/paintings.csv", port=0) as app:
    ...     build_opener(ProxyHandler({})).open(app.url.replace("/?", "/api/works?")).status
    200
    """
    data, options = workspace.to_read(data, **reading | (config.reading if config else {}))
    collection = recall(workspace, data, options) or workspace.collection(data, **options)
    listener = _listener(port)
    try:
        workspace.create()
        workspace.note(collection)
    except BaseException:
        listener.close()
        raise
    app = App(workspace, collection, config, listener)
    if browser:  # on a thread, since a browser in the terminal would not return
        threading.Thread(target=webbrowser.open, args=[app.url], daemon=True).start()
    return app


def _listener(port: int | None) -> socket.socket:
    # asyncio turns off Nagle's delay, 40 ms a request, only on a socket that names its protocol.
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    # On Windows SO_REUSEADDR would let another program take the port, and the token with it.
    listener.setsockopt(
        socket.SOL_SOCKET, getattr(socket, "SO_EXCLUSIVEADDRUSE" if os.name == "nt" else "SO_REUSEADDR"), 1
    )
    try:
        listener.bind(("127.0.0.1", USUAL_PORT if port is None else port))
        listener.listen(128)
    except OSError as error:
        listener.close()
        if port is None:
            return _listener(0)
        cause = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be opened ({error.strerror})"
        raise UserError(f"Port {port} {cause}. Give another --port, or 0 for a free one.") from error
    return listener
