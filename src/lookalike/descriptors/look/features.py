"""Five hand-made statistics of a picture, before they are compressed."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lookalike.descriptors._counting import count_labels
from lookalike.descriptors._hue import hsv_bins
from lookalike.descriptors.base import Pixels
from lookalike.descriptors.look.cells import (
    COLORS,
    CONTRASTS,
    DETAILS,
    Floats,
    Grids,
    cell_grids,
    working_planes,
)
from lookalike.descriptors.look.fisher import Codebook, fisher_vector
from lookalike.kernels import helper, kernel, rounding_kernel

_SHAPE_CHANNELS = 10  # Eight directions and two kinds of detail.
_POINT_CHANNELS = 20  # Those, six of colour, two of place, and zeros up to a multiple of four.
_TRAITS = 23
_FLAT_CELL = 2.0  # Added to a cell's total gradient before dividing by it, so noise stays small.
_LEAST_VARIANCE = 0.02
_LAYOUT_SIDE = 4
_UPPER_TRIANGLE = np.triu_indices(_TRAITS)
_FIRST_COLOR, _FIRST_CONTRAST, _FIRST_DETAIL = COLORS.start, CONTRASTS.start, DETAILS.start


def features(pixels: Pixels, surfaces: Codebook, patterns: Codebook) -> dict[str, Floats]:
    """The statistics, by name."""
    measured = _measure(pixels.ravel(), working_planes(pixels), surfaces, patterns)
    counts, of_surfaces, (means, covariance), of_patterns, layout = measured
    # The matrix logarithm makes covariances a vector space.
    variances, axes = np.linalg.eigh(covariance)
    logarithm = (axes * np.log(variances + _LEAST_VARIANCE)) @ axes.T
    return {
        "histogram": np.sqrt(counts / (pixels.size // 3)),
        "surfaces": of_surfaces,
        "covariance": np.concatenate([logarithm[_UPPER_TRIANGLE], means]),
        "patterns": of_patterns,
        "orientations": np.sqrt(layout.ravel() / (layout.sum() + 1)),
    }


@kernel
def _measure(
    samples: NDArray[np.uint8], planes: Floats, surfaces: Codebook, patterns: Codebook
) -> Any:
    grids = cell_grids(planes)
    cells, blocks = local_descriptions(grids)
    return (
        count_labels(hsv_bins(samples)),
        fisher_vector(cells, surfaces),
        _covariance(grids[0], grids[1]),
        fisher_vector(blocks, patterns),
        _pool_orientations(grids),
    )


@rounding_kernel
def local_descriptions(grids: Grids) -> tuple[Floats, Floats]:
    """The places of all scales, as (channels, places), in two ways.

    *Surfaces* are each cell's pattern of gradients, its colour, its contrast and its place.
    *Patterns* are those of the gradients in each block of 2x2 cells, without colour.
    """
    cell_count = block_count = 0
    for grid in grids:
        cell_count += grid.shape[1] * grid.shape[2]
        block_count += (grid.shape[1] - 1) * (grid.shape[2] - 1)
    surfaces = np.zeros((_POINT_CHANNELS, cell_count), np.float32)
    patterns = np.empty((4 * _SHAPE_CHANNELS, block_count), np.float32)
    first_cell = first_block = 0
    for grid in grids:
        rows, columns = grid.shape[1], grid.shape[2]
        size = rows * columns
        cells = grid.reshape(len(grid), size)
        strength = surfaces[-1, first_cell : first_cell + size]
        for channel in range(_SHAPE_CHANNELS):
            source, gain = _shape_channel(cells, channel)
            for i in range(size):
                strength[i] += gain * source[i]
        for channel in range(_SHAPE_CHANNELS):
            source, gain = _shape_channel(cells, channel)
            out = surfaces[channel, first_cell : first_cell + size]
            for i in range(size):
                out[i] = math.sqrt(gain * source[i] / (strength[i] + np.float32(_FLAT_CELL)))
        for channel in range(3):
            color = surfaces[_SHAPE_CHANNELS + channel, first_cell : first_cell + size]
            contrast = surfaces[_SHAPE_CHANNELS + 3 + channel, first_cell : first_cell + size]
            for i in range(size):
                color[i] = np.float32(2) * cells[_FIRST_COLOR + channel, i]
                contrast[i] = np.float32(2) * math.sqrt(cells[_FIRST_CONTRAST + channel, i])
                strength[i] = 0
        _mark_places(surfaces[16, first_cell:], surfaces[17, first_cell:], rows, columns, 0.5)

        for channel in range(len(patterns)):
            corner = channel % 4
            start = first_cell + corner // 2 * columns + corner % 2
            for row in range(rows - 1):
                source = surfaces[channel // 4, start + row * columns :]
                out = patterns[channel, first_block + row * (columns - 1) :]
                for x in range(columns - 1):
                    out[x] = source[x]
        first_cell += size
        first_block += (rows - 1) * (columns - 1)
    return surfaces, patterns


@helper
def _shape_channel(cells: Floats, channel: int) -> tuple[Floats, np.float32]:
    """A channel's values, and the gain that puts details on a par with gradients."""
    is_detail = channel >= 8
    return cells[_FIRST_DETAIL + channel - 8 if is_detail else channel], np.float32(1 + is_detail)


