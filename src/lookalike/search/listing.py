"""From a ranking of pictures to hits, each with its similarity and what that is made of."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Distances
from lookalike.nearest.top import Ranking
from lookalike.search.collection import Collection
from lookalike.search.hits import Hit, Row, awaited_hits, hits_from
from lookalike.search.queries.example import Example
from lookalike.search.searchable import Searchable
from lookalike.search.terms import Probe
from lookalike.store.entry import Entry


class Listing(NamedTuple):
    """A ranking, with all that its hits tell."""

    ranking: Ranking
    sides: Callable[[], Iterable[tuple[str, Probe]]]
    """What a similarity is divided among."""
    typical: float
    is_weak: NDArray[np.bool_] | None = None

    def hits(
        self, collection: Searchable, examples: Sequence[Example], count: int | None
    ) -> tuple[list[Hit], int]:
        """A hit for each entry of the ranked pictures; and how many were the examples."""
        if not len(self.ranking.positions):
            return [], 0
        if isinstance(collection, Collection) and (
            awaited := self._awaited(collection, examples, count)
        ):
            return awaited
        rows = self._rows(collection)
        others = [row for row in rows if not any(each.is_entry(row[4]) for each in examples)]
        return hits_from(others[:count]), len(rows) - len(others)

    def _awaited(
        self, collection: Collection, examples: Sequence[Example], count: int | None
    ) -> tuple[list[Hit], int] | None:
        """The same without reading the entries, if it is known beforehand which are left out."""
        own = _own_entries(collection, examples)
        rows = own is not None and collection.put_off(partial(self._rows_but, own))
        if own is None or not rows:
            return None
        positions, distances = self.ranking
        dropped = 0
        if own or not collection.has_no_copies:
            copies = collection.copies_at(positions)
            for position in own.values():
                copies -= (is_own := positions == position)
                dropped += int(np.count_nonzero(is_own))
            distances = distances.repeat(copies)
        return awaited_hits(distances[:count].tolist(), rows), dropped

    def _rows_but(self, own: dict[int, int], collection: Searchable) -> list[Row]:
        return [row for row in self._rows(collection) if row[4].id not in own]

    def _rows(self, collection: Searchable) -> list[Row]:
        positions, distances = self.ranking
        similarities = _similarity(distances / self.typical)
        return [
            (entry.path, distance, similarity, {**parts}, entry, is_weak)
            for entries, distance, similarity, parts, is_weak in zip(
                collection.entries(positions),
                distances.tolist(),
                similarities.tolist(),
                self._parts(collection, similarities),
                [False] * len(similarities) if self.is_weak is None else self.is_weak.tolist(),
                strict=True,
            )
            for entry in entries
        ]

    def _parts(self, collection: Searchable, similarities: Distances) -> list[dict[str, float]]:
        positions, sides = self.ranking.positions, dict(self.sides())
        if len(sides) == 1:
            return [{name: each} for name in sides for each in similarities.tolist()]
        parts = np.empty((len(sides), len(similarities)))
        for row, side in enumerate(sides.values()):
            own = collection.measure(positions, side)
            parts[row] = side.term.weight * _similarity(own / side.term.typical)
            if side.term.descriptor.is_slow:
                parts[row] *= collection.present(positions, side.term.descriptor)
        parts *= similarities / parts.sum(axis=0)
        return [dict(zip(sides, shares, strict=True)) for shares in parts.T.tolist()]


def _own_entries(collection: Collection, examples: Sequence[Example]) -> dict[int, int] | None:
    """By id, the position of each entry that is an example. None if one could be anywhere."""
    own: dict[int, int] = {}
    for example in examples:
        if example.file is None and example.entry_id is None:
            continue
        positions = collection.positions_of([example])
        entries: list[Entry] = collection.entries(np.array(positions))[0] if positions else []
        itself = [entry for entry in entries if example.is_entry(entry)]
        if example.file and all(entry.path != example.file for entry in itself):
            return None  # Its path may be indexed with other content.
        own |= {entry.id: positions[0] for entry in itself}
    return own


def _similarity(relative_distances: Distances) -> Distances:
    similarities: Distances = np.exp2(-4 * np.minimum(np.maximum(relative_distances, 0), 10) ** 2)
    return similarities
