"""Searches, copies and the server, on objects."""

import io
import json
import shutil

import pytest
from fastapi.testclient import TestClient
from PIL import Image

import lookalike
from lookalike.web.access import Access
from lookalike.web.app import create_app
from tests.bucket.relay import refusal
from tests.indexing.support import FEW


def test_a_url_is_a_query_as_a_path_is(indexed, bucket, new_folder, photos, relay, run, tmp_path):
    def ranking(query, **options):
        return [(hit.path, hit.distance) for hit in indexed.search(query, None, "cld", **options)]

    url, file = f"{bucket.url}/city/0.jpg", photos / "city/0.jpg"
    expected = ranking(file)
    assert expected[0] == (url, 0)
    assert ranking(url) == expected[1:]
    assert ranking(new_folder().put("other.jpg", file.read_bytes())) == expected
    box = (0, 0, 100, 100)
    assert ranking(url, region=box) == [hit for hit in ranking(file, region=box) if hit[0] != url]
    with pytest.raises(lookalike.ImageError, match=r"none\.jpg: there is no such object"):
        ranking(f"{bucket.url}/none.jpg")
    with pytest.raises(lookalike.ImageError, match="s3://BUCKET/KEY"):
        ranking("s3://pictures")

    sheets = [tmp_path / "objects.png", tmp_path / "files.png"]
    assert run("search", url, "--method", "cld", "--sheet", sheets[0]).returncode == 0
    with lookalike.Index(tmp_path / "local") as local:
        local.add(photos, descriptors=FEW)
    run("search", file, "--method", "cld", "--sheet", sheets[1], "--index", tmp_path / "local")
    assert (lookalike.load_image(sheets[0]) == lookalike.load_image(sheets[1])).all()

    relay.spoil(lambda _: True, refusal(503, "SlowDown"))
    assert ranking(url) == expected[1:]


def test_copies_are_found_and_no_object_is_cleaned_away(index, bucket, photos, run, tmp_path):
    original = photos / "city/0.jpg"
    smaller = io.BytesIO()
    Image.open(original).resize((180, 120)).save(smaller, "PNG")
    url = f"{bucket.url}/city/0.jpg"
    twin, small = (
        bucket.put("z.jpg", original.read_bytes()),
        bucket.put("s.png", smaller.getvalue()),
    )
    index.add(bucket.url)

    def groups():
        return [{member.entry.path for member in group.members} for group in index.duplicates()]

    assert groups() == [{url, twin, small}]
    assert {copy.path for copy in index.copies_of(small)} == {url, twin}

    before = bucket.contents()
    index.mark_extra(small, kept=url)
    plan = index.plan_clean_up()
    assert (len(plan), list(plan.objections.values())) == (0, ["in object storage"] * 2)
    refused = run("clean", bucket.url, "--yes")
    assert (refused.returncode, "only read" in refused.stderr) == (2, True)
    assert "in object storage" in run("clean", "--yes").stderr

    card = tmp_path / "card"
    card.mkdir()
    shutil.copy(original, card)
    assert run("clean", card, "--against", bucket.url, "--to", bucket.url, "--yes").returncode
    done = run("clean", card, "--against", bucket.url, "--to", tmp_path / "out", "--yes", "--json")
    assert [each["path"] for each in json.loads(done.stdout)["moved"]] == [str(card / "0.jpg")]
    assert bucket.contents() == before

    bucket.put("z.jpg", original.read_bytes()[:-1] + b"?")
    assert groups() == [{url, small}]


def test_a_bucket_out_of_reach_vouches_for_no_copy(index, bucket, photos, relay):
    index.add(bucket.url, photos, descriptors=FEW)
    assert len(index.plan_clean_up(photos, against=bucket.url)) == 16
    relay.spoil(lambda request: request.kind == "HEAD", refusal(403, "AccessDenied"))
    assert len(index.plan_clean_up(photos, against=bucket.url)) == 0
    relay.spoil(lambda _: True, refusal(403, "AccessDenied"))
    with pytest.raises(lookalike.LookalikeError, match="access is denied"):
        index.plan_clean_up(photos, against=bucket.url)


@pytest.mark.parametrize(("kind", "going"), [(b"fuse.s3fs", 0), (b"nfs4", 0), (b"fuseblk", 16)])
def test_a_mount_of_a_bucket_is_no_copy_of_it(index, bucket, photos, monkeypatch, kind, going):
    index.add(bucket.url, photos, descriptors=FEW)
    mounts = {b"/": b"ext4", bytes(photos): kind}
    monkeypatch.setattr("lookalike.duplicates.planning.mount_points", lambda: mounts)
    assert len(index.plan_clean_up(photos, against=bucket.url)) == going


def serving(index, folder=None):
    app = create_app(index, Access(token="token"), folder)
    return TestClient(app, "http://localhost", headers={"Authorization": "Bearer token"})


def test_a_server_adds_filters_shows_and_forgets(index, bucket, photos, relay):
    index.add(photos / "forest", descriptors=FEW)
    with serving(index) as client:
        assert client.get("/api/folders/suggestions", params={"start": bucket.url}).json() == []
        refused = client.post("/api/folders", json={"path": f"{bucket.url}/none"})
        assert (refused.is_client_error, "there is no folder" in refused.text) == (True, True)
        assert client.post("/api/folders", json={"path": f" {bucket.url}/"}).status_code == 202
        client.app.state.library.indexer.wait()

        def thumbnails(folder):
            listed = client.get("/api/pictures", params={"folder": folder}).json()["pictures"]
            return [client.get(f"/api/pictures/{each['id']}/thumbnail").content for each in listed]

        relay.reset()
        shown = thumbnails(f"{bucket.url}/forest")
        assert [Image.open(io.BytesIO(each)).size for each in shown] == [(240, 160)] * 4
        assert shown == thumbnails(f"{bucket.url}/forest")
        assert len(relay.requests) == 4
        assert client.post("/api/folders/forget", json={"path": bucket.url}).status_code == 204
    assert len(index) == 4


def test_a_served_folder_of_a_bucket_hides_the_rest(indexed, bucket):
    with serving(indexed, f"{bucket.url}/city") as client:
        client.app.state.library.indexer.wait()
        assert len(client.get("/api/pictures").json()["pictures"]) == 4
        (folder,) = client.get("/api/info").json()["folders"]
        assert (folder["is_reachable"], folder["is_emptied"]) == (True, False)
        for folder in (bucket.url, f"{bucket.url}/city/../forest", "../forest"):
            assert client.get("/api/pictures", params={"folder": folder}).is_client_error
            assert client.post("/api/folders", json={"path": folder}).is_client_error
