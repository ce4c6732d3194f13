"""The quadratic distance between two sets of dominant colours."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lookalike.common.arrays import Distances, Rows, Vectors, frozen
from lookalike.common.options import option
from lookalike.descriptors._luv import SRGB, XM
from lookalike.descriptors.base import Descriptor, Metric, Records
from lookalike.errors import MissingDescriptorError
from lookalike.kernels import helper, kernel, rounding_kernel
from lookalike.kernels.prefetch import prefetch_row

MOST_COLORS = 8
PERCENTAGE_SHIFT = 11
WHOLE = 31.99999 * 2**PERCENTAGE_SHIFT
"""The stored share of a whole picture. A share's top five bits are the standard's Percentage."""

# A vector is five runs of eight numbers: L*, u*, v*, the shares, and the variance bits. Then
# come the spatial coherency, and three numbers that add up to the colours' overlap with themselves.
_U, _V, _SHARE, _VARIANCE, _COHERENCY = range(MOST_COLORS, 6 * MOST_COLORS, MOST_COLORS)
_OWN = _COHERENCY + 1
_BLOCK = 128
_CELL = 3.0
_CORNER = np.array([-1.0, -85.0, -136.0])
_LAYERS, _ACROSS, _ALONG = 34, 88, 82
"""The floor's cells of L*u*v*, which hold all of sRGB."""
_TYPICAL = {
    "full": {"frcfe": 0.47, "gla": 0.62},
    "printed": {"frcfe": 0.18, "gla": 0.34},
    "xm": {"frcfe": 0.48, "gla": 0.62},
    "variance": {"frcfe": 8.4e-6, "gla": 1.9e-5},
}


@dataclass(frozen=True, kw_only=True)
class ColorCoding(Descriptor):
    """The options of dominant colours that their distance depends on."""

    bits: int = option(8, between=(1, 12))
    variance: bool = option(False)
    coherency: bool = option(False)


@dataclass(frozen=True, kw_only=True)
class QuadraticMetric(Metric):
    """Σpp' + Σqq' - 2Σpq over pairs of colours, each pair weighted by how alike they are.

    The forms are:

    full
        The root of the whole quadratic form. Zero between equal descriptors.
    printed
        The first paper's equation 6, without pairs inside a descriptor. It can be negative.
    xm
        The reference software's: the root of `printed`, with its own colour space and T_d.
    variance
        The reference software's Gaussian mixture form, which reads the colour variances.
    """

    form: str = option("full", choices=tuple(_TYPICAL))
    td: float = option(20.0, between=(10, 20))
    alpha: float = option(1.2, between=(1, 1.5))
    match_coherency: bool = option(False)

    @cached_property
    def vector_form(self) -> str:
        return f"{type(self).__name__} with overlaps{self.spelled()}"

    @property
    def _reach(self) -> float:
        return math.sqrt(255) if self.form == "xm" else self.td

    def vectors(self, descriptor: ColorCoding, records: Records) -> Vectors:
        if self.form == "variance" and not descriptor.variance:
            raise MissingDescriptorError(f"form=variance needs {descriptor.name}:variance=on")
        if self.match_coherency and not descriptor.coherency:
            raise MissingDescriptorError(f"match_coherency needs {descriptor.name}:coherency=on")
        space, shares = SRGB, records["shares"] / WHOLE
        if self.form in ("xm", "variance"):
            used = np.arange(MOST_COLORS) < records["count"][:, None]
            weights = ((records["shares"] >> PERCENTAGE_SHIFT) + 0.5) * used
            space, shares = XM, weights / np.maximum(weights.sum(axis=1, keepdims=True), 0.5)
        planes = space.convert(records["indices"].reshape(-1, 3), descriptor.bits)
        vectors = np.zeros((len(records), _OWN + 3), np.float32)
        colors, own_shares = colors_and_shares(vectors)
        colors[:], own_shares[:] = planes.reshape(3, -1, MOST_COLORS).swapaxes(0, 1), shares
        if descriptor.variance:
            bits = np.packbits(records["variances"], axis=2, bitorder="little")
            vectors[:, _VARIANCE:_COHERENCY] = bits[..., 0]
        vectors[:, _COHERENCY] = records["coherency"]
        _note_own_overlaps(vectors, self._reach, self.alpha, self.form == "full")
        return vectors

    def measure(
        self, descriptor: ColorCoding, query: Vectors, vectors: Vectors, rows: Rows
    ) -> Distances:
        distances = np.empty(len(rows))
        if self.form == "variance":
            _gaussian_scan(query, vectors, rows, distances)
        else:
            _scan(query, vectors, rows, self._reach, self.alpha, distances)
        if self.form in ("full", "xm"):
            distances[distances <= (self.form == "xm") * 1e-7] = 0
            np.sqrt(distances, out=distances)
        if self.match_coherency:
            own, others = float(query[_COHERENCY]), frozen(vectors[rows, _COHERENCY])
            factor = 0.7 + 0.3 * np.abs(others.astype(np.float64) - own) / 31
            distances *= np.where(others * own > 0, factor, 1)
        return distances

    def floor(self, query: Vectors) -> tuple[Metric, Vectors] | None:
        if self.form != "full" or self.match_coherency:
            return None
        table = np.zeros(_LAYERS * _ACROSS * _ALONG + 1, np.float32)
        _fill_ceilings(query, self.td, self.alpha, table)
        table[-1] = query[_OWN]
        return _QuadraticFloor(td=self.td, alpha=self.alpha), frozen(table)

    def typical(self, descriptor: ColorCoding) -> float:
        return _TYPICAL[self.form][descriptor.name]


