"""Paths on this machine. As bytes, any name survives."""

import contextlib
import os
import re
import unicodedata
from urllib.parse import unquote_to_bytes

from lookalike.common.text import folded
from lookalike.errors import UsageError

type PathLike = str | os.PathLike[str]


_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)


def check_path(path: PathLike, name: str = "a path") -> str:
    """The text of an argument that has to be a path. A ``file:`` URL becomes its path."""
    text = os.fsdecode(path) if isinstance(path, str | os.PathLike) else ""
    if not text or "\0" in text:
        raise UsageError(f"{name} must be the path of a file or folder, not {path!r:.60}")
    return local_path(text) if text[:7].lower() == "file://" else text


def is_url(text: str) -> bool:
    """Whether text names something on another machine, as ``s3://bucket`` does."""
    return _URL.match(text) is not None


def local_path(uri: str) -> str:
    """The path in a ``file:`` URL, be it of a drive (``file:///C:/a``) or of a server's share."""
    host, _, path = uri[7:].partition("/") if uri[5:7] == "//" else ("", "", uri[6:])
    if host.lower() not in ("", "localhost"):
        path = f"//{host}/{path}"
    elif not re.match("[A-Za-z](:|%3A)(/|$)", path):
        path = f"/{path}"
    return os.fsdecode(unquote_to_bytes(os.fsencode(path)))


def real_path(path: PathLike, name: str = "a path") -> bytes:
    """An absolute path without links."""
    if is_url(text := check_path(path, name)):
        raise UsageError(f"{text:.200} is not on this machine: give a local path, or mount it")
    return os.fsencode(os.path.realpath(os.path.expanduser(text)))


def real_folder(path: PathLike, name: str = "a folder") -> bytes:
    """`real_path`, spelled as the disk spells it where letter case does not count, as on macOS."""
    return as_on_disk(real_path(path, name))


def spellings(path: PathLike) -> list[bytes]:
    """The absolute paths that a file may be known by: as given, and without links."""
    if is_url(text := check_path(path)):
        return []
    given = os.path.abspath(os.path.expanduser(text))
    parent, name = os.path.split(given)
    return [
        os.fsencode(given),
        os.path.join(real_folder(parent), os.fsencode(name)),
        real_path(text),
    ]


def as_on_disk(path: bytes) -> bytes:
    """An absolute path in the letter case, and with the accents, that the disk has stored."""
    parent, typed = os.path.split(path)
    if not typed:
        return path
    folder, name = os.fsdecode(as_on_disk(parent)), os.fsdecode(typed)
    other = unicodedata.normalize("NFD", name).swapcase()
    if other != name and os.path.lexists(os.path.join(folder, other)):
        with contextlib.suppress(OSError):
            names = os.listdir(folder)
            if name not in names and os.path.lexists(path):
                name = next((each for each in names if folded(each) == folded(name)), name)
    return os.fsencode(os.path.join(folder, name))


def is_within(path: bytes, folder: bytes) -> bool:
    """Whether an absolute path is the folder or lies below it."""
    return os.path.join(path, b"").startswith(os.path.join(folder, b""))


def reason_for(error: OSError) -> str:
    """An operating system's error, as the end of a sentence."""
    return (error.strerror or str(error)).lower()
