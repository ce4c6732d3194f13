"""The second paper's idea, made exact: reject rows by summaries that are true lower bounds."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np

from lookalike.common.arrays import Distances, Rows, frozen
from lookalike.nearest.parts import Part, Positions
from lookalike.nearest.sweep import Aim, nearby, take_aim, within
from lookalike.nearest.tiles import Floats, Tiles

LEAST_ROWS = 4096
"""Fewer pictures than this are quicker to measure than to summarise."""

_LEAST_ROWS_A_HIT = 12
_MARGIN = 0.5  # In codes: far more than the error of float32 in the summaries.
_FLOOR_MARGIN = 1e-5  # Likewise, for a floor that is summed in float32.
_SCOUTED_STAGES = 4
_SCOUTED_ONE_TILE_IN = 8


class Pruner(Protocol):
    """Narrows the rows that a search has to measure."""

    reads_every_row: bool

    def promising(self) -> Positions:
        """A few pictures that are probably among the nearest. They set the first limit."""

    def survivors(self, part: Part, limit: float) -> Rows:
        """Every row whose distance may be within the limit."""


def worth_pruning(parts: Iterable[Part], count: int) -> list[Part]:
    """The parts that are large, and of which a search for `count` rows wants few."""
    least = max(LEAST_ROWS, _LEAST_ROWS_A_HIT * count)
    return [part for part in parts if len(part.rows) >= least]


class FloorPruner:
    """Measures every row of some parts by a cheaper distance that never exceeds the true one."""

    reads_every_row = True

    def __init__(
        self, parts: Sequence[Part], floors: Callable[[Part], Distances], unit: float, count: int
    ) -> None:
        self._floors, self._unit, self._count = floors, unit, count
        self._numbers, self._first = {part.number for part in parts}, parts[0]
        self._first_floors = floors(self._first)

    def promising(self) -> Positions:
        wanted = _LEAST_ROWS_A_HIT * self._count
        return (
            self._first.base
            + self._first.rows[self._first_floors.argpartition(wanted - 1)[:wanted]]
        )

    def survivors(self, part: Part, limit: float) -> Rows:
        if part.number not in self._numbers:
            return part.rows
        floors = self._first_floors if part is self._first else self._floors(part)
        return frozen(part.rows.compress(floors <= limit / self._unit + _FLOOR_MARGIN))


class TilePruner:
    """Reads as little of some parts' tiles as it can. Their points are in steps of `unit`."""

    reads_every_row = False

    def __init__(
        self, tiled: Iterable[tuple[Part, Tiles]], point: Floats, norm: int, unit: float, count: int
    ) -> None:
        self._norm, self._unit, self._count = norm, unit, count
        self._targets = {
            part.base: (part, tiles, Aim(*take_aim(point, tiles, norm))) for part, tiles in tiled
        }

    def promising(self) -> Positions:
        """Scouts every part, since a picture's kin often lie in one of them."""
        wanted = 100 + 2 * self._count
        size = sum(len(part.rows) for part, _, _ in self._targets.values())
        positions, distances = [np.empty(0, np.intp)], [np.empty(0, np.float32)]
        for part, tiles, aim in self._targets.values():
            # Twice the part's share, and more where a filter will take some away.
            own = wanted * len(part.copies) // max(size // 2, len(part.rows))
            quotas = _quotas(len(aim.bounds), own, min(_SCOUTED_STAGES, len(aim.slacks)))
            rows, sums = nearby(aim, tiles, part.copies, self._norm, quotas, own)
            positions.append(part.base + rows)
            distances.append(sums * np.float32(tiles.scale**-self._norm))
        found = np.concatenate(positions)
        if len(found) > wanted:
            found = found[np.concatenate(distances).argpartition(wanted)[:wanted]]
        return found

    def survivors(self, part: Part, limit: float) -> Rows:
        if part.base not in self._targets:
            return part.rows
        _, tiles, aim = self._targets[part.base]
        reach = limit / self._unit * tiles.scale + _MARGIN
        return frozen(within(aim, tiles, part.copies, self._norm, reach))


@lru_cache
def _quotas(tiles: int, wanted_rows: int, stages: int) -> Rows:
    """How many tiles each stage of scouting reads."""
    last = max(4, wanted_rows // 3)
    first = max(last, tiles // _SCOUTED_ONE_TILE_IN)
    return np.geomspace(first, last, stages).astype(np.intp)
