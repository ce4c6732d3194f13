"""From a typed query to hits."""

import contextlib
from dataclasses import replace
from functools import partial

import numpy as np

from lookalike.common.arrays import frozen
from lookalike.common.progress import Progress, ProgressCallback
from lookalike.descriptors.look import Look, LookMetric
from lookalike.errors import MissingDescriptorError, UsageError
from lookalike.nearest.diffusion import Graph
from lookalike.nearest.top import Ranking
from lookalike.search.collecting import collection_of
from lookalike.search.collection import Collection
from lookalike.search.filters import EVERYTHING, Filter
from lookalike.search.hits import Hits
from lookalike.search.joint import Parts, search_by_parts
from lookalike.search.listing import Listing
from lookalike.search.methods.base import Method, Outcome
from lookalike.search.methods.thresholds import Threshold
from lookalike.search.queries.example import NO_FEEDBACK, Example, Feedback
from lookalike.search.searchable import Searchable
from lookalike.store.snapshot import Snapshot


def answer(
    snapshot: Snapshot, where: Filter, parts: Parts, method: Method, count: int | None
) -> Hits:
    """The `count` entries that fit a query best."""
    liked, disliked = parts.feedback
    method = method.fitted(snapshot, [*liked, *disliked])
    if not parts.wishes:
        collection = collection_of(snapshot, where, method.descriptors)
        return _search(collection, method, liked[0], count, Feedback(liked[1:], disliked))
    if isinstance(method, Threshold):
        raise UsageError(
            "a threshold cannot be joined with words, colours or a sketch: use another method"
        )
    return search_by_parts(snapshot, where, parts, method if liked or disliked else None, count)


def rank(
    collection: Searchable,
    method: Method,
    example: Example,
    count: int | None,
    feedback: Feedback = NO_FEEDBACK,
) -> Outcome:
    """A method's ranking without the judged pictures, led by the example's own picture.

    That one comes on top of the `count` others, because its only entry may be the query.
    """
    others = [*feedback.liked, *feedback.disliked]
    collection.expect([example, *others])
    # A region's file is no hit either, so one more is asked for in any case.
    ranking, counts = method.rank(collection, example, count and count + len(others) + 1, feedback)
    own, judged = collection.positions_of([example]), collection.positions_of(others)
    positions, distances = ranking
    if own and len(positions) and positions[0] != own[0]:
        rest = positions != own[0]
        positions, distances = (
            np.append(own, positions[rest]),
            np.append(distances[0], distances[rest]),
        )
    if judged:
        unjudged = ~np.isin(positions, judged)
        positions, distances = positions[unjudged], distances[unjudged]
    return Outcome(Ranking(positions, distances), counts)


def _search(
    collection: Searchable,
    method: Method,
    example: Example,
    count: int | None,
    feedback: Feedback,
) -> Hits:
    """The `count` entries that are most like an example, without the example itself."""
    ranking, counts = rank(collection, method, example, count, feedback)
    listing = Listing(ranking, partial(method.sides, example), method.typical)
    hits, own = listing.hits(collection, [example], count)
    left_out = collection.left_out
    if counts:
        left_out += collection.size - counts.accepted - counts.rejected
        counts = replace(counts, accepted=counts.accepted - own)
    return Hits(hits, left_out=left_out, counts=counts)


def prepare(snapshot: Snapshot, method: Method, progress: ProgressCallback) -> None:
    """Build the scan columns that a method's first search would have to."""
    with contextlib.suppress(MissingDescriptorError):
        collection = Collection(snapshot, EVERYTHING, method.descriptors)
        for done, part in enumerate(collection.parts):
            progress(Progress("Preparing for search", done, len(collection.parts)))
            for term in method.terms if len(part.rows) else ():
                collection.vectors(part, term)
                if (embedding := term.embedding) and embedding.unit:
                    collection.tiles(part, term, embedding)


def rehearse() -> None:
    """The kernels of a default search of a small collection, for compiling ahead."""
    vectors = np.random.default_rng(0).integers(-9, 9, (20, Look().dtype.itemsize), np.int8)
    look, metric = Look(), LookMetric()
    metric.measure(look, frozen(vectors[0]), frozen(vectors), frozen(np.arange(20)))
    Graph.of(metric.graph_points(look, vectors)).ties(range(1))
