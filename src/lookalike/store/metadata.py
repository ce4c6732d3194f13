"""Metadata in the catalogue. An entry's own values go before those that its file brought."""

import json
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from typing import Any

from lookalike.common.fields import MOST_KEYS, Changes, Metadata, Value
from lookalike.errors import UsageError

# A list's items have the places from 0 on. A lone value's place tells its type.
_PLAIN, _DATE, _TRUTH, EMPTY_LIST = -1, -2, -3, -4

STANDING = """
    SELECT e.id, m.key, m.place, m.value FROM entries e CROSS JOIN metadata m
    ON m.entry = e.id WHERE {0}
    UNION ALL
    SELECT e.id, m.key, m.place, m.value FROM entries e CROSS JOIN picture_metadata m
    ON m.picture = e.picture WHERE {0}
    AND NOT EXISTS (SELECT 1 FROM metadata own WHERE own.entry = e.id AND own.key = m.key)
"""
"""The rows that count for the entries `e` that meet a condition."""

_KEPT_SECONDS = 30 * 24 * 60 * 60
_OWN = "SELECT key, place, value FROM metadata WHERE entry = ?"
_OF_ENTRIES = STANDING.format("e.id IN (SELECT value FROM json_each(?1))")


def read(connection: sqlite3.Connection, entries: Sequence[int]) -> Mapping[int, Metadata]:
    """Each entry's metadata, which may be empty."""
    found = defaultdict[int, dict[str, Any]](dict)
    for entry, key, place, value in connection.execute(_OF_ENTRIES, (json.dumps(entries),)):
        if place >= 0:
            found[entry].setdefault(key, []).append(value)
        else:
            found[entry][key] = value if place == _PLAIN else _typed(place, value)
    return found


def merge(connection: sqlite3.Connection, changes: Sequence[tuple[int, Changes]]) -> None:
    """Set or remove some keys of entries."""
    for entry, fields in changes:
        had = connection.execute(_OWN, (entry,)).fetchall()
        new = list(_rows(fields))
        # A catalogue that is loaded again mostly says the same, which leaves the columns valid.
        if all(value is not None for value in fields.values()) and _says(had, new):
            continue
        if had:
            query = "DELETE FROM metadata WHERE entry = ? AND key = ?"
            connection.executemany(query, [(entry, key) for key in fields])
        query = "INSERT OR REPLACE INTO metadata VALUES (?, ?, ?, ?)"
        connection.executemany(query, [(entry, *row) for row in new])
        if len(had) + len(new) > MOST_KEYS:
            query = "SELECT count(DISTINCT key) FROM metadata WHERE entry = ?"
            if connection.execute(query, (entry,)).fetchone()[0] > MOST_KEYS:
                raise UsageError(f"a picture has {MOST_KEYS} metadata keys at most: remove some")


def replace(connection: sqlite3.Connection, wholes: Sequence[tuple[int, Changes]]) -> None:
    """Give entries these keys and no others."""
    connection.executemany("DELETE FROM metadata WHERE entry = ?", [(n,) for n, _ in wholes])
    rows = [(entry, *row) for entry, fields in dict(wholes).items() for row in _rows(fields)]
    connection.executemany("INSERT OR REPLACE INTO metadata VALUES (?, ?, ?, ?)", rows)


def put_embedded(connection: sqlite3.Connection, found: Iterable[tuple[int, Metadata]]) -> None:
    """Store what pictures' files say. That is the same for as long as the content is."""
    if rows := [(picture, *row) for picture, fields in found for row in _rows(fields)]:
        connection.executemany("INSERT OR IGNORE INTO picture_metadata VALUES (?, ?, ?, ?)", rows)


def packed(connection: sqlite3.Connection, entry: int) -> str:
    """An entry's own values, to be kept while it is out of the index."""
    return json.dumps(connection.execute(_OWN, (entry,)).fetchall())


def unpack(connection: sqlite3.Connection, entry: int, kept: str) -> None:
    """Give an entry what `packed` returned."""
    rows = [(entry, *row) for row in json.loads(kept)]
    connection.executemany("INSERT OR IGNORE INTO metadata VALUES (?, ?, ?, ?)", rows)


