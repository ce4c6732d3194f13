"""Indexing on a real scheduler and worker processes."""

import json
import os
import signal
import socket
import subprocess
import sys

import pytest

from lookalike import Index
from lookalike.errors import LookalikeError
from lookalike.indexing import cluster, connecting
from tests.cluster.local import Processes, wait_until
from tests.indexing.support import (
    FEW,
    counts,
    fill,
    fresh_state,
    poison,
    state,
    with_faulty_decoder,
)
from tests.support import save_scene


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    environment = with_faulty_decoder(folder / "site")
    environment["LOOKALIKE_MODELS"] = str(folder / "models")
    environment["DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES"] = (
        "1"  # Fewer restarts to wait for.
    )
    with Processes(folder, environment) as processes:
        processes.start_scheduler()
        with processes.workers(2):
            yield processes


@pytest.fixture
def address(dask):
    wait_until(lambda: len(dask.client.nthreads()) == 2)
    return dask.address


def test_index_equals_a_local_build(index, photos, address, run):
    (photos / "empty.jpg").touch()
    (photos / "notes.txt").touch()
    save_scene(photos / os.fsdecode(b"\xff.png"), number=9)
    report = json.loads(run("index", photos, "--cluster", address, "--json").stdout)
    assert (report["added"], report["other_files"]) == (17, {"txt": 1})
    assert state(index) == fresh_state(photos, descriptors=None)
    assert counts(index.add(photos, cluster=address)) == {"unchanged": 17}


def test_workers_fill_in_the_vectors_that_threads_would(
    index, photos, address, tiny_model, tmp_path
):
    asked = {"descriptors": "cld,meaning", "model": tiny_model}
    assert index.add(photos, cluster=address, **asked).filled == 16
    with Index(tmp_path / "local") as local:
        local.add(photos, **asked)
        assert index.search_text("a bus") == local.search_text("a bus")


def test_moved_files_are_not_decoded_again(index, photos, address):
    poison(photos / "city/0.jpg")  # Only the workers' decoder minds.
    index.add(photos, descriptors=FEW)
    (photos / "city").rename(photos / "town")
    assert counts(index.add(photos, cluster=address)) == {"moved": 4, "unchanged": 12}
    (photos / "town/0.jpg").touch()
    assert counts(index.add(photos, cluster=address)) == {"unchanged": 16}


def test_batches_in_flight_are_bounded(index, tmp_path, dask, address, monkeypatch):
    monkeypatch.setattr(cluster, "_BATCH_FILES", 2)
    held = []
    index.add(
        fill(tmp_path / "many", 100),
        descriptors=FEW,
        cluster=address,
        progress=lambda _: held.append(len(dask.client.who_has())),
    )
    assert 1 < max(held) <= 12  # Eight, and those that the scheduler has yet to release.


def test_killing_a_worker_loses_nothing(index, tmp_path, dask, address, monkeypatch):
    monkeypatch.setattr(cluster, "_BATCH_FILES", 4)
    folder, victims = fill(tmp_path / "many", 200), [*dask.client.run(os.getpid).values()][:1]

    def kill(progress):
        if progress.total and progress.done > 20 and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    assert index.add(folder, descriptors=FEW, cluster=address, progress=kill).added == 200
    assert not victims
    assert state(index) == fresh_state(folder)


KILLED_CLIENT = """
import os, signal, sys, lookalike
from lookalike.indexing import commits

def kill(progress):
    if progress.total and progress.done:
        os.kill(os.getpid(), signal.SIGKILL)

commits._MOST_SECONDS = 0
lookalike.Index().add(sys.argv[1], descriptors=sys.argv[2], cluster=sys.argv[3], progress=kill)
"""


def test_killed_client_resumes(index, tmp_path, address):
    folder = fill(tmp_path / "many", 200)
    client = subprocess.run([sys.executable, "-c", KILLED_CLIENT, folder, FEW, address])
    assert client.returncode == -signal.SIGKILL
    kept = len(index)
    assert counts(index.add(folder, cluster=address)) == {"added": 200 - kept, "unchanged": kept}
    assert state(index) == fresh_state(folder)


