"""Color Layout: the DCT of an 8x8 grid of mean colours."""

import math
import struct
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Distances, Rows, Vectors
from lookalike.common.options import option
from lookalike.descriptors.base import (
    Description,
    Descriptor,
    Fields,
    Metric,
    Pixels,
    Records,
    integers,
    scanlines,
)
from lookalike.errors import FormatError
from lookalike.kernels import helper, kernel
from lookalike.kernels.lanes import add, load, multiply, pair_products, subtract, total, widened
from lookalike.kernels.prefetch import prefetch_row
from lookalike.nearest.embedding import Embedding

GRID = 8
_RUN, _BLOCK = 16, 256
COEFFICIENT_COUNTS = (3, 6, 10, 15, 21, 28, 64)
_CHANNELS = ("Y", "Cb", "Cr")
_IMPLIED = {
    f"{channel}ACCoeff{count - 1}": (option_name, count)
    for option_name, channel in (("y_coefficients", "Y"), ("c_coefficients", "Cb"))
    for count in COEFFICIENT_COUNTS
}
_MOST_ROWS = 2**31 // (3 * 255)  # That a column's 32-bit sum can take.

# The reference software rounds the basis to 7 digits, and that decides some values.
_BASIS = np.array(
    [
        [
            float(f"{math.cos((2 * j + 1) * k * math.pi / 16) / (2 if k else 8**0.5):.7g}")
            for j in range(8)
        ]
        for k in range(8)
    ]
)
_ZIGZAG = np.array(
    sorted(range(64), key=lambda i: (i // 8 + i % 8, i // 8 if (i // 8 + i % 8) % 2 else i % 8))
)
_LEADING_WEIGHTS = {
    "reference": np.array([[2, 2, 2], [2, 1, 1], [4, 2, 2]]),
    "older": np.array([[3, 3, 3], [2, 2, 2], [4, 2, 2]]),
}


def _companding(*runs: tuple[int, int]) -> NDArray[np.int64]:
    """A table from value to code, made of runs of (number of codes, values a code)."""
    widths = [width for codes, width in runs for _ in range(codes)]
    return np.repeat(np.arange(len(widths)), widths)


_LUMA_DC = _companding((16, 4), (16, 2), (64, 1), (16, 2), (16, 4)) // 2
_CHROMA_DC = np.pad(_companding((8, 4), (8, 2), (32, 1), (8, 2), (8, 4)), 64, mode="edge")
_AC_MAGNITUDE = _companding((64, 1), (32, 2), (33, 4))


@dataclass(frozen=True, kw_only=True)
class LayoutMetric(Metric):
    """The sum over Y, Cb and Cr of a weighted Euclidean distance between the codes."""

    weights: str = option("reference", choices=tuple(_LEADING_WEIGHTS))

    @cached_property
    def vector_form(self) -> str:
        return f"in runs{self.spelled()}"  # The weights decide the tiles.

    def vectors(self, descriptor: ColorLayout, records: Records) -> Vectors:
        codes = records["codes"]
        vectors = np.zeros((len(codes), _in_runs(codes.shape[1])), np.uint8)
        vectors[:, : codes.shape[1]] = codes
        return vectors

    def measure(
        self, descriptor: ColorLayout, query: Vectors, vectors: Vectors, rows: Rows
    ) -> Distances:
        distances = np.empty(len(rows))
        _scan(query, vectors, rows, _weights(self.weights, descriptor.counts), distances)
        return distances

    def embedding(self, descriptor: ColorLayout) -> Embedding:
        """A sum of three roots is at least the root of the sum."""
        weights = _weights(self.weights, descriptor.counts).sum(axis=0)[: sum(descriptor.counts)]
        roots = np.sqrt(weights, dtype=np.float32)
        return Embedding(lambda vectors: vectors[:, : len(roots)] * roots, norm=2)

    def typical(self, descriptor: ColorLayout) -> float:
        return 60.0


def _in_runs(count: int) -> int:
    return -(-count // _RUN) * _RUN


@cache
def _weights(kind: str, counts: tuple[int, int, int]) -> NDArray[np.uint16]:
    """For each channel, the weight of every code in a vector: 0 for those of the others."""
    weights, start = np.zeros((3, _in_runs(sum(counts))), np.uint16), 0
    for own, leading, count in zip(weights, _LEADING_WEIGHTS[kind], counts, strict=True):
        own[start : start + count] = [*leading, *[1] * (count - 3)]
        start += count
    return weights


@dataclass(frozen=True, kw_only=True)
class ColorLayout(Descriptor):
    """The MPEG-7 Color Layout Descriptor, with the second paper's match ratio beside it."""

    name: ClassVar[str] = "cld"
    title: ClassVar[str] = "Colour layout"
    metric_type: ClassVar[type[Metric]] = LayoutMetric

    y_coefficients: int = option(6, choices=COEFFICIENT_COUNTS)
    c_coefficients: int = option(3, choices=COEFFICIENT_COUNTS)

    @cached_property
    def counts(self) -> tuple[int, int, int]:
        """The number of coefficients of Y, Cb and Cr."""
        return self.y_coefficients, self.c_coefficients, self.c_coefficients

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype([("codes", "u1", sum(self.counts)), ("match_ratio", "<f4")])

    def extract(self, pixels: Pixels) -> bytes:
        for axis in (0, 1):
            if pixels.shape[axis] < GRID:
                pixels = pixels.repeat(GRID, axis)
                pixels.flags.writeable = False
        codes = np.empty(sum(self.counts), np.uint8)
        brightness = _extract(scanlines(pixels), self.counts, codes)
        return self._pack(codes, brightness / 1000)

    def channels(self, record: Any) -> list[list[int]]:
        """The codes of Y, Cb and Cr, each in zigzag order."""
        codes, luma, chroma = record["codes"].tolist(), self.y_coefficients, self.c_coefficients
        return [codes[:luma], codes[luma:-chroma], codes[-chroma:]]

    def to_fields(self, record: Any) -> dict[str, Any]:
        channels = dict(zip(_CHANNELS, self.channels(record), strict=True))
        return {f"{name}DCCoeff": codes[0] for name, codes in channels.items()} | {
            f"{name}ACCoeff{len(codes) - 1}": codes[1:] for name, codes in channels.items()
        }

    def extras(self, record: Any) -> dict[str, Any]:
        ratio = float(record["match_ratio"])
        return {} if math.isnan(ratio) else {"MatchRatio": ratio}

    def from_fields(self, fields: Fields) -> bytes:
        codes = []
        for name, count in zip(_CHANNELS, self.counts, strict=True):
            codes += integers(fields, f"{name}DCCoeff", 1, 0, 63)
            codes += integers(fields, f"{name}ACCoeff{count - 1}", count - 1, 0, 31)
        ratio = fields.get("MatchRatio", math.nan)
        if not isinstance(ratio, int | float) or ratio < 0 or ratio > 0.256:
            raise FormatError(f"MatchRatio holds {ratio!r}, outside the range 0 to 0.255")
        return self._pack(np.array(codes, np.uint8), ratio)

    @classmethod
    def implied_options(cls, fields: Fields) -> dict[str, Any]:
        return dict(_IMPLIED[name] for name in fields if name in _IMPLIED)

    def shared_with(self, other: Self) -> Self:
        return type(self)(
            y_coefficients=min(self.y_coefficients, other.y_coefficients),
            c_coefficients=min(self.c_coefficients, other.c_coefficients),
        )

    def convert(self, value: Description) -> bytes | None:
        assert isinstance(value.descriptor, type(self))
        if self.shared_with(value.descriptor) != self:
            return None
        record = value.records[0]
        channels = zip(value.descriptor.channels(record), self.counts, strict=True)
        codes = [code for channel, count in channels for code in channel[:count]]
        return self._pack(np.array(codes, np.uint8), record["match_ratio"])

    def _pack(self, codes: NDArray[np.uint8], match_ratio: float) -> bytes:
        return codes.tobytes() + struct.pack("<f", match_ratio)


@kernel
def _extract(
    lines: NDArray[np.uint8], counts: tuple[int, int, int], codes: NDArray[np.uint8]
) -> float:
    """Fill `codes`, and return the mean of R, G and B over the 64 representative colours."""
    height, width = lines.shape[0], lines.shape[1] // 3
    cells = np.empty((4, GRID * GRID), np.float64)
    totals = np.zeros((4, GRID * GRID), np.int64)
    for cell_row in range(GRID):
        top, bottom = _cell_start(cell_row, height), _cell_start(cell_row + 1, height)
        for start in range(top, bottom, _MOST_ROWS):
            sums = np.zeros((4, width), np.int32)
            for y in range(start, min(start + _MOST_ROWS, bottom)):
                _add_line(lines[y], sums)
            for cell_column in range(GRID):
                left, right = _cell_start(cell_column, width), _cell_start(cell_column + 1, width)
                area, cell = (bottom - top) * (right - left), GRID * cell_row + cell_column
                for channel in range(4):
                    total = totals[channel, cell]
                    for x in range(left, right):
                        total += sums[channel, np.uint64(x)]
                    totals[channel, cell] = total
                    cells[channel, cell] = total / (3 * area) if channel == 3 else total // area

    position = 0
    for channel in range(3):
        for order in range(counts[channel]):
            coefficient = _dct(cells[channel], _ZIGZAG[order] // GRID, _ZIGZAG[order] % GRID)
            codes[position] = _quantise(coefficient, is_dc=order == 0, is_luma=channel == 0)
            position += 1
    brightness = 0.0
    for cell in range(GRID * GRID):
        brightness += cells[3, cell]
    return brightness / (GRID * GRID)


@helper
def _cell_start(cell: int, side: int) -> int:
    return (cell * side + GRID - 1) // GRID


@helper
def _add_line(line: NDArray[np.uint8], sums: NDArray[np.int32]) -> None:
    """Add each pixel's Y, Cb, Cr and R + G + B to its column. The order of operations is XM's."""
    for x in range(sums.shape[1]):
        red, green, blue = line[3 * x], line[3 * x + 1], line[3 * x + 2]
        luma = ((0.299 * red + 0.587 * green) + 0.114 * blue) / 256
        sums[0, x] += np.int32(219 * luma + 16.5)
        sums[1, x] += np.int32((224 * 0.564) * (blue / 256 - luma) + 128.5)
        sums[2, x] += np.int32((224 * 0.713) * (red / 256 - luma) + 128.5)
        sums[3, x] += red + green + blue


@helper
def _dct(cells: NDArray[np.float64], row_frequency: int, column_frequency: int) -> int:
    total = 0.0
    for row in range(GRID):
        across = 0.0
        for column in range(GRID):
            across += cells[GRID * row + column] * _BASIS[column_frequency, column]
        total += _BASIS[row_frequency, row] * across
    return math.floor(total + 0.499999)


@helper
def _quantise(coefficient: int, is_dc: bool, is_luma: bool) -> int:
    if is_dc:
        return int(_LUMA_DC[coefficient // 8] if is_luma else _CHROMA_DC[coefficient // 8])
    size = abs(coefficient) // 2 if is_luma else abs(coefficient)
    if coefficient < 0:
        return int(132 - _AC_MAGNITUDE[min(size, 256)]) // 8
    return int(132 + _AC_MAGNITUDE[min(size, 239)]) // 8


@kernel
def _scan(
    query: Vectors, vectors: Vectors, rows: Rows, weights: NDArray[np.uint16], out: Distances
) -> None:
    width, sums = len(query), np.empty((3, _BLOCK), np.int32)
    for start in range(0, len(rows), _BLOCK):
        size = min(_BLOCK, len(rows) - start)
        for n in range(size):
            prefetch_row(vectors, rows, start + n + 16, 1)
            row = rows[np.uint64(start + n)] * width
            y, cb, cr = _run_sums(query, vectors, weights, row, 0)
            for at in range(_RUN, width, _RUN):
                more = _run_sums(query, vectors, weights, row, at)
                y, cb, cr = add(y, more[0]), add(cb, more[1]), add(cr, more[2])
            sums[0, n], sums[1, n], sums[2, n] = total(y), total(cb), total(cr)
        own = out[start:]
        for n in range(size):  # A loop of their own vectorises the roots.
            own[n] = math.sqrt(sums[0, n]) + math.sqrt(sums[1, n]) + math.sqrt(sums[2, n])


@helper
def _run_sums(
    query: Vectors, vectors: Vectors, weights: NDArray[np.uint16], row: int, at: int
) -> tuple[Any, Any, Any]:
    gaps = subtract(widened(load(vectors, row + at, _RUN)), widened(load(query, at, _RUN)))
    squares, width = multiply(gaps, gaps), len(query)
    return (
        pair_products(squares, load(weights, at, _RUN)),
        pair_products(squares, load(weights, width + at, _RUN)),
        pair_products(squares, load(weights, 2 * width + at, _RUN)),
    )
