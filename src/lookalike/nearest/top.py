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


_FEW = 256  # So many are quicker to sort than to thin out first.

NOTHING = Ranking(np.empty(0, np.intp), np.empty(0))


def joined(*rankings: Ranking) -> Ranking:
    """One after the other."""
    if len(rankings) == 1:
        return rankings[0]
    return Ranking(*map(np.concatenate, zip(NOTHING, *rankings, strict=True)))


def contenders(
    parts: Sequence[Part],
    measure: Callable[[Part, Rows], Distances],
    count: int | None,
    pruner: Pruner | None,
    workers: int,
) -> Ranking:
    """In no order, some rows among which are the `count` nearest and all that tie with them."""
    # By part, the least distances that are known. Their `count`-th is the limit.
    known = {
        part.number: measure(part, rows)
        for part, rows in (pruner.promising() if pruner else ())
        if len(rows)
    }
    limit = _kth([*known.values()], count)

    def close(part: Part) -> Ranking:
        nonlocal limit  # Threads may undo each other's tightening, which costs only time.
        rows = pruner.survivors(part, limit) if pruner else part.rows
        if not len(rows):
            return NOTHING
        distances = measure(part, rows)
        if count is not None and len(rows) > _FEW:
            if limit == np.inf:
                limit = _kth([distances], count)
            places = (distances <= limit).nonzero()[0]
            rows, distances = rows[places], distances[places]
            known[part.number] = distances
            if part is not parts[-1]:
                limit = min(limit, _kth([*known.values()], count))
        return Ranking(part.base + rows, distances)

    if workers == 1:
        return joined(*map(close, parts))
    return joined(*(each for _, each in map_batches(close, parts, workers)))


def in_order(found: Ranking, count: int | None, tie_keys: Callable[[Positions], Array]) -> Ranking:
    """The first `count` by distance, and then by the columns of `tie_keys`."""
    positions, distances = found
    if count is not None and len(distances) > max(count, _FEW):
        close = (distances <= _kth([distances], count)).nonzero()[0]
        positions, distances = positions[close], distances[close]
    order = distances.argsort()
    rising = distances[order]
    (repeats,) = (rising[1:] == rising[:-1]).nonzero()
    if len(repeats) and (count is None or repeats[0] < count):
        is_tied = np.zeros(len(order), np.bool_)
        is_tied[repeats] = is_tied[repeats + 1] = True
        tied = order[is_tied]
        order[is_tied] = tied[np.lexsort((*tie_keys(positions[tied]).T[::-1], rising[is_tied]))]
    return Ranking(positions[order[:count]], rising[:count])


def _kth(distances: list[Distances], count: int | None) -> float:
    """The distance that `count` of these reach, so that nothing beyond it can be a hit."""
    if count is None or sum(map(len, distances)) < count:
        return np.inf
    together = np.concatenate(distances)
    together.partition(count - 1)
    return float(together[count - 1])
