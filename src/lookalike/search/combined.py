"""The default method: a shortlist by `look`, re-ranked on its neighbour graph."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.common.arrays import frozen
from lookalike.descriptors.base import Distances, Vectors
from lookalike.descriptors.look import LookMetric
from lookalike.nearest.diffusion import Graph
from lookalike.search.base import NO_FEEDBACK, Feedback, Method, Outcome
from lookalike.search.collection import Collection
from lookalike.search.queries.example import Example
from lookalike.search.scan import Ranking, in_order, nearest
from lookalike.search.terms import Probe

SHORTLIST = 1000

_REPULSION = 0.3  # How far the first stage's query moves away from the disliked pictures.
# A picture's own tie is 1 at the distance _CLOSE + _NEAREST * (the least distance).
_CLOSE, _NEAREST, _OWN_TIE_FALLOFF = 0.1, 0.4, 8
_LEAST_TIE, _LEAST_TIE_TO_DISLIKED = 1e-4, 1e-2
_HALFWAY_TIE = 0.25  # A picture at the shortlist's rim, tied this strongly, ends halfway in.


@dataclass(frozen=True)
class Combined(Method):
    """One term, `look`. Whatever lies beyond the shortlist follows in the order of its distance."""

    rerank: bool = True

    def rank(
        self,
        collection: Collection,
        example: Example,
        count: int | None,
        feedback: Feedback = NO_FEEDBACK,
    ) -> Outcome:
        (term,) = self.terms
        liked, disliked = (
            self._vectors([example, *feedback.liked]),
            self._vectors(feedback.disliked),
        )
        probe = Probe(term, _aim(liked, disliked), 1.0)
        if not self.rerank:
            return Outcome(nearest(collection, [probe], count))
        ranking = nearest(collection, [probe], count and max(count, SHORTLIST))
        shortlist = ranking.first(SHORTLIST)
        if not len(shortlist.positions):
            return Outcome(ranking)

        # An example that is in the shortlist would be in the graph twice.
        judged = collection.positions_of([example, *feedback.liked, *feedback.disliked])
        is_new = ~np.isin(shortlist.positions, judged)
        distances = np.zeros(len(is_new))
        if is_new.any():
            vectors = collection.gather(
                shortlist.positions[is_new], lambda part, rows: collection.vectors(part, term)[rows]
            )
            distances[is_new] = self._reranked(
                frozen(vectors), liked, disliked, rim=shortlist.distances[-1]
            )
        head = in_order(collection, shortlist.positions, distances, count)
        whole = Ranking(
            np.append(head.positions, ranking.positions[SHORTLIST:]),
            np.append(head.distances, ranking.distances[SHORTLIST:]),
        )
        return Outcome(whole.first(count))

    def _vectors(self, examples: Sequence[Example]) -> list[Vectors]:
        (term,) = self.terms
        return [term.metric.vector(example.value(term.descriptor)) for example in examples]

    def _reranked(
        self, vectors: Vectors, liked: list[Vectors], disliked: list[Vectors], rim: float
    ) -> Distances:
        """Each distance over its tie to the liked pictures, squeezed to stay within the rim."""
        (term,) = self.terms
        assert isinstance(term.metric, LookMetric)
        examples, rows = len(liked) + len(disliked), frozen(np.arange(len(vectors)))
        graph = Graph.of(term.metric.scaled(np.vstack([*liked, *disliked, vectors])))

        def remoteness(queries: list[Vectors], sources: range, least_tie: float) -> Distances:
            each = (
                np.array([Probe(term, query, 1.0).measure(vectors, rows) for query in queries])
                + 1e-12
            )
            distances: Distances = np.mean(each**-2, axis=0) ** -0.5  # Near to any one is near.
            # What is close keeps a tie of its own, even where the graph has no path to it.
            close = _CLOSE + _NEAREST * distances.min()
            own_tie = (close / distances) ** _OWN_TIE_FALLOFF
            distances /= graph.ties(sources)[examples:] + own_tie + least_tie
            return distances

        score = remoteness(liked, range(len(liked)), _LEAST_TIE)
        if disliked:
            ratio = score / remoteness(
                disliked, range(len(liked), examples), _LEAST_TIE_TO_DISLIKED
            )
            score *= (1 + 3 * ratio) ** 2
        return rim * score / (score + rim / _HALFWAY_TIE)


def _aim(liked: list[Vectors], disliked: list[Vectors]) -> Vectors:
    """Rocchio's query: the mean of the liked vectors, moved away from that of the disliked."""
    if len(liked) == 1 and not disliked:
        return liked[0]
    centre = np.mean(liked, axis=0)
    if disliked:
        centre += _REPULSION * (centre - np.mean(disliked, axis=0))
    return frozen(centre.round().clip(-127, 127).astype(np.int8))
