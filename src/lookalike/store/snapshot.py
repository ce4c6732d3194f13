"""One state of the index, for as long as a search takes."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Array, frozen
from lookalike.kernels import kernel
from lookalike.store.catalogue import Catalogue, Versioned
from lookalike.store.database import Database
from lookalike.store.facets import Facet, facet_of, keys_of
from lookalike.store.moments import Later, Moment
from lookalike.store.segments import ENTRIES, Segment, SegmentCache
from lookalike.store.within import Within

_LEAST_TO_TALLY = 4096  # Fewer are not worth compiling for.


class Snapshot(Catalogue):
    """The catalogue together with the scan columns that match it."""

    def __init__(
        self,
        connection: sqlite3.Connection,
        moment: Moment | None,
        database: Database,
        cache: SegmentCache,
    ) -> None:
        super().__init__(connection)
        self._moment, self._database, self._cache = moment, database, cache
        self.memo = moment.memo if moment else {}
        """For whatever follows from this state. Later searches of it may find it here."""
        self._folders: dict[Within, tuple[int, ...]] = {}

    @cached_property
    def segments(self) -> list[Segment]:
        """The segments, in the order of their pictures' ids."""
        return self._remembered("segments", lambda: self._cache.current(self.connection))

    @cached_property
    def stored(self) -> dict[Versioned, str]:
        """See `Catalogue`."""
        return self._remembered("stored", super().descriptor_columns)

    def put_off[T](self, work: Callable[[Snapshot], T]) -> Later[T] | None:
        """Work on this state after the snapshot has ended. None if it has to be done now."""
        moment, database, cache = self._moment, self._database, self._cache

        def later(connection: sqlite3.Connection) -> T:
            with database.translating_errors():
                return work(Snapshot(connection, moment, database, cache))

        return moment.put_off(later, database.viewing) if moment else None

    def _remembered[T](self, name: str, read: Callable[[], T]) -> T:
        if name not in self.memo:
            self.memo[name] = read()
        return cast("T", self.memo[name])

    def descriptor_columns(self) -> dict[Versioned, str]:
        """In one state, they need to be read only once."""
        return self.stored

    def picture_records(self, segment: Segment) -> Array:
        """See `Segment.pictures`."""
        return segment.pictures(self.connection)

    def picture_column(self, segment: Segment, field: str) -> Array:
        """A field of the pictures as a column of its own, which is quicker to test."""
        return segment.column(field, lambda: self.picture_records(segment)[field])

    def entry_records(self, segment: Segment) -> Array:
        """See `Segment.entries`."""
        return segment.entries(self.connection)

    def entry_rows(self, segment: Segment) -> NDArray[np.int32]:
        """The row of each entry's picture. They rise."""
        return segment.column("rows", lambda: self.entry_records(segment)["row"], subject=ENTRIES)

    def are_within(self, segment: Segment, within: Within) -> NDArray[np.bool_]:
        """Which of a segment's entries lie in a folder."""
        entries = self.entry_records(segment)
        is_inside = np.isin(entries["folder"], self.folders_within(within))
        if named := self.named_within(within):
            is_inside |= np.isin(entries["id"], named)
        return is_inside

    def copies(self, segment: Segment, chosen: NDArray[np.bool_] | None) -> NDArray[np.int32]:
        """Each picture's number of entries: all, or the chosen ones."""

        def count() -> NDArray[np.int32]:
            rows = self.entry_rows(segment)
            counts = np.zeros(len(self.picture_records(segment)), np.int32)
            if chosen is None or len(rows) < _LEAST_TO_TALLY:
                counts += np.bincount(
                    rows if chosen is None else rows[chosen], minlength=len(counts)
                )
            else:
                _tally(frozen(rows), frozen(chosen), counts)
            return counts

        return segment.column("copies", count, subject=ENTRIES) if chosen is None else count()

    def facets(self, segment: Segment, key: str) -> Iterator[tuple[slice, Facet]]:
        """A metadata key's values, for one run of the segment's entries after another."""
        query, start = "SELECT key FROM metadata_keys WHERE key = ?", 0
        known = self.connection.execute(query, (key,)).fetchone()
        for piece in segment.pieces if known else ():
            stop = start + len(piece.own_entries(self.connection))
            yield slice(start, stop), facet_of(self.connection, piece, known[0])
            start = stop

    def metadata_keys(self) -> list[str]:
        """Those that any entry has."""
        pieces = (piece for segment in self.segments for piece in segment.pieces)
        return distinct_keys(key for piece in pieces for key in keys_of(self.connection, piece))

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


def distinct_keys(keys: Iterable[str]) -> list[str]:
    """Metadata keys in order, each in one of its spellings."""
    return sorted({key.lower(): key for key in sorted(keys)}.values())


@kernel
def _tally(
    numbers: NDArray[np.int32], chosen: NDArray[np.bool_], counts: NDArray[np.int32]
) -> None:
    """Count how often each number comes up among the chosen."""
    for at in range(len(numbers)):
        counts[np.uint32(numbers[at])] += chosen[at]
