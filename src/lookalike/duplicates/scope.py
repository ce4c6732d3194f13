"""Which pictures are compared: those of a folder, with each other or with an archive."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lookalike.common.options import listed
from lookalike.common.paths import PathLike, is_object, is_within
from lookalike.duplicates.files import Disk, File, distinct
from lookalike.duplicates.rules import Ranking
from lookalike.duplicates.surroundings import Surroundings
from lookalike.errors import LookalikeError, UsageError
from lookalike.search.collecting import columns_of
from lookalike.search.filters import EVERYTHING, Filter
from lookalike.sources.places import require_folder
from lookalike.store.catalogue import Catalogue
from lookalike.store.decisions import Verdicts
from lookalike.store.entry import Entry
from lookalike.store.snapshot import Snapshot
from lookalike.store.within import Within

type Folders = PathLike | Iterable[PathLike] | None


class Scope(NamedTuple):
    """Where one folder lies inside the other, its files count as its own."""

    folders: tuple[Within, ...]
    """None lies in another. Without any, it is the whole index."""
    archive: Within | None
    preferred: Within | None = None
    """A copy in this folder goes before the others."""
    where: Filter = EVERYTHING

    @classmethod
    def of(
        cls,
        folders: Folders,
        against: PathLike | None,
        prefer: PathLike | None,
        where: Filter = EVERYTHING,
    ) -> Self:
        """The scope for the user's arguments."""
        given = () if folders is None else listed("folder", folders, (str, os.PathLike))
        named = sorted({each.path: each for each in map(Within.of, given)}.values())
        archive, preferred = (
            None if folder is None else Within.of(folder, name)
            for name, folder in (("against", against), ("prefer", prefer))
        )
        if archive and archive.path in (each.path for each in named):
            raise UsageError(f"{archive} cannot be checked against itself: name it just once")
        outermost = (
            each
            for at, each in enumerate(named)
            if not any(is_within(each.path, other.path) for other in named[:at])
        )
        return cls(tuple(outermost), archive, preferred, where)

    def is_archived(self, entry: Entry) -> bool:
        """Whether an entry belongs to the archive."""
        return (
            self.archive is not None
            and self.archive.holds(entry)
            and not any(folder.holds(entry) for folder in self.inside_archive())
        )

    def is_checked(self, entry: Entry) -> bool:
        """Whether an entry is one of those whose copies are sought."""
        is_inside = not self.folders or any(folder.holds(entry) for folder in self.folders)
        return is_inside and not self.is_archived(entry)

    def is_preferred(self, entry: Entry) -> bool:
        """Whether an entry lies where the user wants the copy that stays."""
        return self.preferred is not None and self.preferred.holds(entry)

    def inside_archive(self) -> list[Within]:
        """Those of the folders that lie inside the archive."""
        archive = self.archive
        return [each for each in self.folders if archive and is_within(each.path, archive.path)]

    def holds_archive(self) -> bool:
        """Whether the archive lies inside one of the folders."""
        folders, archive = self.folders, self.archive
        return archive is not None and (
            not folders or any(is_within(archive.path, each.path) for each in folders)
        )


class Files(NamedTuple):
    """The unchanged files of one picture, the best first."""

    archived: list[File]
    checked: list[File]
    link_targets: set[str]
    """The files that any of its indexed paths is a link to."""


