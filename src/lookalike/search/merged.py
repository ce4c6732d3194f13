"""Shards as one collection: each group of them is scanned where it is open, and merged here.

A position stands for a content hash, so the same bytes in two shards are one picture. Only the
pictures that a search has met have a position, and nothing here grows with the shards.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Array, Distances, Vectors, frozen
from lookalike.descriptors import Descriptor
from lookalike.nearest.parts import Positions
from lookalike.nearest.top import NOTHING, Ranking, joined
from lookalike.search.collection import as_bytes
from lookalike.search.filters import Filter
from lookalike.search.joined import Joined, by_path
from lookalike.search.queries.example import Example
from lookalike.search.searchable import Scan, Searchable, whole_hashes
from lookalike.search.terms import Probe, Term
from lookalike.store.catalogue import Versioned
from lookalike.store.entry import Entry
from lookalike.store.union import LocalUnion, Numbers, Union


class _Met:
    """What one search knows of the pictures that it has met."""

    def __init__(self) -> None:
        self.positions: dict[bytes, int] = {}
        self.vectors: dict[str, tuple[Positions, Vectors]] = {}
        """As the latest scan brought them."""
        self.counts: dict[frozenset[Versioned], tuple[int, int]] = {}
        """The size and what is left out, by the descriptors that are needed."""

    def meet(self, hashes: Iterable[bytes]) -> Positions:
        known = self.positions
        return np.array([known.setdefault(each, len(known)) for each in hashes], np.intp)

    def hashes(self, positions: Positions) -> list[bytes]:
        hashes = list(self.positions)
        return [hashes[position] for position in positions.tolist()]

    def rows(self, positions: Positions, form: str) -> Positions | None:
        """Where some pictures are among the vectors at hand, if all of them are."""
        rows = np.full(len(self.positions), -1)
        if form in self.vectors:
            known, _ = self.vectors[form]
            rows[known] = np.arange(len(known))
        return None if (rows[positions] < 0).any() else rows[positions]


class _Found(NamedTuple):
    """A group's nearest pictures, with all else that the search is likely to ask next."""

    hashes: Array
    distances: Distances
    vectors: list[Vectors]
    is_all: bool
    counts: tuple[int, int]
    held: list[bytes]


