"""Metadata: what a key and a value may be."""

import contextlib
import math
import numbers
import re
from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from lookalike.common.options import of_type
from lookalike.common.text import printable
from lookalike.errors import UsageError

type Value = str | int | float | bool | date | list[str]
type Metadata = dict[str, Value]
type Changes = dict[str, Value | None]
"""None removes a key."""

MOST_KEYS, MOST_KEY_LETTERS, MOST_ITEMS, MOST_LETTERS = 100, 100, 256, 10_000
"""The last holds for one text, and for all the items of a list together."""

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:.*)?", re.ASCII)
_NO_TEXT = re.compile("[\0\ud800-\udfff]")


def checked(metadata: object) -> Changes:
    """A caller's mapping, with each value in a type that is stored."""
    given = of_type("metadata", metadata, Mapping, "a mapping of keys to values")  # type: ignore[type-abstract]
    if len(given) > MOST_KEYS:
        raise UsageError(f"metadata has {len(given):,} keys, and the limit is {MOST_KEYS}")
    return {checked_key(key): _checked_value(key, value) for key, value in given.items()}


def checked_key(key: object) -> str:
    """A key that `KEY=VALUE` can name."""
    text = key.strip() if isinstance(key, str) else ""
    if not 0 < len(text) <= MOST_KEY_LETTERS or "=" in text or printable(text) != text:
        raise UsageError(
            f"a metadata key is one line of 1 to {MOST_KEY_LETTERS} letters without '=',"
            f" not {key!r:.60}"
        )
    return text


def as_json(value: Value) -> Any:
    """A date becomes ISO text."""
    return value.isoformat() if isinstance(value, date) else value


def iso_date(text: str) -> date | None:
    """The day, or the day and time, in text such as ``2024-05-31T18:00``."""
    with contextlib.suppress(ValueError):
        if match := _ISO_DATE.fullmatch(text):
            return (datetime if match[1] else date).fromisoformat(text)
    return None


def _checked_value(key: str, value: object) -> Value | None:
    if hasattr(value, "tolist"):  # NumPy's.
        value = value.tolist()
    match value:
        case None | bool() | date():
            return value
        case numbers.Integral() if abs(int(value)) < 2**63:
            return int(value)
        case float() | Decimal() if not math.isinf(value):
            return None if math.isnan(value) else float(value)  # A data frame's gap.
        case str():
            return _checked_texts(key, [value])[0]
        case list() | tuple() if all(isinstance(item, str) for item in value):
            return _checked_texts(key, list(value))
    raise UsageError(
        f"{key} cannot be {value!r:.60}: give text, a number, a date, or a list of texts"
    )


def _checked_texts(key: str, items: list[str]) -> list[str]:
    if len(items) > MOST_ITEMS or sum(map(len, items)) > MOST_LETTERS:
        raise UsageError(
            f"{key} is over the limit of {MOST_LETTERS:,} letters or {MOST_ITEMS} items"
        )
    if any(map(_NO_TEXT.search, items)):
        raise UsageError(f"{key} holds a NUL, or bytes that are not UTF-8: give text")
    return items
