"""The pictures of one index that a search may return, and their scan columns.

Each segment of the snapshot is one part.
"""

import bisect
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, Protocol, cast

import numpy as np
from numpy.typing import NDArray

from lookalike import __version__
from lookalike.common.arrays import Array, Distances, Rows, Vectors, frozen
from lookalike.descriptors import Descriptor
from lookalike.descriptors.base import Records
from lookalike.nearest.embedding import Embedding
from lookalike.nearest.parts import Part, Positions, gather
from lookalike.nearest.tiles import Tiles, build_tiles, tiles_dtype
from lookalike.nearest.top import Ranking
from lookalike.search.fields import meeting
from lookalike.search.filters import EVERYTHING, Filter
from lookalike.search.queries.example import Example
from lookalike.search.searchable import Scan, Searchable, whole_hashes
from lookalike.search.terms import Probe, Term
from lookalike.store.entry import Entry
from lookalike.store.moments import Later
from lookalike.store.segments import SEGMENT_BITS, Segment
from lookalike.store.snapshot import Snapshot

_MOST_REMEMBERED = 32


class Share(NamedTuple):
    """What a search takes from one segment."""

    part: Part
    entries: int
    left_out: int
    chosen: NDArray[np.bool_] | None
    """The entries that pass the folder and the metadata, unless all do."""


class _Totals(NamedTuple):
    parts: list[Part]
    pictures: int
    size: int
    left_out: int


type Source = tuple[Snapshot, Segment]


class Sieve(Hashable, Protocol):
    """Narrows a search to some rows."""

    def rows(self, collection: Collection, part: Part) -> Rows:
        """Those of a part's rows that pass."""


