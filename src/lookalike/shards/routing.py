"""Which shard takes a write."""

import os
from collections.abc import Mapping, Sequence

from lookalike.common.paths import is_within
from lookalike.errors import UsageError
from lookalike.indexing import forgetting
from lookalike.indexing.shares import Share
from lookalike.store.catalogue import NO_FOLDER, Catalogue


def shards_of_folder(shards: Mapping[int, Catalogue], folder: bytes) -> list[int]:
    """Those whose added folder holds it most closely."""
    roots = {at: root.path for at, shard in shards.items() if (root := shard.root_of(folder))}
    if not roots:
        raise _new(os.fsdecode(folder))
    closest = max(roots.values(), key=len)
    return [at for at, root in roots.items() if root == closest]


def shards_with_roots_in(shards: Mapping[int, Catalogue], folder: bytes) -> list[int]:
    """Those to which this folder, or one below it, was added."""
    return [
        at
        for at, shard in shards.items()
        if any(is_within(root.path, folder) for root in shard.roots())
    ]


def shard_of_name(shards: Mapping[int, Catalogue], name: bytes, *, is_division: bool) -> int:
    """The one that has a named picture, or else the one whose share it is in."""
    for at, shard in shards.items():
        if shard.entry_id(NO_FOLDER, name):
            return at
    if not is_division:
        raise _new(os.fsdecode(name))
    return next(at for at in shards if Share(at, len(shards)).holds(name))


def shards_of_target(shards: Mapping[int, Catalogue], target: forgetting.Target) -> list[int]:
    """Those that have something to forget. A name goes before a path."""
    if named := [at for at, shard in shards.items() if shard.entry_id(NO_FOLDER, target[0])]:
        return named
    found, refusals = [], []
    for at, shard in shards.items():
        try:
            forgetting.find(shard, [target])
            found.append(at)
        except UsageError as error:
            refusals.append(error)
    if not found:
        raise refusals[0]
    return found


def by_shard[T](routed: Sequence[tuple[T, Sequence[int]]]) -> dict[int, list[T]]:
    """From the shards of each thing to the things of each shard."""
    things: dict[int, list[T]] = {}
    for thing, shards in routed:
        for shard in shards:
            things.setdefault(shard, []).append(thing)
    return dict(sorted(things.items()))


def _new(name: str) -> UsageError:
    return UsageError(
        f"none of these indexes has {name}, and nothing says which should:"
        " add it to one of them, with that --index alone"
    )
