"""Tell what was put on a picture from what changed in the scene.

Words are added to one picture alone, in one or two colours, as strokes in lines. A subject that has
moved, or another caption, leaves each picture with something that the other lacks.
"""

from typing import NamedTuple

import cv2
import numpy as np

from lookalike.common.arrays import Array
from lookalike.descriptors.base import Pixels
from lookalike.duplicates.differences import Differences, Mask

_INKS = np.linspace(0, 255, 18, dtype=np.float32)[:, None]
_MOST_UNEXPLAINED, _MOST_LOST = 0.04, 0.2
_MOST_COVERED = 0.45
_CAPTION_HEIGHT = 0.3
_BLOCK = 10


class Ink(NamedTuple):
    """What one of two pictures has over the other."""

    owner: int
    is_caption: bool
    """Whether it keeps to one band. Otherwise it lies across the picture."""


def find_ink(found: Differences) -> Ink | None:
    """The ink that explains all the patches, if any does."""
    is_changed = found.excess > 0
    if is_changed.sum() > _MOST_COVERED * found.is_shared.sum():
        return None
    greys, masses = found.greys[:, is_changed], found.excess[is_changed]
    edges = _Edges(found)
    # Ink brings edges of its own, and hides some of the variety beneath it.
    spreads = greys[:, masses >= masses.mean()].std(axis=1) + 10
    likelier = int(edges.share(1) - 0.5 + 0.5 * np.log(spreads[0] / spreads[1]) > 0)
    lines = _lines(found)
    in_one_color = [
        side
        for side in (likelier, 1 - likelier)
        if _is_one_color(greys[1 - side], greys[side], masses) and edges.lost(side) < _MOST_LOST
    ]
    if in_one_color:
        owner, is_added = in_one_color[0], _is_writing_or_logo(found, lines)
    else:
        owner, is_wide = likelier, lines[:, 2].max() > 0.15 * is_changed.shape[1]
        is_added = is_wide and are_lines(found) and edges.is_outlined(owner, greys[owner])
    height = (lines[:, 1] + lines[:, 3]).max() - lines[:, 1].min()
    is_caption = min(height, lines[:, 3].sum()) < _CAPTION_HEIGHT * len(is_changed)
    return Ink(owner, bool(is_caption)) if is_added else None


def are_lines(found: Differences) -> bool:
    """Whether all that has changed is shaped like lines of words."""
    return all(_is_line(found, *box) for box in _lines(found).tolist())


def shows_print(view: Pixels) -> bool:
    """Whether much of what a view shows is thin strokes on a plain ground."""
    blocks = _blocks(cv2.cvtColor(view, cv2.COLOR_RGB2GRAY)).astype(np.int16)
    blocks = blocks[np.ptp(blocks, axis=(1, 2)) > 12]
    ordered, third = np.sort(blocks.reshape(-1, _BLOCK**2)), _BLOCK**2 // 3
    low, high = ordered[:, 0], ordered[:, -1]
    ground = np.minimum(ordered[:, third] - low, high - ordered[:, -third])
    # Across a stroke the grey goes there and back; across an outline, only there.
    travel = np.maximum(*(np.abs(np.diff(blocks, axis=a)).sum(axis=a).max(axis=1) for a in (1, 2)))
    is_print = (high - low > 30) & (ground < 0.1 * (high - low)) & (travel > 1.6 * (high - low))
    return bool(is_print.sum() > 0.3 * len(blocks))


