"""The kind of collection that a snapshot calls for."""

from collections.abc import Sequence

from lookalike.descriptors import Descriptor
from lookalike.search.collection import Collection
from lookalike.search.filters import Filter
from lookalike.search.joined import Joined
from lookalike.search.merged import Merged
from lookalike.search.searchable import Searchable
from lookalike.store.snapshot import Snapshot
from lookalike.store.union import LocalUnion, Union


def collection_of(
    snapshot: Snapshot, where: Filter, descriptors: Sequence[Descriptor]
) -> Searchable:
    """The pictures to rank, in one index or in shards."""
    if isinstance(snapshot, Union):
        return Merged(snapshot, where, descriptors)
    return Collection(snapshot, where, descriptors)


def columns_of(snapshot: Snapshot, where: Filter) -> Collection:
    """For work on whole scan columns, which have to be open in this process."""
    if isinstance(snapshot, LocalUnion):
        return Joined(snapshot, where, [])
    return Collection(snapshot, where, [])
