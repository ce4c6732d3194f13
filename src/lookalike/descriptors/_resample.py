"""Scaling by area, to the small fixed sizes that some descriptors work at."""

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import frozen
from lookalike.descriptors.base import Pixels, scanlines
from lookalike.kernels import kernel

_MOST_ROWS = 2**31 // 255  # Sums down a column have 32 bits. Those along a row have 64.


def planes_of_size(pixels: Pixels, rows: int, columns: int) -> NDArray[np.float32]:
    """(3, rows, columns): the mean of R, G and B over each cell of an even grid."""
    if len(pixels) > _MOST_ROWS:
        turned = planes_of_size(frozen(pixels.transpose(1, 0, 2)), columns, rows)
        return np.ascontiguousarray(turned.transpose(0, 2, 1))
    planes = np.empty((3, rows, columns), np.float32)
    _average(scanlines(pixels), planes)
    return planes


@kernel
def _average(lines: NDArray[np.uint8], planes: NDArray[np.float32]) -> None:
    # In units of 1/rows and 1/columns of a pixel, every overlap is a whole number.
    height, width = lines.shape[0], lines.shape[1] // 3
    rows, columns = planes.shape[1], planes.shape[2]
    band, before = np.empty(3 * width, np.int32), np.empty(3 * width, np.int64)
    edges = np.empty((2, columns + 1), np.int32)
    for column in range(columns + 1):
        edges[0, column] = min(column * width // columns, width - 1)
        edges[1, column] = column * width - edges[0, column] * columns
    scale = 1 / (height * width)
    for row in range(rows):
        for i in range(len(band)):
            band[i] = 0
        for y in range(row * height // rows, ((row + 1) * height + rows - 1) // rows):
            overlap = min((y + 1) * rows, (row + 1) * height) - max(y * rows, row * height)
            line = lines[y]
            for i in range(len(band)):
                band[i] += overlap * line[i]
        # Running sums along the band make each cell one difference, whatever its width.
        red = green = blue = 0
        for x in range(width):
            before[3 * x], before[3 * x + 1], before[3 * x + 2] = red, green, blue
            red, green, blue = red + band[3 * x], green + band[3 * x + 1], blue + band[3 * x + 2]
        for channel in range(3):
            out, previous = planes[channel, row], 0
            for column in range(columns):
                edge = np.uint32(3 * edges[0, column + 1] + channel)
                total = columns * before[edge] + edges[1, column + 1] * band[edge]
                out[column], previous = (total - previous) * scale, total
