"""Who may talk to the server: only its own page, opened from the link that holds the token."""

import secrets
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse, PlainTextResponse

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
MAX_UPLOAD_BYTES = 64 * 10**6
_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
_HEADERS = {
    "content-security-policy": _POLICY,
    "cross-origin-resource-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}
_TOO_LARGE = f"That is past the limit of {MAX_UPLOAD_BYTES // 10**6} MB. Save a smaller copy, such as a JPEG."


class Guard:
    """ASGI middleware round every route. The token comes in the address, as a bearer token or as the cookie."""

    def __init__(self, app: Callable[[Message, Receive, Send], Awaitable[None]], port: int, token: str) -> None:
        self._app, self._token = app, token
        self._hosts = {f"{name}:{port}" if port != 80 else name for name in ("127.0.0.1", "localhost")}
        self._cookie = f"scmfa-{port}"  # browsers share cookies among the ports of a host

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        request, received = Request(scope), 0
        has_link = self._is_token(request.query_params.get("token"))

        async def limited() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > MAX_UPLOAD_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = dict(_HEADERS)
                if has_link and not refusal:
                    headers["set-cookie"] = f"{self._cookie}={self._token}; Path=/; HttpOnly; SameSite=Strict"
                own = {name for name, _ in message["headers"]}
                message["headers"] += [(k.encode(), v.encode()) for k, v in headers.items() if k.encode() not in own]
            await send(message)

        if not (refusal := self._refusal(request, has_link)):
            await self._app(scope, limited, with_headers)
        elif scope["path"].startswith("/api/"):
            await JSONResponse({"error": refusal[1]}, refusal[0])(scope, receive, with_headers)
        else:
            await PlainTextResponse(refusal[1], refusal[0])(scope, receive, with_headers)

    def _refusal(self, request: Request, has_link: bool) -> tuple[int, str] | None:
        headers = request.headers
        # A site that points its own name at 127.0.0.1 is the same origin to the browser, and is known by its Host.
        if (host := headers.get("host", "").lower()) not in self._hosts:
            return 403, "scmfa answers only at the address that it printed."
        # An <img> sends no Origin, and a page on another port of this machine gets the cookie attached.
        is_opening = has_link and request.scope["path"] == "/" and headers.get("sec-fetch-mode") == "navigate"
        is_foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not is_opening
        if is_foreign or headers.get("origin", f"http://{host}") != f"http://{host}":
            return 403, "scmfa answers only its own page. Open the link that it printed."
        bearer = headers.get("authorization", "").removeprefix("Bearer ")
        if not (has_link or self._is_token(bearer) or self._is_token(request.cookies.get(self._cookie))):
            return 401, "Open the whole link that scmfa serve printed. It is a new one each time that scmfa starts."
        if int(headers.get("content-length", 0)) > MAX_UPLOAD_BYTES:
            return 413, _TOO_LARGE
        return None

    def _is_token(self, text: str | None) -> bool:
        return text is not None and secrets.compare_digest(text.encode("utf-8", "replace"), self._token.encode())
