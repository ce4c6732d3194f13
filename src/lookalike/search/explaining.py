"""How a picture compares with a query, whatever else the index holds or the user has marked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.common.arrays import frozen
from lookalike.descriptors import REGISTRY
from lookalike.search.joint import WEIGHTS, Parts
from lookalike.search.methods.base import Method
from lookalike.search.queries.example import Example
from lookalike.search.queries.sketch import typical_of_sketch
from lookalike.search.queries.words import UNFITTING
from lookalike.search.terms import Probe

_ALIKE = {0.95: "almost the same", 0.7: "very alike", 0.4: "alike", 0.2: "a little alike"}
_FITS = {0.7: "fits {} very well", 0.4: "fits {} well", 0.2: "fits {} a little"}
_NOUNS = {"color": "colour", "meaning": "what they show", "colors": "colours"}
_NOTABLE_GAP = 0.15


@dataclass(frozen=True, slots=True)
class Explanation:
    """Each number runs from 0 to 1. An unrelated photograph gets about 1/16."""

    summary: str
    """One plain sentence."""
    overall: float | None
    """The mean of `likeness` and `fits`, weighted as the search weighs them."""
    likeness: float | None
    """How alike it is to the query's first picture, if there is one, under the method."""
    aspects: dict[str, float]
    """The same for each aspect or term of the method alone. No weight has a part in these."""
    fits: dict[str, float]
    """How well it fits the query's ``words``, ``colors`` and ``sketch``."""


def likeness_at(relative_distance: float) -> float:
    """For a distance over that of unrelated photographs. Most pairs are near 1, so it is steep."""
    return float(16 ** -(max(0.0, relative_distance) ** 3))


def explanations(parts: Parts, method: Method, pictures: Sequence[Example]) -> list[Explanation]:
    """One for each picture. What a picture lacks the descriptor for is left out of its own."""
    example = next(iter(parts.feedback.liked), None)
    terms = method.probes(example) if example else []
    sides = dict(method.sides(example)) if example else {}
    typicals = {"words": UNFITTING, "sketch": parts.sketch and typical_of_sketch(parts.sketch)}
    by_term = [(probe.term.weight, _distances(probe, pictures)) for probe in terms]
    by_aspect = {name: _distances(side, pictures) for name, side in sides.items()}
    by_wish = {
        name: _distances(probe, pictures, typicals.get(name))
        for name, probe in parts.wishes.items()
    }

    def explain(at: int) -> Explanation:
        aspects, fits = (
            {name: likeness_at(each[at]) for name, each in table.items() if at in each}
            for table in (by_aspect, by_wish)
        )
        distance = _mean((weight, each.get(at)) for weight, each in by_term)
        likeness = None if distance is None else likeness_at(distance)
        overall = _mean([(1.0, likeness), *((WEIGHTS[name], fit) for name, fit in fits.items())])
        is_copy = bool(example and _is_copy(example, pictures[at]))
        summary = _summary(likeness, aspects, fits, is_copy=is_copy)
        return Explanation(summary, overall, likeness, aspects, fits)

    return list(map(explain, range(len(pictures))))


def _distances(
    probe: Probe, pictures: Sequence[Example], typical: float | None = None
) -> dict[int, float]:
    """Over the typical distance, by the place of each picture that has the descriptor."""
    descriptor, metric = probe.term.descriptor, probe.term.metric
    data = {
        at: each.value(descriptor).data for at, each in enumerate(pictures) if each.has(descriptor)
    }
    if not data:
        return {}
    vectors = metric.vectors(descriptor, np.frombuffer(b"".join(data.values()), descriptor.dtype))
    distances = probe.measure(frozen(vectors), frozen(np.arange(len(data))))
    return dict(zip(data, (distances / (typical or probe.term.typical)).tolist(), strict=True))


def _mean(weighted: Iterable[tuple[float, float | None]]) -> float | None:
    known = [(weight, value) for weight, value in weighted if value is not None]
    total = sum(weight for weight, _ in known)
    return sum(weight / total * value for weight, value in known) if known else None


def _is_copy(example: Example, picture: Example) -> bool:
    return (
        example.is_whole
        and bool(example.content_hash)
        and (example.content_hash == picture.content_hash)
    )


def _summary(
    likeness: float | None, aspects: dict[str, float], fits: dict[str, float], *, is_copy: bool
) -> str:
    clauses = []
    if is_copy:
        clauses.append("the two files are exact copies")
    elif likeness is not None:
        clauses.append(f"the two are {_grade(_ALIKE, likeness, 'not alike')}{_wherein(aspects)}")
    if fits:
        *first, last = (
            _grade(_FITS, fit, "hardly fits {}").format(f"the {_noun(name)}")
            for name, fit in fits.items()
        )
        clauses.append("this picture " + " and ".join(filter(None, [", ".join(first), last])))
    text = "; ".join(clauses) or "this picture lacks the descriptors to compare it by"
    return f"{text[0].upper()}{text[1:]}."


def _wherein(aspects: dict[str, float]) -> str:
    least, *_, most = sorted(aspects, key=aspects.__getitem__) * 2
    if least == most:
        return f" in {_noun(most)}"
    if aspects[most] - aspects[least] < _NOTABLE_GAP:
        return ""
    return f", closest in {_noun(most)} and furthest in {_noun(least)}"


def _grade(grades: dict[float, str], value: float, lowest: str) -> str:
    return next((words for least, words in grades.items() if value >= least), lowest)


def _noun(name: str) -> str:
    return _NOUNS.get(name) or (name in REGISTRY and REGISTRY[name].title) or name