@helper
def _mark_places(down: Floats, off_centre: Floats, rows: int, columns: int, gain: float) -> None:
    """Height in the picture, and distance from its middle: the same for a mirror image."""
    for row in range(rows):
        heights, offsets = down[row * columns :], off_centre[row * columns :]
        for x in range(columns):
            heights[x] = gain * (row + 0.5) / rows
            offsets[x] = gain * abs((2 * x + 1) * (1 / columns) - 1)


@rounding_kernel
def _covariance(fine: Floats, coarse: Floats) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The means and the covariances of a cell's traits.

    Nine are of texture, at each of two scales. Three are of colour, and two of place.
    """
    means, covariance = np.empty(_TRAITS), np.empty((_TRAITS, _TRAITS))
    rows, columns = fine.shape[1], fine.shape[2]
    size = rows * columns
    traits = np.empty((_TRAITS, size), np.float32)
    enlarged = np.empty(size // 4, np.float32)
    for trait in range(9):
        _texture_trait(fine.reshape(len(fine), size), trait, traits[trait])
        _texture_trait(coarse.reshape(len(coarse), size // 4), trait, enlarged)
        for row in range(rows):
            source, out = enlarged[row // 2 * (columns // 2) :], traits[9 + trait, row * columns :]
            for x in range(columns // 2):
                out[2 * x] = out[2 * x + 1] = source[x]
    for channel in range(3):
        source = fine.reshape(len(fine), size)[_FIRST_COLOR + channel]
        for i in range(size):
            traits[18 + channel, i] = np.float32(8) * source[i]
    _mark_places(traits[21], traits[22], rows, columns, 3.0)

    for a in range(_TRAITS):
        total = np.float32(0)
        for i in range(size):
            total += traits[a, i]
        means[a] = mean = total / np.float32(size)
        for i in range(size):
            traits[a, i] -= mean
        for b in range(a + 1):
            total = np.float32(0)
            for i in range(size):
                total += traits[a, i] * traits[b, i]
            covariance[a, b] = covariance[b, a] = total / size
    return means, covariance


@helper
def _texture_trait(cells: Floats, trait: int, out: Floats) -> None:
    """The root of: four orientations, two kinds of detail, and three contrasts."""
    if trait < 4:
        first, second, gain = trait, trait + 4, 1.0
    elif trait < 6:
        first = second = _FIRST_DETAIL + trait - 4
        gain = 0.5
    else:
        first = second = _FIRST_CONTRAST + trait - 6
        gain = 127.5 if trait == 6 else 75.0
    for i in range(len(out)):
        out[i] = math.sqrt(np.float32(gain) * (cells[first, i] + cells[second, i]))


@rounding_kernel
def _pool_orientations(grids: Grids) -> Floats:
    """Each orientation's strength around 4x4 points of the picture, at each scale."""
    layout = np.zeros((len(grids), _LAYOUT_SIDE**2, 4), np.float32)
    for scale in range(len(grids)):
        grid = grids[scale]
        rows, columns = grid.shape[1], grid.shape[2]
        band, across = np.empty(columns, np.float32), np.empty((_LAYOUT_SIDE, columns), np.float32)
        for column in range(_LAYOUT_SIDE):
            for x in range(columns):
                across[column, x] = _tent(x, columns, column)
        for row in range(_LAYOUT_SIDE):
            for turn in range(4):
                for x in range(columns):
                    band[x] = 0
                for y in range(rows):
                    weight = _tent(y, rows, row)
                    if weight > 0:
                        for x in range(columns):
                            band[x] += weight * (grid[turn, y, x] + grid[turn + 4, y, x])
                for column in range(_LAYOUT_SIDE):
                    for x in range(columns):
                        layout[scale, _LAYOUT_SIDE * row + column, turn] += (
                            across[column, x] * band[x]
                        )
    return layout


@helper
def _tent(position: int, length: int, point: int) -> np.float32:
    """A cell's share in one of the four points along a side."""
    place = min(max((position + 0.5) * _LAYOUT_SIDE / length - 0.5, 0.0), _LAYOUT_SIDE - 1.0)
    return np.float32(max(0.0, 1 - abs(place - point)) * _LAYOUT_SIDE / length)
