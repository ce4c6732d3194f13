"""Colour bins that begin from a pixel's hue: HSV for Scalable Color, HMMD for Color Structure.

Quotients are taken in float32, which vectorises. Their floors are exact at these magnitudes.
"""

import numpy as np
from numpy.typing import NDArray

from lookalike.kernels import helper, kernel

HMMD_SUBSPACES = (
    (0, 1, 32, 224),
    (6, 4, 8, 192),
    (20, 16, 4, 128),
    (60, 16, 4, 64),
    (110, 16, 4, 0),
)
"""For 256 bins: the least Diff, the hue levels, the sum levels and the first bin."""

_SUBSPACES = np.array(HMMD_SUBSPACES, np.int32)


@helper
def _hue(samples: NDArray[np.uint8], i: int) -> tuple[np.int32, np.int32, np.int32]:
    """The greatest component, the chroma, and the hue's position from 0 to 6 * chroma."""
    red, green = np.int32(samples[3 * i]), np.int32(samples[3 * i + 1])
    blue = np.int32(samples[3 * i + 2])
    greatest = max(red, green, blue)
    chroma = np.int32(greatest - min(red, green, blue))
    if greatest == red:
        position = np.int32(green - blue + (6 * chroma if green < blue else 0))
    elif greatest == green:
        position = np.int32(2 * chroma + blue - red)
    else:
        position = np.int32(4 * chroma + red - green)
    return greatest, chroma, position


@helper
def _floor_divide(dividend: np.int32, divisor: np.int32) -> np.int32:
    """Zero over zero gives zero."""
    return np.int32(
        np.float32(np.int32(dividend)) / np.float32(max(np.int32(divisor), np.int32(1)))
    )


@kernel
def hsv_bins(samples: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """64 * value + 16 * saturation + hue, for each pixel of a flat array of R, G and B."""
    bins = np.empty(len(samples) // 3, np.uint8)
    for i in range(len(bins)):
        greatest, chroma, position = _hue(samples, i)
        # XM puts an exact red at the end of the circle, not at its start.
        position = position if position else np.int32(6 * chroma)
        saturation = _floor_divide(255 * chroma, 64 * greatest)
        bins[i] = (greatest & 192) + 16 * saturation + _floor_divide(255 * position, 96 * chroma)
    return bins


@kernel
def hmmd_bins(samples: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The cell among the 256 of the HMMD space, for each pixel of a flat array of R, G and B."""
    bins = np.empty(len(samples) // 3, np.uint8)
    for i in range(len(bins)):
        greatest, chroma, position = _hue(samples, i)
        least_chroma = hues = sums = first = np.int32(0)
        for row in range(len(HMMD_SUBSPACES)):
            if chroma >= _SUBSPACES[row, 0]:
                least_chroma, hues = _SUBSPACES[row, 0], _SUBSPACES[row, 1]
                sums, first = _SUBSPACES[row, 2], _SUBSPACES[row, 3]
        degrees = _floor_divide(120 * position + chroma, 2 * chroma)
        hue = _floor_divide(degrees * hues * (degrees < 360), np.int32(360))
        level = greatest - (chroma >> 1) - (least_chroma >> 1)
        brightness = min(np.int32(sums - 1), _floor_divide(level * sums, 255 - least_chroma))
        bins[i] = first + hue * sums + brightness
    return bins
