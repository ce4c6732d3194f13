"""What the disk says now about indexed files."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from lookalike.errors import ImageError
from lookalike.images.reading import open_source
from lookalike.sources.files import content_hash
from lookalike.store.catalogue import Catalogue, Entry
from lookalike.store.decisions import indexed_stamp

_CHUNK_BYTES = 1 << 20


class Copy(NamedTuple):
    """One file, however many paths lead to it; or an entry without a file."""

    entry: Entry
    identity: object
    links: tuple[Entry, ...]


class Disk:
    """Tells which entries still stand for their files."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self.stale: set[int] = set()
        """The entries that were found to have changed or vanished."""

    def copies(self, entries: Iterable[Entry], key: Callable[[Entry], Any]) -> list[Copy]:
        """The distinct, unchanged files among entries, in the order of `key`. Links come last."""
        paths: dict[object, list[Entry]] = {}
        for entry in sorted(entries, key=lambda entry: (_is_link(entry), key(entry))):
            if (identity := self.identity(entry)) is not None:
                paths.setdefault(identity, []).append(entry)
        return [Copy(entry, identity, tuple(rest)) for identity, (entry, *rest) in paths.items()]

    def identity(self, entry: Entry) -> object | None:
        """What all paths to an entry's file share, or None if it is no longer what was indexed."""
        if not entry.is_file:
            return entry.id
        try:
            status = os.stat(entry.path)
            stamp = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            if stamp == indexed_stamp(self._catalogue, entry) or (
                status.st_size == entry.size and has_indexed_content(entry)
            ):
                # Some network file systems number every file 0.
                return (status.st_dev, status.st_ino or os.path.realpath(entry.path))
        except OSError:
            pass
        self.stale.add(entry.id)
        return None


def has_indexed_content(entry: Entry) -> bool:
    """Whether an entry's file, read now, has the hash that was indexed."""
    try:
        with open_source(entry.path) as stream:
            return content_hash(stream) == entry.content_hash
    except ImageError:
        return False


def have_same_bytes(first: Entry, second: Entry) -> bool:
    """Whether two files, read now, are equal byte for byte."""
    try:
        return all(one == other for one, other in zip(_chunks(first), _chunks(second), strict=True))
    except ImageError, ValueError:
        return False


def _chunks(entry: Entry) -> Iterator[bytes]:
    with open_source(entry.path) as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            yield chunk


def _is_link(entry: Entry) -> bool:
    return entry.is_file and os.path.islink(entry.path)