class _Edges:
    """In which of the two views the edges of their difference lie, block by block."""

    def __init__(self, found: Differences) -> None:
        rows, columns = np.nonzero(found.labels[1:-1, 1:-1])
        width = found.labels.shape[1]
        places, flat = (rows + 1) * width + columns + 1, found.greys.reshape(2, -1)
        slopes = np.array([flat[:, places + step] - flat[:, places - step] for step in (1, width)])
        side = max(8, min(found.labels.shape) // 16)
        blocks = rows // side * (width // side + 1) + columns // side
        self._energies = [np.bincount(blocks, each) for each in np.square(slopes).sum(axis=0)]
        self._common = np.bincount(blocks, (slopes[:, 0] * slopes[:, 1]).sum(axis=0))
        self._change = self._energies[0] + self._energies[1] - 2 * self._common + 1e-3
        self._masses = np.bincount(blocks, found.excess.ravel()[places])
        self._masses /= self._masses.sum() + 1e-3

    def share(self, side: int) -> float:
        """1 if they all lie in this view, and 0 if in the other."""
        return float((self._energies[side] - self._common).sum() / self._change.sum())

    def lost(self, side: int) -> float:
        """The share of the change that lies where this view is plain, and the other is not."""
        return float(self._masses[self._energies[side] < 0.1 * self._energies[1 - side]].sum())

    def is_outlined(self, side: int, greys: Array) -> bool:
        """Whether this view has light letters with dark outlines, where the other has none."""
        darkest, lightest = np.quantile(greys, [0.03, 0.97])
        is_own = self._energies[side] - self._common > 0.55 * self._change
        return bool(lightest - darkest > 90 and self._masses[~is_own].sum() < 0.08)


def _is_one_color(bare: Array, inked: Array, masses: Array) -> bool:
    """Whether every change leads towards one grey, and none beyond it."""
    step = len(masses) // 2000 + 1
    bare, inked, masses = bare[::step], inked[::step], masses[::step]
    is_between = (inked > np.minimum(bare, _INKS) - 10) & (inked < np.maximum(bare, _INKS) + 10)
    return bool((is_between * masses).sum(axis=1).max() > (1 - _MOST_UNEXPLAINED) * masses.sum())


def _lines(found: Differences) -> Array:
    """Left, top, width and height of the changes, joined along rows. Slight ones are left out."""
    is_changed, reach = found.excess > 0, found.excess.shape[1] // 20
    padded = np.pad(is_changed, ((0, 0), (reach, reach))).view(np.uint8)
    joined = cv2.dilate(padded, np.ones((3, 2 * reach + 1), np.uint8))
    count, found_labels, boxes, _ = cv2.connectedComponentsWithStats(joined)
    labels: Array = found_labels
    masses = np.bincount(labels[padded > 0], found.excess[is_changed], count)
    lines: Array = boxes[masses >= 0.05 * masses.max(), :4] - [0, 0, 2 * reach, 2]
    return lines


def _is_line(found: Differences, left: int, top: int, width: int, height: int) -> bool:
    """Longer than high, and made of several strokes."""
    first, second = found.greys[:, top : top + height + 2, left : left + width]
    profile = np.abs(second - first).sum(axis=0)
    is_rising = np.diff(profile) > 0
    return bool(width > 1.7 * height and (is_rising[:-1] & ~is_rising[1:]).sum() >= 3)


def _is_writing_or_logo(found: Differences, lines: Array) -> bool:
    """A lone shape in the midst of a picture is a bird or a passer-by as likely as a sticker."""
    size = np.array(found.excess.shape[::-1])
    start, stop = lines[:, :2].min(axis=0), (lines[:, :2] + lines[:, 2:]).max(axis=0)
    if are_lines(found) or (np.minimum(stop, size - start) < 0.25 * size).all():
        return True
    if _runs_on_faintly(found, start, stop):
        return True
    return bool((stop - start).max() > 0.35 * size.max()) and not _is_solid(found.excess > 0)


def _runs_on_faintly(found: Differences, start: Array, stop: Array) -> bool:
    """Of words in a colour near their ground's, only some letters stand out."""
    middle, half = (start[1] + stop[1]) // 2, max(5, (stop[1] - start[1]) // 2)
    if not 3 * half <= middle < len(found.excess) - 3 * half:
        return False
    rows = slice(middle - 3 * half, middle + 3 * half)
    gaps = found.planes[1, :, rows] - found.planes[0, :, rows]
    energy = np.square(gaps).sum(axis=0) * found.is_shared[rows]
    above, band, below = cv2.blur(energy.reshape(3, 2 * half, -1).mean(axis=1), (2 * half, 1))
    width = np.count_nonzero(band > 2.5 * np.maximum(above, below) + 10)
    return bool(width > max(6 * half, stop[0] - start[0]))


def _is_solid(is_changed: Mask) -> bool:
    thick = np.ones((min(is_changed.shape) // 11 + 1,) * 2, np.uint8)
    cores = cv2.morphologyEx(is_changed.view(np.uint8), cv2.MORPH_OPEN, thick)
    return bool(cores.sum() > 0.25 * is_changed.sum())


def _blocks(grey: Array) -> Array:
    rows, columns = (side // _BLOCK for side in grey.shape)
    cut = grey[: rows * _BLOCK, : columns * _BLOCK].reshape(rows, _BLOCK, columns, _BLOCK)
    return cut.swapaxes(1, 2).reshape(-1, _BLOCK, _BLOCK)
