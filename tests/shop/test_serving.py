"""Own ids over HTTP, the token that only searches, backups, and the page."""

import base64
import io
import json
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import httpx2
import pytest
from PIL import Image
from playwright.sync_api import expect

import lookalike
from tests.shop.conftest import jpeg
from tests.support import COMMAND

READER = {"Authorization": "Bearer only reads"}


def paths(response):
    return [hit["picture"]["path"] for hit in response.raise_for_status().json()["hits"]]


@pytest.mark.parametrize("name", ["sku-9", "a/b c?é#", "x/metadata", "/etc", "<b>=1"])
def test_a_picture_under_any_name(shop, connect, name):
    client, address = connect(), f"/api/named/{quote(name, safe='')}"
    assert client.get(address).status_code == 404
    put = client.put(address, content=jpeg(8), params={"metadata": '{"price": 5}'}).json()
    assert (put["path"], put["metadata"]) == (name, {"price": 5})
    merged = client.patch(f"{address}/metadata", json={"price": None, "tags": ["x"]}).json()
    assert merged["metadata"] == {"tags": ["x"]}
    replaced = client.put(address, content=jpeg(1)).json()
    assert replaced == client.get(address).json()
    assert (replaced["id"], replaced["metadata"]) == (put["id"], merged["metadata"])
    assert paths(client.post("/api/search", json={"name": name, "k": 1})) == ["sku-2"]
    thumbnail = client.get(f"/api/pictures/{put['id']}/thumbnail").content
    assert Image.open(io.BytesIO(thumbnail)).size == (256, 171)
    assert client.put(address, content=b"no picture").status_code == 400
    assert client.get(address).json() == replaced
    assert [client.delete(address).status_code for _ in range(2)] == [204, 404]
    assert client.post("/api/search", json={"name": name}).status_code == 404
    assert shop.thumbnail("sku-2") == thumbnail


def test_a_name_never_reaches_a_file(index, photos, connect):
    index.add(photos)
    client = connect()
    for path in (photos, photos / "city/0.jpg"):
        assert client.delete(f"/api/named/{path}").status_code == 404
        assert client.post("/api/named", json={"remove": [str(path)]}).json()["removed"] == 0
    assert len(index) == 16
    assert connect(photos).put("/api/named/sku", content=jpeg(0)).status_code == 403


def test_a_batch(shop, connect):
    files = {"new": jpeg(5), "sku-1": jpeg(6), "bad": b"?"}
    put = [
        {"name": name, "picture": base64.b64encode(file).decode()} for name, file in files.items()
    ]
    done = connect().post("/api/named", json={"put": put, "remove": ["sku-2", "unknown"]}).json()
    assert [done[count] for count in ("added", "updated", "removed")] == [1, 1, 1]
    assert [each["path"] for each in done["skipped"]] == ["bad"]


def test_filters_and_counts_over_http(shop, connect):
    client = connect()

    def found(**asked):
        return sorted(paths(client.post("/api/search", json={"name": "sku-3", **asked})))

    assert found(metadata={"price": [10, 60]}) == found(where=["brand=acme"]) == ["sku-1", "sku-2"]
    assert found(metadata={"price": ["12.5", "99"]}) == ["sku-1", "twin/of 1"]
    assert found(metadata={"since": ["2020-01-01", None], "tags": ["new", "x"]}) == ["sku-1"]
    answer = client.post("/api/search", json={"name": "sku-3", "facets": ["tags"]}).json()
    assert answer["facets"]["tags"][0] == {"value": "sale", "count": 2}
    where = {"where": ["price=50..", "brand=zenith"]}
    assert client.get("/api/facets/price", params=where).json()["values"] == [
        {"value": 99, "count": 1}
    ]
    assert len(client.get("/api/pictures", params=where).json()["pictures"]) == 1
    assert paths(client.post("/api/search/image", params=where, content=jpeg(1))) == ["twin/of 1"]
    assert [client.get("/api/duplicates", params=each).json()["total"] for each in ({}, where)] == [
        1,
        0,
    ]


