"""Find a picture's most telling light and dark spots, and cut a normalised patch around each.

A spot is a peak of the Hessian's determinant over place and scale. Its patch is scaled, evened out
and turned by what is found there, so that an edited picture gives nearly the same one.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike.descriptors.base import Pixels
from lookalike.kernels import helper, kernel, rounding_kernel

Floats = NDArray[np.float32]

PATCH = 12
_LEAST_SCALE = 1.3
_AREA = 36_000
_LONGEST_SIDE = 768
_LEVELS, _OCTAVES = 3, 4
_FAINTEST = 0.4
"""The least contrast of a spot, in greys."""
_MOST_PEAKS = 4096
_CONTENDERS = 4
"""How many peaks compete for each place."""
_REACH = 7.0
"""A patch's radius over its spot's scale."""
_EVENING = 0.45
"""How far a long spot is made round. More finds squeezed copies better, and all others worse."""
_CROWDING = 17.0
"""Within this many pixels, spots compete."""

X, Y, SCALE, ANGLE, SIGN, _SCORE, _OCTAVE, _LEVEL, _XX, _XY, _YY = range(11)


class Spots(NamedTuple):
    """The best first."""

    places: Floats
    """`X`, `Y` and the binary logarithm of `SCALE`, with the long side as 1; `ANGLE`; `SIGN`."""
    patches: Floats


def find_spots(pixels: Pixels, count: int) -> Spots:
    """Up to `count` spots, spread over the picture."""
    stacks, peaks, found = _scale_space(pixels), np.empty((_MOST_PEAKS, 11), np.float32), 0
    for octave in reversed(range(len(stacks))):
        found = _add_peaks(stacks[octave], octave, peaks, found)
    peaks = _best(_spread(_best(peaks[:found], _CONTENDERS * count)), count)
    patches = np.empty((len(peaks), PATCH * PATCH), np.float32)
    for octave, stack in enumerate(stacks):
        _cut_patches(stack, octave, peaks, patches)
    long_side = max(stacks[0].shape[1:])
    peaks[:, :SCALE] = (peaks[:, :SCALE] + 0.5) / long_side
    peaks[:, SCALE] += math.log2(_LEAST_SCALE / long_side)
    return Spots(peaks[:, :_SCORE], patches)


def _best(peaks: Floats, count: int) -> Floats:
    return peaks[np.argsort(-peaks[:, _SCORE], kind="stable")[:count]]


def _scale_space(pixels: Pixels) -> list[Floats]:
    """For each octave, the greys at five blurs. Every picture is seen at the same area."""
    import cv2

    rows, columns = pixels.shape[:2]
    zoom = min(math.sqrt(_AREA / (rows * columns)), _LONGEST_SIDE / max(rows, columns))
    size = max(1, round(columns * zoom)), max(1, round(rows * zoom))
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    grey = cv2.resize(grey, size, interpolation=cv2.INTER_AREA if zoom < 0.6 else cv2.INTER_LINEAR)
    blurs = _LEAST_SCALE * 2 ** (np.arange(-1, _LEVELS + 1) / _LEVELS)
    steps = np.sqrt(np.diff(blurs**2, prepend=0.25)).tolist()
    stacks, base = [], cv2.GaussianBlur(grey.astype(np.float32), (5, 5), steps[0])
    for _ in range(_OCTAVES):
        stack = np.empty((len(blurs), *base.shape), np.float32)
        stack[0] = base
        for level, step in enumerate(steps[1:], 1):
            cv2.GaussianBlur(stack[level - 1], (2 * round(2.7 * step) + 1,) * 2, step, stack[level])
        stacks.append(stack)
        base = stack[_LEVELS, ::2, ::2]
    return stacks


@rounding_kernel
def _add_peaks(stack: Floats, octave: int, peaks: Floats, found: int) -> int:
    levels, rows, columns = stack.shape
    response, is_peak = np.zeros(stack.shape, np.float32), np.zeros(columns, np.bool_)
    for level in range(levels):
        gain = np.float32((_LEAST_SCALE * 2 ** ((level - 1) / _LEVELS)) ** 4)
        for y in range(1, rows - 1):
            above, row, below = stack[level, y - 1], stack[level, y], stack[level, y + 1]
            out = response[level, y]
            for x in range(columns - 2):
                twice = row[x + 1] + row[x + 1]
                xy = (above[x] + below[x + 2] - above[x + 2] - below[x]) * np.float32(0.25)
                xx, yy = row[x] + row[x + 2] - twice, above[x + 1] + below[x + 1] - twice
                out[x + 1] = gain * (xx * yy - xy * xy)
    for level in range(1, levels - 1):
        for y in range(3, rows - 3):
            above, row, below = response[level, y - 1], response[level, y], response[level, y + 1]
            finer, coarser = response[level - 1, y], response[level + 1, y]
            for x in range(columns - 2):
                v = row[x + 1]
                is_peak[x + 1] = (
                    (v > np.float32(_FAINTEST**2)) & (v > row[x]) & (v >= row[x + 2])
                    & (v > above[x]) & (v > above[x + 1]) & (v > above[x + 2])
                    & (v >= below[x]) & (v >= below[x + 1]) & (v >= below[x + 2])
                    & (v > finer[x + 1]) & (v >= coarser[x + 1])
                )  # fmt: skip
            for x in range(3, columns - 3):
                if is_peak[x] and found < len(peaks):
                    _note_peak(stack[level], response, octave, level, y, x, peaks[found])
                    found += 1
    return found


@helper
def _note_peak(
    grey: Floats, response: Floats, octave: int, level: int, y: int, x: int, peak: Floats
) -> None:
    top = response[level, y, x]
    across = x + _summit(response[level, y, x - 1], top, response[level, y, x + 1])
    down = y + _summit(response[level, y - 1, x], top, response[level, y + 1, x])
    scale = (level - 1 + _summit(response[level - 1, y, x], top, response[level + 1, y, x])) / 3
    xx = grey[y, x - 1] + grey[y, x + 1] - 2 * grey[y, x]
    yy = grey[y - 1, x] + grey[y + 1, x] - 2 * grey[y, x]
    xy = (grey[y - 1, x - 1] + grey[y + 1, x + 1] - grey[y - 1, x + 1] - grey[y + 1, x - 1]) / 4
    peak[X], peak[Y], peak[SCALE] = across * 2**octave, down * 2**octave, octave + scale
    peak[SIGN], peak[_OCTAVE], peak[_LEVEL] = 1 if xx > 0 else -1, octave, level
    peak[_XX], peak[_XY], peak[_YY] = xx / (xx + yy), xy / (xx + yy), yy / (xx + yy)
    # A patch that the edge cuts would be another in a crop, and a streak has no sure place.
    room = min(x, y, grey.shape[1] - 1 - x, len(grey) - 1 - y) / (_REACH * _LEAST_SCALE * 2**scale)
    roundness = 4 * (xx * yy - xy * xy) / (xx + yy) ** 2
    peak[_SCORE] = math.sqrt(top) * (1 + 0.3 * peak[SCALE]) * min(room, 1) ** 2 * roundness


@helper
def _summit(before: float, top: float, after: float) -> float:
    """Where a parabola through three values peaks, from the middle one."""
    return (after - before) / (2 * (2 * top - before - after) + 1e-9)


@kernel
def _spread(peaks: Floats) -> Floats:
    """Lower each score by the better peaks nearby, so that print does not take every place."""
    xs, ys = peaks[:, X].copy(), peaks[:, Y].copy()
    for one in range(len(peaks)):
        better = 1
        for other in range(one):
            across, down = xs[other] - xs[one], ys[other] - ys[one]
            better += across * across + down * down < np.float32(_CROWDING**2)
        peaks[one, _SCORE] /= better
    return peaks


@rounding_kernel
def _cut_patches(stack: Floats, octave: int, peaks: Floats, patches: Floats) -> None:
    for at in range(len(peaks)):
        peak, patch = peaks[at], patches[at]
        if peak[_OCTAVE] != octave:
            continue
        grey, x, y = stack[int(peak[_LEVEL]) - 1], peak[X] / 2**octave, peak[Y] / 2**octave
        # The patch is stretched along a spot that is long, as it is in a squeezed picture.
        lean, skew = _EVENING * (peak[_YY] - peak[_XX]), -2 * _EVENING * peak[_XY]
        step = 2 * _REACH / PATCH * _LEAST_SCALE * 2 ** (peak[SCALE] - octave)
        step /= math.sqrt(1 - lean * lean - skew * skew)
        xx, xy, yy = step * (1 + lean), step * skew, step * (1 - lean)
        _sample(grey, x, y, (xx, xy, xy, yy), patch)
        across = down = 0.0
        for i in range(PATCH * PATCH):
            across += patch[i] * _PULL[0, i]
            down += patch[i] * _PULL[1, i]
        angle = math.atan2(down, across)
        c, s = math.cos(angle), math.sin(angle)
        turned = xx * c + xy * s, xy * c - xx * s, xy * c + yy * s, yy * c - xy * s
        _sample(grey, x, y, turned, patch)
        peak[ANGLE] = math.atan2(turned[2], turned[0])
        mean = squares = 0.0
        for i in range(PATCH * PATCH):
            mean += patch[i] * _WINDOW[i]
        for i in range(PATCH * PATCH):
            patch[i] -= mean
            squares += patch[i] * patch[i] * _WINDOW[i]
        gain = peak[SIGN] / math.sqrt(squares + 1e-3)
        for i in range(PATCH * PATCH):
            patch[i] *= gain


@helper
def _sample(
    grey: Floats, x: float, y: float, axes: tuple[float, float, float, float], patch: Floats
) -> None:
    """In single precision and with unsigned places throughout, which vectorises."""
    single, cells, width = np.float32, grey.reshape(-1), np.uint32(grey.shape[1])
    xu, xv, yu, yv = single(axes[0]), single(axes[1]), single(axes[2]), single(axes[3])
    last_x, last_y, one = single(width - 1.001), single(len(grey) - 1.001), np.uint32(1)
    for i in range(PATCH * PATCH):
        across = min(max(single(x) + xu * _GRID[0, i] + xv * _GRID[1, i], single(0)), last_x)
        down = min(max(single(y) + yu * _GRID[0, i] + yv * _GRID[1, i], single(0)), last_y)
        left, top = np.int32(across), np.int32(down)
        right, at = across - single(left), np.uint32(top * np.int32(width) + left)
        above = cells[at] + right * (cells[at + one] - cells[at])
        below = cells[at + width] + right * (cells[at + width + one] - cells[at + width])
        patch[i] = above + (down - single(top)) * (below - above)


_GRID = (np.indices((PATCH, PATCH))[::-1].reshape(2, -1) - (PATCH - 1) / 2).astype(np.float32)
_WINDOW = np.maximum(0, 1 - (_GRID**2).sum(axis=0) / (0.55 * PATCH) ** 2)
_WINDOW /= _WINDOW.sum()
_PULL = _GRID * _WINDOW
