"""How long calls say where they are."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Progress:
    """The state of a long call."""

    stage: str
    """What is under way, such as ``"Listing"`` or ``"Describing"``."""
    done: int = 0
    total: int | None = None
    """None while it is not known."""


ProgressCallback = Callable[[Progress], object]
"""Called in the caller's thread. An exception that it raises stops the call."""


def silent(progress: Progress) -> None:
    """The callback that does nothing."""
