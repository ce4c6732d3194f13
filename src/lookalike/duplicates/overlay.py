"""Lay two pictures exactly over each other, starting from a rough placement."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Array
from lookalike.descriptors.base import Pixels
from lookalike.duplicates import geometry
from lookalike.duplicates.geometry import Placements, Points

LEAST_SIDE = 16

_ROUNDS = 3
_TRACKED = 64
_LEAST_TRACKED = 8
_TRACKING = {
    "winSize": (13, 13),
    "criteria": (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.02),
    "minEigThreshold": 3e-4,
}


class Overlay(NamedTuple):
    """What two pictures show of one region, on the same grid."""

    views: tuple[Pixels, Pixels]
    is_shared: NDArray[np.bool_]
    """Where both do show it."""


def extent(pixels: Pixels, region: Placements) -> Points:
    """The width and height of a region, in a picture's pixels."""
    corners = geometry.placed(region) * pixels.shape[1::-1]
    sides = np.linalg.norm(corners[[1, 3, 2, 2]] - corners[[0, 0, 3, 1]], axis=1)
    lengths: Points = (sides[:2] + sides[2:]) / 2
    return lengths


def lay(
    pictures: tuple[Pixels, Pixels], regions: Placements, bounds: Placements, side: int
) -> Overlay:
    """The views of a region, as finely as the coarser picture shows it, up to a long `side`.

    Args:
        regions: Where the region lies in each picture.
        bounds: The box of each picture that counts.
    """
    width, height = _grid(pictures, regions, side)
    is_shared = np.ones((height, width), np.uint8)
    for corners in geometry.placed(geometry.inverse(regions) @ bounds):
        inside = np.zeros_like(is_shared)
        outline = np.rint(corners * [width, height] - 0.5).clip(-30_000, 30_000).astype(np.int32)
        cv2.fillConvexPoly(inside, outline, [1])
        is_shared &= inside
    # Near an edge, a frame or a table bleeds in.
    rim = np.ones((2 * round(1.5 + min(width, height) / 200) + 1,) * 2, np.uint8)
    inner = cv2.erode(is_shared, rim, borderType=cv2.BORDER_CONSTANT, borderValue=[0])
    first, second = (view(*each, (width, height)) for each in zip(pictures, regions, strict=True))
    return Overlay((first, second), inner > 0)


def view(pixels: Array, region: Placements, size: tuple[int, int]) -> Array:
    """A region of a picture, at a width and height."""
    to_pixels = _from_shares(pixels.shape[1::-1]) @ region @ geometry.inverse(_from_shares(size))
    if size == pixels.shape[1::-1] and np.abs(to_pixels - np.eye(3)).max() < 1e-6:
        return pixels
    middle = geometry.placed(to_pixels, np.array([[0, 0], [1, 0], [0, 1]]) + np.array(size) / 2)
    steps = np.linalg.norm(middle[1:] - middle[0], axis=0)
    if steps.max() > 1.1:  # Or else fine detail would alias.
        across, down = 0.42 * np.sqrt(np.maximum(steps**2 - 1, 0.01))
        kernels = (cv2.getGaussianKernel(2 * math.ceil(2.5 * s) + 1, s) for s in (across, down))
        pixels = cv2.sepFilter2D(pixels, -1, next(kernels), next(kernels))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(pixels, to_pixels, size, None, flags, cv2.BORDER_REPLICATE)


