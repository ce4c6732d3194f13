"""Descriptors: each turns pixels into a small value, and says how far apart two values are."""

from typing import Any

from lookalike.common.options import refuse_leftovers
from lookalike.descriptors.base import Description, Descriptor, Metric
from lookalike.descriptors.registry import (
    REGISTRY,
    STANDARD,
    parse_descriptor,
    register_descriptor,
    stored_descriptor,
)
from lookalike.errors import UsageError

__all__ = [
    "REGISTRY",
    "STANDARD",
    "Description",
    "Descriptor",
    "Metric",
    "distance",
    "parse_descriptor",
    "register_descriptor",
    "stored_descriptor",
]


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
