"""Tell a product from its plain backdrop, and from the shadow that it casts there."""

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import frozen
from lookalike.descriptors.base import Pixels
from lookalike.kernels import helper, kernel

NOTHING, SUBJECT, BACKDROP, _SHADOW = range(4)
"""A cell's role. What is transparent is nothing, and so is the subject's blurred rim."""

_SIDE = 96
_LEAST_PLAIN_RIM = 0.55
"""The rest may be a floor, or where the product leaves the picture."""
_SMOOTH = 3
"""The step from cell to cell within a backdrop, at most."""
_LEAST_CELLS = 6


def sample(pixels: Pixels) -> Pixels:
    """(rows, columns, 4): small spots on a grid, between which an edge keeps its contrast."""
    rows, columns = (min(side, _SIDE) for side in pixels.shape[:2])
    cells = np.full((rows, columns, 4), 255, np.uint8)
    _sample(frozen(pixels), cells)
    return frozen(cells)


def separate(cells: Pixels) -> Pixels:
    """The role of each cell. Without a plain backdrop, all that is opaque is the subject."""
    opacity = cells[..., 3]
    roles = (opacity >= 0.9 * opacity.max()).view(np.uint8)
    if min(roles.shape) < 8 or not roles.all():
        return roles
    ground = np.zeros(3)
    if not _find_ground(cells, ground):
        return roles
    _flood(cells, ground, roles)
    _refine(cells, ground, roles)
    return roles


@kernel
def _sample(pixels: Pixels, cells: Pixels) -> None:
    skip_y, skip_x = len(pixels) // 64, pixels.shape[1] // 64  # A scan often has a dark edge.
    pixels = pixels[skip_y : len(pixels) - skip_y, skip_x : pixels.shape[1] - skip_x]
    height, width, channels = pixels.shape
    for y in range(len(cells)):
        top = (2 * y + 1) * height // (2 * len(cells))
        above, below = pixels[top], pixels[max(top - (height >= 2 * _SIDE), 0)]
        for x in range(cells.shape[1]):
            left = (2 * x + 1) * width // (2 * cells.shape[1])
            other = max(left - (width >= 2 * _SIDE), 0)
            for at in range(channels):
                total = above[left, at] + above[other, at] + below[left, at] + below[other, at]
                cells[y, x, at] = (total + 2) >> 2


@helper
def _step(cells: Pixels, y: int, x: int, other_y: int, other_x: int) -> int:
    step = 0
    for at in range(3):
        step = max(step, abs(np.int64(cells[y, x, at]) - np.int64(cells[other_y, other_x, at])))  # type: ignore[assignment]
    return step


@helper
def _shade(cells: Pixels, y: int, x: int, ground: NDArray[np.float64]) -> float:
    """How bright a cell is beside the ground, if it has the ground's tint; or else -1."""
    light = (np.float64(cells[y, x, 0]) + cells[y, x, 1] + cells[y, x, 2] + 30) / (
        ground.sum() + 30
    )
    for at in range(3):
        if abs(cells[y, x, at] + 10 - light * (ground[at] + 10)) > 8:
            return -1.0
    return light  # type: ignore[no-any-return]


@helper
def _on_rim(rows: int, columns: int, at: int) -> tuple[int, int]:
    """Clockwise from the top left."""
    across, down = columns - 1, rows - 1
    at %= 2 * (across + down)
    if at < across + down:
        return max(0, at - across), min(at, across)
    at -= across + down
    return down - max(0, at - across), across - min(at, across)


@kernel
def _find_ground(cells: Pixels, ground: NDArray[np.float64]) -> bool:
    """Whether most of the rim is smooth and of one colour, in more or less light."""
    rows, columns, _ = cells.shape
    length, counts = 2 * (rows + columns - 2), np.zeros((3, 256), np.int64)
    for at in range(length):
        y, x = _on_rim(rows, columns, at)
        for channel in range(3):
            counts[channel, cells[y, x, channel]] += 1
    for channel in range(3):
        below = 0
        for level in range(256):
            below += counts[channel, level]
            ground[channel] += 2 * below < length
    plain = 0
    for at in range(length):
        (y, x), (next_y, next_x) = _on_rim(rows, columns, at), _on_rim(rows, columns, at + 1)
        is_smooth = _step(cells, y, x, next_y, next_x) <= _SMOOTH + 2
        plain += is_smooth and 0.8 < _shade(cells, y, x, ground) < 1.25
    return bool(plain > _LEAST_PLAIN_RIM * length)


