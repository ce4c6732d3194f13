"""How long calls say where they are."""

from collections.abc import Callable
from dataclasses import dataclass

from lookalike.errors import UsageError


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


def callback(progress: ProgressCallback | None) -> ProgressCallback:
    """Check a caller's argument."""
    if progress is not None and not callable(progress):
        raise UsageError(f"progress must be a function, not {progress!r:.60}")
    return progress or silent
