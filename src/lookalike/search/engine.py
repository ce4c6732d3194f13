"""From a method's ranking of pictures to a list of hits."""

import contextlib
from dataclasses import replace

import numpy as np

from lookalike.common.arrays import Distances
from lookalike.common.progress import Progress, ProgressCallback
from lookalike.errors import MissingDescriptorError
from lookalike.nearest.top import Ranking
from lookalike.search.collection import Collection
from lookalike.search.filters import EVERYTHING
from lookalike.search.hits import Hit, Hits
from lookalike.search.methods.base import Method, Outcome
from lookalike.search.queries.example import NO_FEEDBACK, Example, Feedback
from lookalike.search.scan import nearest
from lookalike.search.terms import Probe
from lookalike.store.snapshot import Snapshot


def rank(
    collection: Collection,
    method: Method,
    example: Example,
    count: int | None,
    feedback: Feedback = NO_FEEDBACK,
) -> Outcome:
    """A method's ranking without the judged pictures, led by the example's own picture.

    That one comes on top of the `count` others, because its only entry may be the query.
    """
    own = collection.positions_of([example])
    judged = collection.positions_of([*feedback.liked, *feedback.disliked])
    # A region's file is no hit either, so one more is asked for in any case.
    ranking, counts = method.rank(collection, example, count and count + len(judged) + 1, feedback)
    positions, distances = ranking
    if own and len(positions) and positions[0] != own[0]:
        others = positions != own[0]
        positions, distances = (
            np.append(own, positions[others]),
            np.append(distances[0], distances[others]),
        )
    if judged:
        unjudged = ~np.isin(positions, judged)
        positions, distances = positions[unjudged], distances[unjudged]
    return Outcome(Ranking(positions, distances), counts)


def search(
    collection: Collection,
    method: Method,
    example: Example,
    count: int | None,
    feedback: Feedback = NO_FEEDBACK,
) -> Hits:
    """The `count` entries that are most like an example, without the example itself."""
    ranking, counts = rank(collection, method, example, count, feedback)
    hits = _hits(collection, ranking, dict(method.sides(example)), method.typical)
    others = [hit for hit in hits if not example.is_entry(hit.entry)]
    left_out = collection.left_out
    if counts:
        left_out += collection.size - counts.accepted - counts.rejected
        counts = replace(counts, accepted=counts.accepted - (len(hits) - len(others)))
    return Hits(others[:count], left_out=left_out, counts=counts)


def search_by_probe(collection: Collection, probe: Probe, count: int | None) -> Hits:
    """The `count` entries that are nearest to a query which is no picture."""
    hits = _hits(
        collection, nearest(collection, [probe], count), dict(probe.sides()), probe.term.typical
    )
    return Hits(hits[:count], left_out=collection.left_out)


def prepare(snapshot: Snapshot, method: Method, progress: ProgressCallback) -> None:
    """Build the scan columns that a method's first search would have to."""
    with contextlib.suppress(MissingDescriptorError):
        collection = Collection(snapshot, EVERYTHING, method.descriptors)
        for done, part in enumerate(collection.parts):
            progress(Progress("Preparing for search", done, len(collection.parts)))
            for term in method.terms if len(part.rows) else ():
                if embedding := term.metric.embedding(term.descriptor):
                    collection.tiles(part, term, embedding)


def _hits(
    collection: Collection, ranking: Ranking, sides: dict[str, Probe], typical: float
) -> list[Hit]:
    """One hit for each entry of each ranked picture."""
    if not len(ranking.positions):
        return []
    similarities = _similarity(ranking.distances / typical)
    parts = np.ones((len(sides), len(similarities)))
    for row, side in enumerate(sides.values() if len(sides) > 1 else []):
        own = collection.measure(ranking.positions, side)
        parts[row] = side.term.weight * _similarity(own / side.term.typical)
    parts *= similarities / parts.sum(axis=0)
    return [
        Hit(entry.path, distance, similarity, dict(zip(sides, shares, strict=True)), entry)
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
    similarities: Distances = np.exp2(-4 * relative_distances.clip(0, 10) ** 2)
    return similarities
