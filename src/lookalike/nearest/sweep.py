"""The kernels that read tiles. Distances here are in codes, under the norm 1 or 2."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Rows
from lookalike.kernels import helper, kernel
from lookalike.kernels.lanes import (
    absolute,
    add,
    least,
    load,
    multiply,
    spread,
    store,
    subtract,
    widened,
)
from lookalike.kernels.prefetch import prefetch
from lookalike.nearest.tiles import STAGE, TILE, Floats, Tiles

Codes = NDArray[np.uint8]
Integers = NDArray[np.int32]
Sums = NDArray[np.uint16]

_AHEAD = 16  # The processor cannot guess which tiles come next.
_SATURATED = 0xFFFF
"""Sums stop here. That only lowers them, so they stay lower bounds."""


class Aim(NamedTuple):
    """A query, made ready for one segment's tiles."""

    codes: Codes
    order: Rows
    """The dimensions, in the order in which they are read."""
    slacks: Floats
    """For each stage, what rounding can have added to a distance by its end."""
    bounds: Sums
    """For each tile, the least sum that a picture in its bounding box can have."""


@kernel
def take_aim(point: Floats, tiles: Tiles, norm: int) -> tuple[Codes, Rows, Floats, Sums]:
    """The fields of the point's `Aim`."""
    query, errors = _encode(point, tiles)
    order = _telling_first(query, tiles)
    slacks, own_error = np.empty(len(query) // STAGE, np.float32), 0.0
    for read in range(1, len(query) + 1):
        own_error += errors[order[read - 1]] ** norm
        if read % STAGE == 0:
            their_error = min(tiles.rounding, read ** (1 / norm) / 2)
            slacks[read // STAGE - 1] = own_error ** (1 / norm) + their_error
    return query, order, slacks, _box_bounds(query, tiles.boxes, norm)


@kernel
def within(aim: Aim, tiles: Tiles, copies: Integers, norm: int, reach: float) -> Rows:
    """The rows in the search that may be within reach."""
    limits, quotas = np.empty(len(aim.slacks), np.uint16), np.empty(len(aim.slacks), np.intp)
    for stage in range(len(limits)):
        limits[stage] = min((reach + aim.slacks[stage]) ** norm, _SATURATED)
        quotas[stage] = len(aim.bounds)
    numbers, sums = _sweep(aim, tiles.codes, norm, limits, quotas)
    return _rows_up_to(limits[-1], numbers, sums, tiles.rows, copies)[0]


@kernel
def nearby(
    aim: Aim, tiles: Tiles, copies: Integers, norm: int, quotas: Rows, wanted: int
) -> tuple[Rows, Sums]:
    """Of about `wanted` rows that start well, those in the search, with their partial sums.

    Each stage reads only its quota of the tiles: those that have done best so far.
    """
    limits = np.full(len(quotas), _SATURATED, np.uint16)
    numbers, sums = _sweep(aim, tiles.codes, norm, limits, quotas)
    return _rows_up_to(_nth(sums.ravel(), wanted), numbers, sums, tiles.rows, copies)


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
def _box_bounds(query: Codes, boxes: Codes, norm: int) -> Sums:
    bounds = np.zeros(boxes.shape[2], np.uint16)
    for dimension in range(boxes.shape[1]):
        code, lowest, highest = query[dimension], boxes[0, dimension], boxes[1, dimension]
        for tile in range(len(bounds)):
            nearest = min(max(code, lowest[tile]), highest[tile])
            gap = np.uint8(max(code, nearest) - min(code, nearest))
            term = np.uint16(gap * (gap if norm == 2 else np.uint8(1)))
            bounds[tile] = min(bounds[tile], np.uint16(~term)) + term
    return bounds


@kernel
def _sweep(aim: Aim, codes: Codes, norm: int, limits: Sums, quotas: Rows) -> tuple[Integers, Sums]:
    """Add up tiles stage by stage, while any of their sums is in limits. Returns the last ones."""
    query, order, _, bounds = aim
    most = min(limits[-1], _nth(bounds, quotas[0]))
    numbers, count = np.empty(len(bounds), np.int32), 0
    for tile in range(len(bounds)):
        numbers[count] = tile
        count += bounds[tile] <= most
    sums, leasts = np.empty((len(bounds), TILE), np.uint16), np.empty(count, np.uint16)
    for place in range(count):
        store(sums, numbers[place] * TILE, spread(0, load(sums, 0, TILE)))

    plane = len(bounds) * TILE
    for stage in range(len(limits)):
        a, b, c, d, e, f, g, h = order[STAGE * stage : STAGE * (stage + 1)]
        starts = (
            a * plane,
            b * plane,
            c * plane,
            d * plane,
            e * plane,
            f * plane,
            g * plane,
            h * plane,
        )
        wanted = (query[a], query[b], query[c], query[d], query[e], query[f], query[g], query[h])
        for i in range(-_AHEAD, count):
            if i + _AHEAD < count:
                ahead = numbers[np.uint64(i + _AHEAD)] * TILE
                for step in range(STAGE):
                    prefetch(codes, starts[step] + ahead)
            if i >= 0:
                offset = numbers[i] * TILE
                totals = load(sums, offset, TILE)
                for step in range(STAGE):
                    theirs = widened(load(codes, starts[step] + offset, TILE))
                    gaps = subtract(theirs, spread(wanted[step], theirs))
                    totals = add(totals, multiply(gaps, gaps) if norm == 2 else absolute(gaps))
                store(sums, offset, totals)
                leasts[i] = least(totals)
        most = min(limits[stage], _nth(leasts[:count], quotas[min(stage + 1, len(quotas) - 1)]))
        survivors = 0
        for i in range(count):
            numbers[np.uint64(survivors)] = numbers[i]
            survivors += leasts[i] <= most
        count = survivors

    for place in range(count):
        store(sums, place * TILE, load(sums, numbers[place] * TILE, TILE))
    return numbers[:count], sums[:count]


@kernel
def _rows_up_to(
    most: np.uint16, numbers: Integers, sums: Sums, tile_rows: Integers, copies: Integers
) -> tuple[Rows, Sums]:
    rows, row_sums, found = np.empty(sums.size, np.intp), np.empty(sums.size, np.uint16), 0
    for place in range(len(numbers)):
        for lane in range(TILE):
            if sums[place, lane] <= most:
                row = tile_rows[numbers[place], lane]
                if row >= 0 and copies[row]:
                    rows[found], row_sums[found] = row, sums[place, lane]
                    found += 1
    return rows[:found], row_sums[:found]


@kernel
def _nth(sums: Sums, rank: int) -> np.uint16:
    """The sum at a rank from 1, found bit by bit. Counting vectorises, and sorting does not."""
    if rank >= len(sums):
        return np.uint16(_SATURATED)
    found = np.uint16(0)
    for bit in range(15, -1, -1):
        trial, below = np.uint16(found | 1 << bit), np.int32(0)
        for i in range(len(sums)):
            below = np.int32(below + (sums[i] < trial))
        found = trial if below < rank else found
    return found
