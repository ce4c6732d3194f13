import re
import socket
from urllib.parse import urlsplit

import httpx2
import pytest

from lookalike.web.access import Access
from lookalike.web.limits import UPLOAD_BYTES
from tests.web.conftest import TOKEN, running


@pytest.mark.parametrize("authorization", ["", "Bearer ", "Bearer wrong", f"Basic {TOKEN}"])
def test_every_route_needs_the_token(connect, authorization):
    client = connect()
    paths = client.get("/api/openapi.json").json()["paths"]
    assert len(paths) > 15
    for path, methods in (paths | {"/api/openapi.json": ["get"]}).items():
        for method in methods:
            address = re.sub("{.*?}", "1", path)
            response = client.request(method, address, headers={"Authorization": authorization})
            assert response.status_code == 401, path


def test_the_address_leaves_keys_and_neither_cookie_nor_token(filled, connect):
    client = connect()
    del client.headers["Authorization"]
    assert str(client.get("/", params={"token": "wrong"}).url) == "http://localhost/"
    page = client.get("/", params={"token": TOKEN})
    assert "default-src 'none'" in page.headers["content-security-policy"]
    assert not client.cookies
    assert client.get("/api/info").status_code == 401
    page_key, picture_key = page.url.params["keys"].split(".")
    assert client.get("/api/info", headers={"Authorization": f"Bearer {page_key}"}).is_success
    assert client.get("/api/pictures/1/thumbnail", params={"key": picture_key}).is_success
    for address in ("/api/info", "/api/pictures", "/api/pictures/1"):
        assert client.get(address, params={"key": picture_key}).status_code == 401
    assert client.get("/api/pictures/1/thumbnail", params={"key": ""}).status_code == 401
    later = connect().get("/api/info", headers={"Authorization": f"Bearer {page_key}"})
    assert later.status_code == 401


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.com"},
        {"Host": "localhost.example.com"},
        {"Host": "192.0.2.1"},
        {"Origin": "http://example.com"},
        {"Origin": "http://localhost:9"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_foreign_requests_are_refused_even_with_the_token(connect, headers):
    assert connect().get("/api/info", headers=headers).status_code == 403


@pytest.mark.parametrize("rules", [{"host": "0.0.0.0"}, {"names": ["photos.example"]}])
def test_beyond_loopback_folders_can_be_refreshed_but_not_added(filled, connect, photos, rules):
    client = connect(**rules)
    assert client.post("/api/folders", json={"path": str(photos.parent)}).status_code == 403
    assert client.get("/api/folders/suggestions").status_code == 403
    assert client.post("/api/folders", json={"path": str(photos)}).status_code == 202
    assert client.get("/api/info", headers={"Host": "example.com"}).status_code == 403


def test_beyond_loopback_addresses_and_given_names_are_answered():
    access = Access("0.0.0.0", ["Photos.example"])
    assert all(map(access.answers_to, ["192.0.2.1:8765", "[2001:db8::1]:80", "photos.example"]))


def test_a_body_over_the_limit_is_refused(connect):
    client = connect()
    declared = client.post("/api/uploads", headers={"Content-Length": str(UPLOAD_BYTES + 1)})
    chunked = client.post("/api/search", content=iter([b" " * (1 << 20), b"{}"]))
    assert (declared.status_code, chunked.status_code) == (413, 413)
    assert "64 MiB" in declared.json()["detail"]


def test_tokens_are_random_unless_set_and_a_ticket_works_once(monkeypatch):
    assert Access().token != Access().token
    monkeypatch.setenv("LOOKALIKE_TOKEN", "chosen")
    access = Access()
    ticket = access.new_ticket()
    offers = [ticket, ticket, "", "chosen"]
    assert [access.signs_in(offer) for offer in offers] == [True, False, False, True]


@pytest.mark.parametrize(("length", "status"), [(40_000, 422), (300_000, 414)])
def test_a_long_address_that_comes_in_pieces_is_answered(index, length, status):
    head = (
        f"GET /api/pictures?folder={'a' * length} HTTP/1.1\r\n"
        f"Host: localhost\r\nAuthorization: Bearer {TOKEN}\r\n"
    )
    with running(index) as address:
        httpx2.get(address, trust_env=False)  # The server is listening by now.
        with socket.create_connection(("127.0.0.1", urlsplit(address).port)) as connection:
            connection.sendall(head.encode())
            httpx2.get(address, trust_env=False)  # And by now it has read the first piece.
            connection.sendall(b"\r\n")
            assert connection.recv(12) == b"HTTP/1.1 %d" % status
