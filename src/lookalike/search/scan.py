"""The exact nearest pictures under a weighted sum of distances."""

import itertools
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from lookalike.common.threads import map_batches, worker_count
from lookalike.descriptors.base import Distances, Rows
from lookalike.search.collection import Collection, Part, Positions
from lookalike.search.pruning import pruner_for
from lookalike.search.terms import Probe

_LEAST_ROWS_A_THREAD = 40_000


class Ranking(NamedTuple):
    """Pictures from the nearest on."""

    positions: Positions
    distances: Distances

    def first(self, count: int | None) -> Ranking:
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
    parts = collection.parts
    pruner = pruner_for(collection, probes, count) if among is None else None
    measure, limit = partial(total_distances, collection, probes), np.inf
    if pruner and len(promising := pruner.promising()):
        limit = _kth(collection.gather(promising, measure), count)
    wanted = [part.rows for part in parts] if among is None else among

    def close(number: int) -> Ranking:
        """A part's pictures within the limit, in no order."""
        nonlocal limit  # Threads may undo each other's tightening, which costs only time.
        part = parts[number]
        rows = pruner.survivors(part, limit) if pruner else wanted[number]
        if not len(rows):
            return NOTHING
        distances = measure(part, rows)
        places = (distances <= limit).nonzero()[0]
        if count is not None and len(places) > count:
            limit = min(limit, _kth(distances[places], count))
            places = places[distances[places] <= limit]
        return Ranking(part.base + rows[places], distances[places])

    workers = 1
    if not pruner or pruner.reads_every_row:
        workers = max(1, min(worker_count(None), sum(map(len, wanted)) // _LEAST_ROWS_A_THREAD))
    if workers > 1:  # Columns are built here, since the snapshot belongs to this thread.
        for part, probe in itertools.product(itertools.compress(parts, map(len, wanted)), probes):
            collection.vectors(part, probe.term)
    found = [NOTHING, *(each for _, each in map_batches(close, range(len(parts)), workers))]
    positions, distances = map(np.concatenate, zip(*found, strict=True))
    return in_order(collection, positions, distances, count)


def _kth(distances: Distances, count: int | None) -> float:
    """The distance that `count` of these reach, so that nothing beyond it can be a hit."""
    if count is None or len(distances) < count:
        return np.inf
    return float(np.partition(distances, count - 1)[count - 1])


def total_distances(
    collection: Collection, probes: Sequence[Probe], part: Part, rows: Rows
) -> Distances:
    """The probes' weighted sum, for some rows of one part."""
    total = None
    for probe in probes:
        distances = probe.measure(collection.vectors(part, probe.term), rows)
        if probe.factor != 1:
            distances *= probe.factor
        total = distances if total is None else np.add(total, distances, out=total)
    assert total is not None
    return total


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