class Pictures:
    """The pictures in a scope. They are numbered by content hash, so that results repeat."""

    def __init__(self, snapshot: Snapshot, scope: Scope) -> None:
        self.scope = scope
        self.disk, self.surroundings = Disk(snapshot), Surroundings(snapshot)
        self.collection = columns_of(snapshot, scope.where)
        self.verdicts = Verdicts(snapshot)
        counts = {each: self._count_entries(each) for each in scope.folders or [None]}
        checked = np.sum(list(counts.values()), axis=0)
        archived = self._count_entries(scope.archive) if scope.archive else np.zeros_like(checked)
        archived -= sum(counts[each] for each in scope.inside_archive())
        if scope.holds_archive():
            checked = np.maximum(checked - archived, 0)
        passing = np.concatenate([checked[:0], *(part.copies for part in self.collection.parts)])
        checked, archived = np.minimum(checked, passing), np.minimum(archived, passing)
        if scope.preferred:
            _require_indexed(snapshot, scope.preferred)
        (present,) = np.nonzero(checked + archived)
        hashes = np.empty((0, 2), np.uint64)
        if len(present):
            hashes = self.collection.hashes(self._all_positions[present])
        rising = np.lexsort(hashes.T[::-1])
        order, hashes = present[rising], hashes[rising]
        # The same bytes in several shards are one picture.
        is_first = np.ones(len(order), np.bool_)
        is_first[1:] = (hashes[1:] != hashes[:-1]).any(axis=1)
        (firsts,) = is_first.nonzero()
        self.keys = hashes[firsts, 0].astype(np.uint64)
        """The first half of each picture's content hash."""
        self.positions = self._all_positions[order[firsts]]
        self.checked: NDArray[np.int64] = np.add.reduceat(checked[order], firsts)
        """For each picture, its number of entries among those to check."""
        self.archived: NDArray[np.int64] = np.add.reduceat(archived[order], firsts)

    def with_equal_bytes(self) -> NDArray[np.intp]:
        """The pictures with several entries that could be duplicates."""
        if self.scope.archive:
            return np.flatnonzero((self.checked > 0) & (self.archived > 0))
        return np.flatnonzero(self.checked > 1)

    def copies(self, numbers: Sequence[int], ranking: Ranking) -> list[Files]:
        """For each of some pictures, the files that still hold it."""
        found = self.collection.entries(self.positions[list(numbers)])
        self.disk.ask_ahead(entry for entries in found for entry in entries)
        return [self._copies(entries, ranking) for entries in found]

    def _copies(self, entries: list[Entry], ranking: Ranking) -> Files:
        around, scope = self.surroundings, self.scope
        link_targets = around.link_targets(entries) if len(entries) > 1 else set()
        identities = self.disk.identities(
            entry
            for entry in entries
            if entry.id not in self.verdicts.set_apart
            and (scope.is_checked(entry) or self._is_in_archive(entry))
        )

        def order(entry: Entry) -> tuple[Any, ...]:
            """A file that has to stay anyway makes the best copy."""
            is_plain = bool(entry.file) and around.is_in_plain_sight(entry)
            is_free = not is_plain or not around.objection(entry, link_targets)
            is_link, is_elsewhere = os.path.islink(entry.path), not scope.is_preferred(entry)
            return not is_plain, is_elsewhere, is_free, is_link, ranking(entry, 0)

        ordered = sorted(identities, key=order) if len(identities) > 1 else list(identities)
        archived = distinct(filter(scope.is_archived, ordered), identities)
        taken = {copy.identity for copy in archived}
        checked = distinct(filter(scope.is_checked, ordered), identities)
        return Files(archived, [c for c in checked if c.identity not in taken], link_targets)

    def _is_in_archive(self, entry: Entry) -> bool:
        """A link holds no picture, unless it leads to a file that is in the archive too."""
        if not self.scope.is_archived(entry):
            return False
        real = replace(entry, path=self.surroundings.real(entry)) if entry.file else entry
        return self.scope.is_archived(real)

    @cached_property
    def _all_positions(self) -> NDArray[np.intp]:
        ranges = [part.base + np.arange(len(part.copies)) for part in self.collection.parts]
        return np.concatenate([np.empty(0, np.intp), *ranges])

    def _count_entries(self, folder: Within | None) -> NDArray[np.int64]:
        if folder is not None:
            _check_reach(self.collection.snapshot, folder, with_mounts=folder is self.scope.archive)
        counts = [
            snapshot.copies(segment, folder and snapshot.are_within(segment, folder))
            for snapshot, segment in self.collection.sources
        ]
        return np.concatenate([np.empty(0, np.int64), *counts])


def _require_indexed(catalogue: Catalogue, folder: Within) -> None:
    if not catalogue.folders_within(folder) and not catalogue.named_within(folder):
        raise UsageError(f"{folder} is not in the index: add it first")


def _check_reach(catalogue: Catalogue, folder: Within, *, with_mounts: bool) -> None:
    """On an unplugged drive every file would be passed over, and nothing found."""
    _require_indexed(catalogue, folder)
    if is_object(folder.path) and catalogue.folders_within(folder):
        require_folder(folder.path)
        return
    for place in [folder, *(catalogue.anchors_within(folder) if with_mounts else ())]:
        files = (entry.file for entry in catalogue.all_entries(place))
        is_there = (os.path.lexists(file) for file in files if file)
        if not next(is_there, True) and not any(is_there):
            raise LookalikeError(
                f"none of the pictures of {place} is there: plug its drive in,"
                " or use `lookalike forget` if it is gone for good"
            )
