"""Rows that lie in several arrays. A row's *position* is its part's base plus its number there."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Array, Rows, frozen

Positions = NDArray[np.intp]


class Part(NamedTuple):
    """One array's share of a search."""

    number: int
    """Its place among the parts."""
    base: int
    """The position of row 0. The first part's is 0."""
    rows: Rows
    """Those in the search, in rising order."""
    copies: NDArray[np.int32]
    """For every row of the array, how often it counts: 0 if it is not in the search."""


def gather(
    parts: Sequence[Part], positions: Positions, read: Callable[[Part, Rows], Array]
) -> Array:
    """What `read` gives for one or more positions, part by part, put back in their order."""
    if len(parts) == 1:
        return read(parts[0], frozen(positions))
    order = positions.argsort()
    rising = positions[order]
    starts = np.searchsorted(rising, [part.base for part in parts] + [math.inf]).tolist()
    values = np.concatenate(
        [
            read(part, frozen(rising[start:stop] - part.base))
            for part, start, stop in zip(parts, starts, starts[1:], strict=False)
            if stop > start
        ]
    )
    gathered = np.empty_like(values)
    gathered[order] = values
    return gathered
