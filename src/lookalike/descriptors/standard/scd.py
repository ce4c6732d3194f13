"""Scalable Color: the Haar transform of a 256-bin HSV histogram."""

import struct
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Vectors
from lookalike.common.options import option
from lookalike.descriptors._counting import count_labels
from lookalike.descriptors._hue import hsv_bins
from lookalike.descriptors._l1 import L1Metric
from lookalike.descriptors.base import (
    Description,
    Descriptor,
    Fields,
    Metric,
    Pixels,
    Records,
    integers,
)
from lookalike.kernels import kernel

# fmt: off
_AMPLITUDE_STEPS = np.array([1, 3, 10, 22, 41, 67, 102, 145, 198, 262, 336, 422, 520, 630, 753])
_OFFSETS = np.array([
    217, -71, -27, -54, -8, -14, -22, -29, -6, -13, -11, -22, -9, -14, -19, -22,
    0, -1, 0, -2, 1, -5, 0, 0, 2, -2, -2, 0, 3, -5, -1, 4,
    0, 0, 0, -1, 0, 0, -1, -2, -1, -1, -1, -3, -1, -2, -4, -5,
    -1, 0, -2, -2, -2, -3, -3, 0, 0, 0, 0, 2, -1, 0, 3, 3,
    0, 0, 0, 0, 0, 0, 0, -1, -1, -1, -2, -1, -2, -2, -2, -1,
    0, 0, 0, -1, 0, 0, -1, -1, -2, -1, -2, -1, -3, -3, -2, 0,
    0, 0, 0, -1, 0, 0, -2, -2, -2, -2, -2, -1, -3, -3, -1, 0,
    1, 0, 0, -1, 0, 0, -1, 0, -1, -1, -1, 0, -1, 0, 1, -1,
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
    0, 0, 0, 1, 0, 0, -1, 1, 0, 0, 0, 0, 0, 0, -1, 0,
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1,
    0, 0, 0, 1, 0, 0, -1, 2, 0, 0, 0, 0, 0, 0, -1, 1,
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, -1, 1,
    0, 0, -1, 1, 0, -1, -1, 2, 0, 0, 0, 0, 0, -1, 0, 1,
    1, 0, -1, 0, 0, 0, 0, 1, 0, 0, -1, 0, 0, 0, 0, 1,
    0, 0, 0, 0, 0, -1, 0, 1, 0, 0, 0, 0, 0, -1, 0, -1,
])
_MAGNITUDE_BITS = np.array([
    8, 8, 7, 8, 6, 6, 6, 7, 5, 6, 5, 6, 6, 6, 6, 6,
    3, 4, 2, 5, 4, 5, 4, 6, 4, 5, 4, 6, 4, 5, 5, 6,
    2, 2, 2, 4, 2, 2, 4, 4, 4, 3, 4, 4, 4, 4, 4, 4,
    4, 2, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 5, 4,
    1, 1, 2, 3, 1, 1, 2, 3, 3, 3, 4, 4, 4, 4, 4, 4,
    2, 1, 2, 3, 1, 2, 3, 4, 4, 3, 4, 4, 4, 4, 4, 4,
    2, 2, 2, 3, 2, 2, 4, 4, 4, 3, 4, 4, 4, 4, 4, 4,
    3, 2, 3, 3, 2, 3, 3, 3, 3, 2, 3, 3, 4, 4, 4, 4,
    1, 1, 2, 2, 1, 1, 2, 2, 1, 1, 2, 3, 1, 1, 2, 2,
    2, 1, 2, 3, 1, 2, 3, 3, 2, 2, 2, 3, 2, 2, 3, 3,
    2, 1, 2, 2, 1, 1, 2, 2, 2, 1, 2, 3, 1, 2, 3, 3,
    2, 1, 2, 4, 2, 2, 4, 4, 2, 2, 2, 3, 2, 2, 3, 4,
    2, 1, 2, 2, 1, 2, 3, 3, 2, 1, 2, 3, 2, 2, 4, 4,
    2, 1, 2, 4, 2, 3, 4, 4, 2, 2, 2, 3, 2, 2, 3, 3,
    2, 1, 2, 2, 2, 2, 2, 3, 2, 1, 2, 3, 2, 2, 3, 3,
    2, 1, 2, 3, 2, 2, 3, 3, 2, 2, 2, 2, 2, 2, 2, 3,
])
# fmt: on
_LIMITS = 2**_MAGNITUDE_BITS - 1
_HAAR_STRIDES = (1, 16, 64, 2, 32, 128, 4, 8)
# What the earliest stages of the transform split off comes last.
_ORDER = np.array(
    sorted(range(256), key=lambda i: -min((s for s in range(4) if i & _HAAR_STRIDES[s]), default=4))
)
_DISCARDED_PLANES = (0, 1, 2, 3, 4, 6, 8)
_TYPICAL = {  # By the number of coefficients, and then in the order of _DISCARDED_PLANES.
    16: (460, 230, 110, 52, 23, 6, 5.5),
    32: (560, 275, 130, 60, 27, 11, 10.5),
    64: (660, 320, 150, 66, 38, 22, 21.5),
    128: (760, 355, 165, 80, 56, 40, 40),
    256: (850, 390, 190, 110, 87, 70, 70),
}


