"""Move one file. Nothing is overwritten, and at every moment the file is whole in some place."""

import contextlib
import errno
import os
import shutil
from collections.abc import Iterator
from itertools import count

import xxhash

from lookalike.sources.files import content_hash, stamp_of

_LONGEST_NAME_BYTES = 240  # Systems allow 255, and a trash adds to a name.


def move(source: str, target: str, content: bytes) -> None:
    """Move a file that has the hash `content`. After an `OSError` it is where it was."""
    before = stamp_of(os.stat(source))
    try:
        _rename(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        _copy(source, target, content)
        with _undone_on_error(target):
            if stamp_of(os.stat(source))[:2] != before[:2]:
                raise OSError(errno.EBUSY, "it changed while it was being copied") from None
            os.unlink(source)


def has_content(path: str, content: bytes) -> bool:
    """Whether a path is a plain file, and no link, whose bytes have this hash."""
    if os.path.islink(path) or not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return content_hash(file) == content


def discard_draft(target: str) -> None:
    """Remove what a copy to this place has left, if it was cut off."""
    with contextlib.suppress(OSError):
        os.unlink(_draft_of(target))


def names_like(name: str) -> Iterator[str]:
    """A name, and then others for when it is taken: ``a.jpg``, ``a (2).jpg``."""
    stem, extension = os.path.splitext(name)
    while stem and len(os.fsencode(stem + extension)) > _LONGEST_NAME_BYTES:
        stem = stem[:-1]
    yield name
    yield from (f"{stem} ({number}){extension}" for number in count(2))


def free_place(path: str) -> str:
    """The path, or one beside it that is not taken."""
    folder, name = os.path.split(path)
    places = (os.path.join(folder, each) for each in names_like(name))
    return next(place for place in places if not os.path.lexists(place))


def _rename(source: str, target: str) -> None:
    """A new link fails if its name is taken, while a rename would replace the other file."""
    try:
        os.link(source, target)
    except OSError as error:  # FAT has no links, and few may link to another user's file.
        if error.errno == errno.EXDEV or os.path.lexists(target):
            raise
        os.rename(source, target)
    else:
        with _undone_on_error(target):
            os.unlink(source)


def _copy(source: str, target: str, content: bytes) -> None:
    draft = _draft_of(target)
    discard_draft(target)
    try:
        with open(source, "rb") as reading, open(draft, "xb+", opener=_private) as writing:
            shutil.copyfileobj(reading, writing)
            writing.flush()
            os.fsync(writing.fileno())
            if content_hash(writing) != content:
                raise OSError(errno.EIO, "its copy has other bytes")
        with contextlib.suppress(OSError):  # Not every drive keeps times, modes and owners.
            shutil.copystat(source, draft)
            if hasattr(os, "chown"):
                os.chown(draft, *os.stat(source)[4:6])
        _rename(draft, target)
    finally:
        discard_draft(target)
    with contextlib.suppress(OSError):  # So that a power cut cannot lose the new name.
        folder = os.open(os.path.dirname(target), os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _draft_of(target: str) -> str:
    folder, name = os.path.split(target)
    return os.path.join(folder, f".lookalike-{xxhash.xxh3_64_hexdigest(os.fsencode(name))}.part")


@contextlib.contextmanager
def _undone_on_error(target: str) -> Iterator[None]:
    """If the source cannot be given up, the file stays there alone. If it has gone, that is all."""
    try:
        yield
    except FileNotFoundError:
        pass
    except OSError:
        os.unlink(target)
        raise
