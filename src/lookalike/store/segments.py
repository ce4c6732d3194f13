"""Scan columns: arrays derived from the catalogue, one file for each column of each segment.

A file is named after its segment's revision and never changes. Readers therefore need no locks,
and a stale file is simply one that nobody asks for.
"""

import contextlib
import json
import mmap
import os
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from lookalike.common.arrays import Array
from lookalike.common.writing import drafting
from lookalike.errors import UsageError

PICTURES, ENTRIES = "pictures", "entries"
Revisions = frozenset[tuple[str, int]]
"""By subject: a segment's pictures, their entries, and each column that was refilled."""

_Rows = tuple[tuple[int, ...], ...]
type _Key = tuple[range, Revisions]

SEGMENT_BITS = 17
"""No segment has more rows than fit in so many bits."""
_CATALOGUE_SEGMENT_BITS = 14  # As in schema.sql.
_LEAST_CUT = 4096

PICTURE = np.dtype(
    [
        ("id", "<i8"),
        ("hash", ">u8", 2),
        ("width", "<i4"),
        ("height", "<i4"),
        ("format", "S8"),
        ("taken", "<M8[s]"),
    ]
)
ENTRY = np.dtype([("id", "<i8"), ("row", "<i4"), ("folder", "<i4")])

_HEADER_BYTES = 256
_CHECKSUM_BYTES = 8
_MOST_BYTES_A_PICTURE = 2100
_ROOM_FOR_THE_LARGEST = 3  # A large descriptor raises the budget to so many times its column.
_LEAST_MAPPED_BYTES = 1 << 20


