"""What the disk, or the store, says now about indexed files."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from lookalike.common.paths import is_object
from lookalike.errors import ImageError
from lookalike.images.reading import open_source
from lookalike.sources.files import (
    Stamp,
    content_hash,
    is_placeholder,
    stamp_of,
    stamps_show_every_change,
)
from lookalike.sources.mounts import identity_of
from lookalike.sources.places import object_stamps
from lookalike.store.catalogue import Catalogue
from lookalike.store.decisions import indexed_stamp
from lookalike.store.entry import Entry

_CHUNK_BYTES = 1 << 20
_IN_A_BUCKET = -1
"""The device of an object."""
_CLOCK_STEPS = (10**9, 10**6, 10**3, 100, 1)
"""In nanoseconds: what a file system or a network protocol may cut its times to."""


class Identity(NamedTuple):
    """What all paths to a file share."""

    device: int | None
    """None for an entry without a file."""
    number: object


class File(NamedTuple):
    """One file, however many paths lead to it; or an entry without a file."""

    entry: Entry
    identity: Identity
    links: tuple[Entry, ...]


class Disk:
    """Tells which entries still stand for their files, and which for the same one."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self.stale: set[int] = set()
        """The entries that were found to have changed or vanished."""
        self._stamps: dict[str, Stamp | None] = {}

    def ask_ahead(self, entries: Iterable[Entry]) -> None:
        """Ask for the objects among some entries at once, in place of one after another."""
        urls = {entry.path for entry in entries if entry.is_file and is_object(entry.path)}
        unknown = dict.fromkeys(url for url in urls if url not in self._stamps)
        self._stamps |= unknown | dict(object_stamps(unknown))

    def identities(self, entries: Iterable[Entry]) -> dict[Entry, Identity]:
        """Of those of one picture's entries that are still what was indexed."""
        found, statuses = {}, {}
        self.ask_ahead(entries := list(entries))
        for entry in entries:
            if entry.file is None:
                found[entry] = Identity(None, entry.id)
            elif self._is_unchanged_object(entry):
                found[entry] = Identity(_IN_A_BUCKET, entry.path)
            elif status := self._status_if_unchanged(entry):
                found[entry], statuses[entry] = Identity(*identity_of(entry.file, status)), status
            else:
                self.stale.add(entry.id)
        return found | dict(_through_other_mounts(found, statuses))

    def _is_unchanged_object(self, entry: Entry) -> bool:
        if (stamp := self._stamps.get(entry.path)) is None or stamp[0] != entry.size:
            return False
        return stamp == indexed_stamp(self._catalogue, entry) or has_indexed_content(entry)

    def _status_if_unchanged(self, entry: Entry) -> os.stat_result | None:
        try:
            status = os.stat(entry.path)
        except OSError:
            return None
        if status.st_size != entry.size or is_placeholder(status):
            return None
        is_same = stamp_of(status) == indexed_stamp(self._catalogue, entry)
        is_sure = is_same and stamps_show_every_change()
        return status if is_sure or has_indexed_content(entry) else None


def distinct(entries: Iterable[Entry], identities: Mapping[Entry, Identity]) -> list[File]:
    """The files among some entries, each under its first path."""
    paths: dict[Identity, list[Entry]] = {}
    for entry in entries:
        paths.setdefault(identities[entry], []).append(entry)
    return [File(entry, identity, tuple(rest)) for identity, (entry, *rest) in paths.items()]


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


def _through_other_mounts(
    identities: Mapping[Entry, Identity], statuses: Mapping[Entry, os.stat_result]
) -> Iterator[tuple[Entry, Identity]]:
    """A share that is mounted twice has two devices. Its files still have the same change time.

    No program can set that, so a true copy has another.
    """
    if not _may_be_two_mounts(statuses):
        return
    times = {entry: stamp_of(status)[1:] for entry, status in statuses.items()}
    step = next(
        step
        for step in _CLOCK_STEPS
        if any(not a % step and not b % step for a, b in times.values())
    )
    alike: dict[tuple[int, int], list[Entry]] = {}
    for entry, (modified, changed) in times.items():
        alike.setdefault((modified // step, changed // step), []).append(entry)
    for entries in alike.values():
        if _may_be_two_mounts({entry: statuses[entry] for entry in entries}):
            yield from ((entry, identities[entries[0]]) for entry in entries)


def _may_be_two_mounts(statuses: Mapping[Entry, os.stat_result]) -> bool:
    return (
        len({status.st_dev if status.st_ino else entry for entry, status in statuses.items()}) > 1
    )


def _chunks(entry: Entry) -> Iterator[bytes]:
    with open_source(entry.path) as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            yield chunk
