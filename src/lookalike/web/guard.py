"""The checks that every request passes, and the headers that every response gains."""

import re

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lookalike.web.access import Access
from lookalike.web.limits import ADDRESS_BYTES, JSON_BYTES, UPLOAD_BYTES

_TAKES_PICTURES = re.compile(
    r"(?s)POST /api/(uploads|(search|copies)/image|search/sketch|named)|PUT /api/named/.*"
)
_ONLY_READS = re.compile(
    r"(?s)POST /api/(uploads|(search|copies)(/\w+)?)"
    # An original keeps its metadata, such as where it was taken.
    r"|GET /api/(?!pictures/\w+/original)(openapi.json|(pictures|named|facets)(/.*)?)"
)
_PICTURE = re.compile(r"/api/pictures/\w+/(thumbnail|image|original|mpeg7|figures/\w+)")
_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self';"
    " img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none';"
    " frame-ancestors 'none'; require-trusted-types-for 'script'",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "private, no-cache",
}


class Guard:
    """ASGI middleware. It refuses a request before any of its body is read."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Answer a request here, or pass it on."""
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope)
        limit = UPLOAD_BYTES if _TAKES_PICTURES.fullmatch(_route(request)) else JSON_BYTES
        try:
            app = self._screen(request, limit) or self._app
        except HTTPException as refusal:
            app = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
        await app(scope, _limited(receive, limit), send_with_headers)

    def _screen(self, request: Request, limit: int) -> Response | None:
        headers, path = request.headers, request.scope["path"]
        if len(request.scope["query_string"]) + len(path) > ADDRESS_BYTES:
            raise HTTPException(414, f"the address is over {ADDRESS_BYTES >> 10} KiB: shorten it")
        host = headers.get("host", "")
        if not self._access.answers_to(host):
            raise HTTPException(403, f"this server is not {host!r}: start it with --allow-host")
        is_reader = self._access.admits_to_read(headers.get("authorization", ""))
        is_guest = is_reader and headers.get("origin") in self._access.origins
        own_origins = f"http://{host}", f"https://{host}"
        if headers.get("origin", own_origins[0]) not in own_origins and not is_guest:
            raise HTTPException(403, "requests from other sites are refused")
        if path == "/" and "token" in request.query_params:
            is_right = self._access.signs_in(request.query_params["token"].strip())
            address = f"/?keys={self._access.keys_for_a_page()}" if is_right else "/"
            return RedirectResponse(address, 303, {"cache-control": "no-store"})
        if path != "/" and not path.startswith("/static/"):
            if headers.get("sec-fetch-site") in ("same-site", "cross-site") and not is_guest:
                raise HTTPException(403, "requests from other sites are refused")
            if is_reader and not _ONLY_READS.fullmatch(_route(request)):
                raise HTTPException(403, "this token can only search")
            if not is_reader and not self._is_admitted(request):
                raise HTTPException(
                    401,
                    "the token is missing or wrong: open the address that `lookalike serve`"
                    " printed, or send the token as a bearer header",
                    {"www-authenticate": "Bearer"},
                )
        _check_length(int(headers.get("content-length", 0)), limit)
        return None

    def _is_admitted(self, request: Request) -> bool:
        if self._access.admits(request.headers.get("authorization", "")):
            return True
        is_picture = request.method == "GET" and _PICTURE.fullmatch(request.scope["path"])
        return bool(is_picture) and self._access.shows_pictures_to(
            request.query_params.get("key", "")
        )


def _route(request: Request) -> str:
    return f"{request.method} {request.scope['path']}"


def _limited(receive: Receive, limit: int) -> Receive:
    """For a body that comes in chunks, whose length no header tells."""
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        _check_length(received, limit)
        return message

    return counting


def _check_length(length: int, limit: int) -> None:
    if length > limit:
        raise HTTPException(413, f"the request is over the limit of {limit >> 20} MiB: send less")
