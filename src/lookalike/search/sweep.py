"""The kernels that read tiles. Distances here are in codes, under the norm 1 or 2."""

import numpy as np
from numpy.typing import NDArray

from lookalike._jit import helper, kernel
from lookalike._prefetch import prefetch
from lookalike.descriptors.base import Rows
from lookalike.search.tiles import STAGE, TILE, Floats, Tiles

Codes = NDArray[np.uint8]
Integers = NDArray[np.int32]
Sums = NDArray[np.uint16]

_AHEAD = 8  # The processor cannot guess which tiles come next.
_SATURATED = 0xFFFF
"""Sums stop here. That only lowers them, so they stay lower bounds."""


@kernel
def within(point: Floats, tiles: Tiles, copies: Integers, norm: int, reach: float) -> Rows:
    """The rows in the search that may be within reach of a point."""
    query, errors = _encode(point, tiles)
    order = _telling_first(query, tiles)
    # What rounding can have added to the distance grows with the dimensions that are read.
    limits, own_error = np.empty(len(query) // STAGE, np.uint16), 0.0
    for read in range(1, len(query) + 1):
        own_error += errors[order[read - 1]] ** norm
        if read % STAGE == 0:
            slack = own_error ** (1 / norm) + min(tiles.rounding, read ** (1 / norm) / 2)
            limits[read // STAGE - 1] = min((reach + slack) ** norm, _SATURATED)
    bounds = _box_bounds(query, tiles.boxes, norm)
    return _sweep(query, order, tiles, copies, norm, bounds, limits[-1], limits)[0]


@kernel
def nearby(
    point: Floats, tiles: Tiles, copies: Integers, norm: int, wanted: int
) -> tuple[Rows, Sums]:
    """The rows in the search of about `wanted` tiles close to a point, with their sums."""
    query, _ = _encode(point, tiles)
    bounds = _box_bounds(query, tiles.boxes, norm)
    most = bounds[np.argsort(bounds)[min(wanted, len(bounds)) - 1]]
    limits = np.full(len(query) // STAGE, _SATURATED, np.uint16)
    return _sweep(
        query, _telling_first(query, tiles), tiles, copies, norm, bounds, np.uint16(most), limits
    )


@helper
def _encode(point: Floats, tiles: Tiles) -> tuple[Codes, Floats]:
    """The point's codes, and how far rounding moved each.

    Clipping needs no allowance: it only brings the point nearer to every picture.
    """
    axes, size = tiles.axes, len(tiles.origin)
    query, exact = np.empty(size, np.uint8), np.zeros(size, np.float32)
    for given in range(len(point)):
        for dimension in range(size):
            exact[dimension] += axes[given, dimension] * point[given]
    for dimension in range(size):
        clipped = min(max(exact[dimension] - tiles.origin[dimension], 0.0), 255.0)
        query[dimension] = clipped + 0.5
        exact[dimension] = abs(clipped - query[dimension])
    return query, exact


@helper
def _telling_first(query: Codes, tiles: Tiles) -> Rows:
    """The dimensions, from that in which pictures differ most from the query."""
    means, deviations = tiles.habits[0], tiles.habits[1]
    closeness = np.empty(len(query), np.int32)
    for i in range(len(query)):
        closeness[i] = -16 * ((query[i] - means[i]) ** 2 + deviations[i] ** 2)
    return np.argsort(closeness)


@kernel
def _box_bounds(query: Codes, boxes: Codes, norm: int) -> Integers:
    """For each tile, the least sum that a picture in its bounding box can have."""
    bounds = np.zeros(boxes.shape[2], np.int32)
    for dimension in range(boxes.shape[1]):
        code, least, greatest = query[dimension], boxes[0, dimension], boxes[1, dimension]
        for tile in range(len(bounds)):
            term = _term(code, min(max(code, least[tile]), greatest[tile]), norm)
            bounds[tile] = min(np.int32(bounds[tile] + term), np.int32(_SATURATED))
    return bounds


@kernel
def _sweep(
    query: Codes,
    order: Rows,
    tiles: Tiles,
    copies: Integers,
    norm: int,
    bounds: Integers,
    most: np.uint16,
    limits: Sums,
) -> tuple[Rows, Sums]:
    """Add up the tiles bounded by `most`, stage by stage, while any of their sums is in limits."""
    codes, numbers, count = tiles.codes, np.empty(len(bounds), np.uint32), 0
    for tile in range(len(bounds)):
        numbers[count] = tile
        count += bounds[tile] <= most
    sums, alive = np.zeros((count, TILE), np.uint16), np.empty(count, np.uint32)
    leasts = np.empty(count, np.uint16)
    for place in range(count):
        alive[place] = place

    for stage in range(len(limits)):
        a, b, c, d, e, f, g, h = order[STAGE * stage : STAGE * (stage + 1)].view(np.uint64)
        planes = (a, b, c, d, e, f, g, h)
        wanted = (query[a], query[b], query[c], query[d], query[e], query[f], query[g], query[h])
        for i in range(count):
            ahead = numbers[alive[min(i + _AHEAD, count - 1)]]
            for step in range(STAGE):
                prefetch(codes, (np.intp(planes[step]) * len(bounds) + ahead) * TILE)
            slot = alive[i]
            number, least = numbers[slot], np.uint16(_SATURATED)
            for lane in range(TILE):
                total = sums[slot, lane]
                for step in range(STAGE):
                    term = _term(wanted[step], codes[planes[step], number, lane], norm)
                    total = np.uint16(min(total, np.uint16(~term)) + term)
                sums[slot, lane], least = total, min(least, total)
            leasts[i] = least
        survivors = 0
        for i in range(count):
            alive[survivors] = alive[i]
            survivors += leasts[i] <= limits[stage]
        count = survivors

    rows, row_sums, found = np.empty(count * TILE, np.intp), np.empty(count * TILE, np.uint16), 0
    for slot in alive[:count]:
        for lane in range(TILE):
            if sums[slot, lane] <= limits[-1]:
                row = tiles.rows[numbers[slot], lane]
                if row >= 0 and copies[row]:
                    rows[found], row_sums[found] = row, sums[slot, lane]
                    found += 1
    return rows[:found], row_sums[:found]


@helper
def _term(first: np.uint8, second: np.uint8, norm: int) -> np.uint16:
    gap = np.uint8(max(first, second) - min(first, second))
    return np.uint16(gap * (gap if norm == 2 else np.uint8(1)))
