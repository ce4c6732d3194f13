"""Hits read their entries when they are looked at, and still show the state that was searched."""

import copy
import dataclasses
import multiprocessing
import pickle
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import lookalike
from lookalike.store import moments
from lookalike.store.catalogue import Catalogue
from lookalike.store.database import CATALOGUE_NAME


@pytest.fixture
def query(index, photos, monkeypatch):
    """Values of an index with copies. Only the tests end a state that is held."""
    monkeypatch.setattr(moments, "_HELD_SECONDS", 600)
    shutil.copy(photos / "city/1.jpg", photos / "twin.jpg")
    index.add(photos, descriptors="look,cld")
    index.set_metadata(photos / "twin.jpg", {"price": 3})
    return lookalike.describe(photos / "city/0.jpg", "look")


@pytest.fixture
def reads(monkeypatch):
    """The number of pictures in each reading of entries."""
    counts, read = [], Catalogue.entries_of
    monkeypatch.setattr(
        Catalogue, "entries_of", lambda self, ids: counts.append(len(ids)) or read(self, ids)
    )
    return counts


def whole(hits):
    return [dataclasses.astuple(hit) for hit in hits]


def test_entries_are_read_once_and_only_when_somebody_looks(index, query, reads):
    expected, _ = whole(index.search(query, 5)), reads.clear()
    hits = index.search(query, 5)
    assert ([hit.distance for hit in hits], reads) == ([row[1] for row in expected], [])
    assert (whole(hits), len(reads)) == (expected, 1)


@pytest.mark.parametrize("name", ["city/0.jpg", "city/1.jpg", "twin.jpg"])
@pytest.mark.parametrize("folder", ["", "city", "forest"])
@pytest.mark.parametrize(("k", "method"), [(1, "look"), (None, "combined"), (4, "threshold-cld")])
def test_later_hits_are_the_first_ones(index, photos, query, name, folder, k, method):
    where = lookalike.Filter(folder=photos / folder)
    for example in (photos / name, index.entry(photos / name)):
        index.close()
        first, second = (index.search(example, k, method, where=where) for _ in range(2))
        assert (whole(second), second.counts) == (whole(first), first.counts)


@pytest.mark.parametrize("writer", ["same", "other", "closing"])
def test_no_change_shows_in_earlier_hits_and_each_shows_in_the_next(index, photos, query, writer):
    expected, hits = whole(index.search(query)), index.search(query)
    if writer == "closing":
        index.close()
    with lookalike.Index(index.path) as other:
        (index if writer == "same" else other).remove(photos / "twin.jpg", photos / "forest")
    assert whole(hits) == expected
    assert len(index.search(query)) == len(expected) - 5


def test_hits_that_nobody_looked_at_copy_and_pickle(index, query):
    expected = index.search(query)
    assert pickle.loads(pickle.dumps(index.search(query))) == expected
    assert copy.deepcopy(index.search(query)) == expected
    assert not hasattr(index.search(query)[0], "score")


def test_a_held_state_ends_by_itself(index, photos, query, monkeypatch):
    monkeypatch.setattr(moments, "_HELD_SECONDS", 0.2)
    expected, hits = whole(index.search(query)), [index.search(query) for _ in range(3)]
    with lookalike.Index(index.path) as other:
        other.set_metadata(photos / "twin.jpg", {"price": 4})
    outsider = sqlite3.connect(index.path / CATALOGUE_NAME, timeout=60)
    assert outsider.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone() == (0, 0, 0)
    outsider.close()
    assert whole(hits[-1]) == expected


@pytest.mark.filterwarnings("ignore:This process:DeprecationWarning")
def test_a_forked_child_needs_no_state_of_its_parent(index, query, reads):
    _, hits = index.search(query), index.search(query)
    child = multiprocessing.get_context("fork").Process(target=len, args=[hits])
    reads.clear()
    child.start(), child.join()
    assert len(reads) == 1


def test_threads_look_at_each_others_hits_while_one_writes(index, photos, query):
    stop, twin = threading.Event(), str(photos / "twin.jpg")

    def write():
        price = 0
        while not stop.wait(0.002):
            index.set_metadata(twin, {"price": (price := price + 1), "again": price})

    def look(hits):
        metadata = next(hit.entry.metadata for hit in hits if hit.path == twin)
        return len(hits), metadata.get("again", 3) == metadata["price"]

    with ThreadPoolExecutor(5) as pool:
        writing = pool.submit(write)
        try:
            seen = set(pool.map(look, pool.map(lambda _: index.search(query), range(300))))
        finally:
            stop.set()
        writing.result()
    assert seen == {(17, True)}