def keep_for_return(connection: sqlite3.Connection, vanished: Sequence[int]) -> None:
    """One run may see only half of a move: between drives, or out of a folder and back."""
    query = """SELECT e.id, p.hash, e.name, e.modified FROM entries e
               JOIN pictures p ON p.id = e.picture WHERE e.id IN (SELECT value FROM json_each(?))
               AND EXISTS (SELECT 1 FROM metadata WHERE entry = e.id)"""
    found, now = connection.execute(query, (json.dumps(vanished),)).fetchall(), int(time.time())
    rows = [(*row, now, packed(connection, row[0])) for row in found]
    connection.executemany("INSERT OR REPLACE INTO departed VALUES (?, ?, ?, ?, ?, ?)", rows)


def welcome_back(connection: sqlite3.Connection) -> None:
    """Hand kept metadata to a newer file with the same bytes, and the same name or time."""
    query = """SELECT d.entry, e.id, d.metadata FROM departed d
               CROSS JOIN pictures p ON p.hash = d.hash CROSS JOIN entries e ON e.picture = p.id
               WHERE e.folder AND e.id > d.entry AND (e.name = d.name OR e.modified = d.modified)
               AND NOT EXISTS (SELECT 1 FROM metadata WHERE entry = e.id)
               ORDER BY e.name != d.name, d.entry DESC, e.id DESC"""
    settled = set[int]()
    for old, new, kept in connection.execute(query).fetchall():
        if settled.isdisjoint((old, new)):
            settled |= {old, new}
            unpack(connection, new, kept)
            let_go(connection, [old])
    connection.execute("DELETE FROM departed WHERE since < ?", (time.time() - _KEPT_SECONDS,))


def newest_entry(connection: sqlite3.Connection) -> int:
    """Entries that are added from now on have higher ids."""
    return int(connection.execute("SELECT coalesce(max(id), 0) FROM entries").fetchone()[0])


def departed(connection: sqlite3.Connection) -> list[tuple[Any, ...]]:
    """What is kept of vanished files, the latest first, each under its entry's id."""
    query = "SELECT entry, hash, name, modified, metadata FROM departed ORDER BY entry DESC"
    return connection.execute(query).fetchall()


def take_in(connection: sqlite3.Connection, rows: list[tuple[Any, ...]], after: int) -> set[int]:
    """As `welcome_back`, for another shard's `departed`. Returns those that a newer entry took."""
    query = """SELECT e.id FROM pictures p CROSS JOIN entries e ON e.picture = p.id
               WHERE p.hash = ?1 AND e.folder AND e.id > ?4 AND (e.name = ?2 OR e.modified = ?3)
               AND NOT EXISTS (SELECT 1 FROM metadata WHERE entry = e.id)
               ORDER BY e.name != ?2, e.id DESC"""
    taken = set()
    for old, *traits, kept in rows:
        if new := connection.execute(query, (*traits, after)).fetchone():
            unpack(connection, new[0], kept)
            taken.add(old)
    return taken


def let_go(connection: sqlite3.Connection, entries: Iterable[int]) -> None:
    """Drop what was kept of vanished files that have turned up."""
    connection.executemany("DELETE FROM departed WHERE entry = ?", [(each,) for each in entries])


def _says(had: list[tuple[Any, ...]], new: list[tuple[str, int, object]]) -> bool:
    keys = {key for key, _, _ in new}
    return {row for row in had if row[0] in keys} == set(new)


def _rows(fields: Mapping[str, Value | None]) -> Iterator[tuple[str, int, object]]:
    for key, value in fields.items():
        match value:
            case []:
                yield key, EMPTY_LIST, ""
            case list():
                yield from ((key, place, item) for place, item in enumerate(value))
            case bool():
                yield key, _TRUTH, json.dumps(value)
            case date():
                yield key, _DATE, value.isoformat()
            case str() | int() | float():
                yield key, _PLAIN, value


def _typed(place: int, text: str) -> Value:
    if place == _DATE:
        return (datetime if "T" in text else date).fromisoformat(text)
    return text == "true" if place == _TRUTH else []
