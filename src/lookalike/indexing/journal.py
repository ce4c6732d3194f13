"""Which files are being decoded right now, written where it outlives a crash of the process."""

import mmap
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lookalike.common.paths import is_object
from lookalike.common.writing import drafting

JOURNAL_NAME = "in-flight"

_SLOT_BYTES = 4096  # No longer path can be opened.


class Journal:
    """A mapped file with a slot for each thread, so that a note costs no system call.

    The paths that an earlier run left in it are `suspects`. They keep their slots until they are
    acquitted. Only the holder of the run's lock may open it.
    """

    def __init__(self, index_folder: Path, threads: int) -> None:
        self._path = index_folder / JOURNAL_NAME
        old = self._path.read_bytes() if self._path.exists() else b""
        slots = (old[start : start + _SLOT_BYTES] for start in range(0, len(old), _SLOT_BYTES))
        noted = (slot.partition(b"\0")[0] for slot in slots)
        paths = dict.fromkeys(path for path in noted if is_object(path) or os.path.lexists(path))
        self.suspects = {path: number * _SLOT_BYTES for number, path in enumerate(paths)}
        self._free = [(len(paths) + number) * _SLOT_BYTES for number in range(threads)]
        with drafting(self._path) as draft:
            draft.touch(0o600)
            # Written in full: touching a hole in a mapped file on a full disk is a bus error.
            draft.write_bytes(
                b"".join(path.ljust(_SLOT_BYTES, b"\0") for path in [*paths, *[b""] * threads])
            )
        with self._path.open("r+b") as file:
            self._slots = mmap.mmap(file.fileno(), 0)

    def close(self) -> None:
        """End a run that did not crash."""
        self._slots.close()
        if not self.suspects:
            self._path.unlink(missing_ok=True)

    @contextmanager
    def noting(self) -> Iterator[Callable[[bytes], None]]:
        """Yields a function that one thread calls with each path before it reads the file."""
        start = self._free.pop()

        def note(path: bytes) -> None:
            if len(path) < _SLOT_BYTES:
                self._slots[start : start + len(path) + 1] = path + b"\0"

        try:
            yield note
        finally:
            self._slots[start] = 0
            self._free.append(start)

    def acquit(self, path: bytes) -> None:
        """Stop suspecting a file."""
        self._slots[self.suspects.pop(path)] = 0
