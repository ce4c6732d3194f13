"""Questions to the catalogue, inside one transaction."""

import json
import os
import sqlite3
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple, Self

from lookalike.common.fields import Metadata
from lookalike.common.paths import (
    PathLike,
    folder_and_name,
    is_object,
    is_within,
    joined,
    prefix_of,
    spellings,
)
from lookalike.common.progress import ProgressCallback
from lookalike.common.slots import made
from lookalike.descriptors.base import Model, Models
from lookalike.images.decode import WORKING_SIZE
from lookalike.sources.excludes import FORGOTTEN
from lookalike.store import metadata
from lookalike.store.entry import Entry
from lookalike.store.numbering import split_id
from lookalike.store.within import Within

NO_FOLDER = 0
"""The folder of the entries that have no file."""

NO_LOADER = 0
"""The loader of imported descriptions, whose pixels were never seen."""

Versioned = tuple[str, str]
"""A descriptor's key and fingerprint, which together name a stored form."""

_CODEC = sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()
_MOST_VARIABLES, _ENTRIES_AT_ONCE = 8192, 64
_ENTRY_QUERY = """
    SELECT e.id, e.picture, r.path, f.path, e.name, e.size, e.modified,
           p.hash, p.width, p.height, p.format, p.taken, p.loader,
           e.folder = 0 AND EXISTS (SELECT 1 FROM thumbnails WHERE picture = e.picture),
           EXISTS (SELECT 1 FROM metadata_keys)
    FROM entries e
    JOIN pictures p ON p.id = e.picture
    JOIN folders f ON f.id = e.folder
    LEFT JOIN roots r ON r.id = f.root
"""


class Root(NamedTuple):
    """A folder that was added."""

    id: int
    path: bytes
    excludes: dict[str, list[str]]
    """The globs to pass over, by the relative folder that they were given for."""

    @property
    def forgotten(self) -> list[bytes]:
        """The subfolders that were taken out of the index."""
        inside = (
            folder for folder, globs in self.excludes.items() if folder and FORGOTTEN in globs
        )
        return [self.absolute(os.fsencode(folder)) for folder in inside]

    def relative(self, path: bytes) -> bytes:
        """An absolute path within this root, as the catalogue stores it."""
        slash = b"/" if is_object(path) else os.sep.encode()
        return path[len(self.path) :].lstrip(slash).replace(slash, b"/")

    def absolute(self, path: bytes) -> bytes:
        """The inverse of `relative`."""
        return joined(self.path, path)


class Folder(NamedTuple):
    """A folder in a root. An anchor, such as a mount point, keeps its entries when emptied."""

    id: int
    path: bytes
    is_anchor: bool


class Content(NamedTuple):
    """What is stored for some bytes."""

    picture: int
    loader: int
    format: str
    values: set[Versioned]


KnownFile = tuple[bytes, int, int, int, int, int | None, str | None]
"""A file as the last run left it: name, id, the three parts of its stamp, picture and problem.

One with neither picture nor problem is of another type. It is a bare row because naming the fields
would take a noticeable part of a run over an unchanged folder.
"""


