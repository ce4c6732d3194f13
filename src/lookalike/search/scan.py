"""The exact nearest pictures under a weighted sum of distances."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from lookalike.common.arrays import Distances, Rows
from lookalike.common.threads import worker_count
from lookalike.nearest.parts import Part
from lookalike.nearest.pruning import FloorPruner, Floors, Pruner, Tiled, TilePruner, worth_pruning
from lookalike.nearest.top import Ranking, contenders
from lookalike.search.collection import Collection, Sieve
from lookalike.search.searchable import Searchable
from lookalike.search.terms import Probe, Term

_LEAST_ROWS_A_THREAD = 40_000
_SHORT = 16  # So few dimensions are as quick to measure as to bound.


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
    elif count is not None:
        pruner = _pruner(collection, probes, count)
    workers = 1
    if not pruner or pruner.reads_every_row:
        rows = sum(len(part.rows) for part in parts)
        if rows >= 2 * _LEAST_ROWS_A_THREAD:
            workers = min(worker_count(None), rows // _LEAST_ROWS_A_THREAD)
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
    total = _distances(collection, probes[0], part, rows)
    for probe in probes[1:]:
        total += _distances(collection, probe, part, rows)
    return total


def _pruner(collection: Collection, probes: Sequence[Probe], count: int) -> Pruner | None:
    """None for a search that has no lower bound, or that wants too many of the pictures."""
    parts = worth_pruning(collection.parts, count)
    if not parts or any(probe.factor <= 0 for probe in probes):
        return None
    tiled = [_tiled(collection, probe, parts) for probe in probes]
    if len(probes) == 1 and tiled[0]:
        return TilePruner(parts, tiled[0], count)
    last = max(filter(None, tiled), key=lambda each: len(each.point), default=None)
    others = [
        (probe, own) for probe, own in zip(probes, tiled, strict=True) if not own or own is not last
    ]
    floors = [
        own.floors if own and len(own.point) > _SHORT else _floors(collection, probe, parts)
        for probe, own in others
    ]
    if not last and not any(floors):
        return None
    exact = (partial(_distances, collection, probe) for probe, _ in others)  # Its own floor.
    return FloorPruner(parts, [a or b for a, b in zip(floors, exact, strict=True)], last, count)


def _tiled(collection: Collection, probe: Probe, parts: Sequence[Part]) -> Tiled | None:
    term, query, factor = probe
    if (embedding := term.embedding) and embedding.unit:
        point = embedding.points(query[None])[0].astype(np.float32)
        if not math.isnan(point.sum()):
            tiles = {part.number: collection.tiles(part, term, embedding) for part in parts}
            return Tiled(tiles, point, embedding.norm, factor * embedding.unit)
    return None


def _floors(collection: Collection, probe: Probe, parts: Sequence[Part]) -> Floors | None:
    if not (cheaper := probe.term.metric.floor(probe.query)):
        return None
    floor = Probe(Term(probe.term.descriptor, cheaper[0]), cheaper[1], probe.factor)
    for part in parts:  # As for the probes' own columns.
        collection.vectors(part, floor.term)
    return partial(_distances, collection, floor)


def _distances(
    collection: Collection, probe: Probe, part: Part, rows: Rows | None = None
) -> Distances:
    distances = probe.measure(
        collection.vectors(part, probe.term), part.rows if rows is None else rows
    )
    if probe.factor != 1:
        distances *= probe.factor
    return distances
