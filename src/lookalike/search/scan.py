"""The exact nearest pictures under a weighted sum of distances."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lookalike.descriptors.base import Distances, Rows
from lookalike.search.collection import Collection, Part, Positions
from lookalike.search.pruning import Pruner
from lookalike.search.terms import Probe


class Ranking(NamedTuple):
    """Pictures from the nearest on."""

    positions: Positions
    distances: Distances

    def first(self, count: int | None) -> "Ranking":
        """The start of the ranking; all of it for None."""
        return Ranking(self.positions[:count], self.distances[:count])


NOTHING = Ranking(np.empty(0, np.intp), np.empty(0))


def nearest(
    collection: Collection,
    probes: Sequence[Probe],
    count: int | None,
    among: Sequence[Rows] | None = None,
) -> Ranking:
    """The `count` nearest pictures, or all for None. `among` narrows each part's rows."""
    positions, distances = [NOTHING.positions], [NOTHING.distances]
    best, limit = NOTHING.distances, np.inf
    pruner = Pruner.for_search(collection, probes, count) if among is None else None
    for number, part in enumerate(collection.parts):
        rows = part.rows if among is None else among[number]
        if pruner and (tiles := pruner.tiles(part)):
            if limit == np.inf:
                limit = _kth(
                    total_distances(collection, probes, part, pruner.promising(part, tiles)), count
                )
            rows = pruner.survivors(part, tiles, limit)
        if len(rows):
            measured = total_distances(collection, probes, part, rows)
            if count is not None:
                best = np.concatenate([best[best <= limit], measured[measured <= limit]])
                limit = min(limit, _kth(best, count))
            close = measured <= limit
            positions.append(part.base + rows[close])
            distances.append(measured[close])
    return in_order(collection, np.concatenate(positions), np.concatenate(distances), count)


def _kth(distances: Distances, count: int | None) -> float:
    """The distance that `count` of these reach, so that nothing beyond it can be a hit."""
    if count is None or len(distances) < count:
        return np.inf
    return float(np.partition(distances, count - 1)[count - 1])


def total_distances(
    collection: Collection, probes: Sequence[Probe], part: Part, rows: Rows
) -> Distances:
    """The probes' weighted sum, for some rows of one part."""
    first, *others = (
        probe.factor * probe.measure(collection.vectors(part, probe.term), rows) for probe in probes
    )
    return sum(others, first)


def in_order(
    collection: Collection, positions: Positions, distances: Distances, count: int | None
) -> Ranking:
    """The first `count` by distance. Content hashes break ties, so that no history shows."""
    if count is not None and count < len(distances):
        close = distances <= _kth(distances, count)
        positions, distances = positions[close], distances[close]
    order = distances.argsort()
    rising = distances[order]
    is_tied = np.zeros(len(order) + 1, np.bool_)
    is_tied[1:-1] = rising[1:] == rising[:-1]
    if len(places := np.flatnonzero(is_tied[1:] | is_tied[:-1])):
        tied = order[places]
        hashes = collection.picture_field(positions[tied], "hash")
        order[places] = tied[np.lexsort((hashes[:, 1], hashes[:, 0], rising[places]))]
    return Ranking(positions[order], rising).first(count)
