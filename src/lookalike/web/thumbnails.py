"""A folder of thumbnails that stays within a size limit."""

import contextlib
import os
import threading
from collections.abc import Callable
from pathlib import Path

from lookalike.common.writing import drafting

CACHE_BYTES = 512 << 20

_SHARE_KEPT = 0.8  # Making room lists the whole folder, so it should be rare.


class ThumbnailCache:
    """Drops the thumbnails that were used longest ago. Without a writable disk it keeps none."""

    def __init__(self, folder: Path, most_bytes: int = CACHE_BYTES) -> None:
        self._folder = folder
        self._most_bytes = most_bytes
        self._bytes: int | None = None
        self._lock = threading.Lock()

    def get(self, name: str, make: Callable[[], bytes]) -> bytes:
        """The thumbnail with this name, made and kept if it is not there."""
        path, data = self._folder / name, b""
        with contextlib.suppress(OSError):
            data = path.read_bytes()
            os.utime(path)
        if not data:
            data = make()
            with contextlib.suppress(OSError):
                self._keep(path, data)
        return data

    def _keep(self, path: Path, data: bytes) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        with self._lock:
            if self._bytes is None or self._bytes + len(data) > self._most_bytes:
                self._bytes = self._shrink_to(int(self._most_bytes * _SHARE_KEPT) - len(data))
            self._bytes += len(data)
            with drafting(path) as draft:
                draft.write_bytes(data)

    def _shrink_to(self, most_bytes: int) -> int:
        with os.scandir(self._folder) as listing:
            files = sorted((f.stat().st_mtime_ns, f.stat().st_size, f.path) for f in listing)
        total = sum(size for _, size, _ in files)
        for _, size, path in files:
            if total <= most_bytes:
                break
            os.unlink(path)
            total -= size
        return total
