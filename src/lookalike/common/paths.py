"""Paths on this machine and in object storage. As bytes, any name survives."""

import contextlib
import os
import re
import unicodedata
from urllib.parse import unquote_to_bytes

from lookalike.common.text import folded
from lookalike.errors import UsageError

type PathLike = str | os.PathLike[str]


_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_S3, _S3_BYTES = "s3://", b"s3://"
_BUCKET = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,254}(/|\Z)")
_SIGNED = re.compile(
    r"[?&](x-amz-|aws|access.?key|secret|signature|token|endpoint)[\w-]*=", re.IGNORECASE
)
_ODD_STEP = re.compile(rb"/\.{0,2}/")


def check_path(path: PathLike, name: str = "a path") -> str:
    """The text of an argument that has to be a path. A ``file:`` URL becomes its path."""
    text = os.fsdecode(path) if isinstance(path, str | os.PathLike) else ""
    if not text or "\0" in text:
        raise UsageError(f"{name} must be the path of a file or folder, not {path!r:.60}")
    if text[:5].lower() == _S3:
        return _checked_object(text[5:])
    return local_path(text) if text[:7].lower() == "file://" else text


def _checked_object(place: str) -> str:
    """What is refused is not repeated, since it may hold a secret."""
    if not _BUCKET.match(place) or _SIGNED.search(place):
        raise UsageError(
            "an address in object storage is s3://BUCKET/KEY and nothing else:"
            " set credentials and endpoint as for the AWS tools, such as in AWS_PROFILE"
        )
    return _S3 + place


def is_object(path: str | bytes) -> bool:
    """Whether a checked path is the URL of an object, or of a folder of them."""
    return path[:5] == (_S3 if isinstance(path, str) else _S3_BYTES)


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
        shown = re.sub(r"(?s)(?<=://).*@|\?.*", "", text)  # Without a password or a signature.
        raise UsageError(f"{shown:.200} is not on this machine: give a local path, or mount it")
    return os.fsencode(os.path.realpath(os.path.expanduser(text)))


def real_folder(path: PathLike, name: str = "a folder") -> bytes:
    """`real_path`, spelled as the disk spells it where letter case does not count, as on macOS.

    A folder in object storage is its URL, with no slash at the end.
    """
    if not is_object(text := check_path(path, name)):
        return as_on_disk(real_path(text, name))
    url = os.fsencode(text).rstrip(b"/")
    if _ODD_STEP.search(url + b"/", len(_S3)):
        raise UsageError(f"{text:.200} has a step that is empty, . or ..: give the folder above it")
    return url


def resolved(path: str) -> str:
    """A file's path without links, or an object's URL."""
    return path if is_object(path) else os.path.realpath(path)


def joined(folder: bytes, relative: bytes) -> bytes:
    """The path below a folder. `relative` has forward slashes, and may be empty."""
    if not relative:
        return folder
    if is_object(folder):
        return folder + b"/" + relative
    return os.path.join(folder, relative.replace(b"/", os.sep.encode()))


def prefix_of(folder: bytes) -> bytes:
    """How the paths in a folder start."""
    return folder.rstrip(b"/") + b"/" if is_object(folder) else os.path.join(folder, b"")


def folder_and_name(path: bytes) -> tuple[bytes, bytes]:
    """As `os.path.split`. A step of a key that is empty, . or .. is no folder: the name has it."""
    if not is_object(path):
        return os.path.split(path)
    odd = _ODD_STEP.search(path, len(_S3))
    cut = odd.start() if odd else path.rfind(b"/")
    return path[:cut], path[cut + 1 :]


def spellings(path: PathLike) -> list[bytes]:
    """The absolute paths that a file may be known by: as given, and without links."""
    if is_url(text := check_path(path)):
        return [os.fsencode(text).rstrip(b"/")] if is_object(text) else []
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
    if not typed or is_object(path):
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
    return prefix_of(path).startswith(prefix_of(folder))


def reason_for(error: OSError) -> str:
    """An operating system's error, as the end of a sentence."""
    reason = error.strerror or str(error)
    return reason if reason[:1].islower() else reason.lower()
