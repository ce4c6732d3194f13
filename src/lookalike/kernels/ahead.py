"""Compile on the other cores what this process will need soon.

Numba compiles one function at a time, so that takes processes. They do the work of this one on a
small scale, from its end backwards, and leave the code in the cache. Nothing waits for them.
"""

import contextlib
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence

type Rehearsal = Callable[[], object]
"""Calls some kernels, with the types of the real work. It has to be picklable."""

_MOST_PROCESSES = 3  # Each takes 300 MB, and more would wait for the largest descriptor.
_REHEARSE = """
import gc, pickle, sys
gc.disable()
sys.path[:] = pickle.load(sys.stdin.buffer)
for rehearsal in pickle.load(sys.stdin.buffer):
    rehearsal()
"""

_lock = threading.Lock()
_expected: list[_Expectation] = []


class _Expectation:
    def __init__(self, rehearsals: Sequence[Rehearsal], cores: int) -> None:
        self.rehearsals, self.cores, self.is_started = rehearsals, cores, False
        self.processes: list[subprocess.Popen[bytes]] = []


@contextlib.contextmanager
def expecting(rehearsals: Sequence[Rehearsal], cores: int) -> Iterator[None]:
    """If a kernel has to be compiled in this block, so do those of the rehearsals, in their order.

    Blocks nest: the work of an outer one comes after that of an inner one.
    """
    own = _Expectation(rehearsals, cores)
    with _lock:
        _expected.append(own)
    try:
        yield
    finally:
        with _lock:
            _expected.remove(own)
        for process in own.processes:
            process.kill()
            process.wait()


def start() -> None:
    """Set the processes going, once."""
    with _lock:
        waiting = [each for each in _expected if not each.is_started]
        if not waiting or getattr(sys, "frozen", False):  # Then `sys.executable` is no Python.
            return
        last_first = [rehearsal for each in waiting for rehearsal in reversed(each.rehearsals)]
        count = min(_MOST_PROCESSES, len(last_first) - 1, *(each.cores - 1 for each in waiting))
        for each in waiting:
            each.is_started = True
        with contextlib.suppress(OSError):  # They only save time.
            for number in range(count):
                waiting[0].processes.append(_rehearsing(last_first[number::count]))


def _rehearsing(rehearsals: Sequence[Rehearsal]) -> subprocess.Popen[bytes]:
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", _REHEARSE],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    assert process.stdin
    with process.stdin as pipe:
        pickle.dump(sys.path, pipe)
        pickle.dump(rehearsals, pipe)
    return process
