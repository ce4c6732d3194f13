"""A finding in the user's words."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lookalike.duplicates import geometry
from lookalike.duplicates.findings import Change, Finding, Kind
from lookalike.duplicates.groups import (
    ANOTHER_SHOT,
    CROPPED,
    EDITED,
    MIRRORED,
    SAME_PICTURE,
    TURNED,
)

_LIGHT = Change.FRAMED | Change.CAPTIONED | Change.CROPPED
_LEAST_LIGHT_CROP = 1 / 3


def described(finding: Finding, first_size: ArrayLike, second_size: ArrayLike) -> dict[str, Any]:
    """The second picture's relation to the first: the fields that `Member` and `Copy` share."""
    corners = geometry.placed(finding.placement) * np.array(first_size)
    seen = geometry.placed(geometry.inverse(finding.placement), _middle(finding))
    seen *= np.array(second_size)
    pose = geometry.pose(seen, first_size)
    holds = {
        ANOTHER_SHOT: finding.kind is Kind.SHOTS,
        EDITED: finding.changes not in _LIGHT or finding.share < _LEAST_LIGHT_CROP,
        CROPPED: Change.CROPPED in finding.changes,
        MIRRORED: pose.is_mirrored,
        TURNED: pose.quarter_turns > 0,
    }
    return {
        "relation": next((name for name, is_so in holds.items() if is_so), SAME_PICTURE),
        "is_mirrored": pose.is_mirrored,
        "quarter_turns": pose.quarter_turns,
        "score": round(min(float(finding.agreement * finding.share), 0.999), 3),
        "changes": finding.changes.words,
        "corners": tuple(map(tuple, (np.round(corners, 1) + 0.0).tolist())),
    }


def _middle(finding: Finding) -> geometry.Points:
    """A small square of the first picture. Far outside the second, perspective can fold over."""
    middle = geometry.placed(finding.placement, np.array([[0.5, 0.5]])).clip(0, 1)
    return middle + 0.01 * geometry.CORNERS  # type: ignore[no-any-return]
