"""A folder in a bucket gives the index that the same files on a disk give."""

import json
import os
import re
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest
import xxhash
from hypothesis import example, given, settings
from hypothesis import strategies as st

import lookalike
from lookalike import Filter, Index
from lookalike.indexing import watching
from lookalike.indexing.worker import picture_downloads
from lookalike.sources import downloads, s3
from tests.bucket.conftest import BUCKET
from tests.bucket.relay import Answer
from tests.cluster.local import Processes
from tests.indexing.support import FEW, counts, fresh_state, state
from tests.support import save_scene


def moved(seen, old, new):
    """A `state`, as it would be if its folder had another name."""
    entries, hits, skipped = seen

    def rename(path):
        return path.replace(str(old), new, 1)

    return (
        {rename(path): facts for path, facts in entries.items()},
        [(rename(path), distance) for path, distance in hits],
        [type(each)(rename(each.path), each.reason) for each in skipped],
    )


def test_index_equals_that_of_the_files(index, photos, new_folder, relay, small_pages):
    picture = (photos / "city/0.jpg").read_bytes()
    for name, data in {
        "empty.jpg": b"",
        "cut.jpg": picture[:900],
        "no extension": picture,
        "notes.txt": b"words " * 50_000,
        "film.mp4": picture,
        "._0.jpg": picture,
        "@eaDir/0.jpg": picture,
        "drafts/deep/0.jpg": picture,
        "index/lookalike-catalogue.sqlite3": b"",
        "index/thumbnails/0.jpg": picture,
    }.items():
        (photos / name).parent.mkdir(parents=True, exist_ok=True)
        (photos / name).write_bytes(data)
    bucket = new_folder()
    bucket.mirror(photos)
    bucket.put("a console's folder/", b"")
    report = index.add(bucket.url + "/", descriptors=FEW, exclude=f"{bucket.url}/drafts")
    assert state(index) == moved(fresh_state(photos, exclude="drafts"), photos, bucket.url)
    assert (counts(report), report.other_files) == ({"added": 17}, {"txt": 1, "mp4": 1})
    assert index.folders() == [bucket.url]
    assert len(relay.targets("GET")) == len(set(relay.targets("GET"))) == 20
    assert relay.targets("HEAD") == []


def test_a_refresh_reads_only_what_has_changed(indexed, bucket, photos, relay):
    assert counts(indexed.add()) == {"unchanged": 16}
    assert [request.kind for request in relay.requests] == ["LIST"]
    bucket.put("new.jpg", save_scene(photos / "new.jpg", number=9).read_bytes())
    bucket.put("moved.jpg", (photos / "city/0.jpg").read_bytes())
    bucket.delete("city/0.jpg")
    for number in range(4):
        bucket.delete(f"desert/{number}.jpg")
    assert counts(indexed.add()) == {"added": 1, "moved": 1, "removed": 4, "unchanged": 11}
    assert [os.path.basename(each) for each in relay.targets("GET")] == ["moved.jpg", "new.jpg"]
    assert state(indexed) == fresh_state(bucket.url)


def test_a_rewrite_with_the_same_size_and_time_is_seen(index, new_folder, photos, relay):
    def with_one_time(body):
        return Answer(200, re.sub(rb"(?<=<LastModified>)[^<]+", b"2020-01-01T00:00:00Z", body))

    relay.spoil(lambda request: request.kind == "LIST", with_one_time)
    bucket, picture = new_folder(), (photos / "city/0.jpg").read_bytes()
    url = bucket.put("a.jpg", picture + b"1")
    index.add(bucket.url, descriptors=FEW)
    bucket.put("a.jpg", picture + b"2")
    assert counts(index.add()) == {"updated": 1}
    assert index.entry(url).content_hash == xxhash.xxh3_128_digest(picture + b"2")


STEPS = st.sampled_from(["", ".", "..", "a", "a.b", "A", "é"]) | st.text(
    "a *?[]#%+&=\\é~<", min_size=1
)


@settings(max_examples=8)
@given(st.sets(st.lists(STEPS, min_size=1, max_size=3).map("/".join), min_size=1, max_size=6))
@example({"a?versionId=1", "a", "[ab]", "*", "%2F", "a+b c", "a#b", "a\tb", "a\\b/c"})
@example({"a/b", "a//b", "/a/b", "a/./b", "a/../b", "a//c/d"})
def test_any_key_is_indexed_under_its_own_name(new_folder, photos, tmp_path_factory, keys):
    bucket, picture = new_folder(), (photos / "city/0.jpg").read_bytes()
    bucket.put("plain.jpg", picture)
    for key in sorted(keys):
        bucket.put(f"{key}x.jpg", picture + key.encode())
    expected = {url: xxhash.xxh3_128_digest(data) for url, data in bucket.contents().items()}
    with Index(tmp_path_factory.mktemp("index")) as index:
        index.add(bucket.url, descriptors="cld")
        assert {entry.path: entry.content_hash for entry in index} == expected
        assert {url: index.entry(url).content_hash for url in expected} == expected
        assert counts(index.add()) == {"unchanged": len(expected)}
        assert index.remove(*expected) == len(expected)


def test_folders_are_whole_steps(index, bucket, photos):
    bucket.put("city2/0.jpg", (photos / "city/0.jpg").read_bytes())
    assert index.add(f"{bucket.url}/city", descriptors=FEW).added == 4
    assert counts(index.add(bucket.url)) == {"added": 13, "unchanged": 4}
    assert index.folders() == [bucket.url]
    assert counts(index.add(f"{bucket.url}/city")) == {"unchanged": 4}
    for spelling in (f"{bucket.url}/city", f"S3{bucket.url[2:]}/city/"):
        found = index.browse(where=Filter(folder=spelling))
        assert sorted(each.path for each in found) == [
            f"{bucket.url}/city/{n}.jpg" for n in range(4)
        ]
    assert index.count(f"s3://{BUCKET}") == 17


