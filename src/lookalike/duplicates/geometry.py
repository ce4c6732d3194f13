"""Where one picture lies in another.

A *placement* is a homography. It takes (x, y, 1) in shares of the second picture's sides to the
same spot in shares of the first's. Functions take one or an array of them.
"""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lookalike.descriptors.base import Records
from lookalike.kernels import kernel

Placements = NDArray[np.float64]
Points = NDArray[np.float64]

WHOLE, SCENE, SUBJECT = range(3)
"""A picture; the same without its frame; and without its plain margins too."""

CORNERS = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])
"""Clockwise from the top left."""


def box_placements(boxes: ArrayLike) -> Placements:
    """From the unit square onto each box: top, bottom, left, right."""
    edges = np.asarray(boxes, np.float64)
    cells = np.zeros((*edges.shape[:-1], 9))
    cells[..., 0:5:4] = edges[..., 3::-2] - edges[..., 2::-2]
    cells[..., 2:6:3] = edges[..., 2::-2]
    cells[..., 8] = 1
    return cells.reshape(*edges.shape[:-1], 3, 3)


_FLIPS = box_placements([[*a, *b] for a, b in itertools.product([(0, 1), (1, 0)], repeat=2)])
ORIENTATIONS = np.concatenate([_FLIPS, _FLIPS[:, :, [1, 0, 2]]])
"""The eight ways to mirror and turn the unit square."""


def boxes(records: Records) -> Placements:
    """(..., 3, 3, 3): where the `WHOLE`, the `SCENE` and the `SUBJECT` of miniatures lie."""
    edges = np.zeros((*records.shape, 3, 4))
    edges[..., WHOLE, 1::2] = records["size"]
    edges[..., SCENE, :], edges[..., SUBJECT, :] = records["scene_box"], records["subject_box"]
    return box_placements(edges / records["size"].repeat(2, axis=-1)[..., None, :])


def inverse(placements: Placements) -> Placements:
    """The placements that lead back."""
    flat = placements.astype(np.float64).reshape(-1, 3, 3)
    return _invert(np.ascontiguousarray(flat)).reshape(placements.shape)


@kernel
def _invert(matrices: Placements) -> Placements:
    """By cofactors. One that has no inverse gives values that are not finite, and no error."""
    inverses = np.empty_like(matrices)
    for at in range(len(matrices)):
        m, out = matrices[at], inverses[at]
        for i in range(3):
            for j in range(3):
                a, b, c, d = (i + 1) % 3, (i + 2) % 3, (j + 1) % 3, (j + 2) % 3
                out[j, i] = m[a, c] * m[b, d] - m[a, d] * m[b, c]
        scale = 1 / (m[0, 0] * out[0, 0] + m[0, 1] * out[1, 0] + m[0, 2] * out[2, 0])
        for i in range(3):
            for j in range(3):
                out[i, j] *= scale
    return inverses


def placed(placements: Placements, points: Points = CORNERS) -> Points:
    """(..., points, 2): where points come to lie."""
    moved = points @ placements[..., :2].swapaxes(-1, -2) + placements[..., None, :, 2]
    return moved[..., :2] / moved[..., 2:]


def area(corners: Points) -> NDArray[np.float64]:
    """Of quadrilaterals. It is negative for a mirrored one."""
    one, other = corners[..., 2, :] - corners[..., 0, :], corners[..., 3, :] - corners[..., 1, :]
    signed: NDArray[np.float64] = (one[..., 0] * other[..., 1] - one[..., 1] * other[..., 0]) / 2
    return signed


def overshoots(first: Placements, second: Placements, placements: Placements) -> Points:
    """(..., 2, 3): how far each of the `boxes` of the first, and the second, leaves the other.

    It is the farthest corner's distance from the other's like box, as a share of its own size.
    """
    forth = inverse(first) @ placements[..., None, :, :] @ second
    corners = placed(np.stack([inverse(forth), forth], axis=-4))
    sizes = np.minimum(corners.max(axis=-2) - corners.min(axis=-2), 1)
    beyond: Points = ((np.abs(corners - 0.5) - 0.5).max(axis=-2) / sizes).max(axis=-1)
    return beyond


class Pose(NamedTuple):
    """How one picture shows another."""

    is_mirrored: bool
    quarter_turns: int
    """Anticlockwise, after any mirroring."""
    tilt: float
    """What is left of the turn, in degrees."""
    stretch: float
    """The greater scale over the lesser."""
    taper: float
    """How far it is from a parallelogram, as a share of its size."""


def pose(corners: Points, size: ArrayLike) -> Pose:
    """From where a picture of some width and height lies in another, in pixels."""
    top_left, top_right, bottom_right, bottom_left = corners @ [1, 1j]
    rising, falling = top_right - bottom_left, bottom_right - top_left
    across, down = np.array([falling + rising, falling - rising]) / size
    is_mirrored = bool(area(corners) < 0)
    across *= -1 if is_mirrored else 1
    turning, stretching = across - 1j * down, across + 1j * down
    degrees = -float(np.angle(turning, deg=True))
    turns, ratio = round(degrees / 90), float(abs(stretching) / abs(turning))
    taper = float(abs(top_left + bottom_right - top_right - bottom_left) / abs(falling))
    return Pose(is_mirrored, turns % 4, degrees - 90 * turns, (1 + ratio) / (1 - ratio), taper)
