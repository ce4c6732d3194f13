"""The Dominant Color Descriptor's value, which `frcfe` and `gla` are two ways to."""

import struct
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import frozen
from lookalike.descriptors._luv import SRGB
from lookalike.descriptors.base import (
    Description,
    Fields,
    Metric,
    Pixels,
    Records,
    integers,
)
from lookalike.descriptors.standard.dominant_metric import (
    MOST_COLORS,
    PERCENTAGE_SHIFT,
    WHOLE,
    ColorCoding,
    QuadraticMetric,
)
from lookalike.errors import FormatError

Colors = list[tuple[float, ...]]
"""sRGB triples from 0 to 255."""

SQUARED_RADIUS = 255
"""Colours nearer than its root are merged, and count as one region for spatial coherency."""

_HIGH_VARIANCE = 50
_STRIP_PIXELS = 1 << 18
_DTYPE = np.dtype(
    [
        ("shares", "<u2", MOST_COLORS),
        ("indices", "<u2", (MOST_COLORS, 3)),
        ("variances", "u1", (MOST_COLORS, 3)),
        ("count", "u1"),
        ("coherency", "u1"),
    ]
)
_RECORD = struct.Struct("<8H24H24sBB")


class DominantColors(Description):
    """Up to eight colours with their shares, the largest first."""

    descriptor: DominantColor

    @property
    def colors(self) -> list[tuple[int, int, int]]:
        """The colours as sRGB, from 0 to 255."""
        record = self.records[0]
        levels = SRGB.levels(self.descriptor.bits)[record["indices"][: record["count"]]]
        return [(red, green, blue) for red, green, blue in levels.astype(int).tolist()]

    @property
    def shares(self) -> list[float]:
        """The part of the picture that each colour covers. They need not sum to 1."""
        record = self.records[0]
        return [share / WHOLE for share in record["shares"][: record["count"]].tolist()]

    def reduce(self, pixels: Pixels) -> Pixels:
        """The picture painted in the colours that the descriptor's method gives its pixels."""
        colors = np.array(self.colors, np.uint8)
        painted = self.descriptor.paint(pixels.reshape(-1, 3), colors)
        return painted.reshape(pixels.shape)


@dataclass(frozen=True, kw_only=True)
class DominantColor(ColorCoding):
    """What the two methods share: stored form, variance and spatial coherency."""

    metric_type: ClassVar[type[Metric]] = QuadraticMetric

    @property
    def dtype(self) -> np.dtype[Any]:
        return _DTYPE

    @abstractmethod
    def palette(self, pixels: Pixels) -> tuple[Colors, list[int]]:
        """Candidate colours, and how many pixels fell to each."""

    @abstractmethod
    def paint(self, pixels: Pixels, colors: NDArray[np.uint8]) -> Pixels:
        """The colour that each of a list of pixels falls to, given the picture's dominant ones."""

    def extract(self, pixels: Pixels) -> bytes:
        # Plain Python: on lists this short it holds the GIL for less time than NumPy would.
        candidates, counts = self.palette(pixels)
        ranked = sorted(range(len(counts)), key=counts.__getitem__, reverse=True)
        largest = [i for i in ranked[:MOST_COLORS] if counts[i]]
        scale, spare = WHOLE / sum(counts), MOST_COLORS - len(largest)
        colors = [candidates[i] for i in largest]
        return _RECORD.pack(
            *[int(counts[i] * scale) for i in largest] + [0] * spare,
            *[code for color in colors for code in _codes(color, self.bits)] + [0] * 3 * spare,
            self._high_variances(pixels, _as_bytes(colors)).tobytes() if self.variance else b"",
            len(largest),
            _coherency(pixels, _as_bytes(colors)) if self.coherency else 0,
        )

    def wrap(self, data: bytes) -> DominantColors:
        return DominantColors(self, data)

    def to_fields(self, record: Any) -> dict[str, Any]:
        values, shares, indices = [], record["shares"].tolist(), record["indices"].tolist()
        for i in range(record["count"]):
            value = {"Percentage": shares[i] >> PERCENTAGE_SHIFT, "Index": indices[i]}
            if self.variance:
                value["ColorVariance"] = record["variances"][i].tolist()
            values.append(value)
        return {
            "ColorSpace": "RGB",
            "NumOfBins": [2**self.bits] * 3,
            "SpatialCoherency": int(record["coherency"]),
            "Value": values,
        }

    def colors_and_shares(self, records: Records) -> NDArray[np.float64]:
        """(pictures, 8, 4): R, G and B from 0 to 255, and the share. Spare places are zeros."""
        colors = np.dstack([SRGB.levels(self.bits)[records["indices"]], records["shares"] / WHOLE])
        colors[np.arange(MOST_COLORS) >= records["count"][:, None]] = 0
        return colors

    def extras(self, record: Any) -> dict[str, Any]:
        return {"Shares": record["shares"][: record["count"]].tolist()}

    def from_fields(self, fields: Fields) -> bytes:
        values = _listed_colors(fields)
        size = len(values)
        if not 1 <= size <= MOST_COLORS:
            raise FormatError(f"there are {size} dominant colours where 1 to 8 belong")
        percentages = _of_each(values, "Percentage", 1, 31)
        if "Shares" in fields:
            shares = integers(fields, "Shares", size, 0, 0xFFFF)
            if [share >> PERCENTAGE_SHIFT for share in shares] != percentages:
                raise FormatError("Shares disagrees with the Percentage values: remove it")
        else:  # The middle of each step.
            shares = [(2 * each + 1) << (PERCENTAGE_SHIFT - 1) for each in percentages]
        spare = [0] * (MOST_COLORS - size)
        return _RECORD.pack(
            *shares + spare,
            *_of_each(values, "Index", 3, 2**self.bits - 1) + 3 * spare,
            bytes(_of_each(values, "ColorVariance", 3, 1)) if self.variance else b"",
            size,
            integers(fields, "SpatialCoherency", 1, 0, 31)[0] if self.coherency else 0,
        )

    @classmethod
    def implied_options(cls, fields: Fields) -> dict[str, Any]:
        if fields.get("ColorSpace", "RGB") != "RGB":
            raise FormatError(f"ColorSpace is {fields['ColorSpace']!r:.40}: only RGB is read")
        fields = {"NumOfBins": [32] * 3, "SpatialCoherency": 0, **fields}
        bins = integers(fields, "NumOfBins", 3, 2, 4096)
        if len(set(bins)) > 1 or bins[0].bit_count() != 1:
            raise FormatError(f"NumOfBins is {bins}: one power of two must serve R, G and B")
        return {
            "bits": bins[0].bit_length() - 1,
            "variance": "ColorVariance" in set().union(*_listed_colors(fields)),
            "coherency": integers(fields, "SpatialCoherency", 1, 0, 31)[0] > 0,
        }

    def shared_with(self, other: Self) -> Self:
        return replace(
            self,
            bits=max(self.bits, other.bits),
            variance=self.variance and other.variance,
            coherency=self.coherency and other.coherency,
        )

    def convert(self, value: Description) -> bytes | None:
        source = value.descriptor
        assert isinstance(source, DominantColor)
        if self.variance > source.variance or self.coherency > source.coherency:
            return None
        records = value.records.copy()
        colors = records["indices"][0, : records["count"][0]]
        colors[:] = [_codes(tuple(color), self.bits) for color in SRGB.levels(source.bits)[colors]]
        records["variances"] *= self.variance
        records["coherency"] *= self.coherency
        return records.tobytes()

    def _high_variances(self, pixels: Pixels, colors: NDArray[np.uint8]) -> NDArray[np.bool_]:
        """For each colour, whether its pixels scatter widely around it in L*, u* and v*."""
        centres = SRGB.convert(colors).T
        squares, counts = np.zeros((len(colors), 3)), np.zeros((len(colors), 1))
        for strip in _strips(pixels, overlap=0):
            flat = strip.reshape(-1, 3)
            planes, painted = SRGB.convert(flat), self.paint(flat, colors)
            for i, color in enumerate(colors):
                members = planes[:, (painted == color).all(axis=1)].T
                squares[i] += np.square(members - centres[i]).sum(axis=0, dtype=np.float64)
                counts[i] += len(members)
        high: NDArray[np.bool_] = squares > _HIGH_VARIANCE * counts
        return high


