"""A first run: what is indexed, what is reported and what is passed over."""

import json
import os
import shutil
import stat
import sys
import tracemalloc

import numpy as np
import pytest

import lookalike
from lookalike.errors import UsageError
from lookalike.images.formats import load_plugin
from lookalike.indexing import commits
from lookalike.indexing.plan import Jobs
from lookalike.sources.walk import Listing
from lookalike.store.database import CACHE_MARK
from tests.images.making import dng, encoded, scene
from tests.indexing.permissions import with_modes
from tests.indexing.support import FEW, counts, fill, fresh_state, state
from tests.support import save_scene


def names(index, folder):
    return {os.path.relpath(entry.path, folder) for entry in index.entries()}


def test_stored_values_are_those_of_describe(index, photos):
    before = {path: path.stat().st_mtime_ns for path in photos.rglob("*")}
    assert counts(index.add(photos)) == {"added": 16}
    entry = index.entry(photos / "city/1.jpg")
    stored = index.descriptions(entry)
    assert {"frcfe", "gla", "cld", "ehd"} <= set(stored)
    assert stored == {key: lookalike.describe(entry.path, key) for key in stored}
    assert (entry.width, entry.height, entry.format) == (240, 160, "jpeg")
    assert {path: path.stat().st_mtime_ns for path in photos.rglob("*")} == before


def test_order_and_workers_change_nothing(index, tmp_path):
    folder = fill(tmp_path / "many", 90)
    for part in "42013":
        index.add(folder / part, descriptors=FEW, workers=3)
    assert state(index) == fresh_state(folder)


@pytest.mark.parametrize("workers", [1, 3])
def test_interrupted_run_resumes(index, tmp_path, workers, spy):
    folder = fill(tmp_path / "many", 120)

    def interrupt(progress):
        if progress.stage == "Describing" and progress.done >= 40:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        index.add(folder, descriptors=FEW, workers=workers, progress=interrupt)
    kept, opened = len(index), spy("open_file")
    assert 40 <= kept < 120
    assert counts(index.add(folder)) == {"added": 120 - kept, "unchanged": kept}
    assert len(opened) == 120 - kept
    assert state(index) == fresh_state(folder)


def test_work_is_committed_as_it_goes(index, tmp_path, monkeypatch):
    monkeypatch.setattr(commits, "_MOST_SECONDS", 0)
    seen = []
    with lookalike.Index() as reader:
        index.add(
            fill(tmp_path / "many", 60),
            descriptors=FEW,
            progress=lambda progress: progress.total and seen.append((progress.done, len(reader))),
        )
    assert len(seen) > 3
    assert all(done == visible for done, visible in seen)


def test_any_name_and_any_extension(index, tmp_path):
    odd = [
        "A.JPG",
        "b.png",
        "c",
        "d.txt",
        "é, 🙂.jpg",
        "new\nline.jpg",
        os.fsdecode(b"\xff\xfe.jpg"),
    ]
    folder = tmp_path / os.fsdecode(b"caf\xe9 %20?#")
    for number, name in enumerate(odd):
        save_scene(folder / name, number=number, format="JPEG")
    os.utime(folder / "A.JPG", ns=(0, 2**63 + 10**9))
    assert counts(index.add(folder, descriptors=FEW)) == {"added": len(odd)}
    assert names(index, folder) == set(odd)
    assert counts(index.add(folder)) == {"unchanged": len(odd)}


def test_bad_files_are_reported_and_remembered_until_they_change(index, photos, spy, run):
    (photos / "empty.jpg").touch()
    (photos / "cut.jpg").write_bytes((photos / "city/0.jpg").read_bytes()[:2000])
    (photos / "page.png").write_text("<html>")
    os.mkfifo(photos / "pipe.jpg")
    os.mkfifo(photos / "pipe")
    for name in ("a.txt", "b.TXT", "sound.raw"):
        (photos / name).write_text("words")
    report = index.add(photos, descriptors=FEW)
    reasons = {os.path.basename(skipped.path): skipped.reason for skipped in report.skipped}
    expected = {
        "cut.jpg": "cut-off",
        "empty.jpg": "empty",
        "page.png": "not a picture",
        "pipe.jpg": "regular",
    }
    assert reasons.keys() == expected.keys()
    assert all(expected[name] in reason for name, reason in reasons.items())
    assert (report.added, report.other_files) == (16, {"txt": 2, "": 1, "raw": 1})

    opened, sniffed = spy("open_file"), spy("looks_like_picture")
    again = json.loads(run("index", photos, "--json").stdout)
    assert again == report.to_dict() | {"added": 0, "unchanged": 16}
    assert opened == sniffed == []
    assert "empty.jpg: the file is empty" in run("info").stdout
    save_scene(photos / "empty.jpg", number=9)
    assert counts(index.add(photos)) == {"added": 1, "unchanged": 16}
    assert len(index.info().skipped) == 3


def test_unreadable_file_is_listed_and_tried_again(index, photos):
    with with_modes(0, photos / "city/0.jpg"):
        assert [file.reason for file in index.add(photos, descriptors=FEW).skipped] == [
            "permission denied"
        ]
        assert len(index.info().skipped) == 1
    assert counts(index.add(photos)) == {"added": 1, "unchanged": 15}


