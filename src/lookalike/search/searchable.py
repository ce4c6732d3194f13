"""All that a method may ask of the pictures that it ranks, be they in one index or in shards."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Array, Distances, Vectors
from lookalike.descriptors import Descriptor
from lookalike.errors import MissingDescriptorError
from lookalike.nearest.parts import Positions
from lookalike.nearest.top import Ranking, in_order
from lookalike.search.filters import Filter
from lookalike.search.queries.example import Example
from lookalike.search.terms import Probe, Term
from lookalike.store.entry import Entry
from lookalike.store.snapshot import Snapshot

type Scan = Callable[[Any, int | None], Ranking]
"""Finds so many of the nearest pictures in a `Collection`, or all."""


class Searchable(ABC):
    """A snapshot, narrowed by a filter to the pictures that have the given descriptors.

    Entries with the same content share one picture, which is ranked once. A *position* stands for
    a picture for the length of a search.
    """

    def __init__(
        self, snapshot: Snapshot, where: Filter, descriptors: Sequence[Descriptor]
    ) -> None:
        self.snapshot, self._where, self._descriptors = snapshot, where, descriptors
        self._needed = tuple(descriptor.versioned for descriptor in descriptors)
        lacking = [each[0] for each in self._needed if each not in snapshot.stored]
        if lacking and snapshot.has_pictures():
            raise self._not_stored(lacking)
        self._is_void = bool(lacking)

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of entries in the search."""

    @property
    @abstractmethod
    def left_out(self) -> int:
        """The number of entries that pass the filter but lack a descriptor."""

    @abstractmethod
    def having(self, descriptors: Sequence[Descriptor]) -> Searchable:
        """The same search among the pictures with other descriptors. Positions carry over."""

    @abstractmethod
    def each[T](self, question: Callable[[Any], T]) -> list[T]:
        """What each `Collection` that holds some of the pictures answers."""

    @abstractmethod
    def ranked(self, scan: Scan, count: int | None, probes: Sequence[Probe]) -> Ranking:
        """What a scan by some probes finds among all the pictures."""

    @abstractmethod
    def vectors_at(self, positions: Positions, term: Term) -> Vectors:
        """One or more pictures in the form that a term measures."""

    @abstractmethod
    def measure(self, positions: Positions, probe: Probe) -> Distances:
        """A probe's own distances to one or more pictures."""

    @abstractmethod
    def present(self, positions: Positions, descriptor: Descriptor) -> NDArray[np.bool_]:
        """Which of some pictures have a descriptor that the index has a column for."""

    @abstractmethod
    def hashes(self, positions: Positions) -> Array:
        """The content hash of one or more pictures, as two numbers each."""

    @abstractmethod
    def positions_of(self, examples: Iterable[Example]) -> list[int]:
        """Where the examples' own pictures are. A region is a picture of its own, and has none."""

    @abstractmethod
    def entries(self, positions: Positions) -> list[list[Entry]]:
        """For each position, its entries that pass the filter, in the order of their paths."""

    def expect(self, examples: Iterable[Example]) -> None:
        """Say that `positions_of` will be asked after the scan, which may then find them too."""
        return

    def in_order(self, found: Ranking, count: int | None) -> Ranking:
        """The first `count` by distance. Content hashes break ties, so that no history shows."""
        return in_order(found, count, self.hashes)

    def require_descriptors(self) -> None:
        """Refuse a search that would leave every picture out, unless they are being filled."""
        if not self.size and self.left_out:
            is_slow = any(descriptor.is_slow for descriptor in self._descriptors)
            if not (is_slow and self.snapshot.roots()):
                raise self._not_stored([key for key, _ in self._needed])

    def _not_stored(self, keys: Sequence[str]) -> MissingDescriptorError:
        listed = ",".join(keys)
        others = ", ".join(dict.fromkeys(key for key, _ in self.snapshot.stored if key not in keys))
        option = "--meaning" if listed == "meaning" else f"--descriptors {listed}"
        ways = [f"add it with `lookalike index {option}`"] * bool(self.snapshot.roots())
        ways += [f"choose a method among {others}"] * bool(others)
        return MissingDescriptorError(
            f"this search needs {listed}, which these pictures do not have: {', or '.join(ways)}"
        )


def whole_hashes(examples: Iterable[Example]) -> list[bytes]:
    """The content of those examples that may be indexed pictures."""
    return [each.content_hash for each in examples if each.is_whole and each.content_hash]
