"""Several indexes that answer as one catalogue.

A question goes to each shard, wherever that is open, and the answers are merged here. Questions may
have to travel, so each is a function with its arguments, and holds no connection.
"""

import itertools
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from operator import methodcaller
from typing import Any, NoReturn, Self

from lookalike.descriptors.base import Models
from lookalike.errors import UsageError
from lookalike.store.catalogue import Content, Root, Versioned
from lookalike.store.entry import Entry
from lookalike.store.numbering import joint_entry, joint_id, split_id
from lookalike.store.snapshot import Snapshot, distinct_keys
from lookalike.store.traits import Traits, agreed
from lookalike.store.within import Within

ONE_INDEX_ONLY = "this works on one index, and not on shards: name one at a time"

type Numbers = Iterable[int] | None
"""Some of the shards, or all."""


class Union(Snapshot, ABC):
    """One state of each shard. Ids are joint ones, and names go by the shards' numbers."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names, self.memo = names, {}

    @cached_property
    def connection(self) -> NoReturn:  # type: ignore[override]
        """What is not merged here needs one index."""
        raise UsageError(ONE_INDEX_ONLY)

    @abstractmethod
    def groups[T](
        self, question: Callable[[LocalUnion], T], numbers: Numbers = None
    ) -> dict[tuple[int, ...], T]:
        """The answer of each group of shards that are open in one process, by their numbers."""

    @abstractmethod
    def traits(self) -> Mapping[int, Traits]:
        """Each shard's."""

    @cached_property
    def common(self) -> Traits:
        """What the shards agree in. Those that do not are refused here."""
        return agreed({self.names[number]: each for number, each in sorted(self.traits().items())})

    @cached_property
    def stored(self) -> dict[Versioned, str]:
        """The descriptors that all have. Each shard has its own names for their columns."""
        return dict.fromkeys(self.common.stored, "")

    @cached_property
    def models(self) -> Models:
        """See `Catalogue`."""
        return self.common.models

    def working_size(self) -> int:
        """See `Catalogue`."""
        return self.common.working_size

    def has_pictures(self) -> bool:
        """See `Catalogue`."""
        return self.common.has_pictures

    def setting(self, name: str, default: Any) -> Any:
        """As the first shard that has it remembers it."""
        values = self._all("setting", name, None)
        return next((value for value in values if value is not None), default)

    def roots(self) -> list[Root]:
        """The folders that were added to any shard. One may lie inside another."""
        by_path = {root.path: root for roots in self._all("roots") for root in roots}
        return [by_path[path] for path in sorted(by_path)]

    def folders_within(self, within: Within) -> tuple[int, ...]:
        """See `Catalogue`."""
        return tuple(self._ids("folders_within", within))

    def named_within(self, within: Within) -> list[int]:
        """See `Catalogue`."""
        return self._ids("named_within", within)

    def anchors_within(self, within: Within) -> list[Within]:
        """See `Catalogue`."""
        return list(dict.fromkeys(itertools.chain(*self._all("anchors_within", within))))

    def entry_id(self, folder: int, name: bytes) -> int | None:
        """Of the first shard that has it."""
        found = self.each(methodcaller("entry_id", folder, name))
        return next((joint_id(shard, own) for shard, own in found.items() if own), None)

    def entry_called(self, name: bytes, paths: Callable[[], list[bytes]]) -> Entry | None:
        """A name in any shard goes before a path."""
        found = self.each(methodcaller("entry_called", name, paths().copy))
        entries = (joint_entry(shard, entry) for shard, entry in found.items() if entry)
        return min(entries, key=lambda entry: entry.is_file, default=None)

    def entries(self, ids: Sequence[int]) -> list[Entry]:
        """See `Catalogue`."""
        found = {entry.id: entry for entry in self.of_entries(ids, _itself)}
        return [found[number] for number in ids if number in found]

    def of_entries[T](self, ids: Sequence[int], read: Callable[[Snapshot, Entry], T]) -> list[T]:
        """In no order, what `read` gives for each of some entries, where its shard is open."""
        wanted = defaultdict[int, list[int]](list)
        for shard, own in map(split_id, ids):
            if 0 <= shard < len(self.names):
                wanted[shard].append(own)
        groups = self.groups(partial(_of_entries, wanted, read), list(wanted)) if wanted else {}
        return list(itertools.chain(*groups.values()))

    def thumbnail(self, picture: int) -> bytes | None:
        """See `Catalogue`."""
        return self.of_owner(picture, Snapshot.thumbnail)

    def descriptions(self, picture: int) -> dict[Versioned, bytes]:
        """See `Catalogue`."""
        return self.of_owner(picture, Snapshot.descriptions)

    def content(self, content_hash: bytes) -> Content | None:
        """Of the shard that has the most values for these bytes."""
        found = (
            content._replace(picture=joint_id(shard, content.picture))
            for shard, content in self.each(methodcaller("content", content_hash)).items()
            if content
        )
        return max(found, key=lambda content: len(content.values), default=None)

    def count_entries(self, folders: Iterable[int] | None = None) -> int:
        """In all folders, since each shard numbers its own."""
        assert folders is None
        return sum(self._all("count_entries"))

    def count_within(self, within: Within) -> int:
        """See `Catalogue`."""
        return sum(self._all("count_within", within))

    def metadata_keys(self) -> list[str]:
        """See `Snapshot`."""
        return distinct_keys(itertools.chain(*self._all("metadata_keys")))

    def each[T](self, question: Callable[[Self], T], numbers: Numbers = None) -> dict[int, T]:
        """See `Catalogue`."""
        groups = self.groups(partial(_each, question), numbers).values()
        return dict(sorted(pair for answers in groups for pair in answers))

    def _all(self, method: str, *arguments: object) -> Iterable[Any]:
        return self.each(methodcaller(method, *arguments)).values()

    def _ids(self, method: str, within: Within) -> list[int]:
        found = self.each(methodcaller(method, within))
        return [joint_id(shard, own) for shard, ids in found.items() for own in ids]


class LocalUnion(Union):
    """Shards that are open in this process, by their numbers."""

    def __init__(self, names: Sequence[str], members: Mapping[int, Snapshot]) -> None:
        super().__init__(names)
        self.members = members

    def groups[T](
        self, question: Callable[[LocalUnion], T], numbers: Numbers = None
    ) -> dict[tuple[int, ...], T]:
        """They are one group."""
        group = self
        if numbers is not None:
            chosen = {number: self.members[number] for number in sorted(numbers)}
            group = LocalUnion(self.names, chosen)
        return {tuple(group.members): question(group)}

    def traits(self) -> Mapping[int, Traits]:
        """See `Union`."""
        return self.each(Traits.of)

    def all_entries(self, within: Within | None = None) -> Iterator[Entry]:
        """One shard's after another's."""
        for shard, member in self.members.items():
            yield from (joint_entry(shard, entry) for entry in member.all_entries(within))


def _each[T](question: Callable[[Any], T], group: LocalUnion) -> list[tuple[int, T]]:
    return [(shard, question(member)) for shard, member in group.members.items()]


def _of_entries[T](
    wanted: Mapping[int, list[int]], read: Callable[[Snapshot, Entry], T], group: LocalUnion
) -> list[T]:
    return [
        read(group, joint_entry(shard, entry))
        for shard, member in group.members.items()
        for entry in member.entries(wanted[shard])
    ]


def _itself(_: Snapshot, entry: Entry) -> Entry:
    return entry