def squared_distances(pixels: Pixels, colors: NDArray[np.uint8]) -> NDArray[np.float32]:
    """(colours, pixels): the squared L*u*v* distances of a list of pixels."""
    planes = SRGB.convert(pixels)
    return np.array([np.square(planes - c[:, None]).sum(axis=0) for c in SRGB.convert(colors).T])


def _listed_colors(fields: Fields) -> list[Fields]:
    values = fields.get("Value", [])
    if not isinstance(values, list) or set(map(type, values)) - {dict}:
        raise FormatError(f"Value holds {values!r:.40} where a list of colours belongs")
    return values


def _of_each(colors: list[Fields], name: str, count: int, high: int) -> list[int]:
    try:  # All at once is quicker. One by one takes every form, and names a fault.
        own = [color[name] for color in colors]
        flat = own if count == 1 else [n for each in own if len(each) == count for n in each]
        return integers({name: flat}, name, count * len(colors), 0, high)
    except KeyError, TypeError, FormatError:
        return [number for color in colors for number in integers(color, name, count, 0, high)]


@lru_cache(maxsize=512)  # Fixed colours come again and again.
def _codes(color: tuple[float, ...], bits: int) -> list[int]:
    steps, dropped = 2 ** max(0, bits - 8), max(0, 8 - bits)
    return [int(part * steps + 0.5) >> dropped for part in color]


def _as_bytes(colors: Colors) -> NDArray[np.uint8]:
    return np.array(colors).round().astype(np.uint8)


def _strips(pixels: Pixels, overlap: int) -> Iterator[Pixels]:
    """Bands of rows, which bound the memory that floating-point copies take."""
    height = max(1, _STRIP_PIXELS // pixels.shape[1])
    for top in range(0, len(pixels) - overlap, height):
        yield frozen(pixels[top : top + height + overlap])


def _coherency(pixels: Pixels, colors: NDArray[np.uint8]) -> int:
    """From 1 to 31: how often a pixel's neighbours are near the first colour that it is near."""
    agreeing = pairs = 0
    bit = (1 << np.arange(len(colors), dtype=np.uint8))[:, None]
    for number, strip in enumerate(_strips(pixels, overlap=min(1, len(pixels) - 1))):
        is_near = squared_distances(strip.reshape(-1, 3), colors) < SQUARED_RADIUS
        near = (is_near * bit).sum(axis=0, dtype=np.uint8).reshape(strip.shape[:2])
        new_rows = near[min(number, 1) :]
        for first, second in (
            (new_rows[:, :-1], new_rows[:, 1:]),
            (near[:-1], near[1:]),
            (near[:-1, :-1], near[1:, 1:]),
            (near[:-1, 1:], near[1:, :-1]),
        ):
            # x & -x keeps the lowest bit: the pixel's owner.
            agreeing += int(np.count_nonzero(first & -first & second))
            agreeing += int(np.count_nonzero(second & -second & first))
            pairs += 2 * first.size
    share = agreeing / pairs if pairs else 1.0
    return 1 if share < 0.7 else 2 + int(29 * (share - 0.7) / 0.3 + 0.5)
