"""The second paper's idea, made exact: reject pictures by summaries that are true lower bounds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lookalike._jit import frozen
from lookalike.descriptors.base import Embedding, Rows
from lookalike.search.collection import Collection, Part
from lookalike.search.sweep import nearby, within
from lookalike.search.terms import Probe
from lookalike.search.tiles import Floats, Tiles

LEAST_ROWS = 4096
"""Fewer pictures than this are quicker to measure than to summarise."""

_LEAST_ROWS_A_HIT = 12
_MARGIN = 0.5  # In codes: far more than the error of float32 in the summaries.


@dataclass(frozen=True)
class Pruner:
    """Narrows the rows that one probe has to measure."""

    collection: Collection
    probe: Probe
    embedding: Embedding
    point: Floats
    count: int

    @classmethod
    def for_search(
        cls, collection: Collection, probes: Sequence[Probe], count: int | None
    ) -> "Pruner | None":
        """None for a search that has no lower bound, or that wants every picture."""
        if (
            count is None
            or len(probes) != 1
            or not any(_is_large(part, count) for part in collection.parts)
        ):
            return None
        (probe,) = probes
        embedding = probe.term.metric.embedding(probe.term.descriptor)
        if embedding is None or not embedding.unit:
            return None
        point = embedding.points(probe.query[None])[0].astype(np.float32)
        return None if np.isnan(point).any() else cls(collection, probe, embedding, point, count)

    def tiles(self, part: Part) -> Tiles | None:
        """A part's summaries, if they are worth using."""
        if not _is_large(part, self.count):
            return None
        return self.collection.tiles(part, self.probe.term, self.embedding)

    def promising(self, part: Part, tiles: Tiles) -> Rows:
        """A few rows that are probably among the nearest. They set the first limit."""
        wanted = (16 + self.count // 8) * len(part.copies) // len(part.rows)
        rows, sums = nearby(self.point, tiles, part.copies, self.embedding.norm, wanted)
        if len(rows) > 2 * self.count:
            rows = rows[sums.argpartition(2 * self.count)[: 2 * self.count]]
        return frozen(rows)

    def survivors(self, part: Part, tiles: Tiles, limit: float) -> Rows:
        """Every row whose distance may be within the limit."""
        reach = limit / (self.probe.factor * self.embedding.unit) * tiles.scale + _MARGIN
        return frozen(within(self.point, tiles, part.copies, self.embedding.norm, reach))


def _is_large(part: Part, count: int) -> bool:
    return len(part.rows) >= max(LEAST_ROWS, _LEAST_ROWS_A_HIT * count)