@dataclass(frozen=True, kw_only=True)
class CoefficientMetric(L1Metric):
    """L1 on the signed coefficients."""

    def vectors(self, descriptor: ScalableColor, records: Records) -> Vectors:
        return np.ascontiguousarray(records["coefficients"])

    def unit(self) -> float:
        return 1.0

    def typical(self, descriptor: ScalableColor) -> float:
        column = _DISCARDED_PLANES.index(descriptor.discarded_planes)
        return _TYPICAL[descriptor.coefficients][column]


@dataclass(frozen=True, kw_only=True)
class ScalableColor(Descriptor):
    """The MPEG-7 Scalable Color Descriptor."""

    name: ClassVar[str] = "scd"
    title: ClassVar[str] = "Scalable colour"
    metric_type: ClassVar[type[Metric]] = CoefficientMetric

    coefficients: int = option(256, choices=tuple(_TYPICAL))
    discarded_planes: int = option(0, choices=_DISCARDED_PLANES)

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype([("coefficients", "<i2", self.coefficients)])

    def extract(self, pixels: Pixels) -> bytes:
        coefficients = np.empty(256, np.int16)
        _extract(pixels.ravel(), coefficients)
        return self._reduced(coefficients)

    def to_fields(self, record: Any) -> dict[str, Any]:
        return {
            "numOfCoeff": self.coefficients,
            "numOfBitplanesDiscarded": self.discarded_planes,
            "Coeff": record["coefficients"].tolist(),
        }

    def from_fields(self, fields: Fields) -> bytes:
        coefficients = integers(fields, "Coeff", self.coefficients, -255, 255)
        return struct.pack(f"<{self.coefficients}h", *coefficients)

    @classmethod
    def implied_options(cls, fields: Fields) -> dict[str, Any]:
        return {
            "coefficients": integers(fields, "numOfCoeff", 1, 16, 256)[0],
            "discarded_planes": integers(fields, "numOfBitplanesDiscarded", 1, 0, 8)[0],
        }

    def shared_with(self, other: Self) -> Self:
        return replace(self, coefficients=min(self.coefficients, other.coefficients))

    def convert(self, value: Description) -> bytes | None:
        source = value.descriptor
        assert isinstance(source, ScalableColor)
        if (
            self.coefficients > source.coefficients
            or self.discarded_planes != source.discarded_planes
        ):
            return None
        return value.data[: self.dtype.itemsize]

    def _reduced(self, coefficients: NDArray[np.int16]) -> bytes:
        if planes := self.discarded_planes:
            shortened = np.sign(coefficients) * (np.abs(coefficients) >> planes)
            coefficients = np.where(planes < _MAGNITUDE_BITS, shortened, coefficients >= 0)
        return coefficients[: self.coefficients].astype("<i2").tobytes()


@kernel
def _extract(samples: NDArray[np.uint8], coefficients: NDArray[np.int16]) -> None:
    bins, area = count_labels(hsv_bins(samples)), len(samples) // 3
    for i in range(256):
        amplitude = int(2047 * bins[i] / area + 0.49999)
        bins[i] = 0
        for step in _AMPLITUDE_STEPS:
            bins[i] += amplitude >= step
    spent = 0
    for stride in _HAAR_STRIDES:
        spent |= stride
        for i in range(256):
            if not i & spent:
                bins[i], bins[i + stride] = bins[i] + bins[i + stride], bins[i + stride] - bins[i]
    for k in range(256):
        coefficients[k] = min(max(bins[_ORDER[k]] - _OFFSETS[k], -_LIMITS[k]), _LIMITS[k])
