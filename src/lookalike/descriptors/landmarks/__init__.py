"""Landmarks: a picture's most telling spots, by which its crops and edits are found.

Each is one 64-bit word, or 0 where a plain picture has too few. From the lowest bit:

| Bits | Content |
|---|---|
| 38 | The code of its patch, the steadiest bits first. Mirroring leaves it as it is |
| 1 | Whether the patch was mirrored for that |
| 8, 8 | Its column and row, in 256ths of the long side |
| 5 | Its direction, in 32nds of a turn |
| 4 | Its scale, in thirds of an octave |
"""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Distances, Rows, Vectors
from lookalike.descriptors.base import Descriptor, Fields, Metric, Pixels, Records, integers
from lookalike.descriptors.landmarks.spots import ANGLE, SCALE, SIGN, Floats, X, Y, find_spots
from lookalike.kernels import helper, kernel, rounding_kernel
from lookalike.kernels.lanes import bit_count

Marks = NDArray[np.int64]

COUNT = 128
CODE_BITS = 38
MODEL = Path(__file__).with_name("model.npy")
"""Made by tools/fit_landmarks.py."""

DTYPE = np.dtype([("marks", "<i8", COUNT)])

_LEAST_OCTAVE = -8.5
_MATCHING_BITS = 6


def find_marks(pixels: Pixels, count: int = COUNT) -> Marks:
    """A picture's landmarks. A query can afford more than are stored."""
    marks = np.zeros(count, np.int64)
    _pack(*find_spots(pixels, count), _model(), marks)
    return marks


@helper
def bits_apart(first: int, second: int) -> int:
    """The distance between two landmarks' codes."""
    return bit_count((first ^ second) & ((1 << CODE_BITS) - 1))  # type: ignore[no-any-return]


@helper
def is_flipped(mark: int) -> int:
    """1 if a landmark's patch was mirrored. In a mirrored picture, every one is the other way."""
    return mark >> 38 & 1


@helper
def place_of(mark: int) -> complex:
    """Column and row, with the long side as 1."""
    return complex((mark >> 39 & 255) + 0.5, (mark >> 47 & 255) + 0.5) * (1 / 256)


@helper
def arrow_of(mark: int) -> complex:
    """A landmark's direction, as long as its scale."""
    return _ARROWS[mark >> 55 & 511]  # type: ignore[no-any-return]


_ARROWS = np.outer(
    2 ** (_LEAST_OCTAVE + np.arange(16) / 3), np.exp(2j * np.pi * np.arange(32) / 32)
).ravel()


@dataclass(frozen=True, kw_only=True)
class LandmarksMetric(Metric):
    """The share of two pictures' landmarks whose code has no match in the other picture."""

    def vectors(self, descriptor: Descriptor, records: Records) -> Vectors:
        return np.ascontiguousarray(records["marks"])

    def measure(self, descriptor: Any, query: Vectors, vectors: Vectors, rows: Rows) -> Distances:
        return _unmatched(query, vectors, rows)

    def typical(self, descriptor: Descriptor) -> float:
        return 1.0


@dataclass(frozen=True, kw_only=True)
class Landmarks(Descriptor):
    """Up to 128 spots, each with its place, direction, scale and the code of its surroundings."""

    name: ClassVar[str] = "landmarks"
    metric_type: ClassVar[type[Metric]] = LandmarksMetric

    @property
    def dtype(self) -> np.dtype[Any]:
        return DTYPE

    def extract(self, pixels: Pixels) -> bytes:
        return find_marks(pixels).astype("<i8").tobytes()

    def source_files(self) -> list[Path]:
        return [*super().source_files(), MODEL, MODEL.with_name("spots.py")]

    def to_fields(self, record: Any) -> dict[str, Any]:
        return {
            "Marks": np.frombuffer(record.tobytes(), "<u4").tolist()
        }  # JSON is exact to 53 bits.

    def from_fields(self, fields: Fields) -> bytes:
        return np.array(integers(fields, "Marks", 2 * COUNT, 0, 2**32 - 1), "<u4").tobytes()


@cache
def _model() -> Floats:
    model: Floats = np.load(MODEL)
    return model


@rounding_kernel
def _pack(places: Floats, patches: Floats, model: Floats, marks: Marks) -> None:
    for at in range(len(places)):
        place, flipped = places[at], False
        mark = int(place[SIGN] > 0)
        for bit in range(CODE_BITS):
            total = -model[bit, -2]
            for i in range(patches.shape[1]):
                total += patches[at, i] * model[bit, i]
            if bit:
                mark |= ((total > 0) != (flipped and model[bit, -1] > 0)) << bit
            else:
                flipped = total < 0
        mark |= flipped << 38 | int(place[X] * 256) << 39 | int(place[Y] * 256) << 47
        mark |= (round(place[ANGLE] * 16 / math.pi) & 31) << 55
        marks[at] = mark | min(max(round(3 * (place[SCALE] - _LEAST_OCTAVE)), 0), 15) << 60


@kernel
def _unmatched(query: Marks, vectors: Marks, rows: Rows) -> Distances:
    distances = np.empty(len(rows))
    for at in range(len(rows)):
        present = alone = 0
        for these, those in ((query, vectors[rows[at]]), (vectors[rows[at]], query)):
            for mark in these:
                matches = 0
                for other in those:
                    matches += (bits_apart(mark, other) <= _MATCHING_BITS) & (other != 0)
                present += mark != 0
                alone += mark != 0 and not matches
        distances[at] = alone / max(present, 1)
    return distances
