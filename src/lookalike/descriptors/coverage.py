"""Search by colour: how well a picture's palette covers the wanted colours in their shares."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Distances, Rows, Vectors, frozen
from lookalike.descriptors._luv import GREY_BYTE
from lookalike.descriptors.base import Descriptor, Metric, Records
from lookalike.descriptors.color_words import RANGE_HEIGHT, RANGE_SHAPE, RANGE_WIDTH, Color, ranges
from lookalike.descriptors.palette import (
    ROOT_RUN,
    SIZE,
    U_RUN,
    V_RUN,
    Floats,
    Palette,
    PaletteMetric,
)
from lookalike.kernels import helper, rounding_kernel
from lookalike.kernels.lanes import (
    add,
    add_up,
    as_floats,
    divide,
    greater,
    high_product,
    least,
    lesser,
    load,
    multiply,
    multiply_add,
    spread,
    square_root,
    store,
    subtract,
)
from lookalike.kernels.prefetch import prefetch_row

MOST_COLORS = 8

type Ranges = NDArray[np.uint8]

# A query has a row a colour: twelve numbers for an ellipsoid, the factor on its coverage, and
# the number of a word, or -1. Words come first, so that a word's row is also that of its range.
_FACTOR, _WORD = 12, 13

_A_BYTE_SQUARED = np.float32(255.0**-2)
_BLOCK = 64  # Pictures that a scan takes at a time. A much shorter loop is not vectorised.

# The half-axes of a colour's ellipsoid, in lightness, chroma and hue.
_GREY_REACH, _REACH_BY_CHROMA = np.array([26, 9.5, 7.5]), np.array([0.3, 0.04, 0.45])
_EXCESS = 0.2  # What too much of a colour costs, against too little.

# The floor knows a colour only by its cell of L*u*v*. The last cell is for unused places.
_CELL_HEIGHT, _CELL_WIDTH = 16, 4
_LAYERS, _ACROSS = RANGE_SHAPE[0] * RANGE_HEIGHT // _CELL_HEIGHT, 256 // _CELL_WIDTH
_NO_CELL = _LAYERS * _ACROSS**2
_CENTRES = np.arange(_ACROSS, dtype=np.float32) * _CELL_WIDTH + (_CELL_WIDTH - 1) / 2
_BANDS = np.array([0, 1, 2, 4, 7, 11, 16, 23, SIZE])
"""By rank, the colours that the floor gives one share: fewer shares are quicker to read."""
_FULL_WEIGHT = 7000  # The weights of the widest band have to add up within 16 bits.
_GENEROSITY = 1.0001  # On the floor's weights: far more than the error of float32.


@dataclass(frozen=True, kw_only=True)
class CoverageMetric(PaletteMetric):
    """How far a picture is from holding given colours in given shares: 0 if it does, 1 if none.

    An exact colour covers the pixels within an ellipsoid around it. That is long in the direction
    in which shade and sunlight move a surface's colour. A word covers those within its range.
    """

    def wish(self, colors: Sequence[Color], shares: NDArray[np.float64]) -> Vectors:
        """The query for colours and their shares."""
        order = sorted(range(len(colors)), key=lambda i: colors[i].word is None)
        colors, shares = [colors[i] for i in order], shares[order]
        ideal = np.zeros(1, Palette().dtype)
        ideal["colors"][0, : len(colors)] = [color.rgb for color in colors]
        ideal["roots"][0, : len(colors)] = np.ceil(255 * np.sqrt(shares))
        vector = frozen(self.vectors(Palette(), ideal)[0])
        centres = vector.reshape(4, SIZE)[:3, : len(colors)].T
        query = np.zeros((len(colors), _WORD + 1), np.float32)
        for row, color, centre in zip(query, colors, centres, strict=True):
            row[_WORD] = -1 if color.word is None else color.word
            if color.word is None:
                axes = _ellipsoid(*(centre - [0, GREY_BYTE, GREY_BYTE]) / 2) / 2
                row[:_FACTOR] = np.column_stack([axes, -axes @ centre]).ravel()
        # Colours that are alike cover each other's pixels, so each asks for what the ideal has.
        _aim_at(query, ranges(_words(query)), vector)
        return frozen(query)

    def measure(
        self, descriptor: Descriptor, query: Vectors, vectors: Vectors, rows: Rows
    ) -> Distances:
        distances = np.empty(len(rows))
        _coverage_scan(query, ranges(_words(query)), vectors, rows, distances)
        return distances

    def floor(self, query: Vectors) -> tuple[Metric, Vectors]:
        ceilings = np.array([_ceilings(word) for word in _words(query)], np.float32)
        table = np.zeros((_NO_CELL + 3, MOST_COLORS), np.uint16)
        _fill_table(query, ceilings.reshape(-1, _NO_CELL), table)
        # The factors end the table, and a colour that is not wanted has none.
        _factors(table)[: len(query)] = query[:, _FACTOR] * (_GENEROSITY * 2**16 / _FULL_WEIGHT)
        return _CellFloor(), frozen(table)

    def typical(self, descriptor: Descriptor) -> float:
        return 1.0


@dataclass(frozen=True, kw_only=True)
class _CellFloor(PaletteMetric):
    """Looks up the most that a colour's cell can weigh, for all wanted colours at once.

    It charges nothing for excess, and so never exceeds the true distance.
    """

    def vectors(self, descriptor: Descriptor, records: Records) -> Vectors:
        """The cells from the largest share down; then each band's largest share."""
        runs = super().vectors(descriptor, records).reshape(-1, 4, SIZE)
        order = (~runs[:, 3:]).argsort(kind="stable")
        lightness, u, v, roots = np.take_along_axis(runs, order, axis=2).transpose(1, 0, 2)
        layers = (lightness // _CELL_HEIGHT).astype(np.uint16)
        cells = (layers * _ACROSS + u // _CELL_WIDTH) * _ACROSS + v // _CELL_WIDTH
        shares = np.square(roots[:, _BANDS[:-1]], dtype=np.uint16)
        return np.hstack([np.where(roots, cells, _NO_CELL), shares])

    def measure(
        self, descriptor: Descriptor, query: Vectors, vectors: Vectors, rows: Rows
    ) -> Distances:
        distances = np.empty(len(rows))
        _floor_scan(query, _factors(query), vectors, rows, distances)
        return distances


def _factors(table: NDArray[np.uint16]) -> Floats:
    return table[-2:].reshape(-1).view(np.float32)


def _words(query: Floats) -> tuple[int, ...]:
    return tuple(int(word) for word in query[:, _WORD].tolist() if word >= 0)


@cache
def _ceilings(word: int) -> Floats:
    """A word's greatest weight in each of the floor's cells, which hold whole cells of a range."""
    roots: NDArray[Any] = ranges((word,)).reshape(RANGE_SHAPE)
    for axis, run in enumerate([_CELL_HEIGHT // RANGE_HEIGHT, *[_CELL_WIDTH // RANGE_WIDTH] * 2]):
        lined_up = roots.swapaxes(0, axis)
        roots = np.max([lined_up[i::run] for i in range(run)], axis=0).swapaxes(0, axis)
    return np.square(roots.ravel().astype(np.float32) / np.float32(255))


def _ellipsoid(lightness: float, u: float, v: float) -> NDArray[np.float64]:
    """Maps a difference in L*u*v* to coordinates in which the ellipsoid is the unit ball."""
    chroma = math.hypot(u, v)
    cosine, sine = (u / chroma, v / chroma) if chroma else (1, 0)
    shading = 0.45 * chroma / max(lightness, 20)  # In shade, chroma falls along with lightness.
    axes = np.array([[1, 0, 0], [-shading, cosine, sine], [0, -sine, cosine]])
    scaled: NDArray[np.float64] = axes / (_GREY_REACH + _REACH_BY_CHROMA * chroma)[:, None]
    return scaled


@rounding_kernel
def _aim_at(query: Floats, words: Ranges, ideal: Vectors) -> None:
    for word in range(len(words)):
        coverage = 0.0
        for i in range(SIZE):
            coverage += (words[word, _range_cell(ideal, i)] / 255 * ideal[ROOT_RUN + i]) ** 2
        query[word, _FACTOR] = 1 / coverage
    for color in range(len(words), len(query)):
        query[color, _FACTOR] = 1 / _coverage(query, color, _as_lanes(ideal, 0))[0]


@rounding_kernel
def _coverage_scan(
    query: Floats, words: Ranges, vectors: Vectors, rows: Rows, out: Distances
) -> None:
    """Each step has a loop of its own over a block, so that all but the look-ups vectorise."""
    cells, fits = np.empty(_BLOCK * SIZE, np.uint32), np.empty(_BLOCK * SIZE, np.uint8)
    roots, parts = np.empty(_BLOCK * SIZE, np.uint8), np.empty(_BLOCK * SIZE, np.float32)
    coverages = np.zeros((MOST_COLORS, _BLOCK), np.float32)
    bests = np.zeros((MOST_COLORS, _BLOCK), np.float32)
    totals, fours = np.empty(_BLOCK, np.float32), fits.view(np.uint32)
    for start in range(0, len(rows), _BLOCK):
        count = min(_BLOCK, len(rows) - start)
        for n in range(count):
            prefetch_row(vectors, rows, start + n + _BLOCK, 4 * SIZE)
            if len(words):
                vector = vectors[np.uint64(rows[start + n])]
                for i in range(SIZE):
                    cells[np.uint64(n * SIZE + i)] = _range_cell(vector, i)
                store(roots, n * SIZE, load(vector, ROOT_RUN, SIZE))
            if len(words) < len(query):
                palette = _as_lanes(vectors, rows[start + n])
                for color in range(len(words), len(query)):
                    coverages[color, n], bests[color, n] = _coverage(query, color, palette)
        for n in range(_BLOCK):
            totals[n] = 0
        for color in range(len(query)):
            if color < len(words):
                _look_up(words[color], cells, count * SIZE // 4, fours)
                for i in range(count * SIZE):
                    both = np.float32(np.int32(fits[i] * roots[i]))
                    parts[i] = both * both
                for n in range(count):
                    lanes = load(fits, n * SIZE, SIZE)
                    best = np.float32(255 - least(subtract(spread(255, lanes), lanes)))  # Greatest.
                    coverages[color, n] = add_up(0, load(parts, n * SIZE, SIZE)) * _A_BYTE_SQUARED
                    bests[color, n] = best * best * _A_BYTE_SQUARED
            factor = query[color, _FACTOR]
            for n in range(_BLOCK):  # Whole blocks, so that every picture is rounded alike.
                totals[n] += _cost(coverages[color, n] * factor, bests[color, n])
        for n in range(count):
            out[np.uint64(start + n)] = totals[n]
    for position in range(len(out)):
        out[position] = math.sqrt(out[position] / len(query))


@helper
def _look_up(table: Ranges, cells: NDArray[np.uint32], count: int, out: NDArray[np.uint32]) -> None:
    """Four bytes to an element, since fewer stores are quicker."""
    for n in range(count):
        four = np.uint32(0)
        for i in range(4):
            four |= np.uint32(table[cells[np.uint64(4 * n + i)]]) << np.uint32(8 * i)
        out[n] = four


@helper
def _cost(met: np.float32, best: np.float32) -> np.float32:
    one, ratio = np.float32(1), max(met, np.float32(1e-12))
    # No amount of a near miss makes up for the colour itself.
    lack = one - np.float32(math.sqrt(min(ratio, best)))
    excess = np.float32(_EXCESS) * max(one - one / ratio, np.float32(0))
    return lack * lack + excess * excess * best


@helper
def _range_cell(vector: Vectors, i: int) -> np.uint32:
    """Unused places get the first cell, which lies outside sRGB and so in no range."""
    layer = np.uint32(vector[i]) // np.uint32(RANGE_HEIGHT)
    u = np.uint32(vector[U_RUN + i]) // np.uint32(RANGE_WIDTH)
    v = np.uint32(vector[V_RUN + i]) // np.uint32(RANGE_WIDTH)
    cell = np.uint32((layer * np.uint32(RANGE_SHAPE[1]) + u) * np.uint32(RANGE_SHAPE[2]) + v)
    return np.uint32(cell * np.uint32(vector[ROOT_RUN + i] > 0))


@helper
def _as_lanes(vectors: Vectors, row: int) -> tuple[Any, Any, Any, Any, Any]:
    """A palette's L*, u* and v*, its shares, and a vast number for each unused place."""
    start = row * 4 * SIZE
    roots = as_floats(load(vectors, start + ROOT_RUN, SIZE))
    unused = greater(subtract(spread(1, roots), roots), spread(0, roots))
    return (
        as_floats(load(vectors, start, SIZE)),
        as_floats(load(vectors, start + U_RUN, SIZE)),
        as_floats(load(vectors, start + V_RUN, SIZE)),
        multiply(roots, roots),
        multiply(unused, spread(1e15, roots)),
    )


@helper
def _coverage(query: Floats, color: int, palette: tuple[Any, ...]) -> tuple[np.float32, np.float32]:
    """The weighted share of the picture that a colour covers, and the greatest weight."""
    lightness, u, v, shares, unused = palette
    a, b, c = _coordinates(query, color, lightness, u, v)
    falloffs = add(_falloffs(a, b, c), unused)
    return add_up(0, divide(shares, falloffs)), np.float32(1) / least(falloffs)


@helper
def _coordinates(query: Floats, color: int, lightness: Any, u: Any, v: Any) -> tuple[Any, Any, Any]:
    """Where some colours lie, if a wanted one's ellipsoid is the unit ball."""
    a = multiply_add(spread(query[color, 0], u), lightness, spread(query[color, 3], u))
    b = multiply_add(spread(query[color, 4], u), lightness, spread(query[color, 7], u))
    b = multiply_add(spread(query[color, 5], u), u, multiply_add(spread(query[color, 6], u), v, b))
    c = multiply_add(spread(query[color, 10], u), v, spread(query[color, 11], u))
    return a, b, multiply_add(spread(query[color, 9], u), u, c)


@helper
def _falloffs(a: Any, b: Any, c: Any) -> Any:
    """One over the weights.

    Those have a broad top, so that shares mean what they say, and a thin tail, so that near misses
    still rank.
    """
    square = multiply_add(a, a, multiply_add(b, b, multiply(c, c)))
    slope = multiply_add(spread(2, a), square, spread(0.3, a))
    root = multiply_add(square, slope, spread(1, a))
    return multiply(root, root)


@rounding_kernel
def _fill_table(query: Floats, ceilings: Floats, table: NDArray[np.uint16]) -> None:
    """A column a colour: each cell's greatest weight, rounded up."""
    weights = np.empty(_NO_CELL, np.float32)
    up, out = (_CELL_HEIGHT - 1) / 2, (_CELL_WIDTH - 1) / 2
    v = load(_CENTRES, 0, _ACROSS)
    for color in range(len(query)):
        m = query[color]
        for line in range(_LAYERS * _ACROSS):
            if color < len(ceilings):
                store(
                    weights,
                    line * _ACROSS,
                    load(ceilings, color * _NO_CELL + line * _ACROSS, _ACROSS),
                )
                continue
            lightness = spread(line // _ACROSS * _CELL_HEIGHT + up, v)
            a, b, c = _coordinates(query, color, lightness, spread(_CENTRES[line % _ACROSS], v), v)
            falloffs = _falloffs(
                _nearer(a, up * abs(m[0])),
                _nearer(b, up * abs(m[4]) + out * (abs(m[5]) + abs(m[6]))),
                _nearer(c, out * (abs(m[9]) + abs(m[10]))),
            )
            store(weights, line * _ACROSS, divide(spread(1, v), falloffs))
        for cell in range(_NO_CELL):
            table[cell, color] = (
                np.int32(weights[cell] * np.float32(_GENEROSITY * _FULL_WEIGHT)) + 1
            )


@helper
def _nearer(coordinates: Any, way: float) -> Any:
    """How far from 0 they are, after some way towards it."""
    zero = spread(0, coordinates)
    return greater(
        subtract(greater(coordinates, subtract(zero, coordinates)), spread(way, zero)), zero
    )


@rounding_kernel
def _floor_scan(
    table: NDArray[np.uint16], scales: Floats, cells: NDArray[np.uint16], rows: Rows, out: Distances
) -> None:
    factors = load(scales, 0, MOST_COLORS)
    ones = lesser(multiply(factors, spread(1e15, factors)), spread(1, factors))
    mean, zero = np.float32(1) / add_up(0, ones), spread(0, _weights(table, 0))
    for position in range(len(rows)):
        prefetch_row(cells, rows, position + 16, 2 * (SIZE + len(_BANDS) - 1))
        row = np.uint64(rows[position])
        sums = spread(len(_BANDS), zero), zero  # Each product is rounded down.
        # Spelled out, since the compiler would keep a loop, and the loops within it.
        sums = _with_band(1, table, cells, row, _with_band(0, table, cells, row, sums))
        sums = _with_band(3, table, cells, row, _with_band(2, table, cells, row, sums))
        sums = _with_band(5, table, cells, row, _with_band(4, table, cells, row, sums))
        coverage, best = _with_band(7, table, cells, row, _with_band(6, table, cells, row, sums))
        ceiling = multiply(as_floats(best), spread(_GENEROSITY / _FULL_WEIGHT, ones))
        met = lesser(lesser(multiply(as_floats(coverage), factors), ones), ceiling)
        lacks = subtract(ones, square_root(met))
        out[position] = add_up(0, multiply(lacks, lacks))
    for position in range(len(out)):
        out[position] = math.sqrt(np.float32(out[position]) * mean)


@helper
def _with_band(
    band: int, table: NDArray[np.uint16], cells: NDArray[np.uint16], row: Any, sums: tuple[Any, Any]
) -> tuple[Any, Any]:
    """The coverage and the greatest weights so far, with those of one more band."""
    (coverage, best), weights = sums, spread(0, sums[0])
    for i in range(_BANDS[band], _BANDS[band + 1]):
        weight = _weights(table, cells[row, i])
        weights, best = add(weight, weights), greater(weight, best)
    return add(high_product(weights, spread(cells[row, SIZE + band], weights)), coverage), best


@helper
def _weights(table: NDArray[np.uint16], cell: int) -> Any:
    return load(table, cell * MOST_COLORS, MOST_COLORS)
