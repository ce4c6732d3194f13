"""Where and how two aligned views differ, once their colours are matched."""

from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Array
from lookalike.duplicates.motion import Motion, motion
from lookalike.duplicates.tones import Planes
from lookalike.kernels import helper, kernel, rounding_kernel

Mask = NDArray[np.bool_]

_NOISE = 2.4
"""In greys: detail below this is the compression's own."""
_LEAST_CHANGE, _LEAST_COLOR_CHANGE = 9.0, 40.0
_LEAST_MASS = 100.0
"""The greys beyond the tolerance that a patch of change has in all, if it is no speck."""
_MOST_FADED = 2000.0
_SQUARE = np.ones((3, 3), np.uint8)


class Detail(NamedTuple):
    """How the fine detail compares."""

    mismatch: float
    """0 if it is the same, and about 1 if it is unrelated."""
    richness: float
    """The share of the pixels that has any to judge by."""
    pixels: float
    """The number of those in which it agrees."""
    motion: Motion


class Differences:
    """Compares two views. Changes that are more than noise or blur are joined into patches."""

    def __init__(self, planes: Planes, is_shared: Mask) -> None:
        self.planes, self.is_shared = planes, is_shared
        self.greys = np.empty((2, *is_shared.shape), np.float32)
        self.excess = np.empty(is_shared.shape, np.float32)
        """By how many greys each pixel's change exceeds its tolerance."""
        noise = _find_greys(planes, is_shared, self.greys)
        steps: list[Array] = [
            cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, _SQUARE) for grey in self.greys
        ]
        least = _LEAST_CHANGE + 2 * min(noise, 4)
        mass = _find_excess(planes, self.greys, steps[0], steps[1], is_shared, least, self.excess)
        self.labels = np.zeros(is_shared.shape, np.int32)
        """For each changed pixel, and those just around, the number of its patch from 1."""
        self.has_patches = mass > _LEAST_MASS and self._join_patches()

    @cached_property
    def detail(self) -> Detail:
        """Away from the patches."""
        is_clear = self.is_shared & (self.labels == 0) if self.has_patches else self.is_shared
        first, second = (grey - cv2.blur(grey, (5, 5)) for grey in self.greys)
        energy = cv2.blur(first * first + second * second, (7, 7))
        error, total = _weigh_detail(first, second, energy, is_clear)
        count = np.count_nonzero(is_clear) + 1
        # In a plain picture, the little that there is comes from compression.
        mismatch = error / (total + 0.03 * count)
        return Detail(mismatch, total / count, total - error, motion(self.greys, is_clear))

    def _join_patches(self) -> bool:
        is_changed = self.excess > 0
        near = cv2.dilate(is_changed.view(np.uint8), np.ones((5, 5), np.uint8))
        count, found = cv2.connectedComponents(near)
        labels: Array = found
        masses = np.bincount(labels[is_changed], self.excess[is_changed], count)
        slopes = np.zeros((3, count))
        _sum_slopes(self.greys, labels, slopes)
        # Where a filter has burnt a colour out, the same shapes show at another contrast.
        enough = np.where(slopes[0] > slopes[1:].min(axis=0), 0.7, 0.9)
        is_faded = (masses < _MOST_FADED) & (slopes[0] > enough * np.sqrt(slopes[1] * slopes[2]))
        is_kept = (masses > _LEAST_MASS) & ~is_faded
        self.labels = (is_kept.cumsum(dtype=np.int32) * is_kept)[labels]
        self.excess[self.labels == 0] = 0
        return bool(is_kept.any())


@kernel
def _sum_slopes(greys: Planes, labels: NDArray[np.int32], sums: NDArray[np.float64]) -> None:
    """For each patch: the product of the two views' slopes, and the square of each."""
    for y in range(len(labels) - 1):
        for x in range(labels.shape[1] - 1):
            label = labels[y, x]
            for down in range(2 if label else 0):
                a = greys[0, y + down, x + 1 - down] - greys[0, y, x]
                b = greys[1, y + down, x + 1 - down] - greys[1, y, x]
                sums[0, label] += a * b
                sums[1, label] += a * a
                sums[2, label] += b * b


@helper
def _grey(planes: Planes, y: int, x: int) -> float:
    red, green, blue = planes[0, y, x], planes[1, y, x], planes[2, y, x]
    return np.float32(0.3) * red + np.float32(0.59) * green + np.float32(0.11) * blue  # type: ignore[no-any-return]


@rounding_kernel
def _find_greys(planes: Planes, is_shared: Mask, greys: Planes) -> float:
    """Returns the usual difference between them."""
    first, second, total, count = planes[0], planes[1], np.float32(0), np.float32(1)
    for y in range(greys.shape[1]):
        for x in range(greys.shape[2]):
            greys[0, y, x] = _grey(first, y, x)
        for x in range(greys.shape[2]):
            greys[1, y, x] = _grey(second, y, x)
        for x in range(greys.shape[2]):
            change = abs(greys[1, y, x] - greys[0, y, x])
            counts = np.float32(is_shared[y, x] & (change < np.float32(_LEAST_CHANGE)))
            total, count = total + counts * change, count + counts
    return total / count  # type: ignore[return-value]


@rounding_kernel
def _find_excess(
    planes: Planes,
    greys: Planes,
    first: Planes,
    second: Planes,
    is_shared: Mask,
    least: float,
    out: Planes,
) -> float:
    """An edge that both show may differ by a part of its height: it is never quite as sharp."""
    single, total = np.float32, np.float32(0)
    for y in range(len(out)):
        for x in range(out.shape[1]):
            lower, higher = min(first[y, x], second[y, x]), max(first[y, x], second[y, x])
            tolerance = single(least) + single(0.2) * lower + single(0.12) * higher
            change = greys[1, y, x] - greys[0, y, x]
            red = abs(planes[1, 0, y, x] - planes[0, 0, y, x] - change)
            blue = abs(planes[1, 2, y, x] - planes[0, 2, y, x] - change)
            # Files keep colour far more coarsely than grey.
            color = single(0.5) * (max(red, single(0.6) * blue) - single(_LEAST_COLOR_CHANGE))
            excess = max(max(abs(change), color) - tolerance, single(0)) * single(is_shared[y, x])
            out[y, x] = excess
            total += excess
    return total  # type: ignore[return-value]


@rounding_kernel
def _weigh_detail(
    first: Planes, second: Planes, energy: Planes, is_clear: Mask
) -> tuple[float, float]:
    """Every part gets a like say, so that one strong edge cannot vouch for the whole picture."""
    error = total = 0.0
    for y in range(len(first)):
        row_error = row_total = np.float32(0)
        for x in range(first.shape[1]):
            a, b = first[y, x], second[y, x]
            weight = np.float32(is_clear[y, x]) / (energy[y, x] + np.float32(2 * _NOISE**2))
            row_error += weight * (a - b) * (a - b)
            row_total += weight * (a * a + b * b)
        error, total = error + float(row_error), total + float(row_total)
    return error, total