@pytest.mark.parametrize(
    ("extra", "module", "package"),
    [("jxl", "pillow_jxl", "pillow-jxl-plugin"), ("raw", "rawpy", "rawpy")],
)
def test_missing_extra_is_named_and_tried_once_installed(
    index, tmp_path, spy, extra, module, package
):
    (tmp_path / "picture").write_bytes(encoded(scene(), "JXL") if extra == "jxl" else dng(scene()))
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, module, None)
        load_plugin.cache_clear()
        [skipped] = index.add(tmp_path, descriptors=FEW).skipped
        assert f"pip install {package}" in skipped.reason
        opened = spy("open_file")
        assert (index.add(tmp_path).skipped, opened) == ([skipped], [])
    assert counts(index.add(tmp_path)) == {"added": 1}
    assert index.entry(tmp_path / "picture").format == extra


def test_litter_and_our_own_folders_are_passed_over(photos):
    litter = ["._0.jpg", "@eaDir/a.jpg", ".Trash-1000/a.jpg", "$RECYCLE.BIN/a.jpg", "cache/a/a.jpg"]
    for name in (*litter, ".local/share/Trash/files/a.jpg"):
        save_scene(photos / name)
    (photos / ".DS_Store").touch()
    (photos / "cache" / CACHE_MARK).touch()
    with lookalike.Index(photos / "index") as index:
        report = index.add(photos, descriptors=FEW)
    assert (report.added, report.skipped, report.other_files) == (16, [], {})


@pytest.mark.parametrize(
    ("glob", "left"),
    [
        ("city", 13),
        ("CITY/", 13),
        ("*/city/*", 13),
        ("*.jpg", 0),
        ("[01].jpg", 10),
        ("[x] y", 17),
        ("{photos}/city", 14),
        ("photos/city", 14),
        ("/city", 14),
        ("cit", 18),
    ],
)
def test_exclude(index, photos, glob, left, monkeypatch):
    monkeypatch.chdir(photos.parent)
    save_scene(photos / "forest/city/a.jpg")
    save_scene(photos / "[x] y/a.jpg")
    assert index.add(photos, descriptors=FEW, exclude=glob.format(photos=photos)).added == left


def test_excludes_are_remembered_and_cleared(indexed, photos):
    assert counts(indexed.add(photos, exclude="city")) == {"removed": 4, "unchanged": 12}
    assert counts(indexed.add(photos)) == {"unchanged": 12}
    assert counts(indexed.add(photos.parent)) == {"unchanged": 12}
    assert counts(indexed.add(photos, exclude=[])) == {"added": 4, "unchanged": 12}


def test_links_are_followed_once_and_loops_end(index, photos, tmp_path):
    outside = save_scene(tmp_path / "outside/a.jpg", number=9).parent
    links = {"city/up": photos, "above": tmp_path, "twin": photos / "city", "out": outside}
    for name, target in (links | {"out/again": outside, "self.jpg": "self.jpg"}).items():
        (photos / name).symlink_to(target)
    report = index.add(photos, descriptors=FEW)
    assert report.added == 17
    assert "out/a.jpg" in names(index, photos)
    assert [os.path.basename(skipped.path) for skipped in report.skipped] == ["self.jpg"]


def test_overlapping_folders_hold_each_file_once(index, photos, tmp_path):
    (tmp_path / "alias").symlink_to(photos)
    sibling = shutil.copytree(photos / "city", tmp_path / "photos-2")
    index.add(photos / "city", descriptors=FEW)
    report = index.add(photos / "forest", sibling, tmp_path / "alias", photos, f"{photos}/")
    assert counts(report) == {"added": 16, "unchanged": 4}
    assert counts(index.add(photos / "desert")) == {"unchanged": 4}
    assert [folder.path for folder in index.info().folders] == [str(photos), str(sibling)]


def test_mistakes_make_no_index(index, photos):
    for folder, options in [
        (photos / "typo", {}),
        (photos / "city/0.jpg", {}),
        (photos, {"descriptors": "cdl"}),
        (photos, {"workers": 0}),
    ]:
        with pytest.raises(UsageError):
            index.add(folder, **options)
    assert not index.path.exists()


def test_index_folder_is_private(indexed):
    assert stat.S_IMODE(indexed.path.stat().st_mode) == 0o700


def test_named_pictures_are_replaced_and_removed(index):
    def frames():
        buffer = np.empty((320, 480, 3), np.uint8)
        for name in ("city", "forest"):
            buffer[:] = scene(name)
            yield name, buffer

    assert counts(index.add_images(frames(), descriptors=FEW)) == {"added": 2}
    assert index.search(scene("city"), 1, "cld")[0].path == "city"
    report = index.add_images([("city", scene("desert")), ("forest", scene("forest")), ("x", b"?")])
    assert counts(report) == {"updated": 1, "unchanged": 1}
    assert [skipped.path for skipped in report.skipped] == ["x"]
    with pytest.raises(UsageError, match="typo"):
        index.remove("city", "typo")
    assert (index.remove("city"), len(index)) == (1, 1)


def test_a_waiting_file_takes_under_100_bytes():
    files = {b"IMG_%08d.jpg" % number: (number, 2**60, 2**60) for number in range(1000)}
    jobs = Jobs()
    tracemalloc.start()
    for _ in range(20):
        jobs.add(None, Listing(b"", files), dict.fromkeys(files))
    used, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert used < 100 * len(jobs)
    assert {job.name: job.stamp for job in jobs} == files
