"""Grid: the mean colours of 8x8 cells. Search by sketch reads it."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Distances, Rows, Vectors, frozen
from lookalike.descriptors._luv import to_squeezed_bytes
from lookalike.descriptors._resample import planes_of_size
from lookalike.descriptors.base import (
    Description,
    Descriptor,
    Fields,
    Metric,
    Pixels,
    Records,
    integers,
)
from lookalike.errors import UsageError
from lookalike.kernels import kernel

SIDE = 8
_CELLS = SIDE * SIDE
_DTYPE = np.dtype([("colors", "u1", (_CELLS, 3))])
_FULL_WEIGHT = 63
_FORGIVEN_SHIFT = 0.7


@dataclass(frozen=True, kw_only=True)
class GridMetric(Metric):
    """The root mean square of the cells' L*u*v* differences, less most of any overall shift.

    A query carries a weight for each cell, so that blank parts of a sketch count for nothing.
    """

    def vectors(self, descriptor: Descriptor, records: Records) -> Vectors:
        return to_squeezed_bytes(records["colors"])

    def vector(self, value: Description) -> Vectors:
        return self._weighted(value.records, np.ones(_CELLS))

    def sketch(self, painting: NDArray[np.uint8]) -> Vectors:
        """The query for an RGBA painting."""
        opacity = painting[..., 3:].astype(np.uint16)
        inked = frozen(((painting[..., :3] * opacity + 127) // 255).astype(np.uint8))
        cover = planes_of_size(frozen(painting[..., [3, 3, 3]]), SIDE, SIDE)[0].ravel()
        if not cover.any():
            raise UsageError("the sketch is blank: paint some of it, as transparent means anything")
        colors = planes_of_size(inked, SIDE, SIDE).reshape(3, -1) * 255 / np.maximum(cover, 1e-6)
        records = np.frombuffer(colors.T.round().clip(0, 255).astype(np.uint8).tobytes(), _DTYPE)
        return self._weighted(records, cover / cover.max())

    def measure(
        self, descriptor: Descriptor, query: Vectors, vectors: Vectors, rows: Rows
    ) -> Distances:
        distances = np.empty(len(rows))
        _scan(query, vectors, rows, distances)
        return distances

    def typical(self, descriptor: Descriptor) -> float:
        return 32.0

    def _weighted(self, records: Records, weights: NDArray[Any]) -> Vectors:
        codes = np.round(_FULL_WEIGHT * weights)
        return frozen(np.append(self.vectors(Grid(), records)[0], codes).astype(np.int16))


@dataclass(frozen=True, kw_only=True)
class Grid(Descriptor):
    """The mean sRGB colour of each cell, row by row. Not MPEG-7."""

    name: ClassVar[str] = "grid"
    metric_type: ClassVar[type[Metric]] = GridMetric

    @property
    def dtype(self) -> np.dtype[Any]:
        return _DTYPE

    def extract(self, pixels: Pixels) -> bytes:
        planes = planes_of_size(pixels, SIDE, SIDE).reshape(3, -1)
        return (planes.T + np.float32(0.5)).astype(np.uint8).tobytes()

    def to_fields(self, record: Any) -> dict[str, Any]:
        return {"Colors": record["colors"].ravel().tolist()}

    def from_fields(self, fields: Fields) -> bytes:
        return bytes(integers(fields, "Colors", 3 * _CELLS, 0, 255))


@kernel
def _scan(query: Vectors, vectors: Vectors, rows: Rows, out: Distances) -> None:
    weights, total_weight = query[3 * _CELLS :], 0
    for cell in range(_CELLS):
        total_weight += weights[cell]
    scale = 1 / total_weight
    for position in range(len(rows)):
        vector = vectors[rows[position]]
        squares = lighter = redder = yellower = np.int32(0)
        for cell in range(_CELLS):
            dl = np.int16(vector[cell] - query[cell])
            du = np.int16(vector[_CELLS + cell] - query[_CELLS + cell])
            dv = np.int16(vector[2 * _CELLS + cell] - query[2 * _CELLS + cell])
            wl, wu, wv = (
                np.int16(weights[cell] * dl),
                np.int16(weights[cell] * du),
                np.int16(weights[cell] * dv),
            )
            squares = np.int32(squares + wl * dl + wu * du + wv * dv)
            lighter, redder, yellower = (
                np.int32(lighter + wl),
                np.int32(redder + wu),
                np.int32(yellower + wv),
            )
        shift = (lighter * lighter + redder * redder + yellower * yellower) * scale
        out[position] = math.sqrt((squares - _FORGIVEN_SHIFT * shift) * scale) / 2