class Collection(Searchable):
    """The pictures whose scan columns are open in this process."""

    def __init__(
        self, snapshot: Snapshot, where: Filter, descriptors: Sequence[Descriptor]
    ) -> None:
        super().__init__(snapshot, where, descriptors)
        self._within = where.within
        self._sifted: dict[Sieve, list[Part]] = {}
        self._positions: dict[bytes, int | None] = {}

    @property
    def parts(self) -> list[Part]:
        """One for each segment."""
        return self._totals.parts

    @cached_property
    def sources(self) -> list[Source]:
        """For each part, the segment that it stands for, and the snapshot that reads it."""
        return [(self.snapshot, segment) for segment in self.snapshot.segments]

    @property
    def size(self) -> int:
        return self._totals.size

    @property
    def left_out(self) -> int:
        return self._totals.left_out

    @property
    def has_no_copies(self) -> bool:
        """Whether each picture in the search has one entry in it."""
        return self._totals.size == self._totals.pictures

    @cached_property
    def _totals(self) -> _Totals:
        """Those of a search without a filter serve the next one too."""
        memo = self.snapshot.memo if self._where is EVERYTHING else {}
        if (totals := memo.get(self._needed)) is None:
            parts = [share.part for share in self.shares]
            totals = memo[self._needed] = _Totals(
                parts,
                sum(len(part.rows) for part in parts),
                sum(share.entries for share in self.shares),
                sum(share.left_out for share in self.shares),
            )
        return cast("_Totals", totals)

    def having(self, descriptors: Sequence[Descriptor]) -> Collection:
        return Collection(self.snapshot, self._where, descriptors)

    def each[T](self, question: Callable[[Any], T]) -> list[T]:
        return [question(self)]

    def ranked(self, scan: Scan, count: int | None, probes: Sequence[Probe]) -> Ranking:
        self.require_descriptors()
        return scan(self, count)

    def put_off[T](self, work: Callable[[Collection], T]) -> Later[T] | None:
        """See `Snapshot`."""
        where, descriptors = self._where, self._descriptors
        return self.snapshot.put_off(lambda later: work(Collection(later, where, descriptors)))

    def copies_at(self, positions: Positions) -> NDArray[np.int32]:
        """How many entries in the search each of one or more pictures has."""
        if self.has_no_copies:
            return np.ones(len(positions), np.int32)
        return self.gather(positions, lambda part, rows: part.copies[rows])

    def sifted(self, sieve: Sieve) -> list[Part]:
        """The parts, with only the rows that pass."""
        if sieve not in self._sifted:
            self._sifted[sieve] = [
                each._replace(rows=sieve.rows(self, each)) for each in self.parts
            ]
        return self._sifted[sieve]

    def segment(self, part: Part) -> Segment:
        """The segment that a part stands for."""
        return self.sources[part.number][1]

    def column(
        self, part: Part, descriptor: Descriptor, name: str, derive: Callable[[Records], Array]
    ) -> Array:
        """A scan column that is derived from a descriptor's stored values, and kept on disk."""
        snapshot, segment = self.sources[part.number]
        return snapshot.derived(
            segment,
            descriptor.versioned,
            f"{name} {__version__}",
            lambda values: derive(values(descriptor.dtype)),
        )

    def vectors(self, part: Part, term: Term) -> Vectors:
        """The scan column that a term measures."""
        memo = self.sources[part.number][1].memo
        if (vectors := memo.get(term.form)) is None:
            derive = partial(term.metric.vectors, term.descriptor)
            vectors = memo[term.form] = self.column(
                part, term.descriptor, term.metric.vector_form, derive
            )
        return cast("Vectors", vectors)

    def tiles(self, part: Part, term: Term, embedding: Embedding) -> Tiles | None:
        """The summaries that bound a term's distances, unless some picture has none."""
        snapshot, segment = self.sources[part.number]
        key = term.form, "tiles"
        tiles: Tiles | None = segment.memo.get(key)
        if tiles is None:
            vectors = self.vectors(part, term)
            record = snapshot.derived(
                segment,
                term.descriptor.versioned,
                f"{term.metric.vector_form} tiles with totals {__version__}",
                lambda _: build_tiles(vectors, embedding),
                tiles_dtype(vectors, embedding),
            )
            tiles = segment.memo[key] = Tiles.unpack(record)
        return tiles

    def gather(self, positions: Positions, read: Callable[[Part, Rows], Array]) -> Array:
        """What `read` gives for one or more positions."""
        return gather(self.parts, positions, read)

    def vectors_at(self, positions: Positions, term: Term) -> Vectors:
        return self.gather(positions, lambda part, rows: self.vectors(part, term)[rows])

    def measure(self, positions: Positions, probe: Probe) -> Distances:
        return self.gather(
            positions, lambda part, rows: probe.measure(self.vectors(part, probe.term), rows)
        )

    def present(self, positions: Positions, descriptor: Descriptor) -> NDArray[np.bool_]:
        sources, key = self.sources, descriptor.versioned
        return self.gather(
            positions, lambda part, rows: Snapshot.present(*sources[part.number], key)[rows]
        )

    def picture_field(self, positions: Positions, field: str) -> Array:
        """One field of the store's picture records."""
        sources, records = self.sources, Snapshot.picture_records
        return self.gather(
            positions, lambda part, rows: records(*sources[part.number])[field][rows]
        )

    def hashes(self, positions: Positions) -> Array:
        return self.picture_field(positions, "hash")

    def positions_by_content(self, hashes: Sequence[bytes]) -> dict[bytes, int]:
        """Where those of some pictures are that are in the search."""
        found, segments = {}, self.snapshot.segments
        for content, picture in self.snapshot.picture_ids(hashes).items():
            number = bisect.bisect(segments, picture, key=lambda segment: segment.ids.start) - 1
            ids, part = self.snapshot.picture_records(segments[number])["id"], self.parts[number]
            row = bisect.bisect_left(ids, picture)  # NumPy would copy the strided column.
            if part.copies[row]:
                found[content] = part.base + row
        return found

    def positions_of(self, examples: Iterable[Example]) -> list[int]:
        hashes = whole_hashes(examples)
        if unknown := [content for content in hashes if content not in self._positions]:
            self._positions |= dict.fromkeys(unknown) | self.positions_by_content(unknown)
        return [at for content in hashes if (at := self._positions[content]) is not None]

    def entries(self, positions: Positions) -> list[list[Entry]]:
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
        own, rows = self.shares[part.number].chosen, self.snapshot.entry_rows(self.segment(part))
        if self.shares[part.number].entries == (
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
    def shares(self) -> list[Share]:
        """One for each segment."""
        if self._is_void:
            return []
        within = self._within
        key = (self._where, within and (within, self.snapshot.folders_within(within)), self._needed)
        return [
            segment.memo.get((number, key)) or self._share(number, segment, key)
            for number, segment in enumerate(self.snapshot.segments)
        ]

    def _share(self, number: int, segment: Segment, key: object) -> Share:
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
        segment.memo[number, key] = share = Share(part, complete, admitted - complete, chosen)
        return share

    def _chosen_ids(self, position: int) -> set[int]:
        number, row = divmod(position, 1 << SEGMENT_BITS)
        segment, chosen = self.snapshot.segments[number], self.shares[number].chosen
        bounds = np.array([row, row + 1], np.int32)
        span = slice(*self.snapshot.entry_rows(segment).searchsorted(bounds).tolist())
        assert chosen is not None
        return set(self.snapshot.entry_records(segment)["id"][span][chosen[span]].tolist())


def as_bytes(hashes: Array) -> list[bytes]:
    """What `Searchable.hashes` gives, as entries have it."""
    contents: list[bytes] = np.ascontiguousarray(hashes, ">u8").view("V16").ravel().tolist()
    return contents
