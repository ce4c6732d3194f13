import contextlib
import subprocess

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


@pytest.fixture
def drive():
    """Mounts a small file system for the length of a block. Few users are allowed to."""

    @contextlib.contextmanager
    def drive(path, size="4m"):
        path.mkdir(exist_ok=True)
        mount = ["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", path]
        if subprocess.run(mount, capture_output=True).returncode:
            pytest.skip("this user cannot mount a file system")
        try:
            yield path
        finally:
            subprocess.run(["umount", "--lazy", path], check=True)

    return drive
