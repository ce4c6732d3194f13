"""What a placement says of two pictures: which shows more, and whether of the same scene."""

import cv2
import numpy as np

from lookalike.common.arrays import Array
from lookalike.descriptors.base import Pixels
from lookalike.duplicates import geometry
from lookalike.duplicates.findings import Change
from lookalike.duplicates.geometry import SCENE, SUBJECT, WHOLE, Placements
from lookalike.duplicates.links import MOST_OVERSHOOT
from lookalike.duplicates.overlay import Overlay, extent, view
from lookalike.duplicates.suspects import Suspect

_WITHIN, _ALIKE = 0.015, 0.035
"""The overshoot at which a box still lies within another, and at which two still are the same."""
_MOST_INSET = 0.8
_MARGIN = 8


class Framing:
    """Two pictures' outlines. The *inner* one shows less, unless they show the same."""

    def __init__(self, first: Suspect, second: Suspect, placement: Placements) -> None:
        self.placement, boxes = placement, np.array([first.boxes, second.boxes])
        overshoots = geometry.overshoots(boxes[0], boxes[1], placement)
        coincides = overshoots.max(axis=0) < _ALIKE
        self.is_framed = (boxes[:, WHOLE] != boxes[:, SCENE]).any(axis=(1, 2))
        has_one_frame = self.is_framed[0] != self.is_framed[1]
        self.is_whole = bool(coincides[WHOLE])
        self.shows_the_same = bool(
            self.is_whole or coincides[SCENE] or (coincides[SUBJECT] and has_one_frame)
        )
        self.is_nested = self.shows_the_same or bool(overshoots.min() < _WITHIN)
        self.is_nearly_nested = bool(overshoots.min() < MOST_OVERSHOOT)
        self.bounds = boxes[:, WHOLE if self.is_whole and not coincides[SCENE] else SCENE]
        """The box of each picture that counts."""
        forth = geometry.inverse(self.bounds[0]) @ placement @ self.bounds[1]
        ratio = abs(float(geometry.area(geometry.placed(forth))))
        self.inner = int(ratio < 1)
        self.share = 1.0 if self.shows_the_same else min(ratio, 1 / ratio)
        to_each = [placement, np.eye(3)] if self.inner else [np.eye(3), geometry.inverse(placement)]
        self.regions = to_each @ self.bounds[self.inner]
        """Where the inner picture lies in each."""
        inner, outer = (second, first) if self.inner else (first, second)
        seen = geometry.placed(self.regions[1 - self.inner]) * outer.size
        self.pose = geometry.pose(seen, np.diag(self.bounds[self.inner])[:2] * inner.size)

    @property
    def may_be_of_copies(self) -> bool:
        """Whether one lies within the other, or could be an inset that the edge cuts a little."""
        return self.is_nested or (self.is_nearly_nested and self.share <= _MOST_INSET)

    @property
    def is_square(self) -> bool:
        """Whether their sides are parallel, as no two shots by hand are."""
        return abs(self.pose.tilt) < 0.15 and self.pose.taper < 0.004

    @property
    def is_only_framed(self) -> bool:
        """Whether a frame is all that sets their outlines apart."""
        return self.shows_the_same and not self.is_whole

    @property
    def is_turned_in_place(self) -> bool:
        """Whether one was turned about its middle, and neither stretched nor bent."""
        middles = geometry.placed(self.regions, np.array([[0.5, 0.5]]))
        is_rigid = self.pose.taper < 0.004 and self.pose.stretch < 1.008
        return is_rigid and bool(np.abs(middles - 0.5).max() < 0.008)

    @property
    def changes(self) -> Change:
        """Those that the outlines show."""
        signs = {
            Change.FRAMED: not self.is_whole and (self.shows_the_same or self.is_framed.any()),
            Change.CROPPED: not self.shows_the_same,
            Change.SQUEEZED: self.pose.stretch > 1.05 and self.pose.taper < 0.02,
            Change.STRAIGHTENED: abs(self.pose.tilt) > 0.5 and self.pose.taper < 0.02,
            Change.SKEWED: self.pose.taper >= 0.02,
        }
        return Change(sum(change for change, is_there in signs.items() if is_there))

    def is_inset(self, outer: Pixels) -> bool:
        """Whether the outer picture has an edge along the inner one, as a screenshot has.

        Around a crop, the scene simply goes on.
        """
        if self.share > _MOST_INSET:
            return False
        region, bound = self.regions[1 - self.inner], self.bounds[1 - self.inner]
        size = np.maximum(np.rint(extent(outer, region)), 2 * _MARGIN).astype(int)
        across, down = _MARGIN / size
        wider = region @ geometry.box_placements([-down, 1 + down, -across, 1 + across])
        seen = view(outer, wider, tuple((size + 2 * _MARGIN).tolist())).astype(np.float32)
        middles = (geometry.CORNERS + np.roll(geometry.CORNERS, -1, axis=0)) / 2
        beyond = 0.5 + (middles - 0.5) * (1 + 8 / size)
        places = geometry.placed(geometry.inverse(bound) @ region, beyond)
        edges = []
        for turns in np.flatnonzero(np.abs(places - 0.5).max(axis=1) < 0.5):
            strip = np.rot90(seen, turns)[: 2 * _MARGIN, _MARGIN:-_MARGIN]
            steps = np.median(np.abs(strip[3:] - strip[:-3]).sum(axis=2), axis=1)
            edges.append(steps[6:8].max() > 1.8 * min(steps[:3].mean(), steps[-3:].mean()) + 6)
        return sum(edges) > len(edges) / 2


def snapped(first: Suspect, second: Suspect, placement: Placements) -> Placements | None:
    """The placement of edge on edge, if a rough one is that near to it. Most copies lie so."""
    for box in (WHOLE, SCENE):
        exact = first.boxes[box] @ geometry.ORIENTATIONS @ geometry.inverse(second.boxes[box])
        gaps = np.abs(geometry.placed(exact) - geometry.placed(placement)).max(axis=(1, 2))
        if gaps.min() < _WITHIN:
            return exact[gaps.argmin()]  # type: ignore[no-any-return]
    return None


def without_blank_band(overlay: Overlay) -> tuple[Overlay, int | None]:
    """Leave out a band of one colour that only one view has, and say which.

    A file that was cut off shows one at its foot, or at a side once it is turned upright.
    """
    greys = np.array([cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in overlay.views])
    for turns in range(4):
        turned = np.rot90(greys, turns, axes=(1, 2))[:, 1:, 2:-2]
        for side in np.flatnonzero(np.ptp(turned[:, 0], axis=1) <= 3).tolist():
            lines = turned[side, :, ::4].astype(np.int16)
            depth = int((np.abs(lines - lines[0, 0]).max(axis=1) > 4).argmax())
            is_band = 0.02 * len(lines) < depth < 0.8 * len(lines)
            # Where more contrast has burnt out a sky, the picture sets in by degrees.
            if is_band and turned[1 - side, :depth].std() > 4 and _sets_in(lines, depth):
                is_shared = overlay.is_shared.copy()
                np.rot90(is_shared, turns)[: depth + _MARGIN + len(lines) // 20] = False
                return Overlay(overlay.views, is_shared), side
    return overlay, None


def _sets_in(lines: Array, depth: int) -> bool:
    is_unlike = np.abs(lines[depth : depth + 2 * _MARGIN + 2] - lines[0, 0]) > 5
    shares = is_unlike.mean(axis=1)
    return bool(
        shares.max() > 0.6 and (8 < lines[0, 0] < 247 or np.diff(shares, prepend=0).max() > 0.5)
    )
