"""From a method's ranking of pictures to a list of hits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lookalike.descriptors.base import Distances
from lookalike.search.collection import Collection
from lookalike.search.example import Example
from lookalike.search.hits import Hit, Hits
from lookalike.search.methods import Method, Outcome
from lookalike.search.scan import Ranking
from lookalike.search.terms import Probe


def rank(collection: Collection, method: Method, example: Example, count: int | None) -> Outcome:
    """A method's ranking, led by the example's own picture if that is in the collection.

    That picture comes on top of the `count` others, because its only entry may be the query.
    """
    own = collection.position_of(example.content_hash if example.is_whole else None)
    ranking, counts = method.rank(collection, example, count and count + 1)
    if own is not None and len(ranking.positions) and ranking.positions[0] != own:
        others = ranking.positions != own
        ranking = Ranking(
            np.append(own, ranking.positions[others]),
            np.append(ranking.distances[0], ranking.distances[others]),
        )
    return Outcome(ranking, counts)


def search(collection: Collection, method: Method, example: Example, count: int | None) -> Hits:
    """The `count` entries that are most like an example, without the example itself."""
    ranking, counts = rank(collection, method, example, count)
    hits = to_hits(collection, ranking, method.probes(example), method.typical)
    others = [hit for hit in hits if not example.is_entry(hit.entry)]
    if counts:
        counts = replace(counts, accepted=counts.accepted - (len(hits) - len(others)))
    return Hits(others[:count], left_out=collection.left_out, counts=counts)


def to_hits(
    collection: Collection, ranking: Ranking, probes: Sequence[Probe], typical: float
) -> list[Hit]:
    """One hit for each entry of each ranked picture."""
    if not len(ranking.positions):
        return []
    similarities = _similarity(ranking.distances / typical)
    parts = np.ones((len(probes), len(similarities)))
    for row, probe in enumerate(probes if len(probes) > 1 else []):
        own = collection.measure(ranking.positions, probe)
        parts[row] = probe.term.weight * _similarity(own / probe.term.typical)
    parts *= similarities / parts.sum(axis=0)
    labels = [probe.term.label for probe in probes]
    return [
        Hit(entry.path, distance, similarity, dict(zip(labels, shares, strict=True)), entry)
        for entries, distance, similarity, shares in zip(
            collection.entries(ranking.positions),
            ranking.distances.tolist(),
            similarities.tolist(),
            parts.T.tolist(),
            strict=True,
        )
        for entry in entries
    ]


def _similarity(relative_distances: Distances) -> Distances:
    similarities: Distances = np.exp2(-relative_distances.clip(0, 100))
    return similarities