class Merged(Searchable):
    """The pictures of all shards."""

    def __init__(
        self,
        union: Union,
        where: Filter,
        descriptors: Sequence[Descriptor],
        met: _Met | None = None,
    ) -> None:
        super().__init__(union, where, descriptors)
        self._union, self._met = union, met or _Met()
        self._expected: list[bytes] = []
        self._is_held: dict[bytes, bool] = {}

    @property
    def size(self) -> int:
        return self._counted()[0]

    @property
    def left_out(self) -> int:
        return self._counted()[1]

    def having(self, descriptors: Sequence[Descriptor]) -> Merged:
        return Merged(self._union, self._where, descriptors, self._met)

    def each[T](self, question: Callable[[Any], T]) -> list[T]:
        return list(self._ask(question).values())

    def expect(self, examples: Iterable[Example]) -> None:
        self._expected += whole_hashes(examples)

    def ranked(self, scan: Scan, count: int | None, probes: Sequence[Probe]) -> Ranking:
        """A group is asked for its likely share, and for more if all of that is among the best."""
        terms = {probe.term.form: probe.term for probe in probes}
        question = partial(_scanned, scan, list(terms.values()), self._expected)
        wanted = count and count + 4 + count // 32  # Twins take a place each.
        found = self._ask(partial(question, wanted, len(self._union.names)))
        self._met.counts[frozenset(self._needed)] = _summed(each.counts for each in found.values())
        self.require_descriptors()
        held = {content for each in found.values() for content in each.held}
        self._is_held |= {content: content in held for content in self._expected}
        while True:
            found = {group: each for group, each in found.items() if len(each.distances)}
            met = {group: self._met.meet(as_bytes(each.hashes)) for group, each in found.items()}
            ranking = self._distinct(Ranking(met[at], found[at].distances) for at in found)
            early = ranking.positions[: count and count - 1]
            short = [at for at in found if not found[at].is_all and met[at][-1] in early]
            if not short or not wanted:
                break
            wanted = max(wanted, *(2 * len(found.pop(at).distances) for at in short))
            found |= self._ask(partial(question, wanted, 1), list(chain(*short)))
        for at, form in enumerate(terms if found else ()):
            vectors = np.concatenate([each.vectors[at] for each in found.values()])
            self._met.vectors[form] = np.concatenate(list(met.values())), vectors
        return ranking.first(count)

    def vectors_at(self, positions: Positions, term: Term) -> Vectors:
        """A picture without a value gets zeros for one, as in a scan column."""
        if (rows := self._met.rows(positions, term.form)) is not None:
            at_hand: Vectors = self._met.vectors[term.form][1][rows]
            return at_hand
        descriptor, hashes = term.descriptor, self._met.hashes(positions)
        vectors = term.metric.vectors(descriptor, np.zeros(len(hashes), descriptor.dtype)).copy()
        places = {content: place for place, content in enumerate(hashes)}
        for held, own in self._with(descriptor).each(partial(_vectors, hashes, term)):
            if held:
                vectors[[places[content] for content in held]] = own
        self._met.vectors[term.form] = positions, vectors
        return vectors

    def measure(self, positions: Positions, probe: Probe) -> Distances:
        rows = frozen(np.arange(len(positions)))
        return probe.measure(frozen(self.vectors_at(positions, probe.term)), rows)

    def present(self, positions: Positions, descriptor: Descriptor) -> NDArray[np.bool_]:
        narrower = self._with(descriptor)
        if narrower.left_out == self.left_out:
            return np.ones(len(positions), np.bool_)
        return np.array(narrower._are_held(self._met.hashes(positions)), np.bool_)

    def hashes(self, positions: Positions) -> Array:
        return np.frombuffer(b"".join(self._met.hashes(positions)), ">u8").reshape(-1, 2)

    def positions_of(self, examples: Iterable[Example]) -> list[int]:
        hashes = whole_hashes(examples)
        held = zip(hashes, self._are_held(hashes), strict=True)
        return list(self._met.meet(content for content, is_held in held if is_held).tolist())

    def entries(self, positions: Positions) -> list[list[Entry]]:
        hashes = self._met.hashes(positions)
        found = self.each(partial(_entries, hashes)) if hashes else []
        return by_path(list(chain(*found)), hashes)

    def _ask[T](
        self, question: Callable[[Joined], T], numbers: Numbers = None
    ) -> dict[tuple[int, ...], T]:
        asked = partial(_in_group, question, self._where, self._descriptors)
        return self._union.groups(asked, numbers)

    def _with(self, descriptor: Descriptor) -> Merged:
        return self.having([*self._descriptors, descriptor])

    def _counted(self) -> tuple[int, int]:
        if (needed := frozenset(self._needed)) not in self._met.counts:
            self._met.counts[needed] = _summed(self.each(_counts))
        return self._met.counts[needed]

    def _are_held(self, hashes: Sequence[bytes]) -> list[bool]:
        if unknown := [content for content in hashes if content not in self._is_held]:
            held = set(chain(*self.each(partial(_held, unknown))))
            self._is_held |= {content: content in held for content in unknown}
        return [self._is_held[content] for content in hashes]

    def _distinct(self, rankings: Iterable[Ranking]) -> Ranking:
        """In order, with each picture once."""
        positions, distances = joined(*rankings)
        least = np.full(len(self._met.positions), np.inf)
        np.minimum.at(least, positions, distances)
        (distinct,) = np.bincount(positions, minlength=1).nonzero()
        return self.in_order(Ranking(distinct, least[distinct]), None)


def _summed(counts: Iterable[tuple[int, int]]) -> tuple[int, int]:
    size, left_out = map(sum, zip(*counts, strict=True))
    return size, left_out


def _in_group[T](
    question: Callable[[Joined], T],
    where: Filter,
    descriptors: Sequence[Descriptor],
    group: LocalUnion,
) -> T:
    return question(Joined(group, where, descriptors))


def _scanned(
    scan: Scan,
    terms: list[Term],
    expected: list[bytes],
    wanted: int | None,
    among_shards: int,
    collection: Joined,
) -> _Found:
    """A group's part of the pictures that are wanted from so many shards."""
    if wanted:
        share = wanted * collection.shard_count / among_shards
        wanted = min(wanted, math.ceil(share + 4 * math.sqrt(share) + 8))
    positions, distances = scan(collection, wanted) if collection.size else NOTHING
    is_any = len(positions) > 0
    return _Found(
        collection.hashes(positions) if is_any else np.empty(0),
        distances,
        [collection.vectors_at(positions, term) for term in terms if is_any],
        len(positions) != wanted,
        _counts(collection),
        _held(expected, collection),
    )


def _counts(collection: Joined) -> tuple[int, int]:
    return collection.size, collection.left_out


def _held(hashes: list[bytes], collection: Joined) -> list[bytes]:
    return list(collection.positions_by_content(hashes))


def _entries(hashes: list[bytes], collection: Joined) -> list[Entry]:
    return collection.entries_with(hashes)


def _vectors(hashes: list[bytes], term: Term, collection: Joined) -> tuple[list[bytes], Any]:
    found = collection.positions_by_content(hashes)
    positions = np.array(list(found.values()), np.intp)
    return list(found), collection.vectors_at(positions, term) if found else None
