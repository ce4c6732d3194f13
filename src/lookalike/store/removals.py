"""The record of clean-ups. A move is written down before it is made, so a kill loses no trail."""

import os
from typing import NamedTuple

from lookalike.store import metadata
from lookalike.store.catalogue import Catalogue
from lookalike.store.editor import Editor
from lookalike.store.entry import Entry


class Record(NamedTuple):
    """A file that has been moved, or was about to be."""

    id: int
    path: str
    place: str | None
    """None where the system took it and did not say where."""
    is_in_trash: bool
    content_hash: bytes


def next_batch(catalogue: Catalogue) -> int:
    """The number of a new clean-up."""
    return 1 + int(
        catalogue.connection.execute("SELECT max(batch) FROM removals").fetchone()[0] or 0
    )


def note(editor: Editor, batch: int, entry: Entry, place: str | None, is_in_trash: bool) -> int:
    """Write a move down, with what the user has said of its file. Returns the record's id."""
    fields = metadata.packed(editor.connection, entry.id)
    query = """INSERT INTO removals (batch, path, place, in_trash, hash, kept, kept_entry, metadata)
               SELECT ?1, ?2, ?3, ?4, ?5, m.kept, m.kept_entry, ?7
               FROM (SELECT 1) LEFT JOIN extra_marks m ON m.entry = ?6 AND m.hash = ?5"""
    paths = os.fsencode(entry.path), place and os.fsencode(place)
    row = editor.connection.execute(
        query, (batch, *paths, is_in_trash, entry.content_hash, entry.id, fields)
    )
    return row.lastrowid or 0


def of_last_batch(catalogue: Catalogue) -> list[Record]:
    """The latest clean-up that has not been put back."""
    rows = catalogue.connection.execute(
        """SELECT id, path, place, in_trash, hash FROM removals
           WHERE batch = (SELECT max(batch) FROM removals) ORDER BY id"""
    )
    return [
        Record(number, os.fsdecode(path), place and os.fsdecode(place), bool(in_trash), content)
        for number, path, place, in_trash, content in rows
    ]


def strike(editor: Editor, removal: int, entry: Entry | None = None) -> None:
    """Drop a record. The entry of its file, once that is back, gets what was said of it."""
    query = "DELETE FROM removals WHERE id = ? RETURNING hash, kept, kept_entry, metadata"
    for content, kept, kept_entry, fields in editor.connection.execute(
        query, (removal,)
    ).fetchall():
        if entry and entry.content_hash == content:
            metadata.unpack(editor.connection, entry.id, fields)
            if kept:
                editor.connection.execute(
                    "INSERT OR IGNORE INTO extra_marks VALUES (?, ?, ?, ?, NULL)",
                    (entry.id, content, kept, kept_entry),
                )