def test_a_whole_bucket_is_a_folder(index, new_folder, photos):
    bucket, picture = new_folder("whole"), (photos / "city/0.jpg").read_bytes()
    urls = {bucket.put(key, picture) for key in ("a.jpg", "b/c.jpg")}
    index.add("s3://whole/", descriptors=FEW)
    assert ({entry.path for entry in index}, index.folders()) == (urls, ["s3://whole"])
    assert index.remove("s3://whole/a.jpg") == 1


def test_a_forgotten_folder_stays_out_and_no_request_is_made(indexed, bucket, relay, run):
    assert run("forget", f"{bucket.url}/city/").stdout == "Forgot 4 pictures.\n"
    assert f"{bucket.url} (12 pictures, without {bucket.url}/city)" in run("info").stdout
    assert relay.requests == []
    assert json.loads(run("index", "--json").stdout)["unchanged"] == 12
    assert indexed.add(f"{bucket.url}/city").added == 4
    assert (indexed.remove(bucket.url), indexed.folders()) == (16, [])


def test_a_folder_that_was_uploaded_keeps_its_entries(index, photos, bucket):
    index.add(photos, descriptors=FEW)
    index.set_metadata(photos / "city/0.jpg", {"brand": "acme"})
    index.relocate(photos, bucket.url)
    assert counts(index.add()) == {"unchanged": 16}
    assert index.entry(f"{bucket.url}/city/0.jpg").metadata == {"brand": "acme"}
    index.relocate(bucket.url, photos)
    assert counts(index.add()) == {"unchanged": 16}


def test_slow_descriptors_are_filled_in(index, bucket, photos, tiny_model, tmp_path):
    options = {"descriptors": "cld,meaning", "model": tiny_model}
    assert index.add(bucket.url, **options, fill=False).unfilled == 16
    assert index.add().filled == 16
    with Index(tmp_path / "local") as local:
        local.add(photos, **options)
        assert [hit.distance for hit in index.search_text("a city")] == pytest.approx(
            [hit.distance for hit in local.search_text("a city")], abs=1e-3
        )


def test_a_large_object_goes_through_a_file_and_a_huge_one_is_refused(
    index, new_folder, photos, monkeypatch
):
    monkeypatch.setattr(s3, "_MOST_IN_MEMORY", 100)
    monkeypatch.setattr(s3, "_MOST_BYTES", 1 << 20)
    bucket, scan = new_folder(), save_scene(photos / "scan.tif")
    url, huge = bucket.put("scan", scan.read_bytes()), bucket.put("huge.jpg", bytes(2 << 20))
    (skipped,) = index.add(bucket.url, descriptors=FEW).skipped
    assert (skipped.path, "the limit for an object" in skipped.reason) == (huge, True)
    assert index.entry(url).content_hash == xxhash.xxh3_128_digest(scan.read_bytes())
    assert (lookalike.load_image(url) == lookalike.load_image(scan)).all()


def test_reads_overlap_even_with_one_thread(index, bucket, relay):
    all_asked = threading.Barrier(16, timeout=30)
    relay.spoil(lambda request: request.kind == "GET" and all_asked.wait() < 0, None)
    assert index.add(bucket.url, descriptors=FEW, workers=1).added == 16


@given(st.lists(st.sampled_from([0, 1000, 4 << 20, 100 << 20]), max_size=200))
def test_what_is_read_ahead_is_bounded(sizes):
    files = [SimpleNamespace(path=b"s3://a/%d.mp4" % n, size=size) for n, size in enumerate(sizes)]
    drawn = []
    coming = picture_downloads().ahead(drawn.append(file) or file for file in files)
    for number, file in enumerate(files):
        assert next(coming) is file
        ahead = drawn[number + 1 :]
        assert len(ahead) <= downloads._MOST_OBJECTS
        assert len(ahead) <= 4 or sum(each.size for each in ahead[:-1]) <= downloads._MOST_BYTES


def test_a_watched_bucket_is_listed_now_and_then(indexed, bucket, photos, monkeypatch):
    monkeypatch.setattr(watching, "_LOOK_MS", 10)
    monkeypatch.setattr(watching, "_BUCKET_SECONDS", 0.05)
    reports = indexed.watch()
    assert counts(next(reports)) == {"unchanged": 16}
    bucket.delete("city/0.jpg")
    assert next(reports).removed == 1
    reports.close()


def test_a_clusters_workers_read_the_objects(index, bucket, photos, relay, tmp_path):
    with Processes(tmp_path) as dask:
        dask.start_scheduler()
        with dask.workers(1, "--no-nanny"):
            index.add(bucket.url, descriptors=FEW, cluster=dask.address)
            assert len(relay.targets("GET")) == 16
            assert state(index) == moved(fresh_state(photos), photos, bucket.url)

            dask.client.run(exec, "import os; del os.environ['AWS_SECRET_ACCESS_KEY']")
            url = bucket.put("new.jpg", (photos / "city/0.jpg").read_bytes())
            with pytest.raises(lookalike.LookalikeError, match=f"worker tcp.* cannot see {url}"):
                index.add(cluster=dask.address)


def test_nothing_of_s3_is_imported_without_need(indexed):
    code = "import sys, lookalike; lookalike.Index().info(); sys.exit('fsspec' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
