"""Dominant colours from 38 fixed ones (Ibrahim, Al-Zou'bi, Sahawneh and Makhadmeh)."""

from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Vectors, frozen
from lookalike.descriptors._counting import count_labels
from lookalike.descriptors.base import Metric, Pixels
from lookalike.descriptors.standard.dominant import Colors, DominantColor
from lookalike.descriptors.standard.dominant_metric import QuadraticMetric, colors_and_shares
from lookalike.kernels import helper, kernel
from lookalike.nearest.embedding import Embedding

# fmt: off
PALETTE = frozen(np.array([
    (255, 0, 0), (255, 102, 0), (255, 255, 153), (255, 255, 0), (128, 0, 0),
    (255, 153, 0), (255, 153, 51), (0, 51, 0), (51, 153, 51), (51, 51, 0),
    (128, 128, 51), (51, 153, 102), (153, 204, 0), (0, 255, 0), (0, 128, 0),
    (51, 102, 255), (153, 204, 255), (0, 0, 255), (0, 0, 128), (0, 204, 255),
    (200, 200, 200), (210, 210, 175), (255, 0, 255), (255, 153, 204), (0, 255, 255),
    (153, 51, 0), (153, 102, 51), (102, 128, 51), (204, 102, 0), (0, 0, 0),
    (255, 255, 255), (51, 102, 153), (0, 51, 102), (0, 128, 128), (51, 51, 153),
    (153, 51, 102), (204, 153, 255), (85, 75, 60),
], np.uint8))
"""The paper's Table 2."""
# fmt: on

_COLORS = PALETTE.astype(np.float64)
_LISTED: Colors = [tuple(color) for color in PALETTE.tolist()]

# |pixel - colour|² less |pixel|² is linear in the pixel. It is scaled by 64 to make room for the
# colour's number in the low bits, so the least score names the nearest colour, lowest on a tie.
_SCORE = np.column_stack(
    [-2 * 64 * _COLORS, 64 * np.square(_COLORS).sum(axis=1) + np.arange(len(PALETTE))]
).astype(np.int32)


@dataclass(frozen=True, kw_only=True)
class FixedColorMetric(QuadraticMetric):
    """Over fixed colours, the full form is Euclidean after one linear map."""

    def embedding(self, descriptor: FixedColors) -> Embedding | None:
        is_plain = self.form == "full" and not self.match_coherency and descriptor.bits >= 8
        return _embedding(self) if is_plain else None


@cache
def _embedding(metric: FixedColorMetric) -> Embedding | None:
    # Pictures of one colour each, by rising lightness, which tells the 38 apart.
    descriptor = FixedColors()
    flat = b"".join(descriptor.extract(frozen(color[None, None])) for color in PALETTE)
    pure = metric.vectors(descriptor, np.frombuffer(flat, descriptor.dtype))
    pure = frozen(pure[pure[:, 0].argsort()])
    colors, shares = colors_and_shares(pure)
    luv, rows = colors[:, :, 0], frozen(np.arange(len(pure)))
    gaps = np.array([metric.measure(descriptor, one, pure, rows) for one in pure]) / shares[0, 0]
    strengths, axes = np.linalg.eigh(1 - gaps**2 / 2)
    if strengths.min() <= 0:
        return None
    root = ((axes * np.sqrt(strengths)) @ axes.T).astype(np.float32)

    def points(vectors: Vectors) -> Vectors:
        colors, shares = colors_and_shares(vectors)
        numbers = np.searchsorted(luv[:, 0], colors[:, 0]).clip(max=len(luv) - 1)
        # An imported value can hold other colours.
        is_fixed = (luv[numbers] == colors.transpose(0, 2, 1)).all(axis=2)
        mapped: Vectors = np.einsum("pc,pcd->pd", np.where(is_fixed, shares, np.nan), root[numbers])
        return mapped

    return Embedding(points, norm=2)


@dataclass(frozen=True, kw_only=True)
class FixedColors(DominantColor):
    """Each pixel goes to the nearest fixed colour in RGB; the eight most frequent are kept."""

    name: ClassVar[str] = "frcfe"
    title: ClassVar[str] = "Dominant colours, FRCFE"
    metric_type: ClassVar[type[Metric]] = FixedColorMetric

    def palette(self, pixels: Pixels) -> tuple[Colors, list[int]]:
        return _LISTED, _count(pixels.ravel()).tolist()

    def paint(self, pixels: Pixels, colors: NDArray[np.uint8]) -> Pixels:
        painted: Pixels = PALETTE[nearest_fixed_colors(frozen(pixels).ravel())]
        return painted


@kernel
def _count(samples: NDArray[np.uint8]) -> NDArray[np.int64]:
    return count_labels(nearest_fixed_colors(samples))[: len(PALETTE)]


@kernel
def nearest_fixed_colors(samples: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """For each pixel of a flat array of R, G and B, the row of `PALETTE` that is nearest."""
    labels = np.empty(len(samples) // 3, np.uint8)
    for i in range(len(labels)):
        pixel = samples[3 * i], samples[3 * i + 1], samples[3 * i + 2]
        # Three short loops, because LLVM unrolls those and can then work on 16 pixels at once.
        least = min(_least(pixel, 0, 13), _least(pixel, 13, 26), _least(pixel, 26, 38))
        labels[i] = least & 63
    return labels


@helper
def _least(pixel: tuple[int, int, int], start: int, stop: int) -> np.int32:
    least = np.int32(2**31 - 1)
    for c in range(start, stop):
        score = _SCORE[c, 0] * pixel[0] + _SCORE[c, 1] * pixel[1] + _SCORE[c, 2] * pixel[2]
        least = min(least, np.int32(score + _SCORE[c, 3]))
    return least