class Segment:
    """A run of picture ids at one revision. Row N is the same picture in every column.

    Methods take a connection that sees this revision, and use it only to build what is missing.
    """

    def __init__(self, folder: Path, ids: range, revisions: Revisions) -> None:
        self.ids = ids
        own = dict(revisions)
        base = own.pop(PICTURES)
        self.prefixes = {
            subject: f"{ids.start}-{ids.stop}-{(base ^ revision) & (2**64 - 1):016x}-"
            for subject, revision in {PICTURES: 0, **own}.items()
        }
        """How the names of the files about each subject start."""
        self.memo: dict[Any, Any] = {}
        """For whatever readers derive from this revision and keep in memory alone."""
        self.facets: dict[str, Any] = {}
        """Likewise, but kept for as long as the revision lasts."""
        self.parts: list[Segment] = []
        """The catalogue's own segments, if it joins several."""
        self.bounds = ids.start, ids.stop - 1
        self._folder = folder
        self._columns: dict[str, Array] = {}
        self._subjects: dict[str, str] = {}
        self._building = threading.RLock()

    @property
    def pieces(self) -> list[Segment]:
        """Entries are read from the catalogue piece by piece, so that one change costs little."""
        return self.parts or [self]

    def inherit(self, earlier: Segment) -> None:
        """Take over the columns that are the same in an earlier revision."""
        for name, array in earlier._columns.copy().items():
            subject = earlier._subjects[name]
            if self._prefix(subject) == earlier._prefix(subject):
                self._subjects[name], self._columns[name] = subject, array

    def pictures(self, connection: sqlite3.Connection) -> Array:
        """The pictures, as `PICTURE` records in the order of their ids."""

        def build() -> Array:
            query = """SELECT id, hash, width, height, format, taken FROM pictures
                       WHERE id BETWEEN ? AND ? ORDER BY id"""
            rows = connection.execute(query, self.bounds).fetchall()
            spelled = [
                (name, "V16" if name == "hash" else PICTURE[name]) for name in PICTURE.names or ()
            ]
            return np.array(rows, spelled).view(PICTURE)

        return self.column("pictures", build, PICTURE)

    def entries(self, connection: sqlite3.Connection) -> Array:
        """The pictures' entries, as `ENTRY` records in the order of their rows."""

        def build() -> Array:
            entries = np.concatenate([piece.own_entries(connection) for piece in self.pieces])
            rows, ids = np.zeros(len(self.ids), np.int32), self.pictures(connection)["id"]
            rows[ids - self.ids.start] = np.arange(len(ids))
            entries["row"] = rows[entries["row"] - self.ids.start]
            return entries

        return self.column("entries", build, ENTRY, subject=ENTRIES)

    def own_entries(self, connection: sqlite3.Connection) -> Array:
        """As `entries`, but with its picture's id in place of each row."""

        def build() -> Array:
            query = """SELECT id, picture, folder FROM entries
                       WHERE picture BETWEEN ? AND ? ORDER BY picture"""
            return np.array(connection.execute(query, self.bounds).fetchall(), ENTRY)

        return self.column("own entries", build, ENTRY, subject=ENTRIES)

    def present(self, connection: sqlite3.Connection, column: str) -> NDArray[np.bool_]:
        """Which pictures have a value in a column of the catalogue."""

        def build() -> Array:
            query = f"""SELECT picture FROM descriptions INDEXED BY {column}_lacking
                        WHERE {column} IS NULL AND picture BETWEEN ? AND ?"""
            lacking = [number for (number,) in connection.execute(query, self.bounds)]
            return ~np.isin(self.pictures(connection)["id"], lacking)

        return self.column(f"{column} present", build, subject=column)

    def values(self, connection: sqlite3.Connection, column: str, dtype: np.dtype[Any]) -> Array:
        """The records in a column of the catalogue, with zeros for absent ones."""
        query = f"""SELECT coalesce({column}, zeroblob({dtype.itemsize})) FROM descriptions
                    WHERE picture BETWEEN ? AND ? ORDER BY picture"""
        data = b"".join([value for (value,) in connection.execute(query, self.bounds)])
        if len(data) != dtype.itemsize * len(self.pictures(connection)):
            raise _misfit(connection, column, dtype.itemsize)
        return np.frombuffer(data, dtype)

    def column(
        self,
        name: str,
        build: Callable[[], Array],
        dtype: np.dtype[Any] | None = None,
        *,
        subject: str = PICTURES,
    ) -> Array:
        """A read-only array from memory, from its file, or else from `build`.

        The name must change whenever `build` would give something else for the same revision.
        A structured array needs its `dtype`, and one that depends on more than the pictures its
        `subject`.
        """
        if (array := self._columns.get(name)) is None:
            with self._building:
                if (array := self._columns.get(name)) is None:
                    digest = xxhash.xxh3_64_hexdigest(name.encode())
                    path = self._folder / f"{self._prefix(subject)}{digest}"
                    if (array := _load(path, dtype)) is None:
                        array = np.ascontiguousarray(build())
                        array.flags.writeable = False
                        self._make_room(array)
                        _save(path, array)
                        if array.nbytes >= _LEAST_MAPPED_BYTES:
                            mapped = _load(path, dtype)
                            array = array if mapped is None else mapped
                    self._subjects[name], self._columns[name] = subject, array
        return array

    def _prefix(self, subject: str) -> str:
        return self.prefixes.get(subject, self.prefixes[PICTURES])

    def _make_room(self, array: Array) -> None:
        """Delete the columns that were opened longest ago, until the new one fits the budget."""
        with contextlib.suppress(OSError):
            paths = self._folder.glob(f"{self.ids.start}-{self.ids.stop}-*")
            files = [(path.stat(), path) for path in paths]
            largest = max([array.nbytes, *(status.st_size for status, _ in files)])
            room = max(_MOST_BYTES_A_PICTURE * len(self.ids), _ROOM_FOR_THE_LARGEST * largest)
            room -= array.nbytes
            for status, path in sorted(files, key=lambda file: -file[0].st_mtime_ns):
                room -= status.st_size
                if room < 0:
                    path.unlink()


class SegmentCache:
    """The segments of the latest state that this process has seen."""

    def __init__(self, index_folder: Path) -> None:
        self._folder = index_folder / "columns"
        self._segments: dict[_Key, Segment] = {}
        self._latest: tuple[object, list[Segment]] = None, []

    def current(self, connection: sqlite3.Connection) -> list[Segment]:
        """The segments as a connection sees them."""
        query = (
            "SELECT id, revision, entries_revision, cut, tail_revision FROM segments ORDER BY id"
        )
        refills = tuple(connection.execute("SELECT segment, descriptor, revision FROM refills"))
        state, (seen, current) = (tuple(connection.execute(query)), refills), self._latest
        if state != seen:
            known, joined = self._segments, _joined(*state)
            earlier = {segment.ids: segment for segment in known.values()}

            def made(key: _Key, parts: list[Segment]) -> Segment:
                segment = Segment(self._folder, *key)
                segment.parts = parts
                if segment.ids in earlier:
                    segment.inherit(earlier[segment.ids])
                return segment

            fresh = {
                key: known.get(key) or made(key, []) for keys in joined.values() for key in keys
            }
            for key, parts in joined.items():
                if key not in fresh:
                    fresh[key] = known.get(key) or made(key, [fresh[part] for part in parts])
            current = [fresh[key] for key in joined]
            self._segments, self._latest = fresh, (state, current)
            self._delete_all_but({p for each in fresh.values() for p in each.prefixes.values()})
        return current

    def clear(self) -> None:
        """Let go of the mapped files."""
        self._segments, self._latest = {}, (None, [])

    def _delete_all_but(self, prefixes: Collection[str]) -> None:
        """Readers of other revisions keep what they have mapped, and can build the rest."""
        with contextlib.suppress(OSError):
            for name in os.listdir(self._folder):
                if name[: name.rfind("-") + 1] not in prefixes:
                    with contextlib.suppress(OSError):
                        (self._folder / name).unlink()


