"""Files on this machine: their stamps and their bytes."""

import io
import os
import stat
import sys
from typing import BinaryIO

import xxhash

from lookalike.errors import ImageError

Stamp = tuple[int, int, int]
"""Size, modification time and change time. A file with the same stamp is not read again."""

NO_STAMP: Stamp = (-1, 0, 0)
"""The stamp of a file that has to be tried on every run."""

_NANOSECONDS = 2**63  # A catalogue holds no more. A reset clock can give the year 1601.
# FILE_ATTRIBUTE_OFFLINE, RECALL_ON_OPEN and RECALL_ON_DATA_ACCESS; and macOS's SF_DATALESS.
_RECALLED, _DATALESS = 0x1000 | 0x40000 | 0x400000, 0x40000000
_CHUNK_BYTES = 16 << 20
# Without O_NONBLOCK, opening a named pipe would wait for a writer.
_READ_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


def stamp_of(status: os.stat_result) -> Stamp:
    """A file's stamp. Windows tells no change time, so there the creation time stands in."""
    on_windows = sys.platform == "win32"
    modified = status.st_mtime_ns
    changed = getattr(status, "st_birthtime_ns", 0) if on_windows else status.st_ctime_ns
    if abs(modified) >= _NANOSECONDS or abs(changed) >= _NANOSECONDS:
        modified, changed = modified % _NANOSECONDS, changed % _NANOSECONDS
    return status.st_size, modified, changed


def stamps_show_every_change() -> bool:
    """Whether a file with the same stamp surely has the same bytes."""
    return sys.platform != "win32"


def is_placeholder(status: os.stat_result) -> bool:
    """Whether a file's bytes are only in the cloud, so that opening it would download them."""
    return sys.platform != "linux" and bool(
        getattr(status, "st_file_attributes", 0) & _RECALLED
        or getattr(status, "st_flags", 0) & _DATALESS
    )


def open_file(path: str | bytes) -> BinaryIO:
    """Open a regular file. One of ordinary size is read whole, in as few system calls as can be.

    Each call hands the GIL to another worker, which costs more than the call itself.
    """
    descriptor = os.open(path, _READ_FLAGS)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            is_folder = stat.S_ISDIR(status.st_mode)
            raise ImageError("it is a folder, not a picture" if is_folder else "not a regular file")
        if status.st_size <= _CHUNK_BYTES:
            data = os.read(descriptor, status.st_size + 1)
            if len(data) == status.st_size:
                return io.BytesIO(data)
        return open(os.dup(descriptor), "rb")
    finally:
        os.close(descriptor)


def content_hash(stream: BinaryIO) -> bytes:
    """The 128-bit XXH3 of a stream's bytes."""
    stream.seek(0)
    if isinstance(stream, io.BytesIO):
        return xxhash.xxh3_128_digest(stream.getvalue())
    digest = xxhash.xxh3_128()
    while chunk := stream.read(_CHUNK_BYTES):
        digest.update(chunk)
    return digest.digest()
