"""Listening, and running until stopped."""

import contextlib
import errno
import gc
import os
import socket
import threading
import webbrowser
from collections.abc import Callable, Sequence
from urllib.parse import quote

import uvicorn
from starlette.types import ASGIApp

from lookalike.common.paths import real_folder
from lookalike.errors import LookalikeError
from lookalike.index import Index
from lookalike.sources.places import is_folder
from lookalike.web.access import Access
from lookalike.web.app import create_app
from lookalike.web.limits import ADDRESS_BYTES

USUAL_PORT = 8765


def serve(
    index: Index,
    folder: str | None = None,
    *,
    host: str = "127.0.0.1",
    port: int | None = None,
    names: Sequence[str] = (),
    origins: Sequence[str] = (),
    watches: bool = True,
    browser: bool = False,
    ready: Callable[[str], object],
) -> None:
    """Serve an index until the process is interrupted.

    Args:
        folder: Indexed in the background. Nothing outside it is shown.
        port: By default 8765, or a free one if that is taken. 0 is any free one.
        names: Further host names that the server is reached by.
        origins: The sites whose pages may search with the read-only token.
        watches: Whether to follow changes in the folders.
        ready: Called with the page's address, token included, once requests are accepted.
    """
    if folder is not None and not is_folder(real_folder(folder)):
        index.add(folder)  # Refuses at once, unless the folder is known and only unplugged.
    access = Access(host, names, origins=origins)
    config = configured(create_app(index, access, folder, watches=watches))
    with _listen(host, port) as listener:
        shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        shown = f"[{shown}]" if ":" in shown else shown
        address = f"http://{shown}:{listener.getsockname()[1]}/?token="
        ready(address + quote(os.fsencode(access.token), safe=""))
        if browser:
            opening = [address + access.new_ticket()]
            threading.Thread(target=webbrowser.open, args=opening, daemon=True).start()
        # A short command can put off collecting garbage. A server's memory would climb.
        gc.freeze()
        gc.set_threshold(10_000)
        with contextlib.suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def configured(app: ASGIApp) -> uvicorn.Config:
    """How an application is served."""
    return uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,  # It would hold the token.
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=3,
        # Beyond this, a head that comes in pieces is cut off unanswered. The guard says why first.
        h11_max_incomplete_event_size=16 * ADDRESS_BYTES,
    )


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, USUAL_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return _listen(host, 0)
        raise LookalikeError(
            f"cannot listen on {host}: {error.strerror}: choose another --port or --host"
        ) from None
    # Connections inherit this. Without it, a response's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener
