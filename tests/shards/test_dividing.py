"""One collection, divided among the shards of a folder."""

import contextlib
import json
import shutil

import pytest
import xxhash
from fastapi.testclient import TestClient

from lookalike import Index, Shards, StoreError, UsageError
from lookalike.web.access import Access
from lookalike.web.app import create_app
from tests.indexing.support import FEW, counts
from tests.shards.support import add_copies, crops, groups_of, told
from tests.support import save_scene


@pytest.fixture
def shards(tmp_path):
    with Shards.create(tmp_path / "shards", 3) as made:
        yield made


def test_the_command_divides_by_a_stable_rule(photos, index, tmp_path, run):
    home = tmp_path / "shards"
    (add_copies(photos) / "notes.txt").touch()
    (photos / "empty.jpg").touch()
    report = json.loads(run("index", photos, "--shards", 3, "--index", home, "--json").stdout)
    assert report == index.add(photos).to_dict()
    for number in range(3):
        with Index(home / f"shard-{number}") as shard:
            names = [entry.path.removeprefix(f"{photos}/").encode() for entry in shard]
            assert {xxhash.xxh3_64_intdigest(name) % 3 for name in names} == {number}
            assert counts(shard.add()) | {"skipped": 0} == {"unchanged": len(names), "skipped": 0}
    query = ("search", photos / "city/0.jpg", "--json")
    assert run(*query, "--index", home).stdout == run(*query).stdout
    with Shards(home) as shards:
        assert groups_of(shards) == groups_of(index) != []
        ours, whole = shards.info(), index.info()
        assert (ours.folders, ours.skipped) == (whole.folders, whole.skipped)
    save_scene(photos / "new.jpg", "city", 11)
    assert "1 added, 21 unchanged" in run("index", "--index", home).stdout


def test_a_mistake_divides_nothing(shards, photos, index, tmp_path, run):
    index.add(photos / "city", descriptors=FEW)
    for words, message in [
        ((photos, "--index", shards.path), "divided among 3 shards, and not 4"),
        ((photos, "--index", index.path), "is not empty"),
        ((photos, "--index", tmp_path / "new", "--index", shards.path), "give --index once"),
        ((tmp_path / "typo", "--index", tmp_path / "new"), "there is no folder"),
    ]:
        done = run("index", *words, "--shards", 4)
        assert (done.returncode, message in done.stderr) == (2, True)
    assert not (tmp_path / "new").exists()
    assert (len(shards), len(index)) == (0, 4)
    with pytest.raises(StoreError, match="holds shards"):
        Index(shards.path)


def test_a_folder_that_lacks_a_shard_is_refused(shards, photos):
    shards.add(photos, descriptors=FEW)
    shutil.rmtree(shards.path / "shard-1")
    for call in (lambda: Shards(shards.path), lambda: Shards.create(shards.path, 3), shards.add):
        with pytest.raises(StoreError, match="shard-1 is out of reach"):
            call()


def test_a_run_that_is_cut_short_resumes_with_its_excludes(shards, photos):
    def stop(progress):
        if progress.stage == "Describing":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        shards.add(photos, descriptors=FEW, exclude="city", progress=stop)
    shards.add(photos / "forest")
    shards.add()
    assert (len(shards), shards.count(photos / "city")) == (12, 0)
    with pytest.raises(UsageError, match="shard"):
        shards.add(photos.parent)


def test_watching_refreshes_every_shard(shards, photos):
    shards.add(photos, descriptors=FEW)
    with contextlib.closing(shards.watch()) as reports:
        assert next(reports).unchanged == 16
        save_scene(photos / "new.jpg", "city", 11)
        assert next(report for report in reports if report.added).added == 1
    assert photos / "new.jpg" in shards


def test_metadata_follows_files_into_other_shards(shards, photos):
    shards.add(photos, descriptors=FEW)
    for number in range(4):
        shards.set_metadata(photos / f"city/{number}.jpg", {"number": number})
    (photos / "city").rename(photos / "town")
    assert shards.add().added  # Else none has changed its shard.
    for number in range(4):
        assert shards.entry(photos / f"town/{number}.jpg").metadata == {"number": number}


def test_shards_go_on_agreeing_while_they_gain_a_descriptor(shards, photos, tiny_model):
    shards.add(photos, descriptors=FEW)
    found = []

    def search(_):
        found.append(len(shards.search(photos / "city/0.jpg", method="cld")))

    report = shards.add(descriptors="scd,meaning", model=tiny_model, progress=search)
    assert (report.filled, report.unfilled, set(found)) == (16, 0, {15})
    assert len(shards.search_text("a bus")) == 16


def test_named_pictures_are_divided_and_replaced(shards, index, tmp_path):
    pictures = crops(40)
    assert shards.add_images(iter(pictures), descriptors=FEW).added == 40
    assert all(shard.pictures for shard in shards.info().shards)
    index.add_images(pictures, descriptors=FEW)
    for each in (shards, index):
        assert each.add_images([(pictures[0][0], pictures[5][1])]).updated == 1
        assert each.remove(pictures[1][0]) == 1
    name = pictures[5][0]
    assert shards.thumbnail(name) == index.thumbnail(name) is not None
    shards.backup(tmp_path / "copy")
    with Shards(tmp_path / "copy") as copy:
        assert told(copy.search(name, method="cld")) == told(index.search(name, method="cld"))
    with pytest.raises(UsageError, match="takes \\(name, picture\\)"):
        shards.add_images([1])


def test_the_server_serves_shards(shards, photos):
    app = create_app(shards, Access(token="t"), str(add_copies(photos)))
    with TestClient(app, "http://localhost/api", headers={"Authorization": "Bearer t"}) as client:
        app.state.library.indexer.wait()
        assert client.get("/info").json()["pictures"] == 21
        for entry in shards:
            assert client.get(f"/pictures/{entry.id}/thumbnail").status_code == 200
        query = shards.entry(photos / "city/0.jpg")
        hits = client.post("/search", json={"picture": str(query.id)}).json()["hits"]
        assert [hit["picture"]["id"] for hit in hits[:20]] == [
            str(hit.entry.id) for hit in shards.search(query)
        ]
        assert client.get("/duplicates").json()["total"] == 2
        plan = client.get("/cleanup").json()
        assert (plan["ids"], plan["can_clean"]) == ([], False)
        refused = client.post("/cleanup", json={"digest": plan["digest"]})
        assert (refused.status_code, "not on shards" in refused.text) == (400, True)
