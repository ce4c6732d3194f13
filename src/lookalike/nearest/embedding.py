"""What a distance has to offer for a scan to pass rows over."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from lookalike.common.arrays import Array, Vectors


class Embedding(NamedTuple):
    """Points whose distance, under a plain norm and times `unit`, never exceeds a metric's."""

    points: Callable[[Vectors], Array]
    """(pictures, dimensions). NaN stands for a picture that has no such point."""
    norm: Literal[1, 2]
    unit: float = 1.0
