"""Judge pairs by their stored miniatures."""

import numpy as np
from numpy.typing import NDArray

from lookalike.descriptors.base import Records
from lookalike.duplicates import geometry
from lookalike.duplicates.alignment import Greys, align
from lookalike.duplicates.detail import mismatch
from lookalike.duplicates.geometry import SCENE, SUBJECT, WHOLE, Placements
from lookalike.duplicates.rules import Strictness

_STAGES = ((9, 0.8), (20, 0.6))
_NOISE = 0.5
_LEAST_CONTRAST = 8
_LEAST_RICHNESS, _SURE_RICHNESS = 0.05, 0.2
_WHOLLY = 0.965
"""The share of a side that counts as all of it."""
_MOST_STRETCH = 0.05
_SURE = 0.25
_DOUBT = 2.0
"""Up to this many times the level's mismatch, the files may still show a pair to be copies."""


EVIDENCE = np.dtype(
    [
        ("placement", "f4", (3, 3)),
        ("mismatch", "f4"),  # As a share of what the level allows.
        ("is_cropped", "?"),
        ("is_nested", "?"),  # Two shots with the camera moved between them are not.
        ("is_sure", "?"),  # Two photographs that agree so well need not be read.
    ]
)


def has_content(records: Records) -> NDArray[np.bool_]:
    """Which miniatures are not blank."""
    return np.diff(records["levels"].astype(int))[:, 0] >= _LEAST_CONTRAST


def weigh(
    first: Records, second: Records, placements: Placements, level: Strictness
) -> tuple[NDArray[np.intp], Records]:
    """Align each second picture with its first, from a rough placement, and compare them.

    Returns the pairs that may be copies, and the `EVIDENCE` for each.
    """
    kept, placements, views = align(_greys(first), _greys(second), placements, _STAGES)
    evidence = np.empty(len(kept), EVIDENCE)
    if not len(kept):
        return kept, evidence
    first, second, found = first[kept], second[kept], mismatch(views, _NOISE)
    share = (found.beside_caption if level.allows_captions else found.overall) / level.most_mismatch
    boxes = np.array([geometry.pixel_boxes(first), geometry.pixel_boxes(second)])
    fixed, moving = geometry.box_placements(boxes)
    in_pixels = fixed[SUBJECT] @ placements @ geometry.inverse(moving[SUBJECT])
    overlaps = geometry.shares(geometry.inverse(fixed) @ in_pixels @ moving)
    common = overlaps.min(axis=0)
    coincides, is_enough = common > _WHOLLY, common >= level.least_side
    is_framed = (boxes[:, WHOLE] != boxes[:, SCENE]).any(axis=-1)
    is_same = coincides[WHOLE] | coincides[SCENE]
    is_same |= coincides[SUBJECT] & (is_framed[0] != is_framed[1])
    down, across = np.abs(geometry.scales(in_pixels)).T
    evidence["placement"], evidence["mismatch"], evidence["is_cropped"] = (
        placements,
        share,
        ~is_same,
    )
    evidence["is_nested"] = (is_enough & (overlaps.max(axis=0) > _WHOLLY)).any(axis=0)
    evidence["is_sure"] = (
        evidence["is_nested"] & (share < _SURE) & (found.richness > _SURE_RICHNESS)
    )
    fits = (
        (share < _DOUBT)
        & (found.richness > _LEAST_RICHNESS)
        & (is_same if level.least_side > _WHOLLY else is_enough.any(axis=0))
        & (coincides[WHOLE] | (np.abs(np.log(down / across)) < _MOST_STRETCH))
        & _have_like_colors(first, second, common[SUBJECT])
    )
    return kept[fits], evidence[fits]


def _greys(records: Records) -> Greys:
    contrast = (records["levels"] @ np.array([-1, 1], np.float32))[:, None, None]
    greys: Greys = records["subject"] * (contrast / 255)
    return greys


def _have_like_colors(
    first: Records, second: Records, overlap: NDArray[np.float64]
) -> NDArray[np.bool_]:
    """A grey copy passes, but the same thing in another colour does not."""
    colors = np.stack([first["color"], second["color"]]).astype(np.float32) - 128
    is_grey = (np.abs(colors).max(axis=(2, 3, 4)) <= 1).any(axis=0)
    means, spread = colors.mean(axis=(3, 4)), colors.std(axis=(3, 4)).max(axis=(0, 2))
    # A tint moves the whole picture. A product in another colour moves its middle alone.
    middles = colors[..., 1, 1] - means
    alike: NDArray[np.bool_] = is_grey | (
        (_hue_gap(means) < 4 + 30 * (1 - overlap))
        & (_hue_gap(middles) < 2 + 12 * spread * (1 - overlap))
    )
    return alike


def _hue_gap(pairs: NDArray[np.float32]) -> NDArray[np.float32]:
    """How far two colours are apart, beyond what a change of light or saturation explains."""
    one, other = pairs
    lengths = np.linalg.norm(pairs, axis=2) + 1e-3
    gain = np.sqrt(np.clip(lengths[0] / lengths[1], 0.5, 2))[:, None]
    gaps: NDArray[np.float32] = np.linalg.norm(
        one / gain - other * gain, axis=1
    ) - 0.12 * lengths.sum(axis=0)
    return gaps
