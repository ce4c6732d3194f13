"""The pictures that one search may return, and their scan columns.

Entries with the same content share one picture, which is ranked once. Each segment of the snapshot
is one part.
"""

import bisect
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike import __version__
from lookalike.common.arrays import Array, Distances, Rows, Vectors, frozen
from lookalike.descriptors import Descriptor
from lookalike.descriptors.base import Records
from lookalike.errors import MissingDescriptorError
from lookalike.nearest.embedding import Embedding
from lookalike.nearest.parts import Part, Positions, gather
from lookalike.nearest.tiles import Tiles, build_tiles, tiles_dtype
from lookalike.nearest.top import Ranking, in_order
from lookalike.search.fields import meeting
from lookalike.search.filters import Filter
from lookalike.search.queries.example import Example
from lookalike.search.terms import Probe, Term
from lookalike.store.entry import Entry
from lookalike.store.segments import SEGMENT_BITS, Segment
from lookalike.store.snapshot import Snapshot

_MOST_REMEMBERED = 24


class _Share(NamedTuple):
    """What a search takes from one segment."""

    part: Part
    entries: int
    left_out: int
    chosen: NDArray[np.bool_] | None
    """The entries that pass the folder and the metadata, unless all do."""


class Collection:
    """A snapshot, narrowed by a filter to the pictures that have the given descriptors."""

    def __init__(
        self, snapshot: Snapshot, where: Filter, descriptors: Sequence[Descriptor]
    ) -> None:
        self.snapshot = snapshot
        self._where, self._within = where, where.within
        self._needed = tuple(descriptor.versioned for descriptor in descriptors)
        self._is_slow = any(descriptor.is_slow for descriptor in descriptors)
        if lacking := [each[0] for each in self._needed if each not in snapshot.stored]:
            if snapshot.has_pictures():
                raise self._not_stored(lacking)
            self._shares = []

    @cached_property
    def parts(self) -> list[Part]:
        """One for each segment."""
        if not self.size and self.left_out and not self._is_being_filled():
            raise self._not_stored([key for key, _ in self._needed])
        return [share.part for share in self._shares]

    @property
    def size(self) -> int:
        """The number of entries in the search."""
        return sum(share.entries for share in self._shares)

    @property
    def left_out(self) -> int:
        """The number of entries that pass the filter but lack a descriptor."""
        return sum(share.left_out for share in self._shares)

    def having(self, descriptors: Sequence[Descriptor]) -> Collection:
        """The same search among the pictures with other descriptors. Positions carry over."""
        return Collection(self.snapshot, self._where, descriptors)

    def segment(self, part: Part) -> Segment:
        """The segment that a part stands for."""
        return self.snapshot.segments[part.number]

    def column(
        self, part: Part, descriptor: Descriptor, name: str, derive: Callable[[Records], Array]
    ) -> Array:
        """A scan column that is derived from a descriptor's stored values, and kept on disk."""
        return self.snapshot.derived(
            self.segment(part),
            descriptor.versioned,
            f"{name} {__version__}",
            lambda values: derive(values(descriptor.dtype)),
        )

    def vectors(self, part: Part, term: Term) -> Vectors:
        """The scan column that a term measures."""
        descriptor, metric = term.descriptor, term.metric
        return self.column(
            part, descriptor, metric.vector_form, partial(metric.vectors, descriptor)
        )

    def tiles(self, part: Part, term: Term, embedding: Embedding) -> Tiles | None:
        """The summaries that bound a term's distances, unless some picture has none."""
        segment, key = self.segment(part), (term.descriptor.versioned, term.metric.vector_form)
        tiles: Tiles | None = segment.memo.get(key)
        if tiles is None:
            vectors = self.vectors(part, term)
            record = self.snapshot.derived(
                segment,
                term.descriptor.versioned,
                f"{term.metric.vector_form} tiles {__version__}",
                lambda _: build_tiles(vectors, embedding),
                tiles_dtype(vectors, embedding),
            )
            tiles = segment.memo[key] = Tiles.unpack(record)
        return tiles

    def gather(self, positions: Positions, read: Callable[[Part, Rows], Array]) -> Array:
        """What `read` gives for one or more positions."""
        return gather(self.parts, positions, read)

    def measure(self, positions: Positions, probe: Probe) -> Distances:
        """A probe's own distances to some pictures."""
        return self.gather(
            positions, lambda part, rows: probe.measure(self.vectors(part, probe.term), rows)
        )

    def present(self, positions: Positions, descriptor: Descriptor) -> NDArray[np.bool_]:
        """Which of some pictures have a descriptor that the index has a column for."""
        present = partial(self.snapshot.present, descriptor=descriptor.versioned)
        return self.gather(positions, lambda part, rows: present(self.segment(part))[rows])

    def picture_field(self, positions: Positions, field: str) -> Array:
        """One field of the store's picture records."""
        records = self.snapshot.picture_records
        return self.gather(positions, lambda part, rows: records(self.segment(part))[field][rows])

    def in_order(self, found: Ranking, count: int | None) -> Ranking:
        """The first `count` by distance. Content hashes break ties, so that no history shows."""
        return in_order(found, count, partial(self.picture_field, field="hash"))

    def position_of(self, content_hash: bytes | None) -> int | None:
        """Where the picture with this content is, if it is in the search."""
        picture = None if content_hash is None else self.snapshot.picture_id(content_hash)
        if picture is None:
            return None
        for part, segment in zip(self.parts, self.snapshot.segments, strict=False):
            if picture in segment.ids:
                ids = self.snapshot.picture_records(segment)["id"]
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
            found[entry.picture_id].append(entry)
        if self._within or self._where.conditions:
            for position, entries in zip(positions.tolist(), found.values(), strict=True):
                if len(entries) > 1:
                    chosen = self._chosen_ids(position)
                    entries[:] = [entry for entry in entries if entry.id in chosen]
        return list(found.values())

    def chosen(self, part: Part) -> NDArray[np.bool_]:
        """Which of the entries of a part's segment are in the search."""
        own, rows = self._shares[part.number].chosen, self.snapshot.entry_rows(self.segment(part))
        if self._shares[part.number].entries == (
            len(rows) if own is None else np.count_nonzero(own)
        ):
            return np.ones(len(rows), np.bool_) if own is None else own
        is_in: NDArray[np.bool_] = part.copies[rows] > 0
        return is_in if own is None else is_in & own

    def entry_ids(self, after: int, limit: int) -> list[int]:
        """The lowest ids above `after` among the entries in the search."""
        ids = np.empty(0, np.int64)
        for part in self.parts:
            own = self.snapshot.entry_records(self.segment(part))["id"]
            ids = np.append(ids, own[(own > after) & self.chosen(part)])
            if len(ids) > limit:
                ids = np.partition(ids, limit)[:limit]
        return sorted(ids.tolist())

    @cached_property
    def _shares(self) -> list[_Share]:
        within = self._within
        key = (self._where, within and (within, self.snapshot.folders_within(within)), self._needed)
        return [
            segment.memo.get((number, key)) or self._share(number, segment, key)
            for number, segment in enumerate(self.snapshot.segments)
        ]

    def _share(self, number: int, segment: Segment, key: object) -> _Share:
        chosen = self._within and self.snapshot.are_within(segment, self._within)
        if conditions := self._where.conditions:
            meets = meeting(self.snapshot, segment, conditions)
            chosen = meets if chosen is None else chosen & meets
        copies = self.snapshot.copies(segment, chosen)
        copies = copies * self._where.admits(partial(self.snapshot.picture_column, segment))
        admitted = int(copies.sum())
        for descriptor in self._needed:
            copies *= self.snapshot.present(segment, descriptor)
        part = Part(
            number, number << SEGMENT_BITS, frozen(np.flatnonzero(copies > 0)), frozen(copies)
        )
        if len(segment.memo) >= _MOST_REMEMBERED:
            segment.memo.clear()
        complete = int(copies.sum())
        segment.memo[number, key] = share = _Share(part, complete, admitted - complete, chosen)
        return share

    def _chosen_ids(self, position: int) -> set[int]:
        number, row = divmod(position, 1 << SEGMENT_BITS)
        segment, chosen = self.snapshot.segments[number], self._shares[number].chosen
        bounds = np.array([row, row + 1], np.int32)
        span = slice(*self.snapshot.entry_rows(segment).searchsorted(bounds).tolist())
        assert chosen is not None
        return set(self.snapshot.entry_records(segment)["id"][span][chosen[span]].tolist())

    def _is_being_filled(self) -> bool:
        return self._is_slow and bool(self.snapshot.roots())

    def _not_stored(self, keys: Sequence[str]) -> MissingDescriptorError:
        listed = ",".join(keys)
        others = ", ".join(dict.fromkeys(key for key, _ in self.snapshot.stored if key not in keys))
        option = "--meaning" if listed == "meaning" else f"--descriptors {listed}"
        ways = [f"add it with `lookalike index {option}`"] * bool(self.snapshot.roots())
        ways += [f"choose a method among {others}"] * bool(others)
        return MissingDescriptorError(
            f"this search needs {listed}, which these pictures do not have: {', or '.join(ways)}"
        )
