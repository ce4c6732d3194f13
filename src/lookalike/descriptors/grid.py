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
from lookalike.kernels.lanes import (
    add,
    load,
    multiply,
    pair_products,
    signed,
    spread,
    subtract,
    total,
    widened,
)
from lookalike.kernels.prefetch import prefetch_row

SIDE = 8
_CELLS = SIDE * SIDE
_DTYPE = np.dtype([("colors", "u1", (_CELLS, 3))])
_FULL_WEIGHT = 63
_FORGIVEN_SHIFT = 0.7
_RUN = 16  # Cells that the scan takes at a time.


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
        distances, weight = np.empty(len(rows)), float(query[3 * _CELLS :].sum())
        _scan(query, vectors, rows, weight, _FORGIVEN_SHIFT / weight, 0.0, distances)
        return distances

    def floor(self, query: Vectors) -> tuple[Metric, Vectors] | None:
        *colors, weights = _in_blocks(query)
        least = weights.min(axis=1)
        if 8 * least.sum() < weights.sum():  # Thin strokes fill too few blocks.
            return None
        means = np.round(np.mean(colors, axis=2))
        return _BlockFloor(), frozen(np.concatenate([*means, least, [weights.sum()]]).astype("i2"))

    def typical(self, descriptor: Descriptor) -> float:
        return 32.0

    def _weighted(self, records: Records, weights: NDArray[Any]) -> Vectors:
        codes = np.round(_FULL_WEIGHT * weights)
        return frozen(np.append(self.vectors(Grid(), records)[0], codes).astype(np.int16))


@dataclass(frozen=True, kw_only=True)
class _BlockFloor(GridMetric):
    """The same over blocks of four cells, each at the least of their weights.

    Cells differ no less than their means do. And to forgive 0.7 of the mean shift is to forgive
    any shift at a price, which carries over to lower weights.
    """

    def vectors(self, descriptor: Descriptor, records: Records) -> Vectors:
        sums = _in_blocks(super().vectors(descriptor, records)).sum(axis=2, dtype=np.uint16)
        return ((sums + 2) // 4).astype(np.uint8).reshape(len(records), -1)

    def measure(
        self, descriptor: Descriptor, query: Vectors, vectors: Vectors, rows: Rows
    ) -> Distances:
        distances, own, weight = (
            np.empty(len(rows)),
            int(query[-_RUN - 1 : -1].sum()),
            query[-1] / 4,
        )
        forgiven = 1 / (own + (1 / _FORGIVEN_SHIFT - 1) * weight)
        rounding = math.sqrt(3 * own / weight) / 2  # Of both means, by half a step each.
        _scan(query, vectors, rows, weight, forgiven, rounding, distances)
        return distances


def _in_blocks(planes: Vectors) -> Vectors:
    """(planes, blocks, 4), from planes of cells that lie end to end."""
    half = SIDE // 2
    return planes.reshape(-1, half, 2, half, 2).swapaxes(2, 3).reshape(-1, half * half, 4)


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
def _scan(
    query: Vectors,
    vectors: Vectors,
    rows: Rows,
    weight: float,
    forgiven: float,
    allowance: float,
    out: Distances,
) -> None:
    """A vector is three planes of cells, and the query has a fourth, of weights."""
    cells, ones = vectors.shape[1] // 3, spread(1, load(query, 0, _RUN))
    zero = spread(0, pair_products(ones, ones))
    for position in range(len(rows)):
        prefetch_row(vectors, rows, position + 16, 3 * cells)
        row, squares, shift = rows[position] * 3 * cells, zero, 0.0
        for plane in range(3):
            shifts = zero
            for run in range(cells // _RUN):
                at = plane * cells + run * _RUN
                gaps = subtract(
                    load(query, at, _RUN), signed(widened(load(vectors, row + at, _RUN)))
                )
                weighted = multiply(gaps, load(query, 3 * cells + run * _RUN, _RUN))
                squares = add(squares, pair_products(weighted, gaps))
                shifts = add(shifts, pair_products(weighted, ones))
            shift += float(total(shifts)) ** 2
        out[position] = total(squares) - forgiven * shift
    for position in range(len(out)):
        out[position] = max(math.sqrt(out[position] / weight) / 2 - allowance, 0.0)
