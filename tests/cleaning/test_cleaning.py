"""`clean` and `restore`, down to the files on disk."""

import configparser
import json
import os
import pty
import shutil
import subprocess
import sys
import types
from urllib.parse import unquote

import pytest

import lookalike
from lookalike.sources import trash as system_trash
from tests.cleaning.conftest import contents, fill, tick
from tests.duplicates.conftest import photo
from tests.support import COMMAND

GOING = ["trip/0.png", "trip/day 1/0.png", "trip/small 100%.jpg"]


def clean(index, **options):
    return index.clean(index.plan_clean_up(), **options)


def origins(trash):
    """What a file manager reads: each trashed file, by the path that it came from."""
    found = {}
    for note in (trash / "info").iterdir():
        (parser := configparser.RawConfigParser()).read(note)
        found[unquote(parser["Trash Info"]["Path"])] = (trash / "files" / note.stem).read_bytes()
    return found


def test_to_the_trash_and_back_with_the_index_as_it_was(index, folder, trash):
    before, plan = contents(folder), index.extra_copies()
    times = {path: os.stat(path).st_mtime_ns for path in plan}
    cleaned = clean(index)
    assert cleaned.bytes == sum(len(before[name]) for name in GOING)
    assert origins(trash) == {str(folder / name): before[name] for name in GOING}
    assert (sorted(contents(folder)), len(index), index.duplicates()) == (["0.png", "1.png"], 2, [])
    shutil.rmtree(folder / "trip")
    assert index.restore().restored == plan
    assert (contents(folder), origins(trash), len(index)) == (before, {}, 5)
    assert {path: os.stat(path).st_mtime_ns for path in plan} == times
    assert (index.extra_copies(), index.restore().restored) == (plan, [])


def test_a_folder_keeps_the_paths_overwrites_nothing_and_is_not_indexed(index, folder):
    before, out = contents(folder), folder / "out"
    (out / "trip").mkdir(parents=True)
    (out / "trip/0.png").write_bytes(b"mine")
    clean(index, to=out)
    assert contents(out) == {
        "trip/0.png": b"mine",
        "trip/0 (2).png": before["trip/0.png"],
        **{name: before[name] for name in GOING[1:]},
    }
    assert index.add().added == 0
    with pytest.raises(lookalike.UsageError, match="clean-up has moved"):
        index.add(out)
    index.restore()
    assert contents(folder) == before | {"out/trip/0.png": b"mine"}


@pytest.mark.parametrize("place", [".", "trip", "..", "0.png"])
def test_a_place_that_holds_indexed_pictures_is_refused(index, folder, place):
    with pytest.raises(lookalike.UsageError):
        clean(index, to=folder / place)
    assert len(contents(folder)) == index.add().unchanged == 5


def test_several_added_folders_keep_their_names(index, folder, tmp_path):
    tick(index, fill(tmp_path / "more"))
    clean(index, to=tmp_path / "out")
    assert contents(tmp_path / "out").keys() == {
        f"{top}/{name}" for top in ("pictures", "more") for name in GOING
    }


@pytest.mark.parametrize(
    ("changed", "staying"),
    [("trip/0.png", GOING[:1]), ("0.png", GOING[:2]), ("1.png", GOING[2:])],
)
@pytest.mark.parametrize("is_late", [False, True])
def test_a_change_to_either_file_is_seen(index, folder, changed, staying, is_late):
    def change(progress=None):
        if not progress or not progress.done:
            path, status = folder / changed, (folder / changed).stat()
            path.write_bytes(path.read_bytes()[:-1] + b"!")
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

    plan = index.plan_clean_up()
    cleaned = index.clean(plan, progress=change) if is_late else change() or index.clean(plan)
    assert [each.path for each in cleaned.skipped] == [str(folder / name) for name in staying]
    assert contents(folder).keys() == {"0.png", "1.png", *staying}


def test_what_was_unticked_or_got_a_sidecar_since_stays(index, folder):
    plan = index.plan_clean_up()
    index.unmark_extra(folder / "trip/0.png")
    (folder / "trip/small 100%.xmp").touch()
    assert [each.path for each in index.clean(plan).moved] == [str(folder / GOING[1])]


def test_restoring_overwrites_nothing_and_reports_what_is_gone(index, run, folder, trash):
    before = contents(folder)
    clean(index)
    photo(9).save(folder / "trip/0.png")
    newer = (folder / "trip/0.png").read_bytes()
    (trash / "files/small 100%.jpg").unlink()
    done = run("restore", "--json")
    assert json.loads(done.stdout)["restored"] == [
        str(folder / "trip/0 (2).png"),
        str(folder / GOING[1]),
    ]
    assert (done.returncode, "no longer at" in done.stderr) == (1, True)
    del before[GOING[2]]
    assert contents(folder) == before | {"trip/0.png": newer, "trip/0 (2).png": before["0.png"]}


def test_clean_ups_are_put_back_one_by_one(index, folder):
    index.unmark_extra(folder / GOING[0])
    clean(index)
    index.mark_extra(folder / GOING[0], kept=folder / "0.png")
    clean(index)
    assert [len(index.restore().restored) for _ in range(3)] == [1, 2, 0]


def test_another_drive_has_its_own_trash_and_is_waited_for(index, tmp_path, mount):
    with mount(tmp_path / "drive") as drive:
        before = contents(tick(index, fill(drive / "pictures")))
        clean(index)
        assert origins(drive / f".Trash-{os.getuid()}").keys() == {
            f"pictures/{name}" for name in GOING
        }
        with mount(drive):  # As if it were unplugged.
            assert len(index.restore().skipped) == 3
            assert not any(drive.iterdir())
        index.restore()
        assert contents(drive / "pictures") == before


def test_the_command_moves_nothing_unasked(run, folder):
    shown = run("clean")
    assert all(str(folder / name) in shown.stdout for name in GOING)
    assert "add --yes" in shown.stderr
    assert json.loads(run("clean", "--json").stdout)["moved"] == []
    assert len(contents(folder)) == 5
    moved = json.loads(run("clean", folder, "--yes", "--json").stdout)["moved"]
    assert moved[2] == {"path": str(folder / GOING[2]), "kept": str(folder / "1.png")}


@pytest.mark.parametrize(("answer", "left"), [(b"\n", 5), (b"y\n", 2)])
def test_on_a_terminal_it_asks(folder, answer, left):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    subprocess.run([*COMMAND, "clean"], stdin=terminal, check=True, capture_output=True)
    os.close(keyboard), os.close(terminal)
    assert len(contents(folder)) == left


def test_a_trash_that_only_the_system_can_restore_from(index, folder, tmp_path, monkeypatch):
    def send2trash(path):
        if path.endswith(".jpg"):
            raise OSError(1, "No Recycle Bin")
        shutil.move(path, tmp_path / f"{len(path)}.png")

    monkeypatch.setitem(system_trash._LIBRARY_MODULES, sys.platform, "the_system")
    monkeypatch.setitem(sys.modules, "the_system", types.SimpleNamespace(send2trash=send2trash))
    assert [each.reason for each in clean(index).skipped] == ["no recycle bin"]
    assert ["Put Back" in each.reason for each in index.restore().skipped] == [True, True]
