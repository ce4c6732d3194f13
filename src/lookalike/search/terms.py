"""A term is a descriptor with the distance to compare it by. A method is one or more of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from lookalike.common.options import Options, option, refuse_leftovers, split_options, unknown
from lookalike.descriptors import REGISTRY, Descriptor, Metric
from lookalike.descriptors.base import Distances, Rows, Vectors


@dataclass(frozen=True)
class Term:
    """One descriptor's part in a method."""

    descriptor: Descriptor
    metric: Metric
    weight: float = 1.0

    @cached_property
    def label(self) -> str:
        """The term as a user would type it, without its weight."""
        return self.descriptor.key + self.metric.spelled()

    @cached_property
    def typical(self) -> float:
        """The distance between unrelated photographs."""
        return self.metric.typical(self.descriptor)


class Probe(NamedTuple):
    """A term with its query, ready to measure."""

    term: Term
    query: Vectors
    factor: float
    """What the term's distance is multiplied by in the total."""

    def measure(self, vectors: Vectors, rows: Rows) -> Distances:
        """The term's own distances to the chosen rows."""
        return self.term.metric.measure(self.term.descriptor, self.query, vectors, rows)


@dataclass(frozen=True, kw_only=True)
class _Mixing(Options):
    weight: float = option(1.0, between=(0, 1000))


def parse_term(text: str) -> Term:
    """The term that text such as ``frcfe:form=printed:weight=2`` stands for."""
    name, given = split_options(text)
    if name not in REGISTRY:
        raise unknown("descriptor", name, REGISTRY)
    descriptor = REGISTRY[name].take(given)
    metric, mixing = descriptor.metric_type.take(given), _Mixing.take(given)
    refuse_leftovers(name, given, [*descriptor.option_names(), *metric.option_names(), "weight"])
    return Term(descriptor, metric, mixing.weight)
