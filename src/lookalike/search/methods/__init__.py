"""The methods of search by example, and the text that names them."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from lookalike.common.options import Options, option, refuse_leftovers, split_options, unknown
from lookalike.descriptors import REGISTRY
from lookalike.descriptors.look import ASPECTS, Look, LookMetric
from lookalike.descriptors.meaning import Meaning
from lookalike.errors import UsageError
from lookalike.search.methods.base import Method
from lookalike.search.methods.combined import Combined
from lookalike.search.methods.thresholds import MATCH_RATIO, MATCH_WEIGHT, Threshold
from lookalike.search.terms import Term, parse_term
from lookalike.store.snapshot import Snapshot

__all__ = ["DEFAULT_METHOD", "Method", "MethodInfo", "Threshold", "known_methods", "parse_method"]

DEFAULT_METHOD = "combined"

_THRESHOLDS = {
    "threshold": {"color_tolerance": MATCH_RATIO, "edge_tolerance": MATCH_WEIGHT},
    "threshold-cld": {"color_tolerance": MATCH_RATIO},
    "threshold-ehd": {"edge_tolerance": MATCH_WEIGHT},
}
_TITLES = {
    "threshold": "Thresholds: colour and edges",
    "threshold-cld": "Threshold: colour",
    "threshold-ehd": "Threshold: edges",
}


@dataclass(frozen=True, kw_only=True)
class _Reranking(Options):
    rerank: bool = option(False)


@dataclass(frozen=True, kw_only=True)
class _Weights(Options):
    color: float = option(1.0, between=(0, 10))
    texture: float = option(1.0, between=(0, 10))
    layout: float = option(1.0, between=(0, 10))
    meaning: float = option(1.0, between=(0, 10))


@dataclass(frozen=True, kw_only=True)
class _Tolerances(Options):
    color_tolerance: float = option(0.025, between=(0, 1))
    edge_tolerance: float = option(0.0004, between=(0, 1))


@dataclass(frozen=True)
class MethodInfo:
    """What is needed to offer a method."""

    name: str
    title: str
    needs: list[str]
    """The descriptors that have to be stored."""
    can_mix: bool
    can_rerank: bool
    reranks: bool
    """Whether it re-ranks unless told otherwise."""
    weights: dict[str, float]
    """Its options that weigh something, with their defaults."""
    tolerances: dict[str, float]
    download_bytes: int
    """The most that has to be downloaded before its descriptors can be computed here."""


def known_methods(snapshot: Snapshot) -> list[MethodInfo]:
    """Every method that has a name of its own, the default first, as an index would use it."""
    names = (DEFAULT_METHOD, *REGISTRY, *_THRESHOLDS)
    methods = {name: parse_method(name).fitted(snapshot) for name in names}
    weights = [*ASPECTS, *(term.label for term in methods[DEFAULT_METHOD].terms[1:])]
    return [
        MethodInfo(
            name,
            (REGISTRY[name].title if name in REGISTRY else _TITLES.get(name)) or name.capitalize(),
            [descriptor.key for descriptor in method.descriptors],
            can_mix=name in REGISTRY,
            can_rerank=all(map(_has_embedding, method.terms)),
            reranks=method.rerank,
            weights=dict.fromkeys(weights, 1.0) if name == DEFAULT_METHOD else {},
            tolerances={key: getattr(_Tolerances(), key) for key in _THRESHOLDS.get(name, ())},
            download_bytes=sum(each.download_bytes() for each in method.descriptors),
        )
        for name, method in methods.items()
    ]


def parse_method(text: str) -> Method:
    """The method that text such as ``csd:bins=64`` or ``cld+ehd:weight=2`` stands for."""
    if not isinstance(text, str):
        raise UsageError(f"method must be text such as 'cld+ehd', not {text!r:.60}")
    return _parse_method(text, tuple(REGISTRY.data.values()))


@lru_cache(maxsize=256)
def _parse_method(text: str, _registered: object) -> Method:
    named = [split_options(each) for each in text.split("+")]
    (name, given), is_lone = named[0], len(named) == 1
    if is_lone and name == DEFAULT_METHOD:
        return _combined({"rerank": True} | given)
    # In a mix, the option may follow any term.
    rerank = max(_Reranking.take(options).rerank for _, options in named)
    if is_lone and name in _THRESHOLDS:
        return _threshold(name, given, rerank)
    if is_lone and name not in REGISTRY and name not in REGISTRY.broken:
        raise unknown("method", name, [DEFAULT_METHOD, *REGISTRY, *_THRESHOLDS])
    terms = tuple(term for each in named if (term := parse_term(*each)).weight)
    if not terms:
        raise UsageError(f"every weight in {text!r} is 0: raise at least one")
    for term in terms:
        if rerank and not _has_embedding(term):
            raise UsageError(f"{term.label} has no embedding to re-rank by: leave out rerank=on")
    return Method(terms, rerank)


def _combined(given: dict[str, Any]) -> Method:
    names_meaning = Meaning.name in given
    weights, reranking = _Weights.take(given), _Reranking.take(given)
    refuse_leftovers(DEFAULT_METHOD, given, [*weights.option_names(), *reranking.option_names()])
    aspects = {name: getattr(weights, name) for name in ASPECTS}
    if names_meaning and weights.meaning and not any(aspects.values()):
        return Method((parse_term(Meaning.name, {}),), reranking.rerank)
    metric = LookMetric(**aspects)
    meaning = weights.meaning if names_meaning else None
    return Combined((Term(Look(), metric, metric.strength),), reranking.rerank, meaning)


def _threshold(name: str, given: dict[str, Any], rerank: bool) -> Threshold:
    tests = _THRESHOLDS[name]
    refuse_leftovers(name, {key: given[key] for key in given if key not in tests}, tests)
    tolerances = _Tolerances(**given)
    return Threshold(
        tuple(parse_term(summary.descriptor.name, {}) for summary in tests.values()),
        rerank,
        tuple((summary, getattr(tolerances, key)) for key, summary in tests.items()),
    )


def _has_embedding(term: Term) -> bool:
    return term.embedding is not None
