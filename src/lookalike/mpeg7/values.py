"""Values as files hold them: MPEG-7's fields, and a note of how each value was made."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

from lookalike.common.options import split_options, unknown
from lookalike.descriptors import REGISTRY, Description, Descriptor, parse_descriptor
from lookalike.descriptors.base import Fields, Model
from lookalike.errors import FormatError, UsageError

DOMINANT_COLOR = "DominantColorType"
TYPE_OF = {
    "frcfe": DOMINANT_COLOR,
    "gla": DOMINANT_COLOR,
    "cld": "ColorLayoutType",
    "ehd": "EdgeHistogramType",
    "scd": "ScalableColorType",
    "csd": "ColorStructureType",
    "htd": "HomogeneousTextureType",
}
"""The schema's type for each of the descriptors that it defines."""

MOST_VALUES = 64
"""Of one picture, and of kinds in one import."""


class Described(NamedTuple):
    """One picture of a file of descriptions."""

    name: str | None
    """None if the file gives none."""
    values: list[Description]
    line: int


@dataclass(frozen=True)
class Assumptions:
    """How the values of other software were made, which its files do not say."""

    dominant: str = "gla"
    texture: str = "corner"

    def __post_init__(self) -> None:
        if TYPE_OF.get(parse_descriptor(self.dominant).name) != DOMINANT_COLOR:
            raise unknown("way to dominant colours", self.dominant, ["gla", "frcfe"])
        if str(self.texture) not in ("corner", "whole"):
            raise unknown("texture region", self.texture, ["corner", "whole"])

    def value(self, name: str, fields: Fields) -> Description:
        """The value that fields of the same type as the named descriptor's stand for."""
        if TYPE_OF[name] == DOMINANT_COLOR:
            if bits := split_options(self.dominant)[1].get("bits"):
                fields = {"NumOfBins": [2 ** int(bits)] * 3, **fields}
            return value_of(self.dominant, fields)
        return value_of(f"htd:region={self.texture}" if name == "htd" else name, fields)


def beyond_the_standard(descriptor: Descriptor, record: Any) -> dict[str, Any]:
    """What a file has to carry beside MPEG-7's fields for a value to come back exactly."""
    version = {"Version": descriptor.version} if descriptor.version > 1 else {}
    model = {"Model": descriptor.model.identity} if descriptor.model else {}
    return descriptor.extras(record) | version | model


def own_value(key: str, fields: Fields) -> Description:
    """A value that we wrote, under its key."""
    value = value_of(key, fields)
    if fields.get("Version", 1) != value.descriptor.version:
        raise FormatError(
            f"this {value.name} value is from a release that computes it in another way:"
            " index the pictures with this release, and export them again"
        )
    if (model := value.descriptor.model) and fields.get("Model") != model.identity:
        return replace(value.descriptor, model=Model(str(fields.get("Model")))).wrap(value.data)
    return value


def value_of(key: str, fields: Fields) -> Description:
    """A checked value. The options that show in the fields go before those of the key."""
    try:
        implied = _descriptor(key).implied_options(fields)
        descriptor = _descriptor(key, **implied)
    except UsageError as error:
        raise FormatError(str(error)) from None
    return descriptor.wrap(descriptor.from_fields(fields))


def with_plain_forms(values: list[Description]) -> list[Description]:
    """The values, and what follows from them under each descriptor's default options."""
    known = {value.descriptor.key: value for value in values}
    for value in values:
        if value.name not in known and (plain := REGISTRY[value.name]().adopt(value)):
            known[value.name] = plain
    return list(known.values())


_descriptor = lru_cache(maxsize=256)(parse_descriptor)
