"""The second paper's idea, made exact: reject pictures by summaries that are true lower bounds."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np

from lookalike.common.arrays import frozen
from lookalike.descriptors.base import Distances, Embedding, Rows
from lookalike.nearest.sweep import Aim, nearby, take_aim, within
from lookalike.nearest.tiles import Floats, Tiles
from lookalike.search.collection import Collection, Part, Positions
from lookalike.search.terms import Probe, Term

LEAST_ROWS = 4096
"""Fewer pictures than this are quicker to measure than to summarise."""

_LEAST_ROWS_A_HIT = 12
_MARGIN = 0.5  # In codes: far more than the error of float32 in the summaries.
_FLOOR_MARGIN = 1e-5  # Likewise, for a floor that is summed in float32.
_SCOUTED_STAGES = 4
_SCOUTED_ONE_TILE_IN = 8


class Pruner(Protocol):
    """Narrows the rows that one probe has to measure."""

    reads_every_row: bool

    def promising(self) -> Positions:
        """A few pictures that are probably among the nearest. They set the first limit."""

    def survivors(self, part: Part, limit: float) -> Rows:
        """Every row whose distance may be within the limit."""


def pruner_for(collection: Collection, probes: Sequence[Probe], count: int | None) -> Pruner | None:
    """None for a search that has no lower bound, or that wants too many of the pictures."""
    if count is None or len(probes) != 1:
        return None
    least = max(LEAST_ROWS, _LEAST_ROWS_A_HIT * count)
    parts = [part for part in collection.parts if len(part.rows) >= least]
    (probe,) = probes
    if not parts:
        return None
    if floor := probe.term.metric.floor(probe.query):
        metric, query = floor
        return _FloorPruner(
            collection,
            parts,
            Probe(Term(probe.term.descriptor, metric), query, probe.factor),
            count,
        )
    if embedding := probe.term.metric.embedding(probe.term.descriptor):
        point = embedding.points(probe.query[None])[0].astype(np.float32)
        if embedding.unit and not np.isnan(point).any():
            return _TilePruner(collection, parts, probe, embedding, point, count)
    return None


class _FloorPruner:
    """For a metric with a floor: measures every picture by that first."""

    reads_every_row = True

    def __init__(
        self, collection: Collection, parts: Sequence[Part], floor: Probe, count: int
    ) -> None:
        self._floor, self._count, self._first = floor, count, parts[0]
        self._vectors = {part.base: collection.vectors(part, floor.term) for part in parts}
        self._first_floors = self._floors(self._first)

    def promising(self) -> Positions:
        wanted = _LEAST_ROWS_A_HIT * self._count
        return (
            self._first.base
            + self._first.rows[self._first_floors.argpartition(wanted - 1)[:wanted]]
        )

    def survivors(self, part: Part, limit: float) -> Rows:
        if part.base not in self._vectors:
            return part.rows
        floors = self._first_floors if part is self._first else self._floors(part)
        return frozen(part.rows.compress(floors <= limit / self._floor.factor + _FLOOR_MARGIN))

    def _floors(self, part: Part) -> Distances:
        return self._floor.measure(self._vectors[part.base], part.rows)


class _TilePruner:
    """For a metric with an embedding: reads as little of each part's tiles as it can."""

    reads_every_row = False

    def __init__(
        self,
        collection: Collection,
        parts: Sequence[Part],
        probe: Probe,
        embedding: Embedding,
        point: Floats,
        count: int,
    ) -> None:
        self._norm, self._unit = embedding.norm, probe.factor * embedding.unit
        self._count = count
        self._targets: dict[int, tuple[Part, Tiles, Aim]] = {
            part.base: (part, tiles, Aim(*take_aim(point, tiles, embedding.norm)))
            for part in parts
            if (tiles := collection.tiles(part, probe.term, embedding))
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