def _joined(rows: _Rows, refills: _Rows) -> dict[_Key, list[_Key]]:
    """Join the catalogue's segments by eights, since large ones search faster.

    The newest stays apart, and is cut in two: pictures are still being added there,
    and small ones rebuild faster.
    """
    refilled = defaultdict[int, dict[str, int]](dict)
    for number, descriptor, revision in refills:
        refilled[number][f"d{descriptor}"] = revision
    joined = defaultdict[range, list[_Key]](list)
    for number, revision, entries, cut, tail in rows:
        start, newest = (each << _CATALOGUE_SEGMENT_BITS for each in (number, rows[-1][0]))
        stop, others = (
            start + (1 << _CATALOGUE_SEGMENT_BITS),
            {ENTRIES: entries, **refilled[number]},
        )
        spans = {range(start, stop): revision ^ tail}
        if start == newest and cut > start and cut >= _LEAST_CUT:
            spans = {range(start, cut): revision, range(cut, stop): revision ^ tail}
        first = start >> SEGMENT_BITS << SEGMENT_BITS
        settled = range(first, min(first + (1 << SEGMENT_BITS), newest))
        for ids, own in spans.items():
            key = ids, frozenset({PICTURES: own, **others}.items())
            joined[ids if start == newest else settled].append(key)
    return {(ids, _together(parts)): parts for ids, parts in joined.items()}


def _together(parts: list[_Key]) -> Revisions:
    revisions = defaultdict[str, int](int)
    for _, own in parts:
        for subject, revision in own:
            revisions[subject] ^= revision
    return frozenset(revisions.items())


def _misfit(connection: sqlite3.Connection, column: str, size: int) -> Exception:
    """Values that all have one wrong length were made by other code. Any others are damaged."""
    query = f"SELECT DISTINCT length({column}) FROM descriptions WHERE {column} NOT NULL"
    lengths = [length for (length,) in connection.execute(query)]
    if len(lengths) != 1 or lengths == [size]:
        return sqlite3.DatabaseError("stored descriptors are missing or have the wrong length")
    query = "SELECT key FROM descriptors WHERE id = ?"
    (key,) = connection.execute(query, (column[1:],)).fetchone()
    return UsageError(
        f"the dtype of the descriptor {key} has {size} bytes, and its stored values"
        f" have {lengths[0]}: raise its version, and index again"
    )


def _checksum(*parts: bytes | memoryview) -> bytes:
    digest = xxhash.xxh3_64()
    for part in parts:
        digest.update(part)
    return digest.digest()


def _save(path: Path, array: Array) -> None:
    """A disk that is full or read-only costs time on later runs, and nothing else."""
    header = (
        json.dumps([array.dtype.str, array.shape]).encode().ljust(_HEADER_BYTES - _CHECKSUM_BYTES)
    )
    data = array.reshape(-1).view(np.uint8).data
    with contextlib.suppress(OSError):
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with drafting(path) as draft, draft.open("wb") as file:
            file.writelines([_checksum(header, data), header, data])


def _load(path: Path, dtype: np.dtype[Any] | None) -> Array | None:
    """The array in a file, unless that is missing or damaged."""
    try:
        with path.open("rb", buffering=0) as file:
            # A mapping holds a file descriptor, which a small column is not worth.
            is_small = os.fstat(file.fileno()).st_size < _LEAST_MAPPED_BYTES
            content = memoryview(
                file.readall() if is_small else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            )
    except OSError, ValueError:
        return None
    if content[:_CHECKSUM_BYTES] != _checksum(content[_CHECKSUM_BYTES:]):
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    plain_dtype, shape = json.loads(bytes(content[_CHECKSUM_BYTES:_HEADER_BYTES]))
    return np.frombuffer(content[_HEADER_BYTES:], dtype or plain_dtype).reshape(shape)
