"""Edge Histogram: how often five kinds of edge occur in each of 4x4 sub-images."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Vectors, frozen
from lookalike.common.options import option
from lookalike.descriptors._l1 import L1Metric
from lookalike.descriptors.base import (
    Descriptor,
    Fields,
    Metric,
    Pixels,
    Records,
    integers,
    scanlines,
)
from lookalike.kernels import helper, kernel
from lookalike.nearest.embedding import Embedding

EDGE_TYPES = ("vertical", "horizontal", "45 degrees", "135 degrees", "non-directional")
_NO_EDGE = len(EDGE_TYPES)
_LEAST_SIDE = 70
_LONGEST_ENLARGED = 1 << 16  # A longer strip is sampled first, to bound the memory.
_DTYPE = np.dtype([("codes", "u1", (16, 5))])

# The share of blocks that each code stands for, by edge type, in millionths.
_LEVELS = np.array(
    [
        [10867, 57915, 99526, 144849, 195573, 260504, 358031, 530128],
        [12266, 69934, 125879, 182307, 243396, 314563, 411728, 564319],
        [4193, 25852, 46860, 68519, 93286, 123490, 161505, 228960],
        [4174, 25924, 46232, 67163, 89655, 115391, 151904, 217745],
        [6778, 51667, 108650, 166257, 224226, 285691, 356375, 450972],
    ],
    np.int32,
)
_MIDPOINTS = (_LEVELS[:, :-1] / 1e6 + _LEVELS[:, 1:] / 1e6) / 2

_SUB_IMAGES = np.arange(16).reshape(4, 4)
_SQUARES = [
    _SUB_IMAGES[y : y + 2, x : x + 2].ravel() for y, x in ((0, 0), (0, 2), (2, 0), (2, 2), (1, 1))
]
_SEMI_GLOBAL_GROUPS = np.array([*_SUB_IMAGES.T, *_SUB_IMAGES, *_SQUARES])
_TYPICAL = {"all": 14.0, "local": 7.8, "semi-global": 4.8, "global": 1.5}


def _levels(records: Records) -> NDArray[np.int32]:
    """The reconstruction values, in millionths: (pictures, sub-images, edge types)."""
    levels: NDArray[np.int32] = _LEVELS[np.arange(5), records["codes"]]
    return levels


def match_weights(records: Records) -> NDArray[np.float64]:
    """The second paper's MW: the mean of the five edge types' totals, times 1/1000."""
    totals: NDArray[np.int64] = _levels(records).sum(axis=(1, 2), dtype=np.int64)
    return totals / 1e6 / len(EDGE_TYPES) / 1000


@dataclass(frozen=True, kw_only=True)
class EdgeMetric(L1Metric):
    """L1 on the 80 local bins, the 65 semi-global ones, the 5 global ones (weight 5), or all."""

    matching: str = option("all", choices=tuple(_TYPICAL))

    def vectors(self, descriptor: Descriptor, records: Records) -> Vectors:
        # Sixteen times each mean, which keeps every bin a whole number.
        levels = _levels(records)
        bins = {
            "local": 16 * levels,
            "semi-global": 4 * levels[:, _SEMI_GLOBAL_GROUPS].sum(axis=2, dtype=np.int32),
            "global": 5 * levels.sum(axis=1, keepdims=True, dtype=np.int32),
        }
        chosen = np.hstack([*bins.values()]) if self.matching == "all" else bins[self.matching]
        return chosen.reshape(len(records), chosen.shape[1] * 5)

    def embedding(self, descriptor: Descriptor) -> Embedding:
        def points(vectors: Vectors) -> Vectors:
            # In quarters, a global bin has about the range of the others and shares their scale.
            return np.hstack([vectors[:, :-5], np.tile(vectors[:, -5:] // 4, 4)])

        plain = super().embedding(descriptor)
        return plain._replace(points=points) if self.matching == "all" else plain

    def unit(self) -> float:
        return 1 / 16e6

    def typical(self, descriptor: Descriptor) -> float:
        return _TYPICAL[self.matching]


@dataclass(frozen=True, kw_only=True)
class EdgeHistogram(Descriptor):
    """The MPEG-7 Edge Histogram Descriptor."""

    name: ClassVar[str] = "ehd"
    title: ClassVar[str] = "Edge histogram"
    metric_type: ClassVar[type[Metric]] = EdgeMetric

    blocks: int = option(1100, between=(64, 100_000))
    edge_threshold: float = option(11.0, between=(0, 255))

    @property
    def dtype(self) -> np.dtype[Any]:
        return _DTYPE

    def extract(self, pixels: Pixels) -> bytes:
        if min(pixels.shape[:2]) < _LEAST_SIDE:
            pixels = _enlarged_grey(pixels)
        height, width, _ = pixels.shape
        half_block = max(1, math.isqrt(height * width // self.blocks) // 2)
        # In a long strip, blocks of the usual area would leave whole sub-images without one.
        short = min(height, width)
        while 2 * half_block + short % (2 * half_block) > short / 4:
            half_block -= 1
        codes = np.empty((16, 5), np.uint8)
        _extract(scanlines(pixels), half_block, self.edge_threshold, codes)
        return codes.tobytes()

    def to_fields(self, record: Any) -> dict[str, Any]:
        return {"BinCounts": record["codes"].ravel().tolist()}

    def from_fields(self, fields: Fields) -> bytes:
        return bytes(integers(fields, "BinCounts", 80, 0, 7))


def _enlarged_grey(pixels: Pixels) -> Pixels:
    """Grey levels, enlarged bilinearly until the short side is 70, repeating the last pixel."""
    row_step, column_step = (math.ceil(side / _LONGEST_ENLARGED) for side in pixels.shape[:2])
    grey = (pixels[::row_step, ::column_step].sum(axis=2) // 3).astype(np.float64)
    scale = _LEAST_SIDE / min(grey.shape)
    for _ in range(2):
        side = len(grey)
        # The cap keeps a picture one pixel high from growing 4,900 times.
        stretch = min(scale, max(1, 64 * _LEAST_SIDE / side))
        source = np.arange(int(side * stretch + 0.5)) / stretch
        before = np.minimum(source.astype(np.intp), side - 1)
        part = (source - before)[:, None]
        grey = (grey[before] * (1 - part) + grey[np.minimum(before + 1, side - 1)] * part).T
    return frozen((grey + 0.5).astype(np.uint8)[..., None].repeat(3, axis=2))


@kernel
def _extract(
    lines: NDArray[np.uint8], half: int, threshold: float, codes: NDArray[np.uint8]
) -> None:
    height, width = lines.shape[0], lines.shape[1] // 3
    across = width // (2 * half)
    counts = np.zeros((16, _NO_EDGE + 1), np.int32)
    sums = np.empty((2, width), np.int32)
    quarters = np.empty((4, across), np.int32)
    kinds = np.empty(across, np.int32)
    area = half * half
    for top in range(0, height - 2 * half + 1, 2 * half):
        for lower in range(2):
            for x in range(width):
                sums[lower, x] = 0
            for y in range(top + lower * half, top + (lower + 1) * half):
                _add_grey(lines[y], sums[lower])
        for quarter in range(4):
            _sum_runs(sums[quarter // 2], (quarter % 2) * half, half, quarters[quarter])
        for block in range(across):
            kinds[block] = _edge_type(
                quarters[0, block] / area,
                quarters[1, block] / area,
                quarters[2, block] / area,
                quarters[3, block] / area,
                threshold,
            )
        sub_image = first_in_row = 4 * (4 * top // height)
        for block in range(across):
            while 8 * half * block >= (sub_image - first_in_row + 1) * width:
                sub_image += 1
            counts[sub_image, kinds[block]] += 1

    for sub_image in range(16):
        blocks = 0
        for kind in range(_NO_EDGE + 1):
            blocks += counts[sub_image, kind]
        for kind in range(_NO_EDGE):
            share = counts[sub_image, kind] / max(blocks, 1)
            code = 0
            for step in range(7):
                code += share > _MIDPOINTS[kind, step]
            codes[sub_image, kind] = code


@helper
def _add_grey(line: NDArray[np.uint8], sums: NDArray[np.int32]) -> None:
    for x in range(len(sums)):
        sums[x] += np.uint16(line[3 * x] + line[3 * x + 1] + line[3 * x + 2]) // np.uint16(3)


@helper
def _sum_runs(sums: NDArray[np.int32], start: int, half: int, out: NDArray[np.int32]) -> None:
    """Sum `half` columns from `start` on, in every block."""
    for block in range(len(out)):
        total = 0
        for x in range(half):
            total += sums[np.uint64(start + 2 * half * block + x)]
        out[block] = total


@helper
def _edge_type(p: float, q: float, r: float, s: float, threshold: float) -> int:
    """The strongest edge among the quarter means (p q / r s). Rounding decides ties, as in XM."""
    strengths = (
        abs((p + r) - (q + s)),
        abs((p + q) - (r + s)),
        math.sqrt(2) * abs(p - s),
        math.sqrt(2) * abs(q - r),
        2 * abs(((p - q) - r) + s),
    )
    kind, strongest = 0, strengths[0]
    for other in range(1, _NO_EDGE):
        if strengths[other] > strongest:
            kind, strongest = other, strengths[other]
    return kind if strongest >= threshold else _NO_EDGE
