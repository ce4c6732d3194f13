"""Frozen dataclasses by the dozen. Their own `__init__` would take a third of a small search."""

from collections import deque
from collections.abc import Iterable
from itertools import repeat
from typing import Any


def made[T](kind: type[T], count: int, **columns: Iterable[Any]) -> list[T]:
    """So many objects of a class with slots, from a column of values for each slot."""
    objects = list(map(object.__new__, repeat(kind, count)))
    for name, column in columns.items():
        deque(map(getattr(kind, name).__set__, objects, column, strict=False), 0)
    return objects
