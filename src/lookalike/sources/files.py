"""Files on this machine: their stamps and their bytes."""

import io
import os
import stat
from typing import BinaryIO

import xxhash

from lookalike.errors import ImageError

Stamp = tuple[int, int, int]
"""Size, modification time and change time. A file with the same stamp is not read again."""

NO_STAMP: Stamp = (-1, 0, 0)
"""The stamp of a file that has to be tried on every run."""

_CHUNK_BYTES = 16 << 20
# Without O_NONBLOCK, opening a named pipe would wait for a writer.
_READ_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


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