def test_file_that_crashes_its_worker_is_reported(index, photos, address):
    bad = poison(photos / "city/1.jpg")
    for _ in range(2):
        report = index.add(photos, descriptors=FEW, cluster=address)
        assert [(file.path, file.reason) for file in report.skipped] == [
            (str(bad), "it crashes the decoder")
        ]
    assert state(index)[:2] == fresh_state(photos, exclude="city/1.jpg")[:2]


def test_file_whose_workers_are_lost_is_not_condemned(index, photos, address, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(cluster.Cluster, "_outcomes", lambda *_: None)  # As when Dask gives up.
        report = index.add(photos / "city", descriptors=FEW, cluster=address)
    assert {file.reason for file in report.skipped} == {"its worker was lost"}
    assert counts(index.add(photos / "city", cluster=address)) == {"added": 4}


OTHER_VERSION = "import lookalike; lookalike.__version__ = '0.0.1'"
NO_PACKAGE = "import sys; sys.modules['lookalike'] = None"


@pytest.mark.parametrize(
    ("preload", "words"), [(OTHER_VERSION, "has Lookalike 0.0.1"), (NO_PACKAGE, "has no Lookalike")]
)
def test_worker_with_another_version(index, photos, dask, address, run, preload, words):
    with dask.workers(1, "--no-nanny", "--preload", f"{preload}\n"):
        result = run("index", photos, "--cluster", address)
    assert (result.returncode, len(index)) == (1, 0)
    assert words in result.stderr


def test_workers_with_another_loader(index, photos, address, monkeypatch):
    monkeypatch.setattr(cluster, "LOADER_VERSION", 999)
    with pytest.raises(LookalikeError, match=r"this is .*loader 999"):
        index.add(photos, descriptors=FEW, cluster=address)
    assert len(index) == 0


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
@pytest.mark.parametrize("name", ["0-first.jpg", "z-last.jpg"])
def test_worker_without_the_files(index, tmp_path, address, name):
    folder = save_scene(tmp_path / "share/a.jpg").parent
    with save_scene(tmp_path / "private.jpg", number=1).open() as file:
        # A link through a file descriptor of ours leads nowhere in any other process.
        descriptor = os.dup2(file.fileno(), 900)
        (folder / name).symlink_to(f"/proc/self/fd/{descriptor}")
    try:
        with pytest.raises(LookalikeError, match=rf"worker tcp://127\S+ cannot see .*{name}"):
            index.add(folder, descriptors=FEW, cluster=address)
    finally:
        os.close(descriptor)
    assert index.info().skipped == []


def test_cluster_without_workers_and_scheduler_that_dies(index, photos, tmp_path, monkeypatch):
    monkeypatch.setattr(connecting, "_CONNECT_SECONDS", 2)
    with Processes(tmp_path) as processes:
        processes.start_scheduler()
        processes.client.close()
        with monkeypatch.context() as patch:
            patch.setattr(cluster, "_NO_WORKER_SECONDS", 0)
            with pytest.raises(LookalikeError, match="no worker"):
                index.add(photos, cluster=processes.address)

        def kill(progress):
            if progress.stage == "Waiting for a worker":
                processes.scheduler.kill()

        with pytest.raises(LookalikeError, match="has failed"):
            index.add(photos, cluster=processes.address, progress=kill)


def test_unreachable_scheduler_makes_no_index(index, photos, run, monkeypatch):
    monkeypatch.setattr(connecting, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        result = run("index", photos, "--cluster", address)
    assert result.returncode == 1
    assert result.stderr.startswith(f"Error: cannot reach a Dask scheduler at {address}")
    assert run("index", photos, "--cluster", "").returncode == 2
    assert not index.path.exists()


def test_missing_extra_is_named(photos, run, monkeypatch):
    monkeypatch.delitem(sys.modules, "lookalike.indexing.cluster")
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "pip install distributed" in run("index", photos, "--cluster", "never used").stderr
