"""The second paper's idea, made exact: reject rows by summaries that are true lower bounds."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol

import numpy as np

from lookalike.common.arrays import Distances, Rows, frozen
from lookalike.nearest.parts import Part
from lookalike.nearest.sweep import Aim, floors, nearby, take_aim, within
from lookalike.nearest.tiles import Floats, Tiles

LEAST_ROWS = 4096
"""Fewer pictures than this are quicker to measure than to summarise."""

_LEAST_ROWS_A_HIT = 12
_MARGIN = 0.5  # In codes: far more than the error of float32 in the summaries.
_FLOOR_MARGIN = 1e-5  # Likewise, for a floor that is summed in float32.
_NONE_SPENT = np.empty(0)
_FLOOR_STAGES = 12
_SCOUTED_STAGES = 4
_SCOUTED_ONE_TILE_IN = 8


class Pruner(Protocol):
    """Narrows the rows that a search has to measure."""

    reads_every_row: bool

    def promising(self) -> Iterable[tuple[Part, Rows]]:
        """A few pictures that are probably among the nearest. They set the first limit."""

    def survivors(self, part: Part, limit: float) -> Rows:
        """Every row whose distance may be within the limit."""


def worth_pruning(parts: Iterable[Part], count: int) -> list[Part]:
    """The parts that are large, and of which a search for `count` rows wants few."""
    least = max(LEAST_ROWS, _LEAST_ROWS_A_HIT * count)
    return [part for part in parts if len(part.rows) >= least]


type Floors = Callable[[Part], Distances]
"""For each of a part's rows in the search, a new array of distances that it does not fall below."""


class Tiled(NamedTuple):
    """A query among some parts' tiles. One step of its point is a distance of `unit`."""

    tiles: Mapping[int, Tiles | None]
    """By the parts' numbers. None where a picture has no point."""
    point: Floats
    norm: int
    unit: float

    def floors(self, part: Part) -> Distances:
        """See `Floors`."""
        if (tiles := self.tiles[part.number]) is None:
            return np.zeros(len(part.rows))
        aim, by_row = Aim(*take_aim(self.point, tiles, self.norm)), np.empty(len(part.copies) + 1)
        stages = min(_FLOOR_STAGES, len(aim.slacks))
        floors(aim, tiles, self.norm, stages, _MARGIN, self.unit / tiles.scale, by_row)
        return by_row[:-1] if len(part.rows) == len(part.copies) else by_row[part.rows]

    def within(self, part: Part, tiles: Tiles, aim: Aim, limit: float, spent: Distances) -> Rows:
        """The rows whose distance may be within a limit."""
        codes = tiles.scale / self.unit
        return frozen(
            within(aim, tiles, part.copies, self.norm, limit * codes + _MARGIN, spent, codes)
        )


class FloorPruner:
    """Measures every row of some parts by a sum of floors, one for each term of the distance.

    The `last` term has tiles instead. Of those, only so much is read as the others leave room for.
    """

    reads_every_row = True

    def __init__(
        self, parts: Sequence[Part], terms: Sequence[Floors], last: Tiled | None, count: int
    ) -> None:
        self._terms, self._last, self._count = terms, last, count
        self._numbers, self._first = {part.number for part in parts}, parts[0]
        self._first_floors = self._floors(self._first)

    def promising(self) -> Iterator[tuple[Part, Rows]]:
        wanted = _LEAST_ROWS_A_HIT * self._count
        floors = self._first_floors + (self._last.floors(self._first) if self._last else 0)
        best = floors.argpartition(wanted - 1)[:wanted]
        yield self._first, frozen(self._first.rows[best])

    def survivors(self, part: Part, limit: float) -> Rows:
        if part.number not in self._numbers:
            return part.rows
        floors = self._first_floors if part is self._first else self._floors(part)
        if not ((last := self._last) and (tiles := last.tiles[part.number])):
            return frozen(part.rows[(floors <= limit + _FLOOR_MARGIN).nonzero()[0]])
        spent = floors
        if len(floors) < len(part.copies):
            spent = np.full(len(part.copies), np.inf)
            spent[part.rows] = floors
        aim = Aim(*take_aim(last.point, tiles, last.norm))
        # Tiles count no floor below zero, so the limit makes up for the lowest.
        return last.within(part, tiles, aim, limit + _FLOOR_MARGIN - min(0, floors.min()), spent)

    def _floors(self, part: Part) -> Distances:
        total = self._terms[0](part)
        for term in self._terms[1:]:
            total += term(part)
        return total


class TilePruner:
    """Reads as little of some parts' tiles as it can."""

    reads_every_row = False

    def __init__(self, parts: Iterable[Part], query: Tiled, count: int) -> None:
        self._query, self._count = query, count
        self._targets = {
            part.number: (part, tiles, Aim(*take_aim(query.point, tiles, query.norm)))
            for part in parts
            if (tiles := query.tiles[part.number])
        }

    def promising(self) -> Iterator[tuple[Part, Rows]]:
        """Scouts every part, since a picture's kin often lie in one of them."""
        wanted = 100 + 2 * self._count
        size = sum(len(part.rows) for part, _, _ in self._targets.values())
        for part, tiles, aim in self._targets.values():
            # Twice the part's share, and more where a filter will take some away.
            own = wanted * len(part.copies) // max(size // 2, len(part.rows))
            quotas = _quotas(len(aim.bounds), own, min(_SCOUTED_STAGES, len(aim.slacks)))
            yield part, frozen(nearby(aim, tiles, part.copies, self._query.norm, quotas, own))

    def survivors(self, part: Part, limit: float) -> Rows:
        if part.number not in self._targets:
            return part.rows
        return self._query.within(*self._targets[part.number], limit, _NONE_SPENT)


@lru_cache
def _quotas(tiles: int, wanted_rows: int, stages: int) -> Rows:
    """How many tiles each stage of scouting reads."""
    last = max(4, wanted_rows // 3)
    first = max(last, tiles // _SCOUTED_ONE_TILE_IN)
    return np.geomspace(first, last, stages).astype(np.intp)