def refine(pictures: tuple[Pixels, Pixels], regions: Placements, side: int) -> Placements | None:
    """Where the region of the first picture lies in the second, to a fraction of a pixel.

    Small windows are tracked from one view to the other. Those under a caption go astray, and
    the fit leaves them out. None if there is much to track, and no map fits it.
    """
    size = _grid(pictures, regions, side)
    greys = [cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) for pixels in pictures]
    fixed = _relief(view(greys[0], regions[0], size))
    region: Placements = regions[1]
    points, to_pixels = _corners(fixed), _from_shares(size)
    for round_ in range(_ROUNDS if len(points) >= _LEAST_TRACKED else 0):
        moving = _relief(view(greys[1], region, size))
        found, is_found, _ = cv2.calcOpticalFlowPyrLK(
            fixed, moving, points, points.copy(), maxLevel=1 if round_ else 2, **_TRACKING
        )  # type: ignore[call-overload]
        step = _fit(points[is_found.ravel() > 0], found[is_found.ravel() > 0])
        if step is None:
            return None if not round_ and len(points) >= 3 * _LEAST_TRACKED else region
        step = geometry.inverse(to_pixels) @ step @ to_pixels
        moved = np.abs((geometry.placed(step) - geometry.CORNERS) * size).max()
        if not moved < 0.3 * max(size):
            break
        region = region @ step
        if moved < 1.5:
            break
    return region


def _grid(pictures: tuple[Pixels, Pixels], regions: Placements, side: int) -> tuple[int, int]:
    least = np.minimum(*map(extent, pictures, regions, strict=True))
    least *= min(1, side / least.max())
    width, height = np.rint(np.maximum(least, LEAST_SIDE)).astype(int).tolist()
    return width, height


def _from_shares(size: tuple[int, ...]) -> Placements:
    """OpenCV counts from the middle of the first pixel."""
    return np.array([[size[0], 0, -0.5], [0, size[1], -0.5], [0, 0, 1]])


def _relief(grey: Array) -> Array:
    """The detail at an even contrast, which no filter or light changes much."""
    soft = cv2.GaussianBlur(grey.astype(np.float32), (5, 5), 0.8)
    detail = soft - cv2.blur(soft, (9, 9))
    strength = cv2.blur(np.abs(detail), (13, 13)) + np.float32(1)
    return cv2.convertScaleAbs(detail / strength, alpha=35, beta=128)


def _corners(relief: Array) -> NDArray[np.float32]:
    """In each cell of a grid, the spot that is easiest to track."""
    quality = cv2.cornerMinEigenVal(cv2.pyrDown(relief), 5)[2:-2, 2:-2]
    cell = max(2, int(np.sqrt(quality.size / _TRACKED)))
    rows, columns = (side // cell for side in quality.shape)
    top, left = (side % cell // 2 for side in quality.shape)
    cells = quality[top : top + rows * cell, left : left + columns * cell]
    cells = cells.reshape(rows, cell, columns, cell).swapaxes(1, 2).reshape(rows, columns, cell**2)
    places = np.divmod(cells.argmax(axis=2), cell) + cell * np.indices((rows, columns))
    points = 2 * (places[::-1].transpose(1, 2, 0) + np.array([left + 2, top + 2]))
    return points[cells.max(axis=2) > 2e-4].astype(np.float32)  # type: ignore[no-any-return]


def _fit(points: Array, found: Array) -> Placements | None:
    """The simplest map that serves: few points would bend a homography at will."""
    if len(points) < _LEAST_TRACKED:
        return None
    if (np.abs(found - points).max(axis=1) < 0.06).mean() > 0.7:
        return np.eye(3)
    affine, fits = cv2.estimateAffine2D(points, found, ransacReprojThreshold=0.7, maxIters=100)
    if affine is None:
        return None
    steps = [np.vstack([affine, [0, 0, 1]])]
    is_close = np.abs(geometry.placed(steps[0], points) - found)[fits.ravel() > 0].mean() < 0.08
    if len(points) >= 2 * _LEAST_TRACKED and not (is_close and fits.mean() > 0.8):
        full, _ = cv2.findHomography(points, found, cv2.RANSAC, 0.7, maxIters=60)
        steps += [] if full is None else [full]
    misses = np.linalg.norm(geometry.placed(np.array(steps), points) - found, axis=2)
    costs = np.minimum(misses, 1).mean(axis=1) + [0, 0.02][: len(steps)]
    return steps[costs.argmin()] if costs.min() < 0.8 else None
