"""The pictures that one search may return, and their scan columns.

Entries with the same content share one picture, which is ranked once. A picture's *position* is
its segment's place in the snapshot and its row there, packed into one number.
"""

import bisect
import math
import os
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike import __version__
from lookalike.common.arrays import frozen
from lookalike.common.paths import is_within
from lookalike.descriptors import Descriptor
from lookalike.descriptors.base import Distances, Embedding, Records, Rows, Vectors
from lookalike.errors import MissingDescriptorError
from lookalike.nearest.tiles import Tiles, build_tiles, tiles_dtype
from lookalike.search.filters import Filter
from lookalike.search.queries.example import Example
from lookalike.search.terms import Probe, Term
from lookalike.store.catalogue import Entry
from lookalike.store.segments import SEGMENT_BITS, Array, Segment
from lookalike.store.snapshot import Snapshot

Positions = NDArray[np.intp]

_ROW_MASK = (1 << SEGMENT_BITS) - 1
_MOST_REMEMBERED = 24


class Part(NamedTuple):
    """One segment's share of a search."""

    segment: Segment
    base: int
    """The position of row 0."""
    rows: Rows
    """The pictures that pass the filter and have the descriptors, in rising order."""
    copies: NDArray[np.int32]
    """For each row of the segment, its number of entries in the search."""
    entries: int
    left_out: int
    """The entries that pass the filter but lack a descriptor."""


