"""Where one picture lies in another.

A *placement* is a 3x3 matrix that takes (row, column, 1) from one unit square to another. It only
scales, shifts, mirrors and transposes. A picture's own unit square is its subject.
"""

import itertools

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lookalike.descriptors.base import Records

Placements = NDArray[np.float64]

WHOLE, SCENE, SUBJECT = range(3)

_TRANSPOSED = np.eye(3)[[1, 0, 2]]


def box_placements(boxes: ArrayLike) -> Placements:
    """From the unit square onto each box: top, bottom, left, right."""
    edges = np.asarray(boxes, np.float64)
    cells = np.zeros((*edges.shape[:-1], 9))
    cells[..., 0:5:4] = edges[..., 1::2] - edges[..., ::2]
    cells[..., 2:6:3] = edges[..., ::2]
    cells[..., 8] = 1
    return cells.reshape(*edges.shape[:-1], 3, 3)


_FLIPS = box_placements([[*a, *b] for a, b in itertools.product([(0, 1), (1, 0)], repeat=2)])
ORIENTATIONS = np.concatenate([_FLIPS, _FLIPS @ _TRANSPOSED])
"""The eight ways to mirror and turn the unit square."""


def inverse(placements: Placements) -> Placements:
    """The placements that lead back."""
    linear = placements[..., :2, :2].swapaxes(-1, -2)
    inverted = np.zeros_like(placements)
    np.divide(1, linear, out=inverted[..., :2, :2], where=linear != 0)
    inverted[..., :2, 2:] = -inverted[..., :2, :2] @ placements[..., :2, 2:]
    inverted[..., 2, 2] = 1
    return inverted


def pixel_boxes(records: Records) -> NDArray[np.float64]:
    """(3, pictures, 4): the boxes of the whole picture, the scene and the subject."""
    boxes = np.zeros((3, len(records), 4))
    boxes[WHOLE, :, 1::2] = records["size"]
    boxes[SCENE], boxes[SUBJECT] = records["scene_box"], records["subject_box"]
    return boxes


def scenes(records: Records) -> Placements:
    """Where each picture's scene lies in its own unit square."""
    return inverse(box_placements(records["subject_box"])) @ box_placements(records["scene_box"])


def scales(placements: Placements) -> NDArray[np.float64]:
    """The signed height and width of each placed square."""
    lengths: NDArray[np.float64] = placements[..., :2, 0] + placements[..., :2, 1]
    return lengths


def is_transposed(placements: Placements) -> NDArray[np.bool_]:
    """Whether rows become columns."""
    transposed: NDArray[np.bool_] = placements[..., 0, 0] == 0
    return transposed


def shares(placements: Placements) -> NDArray[np.float64]:
    """(2, ...): the least share of a side that overlaps, of the fixed and of the placed square."""
    lengths, starts = scales(placements), placements[..., :2, 2]
    ends = np.array([starts, starts + lengths]).clip(0, 1)
    overlaps = np.abs(ends[1] - ends[0])
    least: NDArray[np.float64] = np.array([overlaps, overlaps / np.abs(lengths)]).min(axis=-1)
    return least


def pose(placement: Placements) -> tuple[bool, int]:
    """Whether the fixed picture is mirrored, and then how often turned, to give the placed one."""
    down, across = placement[:2, :2].sum(axis=0)
    if is_transposed(placement):
        return bool(down * across > 0), 1 if across > 0 else 3
    return bool(down * across < 0), 0 if down > 0 else 2
