"""Questions to the catalogue, inside one transaction."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from lookalike.common.paths import is_within
from lookalike.images.decode import WORKING_SIZE

NO_FOLDER = 0
"""The folder of the entries that have no file."""

Versioned = tuple[str, int]
"""A descriptor's key and version, which together name a stored form."""

_MOST_VARIABLES = 8192
_ENTRY_QUERY = """
    SELECT e.id, e.picture, r.path, f.path, e.name, e.size, e.modified,
           p.hash, p.width, p.height, p.format, p.taken
    FROM entries e
    JOIN pictures p ON p.id = e.picture
    JOIN folders f ON f.id = e.folder
    LEFT JOIN roots r ON r.id = f.root
"""


@dataclass(frozen=True, slots=True)
class Entry:
    """One indexed file, or one named picture that has no file."""

    id: int
    """Stays the same while the path is in the index, and is never used again."""
    path: str
    """Absolute; or the name, for an entry without a file."""
    is_file: bool
    size: int
    """In bytes, when it was indexed."""
    modified_ns: int
    picture_id: int
    """The same for entries with the same content."""
    content_hash: bytes
    width: int
    height: int
    format: str
    taken: datetime | None

    @property
    def file(self) -> str | None:
        """Where its picture can be read, if anywhere."""
        return self.path if self.is_file else None


class Root(NamedTuple):
    """A folder that was added."""

    id: int
    path: bytes
    excludes: dict[str, list[str]]
    """The globs to pass over, by the relative folder that they were given for."""

    def relative(self, path: bytes) -> bytes:
        """An absolute path within this root, as the catalogue stores it."""
        return path[len(self.path) :].lstrip(os.sep.encode()).replace(os.sep.encode(), b"/")

    def absolute(self, path: bytes) -> bytes:
        """The inverse of `relative`."""
        return os.path.normpath(os.path.join(self.path, path))


class Folder(NamedTuple):
    """A folder in a root. An anchor, such as a mount point, keeps its entries when emptied."""

    id: int
    path: bytes
    is_anchor: bool


KnownFile = tuple[bytes, int, int, int, int, int | None, str | None]
"""A file as the last run left it: name, id, the three parts of its stamp, picture and problem.

One with neither picture nor problem is of another type. It is a bare row because naming the fields
would take a noticeable part of a run over an unchanged folder.
"""


