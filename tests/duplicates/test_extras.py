"""The list of extra copies names no file whose loss they would regret."""

import csv
import io
import json
import os
import pty
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

import lookalike
from lookalike.duplicates import files, planning
from tests.duplicates.conftest import names, photo
from tests.support import COMMAND


def copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(source, target))


def add(index, *folders):
    index.add(*folders, descriptors="miniature")


@pytest.fixture
def card(folder):
    return copy(folder / "0.png", folder.parent / "card/0.png").parent


@pytest.mark.parametrize("has_equal_bytes", [False, True])
def test_marks_lapse_when_their_kept_file_is_called_no_copy(index, folder, has_equal_bytes):
    a, b, c = (folder / f"{name}.jpg" for name in "abc")
    for quality, path in enumerate((a, b, c), 80):
        photo(7).save(path, quality=80 if has_equal_bytes else quality)
    add(index, folder)
    for extra in (a, c):
        index.mark_extra(extra, kept=b)
    assert index.extra_copies() == [str(a), str(c)]
    index.mark_not_duplicates([b], of=[a, c])
    still_equal = [(str(c), str(a))] if has_equal_bytes else []
    assert [(each.path, each.kept) for each in index.plan_clean_up()] == still_equal
    assert index.marked_extras() == []


def test_a_decision_names_the_content_that_was_seen(index, find, folder):
    photo(1).reduce(2).save(folder / "b.jpg")
    a, b = (member.entry for member in find()[0].members)
    photo(9).save(b.path)
    add(index, folder)
    for decide in (
        lambda: index.mark_extra(b, kept=a),
        lambda: index.mark_extra(a, kept=b),
        lambda: index.mark_not_duplicates([a, b]),
    ):
        with pytest.raises(lookalike.ConflictError, match=r"b\.jpg has changed"):
            decide()
    assert index.extra_copies() == []


@pytest.mark.parametrize(
    "place",
    [
        "Photos Library.photoslibrary/originals/0",
        "Old.APLIBRARY/Masters",
        "Catalog Previews.lrdata",
        "immich/upload/u",
        "Calibre/Author/Book",
    ],
)
@pytest.mark.parametrize("added", ["", "inside"])
def test_nothing_in_a_managed_library_is_listed_or_relied_on(index, folder, place, added):
    inner = [copy(folder / "0.png", folder / place / name) for name in ("a.png", "b.png")]
    for mark in ("immich/upload/.immich", "Calibre/metadata.db"):
        if (folder / mark).parent.exists():
            (folder / mark).touch()
    add(index, folder / place if added else folder)
    index.mark_extra(inner[0], kept=inner[1])
    assert index.extra_copies() == []


@pytest.mark.parametrize(
    "place",
    [
        *(f"{name}/0.png" for name in (".dtrash", ".stversions", ".dropbox.cache", ".recycle")),
        *(".snapshots/1/0.png", ".cache/x/0.png", ".trashed-1700000000-0.png", ".unknown/0.png"),
    ],
)
def test_the_copy_that_stays_is_in_no_trash_or_cache(index, folder, place):
    os.utime(copy(folder / "0.png", folder / place), (1, 1))
    add(index, folder)
    assert str(folder / "0.png") not in index.extra_copies()


def test_a_trash_that_was_added_by_name_keeps_nothing(index, folder):
    trashed = copy(folder / "0.png", folder.parent / ".dtrash/0.png")
    add(index, folder, trashed.parent)
    index.mark_extra(folder / "0.png", kept=trashed)
    assert index.extra_copies() == index.extra_copies(folder, against=trashed.parent) == []


def test_one_file_under_a_bind_mount_is_no_copy_of_itself(index, folder, mount):
    with mount(folder.parent / "again", folder) as again:
        add(index, folder, again)
        index.mark_extra(again / "0.png", kept=folder / "0.png")
        assert index.extra_copies() == index.extra_copies(again, against=folder) == []


@pytest.mark.parametrize("step", [1, 100, 10**9])
@pytest.mark.parametrize("numbering", [0, 5])
def test_one_file_on_two_devices_is_no_copy_of_itself(index, folder, monkeypatch, step, numbering):
    """As a share that is mounted twice, by protocols that cut times and number files their way."""
    share = folder.parent / "share"
    shutil.copytree(folder, share, copy_function=os.link)
    add(index, folder, share)

    def stat(path):
        real = os.stat(path)
        if not path.startswith(str(share)):
            return real
        times = {
            name: getattr(real, name) // step * step for name in ("st_mtime_ns", "st_ctime_ns")
        }
        return SimpleNamespace(
            st_size=real.st_size, st_dev=-1, st_ino=numbering * real.st_ino, **times
        )

    monkeypatch.setattr(files, "os", SimpleNamespace(stat=stat))
    index.mark_extra(share / "0.png", kept=folder / "0.png")
    assert index.extra_copies() == index.extra_copies(share, against=folder) == []
    assert index.duplicates() == []


def test_another_added_folder_counts_only_when_the_user_says_so(index, folder, card):
    add(index, card, folder)
    assert index.extra_copies() == []
    assert index.extra_copies().held_back == {planning.ELSEWHERE: 1}
    assert index.extra_copies(card, against=folder) == [str(card / "0.png")]
    index.mark_extra(folder / "0.png", kept=card / "0.png")
    assert index.extra_copies() == [str(folder / "0.png")]


