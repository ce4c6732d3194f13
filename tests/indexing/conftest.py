import pytest

from lookalike.indexing import worker
from tests.indexing.support import FEW


@pytest.fixture
def indexed(index, photos):
    """The default index, holding `photos`."""
    index.add(photos, descriptors=FEW)
    return index


@pytest.fixture
def spy(monkeypatch):
    """Start recording the calls of one of the worker's functions."""

    def spy(name):
        calls, real = [], getattr(worker, name)
        monkeypatch.setattr(worker, name, lambda *given: calls.append(given) or real(*given))
        return calls

    return spy