class Catalogue:
    """Reads the catalogue."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def each[T](
        self, question: Callable[[Self], T], numbers: Iterable[int] | None = None
    ) -> dict[int, T]:
        """The answers of all shards or of some, by their numbers. A lone index is shard 0."""
        return {0: question(self)}

    def together[T](self, question: Callable[..., T], progress: ProgressCallback) -> T:
        """The answer to a question that needs all shards open in one process."""
        return question(self, progress=progress)

    def read_ahead(self, ids: Sequence[int]) -> None:
        """Say that these entries and their values will be asked for, one by one."""

    def of_owner[T](self, joint_id: int, question: Callable[[Any, int], T]) -> T:
        """Ask the shard that an id is from, under its own id."""
        shard, own = split_id(joint_id)
        return self.each(partial(_about, question, own), [shard])[shard]

    def setting(self, name: str, default: Any) -> Any:
        """A remembered value."""
        row = self.connection.execute(
            "SELECT value FROM settings WHERE name = ?", (name,)
        ).fetchone()
        return json.loads(row[0]) if row else default

    def working_size(self) -> int:
        """The long side that pictures are reduced to before they are described."""
        return int(self.setting("working_size", WORKING_SIZE))

    @cached_property
    def models(self) -> Models:
        """The models that were chosen, by descriptor name."""
        return {name: Model(*model) for name, model in self.setting("models", {}).items()}

    @cached_property
    def stored(self) -> dict[Versioned, str]:
        """`descriptor_columns`, as they were when first asked for."""
        return self.descriptor_columns()

    def descriptor_columns(self) -> dict[Versioned, str]:
        """The stored descriptors, each with its column in the table `descriptions`."""
        rows = self.connection.execute("SELECT key, fingerprint, id FROM descriptors ORDER BY id")
        return {(key, fingerprint): f"d{number}" for key, fingerprint, number in rows}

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

    def folders_within(self, within: Within) -> tuple[int, ...]:
        """The ids of the folders in one."""
        return tuple(self.folder_ids(within.path))

    def anchors_within(self, within: Within) -> list[Within]:
        """The added folders, mount points and linked folders in a folder."""
        query = """SELECT r.path, f.path FROM folders f JOIN roots r ON r.id = f.root
                   WHERE (anchor OR f.path = x'') AND f.id IN (SELECT value FROM json_each(?))"""
        rows = self.connection.execute(query, (json.dumps(self.folders_within(within)),))
        return [Within(joined(*row), ()) for row in rows]

    def named_within(self, within: Within) -> list[int]:
        """The entries without a file whose names lie in a folder."""
        query = "SELECT id FROM entries WHERE folder = ? AND name >= ? AND name < ?"
        ranges = ((NO_FOLDER, start, start[:-1] + b"0") for start in within.prefixes)
        return sorted({row[0] for each in ranges for row in self.connection.execute(query, each)})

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
        query = f"SELECT name, picture FROM entries WHERE folder = {NO_FOLDER} AND name IN ({{}})"
        return self._looked_up(query, names)

    def entry_id_at(self, path: bytes) -> int | None:
        """The entry at an absolute path."""
        parent, name = folder_and_name(path)
        if root := self.root_of(parent):
            query = "SELECT id FROM folders WHERE root = ? AND path = ?"
            if row := self.connection.execute(query, (root.id, root.relative(parent))).fetchone():
                return self.entry_id(row[0], name)
        return None

    def entries(self, ids: Sequence[int]) -> list[Entry]:
        """The pictures' entries with these ids, in that order. Unknown ones are passed over."""
        found = {entry.id: entry for entry in self._entries_among("e.id", ids)}
        return [found[number] for number in ids if number in found]

    def all_entries(self, within: Within | None = None) -> Iterator[Entry]:
        """Every picture's entry, or those in a folder, by folder and name."""
        if within is None:
            return self._entries(f"{_ENTRY_QUERY} ORDER BY e.folder, e.name")
        query = f"""{_ENTRY_QUERY} WHERE e.folder IN (SELECT value FROM json_each(?))
                    ORDER BY e.folder, e.name"""
        folders = json.dumps([NO_FOLDER, *self.folders_within(within)])
        return filter(within.holds, self._entries(query, folders))

    def find_entry(self, name: PathLike) -> Entry | None:
        """The picture's entry with this name, or else at this path."""
        return self.entry_called(os.fsencode(name), partial(spellings, name))

    def entry_called(self, name: bytes, paths: Callable[[], list[bytes]]) -> Entry | None:
        """The picture's entry with a name, or else at one of some absolute paths."""
        number = self.entry_id(NO_FOLDER, name)
        number = number or next(filter(None, map(self.entry_id_at, paths())), None)
        return next(iter(self.entries([number] if number else [])), None)

    def entries_of(self, pictures: Sequence[int]) -> list[Entry]:
        """The entries of these pictures, in no order."""
        return self._entries_among("e.picture", pictures)

    def thumbnail(self, picture: int) -> bytes | None:
        """The JPEG that is kept of a picture without a file."""
        query = "SELECT jpeg FROM thumbnails WHERE picture = ?"
        row = self.connection.execute(query, (picture,)).fetchone()
        return row[0] if row else None

    def picture_id(self, content_hash: bytes) -> int | None:
        """The picture with this content."""
        row = self.connection.execute(
            "SELECT id FROM pictures WHERE hash = ?", (content_hash,)
        ).fetchone()
        return row[0] if row else None

    def picture_ids(self, hashes: Sequence[bytes]) -> dict[bytes, int]:
        """The pictures with any of these contents."""
        return self._looked_up("SELECT hash, id FROM pictures WHERE hash IN ({})", hashes)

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

    def content(self, content_hash: bytes) -> Content | None:
        """What is stored for the bytes with this hash."""
        query = "SELECT id, loader, format FROM pictures WHERE hash = ?"
        row = self.connection.execute(query, (content_hash,)).fetchone()
        return Content(row[0], row[1], row[2], set(self.descriptions(row[0]))) if row else None

    def loaded_before(self, loader: int) -> set[int]:
        """The pictures that were last read by an earlier loader."""
        query = "SELECT id FROM pictures WHERE loader > ? AND loader < ?"
        return {number for (number,) in self.connection.execute(query, (NO_LOADER, loader))}

    def lacking(self, descriptors: Iterable[Versioned]) -> set[int]:
        """The pictures that lack any of these stored descriptors. Each column has such an index."""
        columns = self.descriptor_columns()
        query = "SELECT picture FROM descriptions INDEXED BY {0}_lacking WHERE {0} IS NULL"
        rows = (self.connection.execute(query.format(columns[each])) for each in descriptors)
        return {number for found in rows for (number,) in found}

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

    def count_within(self, within: Within) -> int:
        """The number of pictures' entries in a folder."""
        return self.count_entries(self.folders_within(within)) + len(self.named_within(within))

    def non_pictures(self) -> Iterator[tuple[str, str | None]]:
        """The path of each file that the last run got no picture from, and its problem if any."""
        rows = self.connection.execute(
            """SELECT r.path, f.path, e.name, e.problem FROM entries e
               JOIN folders f ON f.id = e.folder JOIN roots r ON r.id = f.root
               WHERE e.picture IS NULL OR e.problem IS NOT NULL"""
        )
        return ((_path(root, folder, name), problem) for root, folder, name, problem in rows)

    def _looked_up(self, query: str, keys: Sequence[bytes]) -> dict[bytes, int]:
        found: dict[bytes, int] = {}
        for start in range(0, len(keys), _MOST_VARIABLES):
            chunk = keys[start : start + _MOST_VARIABLES]
            found.update(self.connection.execute(query.format(", ".join("?" * len(chunk))), chunk))
        return found

    def _entries_among(self, column: str, ids: Sequence[int]) -> list[Entry]:
        query = f"{_ENTRY_QUERY} WHERE {column} IN (SELECT value FROM json_each(?))"
        return list(self._entries(query, f"[{','.join(map(str, ids))}]"))

    def _entries(self, query: str, *parameters: object) -> Iterator[Entry]:
        cursor = self.connection.execute(query, parameters)
        while rows := cursor.fetchmany(_ENTRIES_AT_ONCE):
            ids = [row[0] for row in rows if row[-1]]
            found = metadata.read(self.connection, ids) if ids else {}
            yield from _entries_from(rows, [found[row[0]] if ids else {} for row in rows])


