"""The kernels that read tiles. Distances here are in codes, under the norm 1 or 2."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Distances, Rows
from lookalike.kernels import helper, kernel
from lookalike.kernels.lanes import (
    absolute,
    add,
    bit_count,
    bits_below,
    least,
    load,
    multiply,
    spread,
    store,
    subtract,
    trailing_zeros,
    widened,
)
from lookalike.kernels.prefetch import prefetch
from lookalike.nearest.tiles import STAGE, TILE, Floats, Tiles

Codes = NDArray[np.uint8]
Integers = NDArray[np.int32]
Sums = NDArray[np.uint16]
Eight = tuple[Any, ...]

_AHEAD = 8  # The processor cannot guess which tiles come next.
_FEW = 2  # So many rows are quicker to measure than their tile is to read on.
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
def within(
    aim: Aim, tiles: Tiles, copies: Integers, norm: int, reach: float, spent: Distances, gain: float
) -> Rows:
    """The rows in the search that may be within reach, and a few more.

    `spent`, unless it is empty, has by row what other terms take of the reach, over `gain`.
    Under the norm 1, the dimensions that are not read yet differ by at least what their sums do.
    """
    query, codes, stages = aim.codes, tiles.codes, len(aim.slacks)
    numbers = _up_to(aim.bounds, _limit(reach, aim.slacks[-1], norm))
    count, query_total, done = len(numbers), 0, 0
    for code in query:
        query_total += code
    sums, rests = np.empty(count * TILE, np.uint16), np.empty(count * TILE, np.uint16)
    finished, lanes = np.empty(count + 1, np.int32), np.empty(count + 1, np.int64)
    if len(spent):
        _start_ahead(numbers, tiles.rows, spent, gain, np.float32(reach), norm, sums)
    for stage in range(stages):
        starts, wanted = _stage(aim, stage)
        zero, kept = spread(0, load(tiles.totals, 0, TILE)), 0
        limit = spread(_limit(reach, aim.slacks[stage if norm == 2 else -1], norm), zero)
        few = _FEW if stage < stages - 1 else TILE
        for i in range(-_AHEAD, count):
            if i + _AHEAD < count:
                _fetch(codes, starts, numbers[np.uint64(i + _AHEAD)])
            if i < 0:
                continue
            tile, totals = (
                numbers[np.uint64(i)],
                load(sums, i * TILE, TILE) if stage or len(spent) else zero,
            )
            if norm == 2:
                bounds = totals = _added(totals, codes, starts, wanted, tile, 2)
            else:
                rest = (
                    load(rests, i * TILE, TILE) if stage else load(tiles.totals, tile * TILE, TILE)
                )
                rest = subtract(rest, spread(0 if stage else query_total, zero))
                for step in range(STAGE):
                    gaps = _gaps(codes, starts[step] + tile * TILE, wanted[step])
                    totals, rest = add(totals, absolute(gaps)), subtract(rest, gaps)
                store(rests, kept * TILE, rest)
                bounds = add(totals, absolute(rest))
            store(sums, kept * TILE, totals)
            # Without a branch, which the processor could not guess.
            left = lanes[np.uint64(done)] = ~bits_below(limit, bounds)
            numbers[np.uint64(kept)] = finished[np.uint64(done)] = tile
            kept += bit_count(left) > few
            done += (left != 0) & (bit_count(left) <= few)
        count = kept
    return _rows_in(finished[:done], lanes, tiles.rows, copies)


@kernel
def nearby(aim: Aim, tiles: Tiles, copies: Integers, norm: int, quotas: Rows, wanted: int) -> Rows:
    """Of about `wanted` rows that start well, those in the search.

    Each stage reads only its quota of the tiles: those that have done best so far.
    """
    numbers = _up_to(aim.bounds, _nth(aim.bounds, quotas[0]))
    sums = np.zeros((len(numbers), TILE), np.uint16)
    for stage in range(len(quotas)):
        leasts = _read_on(aim, tiles.codes, stage, numbers, sums, norm)
        most, kept = _nth(leasts, quotas[min(stage + 1, len(quotas) - 1)]), 0
        for i in range(len(numbers)):
            numbers[np.uint64(kept)] = numbers[i]
            store(sums, kept * TILE, load(sums, i * TILE, TILE))
            kept += leasts[i] <= most
        numbers, sums = numbers[:kept], sums[:kept]
    most, lanes = _nth(sums.ravel(), wanted), np.empty(len(numbers), np.int64)
    for place in range(len(numbers)):
        own = load(sums, place * TILE, TILE)
        lanes[place] = ~bits_below(spread(most, own), own)
    return _rows_in(numbers, lanes, tiles.rows, copies)


@kernel
def floors(
    aim: Aim, tiles: Tiles, norm: int, stages: int, margin: float, unit: float, out: Distances
) -> None:
    """By row, a distance that each picture lies beyond, from the first stages of every tile."""
    numbers = _up_to(aim.bounds, np.uint16(_SATURATED))
    sums, own = np.zeros((len(numbers), TILE), np.uint16), np.empty(TILE)
    for stage in range(stages):
        _read_on(aim, tiles.codes, stage, numbers, sums, norm)
    allowance = aim.slacks[stages - 1] + margin
    for tile in range(len(numbers)):
        for lane in range(TILE):
            total = np.float32(sums[tile, lane])
            own[lane] = unit * max((np.sqrt(total) if norm == 2 else total) - allowance, 0)
        for lane in range(TILE):
            out[tiles.rows[tile, lane]] = own[lane]  # Padding has the spare place at the end.


@helper
def _start_ahead(
    numbers: Integers,
    tile_rows: Integers,
    spent: Distances,
    gain: float,
    reach: np.float32,
    norm: int,
    sums: Sums,
) -> None:
    """Sums that pass the limit once the distance passes what is left of the reach."""
    own, zero = np.empty(TILE, np.float32), np.float32(0)
    for place in range(len(numbers)):
        for lane in range(TILE):
            own[lane] = gain * spent[tile_rows[numbers[place], lane]]  # Padding takes the last.
        for lane in range(TILE):
            taken = min(max(own[lane], zero), reach)
            ahead = taken * (reach + reach - taken) if norm == 2 else taken
            sums[np.uint64(place * TILE + lane)] = np.int32(min(ahead, np.float32(_SATURATED)))


@helper
def _limit(reach: float, slack: float, norm: int) -> np.uint16:
    rim = reach + slack
    return np.uint16(min(rim * rim if norm == 2 else rim, _SATURATED))


@helper
def _up_to(bounds: Sums, most: np.uint16) -> Integers:
    numbers, count = np.empty(len(bounds), np.int32), 0
    for tile in range(len(bounds)):
        numbers[np.uint64(count)] = tile
        count += bounds[tile] <= most
    return numbers[:count]


@helper
def _stage(aim: Aim, stage: int) -> tuple[Eight, Eight]:
    """Where a stage's dimensions start among the codes, and the query's codes in them."""
    a, b, c, d, e, f, g, h = aim.order[STAGE * stage : STAGE * (stage + 1)]
    query, size = aim.codes, len(aim.bounds) * TILE
    starts = a * size, b * size, c * size, d * size, e * size, f * size, g * size, h * size
    return starts, (query[a], query[b], query[c], query[d], query[e], query[f], query[g], query[h])


@helper
def _fetch(codes: Codes, starts: Eight, tile: int) -> None:
    for step in range(STAGE):
        prefetch(codes, starts[step] + tile * TILE)


@helper
def _gaps(codes: Codes, offset: int, wanted: int) -> Any:
    theirs = widened(load(codes, offset, TILE))
    return subtract(theirs, spread(wanted, theirs))


@helper
def _added(totals: Any, codes: Codes, starts: Eight, wanted: Eight, tile: int, norm: int) -> Any:
    for step in range(STAGE):
        gaps = _gaps(codes, starts[step] + tile * TILE, wanted[step])
        totals = add(totals, multiply(gaps, gaps) if norm == 2 else absolute(gaps))
    return totals


@kernel
def _read_on(aim: Aim, codes: Codes, stage: int, numbers: Integers, sums: Sums, norm: int) -> Sums:
    """Add a stage to some tiles' sums. Returns the least sum of each."""
    (starts, wanted), leasts = _stage(aim, stage), np.empty(len(numbers), np.uint16)
    for i in range(-_AHEAD, len(numbers)):
        if i + _AHEAD < len(numbers):
            _fetch(codes, starts, numbers[np.uint64(i + _AHEAD)])
        if i >= 0:
            totals = _added(load(sums, i * TILE, TILE), codes, starts, wanted, numbers[i], norm)
            store(sums, i * TILE, totals)
            leasts[i] = least(totals)
    return leasts


@helper
def _rows_in(numbers: Integers, lanes: Rows, tile_rows: Integers, copies: Integers) -> Rows:
    """The rows in the search, among some tiles' lanes that are given as bits."""
    found = 0
    for place in range(len(numbers)):
        found += bit_count(lanes[place])
    rows, found, kept = np.empty(found, np.intp), 0, 0
    for place in range(len(numbers)):
        left = lanes[place]
        while left:
            rows[found] = numbers[place] * TILE + trailing_zeros(left)
            found, left = found + 1, left & left - 1
    # Look-ups in a loop without branches wait for memory side by side.
    flat = tile_rows.ravel()
    for place in range(found):
        rows[place] = flat[rows[place]]
    for place in range(found):
        row = rows[kept] = rows[place]
        kept += (row >= 0) & (copies[row] > 0)
    return rows[:kept]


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
