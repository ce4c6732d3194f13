"""Which pictures are compared: those of a folder, with each other or with an archive."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lookalike.common.paths import PathLike, is_within, real_path
from lookalike.duplicates.files import Copy, Disk
from lookalike.duplicates.rules import Ranking
from lookalike.errors import UsageError
from lookalike.search.collection import Collection
from lookalike.search.filters import EVERYTHING, Filter
from lookalike.store.catalogue import Entry
from lookalike.store.snapshot import Snapshot


class Scope(NamedTuple):
    """Where one folder lies inside the other, its files count as its own."""

    folder: bytes | None
    archive: bytes | None

    @classmethod
    def of(cls, folder: PathLike | None, against: PathLike | None) -> Self:
        """The scope for the user's arguments."""
        scope = cls(*(None if path is None else real_path(path) for path in (folder, against)))
        if scope.archive is not None and scope.archive == scope.folder:
            raise UsageError(
                f"{os.fsdecode(scope.archive)} cannot be checked against itself: name it just once"
            )
        return scope

    def is_archived(self, entry: Entry) -> bool:
        """Whether an entry belongs to the archive."""
        return (
            self.archive is not None
            and _holds(self.archive, entry)
            and not (self.folder and self.is_inside_archive() and _holds(self.folder, entry))
        )

    def is_checked(self, entry: Entry) -> bool:
        """Whether an entry is one of those whose copies are sought."""
        return (self.folder is None or _holds(self.folder, entry)) and not self.is_archived(entry)

    def is_inside_archive(self) -> bool:
        """Whether the folder lies inside the archive."""
        return bool(self.folder and self.archive and is_within(self.folder, self.archive))


class Copies(NamedTuple):
    """The unchanged files of one picture, the best first."""

    archived: list[Copy]
    checked: list[Copy]


class Pictures:
    """The pictures in a scope. They are numbered by content hash, so that results repeat."""

    def __init__(self, snapshot: Snapshot, scope: Scope) -> None:
        self.scope = scope
        self.disk = Disk(snapshot)
        self.collection = Collection(snapshot, EVERYTHING, [])
        archived = self._count_entries(scope.archive) if scope.archive else None
        checked = self._count_entries(scope.folder)
        if archived is None:
            archived = np.zeros_like(checked)
        elif scope.is_inside_archive():
            archived -= checked
        else:
            checked = np.maximum(checked - archived, 0) if self._holds_archive() else checked
        (present,) = np.nonzero(checked + archived)
        order = np.empty(0, np.intp)
        if len(present):
            hashes = self.collection.picture_field(self._all_positions[present], "hash")
            order = present[np.lexsort(hashes.T[::-1])]
        self.positions = self._all_positions[order]
        self.checked: NDArray[np.int64] = checked[order]
        """For each picture, its number of entries among those to check."""
        self.archived: NDArray[np.int64] = archived[order]

    def with_equal_bytes(self) -> NDArray[np.intp]:
        """The pictures with several entries that could be duplicates."""
        if self.scope.archive:
            return np.flatnonzero((self.checked > 0) & (self.archived > 0))
        return np.flatnonzero(self.checked > 1)

    def copies(self, numbers: Sequence[int], ranking: Ranking) -> list[Copies]:
        """For each of some pictures, the files that still hold it."""
        found = []
        for entries in self.collection.entries(self.positions[list(numbers)]):
            archived, checked = (
                self.disk.copies(filter(belongs, entries), lambda entry: ranking(entry, 0))
                for belongs in (self.scope.is_archived, self.scope.is_checked)
            )
            taken = {copy.identity for copy in archived}
            found.append(Copies(archived, [copy for copy in checked if copy.identity not in taken]))
        return found

    def _holds_archive(self) -> bool:
        folder, archive = self.scope
        return folder is None or is_within(archive or b"", folder)

    @cached_property
    def _all_positions(self) -> NDArray[np.intp]:
        ranges = [part.base + np.arange(len(part.copies)) for part in self.collection.parts]
        return np.concatenate([np.empty(0, np.intp), *ranges])

    def _count_entries(self, folder: bytes | None) -> NDArray[np.int64]:
        snapshot = self.collection.snapshot
        if folder is not None and not snapshot.folder_ids(folder):
            raise UsageError(f"{os.fsdecode(folder)} is not in the index: add it first")
        where = EVERYTHING if folder is None else Filter(folder=os.fsdecode(folder))
        counts = [part.copies for part in Collection(snapshot, where, []).parts]
        return np.concatenate([np.empty(0, np.int64), *counts])


def _holds(folder: bytes, entry: Entry) -> bool:
    return entry.is_file and is_within(os.fsencode(entry.path), folder)
