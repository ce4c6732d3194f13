"""Descriptors: each turns pixels into a small value, and says how far apart two values are."""

from functools import cache
from typing import Any

from lookalike.common.options import refuse_leftovers, split_options, unknown
from lookalike.descriptors.base import Description, Descriptor, Metric
from lookalike.descriptors.grid import Grid
from lookalike.descriptors.look import Look
from lookalike.descriptors.miniature import Miniature
from lookalike.descriptors.palette import Palette
from lookalike.descriptors.standard.cld import ColorLayout
from lookalike.descriptors.standard.csd import ColorStructure
from lookalike.descriptors.standard.ehd import EdgeHistogram
from lookalike.descriptors.standard.frcfe import FixedColors
from lookalike.descriptors.standard.gla import LloydColors
from lookalike.descriptors.standard.htd import HomogeneousTexture
from lookalike.descriptors.standard.scd import ScalableColor
from lookalike.errors import UsageError

__all__ = [
    "REGISTRY",
    "STANDARD",
    "Description",
    "Descriptor",
    "Metric",
    "distance",
    "parse_descriptor",
    "stored_descriptor",
]

STANDARD = ("frcfe", "gla", "cld", "ehd", "scd", "csd", "htd")
"""The descriptors that MPEG-7 defines."""

REGISTRY: dict[str, type[Descriptor]] = {
    kind.name: kind
    for kind in (
        FixedColors,
        LloydColors,
        ColorLayout,
        EdgeHistogram,
        ScalableColor,
        ColorStructure,
        HomogeneousTexture,
        Look,
        Palette,
        Grid,
        Miniature,
    )
}


def parse_descriptor(text: str, **options: Any) -> Descriptor:
    """The descriptor that a key such as ``csd:bins=64`` names, with any further options."""
    name, spelled = split_options(text)
    if name not in REGISTRY:
        raise unknown("descriptor", name, REGISTRY)
    given = spelled | options
    descriptor = REGISTRY[name].take(given)
    refuse_leftovers(name, given, descriptor.option_names())
    return descriptor


@cache
def stored_descriptor(key: str, version: int) -> Descriptor | None:
    """The descriptor of a stored column, unless this release computes it in another way."""
    kind = REGISTRY.get(key.partition(":")[0])
    return parse_descriptor(key) if kind and kind.version == version else None


def distance(first: Description, second: Description, **options: Any) -> float:
    """How unlike two values of one descriptor are. A search measures by the same code.

    Args:
        first: A value from `describe`.
        second: Another, of the same descriptor.
        options: The descriptor's matching options, such as ``td=15`` or ``matching="local"``.
    """
    for value in (first, second):
        if not isinstance(value, Description):
            raise UsageError(f"distance takes values from describe(), not {type(value).__name__}")
    metric = first.descriptor.metric_type.take(options)
    refuse_leftovers(f"{first.name} matching", options, metric.option_names())
    return metric.between(first, second)
