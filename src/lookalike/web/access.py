"""Who may ask: the token, and the names that the server answers to."""

import ipaddress
import os
import re
import secrets
import socket
from collections.abc import Iterable
from urllib.parse import urlsplit

from lookalike.errors import UsageError

_LOOPBACK_NAMES = {"localhost", "127.0.0.1", "::1"}


class Access:
    """The rules of one server.

    Args:
        host: The address that it listens on.
        names: Further host names that it is reached by, as through a proxy.
        token: By default ``LOOKALIKE_TOKEN``, or else a random one.
        origins: The sites whose pages may use ``LOOKALIKE_READ_TOKEN``, which can only search.
    """

    def __init__(
        self,
        host: str = "127.0.0.1",
        names: Iterable[str] = (),
        token: str | None = None,
        origins: Iterable[str] = (),
    ) -> None:
        self.token = token or os.environ.get("LOOKALIKE_TOKEN", "").strip() or _random()
        self._read_token = os.environ.get("LOOKALIKE_READ_TOKEN", "").strip()
        self.origins = [origin.strip().rstrip("/").lower() for origin in origins]
        if self._read_token == self.token:
            raise UsageError("LOOKALIKE_READ_TOKEN is the same as LOOKALIKE_TOKEN: make it another")
        if self.origins and not self._read_token:
            raise UsageError("another site's pages need LOOKALIKE_READ_TOKEN: set it")
        for origin in self.origins:
            if not re.fullmatch(r"https?://[^/*\s]+", origin):
                raise UsageError(f"{origin} is no origin: write it as https://shop.example")
        self._page_key, self._picture_key = _random(), _random()
        given = {name.lower() for name in names}
        address = _address(host)
        self._on_loopback = address.is_loopback if address else host.lower() == "localhost"
        self.is_local = self._on_loopback and not given
        """Whether only this machine can reach the server."""
        self._names = _LOOPBACK_NAMES | given | {host.lower()}
        if not self._on_loopback:
            machine = socket.gethostname().lower()
            self._names |= {machine, f"{machine}.local"}
        self._ticket: str | None = None

    def new_ticket(self) -> str:
        """A stand-in for the token that works once: other users can read a browser's arguments."""
        self._ticket = _random()
        return self._ticket

    def signs_in(self, offered: str) -> bool:
        """Whether the text from an address is the token, or the ticket, which is then spent."""
        if self._ticket and _same(offered, self._ticket):
            self._ticket = None
            return True
        return _same(offered, self.token)

    def keys_for_a_page(self) -> str:
        """What a page keeps in place of the token. Both end with this process.

        A cookie would not do: a browser sends that to every port of the host.
        """
        return f"{self._page_key}.{self._picture_key}"

    def admits(self, authorization: str) -> bool:
        """Whether a request's Authorization header holds the token, or a page's key."""
        return _bears(authorization, self.token) or _bears(authorization, self._page_key)

    def admits_to_read(self, authorization: str) -> bool:
        """Whether that header holds the token that can only search."""
        return bool(self._read_token) and _bears(authorization, self._read_token)

    def shows_pictures_to(self, offered: str) -> bool:
        """Whether text is the key for addresses of pictures, which can carry no header."""
        return _same(offered, self._picture_key)

    def answers_to(self, host_header: str) -> bool:
        """Whether a Host header names this server, and not a foreign name that points here."""
        try:
            name = urlsplit(f"//{host_header}").hostname or ""
        except ValueError:
            return False
        return name in self._names or (not self._on_loopback and _address(name) is not None)


def _random() -> str:
    return secrets.token_urlsafe(24)


def _bears(authorization: str, secret: str) -> bool:
    scheme, _, offered = authorization.partition(" ")
    return scheme.lower() == "bearer" and _same(offered.strip(), secret)


def _same(offered: str, secret: str) -> bool:
    return secrets.compare_digest(os.fsencode(offered), os.fsencode(secret))


def _address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(text)
    except ValueError:
        return None
