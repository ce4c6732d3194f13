"""The default method: by how a picture looks, and where that is stored, by what it shows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Vectors, frozen
from lookalike.descriptors import Descriptor
from lookalike.descriptors.meaning import Meaning, MeaningMetric
from lookalike.nearest.top import Ranking
from lookalike.search.methods.base import Method, Outcome
from lookalike.search.queries.example import NO_FEEDBACK, Example, Feedback
from lookalike.search.searchable import Searchable
from lookalike.search.terms import Probe, Term
from lookalike.store.snapshot import Snapshot

_MEANING_OVER_LOOK = 2.0

_REPULSION = 0.3  # How far the scan's query moves away from the disliked pictures.


@dataclass(frozen=True)
class Combined(Method):
    """Its terms are vectors of whole numbers, so that any number of examples cost one scan."""

    meaning: float | None = None
    """The weight that was asked for."""

    @cached_property
    def descriptors(self) -> list[Descriptor]:
        return [self.terms[0].descriptor]

    def fitted(self, snapshot: Snapshot, examples: Sequence[Example] = ()) -> Self:
        look = self.terms[0]
        if self.meaning == 0 or all(key != Meaning.name for key, _ in snapshot.stored):
            return self
        meaning = Meaning().using(snapshot.models)
        if meaning.versioned not in snapshot.stored or not all(e.has(meaning) for e in examples):
            return self
        term = Term(meaning, MeaningMetric(), _MEANING_OVER_LOOK * (self.meaning or 1))
        return replace(self, terms=(look, term))

    def for_all_of(self, collection: Searchable) -> Self:
        if len(self.terms) == 1:
            return self
        filled = self._filled(collection)
        if not filled.left_out or filled.size == collection.size:
            return self
        return replace(self, terms=self.terms[:1])

    def sides(self, example: Example) -> Iterator[tuple[str, Probe]]:
        return (side for probe in self.probes(example) for side in probe.sides())

    def aim(self, example: Example, feedback: Feedback) -> list[Probe]:
        probes = self.probes(example)
        if not feedback.liked and not feedback.disliked:
            return probes
        liked = [probes, *map(self.probes, feedback.liked)]
        disliked = list(map(self.probes, feedback.disliked))
        return [
            probe._replace(
                query=_centre([one[at].query for one in liked], [one[at].query for one in disliked])
            )
            for at, probe in enumerate(probes)
        ]

    def rank(
        self,
        collection: Searchable,
        example: Example,
        count: int | None,
        feedback: Feedback = NO_FEEDBACK,
    ) -> Outcome:
        """A picture that lacks `meaning` keeps the place that its look alone gives it."""
        method = self.for_all_of(collection)
        ranking = method.ranking(collection, example, count, feedback)
        if method is not self and (filled := self._filled(collection)).size:
            others = self.ranking(filled, example, count, feedback)
            has_meaning = collection.present(ranking.positions, self.terms[1].descriptor)
            ranking = _dealt(others, has_meaning, ranking)
        return Outcome(ranking)

    def _filled(self, collection: Searchable) -> Searchable:
        return collection.having([term.descriptor for term in self.terms])


def _dealt(better: Ranking, is_taken: NDArray[np.bool_], places: Ranking) -> Ranking:
    """A ranking, with some of its places taken by the pictures of a better one."""
    before = is_taken.cumsum()
    bounds = np.concatenate([[-np.inf], better.distances, [np.inf]])
    low, high = bounds[before], bounds[before + 1]
    distances = np.where(is_taken, low, places.distances.clip(low, high))
    positions = np.where(is_taken, better.positions[before - 1], places.positions)
    return Ranking(positions, distances)


def _centre(liked: list[Vectors], disliked: list[Vectors]) -> Vectors:
    """Rocchio's query: the mean of the liked vectors, moved away from that of the disliked."""
    centre, kind = np.mean(liked, axis=0), liked[0].dtype
    if disliked:
        centre += _REPULSION * (centre - np.mean(disliked, axis=0))
    return frozen(centre.round().clip(-np.iinfo(kind).max, np.iinfo(kind).max).astype(kind))
