"""Search by example in its plain form, which the other methods build on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

from lookalike.descriptors import Descriptor
from lookalike.nearest.top import Ranking
from lookalike.search.collection import Sieve
from lookalike.search.hits import ThresholdCounts
from lookalike.search.methods.reranking import reranked, scan_count
from lookalike.search.queries.example import NO_FEEDBACK, Example, Feedback
from lookalike.search.scan import nearest
from lookalike.search.searchable import Searchable
from lookalike.search.terms import Probe, Term
from lookalike.store.snapshot import Snapshot

DISLIKE = 0.5
"""What the mean distance to the disliked pictures takes off."""


class Outcome(NamedTuple):
    """A method's ranking, in which the examples' own pictures may stand like any other."""

    ranking: Ranking
    counts: ThresholdCounts | None = None


@dataclass(frozen=True)
class Method:
    """One descriptor's own distance, or a weighted mean of several, each over its typical value."""

    terms: tuple[Term, ...]
    rerank: bool = False

    @cached_property
    def descriptors(self) -> list[Descriptor]:
        """What the index and the query have to provide."""
        return list(dict.fromkeys(term.descriptor for term in self.terms))

    @property
    def typical(self) -> float:
        """The distance between unrelated photographs."""
        return self.terms[0].typical if len(self.terms) == 1 else 1.0

    def fitted(self, snapshot: Snapshot, examples: Sequence[Example] = ()) -> Self:
        """The method with the models that an index uses, and with what it and the examples have."""
        if not any(descriptor.model for descriptor in self.descriptors):
            return self
        terms = (
            replace(term, descriptor=term.descriptor.using(snapshot.models)) for term in self.terms
        )
        return replace(self, terms=tuple(terms))

    def for_all_of(self, collection: Searchable) -> Self:
        """The method without the terms that some pictures lack, if it can do without them."""
        return self

    def probes(self, example: Example) -> list[Probe]:
        """Each term with an example as its query."""
        return [Probe(term, example.vector(term), factor) for term, factor in self._factors]

    @cached_property
    def _factors(self) -> list[tuple[Term, float]]:
        total = sum(term.weight for term in self.terms)
        return [(term, term.weight / total * (self.typical / term.typical)) for term in self.terms]

    def aim(self, example: Example, feedback: Feedback) -> list[Probe]:
        """What the scan measures: the mean distance to the liked, less that to the disliked."""
        if not feedback.liked and not feedback.disliked:
            return self.probes(example)
        liked = [example, *feedback.liked]
        pulls = [(each, 1 / len(liked)) for each in liked]
        pulls += [(each, -DISLIKE / len(feedback.disliked)) for each in feedback.disliked]
        return [
            Probe(term, query, pull * factor)
            for each, pull in pulls
            for term, query, factor in self.probes(each)
        ]

    def sides(self, example: Example) -> Iterator[tuple[str, Probe]]:
        """What a similarity is divided among: the terms of a mix, or a lone term's aspects."""
        if len(probes := self.probes(example)) > 1:
            return ((probe.term.label, probe) for probe in probes)
        return probes[0].sides()

    def rank(
        self,
        collection: Searchable,
        example: Example,
        count: int | None,
        feedback: Feedback = NO_FEEDBACK,
    ) -> Outcome:
        """The `count` nearest pictures, or all for None."""
        return Outcome(self.ranking(collection, example, count, feedback))

    def ranking(
        self,
        collection: Searchable,
        example: Example,
        count: int | None,
        feedback: Feedback,
        among: Sieve | None = None,
    ) -> Ranking:
        """The scan, and then the re-ranking if that is on."""
        probes = self.aim(example, feedback)
        if not self.rerank:
            return nearest(collection, probes, count, among)
        scanned = nearest(collection, probes, scan_count(count), among)
        liked = [example, *feedback.liked]
        return reranked(
            collection,
            scanned,
            count,
            liked=list(map(self.probes, liked)),
            disliked=list(map(self.probes, feedback.disliked)),
            judged=collection.positions_of([*liked, *feedback.disliked]),
            typical=self.typical,
        )
