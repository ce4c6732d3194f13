"""What other file systems and operating systems do differently."""

import os
import shutil
import sqlite3
import stat
import unicodedata
from contextlib import closing
from pathlib import PureWindowsPath
from types import SimpleNamespace

import pytest

import lookalike
from lookalike.common import paths
from lookalike.indexing.report import Kept
from lookalike.mpeg7.uris import name_of, uri_of
from lookalike.sources import files, walk
from lookalike.store.database import CATALOGUE_NAME, file_uri
from tests.indexing.permissions import permissions_enforced
from tests.indexing.support import FEW, counts
from tests.support import require, save_scene


def changed(status, **fields):
    own = {name: getattr(status, name) for name in dir(status) if name.startswith("st_")}
    return SimpleNamespace(**own | fields)


def test_folders_that_all_have_the_number_0(index, photos, monkeypatch):
    system = vars(os) | {"stat": lambda path: changed(os.stat(path), st_ino=0)}
    monkeypatch.setattr(walk, "os", SimpleNamespace(**system))
    (photos / "out").symlink_to(save_scene(photos.parent / "outside/a.jpg", number=9).parent)
    (photos / "out/loop").symlink_to(photos.parent / "outside")
    assert index.add(photos, descriptors=FEW).added == 17


def test_unmounted_bind_mount_loses_nothing(index, photos, tmp_path, mount):
    with mount(photos / "a b", save_scene(tmp_path / "usb/a.jpg", number=9).parent) as place:
        assert index.add(photos, descriptors=FEW).added == 17
    assert index.add(photos).kept == [Kept(str(place), "it is suddenly empty", 1)]


@pytest.mark.parametrize(
    ("system", "flags"),
    [("win32", {"st_file_attributes": 0x400020}), ("darwin", {"st_flags": 0x40000020})],
)
def test_placeholders_are_told_by_their_flags(monkeypatch, tmp_path, system, flags):
    monkeypatch.setattr(files, "sys", SimpleNamespace(platform=system))
    assert files.is_placeholder(changed(tmp_path.stat(), **flags))
    assert not files.is_placeholder(changed(tmp_path.stat(), **dict.fromkeys(flags, 0x20)))


def test_placeholders_are_not_opened_and_lose_no_entry(indexed, photos, monkeypatch, spy):
    (photos / "city/0.jpg").rename(photos / "city/.0.jpg.icloud")
    (photos / "city/1.jpg").touch()
    save_scene(photos / "new.jpg", number=9)
    opened = spy("open_file")
    with monkeypatch.context() as patch:
        patch.setattr(walk, "is_placeholder", lambda status: True)
        report = indexed.add(photos)
    assert (counts(report), opened) == ({"unchanged": 16}, [])
    assert [(os.path.basename(s.path), "cloud" in s.reason) for s in report.skipped] == [
        ("new.jpg", True)
    ]
    assert counts(indexed.add(photos)) == {"added": 1, "unchanged": 16}


