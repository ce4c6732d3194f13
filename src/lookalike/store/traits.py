"""What shards have to agree in, for their distances to be comparable."""

from collections.abc import Mapping
from typing import NamedTuple, Self

from lookalike.descriptors.base import Models
from lookalike.errors import UsageError
from lookalike.store.catalogue import Catalogue, Versioned


class Traits(NamedTuple):
    """How one index describes its pictures."""

    stored: tuple[Versioned, ...]
    models: Models
    working_size: int
    has_pictures: bool

    @classmethod
    def of(cls, catalogue: Catalogue) -> Self:
        """Those of an index as it is now."""
        stored, size = tuple(catalogue.stored), catalogue.working_size()
        return cls(stored, catalogue.models, size, catalogue.has_pictures())


def agreed(by_name: Mapping[str, Traits]) -> Traits:
    """What all the shards have. One without pictures has no say.

    Raises:
        UsageError: If two of them differ.
    """
    filled = {name: traits for name, traits in by_name.items() if traits.has_pictures} or by_name
    (first, common), *others = filled.items()
    for name, traits in others if common.has_pictures else ():
        if traits != common:
            if problem := _difference(common, traits):
                raise UsageError(f"the shards {first} and {name} differ in {problem}")
            # One may still hold values of an earlier version, beside those that took their place.
            common = common._replace(
                stored=tuple(filter(traits.stored.__contains__, common.stored))
            )
    return common


def _difference(one: Traits, other: Traits) -> str | None:
    ours, theirs = ({key for key, _ in each.stored} for each in (one, other))
    if lone := ",".join(sorted(ours ^ theirs)):
        return (
            f"their descriptors, since only one has {lone}:"
            f" run `lookalike index --descriptors {lone}` on each"
        )
    for name in one.models.keys() & other.models.keys():
        if one.models[name].identity != other.models[name].identity:
            sources = " and ".join(each.models[name].source for each in (one, other))
            return f"their models for {name}, {sources}: index both with the same --model"
    if one.working_size != other.working_size:
        return (
            f"their working sizes, {one.working_size} and {other.working_size} pixels:"
            " index one's pictures anew"
        )
    if dated := ",".join(sorted(ours - {key for key, _ in {*one.stored} & {*other.stored}})):
        return f"their versions of {dated}: run `lookalike index` on each"
    return None
