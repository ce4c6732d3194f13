"""Search by example in its plain form, which the other methods build on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from lookalike.descriptors import Descriptor
from lookalike.search.collection import Collection
from lookalike.search.queries.example import Example
from lookalike.search.scan import Ranking, nearest
from lookalike.search.terms import Probe, Term

if TYPE_CHECKING:
    from lookalike.search.thresholds import ThresholdCounts

_DISLIKE = 0.5  # What the mean distance to the disliked pictures takes off.


class Feedback(NamedTuple):
    """Further pictures that the user has judged."""

    liked: Sequence[Example] = ()
    disliked: Sequence[Example] = ()


NO_FEEDBACK = Feedback()


class Outcome(NamedTuple):
    """A method's ranking, in which the examples' own pictures may stand like any other."""

    ranking: Ranking
    counts: ThresholdCounts | None = None


@dataclass(frozen=True)
class Method:
    """One descriptor's own distance, or a weighted mean of several, each over its typical value."""

    terms: tuple[Term, ...]

    @cached_property
    def descriptors(self) -> list[Descriptor]:
        """What the index and the query have to provide."""
        return list(dict.fromkeys(term.descriptor for term in self.terms))

    @property
    def typical(self) -> float:
        """The distance between unrelated photographs."""
        return self.terms[0].typical if len(self.terms) == 1 else 1.0

    def probes(self, example: Example, feedback: Feedback = NO_FEEDBACK) -> list[Probe]:
        """Each term with each example as its query."""
        liked, total = [example, *feedback.liked], sum(term.weight for term in self.terms)
        pulls = [(each, 1 / len(liked)) for each in liked]
        pulls += [(each, -_DISLIKE / len(feedback.disliked)) for each in feedback.disliked]
        return [
            Probe(
                term,
                term.metric.vector(each.value(term.descriptor)),
                pull * (term.weight / total) * (self.typical / term.typical),
            )
            for each, pull in pulls
            for term in self.terms
        ]

    def rank(
        self,
        collection: Collection,
        example: Example,
        count: int | None,
        feedback: Feedback = NO_FEEDBACK,
    ) -> Outcome:
        """The `count` nearest pictures, or all for None."""
        return Outcome(nearest(collection, self.probes(example, feedback), count))
