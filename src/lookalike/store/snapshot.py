"""One state of the index, for as long as a search takes."""

import sqlite3
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Array
from lookalike.store.catalogue import Catalogue, Versioned
from lookalike.store.segments import ENTRIES, Segment, SegmentCache
from lookalike.store.within import Within


class Snapshot(Catalogue):
    """The catalogue together with the scan columns that match it."""

    def __init__(self, connection: sqlite3.Connection, cache: SegmentCache) -> None:
        super().__init__(connection)
        self._cache = cache
        self._folders: dict[Within, tuple[int, ...]] = {}

    @cached_property
    def segments(self) -> list[Segment]:
        """The segments, in the order of their pictures' ids."""
        return self._cache.current(self.connection)

    def picture_records(self, segment: Segment) -> Array:
        """See `Segment.pictures`."""
        return segment.pictures(self.connection)

    def picture_column(self, segment: Segment, field: str) -> Array:
        """A field of the pictures as a column of its own, which is quicker to test."""
        return segment.column(field, lambda: self.picture_records(segment)[field])

    def entry_records(self, segment: Segment, within: Within | None) -> Array:
        """See `Segment.entries`. A folder narrows them."""
        entries = segment.entries(self.connection)
        if within is None:
            return entries
        is_inside = np.isin(entries["folder"], self.folders_within(within))
        if named := self.named_within(within):
            is_inside |= np.isin(entries["id"], named)
        return entries.compress(is_inside)

    def copies(self, segment: Segment, within: Within | None) -> NDArray[np.int32]:
        """Each picture's number of entries: all, or those in a folder."""

        def count() -> NDArray[np.int32]:
            rows, size = (
                self.entry_records(segment, within)["row"],
                len(self.picture_records(segment)),
            )
            return np.bincount(rows, minlength=size).astype(np.int32)

        return count() if within else segment.column("copies", count, subject=ENTRIES)

    def folders_within(self, within: Within) -> tuple[int, ...]:
        """See `Catalogue`. Every segment asks."""
        if within not in self._folders:
            self._folders[within] = super().folders_within(within)
        return self._folders[within]

    def present(self, segment: Segment, descriptor: Versioned) -> NDArray[np.bool_]:
        """Which of a segment's pictures have a value for the descriptor."""
        return segment.present(self.connection, self.stored[descriptor])

    def derived(
        self,
        segment: Segment,
        descriptor: Versioned,
        name: str,
        build: Callable[[Callable[[np.dtype[Any]], Array]], Array],
        dtype: np.dtype[Any] | None = None,
    ) -> Array:
        """A column that follows from a descriptor's values. `build` gets a way to read those."""
        column = self.stored[descriptor]
        return segment.column(
            f"{descriptor} {name}",
            lambda: build(partial(segment.values, self.connection, column)),
            dtype,
            subject=column,
        )