@dataclass(frozen=True, kw_only=True)
class _QuadraticFloor(QuadraticMetric):
    """Σqq' is stored, and a table has the most that a colour in each cell can add to Σpq."""

    def vectors(self, descriptor: ColorCoding, records: Records) -> Vectors:
        """A number a colour: its cell, over its share in 12 bits. Then Σqq', as float32."""
        vectors = super().vectors(descriptor, records)
        colors, shares = colors_and_shares(vectors)
        layer, u, v = ((colors.swapaxes(0, 1) - _CORNER[:, None, None]) / _CELL).astype(np.uint32)
        cells = (layer * _ACROSS + u) * _ALONG + v
        own = vectors[:, _OWN].view(np.uint32)
        return np.column_stack([cells << 12 | np.ceil(shares * 4094.0).astype(np.uint32), own])

    def measure(
        self, descriptor: ColorCoding, query: Vectors, vectors: Vectors, rows: Rows
    ) -> Distances:
        distances = np.empty(len(rows))
        _floor_scan(query, vectors, vectors.view(np.float32), rows, distances)
        return distances


def colors_and_shares(vectors: Vectors) -> tuple[Vectors, Vectors]:
    """The L*u*v* colours, as (pictures, 3, 8), and their shares."""
    return vectors[:, :_SHARE].reshape(-1, 3, MOST_COLORS), vectors[:, _SHARE:_VARIANCE]


@kernel
def _note_own_overlaps(vectors: Vectors, reach: float, alpha: float, all_pairs: bool) -> None:
    block, sums = np.empty((_VARIANCE, _BLOCK), np.float32), np.empty(_BLOCK)
    for start in range(0, len(vectors), _BLOCK):
        size = min(_BLOCK, len(vectors) - start)
        for lane in range(size):
            for i in range(_VARIANCE):
                block[i, lane] = vectors[start + lane, i]
        _overlaps(block, block, reach, alpha, all_pairs, sums[:size])
        for lane in range(size):
            for part in range(_OWN, _OWN + 3):
                vectors[start + lane, part] = sums[lane]
                sums[lane] -= vectors[start + lane, part]


@kernel
def _scan(
    query: Vectors, vectors: Vectors, rows: Rows, reach: float, alpha: float, out: Distances
) -> None:
    # Blocks of pictures are turned on their side, so that the processor takes many at once.
    blocks, sums = np.empty((2, _VARIANCE, _BLOCK), np.float32), np.empty(_BLOCK)
    for i in range(_VARIANCE):
        for lane in range(min(_BLOCK, len(rows))):
            blocks[0, i, lane] = query[i]
    for start in range(0, len(rows), _BLOCK):
        size = min(_BLOCK, len(rows) - start)
        for lane in range(size):
            prefetch_row(vectors, rows, start + lane + 16, 4 * (_OWN + 3))
            other = vectors[rows[start + lane]]
            for i in range(_VARIANCE):
                blocks[1, i, lane] = other[i]
            out[start + lane] = _own_overlap(query) + _own_overlap(other)
        _overlaps(blocks[0], blocks[1], reach, alpha, True, sums[:size])
        for lane in range(size):
            out[start + lane] -= 2 * sums[lane]


