"""Shards that worker processes hold open."""

import json
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest

from lookalike import Filter, Index, Query, Shards, StoreError, UsageError
from lookalike.errors import LookalikeError
from lookalike.indexing import connecting
from lookalike.shards import cluster
from lookalike.shards.local import Shard
from tests.cluster.local import Processes, wait_until
from tests.shards.support import add_copies, copies_of, crops, groups_of, told
from tests.support import save_scene


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with Processes(tmp_path_factory.mktemp("dask")) as processes:
        processes.start_scheduler()
        with processes.workers(2, "--no-nanny"):
            yield processes


@pytest.fixture(scope="module")
def collection(_drawn_once, tmp_path_factory):
    """The photos, one index of everything, and a folder of four shards."""
    home = tmp_path_factory.mktemp("collection")
    photos = add_copies(shutil.copytree(_drawn_once, home / "photos"))
    with Index(home / "whole") as whole, Shards.create(home / "shards", 4) as shards:
        for each in (whole, shards):
            each.add(photos)
            each.add_images(crops(120))
        yield photos, whole, shards.path


def holders(dask, folder):
    """The workers that hold any of a folder's shards."""
    names = [name for name in dask.client.list_datasets() if str(folder) in name]
    places = dask.client.who_has(list(map(dask.client.get_dataset, names)))
    return {worker for workers in places.values() for worker in workers}


def test_workers_answer_as_one_index_does(dask, collection, monkeypatch, run):
    photos, whole, folder = collection
    monkeypatch.chdir(photos)  # The workers are elsewhere.
    monkeypatch.delattr(Shard, "index")  # The client opens none.
    with Shards(folder, dask.address) as shards:
        for search in (
            lambda each: each.search("city/0.jpg"),
            lambda each: each.search(each.entry("city/1.jpg"), None, where=Filter(folder="forest")),
            lambda each: each.search("city/2", 5, "cld", like=["forest/1"], unlike=["desert/3"]),
            lambda each: each.search("city/2", 9, "threshold-cld:color_tolerance=0.2"),
            lambda each: each.search(Query(like="city/2", colors="navy", sketch="city/0.jpg")),
            lambda each: each.search_colors("orange", where=Filter(metadata={"price": (0, 50)})),
        ):
            assert told(search(shards)) == told(search(whole))
        assert shards.facets("brand") == whole.facets("brand")
        assert sorted(entry.path for entry in shards) == sorted(entry.path for entry in whole)
        assert shards.info().folders == whole.info().folders
        assert groups_of(shards, folder=".") == groups_of(whole, folder=".") != []
        for name in ("city/0.jpg", "city/large.png"):
            assert copies_of(shards, name) == copies_of(whole, name) != []
        with pytest.raises(UsageError, match="typo is not in the index"):
            shards.duplicates("typo")
    assert len(before := holders(dask, folder)) == 2
    words = ("search", "city/0.jpg", "--json", "--index")
    found = run(*words, folder, "--cluster", dask.address).stdout
    assert json.loads(found) == json.loads(run(*words, whole.path).stdout)
    assert holders(dask, folder) == before


def test_a_folder_of_shards_that_only_the_workers_see(dask, collection):
    _, whole, folder = collection
    with mock.patch("lookalike.shards.opened.os", wraps=os, PathLike=os.PathLike) as here:
        here.path.exists.return_value = here.path.isdir.return_value = False
        with Shards(folder, dask.address) as shards:
            assert (len(shards), len(shards.info().shards)) == (len(whole), 4)
            assert not shards.path.is_relative_to(folder)


def test_a_search_takes_few_round_trips(dask, collection, monkeypatch):
    photos, whole, folder = collection
    monkeypatch.setattr(cluster, "_TRAITS_SECONDS", 3600)
    with Shards(folder, dask.address) as shards:
        entry, values = shards.entry("city/2"), [*whole.descriptions("city/2").values()]
        hits = [hit.entry for hit in shards.search(entry)]
        same = [whole.entry(each.path) for each in hits]
        assert shards.explain(entry, hits) == whole.explain("city/2", same)
        monkeypatch.setattr(cluster, "_replies", replies := mock.Mock(wraps=cluster._replies))
        for call, most in [
            (lambda: told(shards.search(values)), 2),
            (lambda: told(shards.search_colors("navy")), 2),
            (lambda: told(shards.search(photos / "city/0.jpg")), 2),
            (lambda: told(shards.search(entry)), 3),
            (lambda: shards.explain(entry, hits), 2),
        ]:
            replies.reset_mock()
            call()
            assert 0 < replies.call_count <= most


def test_workers_see_what_is_written_and_what_is_gone(dask, photos, tiny_model, tmp_path):
    query, gone = photos / "city/0.jpg", tmp_path / "shards/shard-1"
    Shards.create(tmp_path / "shards", 2).close()
    with Shards(tmp_path / "shards", dask.address) as shards:
        assert shards.search(query) == []
        shards.add(photos, descriptors="cld")
        assert len(hits := shards.search(query, method="cld")) == 15
        shards.add(descriptors="look,meaning", model=tiny_model)
        with Shards(tmp_path / "shards") as here:
            for asked in (query, Query("a bus", query)):
                assert told(shards.search(asked)) == told(here.search(asked))
        gone.rename(tmp_path / "away")
        for call in (
            lambda: shards.search(query, method="cld"),
            lambda: shards.search(query, method="cld"),
            lambda: Shards(tmp_path / "shards", dask.address),
        ):
            with pytest.raises(StoreError, match=f"shard {gone} is out of reach"):
                call()
        (tmp_path / "away").rename(gone)
        assert shards.search(query, method="cld") == hits


def test_shards_that_differ_are_refused_by_name(dask, tmp_path):
    save_scene(tmp_path / "photos/0.jpg")
    for name in ("cld", "ehd"):
        with Index(tmp_path / name) as one:
            one.add(tmp_path / "photos", descriptors=name)
    with pytest.raises(UsageError, match=f"{tmp_path / 'cld'} and {tmp_path / 'ehd'} differ"):
        Shards([tmp_path / "cld", tmp_path / "ehd"], dask.address)


def test_what_is_no_address_is_refused(collection):
    with pytest.raises(LookalikeError, match="of the form tcp://HOST:PORT"):
        Shards(collection[2], " ")


def test_another_worker_takes_over_from_a_killed_one(dask, collection, monkeypatch):
    """It ends the module's cluster, so it comes last."""
    _, whole, folder = collection
    expected, pids = told(whole.search("city/2")), dask.client.run(os.getpid)
    first, second = pids
    with Shards(folder, dask.address) as shards, ThreadPoolExecutor(2) as threads:
        assert holders(dask, folder) == {first, second}
        os.kill(pids[first], signal.SIGSTOP)  # So that it dies with questions unanswered.
        searches = [threads.submit(shards.search, "city/2") for _ in range(2)]
        wait_until(lambda: all(search.running() for search in searches))
        os.kill(pids[first], signal.SIGKILL)
        assert [told(search.result()) for search in searches] == [expected] * 2
        assert holders(dask, folder) == {second}
        monkeypatch.setattr(cluster, "_RESTART_SECONDS", 0)
        os.kill(pids[second], signal.SIGKILL)
        wait_until(lambda: not dask.client.nthreads())
        with pytest.raises(StoreError, match=r"shard-0 is out of reach.* has no worker"):
            shards.search("city/2")
        dask.client.close()
        dask.scheduler.kill()
        dask.scheduler.wait()
        monkeypatch.setattr(connecting, "_CONNECT_SECONDS", 0.2)
        with pytest.raises(StoreError, match=dask.address):
            shards.search("city/2")
