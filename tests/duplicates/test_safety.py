"""Links, stale files, the user's verdicts, and the list that people pipe to `rm`."""

import csv
import io
import json
import os
import shutil
import subprocess

import pytest

import lookalike
from tests.duplicates.conftest import names, photo
from tests.support import COMMAND


@pytest.fixture
def twin(folder):
    return shutil.copy(folder / "0.png", folder / "twin.png")


@pytest.fixture
def smaller(folder):
    photo(1).reduce(2).save(folder / "smaller.jpg")
    return folder / "smaller.jpg"


def test_links_are_one_file(index, find, folder):
    os.link(folder / "0.png", folder / "hard.png")
    (folder / "s").symlink_to("0.png")
    assert (find(), index.extra_copies()) == ([], [])
    shutil.copy(folder / "0.png", folder / "twin.png")
    (group,) = find()
    assert names([group]) == [["0.png", "twin.png"]]
    assert group.members[0].links == (str(folder / "hard.png"), str(folder / "s"))
    index.mark_extra(folder / "0.png", kept=folder / "s")
    index.mark_extra(folder / "twin.png", kept=folder / "s")
    assert index.extra_copies() == []


def test_changed_and_vanished_files_are_not_reported(index, find, folder, twin, smaller):
    assert len(find()) == 2
    before = twin.stat()
    twin.write_bytes(twin.read_bytes()[:-1] + b"!")
    os.utime(twin, ns=(before.st_atime_ns, before.st_mtime_ns))
    smaller.unlink()
    groups = index.duplicates()
    assert (groups, groups.stale, index.extra_copies()) == ([], 2, [])


def test_only_equal_bytes_and_marked_files_are_extra(index, find, folder, twin, smaller):
    find()
    assert index.extra_copies() == [str(twin)]
    index.mark_extra(smaller, kept=folder / "1.png")
    assert index.extra_copies() == [str(smaller), str(twin)]
    assert [member.is_marked for member in find()[1].members] == [False, True]
    index.unmark_extra(smaller)
    index.mark_extra(folder / "0.png", kept=twin)
    assert index.extra_copies() == [str(folder / "0.png")]


@pytest.mark.parametrize("spoiled", ["1.png", "smaller.jpg"])
def test_a_mark_lapses_when_either_file_changes(index, find, folder, smaller, spoiled):
    find()
    index.mark_extra(smaller, kept=folder / "1.png")
    photo(8).save(folder / spoiled)
    assert index.extra_copies() == []
    find()
    assert index.extra_copies() == []


def test_marks_in_a_circle_leave_a_copy(index, find, folder):
    find()
    for number in range(3):
        index.mark_extra(folder / f"{number}.png", kept=folder / f"{(number + 1) % 3}.png")
    assert index.extra_copies() == [str(folder / "2.png")]


def test_a_verdict_outlives_moves_and_hides_no_new_member(index, find, folder, twin, smaller):
    for group in find():
        index.mark_not_duplicates(group.paths)
    smaller.rename(folder / "moved.jpg")
    index.remove(folder)
    assert (find(), index.extra_copies()) == ([], [])
    photo(1).save(folder / "new.jpg")
    shutil.copy(twin, folder / "third.png")
    assert names(find()) == [["0.png", "twin.png", "third.png"], ["1.png", "new.jpg"]]
    assert index.extra_copies() == []
    assert index.unmark_not_duplicates([folder / "1.png", folder / "moved.jpg"]) == 1
    assert names(find())[1] == ["1.png", "new.jpg", "moved.jpg"]


def test_one_member_can_leave_its_group(index, find, folder, smaller):
    photo(1).save(folder / "jpeg.jpg")
    index.mark_not_duplicates([smaller], of=find()[0].paths)
    assert names(find()) == [["1.png", "jpeg.jpg"]]
    with pytest.raises(lookalike.UsageError, match="at least two"):
        index.mark_not_duplicates([smaller])


def test_the_command_prints_a_table_json_and_csv(run, folder, twin, smaller):
    paths = [[str(folder / "0.png"), str(twin)], [str(folder / "1.png"), str(smaller)]]
    assert [
        each["paths"] for each in json.loads(run("duplicates", folder, "--json").stdout)
    ] == paths
    rows = list(csv.DictReader(io.StringIO(run("duplicates", "--csv").stdout)))
    assert [row["relation"] for row in rows] == ["best", "same bytes", "best", "same picture"]
    table = run("duplicates")
    assert "150x100" in table.stdout.splitlines()[-1]
    assert "4 pictures in 2 groups" in table.stderr
    assert run("duplicates", "--csv", "--json").returncode == 2


def test_the_list_of_extras_keeps_any_name_whole(folder, smaller):
    odd = os.fsencode(folder) + b"/new\nline \xff.png"
    shutil.copy(os.fsencode(folder / "0.png"), odd)
    done = subprocess.run(
        [*COMMAND, "duplicates", folder, "--extras"], capture_output=True, check=True
    )
    assert done.stdout == odd + b"\0"
