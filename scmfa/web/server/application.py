"""The routes, the guard and the background threads, put together."""

import logging
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError

from scmfa.dataset.collection import Collection
from scmfa.errors import UserError, explained, without_commands
from scmfa.storage.provenance import of_models
from scmfa.storage.workspace import Workspace
from scmfa.web.server import asking, browsing, curating, learning, sending
from scmfa.web.server.guard import Guard
from scmfa.web.server.images import Images
from scmfa.web.server.replies import Json, Services
from scmfa.web.server.searching import Searcher
from scmfa.web.server.session import Session

if TYPE_CHECKING:
    from scmfa.config import Config

_LOOK_EVERY = 0.5  # seconds, for changes that a command or another program made
_AFTER_A_FAILURE = 5
_FIRST_PAGE = 1.5  # seconds for which the first page has the machine to itself


def run(
    workspace: Workspace,
    collection: Collection,
    config: "Config | None",
    listener: socket.socket,
    token: str,
    closing: threading.Event,
) -> None:
    """Serve until `closing` is set."""
    session = Session(workspace, collection, config)
    services = Services(session, Images(session), Searcher(workspace))
    guarded = Guard(_application(services), listener.getsockname()[1], token)
    # An access log would hold the token.
    settings: dict[str, Any] = {"access_log": False, "log_config": None, "proxy_headers": False, "server_header": False}
    server = uvicorn.Server(uvicorn.Config(guarded, lifespan="off", ws="none", timeout_graceful_shutdown=5, **settings))
    logging.getLogger("uvicorn.error").setLevel(logging.ERROR)

    def watch() -> None:
        try:
            if not closing.wait(_FIRST_PAGE):
                with suppress(UserError, OSError):
                    session.confirm()
            _repeat(session.keep_up, closing, 0)
        finally:
            closing.wait()
            server.should_exit = True

    warm_up = lru_cache(1)(lambda models: asking.warm_up(services))

    def keep_warm() -> None:
        if not (session.now.is_behind and session.jobs.running):  # the models are about to change
            warm_up(of_models(session.now.headers)["models"])

    threads = [
        threading.Thread(target=each, daemon=True)
        for each in (watch, partial(_repeat, keep_warm, closing, _FIRST_PAGE))
    ]
    for thread in threads:
        thread.start()
    try:
        server.run([listener])
    finally:
        closing.set()
        for thread in threads:
            thread.join()
        session.jobs.close()


def _repeat(action: Callable[[], None], closing: threading.Event, pause: float) -> None:
    while not closing.wait(pause):
        pause, started = _AFTER_A_FAILURE, time.monotonic()
        with suppress(UserError, HTTPException, OSError, MemoryError):  # a request meets it too, and reports it
            action()
            pause = min(
                _LOOK_EVERY + 10 * (time.monotonic() - started), _AFTER_A_FAILURE
            )  # folders may be slow to list


def _application(services: Services) -> FastAPI:
    # FastAPI's own pages load their scripts from the internet.
    app = FastAPI(openapi_url=None, default_response_class=Json, redirect_slashes=False)
    app.state.services = services
    for module in asking, curating, learning, sending, browsing:
        app.include_router(module.router)
    for kind in UserError, OSError, MemoryError, RequestValidationError, Exception, 400, 404, 405, 409, 413:
        app.add_exception_handler(kind, _refused)
    return app


def _refused(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        return Json({"error": f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}."}, 422)
    if status := getattr(error, "status_code", None):
        return Json({"error": vars(error)["detail"]}, status)
    return Json({"error": without_commands(explained(error))}, 400 if isinstance(error, UserError) else 500)
