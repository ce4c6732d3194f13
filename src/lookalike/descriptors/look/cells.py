"""A picture as grids of cells at three scales, each cell with its gradients and colours."""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lookalike.common.arrays import frozen
from lookalike.descriptors._resample import planes_of_size
from lookalike.descriptors.base import Pixels
from lookalike.kernels import helper, kernel

Floats = NDArray[np.float32]

Grids = tuple[Floats, Floats, Floats]
"""For each scale, from the finest: (channels, rows, columns)."""

# Channels 0 to 7 are the gradient's strength in each of eight directions.
COLORS = slice(8, 11)
"""Mean lightness, red against green, and yellow against blue, each from 0 to 1."""
CONTRASTS = slice(11, 14)
"""The standard deviations of those three."""
DETAILS = slice(14, 16)
"""The strength of dark and of bright spots and lines."""
CHANNELS = 16

_AREA = 192 * 128
_CELL = 4
_STEP = 4 * _CELL  # The side of a cell at the coarsest scale.
_SIDES = (3 * _STEP, 32 * _STEP)
_HALF_CHROMA = 40  # Companding: dull colours are the common ones, so they get most of the room.


def working_planes(pixels: Pixels) -> Floats:
    """R, G and B at about the one area at which every picture is seen."""
    height, width, _ = pixels.shape
    zoom = math.sqrt(_AREA / (height * width))
    rows, columns = (
        min(max(round(side * zoom / _STEP) * _STEP, _SIDES[0]), _SIDES[1])
        for side in (height, width)
    )
    if (
        rows > height or columns > width
    ):  # Enlarging by area would leave steps that look like edges.
        size = (max(columns, width), max(rows, height))
        pixels = frozen(np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BILINEAR)))
    return planes_of_size(pixels, rows, columns)


@kernel
def cell_grids(planes: Floats) -> Grids:
    """The cells of `working_planes`."""
    fine, half = _measure(planes)
    middle, quarter = _measure(half)
    return fine, middle, _measure(quarter)[0]


@kernel
def _measure(planes: Floats) -> tuple[Floats, Floats]:
    """The cells of the planes R, G and B, and those planes at the next scale."""
    height, width = planes.shape[1], planes.shape[2]
    cells = np.empty((CHANNELS, height // _CELL, width // _CELL), np.float32)
    halved = np.empty((3, height // 2, width // 2), np.float32)
    grey = np.empty((height + 2, width + 2), np.float32)
    for y in range(height + 2):
        _to_grey(planes, min(max(y - 1, 0), height - 1), grey[y])
    sums = np.empty((CHANNELS, width), np.float32)
    for row in range(cells.shape[1]):
        for channel in range(CHANNELS):
            for x in range(width):
                sums[channel, x] = 0
        for y in range(_CELL * row, _CELL * (row + 1)):
            _add_gradients(grey[y], grey[y + 1], grey[y + 2], sums)
            _add_colors(planes[0, y], planes[1, y], planes[2, y], grey[y + 1], sums)
        for channel in range(CHANNELS):
            line, out = sums[channel], cells[channel, row]
            for x in range(len(out)):
                total = (line[4 * x] + line[4 * x + 1]) + (line[4 * x + 2] + line[4 * x + 3])
                out[x] = total * np.float32(1 / _CELL**2)
        for channel in range(3):
            means, squares = cells[8 + channel, row], cells[11 + channel, row]
            for x in range(len(means)):
                squares[x] = math.sqrt(max(squares[x] - means[x] * means[x], np.float32(0)))
    for channel in range(3):
        for y in range(height // 2):
            upper, lower, out = (
                planes[channel, 2 * y],
                planes[channel, 2 * y + 1],
                halved[channel, y],
            )
            for x in range(len(out)):
                total = (upper[2 * x] + upper[2 * x + 1]) + (lower[2 * x] + lower[2 * x + 1])
                out[x] = total * np.float32(0.25)
    return cells, halved


@helper
def _to_grey(planes: Floats, y: int, line: Floats) -> None:
    """One row, with its first and last pixels repeated."""
    red, green, blue = planes[0, y], planes[1, y], planes[2, y]
    for x in range(len(red)):
        line[x + 1] = (
            np.float32(0.3) * red[x] + np.float32(0.55) * green[x] + np.float32(0.15) * blue[x]
        )
    line[0], line[-1] = line[1], line[-2]


@helper
def _add_gradients(above: Floats, line: Floats, below: Floats, sums: Floats) -> None:
    """Each gradient is split between the nearest axis and the nearest diagonal."""
    zero, root_two = np.float32(0), np.float32(math.sqrt(2))
    for turn in range(4):
        cosine, sine = np.float32((1, 0, -1, 0)[turn]), np.float32((0, 1, 0, -1)[turn])
        axis, diagonal = sums[2 * turn], sums[2 * turn + 1]
        for x in range(len(axis)):
            dx, dy = line[x + 2] - line[x], below[x + 1] - above[x + 1]
            along, across = cosine * dx + sine * dy, cosine * dy - sine * dx
            axis[x] += max(along - abs(across), zero)
            diagonal[x] += root_two * max(min(along, across), zero)
    dark, bright = sums[14], sums[15]
    for x in range(len(dark)):
        around = (line[x] + line[x + 2]) + (above[x + 1] + below[x + 1])
        curvature = np.float32(0.25) * around - line[x + 1]
        dark[x] += max(curvature, zero)
        bright[x] += max(-curvature, zero)


@helper
def _add_colors(red: Floats, green: Floats, blue: Floats, grey: Floats, sums: Floats) -> None:
    half = np.float32(0.5)
    for channel in range(3):
        means, squares = sums[8 + channel], sums[11 + channel]
        for x in range(len(red)):
            if channel == 0:
                value = grey[x + 1] * np.float32(1 / 255)
            else:
                redness, yellowness = red[x] - green[x], half * (red[x] + green[x]) - blue[x]
                chroma = math.sqrt(redness * redness + yellowness * yellowness)
                scale = np.float32(0.6) / (chroma + np.float32(_HALF_CHROMA))
                value = half + scale * (redness if channel == 1 else yellowness)
            means[x] += value
            squares[x] += value * value
