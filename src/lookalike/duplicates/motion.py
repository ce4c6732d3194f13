"""How far the parts of two aligned views have moved against each other.

Between two shots, near things move against far ones, and a lens bends each in its own way. It comes
to a tenth of a pixel even on a tripod, and no homography takes it away. A copy has none.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from lookalike.duplicates.tones import Planes
from lookalike.kernels import kernel

_BLOCKS, _LEAST_BLOCKS = 80, 8
_LEAST_STEEPNESS = 2.0
_LEAST_RIPPLE = 1.3
_DAMPING = 0.2


class Motion(NamedTuple):
    """What has moved between two views."""

    parallax: float
    """In pixels, for the median block with detail, after the best homography for all."""
    stirred: int
    """The blocks in which both have detail, but not the same: water, leaves or clouds.

    A few in one row count as one, since a faint caption does that too."""


def motion(greys: Planes, is_clear: NDArray[np.bool_]) -> Motion:
    """It is measured at half size, where compression and resampling have done less."""
    # Or else the blur would carry a frame or a caption into the clear part.
    views = greys[0], np.where(is_clear, greys[1], greys[0])
    first, second = (half - cv2.blur(half, (5, 5)) for half in map(cv2.pyrDown, views))
    is_clear = cv2.erode(is_clear[::2, ::2].astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    side = max(7, int((is_clear.size / _BLOCKS) ** 0.5))
    sums = np.zeros((*(length // side + 1 for length in is_clear.shape), 10))
    _sum_blocks(first, second, is_clear, side, sums)
    count, (own, other, common) = sums[..., 0], np.moveaxis(sums[..., 7:], -1, 0)
    is_busy = (np.minimum(own, other) > _LEAST_RIPPLE**2 * count) & (count > side * side / 2)
    by_row = (is_busy & (common < 0.6 * np.sqrt(own * other))).sum(axis=1)
    return Motion(_parallax(sums, side), int(by_row.sum() - np.clip(by_row.max() - 1, 0, 3)))


def _parallax(sums: NDArray[np.float64], side: int) -> float:
    count, steepness = sums[..., 0], sums[..., 1] + sums[..., 4]
    rows, columns = np.nonzero((count > side * side / 3) & (steepness > _LEAST_STEEPNESS * count))
    if len(rows) < _LEAST_BLOCKS:
        return 0.0
    blocks, weights = sums[rows, columns], 1 / steepness[rows, columns, None, None]
    tensors = blocks[:, 1:5].reshape(-1, 2, 2) + _DAMPING * blocks[:, :1, None] * np.eye(2)
    x, y = columns / sums.shape[1] - 0.5, rows / sums.shape[0] - 0.5
    one, zero = np.ones_like(x), np.zeros_like(x)
    motions = np.array(
        [[one, x, y, zero, zero, zero, x * x, x * y], [zero, zero, zero, one, x, y, x * y, y * y]]
    ).transpose(2, 0, 1)
    weighted, responses = (weights * motions).reshape(-1, 8).T, tensors @ motions
    system = weighted @ responses.reshape(-1, 8) + 1e-3 * np.eye(8)
    pulls = blocks[:, 5:7, None]
    pulls = pulls - responses @ np.linalg.solve(system, weighted @ pulls.reshape(-1, 1))
    squares = (pulls * np.linalg.solve(tensors, pulls) * weights).sum(axis=(1, 2))
    return 2 * float(np.sqrt(2 * np.sort(squares)[len(squares) // 2]))


@kernel
def _sum_blocks(
    first: Planes, second: Planes, is_clear: NDArray[np.bool_], side: int, sums: NDArray[np.float64]
) -> None:
    """In each block: pixels, the slopes' four products and two pulls, and the detail's products."""
    for y in range(1, len(first) - 1):
        for block in range(sums.shape[1]):
            count = xx = xy = yy = xe = ye = own = other = common = 0.0
            for x in range(max(1, block * side), min(block * side + side, first.shape[1] - 1)):
                if is_clear[y, x]:
                    across = (
                        first[y, x + 1] - first[y, x - 1] + second[y, x + 1] - second[y, x - 1]
                    ) / 4
                    down = (
                        first[y + 1, x] - first[y - 1, x] + second[y + 1, x] - second[y - 1, x]
                    ) / 4
                    a, b = first[y, x], second[y, x]
                    count, xx, xy, yy = count + 1, xx + across**2, xy + across * down, yy + down**2
                    xe, ye = xe + across * (b - a), ye + down * (b - a)
                    own, other, common = own + a * a, other + b * b, common + a * b
            for term, total in enumerate((count, xx, xy, xy, yy, xe, ye, own, other, common)):
                sums[y // side, block, term] += total