@helper
def _own_overlap(vector: Vectors) -> np.float64:
    return np.float64(vector[_OWN]) + np.float64(vector[_OWN + 1]) + np.float64(vector[_OWN + 2])


@helper
def _overlaps(
    first: Vectors, second: Vectors, reach: float, alpha: float, all_pairs: bool, out: Distances
) -> None:
    """For each column: the sum over pairs of colours of their shares times their likeness."""
    for lane in range(len(out)):
        out[lane] = 0
    for i in range(MOST_COLORS):
        for j in range(MOST_COLORS):
            for lane in range(len(out) if all_pairs or i == j else 0):
                dl = first[i, lane] - second[j, lane]
                du = first[_U + i, lane] - second[_U + j, lane]
                dv = first[_V + i, lane] - second[_V + j, lane]
                gap = math.sqrt(dl * dl + du * du + dv * dv)
                likeness = 1 - gap * (1 / (alpha * reach)) if gap <= reach else 0.0
                out[lane] += likeness * (
                    np.float64(first[_SHARE + i, lane]) * second[_SHARE + j, lane]
                )


@kernel
def _fill_ceilings(query: Vectors, reach: float, alpha: float, table: Vectors) -> None:
    span = int(reach / _CELL) + 2
    for i in range(MOST_COLORS):
        lightness = (query[i] - _CORNER[0]) / _CELL
        u, v = (query[_U + i] - _CORNER[1]) / _CELL, (query[_V + i] - _CORNER[2]) / _CELL
        for layer in range(max(0, int(lightness) - span), min(_LAYERS, int(lightness) + span)):
            for row in range(max(0, int(u) - span), min(_ACROSS, int(u) + span)):
                beside = _to_cell(lightness, layer) ** 2 + _to_cell(u, row) ** 2
                for cell in range(max(0, int(v) - span), min(_ALONG, int(v) + span)):
                    gap = _CELL * math.sqrt(beside + _to_cell(v, cell) ** 2)
                    likeness = 1 - gap * (1 / (alpha * reach)) if gap <= reach else 0.0
                    at = np.uint64((layer * _ACROSS + row) * _ALONG + cell)
                    table[at] += likeness * query[_SHARE + i]


@helper
def _to_cell(place: float, cell: int) -> float:
    """A little less than the way to a cell's nearest point, in cells."""
    return max(abs(place - (cell + 0.5)) - 0.501, 0.0)


@rounding_kernel
def _floor_scan(table: Vectors, colors: Vectors, own: Vectors, rows: Rows, out: Distances) -> None:
    for position in range(len(rows)):
        row, shared = np.uint64(rows[position]), np.float32(0)
        for i in range(MOST_COLORS):
            color = colors[row, i]
            shared += table[color >> np.uint32(12)] * np.float32(np.int32(color & np.uint32(4095)))
        out[position] = table[-1] + own[row, MOST_COLORS] - np.float32(2 / 4094) * shared
    for position in range(len(out)):
        out[position] = math.sqrt(max(out[position] - 1e-4, 0.0))  # More than float32's error.


@kernel
def _gaussian_scan(query: Vectors, vectors: Vectors, rows: Rows, out: Distances) -> None:
    own = _gaussian_overlap(query, query)
    for position in range(len(rows)):
        other = vectors[rows[position]]
        out[position] = own + _gaussian_overlap(other, other) - 2 * _gaussian_overlap(query, other)


@helper
def _gaussian_overlap(first: Vectors, second: Vectors) -> float:
    total = 0.0
    for i in range(MOST_COLORS):
        for j in range(MOST_COLORS):
            exponent, volume = 0.0, (2 * math.pi) ** 3
            for channel in range(3):
                # A variance bit stands for 60 or 90.
                high = (int(first[_VARIANCE + i]) >> channel & 1) + (
                    int(second[_VARIANCE + j]) >> channel & 1
                )
                gap = first[MOST_COLORS * channel + i] - second[MOST_COLORS * channel + j]
                exponent -= gap * gap / (2 * (120 + 30 * high))
                volume *= 120 + 30 * high
            total += math.exp(exponent) / math.sqrt(volume) * first[_SHARE + i] * second[_SHARE + j]
    return total
