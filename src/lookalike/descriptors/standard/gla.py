"""Dominant colours by the generalised Lloyd algorithm: split, refine, merge.

It clusters an even sample of the picture, in integers, so the result is the same everywhere.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from lookalike.common.options import option
from lookalike.descriptors._luv import SRGB, to_srgb
from lookalike.descriptors.base import Pixels
from lookalike.descriptors.standard.dominant import (
    SQUARED_RADIUS,
    Colors,
    DominantColor,
    squared_distances,
)
from lookalike.descriptors.standard.dominant_metric import MOST_COLORS
from lookalike.kernels import helper, kernel

Integers = NDArray[np.int32]

_SAMPLE_SIZE = 4096
_STEPS = 16  # To a unit of L*u*v*. Squared distances times 8, and weighted sums, fit 32 bits.
_FULL_WEIGHT = 32
_HALF_WEIGHT_VARIANCE = 20**2
_MOST_ROUNDS = 200
_WEIGHT = 3  # The row of the weights among the points, and their column among the clusters.
_COUNT = 4


@dataclass(frozen=True, kw_only=True)
class LloydColors(DominantColor):
    """Clusters in CIE L*u*v*. With `weights`, smooth regions pull harder than textured ones."""

    name: ClassVar[str] = "gla"
    title: ClassVar[str] = "Dominant colours, GLA"

    weights: bool = option(False)

    def palette(self, pixels: Pixels) -> tuple[Colors, list[int]]:
        size = min(_SAMPLE_SIZE, pixels.size // 3)
        sample, points = np.empty((size, 3), np.uint16), np.empty((4, size), np.int32)
        _draw_sample(pixels, self.weights, sample, points[_WEIGHT])
        centres, counts = np.empty((MOST_COLORS, 3)), np.zeros(MOST_COLORS, np.int64)
        found = _cluster(SRGB.convert(sample), points, centres, counts)
        return [*map(tuple, to_srgb(centres[:found]).tolist())], counts[:found].tolist()

    def paint(self, pixels: Pixels, colors: NDArray[np.uint8]) -> Pixels:
        painted: Pixels = colors[squared_distances(pixels, colors).argmin(axis=0)]
        return painted


@kernel
def _draw_sample(
    pixels: Pixels, weigh: bool, sample: NDArray[np.uint16], weights: Integers
) -> None:
    """Take every pixel, or a golden-ratio lattice, which stripes and chequers cannot fool."""
    height, width, size = pixels.shape[0], pixels.shape[1], len(sample)
    for i in range(size):
        if size == height * width:
            y, x = i // width, i % width
        else:
            y, x = (
                (2 * i + 1) * height // (2 * _SAMPLE_SIZE),
                (i * 0x9E3779B9 & 0xFFFFFFFF) * width >> 32,
            )
        for channel in range(3):
            sample[i, channel] = pixels[y, x, channel]
        weights[i] = _smoothness(pixels, y, x) if weigh else 1


@helper
def _smoothness(pixels: Pixels, y: int, x: int) -> int:
    """A weight that falls with the variance of the grey level in the 3x3 neighbourhood."""
    count, total, squares = 0, 0.0, 0.0
    for row in range(max(y - 1, 0), min(y + 2, pixels.shape[0])):
        for column in range(max(x - 1, 0), min(x + 2, pixels.shape[1])):
            grey = (pixels[row, column, 0] + pixels[row, column, 1] + pixels[row, column, 2]) / 3
            count, total, squares = count + 1, total + grey, squares + grey * grey
    variance = squares / count - (total / count) * (total / count)
    return max(1, int(_FULL_WEIGHT / (1 + variance / _HALF_WEIGHT_VARIANCE) + 0.5))


@kernel
def _cluster(
    planes: NDArray[np.float32],
    points: Integers,
    centres: NDArray[np.float64],
    counts: NDArray[np.int64],
) -> int:
    """Fill `centres` and `counts`, and return the number of clusters."""
    for channel in range(3):
        for i in range(points.shape[1]):
            points[channel, i] = math.floor(planes[channel, i] * _STEPS + 0.5)
    clusters = np.zeros((MOST_COLORS, 5), np.int32)
    nearest = np.empty(points.shape[1], np.int32)

    size, previous, merged = 1, 0, False
    for round_ in range(_MOST_ROUNDS):
        distortion = _assign(points, clusters, size, nearest)
        gain = (previous - distortion) / max(previous, 1) if round_ > 1 else 1.0 - round_
        previous = distortion
        if not merged and gain < 0.02 and size < MOST_COLORS and distortion > 0:
            _split(points, clusters, size, nearest)
            size += 1
            _assign(points, clusters, size, nearest)
        elif not merged and (gain <= 0.01 or round_ == _MOST_ROUNDS - 2):
            size, merged = _merge(clusters, size), True
            continue
        _update(points, clusters, size, nearest)
        if merged:
            break

    for k in range(size):
        counts[k] = clusters[k, _COUNT]
        for channel in range(3):
            centres[k, channel] = clusters[k, channel] / _STEPS
    return size


@helper
def _assign(points: Integers, clusters: Integers, size: int, nearest: Integers) -> int:
    """Set `nearest` to 8 * squared distance + cluster, and return the weighted distortion."""
    for i in range(len(nearest)):
        nearest[i] = 2**31 - 1
    for k in range(size):
        lightness, u, v = clusters[k, 0], clusters[k, 1], clusters[k, 2]
        for i in range(len(nearest)):
            dl, du, dv = points[0, i] - lightness, points[1, i] - u, points[2, i] - v
            nearest[i] = min(nearest[i], np.int32(8 * (dl * dl + du * du + dv * dv) + k))
    distortion = 0
    for i in range(len(nearest)):
        distortion += (nearest[i] >> 3) * points[_WEIGHT, i]
    return distortion


@helper
def _update(points: Integers, clusters: Integers, size: int, nearest: Integers) -> None:
    """Move each centre to the weighted mean of its members."""
    for k in range(size):
        lightness = u = v = weight = count = np.int32(0)
        for i in range(len(nearest)):
            is_member = np.int32(nearest[i] & 7) == np.int32(k)
            pull = points[_WEIGHT, i] * is_member
            lightness = np.int32(lightness + pull * points[0, i])
            u = np.int32(u + pull * points[1, i])
            v = np.int32(v + pull * points[2, i])
            weight = np.int32(weight + pull)
            count = np.int32(count + is_member)
        clusters[k, _WEIGHT], clusters[k, _COUNT] = weight, count
        if count:
            for channel, total in enumerate((lightness, u, v)):
                clusters[k, channel] = math.floor(total / weight + 0.5)


@helper
def _split(points: Integers, clusters: Integers, size: int, nearest: Integers) -> None:
    """Part the most distorted cluster in two, a tenth of a deviation to either side."""
    worst, worst_distortion = 0, 0
    for k in range(size):
        distortion = 0
        for i in range(len(nearest)):
            distortion += (nearest[i] >> 3) * points[_WEIGHT, i] * (nearest[i] & 7 == k)
        if distortion > worst_distortion:
            worst, worst_distortion = k, distortion
    # The deviations take the signs of their covariance with the widest channel. Without them, a
    # cluster that is stretched across the step would not come apart.
    widest, widest_scatter = 0, 0
    for channel in range(3):
        scatter = _scatter(points, clusters, worst, nearest, channel, channel)
        clusters[size, channel] = math.ceil(
            0.1 * math.sqrt(scatter / max(clusters[worst, _WEIGHT], 1))
        )
        if scatter > widest_scatter:
            widest, widest_scatter = channel, scatter
    for channel in range(3):
        if _scatter(points, clusters, worst, nearest, channel, widest) < 0:
            clusters[size, channel] *= -1
    for channel in range(3):
        step = clusters[size, channel]
        clusters[size, channel] = clusters[worst, channel] + step
        clusters[worst, channel] -= step


@helper
def _scatter(
    points: Integers, clusters: Integers, k: int, nearest: Integers, a: int, b: int
) -> int:
    total = 0
    for i in range(len(nearest)):
        product = np.int32((points[a, i] - clusters[k, a]) * (points[b, i] - clusters[k, b]))
        total += int(product) * (points[_WEIGHT, i] * (nearest[i] & 7 == k))
    return total


@helper
def _merge(clusters: Integers, size: int) -> int:
    """Join the two closest centres while they are within the radius. Returns how many are left."""
    while size > 1:
        kept, gone, least = 0, 0, SQUARED_RADIUS * _STEPS**2 + 1
        for higher in range(size):
            for lower in range(higher):
                gap = 0
                for channel in range(3):
                    difference = clusters[higher, channel] - clusters[lower, channel]
                    gap += difference * difference
                if gap < least:
                    kept, gone, least = lower, higher, gap
        if gone == 0:
            break
        clusters[kept, _WEIGHT] += clusters[gone, _WEIGHT]
        part = clusters[gone, _WEIGHT] / max(clusters[kept, _WEIGHT], 1)
        size -= 1
        for channel in range(3):
            clusters[kept, channel] += int(
                part * (clusters[gone, channel] - clusters[kept, channel])
            )
        for column in range(5):
            clusters[gone, column] = clusters[size, column]
    return size
