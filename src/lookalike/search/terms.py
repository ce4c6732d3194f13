"""A term is a descriptor with the distance to compare it by. A method is one or more of them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from lookalike.common.arrays import Distances, Rows, Vectors
from lookalike.common.options import Options, option, refuse_leftovers
from lookalike.descriptors import REGISTRY, Descriptor, Metric
from lookalike.nearest.embedding import Embedding


@dataclass(frozen=True)
class Term:
    """One descriptor's part in a method."""

    descriptor: Descriptor
    metric: Metric
    weight: float = 1.0

    def __reduce__(self) -> tuple[type[Term], tuple[Descriptor, Metric, float]]:
        """What it has worked out does not travel to a cluster."""
        return Term, (self.descriptor, self.metric, self.weight)

    @cached_property
    def label(self) -> str:
        """The term as a user would type it, without its weight."""
        return self.descriptor.key + self.metric.spelled()

    @cached_property
    def typical(self) -> float:
        """The distance between unrelated photographs."""
        return self.metric.typical(self.descriptor)

    @cached_property
    def form(self) -> str:
        """The same for terms that measure the same scan column."""
        return f"{self.descriptor.versioned} {self.metric.vector_form}"

    @cached_property
    def aspects(self) -> dict[str, Term]:
        """The sides of its distance by name, which share its weight; or else itself."""
        return {
            name: Term(self.descriptor, metric, share * self.weight)
            for name, (metric, share) in self.metric.aspects().items()
        } or {self.descriptor.name: replace(self)}

    @cached_property
    def embedding(self) -> Embedding | None:
        """See `Metric`."""
        return self.metric.embedding(self.descriptor)


class Probe(NamedTuple):
    """A term with its query, ready to measure."""

    term: Term
    query: Vectors
    factor: float
    """What the term's distance is multiplied by in the total."""

    def measure(self, vectors: Vectors, rows: Rows) -> Distances:
        """The term's own distances to the chosen rows."""
        return self.term.metric.measure(self.term.descriptor, self.query, vectors, rows)

    def sides(self) -> Iterator[tuple[str, Probe]]:
        """The same for each of its term's aspects."""
        for name, term in self.term.aspects.items():
            yield name, Probe(term, self.query, self.factor)


@dataclass(frozen=True, kw_only=True)
class _Mixing(Options):
    weight: float = option(1.0, between=(0, 1000))


def parse_term(name: str, given: dict[str, Any]) -> Term:
    """A descriptor's term, with options such as those of ``frcfe:form=printed:weight=2``."""
    descriptor = REGISTRY.named(name).take(given)
    metric, mixing = descriptor.metric_type.take(given), _Mixing.take(given)
    refuse_leftovers(
        name, given, [*descriptor.option_names(), *metric.option_names(), "weight", "rerank"]
    )
    return Term(descriptor, metric, mixing.weight)
