"""One metadata key of a run of entries, as a scan column."""

import json
import re
import sqlite3
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Array
from lookalike.common.text import folded
from lookalike.store.metadata import EMPTY_LIST, STANDING
from lookalike.store.segments import ENTRIES, Segment

type Scalar = str | int | float

_EXACT = 2**53
_SPELLED = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?")
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?|$)", re.ASCII)
_IN_A_RANGE = "e.picture BETWEEN ?1 AND ?2"


class Values:
    """Some distinct values. Texts that differ only in letter case are one."""

    def __init__(self, values: list[Scalar]) -> None:
        self.values = values

    @cached_property
    def codes_of_texts(self) -> dict[str, int]:
        """By the folded text. A number that no float can hold counts as text."""
        return {
            folded(str(value)): code
            for code, value in enumerate(self.values)
            if not _is_number(value)
        }

    @cached_property
    def numbers(self) -> NDArray[np.float64]:
        """Also of the texts that spell one, as JSON often has a price; NaN for the others."""
        return np.array(
            [v if _is_number(v) or _SPELLED.fullmatch(str(v)) else np.nan for v in self.values],
            float,
        )

    @cached_property
    def times(self) -> NDArray[np.datetime64]:
        """Of the texts that are ISO dates, without any zone; NaT for the others."""
        return np.array(list(map(_time, self.values)), "M8[s]")


class Facet(Values):
    """Entry number `slots[n]` of the run has the value `values[codes[n]]`."""

    def __init__(self, packed: Array) -> None:
        count = int(packed[:4].view(np.int32)[0])
        self.slots, self.codes = packed[4 : 4 + 8 * count].view(np.int32).reshape(2, count)
        super().__init__(json.loads(packed[4 + 8 * count :].tobytes()))


def facet_of(connection: sqlite3.Connection, piece: Segment, key: str) -> Facet:
    """A key's values among a piece's `own_entries`."""

    def build() -> Array:
        query = STANDING.format(f"{_IN_A_RANGE} AND m.key = ?3 AND m.place != {EMPTY_LIST}")
        rows = connection.execute(query, (*piece.bounds, key)).fetchall()
        spelled = sorted({row[3] for row in rows}, key=lambda each: (isinstance(each, str), each))
        distinct: dict[Scalar, tuple[int, Scalar]] = {}
        code_of = {
            each: distinct.setdefault(gist(each), (len(distinct), each))[0] for each in spelled
        }
        ids = piece.own_entries(connection)["id"]
        order = ids.argsort()
        slots = order[np.searchsorted(ids[order], [row[0] for row in rows])]
        pairs = np.unique(slots << 32 | np.array([code_of[row[3]] for row in rows], np.int64))
        numbers = np.concatenate([[len(pairs)], pairs >> 32, pairs & 0xFFFFFFFF]).astype(np.int32)
        values = json.dumps([value for _, value in distinct.values()]).encode()
        return np.frombuffer(numbers.tobytes() + values, np.uint8)

    name = f"facet {key}"
    if (facet := piece.facets.get(name)) is None:
        facet = Facet(piece.column(name, build, subject=ENTRIES))
        piece.facets[name] = facet
    return facet


def keys_of(connection: sqlite3.Connection, piece: Segment) -> list[str]:
    """The keys that any of a piece's entries has."""

    def build() -> Array:
        query = f"SELECT DISTINCT key FROM ({STANDING.format(_IN_A_RANGE)})"
        return np.array([key for (key,) in connection.execute(query, piece.bounds)], str)

    return list(piece.column("keys", build, subject=ENTRIES).tolist())


def gist(value: Scalar) -> Scalar:
    """The same for values that count as one."""
    return folded(value) if isinstance(value, str) else value


def _is_number(value: Any) -> bool:
    return isinstance(value, float) or (isinstance(value, int) and abs(value) <= _EXACT)


def _time(value: Scalar) -> np.datetime64 | None:
    match = isinstance(value, str) and _ISO_TIME.match(value)
    try:
        return np.datetime64(match[0], "s") if match else None
    except ValueError:
        return None
