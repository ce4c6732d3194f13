"""What a close look at two pictures comes to."""

from enum import IntEnum, IntFlag, auto
from typing import NamedTuple, Self

import numpy as np

from lookalike.duplicates import geometry
from lookalike.duplicates.geometry import Placements


class Kind(IntEnum):
    """What two pictures are to each other."""

    UNRELATED = 0
    SHOTS = auto()
    """Of one moment."""
    COPIES = auto()


class Change(IntFlag):
    """What one of two copies has undergone, besides a new size, format or brightness."""

    FRAMED = auto()
    CAPTIONED = auto()
    CROPPED = auto()
    SQUEEZED = auto()
    STRAIGHTENED = auto()
    INSET = auto()
    SKEWED = auto()
    RECOLOURED = auto()
    WATERMARKED = auto()
    FLATTENED = auto()
    DAMAGED = auto()

    @property
    def words(self) -> tuple[str, ...]:
        """One for each change."""
        return tuple(str(change.name).lower() for change in self)


class Flaw(IntFlag):
    """Why one copy is less likely the original than another. Each outweighs all before it."""

    SMALLER = auto()
    CONVERTED = auto()
    FILTERED = auto()
    FRAMED = auto()
    ENLARGED = auto()
    NO_CAMERA = auto()
    FLATTENED = auto()
    LESS_DETAIL = auto()
    LESS_COLOUR = auto()
    CROPPED = auto()
    WRITTEN_ON = auto()
    SURROUNDED = auto()
    DAMAGED = auto()


class Finding(NamedTuple):
    """Of a first and a second picture."""

    kind: Kind
    placement: Placements
    changes: Change = Change(0)
    share: float = 1.0
    """The part of the one's area that the other shows."""
    flaws: tuple[Flaw, Flaw] = Flaw(0), Flaw(0)
    sharpening: float = 0.0
    """For shots: the logarithm of the second's fine detail over the first's."""
    agreement: float = 1.0
    """Of the fine detail that both show: from 0 if it is unrelated, to 1."""

    def reversed(self) -> Self:
        """With the second picture as the first."""
        return self._replace(
            placement=geometry.inverse(self.placement),
            flaws=self.flaws[::-1],
            sharpening=-self.sharpening,
        )


UNRELATED = Finding(Kind.UNRELATED, np.eye(3))
