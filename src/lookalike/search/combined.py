"""The default method: a shortlist by `look`, re-ranked on its neighbour graph."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lookalike._jit import frozen
from lookalike.descriptors.base import Distances, Vectors
from lookalike.descriptors.look import LookMetric
from lookalike.search.base import NO_FEEDBACK, Feedback, Method, Outcome
from lookalike.search.collection import Collection
from lookalike.search.diffusion import Graph
from lookalike.search.example import Example
from lookalike.search.scan import Ranking, in_order, nearest
from lookalike.search.terms import Probe

SHORTLIST = 1000

T = dict(floor=1e-4, direct=0.02, power=8, repel=0.3, away=0.5, dneg=1.0, soft=2.0, negfloor=.01)
_HALFWAY_TIE = 0.25  # A picture at the shortlist's rim, tied this strongly, ends halfway in.


@dataclass(frozen=True)
class Combined(Method):
    """One term, `look`. Whatever lies beyond the shortlist follows in the order of its distance."""

    rerank: bool = True

    def rank(
        self, collection: Collection, example: Example, count: int | None, feedback: Feedback = NO_FEEDBACK
    ) -> Outcome:
        (term,) = self.terms
        liked, disliked = self._vectors([example, *feedback.liked]), self._vectors(feedback.disliked)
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
            vectors = collection.gather(shortlist.positions[is_new], lambda part, rows: collection.vectors(part, term)[rows])
            distances[is_new] = self._reranked(frozen(vectors), liked, disliked, rim=shortlist.distances[-1])
        head = in_order(collection, shortlist.positions, distances, count)
        whole = Ranking(*map(np.append, head, (part[SHORTLIST:] for part in ranking)))
        return Outcome(whole.first(count))

    def _vectors(self, examples: Sequence[Example]) -> list[Vectors]:
        (term,) = self.terms
        return [term.metric.vector(example.value(term.descriptor)) for example in examples]

    def _reranked(self, vectors: Vectors, liked: list[Vectors], disliked: list[Vectors], rim: float) -> Distances:
        """Each distance over its tie to the liked pictures, squeezed to stay within the rim."""
        (term,) = self.terms
        assert isinstance(term.metric, LookMetric)
        examples, rows = len(liked) + len(disliked), frozen(np.arange(len(vectors)))
        graph = Graph.of(term.metric.scaled(np.vstack([*liked, *disliked, vectors])))

        def remoteness(queries: list[Vectors], sources: range, floor) -> Distances:
            each = np.array([Probe(term, query, 1.0).measure(vectors, rows) for query in queries]) + 1e-12
            distances: Distances = np.mean(each ** -T["soft"], axis=0) ** (-1 / T["soft"])
            # What is close keeps a tie of its own, even where the graph has no path to it.
            direct = T["direct"] * (distances.min() / distances) ** T["power"]
            return distances / (graph.ties(sources)[examples:] + direct + floor)

        score = remoteness(liked, range(len(liked)), T["floor"])
        if disliked:
            ratio = score / remoteness(disliked, range(len(liked), examples), T["negfloor"])
            score *= (1 + ratio * T["dneg"]) ** T["away"]
        return rim * score / (score + rim / _HALFWAY_TIE)


def _aim(liked: list[Vectors], disliked: list[Vectors]) -> Vectors:
    """Rocchio's query: the mean of the liked vectors, moved away from that of the disliked."""
    if len(liked) == 1 and not disliked:
        return liked[0]
    centre = np.mean(liked, axis=0)
    if disliked:
        centre += T["repel"] * (centre - np.mean(disliked, axis=0))
    return frozen(centre.round().clip(-127, 127).astype(np.int8))
