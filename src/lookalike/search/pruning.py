"""The second paper's idea, made exact: reject pictures by summaries that are true lower bounds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lookalike._jit import frozen, helper, kernel
from lookalike.descriptors.base import Embedding, Rows
from lookalike.search.collection import Collection, Part
from lookalike.search.terms import Probe
from lookalike.search.tiles import STRIDE, TILE, Floats, Tiles

Codes = NDArray[np.uint8]
Sums = NDArray[np.int32]

LEAST_ROWS = 4096
"""Fewer pictures than this are quicker to measure than to summarise."""

_LEAST_ROWS_A_HIT = 12
_MARGIN = 0.5  # In codes: far more than the error of float32 in the summaries.
_NO_LIMIT = 2**31 - 1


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
        query, _ = self._encode(tiles)
        bounds = _box_bounds(query, tiles.boxes, self.embedding.norm == 2)
        wanted = (16 + self.count // 8) * len(part.copies) // len(part.rows)
        chosen = np.where(bounds <= np.sort(bounds)[:wanted][-1], 0, _NO_LIMIT).astype(np.int32)
        rows, sums = self._sweep(part, tiles, query, chosen, _NO_LIMIT - 1)
        if len(rows) > 2 * self.count:
            rows = rows[sums.argpartition(2 * self.count)[: 2 * self.count]]
        return frozen(rows)

    def survivors(self, part: Part, tiles: Tiles, limit: float) -> Rows:
        """Every row whose distance may be within the limit."""
        query, rounding = self._encode(tiles)
        reach = limit / (self.probe.factor * self.embedding.unit) * tiles.scale
        reach += tiles.rounding + rounding + _MARGIN
        bounds = _box_bounds(query, tiles.boxes, self.embedding.norm == 2)
        most = int(min(reach**self.embedding.norm, _NO_LIMIT))
        return frozen(self._sweep(part, tiles, query, bounds, most)[0])

    def _encode(self, tiles: Tiles) -> tuple[Codes, float]:
        query = np.empty(len(tiles.axes), np.uint8)
        return query, _encode(self.point, tiles.axes, tiles.origin, self.embedding.norm == 2, query)

    def _sweep(
        self, part: Part, tiles: Tiles, query: Codes, bounds: Sums, most: int
    ) -> tuple[Rows, Sums]:
        rows, sums = np.empty(len(part.rows), np.intp), np.empty(len(part.rows), np.int32)
        is_l2 = self.embedding.norm == 2
        found = _sweep(query, tiles.codes, tiles.rows, part.copies, bounds, is_l2, most, rows, sums)
        return rows[:found], sums[:found]


def _is_large(part: Part, count: int) -> bool:
    return len(part.rows) >= max(LEAST_ROWS, _LEAST_ROWS_A_HIT * count)


@kernel
def _encode(point: Floats, axes: Floats, origin: Floats, is_l2: bool, query: Codes) -> float:
    """Fill the query's codes, and return how far rounding moved it.

    Clipping needs no allowance: it only brings the query nearer to every picture.
    """
    exact = np.empty(len(query), np.float32)
    for dimension in range(len(query)):
        exact[dimension] = -origin[dimension]
    for given in range(len(point)):
        for dimension in range(len(query)):
            exact[dimension] += axes[dimension, given] * point[given]
    error = 0.0
    for dimension in range(len(query)):
        clipped = min(max(exact[dimension], 0.0), 255.0)
        query[dimension] = clipped + 0.5
        moved = abs(clipped - query[dimension])
        error += moved * moved if is_l2 else moved
    return math.sqrt(error) if is_l2 else error


@kernel
def _box_bounds(query: Codes, boxes: Codes, is_l2: bool) -> Sums:
    """For each tile, the least sum that a picture in its bounding box can have."""
    bounds = np.zeros(boxes.shape[2], np.int32)
    for dimension in range(boxes.shape[1]):
        code, least, greatest = query[dimension], boxes[0, dimension], boxes[1, dimension]
        for tile in range(len(bounds)):
            gap = _gap(code, min(max(code, least[tile]), greatest[tile]))
            bounds[tile] += gap * (gap if is_l2 else np.uint8(1))
    return bounds


@kernel
def _sweep(
    query: Codes,
    codes: Codes,
    tile_rows: NDArray[np.int32],
    copies: NDArray[np.int32],
    bounds: Sums,
    is_l2: bool,
    most: int,
    rows: Rows,
    row_sums: Sums,
) -> int:
    """List the rows in the search whose sums are at most `most`, and return their number."""
    found, sums = 0, np.empty(TILE, np.int32)
    for tile in range(len(codes)):
        if bounds[tile] <= most and _sum_tile(query, codes[tile].reshape(-1), is_l2, most, sums):
            for lane in range(TILE):
                row = tile_rows[tile, lane]
                if sums[lane] <= most and row >= 0 and copies[row]:
                    rows[found], row_sums[found] = row, sums[lane]
                    found += 1
    return found


@helper
def _sum_tile(query: Codes, codes: Codes, is_l2: bool, most: int, sums: Sums) -> bool:
    """Add up dimension after dimension, and give up when all 64 sums have passed `most`."""
    for lane in range(TILE):
        sums[lane] = 0
    for step in range(len(query) // STRIDE):
        first = STRIDE * step
        a, b, c, d = query[first], query[first + 1], query[first + 2], query[first + 3]
        block = codes[TILE * first :]
        least = np.int32(_NO_LIMIT)
        for lane in range(TILE):
            p, q = _gap(a, block[lane]), _gap(b, block[TILE + lane])
            r, s = _gap(c, block[2 * TILE + lane]), _gap(d, block[3 * TILE + lane])
            sums[lane] += p * p + q * q + r * r + s * s if is_l2 else p + q + r + s
            least = min(least, sums[lane])
        if least > most:
            return False
    return True


@helper
def _gap(first: np.uint8, second: np.uint8) -> np.uint8:
    return np.uint8(max(first, second) - min(first, second))
