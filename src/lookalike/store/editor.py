"""Changes to the catalogue, inside one transaction."""

import itertools
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from lookalike.common.paths import is_within
from lookalike.images.decode import Facts
from lookalike.sources.files import NO_STAMP, Stamp
from lookalike.sources.walk import child_path
from lookalike.store import metadata
from lookalike.store.catalogue import NO_FOLDER, NO_LOADER, Catalogue, Root, Versioned

_ROWS_A_STATEMENT = 64
_SMALL, _PILE = 2048, 100
_NEW_COLUMN = (
    "ALTER TABLE descriptions ADD COLUMN d{n} BLOB",
    "CREATE INDEX d{n}_lacking ON descriptions (picture) WHERE d{n} IS NULL",
    """CREATE TRIGGER d{n}_changed AFTER UPDATE OF d{n} ON descriptions
       WHEN new.d{n} IS NOT old.d{n} BEGIN
           INSERT INTO refills VALUES (new.picture >> 14, {n}, random())
               ON CONFLICT (segment, descriptor) DO UPDATE SET revision = random();
       END""",
    "INSERT INTO refills SELECT id, {n}, random() FROM segments",
)
_ABOUT_ENTRIES = (
    *((table, "entry") for table in ("extra_marks", "staying", "metadata")),
    ("extra_marks", "kept_entry"),
)
_OLD_COLUMN = (
    "DROP TRIGGER d{n}_changed",
    "DROP INDEX d{n}_lacking",
    "ALTER TABLE descriptions DROP COLUMN d{n}",
    "DELETE FROM refills WHERE descriptor = {n}",
    "DELETE FROM descriptors WHERE id = {n}",
)


class PictureRow(NamedTuple):
    """Content to store. Without `facts`, it is there already and has all that it needs."""

    content_hash: bytes
    facts: Facts | None
    values: Mapping[Versioned, bytes]
    has_new_pixels: bool = False
    """Whether an earlier loader saw other pixels in it."""
    thumbnail: bytes | None = None


class EntryRow(NamedTuple):
    """A name to store, or to point at other content."""

    folder: int
    name: bytes
    stamp: Stamp
    picture: int | None
    problem: str | None = None