def test_the_second_token_can_only_search(shop, connect, monkeypatch):
    monkeypatch.setenv("LOOKALIKE_READ_TOKEN", "only reads")
    client = connect(origins=["https://shop.example/"])
    admitted = {
        f"{method} {path}"
        for path, methods in client.get("/api/openapi.json").json()["paths"].items()
        for method in methods
        if client.request(method, path, headers=READER).status_code != 403
    }
    assert {each.split("/")[2] for each in admitted if each.startswith("get")} == {
        *("pictures", "named", "facets")
    }
    assert {each.split("/")[2] for each in admitted if not each.startswith("get")} == {
        *("search", "copies", "uploads")
    }
    assert (
        "keys" not in client.get("/?token=only reads", follow_redirects=False).headers["location"]
    )
    site = {"Origin": "https://shop.example", "Sec-Fetch-Site": "cross-site"}
    answer = client.post("/api/search", json={"name": "sku-1"}, headers=site | READER)
    assert (len(paths(answer)), answer.headers["access-control-allow-origin"]) == (
        3,
        site["Origin"],
    )
    for headers in (site, READER | {"Origin": "https://other.example"}):
        assert client.get("/api/named/sku-1", headers=headers).status_code == 403


def test_acknowledged_writes_are_in_a_backup_and_survive_a_kill(shop, run, tmp_path):
    command = [*COMMAND, "serve", "--no-browser", "--port", "0"]
    environment = os.environ | {"LOOKALIKE_TOKEN": "t"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            address = server.stdout.readline().partition("?")[0]
            options = {"headers": {"Authorization": "Bearer t"}, "timeout": 120, "trust_env": False}
            with (
                httpx2.Client(base_url=address, **options) as client,
                ThreadPoolExecutor(4) as pool,
            ):

                def put(number):
                    client.put(f"api/named/n{number}", content=jpeg(10 + number)).raise_for_status()
                    hits = client.post("api/search/image?k=1", content=jpeg(10 + number))
                    assert paths(hits) == [f"n{number}"]

                writes = [pool.submit(put, number) for number in range(24)]
                writes[0].result()
                assert client.put("api/named/%252F", content=jpeg(3)).json()["path"] == "%2F"
                assert run("backup", tmp_path / "copy").returncode == 0
                for write in writes:
                    write.result()
        finally:
            server.send_signal(signal.SIGKILL)
    assert len(shop) == 4 + 1 + 24
    with lookalike.Index(tmp_path / "copy") as copy:
        assert copy.search(jpeg(10), 1)[0].path == "n0"
        assert copy.thumbnail("n0") == shop.thumbnail("n0")
    assert "not empty" in run("backup", tmp_path / "copy").stderr


def test_neighbours_are_each_pictures_search(shop, run):
    lines = map(json.loads, run("neighbors", "-k", "2", "--format", "jsonl").stdout.splitlines())
    assert {line["path"]: [each["path"] for each in line["neighbors"]] for line in lines} == {
        entry.path: [hit.path for hit in shop.search(entry, 2)] for entry in shop
    }
    shop.add_images([("=cmd()", jpeg(9), {"brand": "zenith"})])
    rows = run("neighbors", "-k", "1", "--where", "price=..20").stdout.splitlines()
    assert [row.split(",")[:3] for row in rows[1:]] == [
        ['"sku-1"', "1", '"sku-3"'],
        ['"sku-3"', "1", '"sku-1"'],
    ]
    assert '"=cmd' not in run("neighbors").stdout


def test_the_page_shows_named_pictures_and_filters_by_metadata(shop, page):
    shop.set_metadata("sku-3", {"brand": "<i>zenith</i>"})
    page.goto("/")
    tiles = page.locator("main img")
    expect(tiles).to_have_count(4)
    page.get_by_role("button", name="Filters").click()
    page.get_by_label("Metadata").select_option("brand")
    page.get_by_role("button", name="Acme 2").click()
    expect(tiles).to_have_count(2)
    page.get_by_role("button", name="<i>zenith</i> 1").click()
    expect(tiles).to_have_count(3)
    page.get_by_label("Metadata").select_option("price")
    page.get_by_label("Value or range").fill("15..30")
    page.keyboard.press("Enter")
    expect(tiles).to_have_count(1)
    page.goto(f"/#detail={shop.entry('sku-3').id}")
    expect(page.locator("dl.metadata")).to_contain_text("<i>zenith</i>")
    expect(page.locator("dl.metadata")).to_contain_text("colours")
