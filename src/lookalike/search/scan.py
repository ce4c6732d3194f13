"""The exact nearest pictures under a weighted sum of distances."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from lookalike.common.arrays import Distances, Rows
from lookalike.common.threads import worker_count
from lookalike.nearest.parts import Part
from lookalike.nearest.pruning import FloorPruner, Pruner, TilePruner, worth_pruning
from lookalike.nearest.top import Ranking, contenders
from lookalike.search.collection import Collection, Sieve
from lookalike.search.searchable import Searchable
from lookalike.search.terms import Probe, Term

_LEAST_ROWS_A_THREAD = 40_000


def nearest(
    collection: Searchable, probes: Sequence[Probe], count: int | None, among: Sieve | None = None
) -> Ranking:
    """The `count` nearest pictures, or all for None."""
    return collection.ranked(partial(_scan, probes, among), count, probes)


def _scan(
    probes: Sequence[Probe], among: Sieve | None, collection: Collection, count: int | None
) -> Ranking:
    parts, pruner = collection.parts, None
    if among is not None:
        parts = collection.sifted(among)
    elif count is not None and len(probes) == 1:
        pruner = _pruner(collection, probes[0], count)
    workers = 1
    if not pruner or pruner.reads_every_row:
        rows = sum(len(part.rows) for part in parts)
        workers = max(1, min(worker_count(None), rows // _LEAST_ROWS_A_THREAD))
    if workers > 1:  # Columns are built here, since the snapshot belongs to this thread.
        for part in parts:
            for probe in probes if len(part.rows) else ():
                collection.vectors(part, probe.term)
    measure = partial(total_distances, collection, probes)
    return collection.in_order(contenders(parts, measure, count, pruner, workers), count)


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


def _pruner(collection: Collection, probe: Probe, count: int) -> Pruner | None:
    """None for a search that has no lower bound, or that wants too many of the pictures."""
    term, query, factor = probe
    if not (parts := worth_pruning(collection.parts, count)):
        return None
    if cheaper := term.metric.floor(query):
        floor = Probe(Term(term.descriptor, cheaper[0]), cheaper[1], factor)
        vectors = {part.number: collection.vectors(part, floor.term) for part in parts}
        return FloorPruner(
            parts, lambda part: floor.measure(vectors[part.number], part.rows), factor, count
        )
    if embedding := term.metric.embedding(term.descriptor):
        point = embedding.points(query[None])[0].astype(np.float32)
        if embedding.unit and not np.isnan(point).any():
            tiled = [(part, collection.tiles(part, term, embedding)) for part in parts]
            usable = [(part, tiles) for part, tiles in tiled if tiles]
            return TilePruner(usable, point, embedding.norm, factor * embedding.unit, count)
    return None
