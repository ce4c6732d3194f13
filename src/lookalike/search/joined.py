"""The scan columns of several shards side by side, so that one scan and one limit serve all.

Content that several shards hold has a position in each: those are *twins*.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from lookalike.descriptors import Descriptor
from lookalike.nearest.parts import Part, Positions
from lookalike.search.collection import Collection, Share, Source, as_bytes
from lookalike.search.filters import Filter
from lookalike.store.entry import Entry
from lookalike.store.numbering import joint_entry
from lookalike.store.segments import SEGMENT_BITS
from lookalike.store.union import LocalUnion


class Joined(Collection):
    """The collections of the shards that are open in one process."""

    def __init__(self, union: LocalUnion, where: Filter, descriptors: Sequence[Descriptor]) -> None:
        super().__init__(union, where, descriptors)
        self._union, self.shard_count = union, len(union.members)

    def having(self, descriptors: Sequence[Descriptor]) -> Joined:
        return Joined(self._union, self._where, descriptors)

    def positions_by_content(self, hashes: Sequence[bytes]) -> dict[bytes, int]:
        """Of twins, the first."""
        return {
            content: base + position
            for _, base, member in reversed(self._members)
            for content, position in member.positions_by_content(hashes).items()
        }

    def entries(self, positions: Positions) -> list[list[Entry]]:
        """Those of its twins too."""
        hashes = as_bytes(self.hashes(positions)) if len(positions) else []
        return by_path(self.entries_with(hashes), hashes)

    def entries_with(self, hashes: Sequence[bytes]) -> list[Entry]:
        """The entries in the search that have any of these contents."""
        found: list[Entry] = []
        for shard, _, member in self._members:
            positions = np.array(list(member.positions_by_content(hashes).values()), np.intp)
            found += (joint_entry(shard, each) for own in member.entries(positions) for each in own)
        return found

    @cached_property
    def _members(self) -> list[tuple[int, int, Collection]]:
        """Each shard's number, its first position and its collection."""
        members, base = [], 0
        for shard, snapshot in self._union.members.items():
            if snapshot.has_pictures():
                members.append((shard, base, Collection(snapshot, self._where, self._descriptors)))
                base += len(snapshot.segments) << SEGMENT_BITS
        return members

    @cached_property
    def shares(self) -> list[Share]:
        """Each shard's, numbered through."""
        shares = (share for _, _, member in self._members for share in member.shares)
        return [
            Share(Part(number, number << SEGMENT_BITS, part.rows, part.copies), size, left_out, own)
            for number, (part, size, left_out, own) in enumerate(shares)
        ]

    @cached_property
    def sources(self) -> list[Source]:
        return [source for _, _, member in self._members for source in member.sources]


def by_path(entries: Sequence[Entry], hashes: Sequence[bytes]) -> list[list[Entry]]:
    """For each content, its entries by path. A path that several shards have comes once."""
    found: dict[bytes, dict[str, Entry]] = {content: {} for content in hashes}
    for entry in sorted(entries, key=lambda entry: (entry.path, entry.id)):
        found[entry.content_hash].setdefault(entry.path, entry)
    return [list(found[content].values()) for content in hashes]
