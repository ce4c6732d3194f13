"""Judge pairs by their stored miniatures."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike.descriptors.base import Records
from lookalike.duplicates import geometry
from lookalike.duplicates.alignment import Greys, align
from lookalike.duplicates.detail import mismatch
from lookalike.duplicates.geometry import Placements
from lookalike.duplicates.rules import Strictness

_STAGES = ((9, 0.8), (20, 0.6))
_NOISE = 0.5
_LEAST_CONTRAST = 8
_LEAST_RICHNESS = 0.05
_WHOLLY = 0.965
"""The share of a side that counts as all of it."""
_MOST_STRETCH = 0.05
_DOUBT = 2.0
"""Up to this many times the level's mismatch, the files may still show a pair to be copies."""


class Evidence(NamedTuple):
    """The pairs that may be copies."""

    kept: NDArray[np.intp]
    placements: Placements
    mismatch: Greys
    """As a share of what the level allows."""
    is_cropped: NDArray[np.bool_]
    is_nested: NDArray[np.bool_]
    """One lies within the other. Two shots with the camera moved between them do not."""
    is_plain: NDArray[np.bool_]
    """There is little detail to judge by."""


def has_content(records: Records) -> NDArray[np.bool_]:
    """Which miniatures are not blank."""
    return np.diff(records["levels"].astype(int))[:, 0] >= _LEAST_CONTRAST


def weigh(first: Records, second: Records, placements: Placements, level: Strictness) -> Evidence:
    """Align each second picture with its first, from a rough placement, and compare them."""
    kept, placements, views = align(_greys(first), _greys(second), placements, _STAGES)
    first, second, found = first[kept], second[kept], mismatch(views, _NOISE)
    share = (found.beside_caption if level.allows_captions else found.overall) / level.most_mismatch
    overlaps = whole, scene, subject = np.array(
        [
            geometry.shares(
                geometry.inverse(geometry.region(first, name))
                @ placements
                @ geometry.region(second, name)
            )
            for name in ("whole", "scene", "subject")
        ]
    )
    is_uncut = np.minimum(*whole) > _WHOLLY
    is_cropped = ~is_uncut & (np.minimum(*scene) <= _WHOLLY)
    is_cropped &= ~((_is_framed(first) ^ _is_framed(second)) & (np.minimum(*subject) > _WHOLLY))
    is_enough = overlaps.min(axis=1) >= level.least_side
    is_nested = (is_enough & (overlaps.max(axis=1) > _WHOLLY)).any(axis=0)
    fits = (
        (share < _DOUBT)
        & (found.richness > _LEAST_RICHNESS)
        & is_enough.any(axis=0)
        & (is_uncut | (_stretch(first, second, placements) < _MOST_STRETCH))
        & _have_like_colors(first, second, subject.min(axis=0))
    )
    if level.least_side > _WHOLLY:
        fits &= ~is_cropped
    columns = (kept, placements, share, is_cropped, is_nested, found.richness < 0.2)
    return Evidence(*(column[fits] for column in columns))


def _greys(records: Records) -> Greys:
    contrast = np.diff(records["levels"].astype(np.float32))[..., None]
    greys: Greys = records["subject"] * (contrast / 255)
    return greys


def _is_framed(records: Records) -> NDArray[np.bool_]:
    framed: NDArray[np.bool_] = (records["scene_box"] != np.kron(records["size"], [0, 1])).any(
        axis=1
    )
    return framed


def _stretch(first: Records, second: Records, placements: Placements) -> NDArray[np.float64]:
    """How unequally pixels are scaled down and across."""
    fixed, moving = (geometry.box_placements(each["subject_box"]) for each in (first, second))
    down, across = geometry.scales(fixed @ placements @ geometry.inverse(moving)).T
    stretch: NDArray[np.float64] = np.abs(np.log(np.abs(down / across)))
    return stretch


def _have_like_colors(
    first: Records, second: Records, overlap: NDArray[np.float64]
) -> NDArray[np.bool_]:
    """A grey copy passes, but the same thing in another colour does not."""
    colors = np.stack([first["color"], second["color"]]).astype(np.float32) - 128
    is_grey = (np.abs(colors).max(axis=(2, 3, 4)) <= 1).any(axis=0)
    one, other = colors.mean(axis=(3, 4))
    allowed = 4 + 0.3 * np.abs(one + other).max(axis=1) + 30 * (1 - overlap)
    alike: NDArray[np.bool_] = is_grey | (np.abs(one - other).max(axis=1) < allowed)
    return alike
