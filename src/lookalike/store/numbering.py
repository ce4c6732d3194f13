"""Ids that are unique across shards: a shard's number stands above the bits of its own ids."""

from dataclasses import replace

from lookalike.store.entry import Entry

_OWN_BITS = 40

MOST_SHARDS = 1 << 13
"""So many keep every id exact in a double, which is all that some readers of JSON have."""


def joint_id(shard: int, own: int) -> int:
    """What a shard's own id is among all shards. The first shard's stay as they are."""
    return (shard << _OWN_BITS) + own


def split_id(joint: int) -> tuple[int, int]:
    """The shard, and the id that it knows."""
    return divmod(joint, 1 << _OWN_BITS)


def joint_entry(shard: int, entry: Entry) -> Entry:
    """A shard's entry, with joint ids."""
    if not shard:
        return entry
    return replace(
        entry, id=joint_id(shard, entry.id), picture_id=joint_id(shard, entry.picture_id)
    )


def own_entry(entry: Entry) -> tuple[int, Entry]:
    """The inverse of `joint_entry`."""
    shard, own = split_id(entry.id)
    return shard, replace(entry, id=own, picture_id=split_id(entry.picture_id)[1])