def test_a_mark_does_not_pass_to_a_twin_on_a_card(index, folder, card):
    photo(0).reduce(2).save(folder / "small.jpg")
    add(index, card, folder)
    index.mark_extra(folder / "small.jpg", kept=folder / "0.png")
    (folder / "0.png").unlink()
    assert index.extra_copies() == []
    add(index, folder)
    assert index.extra_copies() == []


def test_another_drive_inside_the_folder_may_be_a_backup(index, folder, mount):
    with mount(folder / "usb") as usb:
        os.utime(copy(folder / "0.png", usb / "0.png"), (1, 1))
        add(index, folder)
        assert len(index.duplicates()) == 1
        assert index.extra_copies() == []


@pytest.mark.parametrize("age", [1, 2**31])
def test_a_linked_folder_is_neither_emptied_nor_relied_on(index, folder, card, age):
    os.utime(copy(card / "0.png", card / "twin.png"), (age, age))
    (folder / "backup").symlink_to(card)
    add(index, folder)
    index.mark_extra(folder / "backup/0.png", kept=folder / "0.png")
    assert index.extra_copies(folder) == []


def test_an_archive_with_only_a_link_does_not_hold_the_picture(index, folder, card):
    archive = folder.parent / "archive"
    copy(folder / "1.png", archive / "other.png")
    (archive / "0.png").symlink_to(card / "0.png")
    add(index, folder, archive)
    assert index.extra_copies(folder, against=archive) == [str(folder / "1.png")]
    assert names(index.duplicates(folder, against=archive)) == [["other.png", "1.png"]]


def test_no_link_is_left_dangling(index, folder, card):
    twin = copy(folder / "0.png", folder / "twin.png")
    (card / "favourite.png").symlink_to(twin)
    add(index, folder, card)
    assert index.extra_copies(folder) == [str(folder / "0.png")]
    index.mark_extra(twin, kept=folder / "0.png")
    assert index.extra_copies(folder) == []


@pytest.mark.parametrize(
    "sidecar", ["IMG_1.MOV", "img_1.xmp", "IMG_1.png.xmp", "IMG_1.NEF", "IMG_1.png.supplement.json"]
)
def test_a_file_with_sidecars_stays_before_a_bare_copy(index, folder, sidecar):
    accompanied = copy(folder / "0.png", folder / "live/IMG_1.png")
    (folder / "live" / sidecar).touch()
    copy(folder / "1.png", folder / "live/IMG_10.png")
    add(index, folder)
    assert index.extra_copies() == [str(folder / "0.png"), str(folder / "live/IMG_10.png")]
    assert index.duplicates()[-1].paths[0] == str(accompanied)
    (folder / "0.xmp").touch()
    assert index.extra_copies() == [str(folder / "live/IMG_10.png")]


@pytest.mark.parametrize("leaves", ["nothing", "an empty folder", "a stray file"])
@pytest.mark.parametrize("output", [[], ["--extras"]])
def test_an_unplugged_archive_is_an_error(run, index, folder, card, leaves, output):
    add(index, folder)
    folder.rename(folder.parent / "away")
    if leaves != "nothing":
        folder.mkdir()
    if leaves == "a stray file":
        (folder / ".DS_Store").touch()
    result = run("duplicates", card, "--against", folder, *output)
    assert (result.returncode, result.stdout) == (1, "")
    assert "plug its drive in" in result.stderr


@pytest.mark.parametrize("renamed", ["small.jpg", "0.png"])
def test_a_mark_follows_either_file_when_it_is_renamed(index, folder, renamed):
    photo(0).reduce(2).save(folder / "small.jpg")
    add(index, folder)
    index.mark_extra(folder / "small.jpg", kept=folder / "0.png")
    (folder / "album").mkdir()
    (folder / renamed).rename(folder / "album/new")
    add(index, folder)
    assert index.extra_copies() == [
        str(folder / ("small.jpg" if renamed == "0.png" else "album/new"))
    ]


def test_the_work_is_linear_in_marks_and_copies(index, folder, monkeypatch):
    count = 40
    photo(0).reduce(2).save(folder / "small.jpg")
    for number in range(count):
        copy(folder / "0.png", folder / f"large-{number}.png")
        copy(folder / "small.jpg", folder / f"small-{number}.jpg")
    add(index, folder)
    for number in range(count):
        index.mark_extra(folder / f"small-{number}.jpg", kept=folder / f"large-{number}.png")
    index.mark_extra(folder / "small.jpg", kept=folder / "0.png")
    looks, look = [], files.indexed_stamp
    monkeypatch.setattr(files, "indexed_stamp", lambda *given: looks.append(1) or look(*given))
    assert len(index.extra_copies()) == 2 * count + 1
    assert len(looks) <= 4 * (count + 1)


def test_the_list_as_json_and_on_a_terminal(run, folder):
    odd = copy(folder / "0.png", folder / "new\nline \x1b[2J.png")
    assert json.loads(run("duplicates", folder, "--extras", "--json").stdout) == [str(odd)]
    screen, terminal = pty.openpty()
    subprocess.run([*COMMAND, "duplicates", "--extras"], stdout=terminal, check=True)
    assert os.read(screen, 999).decode() == f"{folder}/new\\nline \\x1b[2J.png\r\n"
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize("separator", ",;\t")
def test_csv_holds_no_formula_however_it_is_split(run, folder, separator):
    odd = copy(folder / "0.png", folder / "a;=2+2;,=3,\t=4\n=5.png")
    text = run("duplicates", folder, "--csv").stdout
    cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
    assert not [cell for cell in cells if cell.startswith("=")]
    assert str(odd) in [row["path"] for row in csv.DictReader(io.StringIO(text))]
