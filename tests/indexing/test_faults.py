"""Kills, crashes, full disks and other processes."""

import json
import multiprocessing
import os
import random
import resource
import shutil
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import lookalike
from lookalike.errors import StoreError
from lookalike.indexing import commits
from lookalike.indexing.journal import JOURNAL_NAME
from lookalike.store import database
from tests.indexing.support import (
    FEW,
    counts,
    fill,
    fresh_state,
    poison,
    state,
    with_faulty_decoder,
)
from tests.support import COMMAND, save_scene

FORKING = multiprocessing.get_context("fork")  # A child starts with its kernels loaded.
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


@pytest.fixture
def frequent_commits(monkeypatch):
    monkeypatch.setattr(commits, "_MOST_SECONDS", 0)


def start_run(home, folder, workers=2):
    """A run in a child process, with the number of files that it says it has committed."""
    done = FORKING.RawValue("i")

    def note(progress):
        done.value = progress.done if progress.total else 0

    def work():
        with lookalike.Index(home) as index:
            index.add(folder, descriptors=FEW, workers=workers, progress=note)

    child = FORKING.Process(target=work)
    child.start()
    return child, done


def test_fifty_kills(tmp_path, frequent_commits):
    folder, earlier = fill(tmp_path / "many", 100), tmp_path / "earlier"
    with lookalike.Index(earlier) as index:
        index.add(folder, descriptors=FEW)
    (folder / "0").rename(folder / "moved")
    shutil.rmtree(folder / "1")
    for number, path in enumerate((folder / "2").iterdir()):
        save_scene(path, number=number)
    expected = fresh_state(folder)
    start = time.monotonic()
    start_run(tmp_path / "timed", folder)[0].join()
    duration = time.monotonic() - start

    chance, kills, partway = random.Random(7), 0, 0
    while kills < 50:
        home = tmp_path / "index"
        shutil.rmtree(home, ignore_errors=True)
        if is_refresh := kills % 2:
            shutil.copytree(earlier, home)
        child, done = start_run(home, folder, chance.choice([1, 2]))
        child.join(chance.random() * duration)
        child.kill()
        child.join()
        if child.exitcode == 0:
            duration *= 0.9
            continue
        assert child.exitcode == -signal.SIGKILL
        kills, partway = kills + 1, partway + (done.value > 0)
        with lookalike.Index(home) as index:
            held = state(index)[0]
            sound = sum(expected[0].get(path) == value for path, value in held.items())
            assert sound >= done.value + 40 * is_refresh
            assert index.add(folder, descriptors=FEW).skipped == []
            assert state(index) == expected
    assert partway


def test_file_that_crashes_the_decoder_is_singled_out(index, photos, tmp_path):
    environment = with_faulty_decoder(tmp_path / "site")

    def index_folder(folder):
        arguments = ["index", folder, "--descriptors", FEW, "--workers", "2", "--json"]
        return subprocess.run([*COMMAND, *arguments], env=environment, capture_output=True)

    bad = poison(photos / "desert/2.jpg")
    assert index_folder(photos).returncode == -signal.SIGSEGV
    index.add(save_scene(tmp_path / "other/a.jpg").parent)  # A run elsewhere forgets no suspect.
    for _ in range(2):
        skipped = json.loads(index_folder(photos).stdout)["skipped"]
        assert skipped == [{"path": str(bad), "reason": "it crashes the decoder"}]
        assert len(index) == 16
        bad.touch()
    save_scene(bad)
    assert counts(index.add(photos)) == {"added": 1, "unchanged": 15}
    assert not (index.path / JOURNAL_NAME).exists()


def test_suspect_whose_trial_is_killed_is_not_condemned(index, photos, monkeypatch):
    index.add(photos / "forest", descriptors=FEW)
    (index.path / JOURNAL_NAME).write_bytes(os.fsencode(photos / "city/0.jpg") + b"\0")
    with monkeypatch.context() as patch:
        killed = subprocess.CompletedProcess([], -signal.SIGKILL, b"!")
        patch.setattr(subprocess, "run", lambda *_, **__: killed)
        assert "killed" in index.add(photos).skipped[0].reason
    assert counts(index.add(photos)) == {"added": 1, "unchanged": 15}
    assert state(index) == fresh_state(photos)


CTRL_C = """
import os, signal, sys
from lookalike.cli import main
from lookalike.indexing import worker

def open_file(path, real=worker.open_file):
    if path.endswith(b"/4/4.jpg"):
        os.kill(os.getpid(), signal.SIGINT)
    return real(path)

signal.signal(signal.SIGINT, signal.default_int_handler)
worker.open_file = open_file
main()
"""


