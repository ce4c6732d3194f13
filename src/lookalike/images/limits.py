"""How large a picture may be, and how much memory all the threads that decode may take."""

import contextlib
import os
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from lookalike.errors import ImageError

MAX_PIXELS = 256_000_000
BYTES_A_PIXEL = 12
"""The decoded picture, and the two copies that turning and converting make."""

_MOST_BUDGET = 1 << 30

# Pillow's limit is process-wide, and by default refuses a 200-megapixel phone photo.
# Its AVIF decoder stops at half of that limit.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, 2 * MAX_PIXELS)


def check_size(width: int, height: int) -> None:
    """Refuse a picture without pixels, or with more than the limit."""
    if width * height > MAX_PIXELS:
        raise ImageError(f"{width}x{height} is more than the limit of {MAX_PIXELS:,} pixels")
    if not width or not height:
        raise ImageError(f"{width}x{height} has no pixels")


class MemoryBudget:
    """Lets work in while its estimates fit. Work larger than the whole budget runs alone."""

    def __init__(self, allowance: int) -> None:
        self._allowance = allowance
        self._limit = min(_MOST_BUDGET, allowance // 3)
        self._taken = 0
        self._changed = threading.Condition()

    @contextlib.contextmanager
    def reserve(self, size: int) -> Iterator[None]:
        """Wait until `size` bytes are free, and hold them."""
        if size // 3 > self._allowance:  # Not even one copy fits: trying would end the process.
            raise MemoryError
        with self._changed:
            while self._taken and self._taken + size > self._limit:
                self._changed.wait()
            self._taken += size
        try:
            yield
        finally:
            with self._changed:
                self._taken -= size
                self._changed.notify_all()


def memory_allowance(system: Path = Path("/")) -> int:
    """The least of the machine's memory, its control groups' caps and the free address space."""
    caps = [sys.maxsize]
    if sys.platform != "win32":
        import resource

        caps.append(os.sysconf("SC_PHYS_PAGES") * resource.getpagesize())
        if (space := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
            mapped = _first_number(system / "proc/self/statm") or 0
            caps.append(space - mapped * resource.getpagesize())
    caps += filter(None, map(_first_number, _control_group_caps(system)))
    return min(caps)


def _control_group_caps(system: Path) -> Iterator[Path]:
    """The files that may cap this process: its own group's, and those of the groups above."""
    with contextlib.suppress(OSError):
        for line in (system / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers in ("", "memory"):
                name = "memory.limit_in_bytes" if controllers else "memory.max"
                own = Path(group.lstrip("/"))
                for folder in (own, *own.parents):
                    yield system / "sys/fs/cgroup" / controllers / folder / name


def _first_number(path: Path) -> int | None:
    try:
        return int(path.read_bytes().partition(b" ")[0])
    except OSError, ValueError:  # No such cap, or the word "max".
        return None


DECODING = MemoryBudget(memory_allowance())


def room_for(
    size: tuple[int, int], bytes_a_pixel: int = BYTES_A_PIXEL
) -> contextlib.AbstractContextManager[None]:
    """Check a size from a header, and hold the memory for decoding that many pixels."""
    check_size(*size)
    return DECODING.reserve(size[0] * size[1] * bytes_a_pixel)
