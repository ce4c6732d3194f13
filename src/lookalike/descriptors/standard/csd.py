"""Color Structure: in how many 8x8 windows each colour occurs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Vectors, frozen
from lookalike.common.options import option
from lookalike.descriptors._hue import HMMD_SUBSPACES, hmmd_bins
from lookalike.descriptors._l1 import L1Metric
from lookalike.descriptors.base import Descriptor, Fields, Metric, Pixels, Records, integers
from lookalike.kernels import helper, kernel

_WINDOW = 8
_WINDOWS_A_WORD = 64 - _WINDOW + 1

# For each subspace of HMMD_SUBSPACES: hue levels, sum levels and first bin.
_CELLS = {
    32: ((1, 8, 24), (4, 4, 8), (4, 4, 8), (4, 1, 4), (4, 1, 0)),
    64: ((1, 8, 56), (4, 4, 40), (4, 4, 24), (8, 2, 8), (8, 1, 0)),
    128: ((1, 16, 112), (4, 4, 96), (8, 4, 64), (8, 4, 32), (8, 4, 0)),
    256: tuple(subspace[1:] for subspace in HMMD_SUBSPACES),
}
_TYPICAL = {32: 6.9, 64: 9.0, 128: 10.8, 256: 13.4}
_AMPLITUDE_EDGES = np.array([0, 1e-12, 0.037, 0.08, 0.195, 0.32, 1])
_AMPLITUDE_CODES = np.array([0, 1, 26, 46, 81, 116, 256])


@dataclass(frozen=True, kw_only=True)
class StructureMetric(L1Metric):
    """L1 on the 8-bit values, over 255."""

    def vectors(self, descriptor: ColorStructure, records: Records) -> Vectors:
        return np.ascontiguousarray(records["values"])

    def unit(self) -> float:
        return 1 / 255

    def typical(self, descriptor: ColorStructure) -> float:
        return _TYPICAL[descriptor.bins]


@dataclass(frozen=True, kw_only=True)
class ColorStructure(Descriptor):
    """The MPEG-7 Color Structure Descriptor."""

    name: ClassVar[str] = "csd"
    title: ClassVar[str] = "Colour structure"
    metric_type: ClassVar[type[Metric]] = StructureMetric

    bins: int = option(256, choices=tuple(_CELLS))

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype([("values", "u1", self.bins)])

    @cached_property
    def _bin_of_cell(self) -> NDArray[np.intp]:
        bins = np.empty(256, np.intp)
        for (hues, sums, first), (new_hues, new_sums, new_first) in zip(
            _CELLS[256], _CELLS[self.bins], strict=True
        ):
            hue, level = np.divmod(np.arange(hues * sums), sums)
            merged = hue * new_hues // hues * new_sums + level * new_sums // sums
            bins[first : first + hues * sums] = new_first + merged
        return bins

    def extract(self, pixels: Pixels) -> bytes:
        height, width, _ = pixels.shape
        spacing = 1 << max(0, ((height * width).bit_length() - 16) // 2)
        # A side too short for a whole window keeps a sample, and the window shrinks to fit.
        rows, columns = max(1, height // spacing), max(1, width // spacing)
        samples = frozen(pixels[::spacing, ::spacing][:rows, :columns])
        values = np.empty(self.bins, np.uint8)
        _extract(hmmd_bins(samples.ravel()).reshape(rows, columns), self._bin_of_cell, values)
        return values.tobytes()

    def to_fields(self, record: Any) -> dict[str, Any]:
        return {"colorQuant": self.bins.bit_length() - 5, "Values": record["values"].tolist()}

    def from_fields(self, fields: Fields) -> bytes:
        return bytes(integers(fields, "Values", self.bins, 0, 255))

    @classmethod
    def implied_options(cls, fields: Fields) -> dict[str, Any]:
        return {"bins": 16 << integers(fields, "colorQuant", 1, 1, 4)[0]}


@kernel
def _extract(
    cells: NDArray[np.uint8], bin_of_cell: NDArray[np.intp], values: NDArray[np.uint8]
) -> None:
    """Count windows on strips 64 pixels wide, with one word a colour and one bit a column."""
    height, width = cells.shape
    across, down = max(1, width - _WINDOW + 1), max(1, height - _WINDOW + 1)
    counts = np.zeros(256, np.int64)
    for left in range(0, across, _WINDOWS_A_WORD):
        recent_rows = np.zeros((_WINDOW, 256), np.int64)
        window_starts = (1 << min(_WINDOWS_A_WORD, across - left)) - 1
        for y in range(height):
            _mark_columns(cells[y, left : left + 64], recent_rows[y % _WINDOW])
            if y >= height - down:
                _count_windows(recent_rows, window_starts, counts)

    totals = np.zeros(256, np.int64)
    for cell in range(256):
        totals[bin_of_cell[cell]] += counts[cell]
    for i in range(len(values)):
        values[i] = _amplitude(min(1.0, totals[i] / (across * down)))


@helper
def _mark_columns(cells: NDArray[np.uint8], columns_of: NDArray[np.int64]) -> None:
    for cell in range(256):
        columns_of[cell] = 0
    for x in range(len(cells)):
        columns_of[cells[x]] |= 1 << x


@helper
def _count_windows(
    recent_rows: NDArray[np.int64], window_starts: int, counts: NDArray[np.int64]
) -> None:
    for cell in range(256):
        present = 0
        for row in range(_WINDOW):
            present |= recent_rows[row, cell]
        present |= present >> 1
        present |= present >> 2
        present |= present >> 4
        counts[cell] += _count_bits(np.uint64(present & window_starts))


@helper
def _count_bits(word: np.uint64) -> np.int64:
    """LLVM knows this idiom, and uses the processor's own instruction."""
    word = word - ((word >> np.uint64(1)) & np.uint64(0x5555555555555555))
    pairs = np.uint64(0x3333333333333333)
    word = (word & pairs) + ((word >> np.uint64(2)) & pairs)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56))


@helper
def _amplitude(share: float) -> int:
    region = 0
    while region < 5 and _AMPLITUDE_EDGES[region + 1] <= share:
        region += 1
    low, high = _AMPLITUDE_EDGES[region], _AMPLITUDE_EDGES[region + 1]
    first, following = _AMPLITUDE_CODES[region], _AMPLITUDE_CODES[region + 1]
    return min(255, int(first + (share - low) * ((following - first) / (high - low))))