def test_ctrl_c(index, tmp_path):
    folder = fill(tmp_path / "many", 300)
    arguments = ["index", folder, "--descriptors", FEW, "--workers", "2"]
    result = subprocess.run([COMMAND[0], "-c", CTRL_C, *arguments], capture_output=True, text=True)
    assert result.returncode == 130
    assert result.stderr.splitlines()[-1].startswith("Stopped.")
    assert 0 < len(index) < 300
    assert not (index.path / JOURNAL_NAME).exists()
    index.add(folder)
    assert state(index) == fresh_state(folder)


@pytest.mark.parametrize("room", [0, 20_000, 150_000, 400_000])
def test_files_that_cannot_grow(index, tmp_path, room, frequent_commits):
    folder, limits = fill(tmp_path / "many", 100), resource.getrlimit(resource.RLIMIT_FSIZE)
    expected = fresh_state(folder)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(StoreError, match="free space"):
            index.add(folder, descriptors=FEW)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    index.add(folder, descriptors=FEW)
    assert state(index) == expected


def test_full_disk(photos, tmp_path, mount):
    with mount(tmp_path / "disk") as disk:
        with lookalike.Index(disk / "index") as index:
            index.add(photos / "city", descriptors=FEW)
        with pytest.raises(OSError, match="No space"):
            (disk / "filler").write_bytes(bytes(5 << 20))
        with lookalike.Index(disk / "index") as index:
            assert state(index) == fresh_state(photos / "city")
            with pytest.raises(StoreError, match="free space"):
                index.add(photos)
            (disk / "filler").unlink()
            index.add(photos)
            assert state(index) == fresh_state(photos)


@pytest.mark.parametrize("writer", ["thread", "process"])
def test_searches_during_a_run_see_whole_states(index, tmp_path, writer, frequent_commits):
    folder = fill(tmp_path / "many", 400)
    query = save_scene(tmp_path / "query.jpg")
    with lookalike.Index(tmp_path / "clean") as clean:
        clean.add(folder, descriptors=FEW)
        final = [(hit.path, hit.distance) for hit in clean.search(query, None, "cld")]
    with lookalike.Index() as first:
        first.add(folder / "0", descriptors=FEW)
    if writer == "thread":
        (run := threading.Thread(target=index.add, args=[folder])).start()
    else:
        run, _ = start_run(index.path, folder)
    seen, is_last = set(), False
    while not is_last:
        is_last = not run.is_alive()
        hits = [(hit.path, hit.distance) for hit in index.search(query, None, "cld")]
        assert seen <= (seen := set(hits))
        assert hits == [hit for hit in final if hit in seen]
    assert hits == final


def test_writers_that_start_together_take_turns(index, photos):
    runs = [start_run(index.path, folder)[0] for folder in (photos, photos / "city", photos)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda folder: index.add(folder, descriptors=FEW), photos.iterdir()))
    for run in runs:
        run.join()
    assert [run.exitcode for run in runs] == [0, 0, 0]
    assert state(index) == fresh_state(photos)


def test_second_writer_waits_and_then_says_why(indexed, photos, monkeypatch):
    monkeypatch.setattr(database, "_WAIT_SECONDS", 1)
    stages = []
    with indexed._database.sole_run(), lookalike.Index() as second:
        with pytest.raises(StoreError, match="another run is writing"):
            second.add(photos, progress=lambda progress: stages.append(progress.stage))
        assert len(second) == 16
    assert set(stages) == {"Waiting for another run"}


def test_other_work_goes_through_while_a_run_is_under_way(indexed, photos, frequent_commits):
    indexed.add_images([("sku", photos / "city/0.jpg"), ("gone", photos / "city/1.jpg")])
    (photos / "city").rename(photos / "town")
    fill(photos / "many", 40)
    a, b, seen = photos / "forest/0.jpg", photos / "forest/1.jpg", []

    def meanwhile(progress):
        if progress.stage == "Describing" and not seen:
            with lookalike.Index() as other:
                other.mark_extra(a, kept=b)
                other.add_images([("sku", photos / "desert/0.jpg")], descriptors="csd")
                other.remove("gone")
                seen.extend(other.search("sku", 1, "cld"))

    assert counts(indexed.add(photos, progress=meanwhile)) == {
        "added": 40,
        "moved": 4,
        "unchanged": 12,
    }
    assert [hit.path for hit in seen] == [str(photos / "desert/0.jpg")]
    assert (indexed.extra_copies(), "gone" in indexed) == ([str(a)], False)