class Editor(Catalogue):
    """Reads and changes the catalogue. Triggers keep the segments' revisions in step."""

    def remember(self, name: str, value: Any) -> None:
        """Store a setting."""
        query = """INSERT INTO settings VALUES (?, ?)
                   ON CONFLICT (name) DO UPDATE SET value = excluded.value
                   WHERE value != excluded.value"""
        self.connection.execute(query, (name, json.dumps(value)))

    def ensure_columns(self, descriptors: Iterable[Versioned]) -> dict[Versioned, str]:
        """Make room for these descriptors, and return all columns."""
        columns = self.descriptor_columns()
        for descriptor in descriptors:
            if descriptor not in columns:
                query = "INSERT INTO descriptors (key, fingerprint) VALUES (?, ?)"
                number = self.connection.execute(query, descriptor).lastrowid
                for statement in _NEW_COLUMN:
                    self.connection.execute(statement.format(n=number))
                columns[descriptor] = f"d{number}"
        return columns

    def drop_superseded(self, current: Iterable[Versioned]) -> None:
        """Drop values of other fingerprints where there is a current one, and emptied columns."""
        columns, fingerprints = self.descriptor_columns(), dict(current)
        for (key, fingerprint), old in columns.items():
            if (new := columns.get((key, fingerprints.get(key, fingerprint)), old)) != old:
                held = f"{old} IS NOT NULL"
                replaced = f"{held} AND {new} IS NOT NULL"
                self.connection.execute(f"UPDATE descriptions SET {old} = NULL WHERE {replaced}")
                query = f"SELECT 1 FROM descriptions WHERE {held} LIMIT 1"
                if not self.connection.execute(query).fetchall():
                    for statement in _OLD_COLUMN:
                        self.connection.execute(statement.format(n=old[1:]))

    def put_values(
        self, descriptor: Versioned, values: Iterable[tuple[bytes, bytes | None]]
    ) -> None:
        """Set one descriptor's values by content hash, if it and that content are still stored."""
        if column := self.descriptor_columns().get(descriptor):
            query = f"""UPDATE descriptions SET {column} = ?
                        WHERE picture = (SELECT id FROM pictures WHERE hash = ?)"""
            self.connection.executemany(query, [(value, digest) for digest, value in values])

    def add_root(self, path: bytes) -> Root:
        """Make a folder a root. Roots inside it become its folders, excludes and all."""
        inner_roots = [root for root in self.roots() if is_within(root.path, path)]
        number = self.connection.execute("INSERT INTO roots (path) VALUES (?)", (path,)).lastrowid
        assert number is not None
        root = Root(number, path, {})
        for inner in inner_roots:
            prefix = root.relative(inner.path)
            self.connection.executemany(
                "UPDATE folders SET root = ?, path = ? WHERE id = ?",
                [
                    (root.id, child_path(prefix, folder.path).rstrip(b"/"), folder.id)
                    for folder in self.folders(inner)
                ],
            )
            self.connection.execute("DELETE FROM roots WHERE id = ?", (inner.id,))
            self.put_folder(root, prefix, is_anchor=True)  # It may be out of reach just now.
            for folder_path, globs in inner.excludes.items():
                root.excludes[f"{os.fsdecode(prefix)}/{folder_path}".rstrip("/")] = globs
        self.put_folder(root, b"", is_anchor=False)
        return self.set_excludes(root, root.excludes)

    def set_excludes(self, root: Root, excludes: dict[str, list[str]]) -> Root:
        """Replace the globs that a root's runs pass over."""
        self.connection.execute(
            "UPDATE roots SET excludes = ? WHERE id = ?", (json.dumps(excludes), root.id)
        )
        return root._replace(excludes=excludes)

    def move_root(self, root: Root, path: bytes) -> None:
        """Point a root at another place."""
        self.connection.execute("UPDATE roots SET path = ? WHERE id = ?", (path, root.id))

    def put_folder(self, root: Root, path: bytes, *, is_anchor: bool) -> int:
        """Store a folder, and return its id."""
        query = """INSERT INTO folders (root, path, anchor) VALUES (?, ?, ?)
                   ON CONFLICT (root, path) DO UPDATE SET anchor = excluded.anchor RETURNING id"""
        return int(self.connection.execute(query, (root.id, path, is_anchor)).fetchall()[0][0])

    def put_pictures(self, rows: Sequence[PictureRow], loader: int) -> dict[bytes, int]:
        """Store content, or add to what is stored for it. Returns the ids by content hash."""
        unique = {row.content_hash: row for row in rows}
        columns = self.ensure_columns(dict.fromkeys(key for row in rows for key in row.values))
        self._insert(
            "pictures (hash, width, height, format, taken, loader)",
            [
                (
                    digest,
                    facts.width,
                    facts.height,
                    facts.format,
                    facts.taken and facts.taken.isoformat(),
                    loader,
                )
                for digest, facts, *_ in unique.values()
                if facts
            ],
            """ON CONFLICT (hash) DO UPDATE SET width = excluded.width, height = excluded.height,
               format = excluded.format, taken = excluded.taken, loader = excluded.loader""",
        )
        ids: dict[bytes, int] = {}
        for hashes in _chunks(list(unique)):
            among = f"hash IN ({', '.join('?' * len(hashes))})"
            ids.update(
                self.connection.execute(f"SELECT hash, id FROM pictures WHERE {among}", hashes)
            )
        merges = ", ".join(
            f"{name} = coalesce(excluded.{name}, {name})" for name in columns.values()
        )
        differs = " OR ".join(
            f"coalesce(excluded.{name}, {name}) IS NOT {name}" for name in columns.values()
        )
        self._insert(
            f"descriptions (picture, {', '.join(columns.values())})",
            [
                (ids[digest], *map(values.get, columns))
                for digest, facts, values, *_ in unique.values()
                if facts
            ],
            f"ON CONFLICT (picture) DO UPDATE SET {merges} WHERE {differs}",
        )
        embedded = ((ids[digest], facts.metadata) for digest, facts, *_ in unique.values() if facts)
        metadata.put_embedded(self.connection, embedded)
        return ids

    def put_thumbnails(self, jpegs: Mapping[int, bytes]) -> None:
        """Keep small copies of pictures that have an entry without a file."""
        query = """INSERT OR IGNORE INTO thumbnails SELECT ?1, ?2
                   WHERE EXISTS (SELECT 1 FROM entries WHERE picture = ?1 AND folder = 0)"""
        self.connection.executemany(query, jpegs.items())

    def put_entries(self, rows: Sequence[EntryRow]) -> None:
        """Store entries. One whose name is known keeps its id."""
        self._insert(
            "entries (folder, name, size, modified, changed, picture, problem)",
            [(row.folder, row.name, *row.stamp, row.picture, row.problem) for row in rows],
            """ON CONFLICT (folder, name) DO UPDATE SET size = excluded.size,
               modified = excluded.modified, changed = excluded.changed,
               picture = excluded.picture, problem = excluded.problem""",
        )

    def note_problem(self, folder: int, name: bytes, problem: str) -> None:
        """Say why a file cannot be read just now. Its entry keeps its picture."""
        query = "UPDATE entries SET problem = ? WHERE folder = ? AND name = ?"
        self.connection.execute(query, (problem, folder, name))

    def retry_non_pictures(self) -> None:
        """Have every file that gave no picture read again."""
        query = "UPDATE entries SET size = ?, modified = ?, changed = ? WHERE picture IS NULL"
        self.connection.execute(query, NO_STAMP)

    def delete_entries(self, ids: Iterable[int]) -> None:
        """Remove entries. Their content stays until `sweep`."""
        self._delete("entries", "id", ids)

    def follow_move(self, old_entry: int, new_entry: int) -> None:
        """Hand what the user has said of a file on to its entry under a new name."""
        for table, column in _ABOUT_ENTRIES:
            query = f"UPDATE OR REPLACE {table} SET {column} = ? WHERE {column} = ?"
            self.connection.execute(query, (new_entry, old_entry))

    def delete_imported(self, names: Iterable[bytes]) -> None:
        """Remove the imported entries that have these names."""
        query = """DELETE FROM entries WHERE folder = ? AND name = ?
                   AND (SELECT loader FROM pictures WHERE id = picture) = ?"""
        self.connection.executemany(query, [(NO_FOLDER, name, NO_LOADER) for name in names])

    def delete_folders(self, ids: Sequence[int]) -> None:
        """Remove folders with their entries, and roots that are left without a folder."""
        self._delete("entries", "folder", ids)
        self._delete("folders", "id", ids)
        self.connection.execute(
            "DELETE FROM roots WHERE NOT EXISTS (SELECT 1 FROM folders WHERE root = roots.id)"
        )

    def is_sweep_due(self) -> bool:
        """A sweep has each segment's columns built again, so a large index lets work pile up."""
        query = "SELECT (SELECT count(*) FROM released), (SELECT max(id) FROM pictures)"
        released, pictures = self.connection.execute(query).fetchone()
        return bool(released) and (not pictures or pictures < max(_SMALL, released * _PILE))

    def sweep(self) -> None:
        """Remove the content that no entry names any more."""
        self.connection.execute(
            """DELETE FROM pictures WHERE id IN (SELECT picture FROM released)
               AND NOT EXISTS (SELECT 1 FROM entries WHERE picture = pictures.id)"""
        )
        self.connection.execute("DELETE FROM released WHERE picture IS NOT NULL")

    def _insert(self, target: str, rows: Sequence[tuple[Any, ...]], on_conflict: str) -> None:
        # One statement for many rows: each statement takes the GIL back from a worker.
        for chunk in _chunks(rows):
            values = ", ".join([f"({', '.join('?' * len(chunk[0]))})"] * len(chunk))
            parameters = list(itertools.chain.from_iterable(chunk))
            self.connection.execute(
                f"INSERT INTO {target} VALUES {values} {on_conflict}", parameters
            )

    def _delete(self, table: str, column: str, ids: Iterable[int]) -> None:
        query = f"DELETE FROM {table} WHERE {column} IN (SELECT value FROM json_each(?))"
        self.connection.execute(query, (json.dumps(list(ids)),))


def _chunks(rows: Sequence[Any]) -> list[Sequence[Any]]:
    return [
        rows[start : start + _ROWS_A_STATEMENT] for start in range(0, len(rows), _ROWS_A_STATEMENT)
    ]
