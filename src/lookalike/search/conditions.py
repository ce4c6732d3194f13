"""What a filter asks of metadata."""

import contextlib
import math
import numbers
import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike.common.fields import MOST_KEYS, checked_key
from lookalike.common.options import of_type
from lookalike.common.text import folded
from lookalike.errors import UsageError
from lookalike.search.periods import after, period
from lookalike.store.facets import Values

_MOST_CHOICES, _MOST_RANGES = 10_000, 100
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?", re.ASCII | re.IGNORECASE)
_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d", re.ASCII)
_EVER = np.datetime64("0001", "s"), np.datetime64("10000", "s")


class Condition(NamedTuple):
    """An entry meets it if any value of its key is one of the choices, or lies in a range."""

    key: str
    texts: frozenset[str]
    numbers: frozenset[float]
    ranges: tuple[tuple[float, float], ...]
    periods: tuple[tuple[np.datetime64, np.datetime64], ...]
    """From the first second, until before the second."""

    def admits(self, known: Values) -> NDArray[np.bool_]:
        """Which of some values meet it."""
        fits = np.zeros(len(known.values), np.bool_)
        if self.texts:
            codes = known.codes_of_texts
            fits[[codes[text] for text in self.texts if text in codes]] = True
        if self.numbers:
            fits |= np.isin(known.numbers, list(self.numbers))
        for low, high in self.ranges:
            fits |= (known.numbers >= low) & (known.numbers <= high)
        for start, stop in self.periods:
            fits |= (known.times >= start) & (known.times < stop)
        return fits


def conditions_of(metadata: Mapping[str, object] | None) -> tuple[Condition, ...]:
    """One for each key."""
    if metadata is None:
        return ()
    of_type("metadata", metadata, Mapping, "a mapping of keys to values")  # type: ignore[type-abstract]
    if len(metadata) > MOST_KEYS:
        raise UsageError(f"a filter takes {MOST_KEYS} metadata keys at most")
    return tuple(_condition(checked_key(key), wanted) for key, wanted in metadata.items())


def parse_where(clauses: Iterable[str]) -> dict[str, object]:
    """From texts such as ``price=10..20`` to a filter's metadata. A repeated key takes either."""
    wanted: dict[str, Any] = {}
    for clause in clauses:
        key, equals, value = (part.strip() for part in clause.partition("="))
        if not (key and equals and value) or key[-1] in "<>!":
            raise UsageError(
                f"{clause!r:.60} is no condition: write brand=acme, price=10..20 or price=..50"
            )
        low, dots, high = (part.strip() or None for part in value.partition(".."))
        is_range = dots and all(each is None or each[0] in "+-.0123456789" for each in (low, high))
        same = next((known for known in wanted if known.lower() == key.lower()), key)
        wanted.setdefault(same, []).append((low, high) if is_range else value)
    return wanted


def _condition(key: str, wanted: object) -> Condition:
    is_open_range = isinstance(wanted, list) and len(wanted) == 2 and None in wanted
    if is_open_range or _is_range(wanted):
        choices: list[Any] = [tuple(wanted)]  # type: ignore[arg-type]
    else:
        choices = list(wanted) if isinstance(wanted, list | tuple | set | frozenset) else [wanted]
    texts, exact, ranges, periods = set[str](), set[float](), [], []
    for choice in choices:
        if _is_range(choice):
            numeric, timed = _range(key, *choice)
            ranges += numeric
            periods += timed
        elif isinstance(choice, date):
            periods += _range(key, choice, choice)[1]
        elif isinstance(choice, str | numbers.Real | Decimal):
            texts.add(folded(str(choice)))
            # A code such as 007 is no number.
            if (number := _number(choice)) is not None and not re.match(r"0\d", str(choice)):
                exact.add(number)
        else:
            raise UsageError(
                f"{key} cannot be {choice!r:.60} in a filter: give a value, a list or a pair"
            )
    if len(choices) > _MOST_CHOICES or len(ranges) + len(periods) > _MOST_RANGES:
        raise UsageError(f"a key takes {_MOST_CHOICES:,} values and {_MOST_RANGES} ranges at most")
    return Condition(key, frozenset(texts), frozenset(exact), tuple(ranges), tuple(periods))


def _is_range(wanted: object) -> bool:
    """Two words are two choices."""
    return (
        isinstance(wanted, tuple)
        and len(wanted) == 2
        and not all(isinstance(each, str) and each[:1].isalpha() for each in wanted)
    )


def _range(key: str, low: Any, high: Any) -> tuple[list[Any], list[Any]]:
    """As numbers, and as times. From 2019 to 2021 can be either."""
    ranges, periods = [], []
    least = -math.inf if low is None else _number(low)
    most = math.inf if high is None else _number(high)
    if least is not None and most is not None:
        ranges.append((least, most))
    with contextlib.suppress(UsageError, ValueError):
        start = _EVER[0] if low is None else _moment(low).astype("M8[s]")
        periods.append((start, _EVER[1] if high is None else after(_moment(high)).astype("M8[s]")))
    if not ranges and not periods:
        raise UsageError(
            f"the range of {key} cannot be {low!r:.40} to {high!r:.40}:"
            " give numbers as in 9.95, or dates as in 2019-07-14"
        )
    if any(first > last for first, last in ranges or periods):
        raise UsageError(f"the range of {key} runs backwards: swap {low} and {high}")
    return ranges, periods


def _moment(bound: Any) -> np.datetime64:
    if isinstance(bound, str) and _TIME.match(bound):
        bound = datetime.fromisoformat(bound)
    if isinstance(bound, datetime):
        return np.datetime64(bound.replace(tzinfo=None), "s")
    if isinstance(bound, float) or (found := period(bound)) is None:
        raise ValueError(bound)
    return found


def _number(value: Any) -> float | None:
    is_numeric = isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool)
    if is_numeric or (isinstance(value, str) and _NUMBER.fullmatch(value.strip())):
        with contextlib.suppress(OverflowError):
            return None if math.isnan(number := float(value)) else number
    return None
