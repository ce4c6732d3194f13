"""An index that follows its folders."""

import threading
import time

import pytest
import watchfiles
from fastapi.testclient import TestClient

from lookalike.indexing import watching
from lookalike.web.access import Access
from lookalike.web.app import create_app
from tests.shop.conftest import jpeg


def eventually(is_so):
    deadline = time.monotonic() + 90
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def stop():
    """Ends a watch that would otherwise wait for ever."""
    timer = threading.Timer(90, (event := threading.Event()).set)
    timer.start()
    yield event
    timer.cancel()


def test_changes_are_followed_and_a_half_written_file_is_read_again(index, photos, stop):
    index.add(photos)
    reports = index.watch(stop=stop)
    assert next(reports).unchanged == 16
    with open(photos / "new.jpg", "wb", buffering=0) as file:
        file.write(jpeg(1)[:300])
        assert len(next(reports).skipped) == 1
        file.write(jpeg(1)[300:])
    assert next(each for each in reports if not each.skipped).added == 1
    (photos / "city").rename(photos / "town")
    assert next(each for each in reports if each.has_changes).moved == 4
    (photos / "town/0.jpg").unlink()
    assert next(each for each in reports if each.has_changes).removed == 1
    reports.close()


def test_a_server_follows_a_move_between_folders_that_were_added_later(index, photos):
    index.add(photos / "city")
    with TestClient(app := create_app(index, Access(), watches=True)):
        index.add(photos / "forest")
        (photos / "forest/new.jpg").write_bytes(jpeg(1))
        eventually(lambda: photos / "forest/new.jpg" in index)
        index.set_metadata(photos / "city/0.jpg", {"price": 1})
        (photos / "city/0.jpg").rename(moved := photos / "forest/moved.jpg")
        eventually(lambda: moved in index and len(index) == 9)
        assert index.entry(moved).metadata == {"price": 1}
        index.remove(photos / "city")
        app.state.library.indexer.follow([str(photos / "city")])
        app.state.library.indexer.wait()
        assert index.folders() == [str(photos / "forest")]


def test_without_notifications_it_looks_now_and_then(index, photos, stop, monkeypatch):
    def refuse(*_, **__):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr(watchfiles, "watch", refuse)
    monkeypatch.setattr(watching, "_BLIND_SECONDS", 0)
    reports = index.watch(photos, stop=stop)
    assert next(reports).added == 16
    (photos / "city/0.jpg").unlink()
    assert next(reports).removed == 1
