"""One state of the index, for as long as a search takes."""

import sqlite3
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lookalike.store.catalogue import Catalogue, Versioned
from lookalike.store.segments import Array, Segment, SegmentCache


class Snapshot(Catalogue):
    """The catalogue together with the scan columns that match it."""

    def __init__(self, connection: sqlite3.Connection, cache: SegmentCache) -> None:
        super().__init__(connection)
        self._cache = cache

    @cached_property
    def segments(self) -> list[Segment]:
        """The segments, in the order of their pictures' ids."""
        return self._cache.current(self.connection)

    @cached_property
    def stored(self) -> dict[Versioned, str]:
        """The descriptors that the index has a column for."""
        return self.descriptor_columns()

    def picture_records(self, segment: Segment) -> Array:
        """See `Segment.pictures`."""
        return segment.pictures(self.connection)

    def entry_records(self, segment: Segment) -> Array:
        """See `Segment.entries`."""
        return segment.entries(self.connection)

    def present(self, segment: Segment, descriptor: Versioned) -> NDArray[np.bool_]:
        """Which of a segment's pictures have a value for the descriptor."""
        return segment.present(self.connection, self.stored[descriptor])

    def derived(
        self,
        segment: Segment,
        descriptor: Versioned,
        dtype: np.dtype[np.void],
        name: str,
        derive: Callable[[Array], Array],
    ) -> Array:
        """The column that `derive` makes of a descriptor's records. Absent ones are zeros."""

        def build() -> Array:
            data = segment.values(self.connection, self.stored[descriptor], dtype.itemsize)
            return derive(np.frombuffer(data, dtype))

        return segment.column(f"{descriptor} {name}", build)