class Catalogue:
    """Reads the catalogue."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def setting(self, name: str, default: Any) -> Any:
        """A remembered value."""
        row = self.connection.execute(
            "SELECT value FROM settings WHERE name = ?", (name,)
        ).fetchone()
        return json.loads(row[0]) if row else default

    def working_size(self) -> int:
        """The long side that pictures are reduced to before they are described."""
        return int(self.setting("working_size", WORKING_SIZE))

    def descriptor_columns(self) -> dict[Versioned, str]:
        """The stored descriptors, each with its column in the table `descriptions`."""
        rows = self.connection.execute("SELECT key, version, id FROM descriptors ORDER BY id")
        return {(key, version): f"d{number}" for key, version, number in rows}

    def roots(self) -> list[Root]:
        """The folders that were added. None lies inside another."""
        rows = self.connection.execute("SELECT id, path, excludes FROM roots ORDER BY path")
        return [Root(number, path, json.loads(excludes)) for number, path, excludes in rows]

    def root_of(self, path: bytes) -> Root | None:
        """The root that holds an absolute path."""
        return next((root for root in self.roots() if is_within(path, root.path)), None)

    def folders(self, root: Root, below: bytes = b"") -> list[Folder]:
        """The folder at a relative path, and all below it."""
        rows = self.connection.execute(
            """SELECT id, path, anchor FROM folders WHERE root = ?1
               AND (?2 = x'' OR path = ?2 OR (path > ?3 AND path < ?4)) ORDER BY path""",
            (root.id, below, below + b"/", below + b"0"),  # "0" follows "/".
        )
        return [Folder(number, path, bool(anchor)) for number, path, anchor in rows]

    def folder_ids(self, path: bytes) -> list[int]:
        """All folders at or below an absolute path, which may hold several roots."""
        ids = []
        for root in self.roots():
            if is_within(root.path, path):
                ids += [folder.id for folder in self.folders(root)]
            elif is_within(path, root.path):
                ids += [folder.id for folder in self.folders(root, root.relative(path))]
        return ids

    def files(self, folder: int) -> dict[bytes, KnownFile]:
        """A folder's own files, by name."""
        rows = self.connection.execute(
            """SELECT name, id, size, modified, changed, picture, problem
               FROM entries WHERE folder = ?""",
            (folder,),
        )
        return {row[0]: row for row in rows}

    def entry_id(self, folder: int, name: bytes) -> int | None:
        """The entry with this name, whether it is a picture or not."""
        query = "SELECT id FROM entries WHERE folder = ? AND name = ?"
        row = self.connection.execute(query, (folder, name)).fetchone()
        return row[0] if row else None

    def named_pictures(self, names: Sequence[bytes]) -> dict[bytes, int]:
        """The pictures of those entries without a file that have one of these names."""
        found: dict[bytes, int] = {}
        for start in range(0, len(names), _MOST_VARIABLES):
            chunk = names[start : start + _MOST_VARIABLES]
            slots = ", ".join("?" * len(chunk))
            query = f"SELECT name, picture FROM entries WHERE folder = ? AND name IN ({slots})"
            found.update(self.connection.execute(query, (NO_FOLDER, *chunk)))
        return found

    def entry_id_at(self, path: bytes) -> int | None:
        """The entry at an absolute path."""
        parent, name = os.path.split(path)
        if root := self.root_of(parent):
            query = "SELECT id FROM folders WHERE root = ? AND path = ?"
            if row := self.connection.execute(query, (root.id, root.relative(parent))).fetchone():
                return self.entry_id(row[0], name)
        return None

    def entries(self, ids: Sequence[int]) -> list[Entry]:
        """The pictures' entries with these ids, in that order. Unknown ones are passed over."""
        found = {entry.id: entry for entry in self._entries_among("e.id", ids)}
        return [found[number] for number in ids if number in found]

    def all_entries(self) -> Iterator[Entry]:
        """Every picture's entry, by folder and name."""
        rows = self.connection.execute(f"{_ENTRY_QUERY} ORDER BY e.folder, e.name")
        return map(_entry, rows)

    def entries_of(self, pictures: Sequence[int]) -> list[Entry]:
        """The entries of these pictures, in no order."""
        return self._entries_among("e.picture", pictures)

    def picture_id(self, content_hash: bytes) -> int | None:
        """The picture with this content."""
        row = self.connection.execute(
            "SELECT id FROM pictures WHERE hash = ?", (content_hash,)
        ).fetchone()
        return row[0] if row else None

    def descriptions(self, picture: int) -> dict[Versioned, bytes]:
        """A picture's stored values."""
        columns = self.descriptor_columns()
        selected = ", ".join(["picture", *columns.values()])
        query = f"SELECT {selected} FROM descriptions WHERE picture = ?"
        _, *values = self.connection.execute(query, (picture,)).fetchone() or [None]
        return {
            key: value for key, value in zip(columns, values, strict=False) if value is not None
        }

    def descriptions_of(
        self, pictures: Sequence[int], wanted: Sequence[Versioned]
    ) -> dict[int, list[bytes | None]]:
        """The wanted values of those pictures that have any of them."""
        columns = self.descriptor_columns()
        query = f"""SELECT picture, {", ".join(columns[descriptor] for descriptor in wanted)}
                    FROM descriptions WHERE picture IN (SELECT value FROM json_each(?))"""
        rows = self.connection.execute(query, (json.dumps(pictures),))
        return {picture: values for picture, *values in rows if any(values)}

    def described_as(self, content_hash: bytes, loader: int) -> set[Versioned]:
        """The values that are stored for this content, if this loader made its pixels."""
        query = "SELECT id FROM pictures WHERE hash = ? AND loader = ?"
        row = self.connection.execute(query, (content_hash, loader)).fetchone()
        return set(self.descriptions(row[0])) if row else set()

    def outdated_pictures(self, recipe: int) -> set[int]:
        """The pictures that were last described under an earlier recipe."""
        rows = self.connection.execute("SELECT id FROM pictures WHERE recipe < ?", (recipe,))
        return {number for (number,) in rows}

    def has_pictures(self) -> bool:
        """Whether any content is stored."""
        return self.connection.execute("SELECT 1 FROM pictures LIMIT 1").fetchone() is not None

    def has_named_entries(self) -> bool:
        """Whether any entry has no file."""
        query = "SELECT 1 FROM entries WHERE folder = ? LIMIT 1"
        return self.connection.execute(query, (NO_FOLDER,)).fetchone() is not None

    def count_entries(self, folders: Iterable[int] | None = None) -> int:
        """The number of pictures' entries, in these folders or in all."""
        query = "SELECT count(*) FROM entries WHERE picture IS NOT NULL"
        if folders is None:
            return int(self.connection.execute(query).fetchone()[0])
        query += " AND folder IN (SELECT value FROM json_each(?))"
        return int(self.connection.execute(query, (json.dumps(list(folders)),)).fetchone()[0])

    def non_pictures(self) -> Iterator[tuple[str, str | None]]:
        """The path of each file that the last run got no picture from, and its problem if any."""
        rows = self.connection.execute(
            """SELECT r.path, f.path, e.name, e.problem FROM entries e
               JOIN folders f ON f.id = e.folder JOIN roots r ON r.id = f.root
               WHERE e.picture IS NULL OR e.problem IS NOT NULL"""
        )
        return ((_path(root, folder, name), problem) for root, folder, name, problem in rows)

    def _entries_among(self, column: str, ids: Sequence[int]) -> list[Entry]:
        query = f"{_ENTRY_QUERY} WHERE {column} IN (SELECT value FROM json_each(?))"
        return [_entry(row) for row in self.connection.execute(query, (json.dumps(ids),))]


def _path(root: bytes | None, folder: bytes, name: bytes) -> str:
    return os.fsdecode(name if root is None else _folder_prefix(root, folder) + name)


@lru_cache(maxsize=1024)
def _folder_prefix(root: bytes, folder: bytes) -> bytes:
    return os.path.join(root, *folder.split(b"/"), b"")


def _entry(row: tuple[Any, ...]) -> Entry:
    number, picture, root, folder, name, size, modified, digest, width, height, format_, taken = row
    return Entry(
        number,
        _path(root, folder, name),
        root is not None,
        size,
        modified,
        picture,
        digest,
        width,
        height,
        format_,
        datetime.fromisoformat(taken) if taken else None,
    )