@kernel
def _flood(cells: Pixels, ground: NDArray[np.float64], roles: Pixels) -> None:
    """From the rim inwards: first by smooth steps, and then into whatever is a shade darker."""
    rows, columns = roles.shape
    queue, count = np.empty((roles.size, 2), np.int64), 0
    for at in range(2 * (rows + columns - 2)):
        y, x = _on_rim(rows, columns, at)
        if 0.8 < _shade(cells, y, x, ground) < 1.25:
            roles[y, x], queue[count, 0], queue[count, 1] = BACKDROP, y, x
            count += 1
    for role in (BACKDROP, _SHADOW):
        done = 0
        while done < count:
            y, x = queue[done, 0], queue[done, 1]
            done += 1
            for to_y, to_x in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                if 0 <= to_y < rows and 0 <= to_x < columns and roles[to_y, to_x] == SUBJECT:
                    light = _shade(cells, to_y, to_x, ground)
                    if role == BACKDROP:
                        joins = light > 0.6 and _step(cells, y, x, to_y, to_x) <= _SMOOTH
                    else:
                        joins = 0.45 < light < 1.04
                    if joins:
                        roles[to_y, to_x], queue[count, 0], queue[count, 1] = role, to_y, to_x
                        count += 1


@helper
def _is_inner(roles: Pixels, y: int, x: int, role: int) -> bool:
    return bool(
        0 < y < len(roles) - 1
        and 0 < x < roles.shape[1] - 1
        and roles[y, x] == role == roles[y - 1, x] == roles[y + 1, x]
        and role == roles[y, x - 1] == roles[y, x + 1]
    )


@kernel
def _refine(cells: Pixels, ground: NDArray[np.float64], roles: Pixels) -> None:
    """What looks like shadow is the product itself, unless something else stands out."""
    rows, columns = roles.shape
    distinct = shaded = flat = 0
    for y in range(rows):
        for x in range(columns):
            distinct += _is_inner(roles, y, x, SUBJECT)
            if _is_inner(roles, y, x, _SHADOW):
                shaded += 1
                flat += _step(cells, y, x, y + 1, x) <= _SMOOTH
    is_apart = distinct >= _LEAST_CELLS and distinct > 0.3 * flat
    if is_apart:
        _take_pale_top(roles, distinct)
    before = roles.copy()
    for y in range(rows):
        for x in range(columns):
            if before[y, x] == _SHADOW:
                before[y, x] = roles[y, x] = BACKDROP if is_apart else SUBJECT
    inner = 0
    for y in range(rows):
        for x in range(columns):
            if before[y, x] == SUBJECT:
                roles[y, x] = SUBJECT if _is_inner(before, y, x, SUBJECT) else NOTHING
                inner += roles[y, x]
    if inner < _LEAST_CELLS:
        _take_thin(cells, ground, before, roles)


@helper
def _take_pale_top(roles: Pixels, distinct: int) -> None:
    """Above a white shoe's sole, faint edges go on. No shadow falls there."""
    rows, columns = roles.shape
    top = rows - 1
    for y in range(rows - 1, -1, -1):
        for x in range(columns):
            top = y if _is_inner(roles, y, x, SUBJECT) else top
    spans, gap, area = np.zeros((rows, 2), np.int64), 0, 0
    for y in range(top - 2, -1, -1):
        left, right = columns, 0
        for x in range(columns):
            if roles[y, x] != BACKDROP:
                left, right = min(left, x), x
        gap = 0 if 0 < left < right - 2 < columns - 3 else gap + 1
        if gap > 2:
            break
        if not gap:
            spans[y, 0], spans[y, 1], area = left, right, area + right - left
    for y in range(top if area > distinct else 0):
        for x in range(spans[y, 0], spans[y, 1]):
            roles[y, x] = SUBJECT


@helper
def _take_thin(cells: Pixels, ground: NDArray[np.float64], before: Pixels, roles: Pixels) -> None:
    """A chain is all rim. Of a product in its backdrop's colour, only a faint outline shows."""
    count = 0
    for y in range(len(roles)):
        for x in range(roles.shape[1]):
            is_clear = before[y, x] == SUBJECT and _shade(cells, y, x, ground) < 0.45
            roles[y, x] = SUBJECT if is_clear else BACKDROP
            count += is_clear
    if count < _LEAST_CELLS:
        roles[:] = SUBJECT
