"""Stands between the code and a store on loopback, to count requests and to spoil answers."""

import http.client
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import unquote


class Request(NamedTuple):
    kind: str
    """LIST, GET or HEAD."""
    target: str

    @property
    def is_later_page(self):
        return "continuation-token" in self.target


class Answer(NamedTuple):
    status: int
    body: bytes
    missing_bytes: int = 0
    """Promised, and not sent before the connection ends."""


def refusal(status, code, message="for arn:aws:iam::123456789012:user/somebody"):
    body = f"<Error><Code>{code}</Code><Message>{message}</Message></Error>"
    return lambda _: Answer(status, body.encode())


def cut_off(body):
    return Answer(200, body[: len(body) // 2], len(body) - len(body) // 2)


class Relay(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, store):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.store, self.url = store, f"http://127.0.0.1:{self.server_port}"
        self.reset()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def reset(self):
        self.requests = []
        self.spoil(lambda _: False, None)

    def spoil(self, when, how):
        """`how` turns the true body into an `Answer`, or into None to hang up."""
        self.when, self.how = when, how

    def targets(self, kind):
        return sorted(request.target for request in self.requests if request.kind == kind)

    def handle_error(self, request, client_address):
        """A client may hang up on an answer."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        request = Request(
            "LIST" if "list-type=2" in self.path else self.command, unquote(self.path)
        )
        self.server.requests.append(request)
        with closing(http.client.HTTPConnection(self.server.store)) as connection:
            connection.request(self.command, self.path, headers=dict(self.headers))
            true = connection.getresponse()
            answer, headers = Answer(true.status, true.read()), true.headers
        size = headers.get("Content-Length", len(answer.body))
        if self.server.when(request):
            if (answer := self.server.how(answer.body)) is None:
                self.close_connection = True
                return
            size = len(answer.body) + answer.missing_bytes
        self.send_response_only(answer.status)
        for name in filter(headers.get, ("ETag", "Last-Modified")):
            self.send_header(name, headers[name])
        self.send_header("Content-Length", size)
        self.end_headers()
        self.wfile.write(answer.body * (self.command == "GET"))
        self.close_connection = bool(answer.missing_bytes)

    do_HEAD = do_GET  # noqa: N815
