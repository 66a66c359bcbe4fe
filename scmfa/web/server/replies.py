"""What the routes share: what they are given, and the forms of their requests and replies."""

import json
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, NamedTuple
from urllib.parse import quote

from fastapi import Depends, Request, Response
from pydantic import BaseModel, ConfigDict

from scmfa.web.server.images import Images
from scmfa.web.server.searching import Searcher
from scmfa.web.server.session import Session

# The system's own table of types is not used, since on Windows it may call a script plain text.
MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".csv": "text/csv",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".zip": "application/zip",
}


class Services(NamedTuple):
    session: Session
    images: Images
    searcher: Searcher


async def _services(request: Request) -> Services:
    return request.app.state.services


Given = Annotated[Services, Depends(_services)]


class Body(BaseModel):
    """A misspelt field is refused, since passing over a filter would give a wrong answer."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Json(Response):
    """In ASCII, which holds any text of the user's, even one that is not valid Unicode."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return json.dumps(content, separators=(",", ":"), allow_nan=False).encode()


def attachment(name: str) -> dict[str, str]:
    return {"content-disposition": f"attachment; filename*=UTF-8''{quote(name, safe='', errors='replace')}"}


def download(name: str, suffix: str, write: Callable[[Path], Path]) -> Response:
    """The file that `write` makes, for the browser to save. Nothing of it stays on the disk."""
    with TemporaryDirectory(prefix="scmfa-") as folder:
        content = write(Path(folder, f"export.{suffix}")).read_bytes()
    return Response(content, media_type=MEDIA_TYPES[f".{suffix}"], headers=attachment(f"{name}.{suffix}"))