def _about[T](question: Callable[[Any, int], T], number: int, catalogue: Catalogue) -> T:
    return question(catalogue, number)


def _path(root: bytes | None, folder: bytes, name: bytes) -> str:
    path = name if root is None else _folder_prefix(root, folder) + name
    return path.decode(*_CODEC)  # As `os.fsdecode`, whose checks a search would notice.


@lru_cache(maxsize=1024)
def _folder_prefix(root: bytes, folder: bytes) -> bytes:
    return prefix_of(joined(root, folder))


def _entries_from(rows: list[tuple[Any, ...]], fields: list[Metadata]) -> list[Entry]:
    numbers, pictures, roots, folders, names, sizes, times, *others = zip(*rows, strict=True)
    digests, widths, heights, formats, dates, loaders, thumbnails, _ = others
    return made(
        Entry,
        len(rows),
        id=numbers,
        path=map(_path, roots, folders, names, strict=True),
        is_file=[root is not None for root in roots],
        size=sizes,
        modified_ns=times,
        picture_id=pictures,
        content_hash=digests,
        width=widths,
        height=heights,
        format=formats,
        taken=[datetime.fromisoformat(date) if date else None for date in dates],
        is_imported=[loader == NO_LOADER for loader in loaders],
        has_thumbnail=map(bool, thumbnails),
        metadata=fields,
    )
