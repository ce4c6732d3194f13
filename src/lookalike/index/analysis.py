"""What a picture's descriptors say of it, and of a pair."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from lookalike.descriptors import (
    REGISTRY,
    STANDARD,
    Description,
    distance,
    parse_descriptor,
    stored_descriptor,
)
from lookalike.descriptors.standard.dominant import DominantColors
from lookalike.errors import MissingDescriptorError
from lookalike.search.explaining import likeness_at
from lookalike.search.methods.thresholds import MATCH_RATIO, MATCH_WEIGHT, Summary
from lookalike.search.queries.example import Example
from lookalike.store.snapshot import Snapshot


class Gap(NamedTuple):
    """How far apart two pictures are under one descriptor."""

    descriptor: str
    distance: float
    typical: float
    """The distance between unrelated photographs."""

    @property
    def likeness(self) -> float:
        """From 0 to 1, as in an `Explanation`."""
        return likeness_at(self.distance / self.typical)


@dataclass(frozen=True)
class Analysis:
    """The values that a search compares. What they cannot give is None."""

    values: dict[str, Description]
    """By descriptor key."""
    match_ratio: float | None
    match_weight: float | None

    @property
    def standard(self) -> dict[str, Description]:
        """Those of the values that MPEG-7 defines."""
        return {key: value for key, value in self.values.items() if value.name in STANDARD}

    @property
    def palettes(self) -> dict[str, DominantColors]:
        """Those of the values that are dominant colours."""
        return {key: each for key, each in self.values.items() if isinstance(each, DominantColors)}

    def gaps(self, other: Analysis) -> Iterator[Gap]:
        """The distance to another picture, under each descriptor that both have."""
        for key, value in self.values.items():
            if key in other.values:
                typical = value.descriptor.metric_type().typical(value.descriptor)
                yield Gap(key, distance(value, other.values[key]), typical)


def analyse(snapshot: Snapshot, example: Example) -> Analysis:
    """Pixels get all of MPEG-7's descriptors, and those of other packages that the index stores."""
    if example.pixels is not None:
        stored = (stored_descriptor(*each, snapshot.models) for each in snapshot.stored)
        others = [each for each in stored if each and not REGISTRY.is_ours(each.name)]
        for descriptor in (*map(parse_descriptor, STANDARD), *others):
            example.value(descriptor)
    names = [name for name in REGISTRY if name in STANDARD or not REGISTRY.is_ours(name)]
    values = {v.descriptor.key: v for name in names for v in example.values if v.name == name}
    return Analysis(values, _summary(MATCH_RATIO, example), _summary(MATCH_WEIGHT, example))


def _summary(summary: Summary, example: Example) -> float | None:
    with contextlib.suppress(MissingDescriptorError):
        return summary.of(example)
    return None
