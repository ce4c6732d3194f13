"""List and count the entries that pass a filter, in one index or in shards."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from lookalike.search.collection import Collection
from lookalike.search.fields import Mask, commonest_first, count_values
from lookalike.search.filters import Filter
from lookalike.store.entry import Entry
from lookalike.store.facets import Scalar
from lookalike.store.numbering import joint_entry, own_entry, split_id
from lookalike.store.segments import Segment
from lookalike.store.snapshot import Snapshot
from lookalike.store.union import LocalUnion, Union


def page_of_entries(
    snapshot: Snapshot, where: Filter, after: int, offset: int, limit: int
) -> list[Entry]:
    """Those with the lowest ids above `after`, less the first `offset`."""
    (first, own_after), page = split_id(after), list[Entry]()
    for shard in range(first, len(snapshot.names) if isinstance(snapshot, Union) else 1):
        start = own_after if shard == first else 0
        question = partial(_page, where, start, offset, limit - len(page))
        entries, offset = snapshot.each(question, [shard])[shard]
        page += (joint_entry(shard, entry) for entry in entries)
        if len(page) == limit:
            break
    return page


def facets(
    snapshot: Snapshot, key: str, where: Filter, among: Sequence[Entry] | None
) -> dict[Scalar, int]:
    """How many entries have each value of a key, the commonest first."""
    if not isinstance(snapshot, Union):
        return commonest_first([_counts(key, where, among, snapshot)])
    groups = snapshot.groups(partial(_counts_of_group, key, where, among))
    return commonest_first(counts for group in groups.values() for counts in group)


def _page(
    where: Filter, after: int, offset: int, limit: int, snapshot: Snapshot
) -> tuple[list[Entry], int]:
    """One shard's part of a page, and what is left of the offset."""
    ids = Collection(snapshot, where, []).entry_ids(after, offset + limit)
    return snapshot.entries(ids[offset:]), max(0, offset - len(ids))


def _counts_of_group(
    key: str, where: Filter, among: Sequence[Entry] | None, group: LocalUnion
) -> list[dict[Scalar, int]]:
    owned = list(map(own_entry, among or ()))
    return [
        _counts(key, where, among and [entry for at, entry in owned if at == shard], member)
        for shard, member in group.members.items()
    ]


def _counts(
    key: str, where: Filter, among: Sequence[Entry] | None, snapshot: Snapshot
) -> dict[Scalar, int]:
    return count_values(snapshot, key, _chosen(Collection(snapshot, where, []), among))


def _chosen(
    collection: Collection, among: Sequence[Entry] | None
) -> Iterator[tuple[Segment, Mask]]:
    for part in collection.parts:
        segment = collection.segment(part)
        if among is None:
            yield segment, collection.chosen(part)
        elif ids := [entry.id for entry in among if entry.picture_id in segment.ids]:
            are_among = np.isin(collection.snapshot.entry_records(segment)["id"], ids)
            yield segment, collection.chosen(part) & are_among
