"""Paths on this machine. As bytes, any name survives."""

import os

from lookalike.errors import UsageError

type PathLike = str | os.PathLike[str]


def real_path(path: PathLike) -> bytes:
    """An absolute path without links."""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path) or "\0" in os.fsdecode(path):
        raise UsageError(f"{path!r:.60} is not a path")
    return os.fsencode(os.path.realpath(os.path.expanduser(path)))


def is_within(path: bytes, folder: bytes) -> bool:
    """Whether an absolute path is the folder or lies below it."""
    return os.path.join(path, b"").startswith(os.path.join(folder, b""))


def reason_for(error: OSError) -> str:
    """An operating system's error, as the end of a sentence."""
    return (error.strerror or str(error)).lower()
