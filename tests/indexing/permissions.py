"""File modes that bind whoever runs the tests."""

import contextlib
import ctypes
import os
import sys

import pytest


@contextlib.contextmanager
def permissions_enforced():
    """Root, too, obeys file modes inside the block: the thread sets its capabilities aside."""
    if os.geteuid():
        yield
        return
    if sys.platform != "linux":
        pytest.skip("root can read everything")
    libc = ctypes.CDLL(None)
    header, sets = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    assert libc.capget(header, sets) == 0
    effective, sets[0] = sets[0], 0
    assert libc.capset(header, sets) == 0
    try:
        yield
    finally:
        sets[0] = effective
        libc.capset(header, sets)


@contextlib.contextmanager
def with_modes(mode, *paths):
    """Give files or folders a mode for the length of a block."""
    before = {path: path.stat().st_mode for path in paths}
    for path in paths:
        path.chmod(mode)
    try:
        with permissions_enforced():
            yield
    finally:
        for path, old in before.items():
            path.chmod(old)