def test_windows_stamps_hold_the_creation_time_and_prove_nothing(indexed, photos, monkeypatch):
    twin = shutil.copy(photos / "city/0.jpg", photos / "twin.jpg")
    monkeypatch.setattr(files, "sys", SimpleNamespace(platform="win32"))
    assert files.stamp_of(changed(twin.stat(), st_birthtime_ns=7))[2] == 7
    indexed.add(photos)
    before = twin.stat()
    twin.write_bytes(twin.read_bytes()[::-1])
    os.utime(twin, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert indexed.duplicates(strictness="exact") == []


@pytest.mark.parametrize(
    ("uri", "path"),
    [
        ("file:///C:/My%20Photos/a.jpg", "C:/My Photos/a.jpg"),
        ("file://server/share/a.jpg", "//server/share/a.jpg"),
        ("file:////server/share/a.jpg", "//server/share/a.jpg"),
        ("FILE://localhost/a%23.jpg", "/a#.jpg"),
        ("file:/a.jpg", "/a.jpg"),
    ],
)
def test_file_urls(uri, path):
    assert name_of(uri) == name_of(uri_of(path)) == path


def test_sqlite_gets_no_server_name_in_front_of_the_path(tmp_path):
    assert file_uri(PureWindowsPath(r"\\nas\photos\a b")) == "file:////nas/photos/a%20b"
    assert file_uri(PureWindowsPath(r"C:\index")) == "file:///C:/index"
    with closing(sqlite3.connect(file_uri(tmp_path / "a?#%b"), uri=True)):
        assert os.listdir(tmp_path) == ["a?#%b"]


def test_a_file_url_is_a_folder_and_another_url_is_refused(index, photos):
    with pytest.raises(lookalike.UsageError, match="gs://bucket/photos is not on this machine"):
        index.add("gs://bucket/photos")
    assert index.add(photos.as_uri(), descriptors=FEW).added == 16


def test_a_folder_in_another_letter_case_is_added_once(indexed, photos, monkeypatch):
    def exists(path):
        return os.fsdecode(path).lower() in {str(p).lower() for p in (photos, photos / "city")}

    ignoring_case = SimpleNamespace(**vars(os.path) | {"lexists": exists})
    monkeypatch.setattr(paths, "os", SimpleNamespace(**vars(os) | {"path": ignoring_case}))
    assert counts(indexed.add(photos.parent / "PHOTOS")) == {"unchanged": 16}
    assert counts(indexed.add(photos.parent / "Photos/CITY")) == {"unchanged": 4}
    assert len(indexed.info().folders) == 1


def test_a_folder_that_is_writable_but_not_ours_holds_a_private_index(photos, tmp_path):
    require(os.geteuid() == 0, "only root can give a folder away")
    (home := tmp_path / "shared").mkdir()
    home.chmod(0o777)
    os.chown(home, 4242, 4242)
    with permissions_enforced(), lookalike.Index(home) as index:
        assert index.add(photos, descriptors=FEW, workers=1).added == 16
        assert index.search(photos / "city/0.jpg", 1, "cld")
    assert [stat.S_IMODE((home / name).stat().st_mode) for name in (CATALOGUE_NAME, "columns")] == [
        0o600,
        0o700,
    ]


def test_an_old_sqlite_is_named(monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(lookalike.StoreError, match=r"needs 3\.35"):
        lookalike.Index()


@pytest.mark.parametrize("on_disk", ["NFC", "NFD"])
@pytest.mark.parametrize("glob", ["Privé", "Prive\u0301", "city\\privé", ".\\city\\Privé\\"])
def test_excludes_match_accents_and_backslashes(index, photos, on_disk, glob):
    save_scene(photos / "city" / unicodedata.normalize(on_disk, "Privé") / "a.jpg", number=9)
    report = index.add(photos, descriptors=FEW, exclude=glob)
    assert (report.added, report.unmatched_excludes) == (16, [])


def test_excludes_add_up_until_they_are_cleared(indexed, photos, run):
    assert "Nothing matches" not in run("index", photos, "--exclude", "city").stderr
    assert "Nothing matches --exclude *.gif" in run("index", photos, "--exclude", "*.gif").stderr
    assert (len(indexed), indexed.info().folders[0].excludes) == (12, ["city", "*.gif"])
    run("index", photos, "--exclude", "", "--exclude", "0.jpg")
    assert (len(indexed), indexed.info().folders[0].excludes) == (12, ["0.jpg"])


def test_a_bare_run_refreshes_every_added_folder(index, photos, run):
    assert run("index").returncode == 2
    index.add(photos / "city", photos / "forest", descriptors=FEW)
    (photos / "city/0.jpg").rename(photos / "forest/moved.jpg")
    assert run("index").stdout == "Pictures: 1 moved, 7 unchanged.\n"
