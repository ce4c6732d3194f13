"""The methods of search by example, and the text that names them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from lookalike.common.options import Options, option, refuse_leftovers, split_options, unknown
from lookalike.descriptors import REGISTRY
from lookalike.descriptors.look import Look, LookMetric
from lookalike.errors import UsageError
from lookalike.search.base import NO_FEEDBACK, Feedback, Method, Outcome
from lookalike.search.collection import Collection
from lookalike.search.combined import Combined
from lookalike.search.queries.example import Example
from lookalike.search.scan import nearest
from lookalike.search.terms import Term, parse_term
from lookalike.search.thresholds import (
    MATCH_RATIO,
    MATCH_WEIGHT,
    Summary,
    ThresholdCounts,
    accepted_rows,
    untestable_entries,
)

__all__ = ["DEFAULT_METHOD", "Method", "Threshold", "method_names", "parse_method"]

DEFAULT_METHOD = "combined"


@dataclass(frozen=True, kw_only=True)
class _Reranking(Options):
    rerank: bool = option(True)


@dataclass(frozen=True, kw_only=True)
class _Tolerances(Options):
    color_tolerance: float = option(0.025, between=(0, 1))
    edge_tolerance: float = option(0.0004, between=(0, 1))


@dataclass(frozen=True)
class Threshold(Method):
    """Ranks only the pictures whose summaries are within a tolerance of the query's."""

    tolerances: tuple[tuple[Summary, float], ...]

    def rank(
        self,
        collection: Collection,
        example: Example,
        count: int | None,
        feedback: Feedback = NO_FEEDBACK,
    ) -> Outcome:
        tests = {
            summary: (summary.of(example), tolerance) for summary, tolerance in self.tolerances
        }
        among = [accepted_rows(collection, part, tests) for part in collection.parts]
        accepted = sum(
            int(part.copies[rows].sum()) for part, rows in zip(collection.parts, among, strict=True)
        )
        thresholds = {summary: centre for summary, (centre, _) in tests.items()}
        counts = ThresholdCounts(
            accepted,
            collection.size - accepted - untestable_entries(collection, tests),
            thresholds.get(MATCH_RATIO),
            thresholds.get(MATCH_WEIGHT),
        )
        return Outcome(nearest(collection, self.probes(example, feedback), count, among), counts)


_THRESHOLD_TESTS = {
    "threshold": {"color_tolerance": MATCH_RATIO, "edge_tolerance": MATCH_WEIGHT},
    "threshold-cld": {"color_tolerance": MATCH_RATIO},
    "threshold-ehd": {"edge_tolerance": MATCH_WEIGHT},
}


def method_names() -> list[str]:
    """Every method that has a name of its own, the default first."""
    return [DEFAULT_METHOD, *REGISTRY, *_THRESHOLD_TESTS]


def parse_method(text: str) -> Method:
    """The method that text such as ``csd:bins=64`` or ``cld+ehd:weight=2`` stands for."""
    if not isinstance(text, str):
        raise unknown("method", text, method_names())
    return _parse_method(text)


@lru_cache(maxsize=256)
def _parse_method(text: str) -> Method:
    if "+" in text:
        return Method(_mix(text.split("+")))
    name, given = split_options(text)
    if name == DEFAULT_METHOD:
        metric, reranking = LookMetric.take(given), _Reranking.take(given)
        refuse_leftovers(name, given, [*metric.option_names(), *reranking.option_names()])
        return Combined((Term(Look(), metric),), reranking.rerank)
    if tests := _THRESHOLD_TESTS.get(name):
        refuse_leftovers(
            name, {key: value for key, value in given.items() if key not in tests}, tests
        )
        tolerances = _Tolerances(**given)
        return Threshold(
            _mix([summary.descriptor.key for summary in tests.values()]),
            tuple((summary, getattr(tolerances, key)) for key, summary in tests.items()),
        )
    if name not in REGISTRY:
        raise unknown("method", name, method_names())
    return Method(_mix([text]))


def _mix(texts: Sequence[str]) -> tuple[Term, ...]:
    if terms := tuple(term for term in map(parse_term, texts) if term.weight):
        return terms
    raise UsageError(f"every weight in {'+'.join(texts)!r} is 0: raise at least one")
