"""Real kills, full disks, two file systems, and a user who is not root."""

import itertools
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import lookalike
from tests.cleaning.conftest import contents, fill, tick
from tests.support import require

# Each job runs in a fork of one warm process, and is killed at its Nth step on the disk.
KILLING = """
import os, signal, sys, lookalike
from lookalike.cleaning import clearing, destinations, restoring
from lookalike.duplicates import planning
from lookalike.store import database

STEPS = {"os.link", "os.rename", "os.remove", "os.mkdir", "os.utime", "open"}

def job(name, to, steps):
    def count(event, arguments):
        nonlocal steps
        if event in STEPS and (event != "open" or arguments[2] & os.O_CREAT):
            if (steps := steps - 1) < 0:
                os.kill(os.getpid(), signal.SIGKILL)

    index = lookalike.Index()
    plan = index.plan_clean_up()
    sys.addaudithook(count)
    index.clean(plan, to=to or None) if name == "clean" else index.restore()
    count("os.link", ())

lookalike.Index
for line in sys.stdin:
    name, to, steps = line.rstrip("\\n").split("|")
    if not (child := os.fork()):
        job(name, to, int(steps))
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


@pytest.fixture
def killed():
    """Runs a job until its Nth step. Returns whether it was killed before its end."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", KILLING], **pipes) as process:

        def killed(name, to, steps):
            print(name, to or "", steps, sep="|", file=process.stdin, flush=True)
            status = int(process.stdout.readline())
            assert status in (0, -signal.SIGKILL)
            return status != 0

        yield killed


@pytest.mark.parametrize("job", ["clean", "restore"])
@pytest.mark.parametrize("place", ["trash", "another file system"])
def test_a_kill_at_any_step_loses_nothing(index, folder, trash, tmp_path, killed, job, place):
    before, plan = contents(folder), index.extra_copies()
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other:
        require(os.stat(other).st_dev != folder.stat().st_dev, "/dev/shm is no other file system")
        to = None if place == "trash" else Path(other, "out")
        away = to or trash / "files"
        for steps in itertools.count():
            if job == "restore":
                assert len(index.clean(index.plan_clean_up(), to=to).moved) == 3
            was_killed = killed(job, to, steps)
            here, there = contents(folder), list(contents(away).values())
            assert all(before[name] == data for name, data in here.items())
            assert set(there) <= set(before.values())
            for data in before.values():
                assert [*here.values(), *there].count(data) >= list(before.values()).count(data)
            assert index.restore().skipped == []
            assert (contents(folder), contents(away)) == (before, {})
            assert not [*folder.rglob("*.part"), *away.rglob("*.part")]
            assert index.extra_copies() == plan
            if not was_killed:
                break
    assert steps > 6


def test_a_full_disk_leaves_each_file_whole(index, folder, tmp_path, mount):
    before = contents(folder)
    with mount(tmp_path / "small", size=len(before["0.png"]) * 3 // 2) as small:
        cleaned = index.clean(index.plan_clean_up(), to=small / "out")
        assert [each.reason for each in cleaned.skipped] == ["no space left on device"]
        assert contents(folder) | contents(small / "out") == before
        assert not list(small.rglob("*.part"))
        index.restore()
    assert contents(folder) == before


@pytest.mark.parametrize("job", ["clean", "restore"])
def test_a_full_disk_under_the_index(tmp_path, mount, job):
    def fill_up(path):
        with pytest.raises(OSError, match="No space"), open(path, "wb", buffering=0) as file:  # noqa: PT012
            while True:
                file.write(bytes(4096))

    with mount(tmp_path / "small") as small:
        with lookalike.Index(small / "index") as index:
            before = contents(folder := tick(index, fill(tmp_path / "pictures")))
            if job == "restore":
                index.clean(index.plan_clean_up())
        fill_up(small / "filler")
        with lookalike.Index(small / "index") as index, pytest.raises(lookalike.StoreError):
            index.clean(index.plan_clean_up()) if job == "clean" else index.restore()
        assert contents(folder) == before
        (small / "filler").unlink()
        with lookalike.Index(small / "index") as index:
            index.restore()
            assert len(index.extra_copies()) == 3


AS_A_USER = """
import os, sys, lookalike, lookalike.cleaning.clearing, lookalike.cleaning.restoring
import lookalike.cleaning.destinations
from pathlib import Path
from tests.cleaning.conftest import contents, fill, tick

top, drive = map(Path, sys.argv[1:])
with lookalike.Index(top / "warm") as index:  # The user may be unable to read Python's own files.
    tick(index, fill(top / "first"))
    index.clean(index.plan_clean_up(), to=top / "first out"), index.restore()
folder, elsewhere = fill(top / "pictures"), fill(drive / "pictures")
for path in (top, *folder.rglob("*"), folder, elsewhere, *elsewhere.rglob("*")):
    os.chown(path, 4321, 4321)
os.chown(folder / "trip/0.png", 0, 0)
(folder / "trip/day 1").chmod(0o555)
os.setgid(4321), os.setuid(4321)
os.environ["XDG_DATA_HOME"] = str(top / "data")
with lookalike.Index(top / "index") as index:
    before = [contents(tick(index, each)) for each in (folder, elsewhere)]
    cleaned = index.clean(index.plan_clean_up())
    print(sorted(os.path.basename(each.path) for each in cleaned.moved))
    print(sorted({each.reason[:22] for each in cleaned.skipped}), len(contents(top / "data")))
    index.restore()
    print([contents(each) for each in (folder, elsewhere)] == before)
"""


def test_as_a_user_who_may_not_write_everywhere(mount):
    if os.geteuid():
        pytest.skip("only root can become another user")
    with tempfile.TemporaryDirectory() as top, mount(Path(top, "drive")) as drive:
        drive.chmod(0o755)
        printed = subprocess.check_output([sys.executable, "-c", AS_A_USER, top, drive], text=True)
    assert printed.splitlines() == [
        "['0.png', 'small 100%.jpg']",
        "['its drive has no trash', 'permission denied'] 2",
        "True",
    ]
