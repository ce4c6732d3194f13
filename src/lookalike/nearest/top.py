"""The exact nearest rows under any distance."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from lookalike.common.arrays import Array, Distances, Rows
from lookalike.common.threads import map_batches
from lookalike.nearest.parts import Part, Positions
from lookalike.nearest.pruning import Pruner


class Ranking(NamedTuple):
    """Rows from the nearest on."""

    positions: Positions
    distances: Distances

    def first(self, count: int | None) -> Ranking:
        """The start of the ranking; all of it for None."""
        return Ranking(self.positions[:count], self.distances[:count])


NOTHING = Ranking(np.empty(0, np.intp), np.empty(0))


def joined(*rankings: Ranking) -> Ranking:
    """One after the other."""
    return Ranking(*map(np.concatenate, zip(NOTHING, *rankings, strict=True)))


def contenders(
    parts: Sequence[Part],
    measure: Callable[[Part, Rows], Distances],
    count: int | None,
    pruner: Pruner | None,
    workers: int,
) -> Ranking:
    """In no order, some rows among which are the `count` nearest and all that tie with them."""
    limit = np.inf
    if pruner and (scouted := [measure(*each) for each in pruner.promising() if len(each[1])]):
        limit = _kth(np.concatenate(scouted), count)

    def close(part: Part) -> Ranking:
        nonlocal limit  # Threads may undo each other's tightening, which costs only time.
        rows = pruner.survivors(part, limit) if pruner else part.rows
        if not len(rows):
            return NOTHING
        distances = measure(part, rows)
        places = (distances <= limit).nonzero()[0]
        if count is not None and len(places) > count:
            limit = min(limit, _kth(distances[places], count))
            places = places[distances[places] <= limit]
        return Ranking(part.base + rows[places], distances[places])

    return joined(*(each for _, each in map_batches(close, parts, workers)))


def in_order(found: Ranking, count: int | None, tie_keys: Callable[[Positions], Array]) -> Ranking:
    """The first `count` by distance, and then by the columns of `tie_keys`."""
    positions, distances = found
    if count is not None and count < len(distances):
        close = distances <= _kth(distances, count)
        positions, distances = positions[close], distances[close]
    order = distances.argsort()
    rising = distances[order]
    is_tied = np.zeros(len(order) + 1, np.bool_)
    is_tied[1:-1] = rising[1:] == rising[:-1]
    if len(places := np.flatnonzero(is_tied[1:] | is_tied[:-1])):
        tied = order[places]
        order[places] = tied[np.lexsort((*tie_keys(positions[tied]).T[::-1], rising[places]))]
    return Ranking(positions[order], rising).first(count)


def _kth(distances: Distances, count: int | None) -> float:
    """The distance that `count` of these reach, so that nothing beyond it can be a hit."""
    if count is None or len(distances) < count:
        return np.inf
    return float(np.partition(distances, count - 1)[count - 1])
