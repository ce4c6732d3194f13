"""Search by words, colours or a sketch, alone or together with each other and with pictures."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lookalike.nearest.top import Ranking
from lookalike.search.collecting import collection_of
from lookalike.search.filters import Filter
from lookalike.search.hits import Hits
from lookalike.search.listing import Listing
from lookalike.search.methods.base import DISLIKE, Method
from lookalike.search.queries.example import NO_FEEDBACK, Feedback
from lookalike.search.queries.words import are_weak
from lookalike.search.scan import nearest
from lookalike.search.terms import Probe
from lookalike.store.snapshot import Snapshot

WEIGHTS = {"words": 1.0, "colors": 0.5, "sketch": 1.0}
"""Beside the pictures, which weigh 1 together."""


class Parts(NamedTuple):
    """What hits should fit."""

    words: Probe | None = None
    colors: Probe | None = None
    feedback: Feedback = NO_FEEDBACK
    sketch: Probe | None = None

    @property
    def wishes(self) -> dict[str, Probe]:
        """The parts that are no pictures, by name."""
        return {name: probe for name in WEIGHTS if (probe := getattr(self, name))}


def search_by_parts(
    snapshot: Snapshot, where: Filter, parts: Parts, method: Method | None, count: int | None
) -> Hits:
    """The entries with the least weighted mean distance to the parts. `method` is for pictures."""
    words, wishes, (liked, disliked) = parts.words, parts.wishes, parts.feedback
    total = sum(WEIGHTS[name] for name in wishes) + bool(liked)
    sides = {
        name if probe is words else probe.term.descriptor.name: _weighed(
            probe, WEIGHTS[name] / total
        )
        for name, probe in wishes.items()
    }
    probes, offset = list(sides.values()), 0.0
    if method or len(probes) > 1:  # A lone part keeps its own scale.
        probes = [probe._replace(factor=probe.factor / probe.term.typical) for probe in probes]
    needs = [probe.term.descriptor for probe in probes]
    collection = collection_of(snapshot, where, needs + (method.descriptors if method else []))
    if method:
        method = method.for_all_of(collection)
        scale = 1 / total / method.typical
        if liked:
            pulls = method.aim(liked[0], Feedback(liked[1:], disliked))
            share = 1 / total / sum(term.weight for term in method.terms)
            sides |= {name: _weighed(side, share) for name, side in method.sides(liked[0])}
        else:  # A picture that is unrelated to the disliked ones keeps its distance.
            pulls = [probe for example in disliked for probe in method.probes(example)]
            scale, offset = -DISLIKE * scale / len(disliked), DISLIKE / total
        probes += [probe._replace(factor=probe.factor * scale) for probe in pulls]

    examples = [*liked, *disliked]
    collection.expect(examples)
    positions, distances = nearest(collection, probes, count and count + len(examples))
    judged = collection.positions_of(examples)
    kept = ~np.isin(positions, judged) if judged else slice(None)
    ranking = Ranking(positions[kept], distances[kept] + offset)
    is_weak = None
    if words and not liked and len(ranking.positions):
        is_weak = are_weak(collection.measure(ranking.positions, words))
    typical = probes[0].term.typical if len(probes) == 1 else 1.0
    hits, _ = Listing(ranking, sides.items, typical, is_weak).hits(collection, examples, count)
    return Hits(hits, left_out=collection.left_out)


def _weighed(probe: Probe, share: float) -> Probe:
    term = replace(probe.term, weight=share * probe.term.weight)
    return Probe(term, probe.query, share * probe.factor)
