"""Later runs: files that change, drives that go away, and new releases."""

import os
import shutil
from dataclasses import dataclass

import pytest

import lookalike
from lookalike.descriptors import REGISTRY
from lookalike.errors import UsageError
from lookalike.images.decode import LOADER_VERSION
from lookalike.indexing import folders, plan, recipe, worker
from lookalike.indexing.report import Kept
from tests.images.making import scene
from tests.indexing.permissions import with_modes
from tests.indexing.support import FEW, counts, fresh_state, state
from tests.support import save_scene


def test_unchanged_folder_reads_no_picture(indexed, photos, spy):
    opened = spy("open_file")
    assert (counts(indexed.add(photos)), opened) == ({"unchanged": 16}, [])


def test_replaced_moved_copied_and_deleted(indexed, photos, spy):
    save_scene(photos / "city/0.jpg", "forest", 7)
    (photos / "desert").rename(photos / "dunes")
    shutil.copy(photos / "city/1.jpg", photos / "copy.jpg")
    (photos / "city/2.jpg").unlink()
    (photos / "city/3.jpg").touch()
    described = spy("_describe")
    report = indexed.add(photos)
    assert counts(report) == {"added": 1, "updated": 1, "moved": 4, "removed": 1, "unchanged": 10}
    assert len(described) == 1
    assert state(indexed) == fresh_state(photos)


def test_swapped_names_keep_their_descriptors(indexed, photos, spy):
    for old, new in ("city", "spare"), ("forest", "city"), ("spare", "forest"):
        (photos / old).rename(photos / new)
    described = spy("_describe")
    assert (counts(indexed.add(photos)), described) == ({"updated": 8, "unchanged": 8}, [])
    assert state(indexed) == fresh_state(photos)