class Collection:
    """A snapshot, narrowed by a filter to the pictures that have the given descriptors."""

    def __init__(
        self, snapshot: Snapshot, where: Filter, descriptors: Sequence[Descriptor]
    ) -> None:
        self.snapshot = snapshot
        self._where = where
        self._needed = tuple(descriptor.versioned for descriptor in descriptors)
        self._folder = where.folder_path()
        if lacking := [
            key for key, version in self._needed if (key, version) not in snapshot.stored
        ]:
            if not snapshot.has_pictures():
                self.parts = []
                return
            raise self._not_stored(lacking)

    @cached_property
    def parts(self) -> list[Part]:
        """One for each segment."""
        parts = [
            self._part(segment, number << SEGMENT_BITS)
            for number, segment in enumerate(self.snapshot.segments)
        ]
        if not any(part.entries for part in parts) and any(part.left_out for part in parts):
            raise self._not_stored([key for key, _ in self._needed])
        return parts

    @property
    def size(self) -> int:
        """The number of entries in the search."""
        return sum(part.entries for part in self.parts)

    @property
    def left_out(self) -> int:
        """The number of entries that pass the filter but lack a descriptor."""
        return sum(part.left_out for part in self.parts)

    def column(
        self, part: Part, descriptor: Descriptor, name: str, derive: Callable[[Records], Array]
    ) -> Array:
        """A scan column that is derived from a descriptor's stored values, and kept on disk."""
        name = f"{name} {__version__}"
        return self.snapshot.derived(
            part.segment, descriptor.versioned, descriptor.dtype, name, derive
        )

    def vectors(self, part: Part, term: Term) -> Vectors:
        """The scan column that a term measures."""
        name = term.metric.vector_form
        return self.column(
            part,
            term.descriptor,
            name,
            lambda records: term.metric.vectors(term.descriptor, records),
        )

    def tiles(self, part: Part, term: Term, embedding: Embedding) -> Tiles | None:
        """The summaries that bound a term's distances, unless some picture has none."""
        key = (term.descriptor.key, term.metric.vector_form)
        tiles: Tiles | None = part.segment.memo.get(key)
        if tiles is None:
            vectors = self.vectors(part, term)
            name = f"{term.descriptor.versioned} {key} tiles {__version__}"
            record = part.segment.column(
                name, lambda: build_tiles(vectors, embedding), tiles_dtype(vectors, embedding)
            )
            tiles = part.segment.memo[key] = Tiles.unpack(record)
        return tiles

    def gather(self, positions: Positions, read: Callable[[Part, Rows], Array]) -> Array:
        """What `read` gives for one or more positions, part by part, put back in their order."""
        if len(self.parts) == 1:
            return read(self.parts[0], frozen(positions))
        order = positions.argsort()
        rising = positions[order]
        starts = np.searchsorted(rising, [part.base for part in self.parts] + [math.inf]).tolist()
        rows = frozen(rising & _ROW_MASK)
        values = np.concatenate(
            [
                read(part, rows[start:stop])
                for part, start, stop in zip(self.parts, starts, starts[1:], strict=False)
                if stop > start
            ]
        )
        gathered = np.empty_like(values)
        gathered[order] = values
        return gathered

    def measure(self, positions: Positions, probe: Probe) -> Distances:
        """A probe's own distances to some pictures."""
        return self.gather(
            positions, lambda part, rows: probe.measure(self.vectors(part, probe.term), rows)
        )

    def picture_field(self, positions: Positions, field: str) -> Array:
        """One field of the store's picture records."""
        return self.gather(
            positions, lambda part, rows: self.snapshot.picture_records(part.segment)[field][rows]
        )

    def position_of(self, content_hash: bytes | None) -> int | None:
        """Where the picture with this content is, if it is in the search."""
        picture = None if content_hash is None else self.snapshot.picture_id(content_hash)
        if picture is None:
            return None
        for part in self.parts:
            if picture in part.segment.ids:
                ids = self.snapshot.picture_records(part.segment)["id"]
                row = bisect.bisect_left(ids, picture)  # NumPy would copy the strided column.
                return part.base + row if part.copies[row] else None
        return None

    def positions_of(self, examples: Iterable[Example]) -> list[int]:
        """Where the examples' own pictures are. A region is a picture of its own, and has none."""
        positions = (self.position_of(each.content_hash) for each in examples if each.is_whole)
        return [position for position in positions if position is not None]

    def entries(self, positions: Positions) -> list[list[Entry]]:
        """For each position, its entries that pass the filter, in the order of their paths."""
        if not len(positions):
            return []
        found: dict[int, list[Entry]] = {
            picture: [] for picture in self.picture_field(positions, "id").tolist()
        }
        for entry in sorted(self.snapshot.entries_of(list(found)), key=lambda entry: entry.path):
            if self._folder is None or (
                entry.is_file and is_within(os.fsencode(entry.path), self._folder)
            ):
                found[entry.picture_id].append(entry)
        return list(found.values())

    def entry_ids(self, after: int, limit: int) -> list[int]:
        """The lowest ids above `after` among the entries in the search."""
        ids = np.empty(0, np.int64)
        for part in self.parts:
            entries = self.snapshot.entry_records(part.segment)
            wanted = (entries["id"] > after) & (part.copies[entries["row"]] > 0)
            if self._folder_ids is not None:
                wanted &= np.isin(entries["folder"], self._folder_ids)
            ids = np.append(ids, entries["id"][wanted])
            if len(ids) > limit:
                ids = np.partition(ids, limit)[:limit]
        return sorted(ids.tolist())

    @cached_property
    def _folder_ids(self) -> tuple[int, ...] | None:
        return None if self._folder is None else tuple(self.snapshot.folder_ids(self._folder))

    def _part(self, segment: Segment, base: int) -> Part:
        key = (self._where, self._folder_ids, self._needed)
        # Remembering the whole part would make a cycle, and keep stale segments in memory.
        if (share := segment.memo.get(key)) is None:
            copies = self._copies(segment) * self._where.admits(partial(self._field, segment))
            admitted = int(copies.sum())
            for descriptor in self._needed:
                copies *= self.snapshot.present(segment, descriptor)
            complete, rows = int(copies.sum()), np.flatnonzero(copies > 0)
            if len(segment.memo) >= _MOST_REMEMBERED:
                segment.memo.clear()
            share = segment.memo[key] = frozen(rows), frozen(copies), complete, admitted - complete
        return Part(segment, base, *share)

    def _copies(self, segment: Segment) -> NDArray[np.int32]:
        """Each picture's number of entries within the folder."""

        def count() -> NDArray[np.int32]:
            entries = self.snapshot.entry_records(segment)
            rows = entries["row"]
            if self._folder_ids is not None:
                rows = rows[np.isin(entries["folder"], self._folder_ids)]
            size = len(self.snapshot.picture_records(segment))
            return np.bincount(rows, minlength=size).astype(np.int32)

        return (
            segment.column("copies", count, of_entries=True)
            if self._folder_ids is None
            else count()
        )

    def _field(self, segment: Segment, name: str) -> Array:
        """A field of the pictures as a column of its own, which is quicker to test."""
        return segment.column(name, lambda: self.snapshot.picture_records(segment)[name])

    def _not_stored(self, keys: Sequence[str]) -> MissingDescriptorError:
        listed = ",".join(keys)
        others = ", ".join(dict.fromkeys(key for key, _ in self.snapshot.stored if key not in keys))
        ways = [f"add it with `lookalike index FOLDER --descriptors {listed}`"] * bool(
            self.snapshot.roots()
        )
        ways += [f"choose a method among {others}"] * bool(others)
        return MissingDescriptorError(
            f"this search needs {listed}, which these pictures do not have: {', or '.join(ways)}"
        )