def test_edit_that_keeps_size_and_time_is_seen(index, tmp_path):
    path = save_scene(tmp_path / "a.bmp")
    index.add(tmp_path, descriptors=FEW)
    before = path.stat()
    os.utime(save_scene(path, "city"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert counts(index.add(tmp_path)) == {"updated": 1}


def test_picture_that_breaks_leaves_the_results(indexed, photos):
    (photos / "city/0.jpg").write_bytes(b"")
    indexed.add(photos)
    assert len(indexed) == 15
    assert state(indexed) == fresh_state(photos)


@pytest.mark.parametrize("reason", ["it is missing", "it is suddenly empty"])
def test_unplugged_root_loses_nothing(indexed, photos, tmp_path, reason, run):
    before = state(indexed)
    photos.rename(tmp_path / "away")
    if "empty" in reason:
        (photos / "lost+found").mkdir(parents=True)
    report = indexed.add(photos)
    assert (counts(report), report.kept) == ({}, [Kept(str(photos), reason, 16)])
    assert f"Kept 16 pictures of {photos}" in run("index", photos).stderr
    assert state(indexed) == before
    assert indexed.remove(photos) == 16
    assert indexed.info().folders == []


@pytest.mark.parametrize(("part", "kept"), [("", 16), ("city", 4)])
def test_folder_that_cannot_be_listed_loses_nothing(indexed, photos, part, kept):
    with with_modes(0, photos / part):
        report = indexed.add(photos)
    reason = "the folder cannot be listed (permission denied)"
    assert (report.kept, len(indexed)) == ([Kept(str(photos / part), reason, kept)], 16)


def test_picture_that_becomes_unreadable_stays_and_is_listed(indexed, photos):
    with with_modes(0, photos / "city/0.jpg"):
        assert len(indexed.add(photos).skipped) == len(indexed.info().skipped) == 1
    assert len(indexed) == 16
    indexed.add(photos)
    assert state(indexed) == fresh_state(photos)


def test_drive_unplugged_during_a_run(indexed, photos, tmp_path):
    (photos / "city/0.jpg").touch()
    save_scene(photos / "new.jpg", number=8)
    save_scene(photos / "no-extension", number=9, format="PNG")

    def unplug(progress):
        if progress.stage == "Describing" and not progress.done:
            photos.rename(tmp_path / "away")

    assert len(indexed.add(photos, progress=unplug).skipped) == 3
    assert len(indexed) == 16
    (tmp_path / "away").rename(photos)
    assert counts(indexed.add(photos)) == {"added": 2, "unchanged": 16}


def test_emptied_mount_point_loses_nothing(index, photos, mount):
    with mount(photos / "usb") as usb:
        save_scene(usb / "trip/a.jpg", number=9)
        assert index.add(photos, descriptors=FEW).added == 17
    assert index.add(photos).kept == [Kept(str(usb), "it is suddenly empty", 1)]
    (usb / "NOT_MOUNTED").touch()
    for _ in range(2):
        assert index.add(photos).kept == [Kept(str(usb), "its drive is not mounted", 1)]
    with mount(usb):
        save_scene(usb / "b.jpg", number=8)
        assert counts(index.add(photos)) == {"added": 1, "removed": 1, "unchanged": 16}


def test_link_to_an_unplugged_drive_loses_nothing(index, photos, tmp_path):
    usb = save_scene(tmp_path / "usb/a.jpg", number=9).parent
    (photos / "link").symlink_to(usb)
    index.add(photos, descriptors=FEW)
    shutil.rmtree(usb)
    assert index.add(photos).kept == [Kept(str(photos / "link"), "it is missing", 1)]
    usb.mkdir()
    assert index.add(photos).kept == [Kept(str(photos / "link"), "it is suddenly empty", 1)]


def test_missing_root_survives_adding_its_parent(index, photos):
    index.add(photos / "city", descriptors=FEW)
    shutil.rmtree(photos / "city")
    assert index.add(photos).kept == [Kept(str(photos / "city"), "it is missing", 4)]


def test_ordinary_folder_that_is_emptied_or_deleted_is_forgotten(indexed, photos):
    shutil.rmtree(photos / "city")
    for path in (photos / "forest").iterdir():
        path.unlink()
    report = indexed.add(photos)
    assert (counts(report), report.kept) == ({"removed": 8, "unchanged": 8}, [])


def test_relocated_root_describes_nothing(indexed, photos, tmp_path, spy):
    new = shutil.copytree(photos, tmp_path / "new")
    shutil.rmtree(photos)
    with pytest.raises(UsageError, match="typo"):
        indexed.relocate(photos, tmp_path / "typo")
    indexed.relocate(photos, new)
    described = spy("_describe")
    assert (counts(indexed.add(new)), described) == ({"unchanged": 16}, [])
    assert state(indexed) == fresh_state(new)


def computed(calls):
    return [
        [descriptor.key for descriptor in descriptors]
        for (batch,) in calls
        for _, _, descriptors, _ in batch
    ]


def test_further_descriptor_is_computed_alone_and_remembered(indexed, photos, spy):
    described = spy("_describe")
    assert counts(indexed.add(photos, descriptors="frcfe")) == {"updated": 16}
    assert computed(described) == [["frcfe"]] * 16
    save_scene(photos / "new.jpg", number=9)
    indexed.add(photos)
    assert state(indexed) == fresh_state(photos, descriptors=f"{FEW},frcfe")


def test_default_index_gains_a_newly_registered_descriptor(index, photos, monkeypatch, spy):
    @dataclass(frozen=True, kw_only=True)
    class Novel(REGISTRY["cld"]):
        name = "novel"

    index.add(photos / "city")
    monkeypatch.setitem(REGISTRY, "novel", Novel)
    described = spy("_describe")
    index.add(photos / "city")
    assert computed(described) == [["novel"]] * 4
    assert len(index.search(photos / "city/0.jpg", method="novel")) == 3


def test_new_descriptor_version_replaces_only_its_own_values(indexed, photos, monkeypatch, spy):
    def stored():
        with indexed.snapshot() as snapshot:
            values = [snapshot.descriptions(entry.picture_id) for entry in snapshot.all_entries()]
            return {key: sum(key in each for each in values) for key in snapshot.stored}

    indexed.add_images([("no file", scene())])
    before = stored()
    old, edges = sorted(before)
    for step in (1, 2):
        monkeypatch.setattr(REGISTRY["cld"], "version", 1 + step)
        described = spy("_describe")
        indexed.add(photos)
        assert computed(described) == [["cld"]] * 16
        assert stored() == {old: 1, edges: 17, ("cld", str(1 + step)): 16}
    entry = indexed.entry(photos / "city/0.jpg")
    assert indexed.descriptions(entry)["cld"] == lookalike.describe(entry.path, "cld")


def test_new_loader_describes_again_and_retries_bad_files(indexed, photos, monkeypatch, spy):
    (photos / "bad.jpg").touch()
    indexed.add(photos)
    for module in (folders, plan, recipe, worker):
        monkeypatch.setattr(module, "LOADER_VERSION", LOADER_VERSION + 1)
    monkeypatch.setattr(worker, "_SAME_PIXELS_SINCE", {})
    described, opened = spy("_describe"), spy("open_file")
    assert counts(indexed.add(photos)) == {"updated": 16}
    assert counts(indexed.add(photos)) == {"unchanged": 16}
    assert (computed(described), len(opened)) == ([["cld", "ehd"]] * 16, 17)
