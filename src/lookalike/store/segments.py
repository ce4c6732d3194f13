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
from functools import lru_cache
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

_Rows = tuple[tuple[int, int, int], ...]

SEGMENT_BITS = 17
"""No segment has more rows than fit in so many bits."""
_CATALOGUE_SEGMENT_BITS = 14  # As in schema.sql.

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
        self._folder = folder
        self._ids = (ids.start, ids.stop - 1)
        self._columns: dict[str, Array] = {}
        self._building = threading.RLock()

    def pictures(self, connection: sqlite3.Connection) -> Array:
        """The pictures, as `PICTURE` records in the order of their ids."""

        def build() -> Array:
            query = """SELECT id, hash, width, height, format, taken FROM pictures
                       WHERE id BETWEEN ? AND ? ORDER BY id"""
            rows = connection.execute(query, self._ids).fetchall()
            spelled = [
                (name, "V16" if name == "hash" else PICTURE[name]) for name in PICTURE.names or ()
            ]
            return np.array(rows, spelled).view(PICTURE)

        return self.column("pictures", build, PICTURE)

    def entries(self, connection: sqlite3.Connection) -> Array:
        """The pictures' entries, as `ENTRY` records in the order of their rows."""

        def build() -> Array:
            query = """SELECT id, picture - ?1, folder FROM entries
                       WHERE picture BETWEEN ?1 AND ?2 ORDER BY picture"""
            entries = np.array(connection.execute(query, self._ids).fetchall(), ENTRY)
            entries["row"] = np.searchsorted(
                self.pictures(connection)["id"] - self._ids[0], entries["row"]
            )
            return entries

        return self.column("entries", build, ENTRY, subject=ENTRIES)

    def present(self, connection: sqlite3.Connection, column: str) -> NDArray[np.bool_]:
        """Which pictures have a value in a column of the catalogue."""

        def build() -> Array:
            query = f"""SELECT picture FROM descriptions INDEXED BY {column}_lacking
                        WHERE {column} IS NULL AND picture BETWEEN ? AND ?"""
            lacking = [number for (number,) in connection.execute(query, self._ids)]
            return ~np.isin(self.pictures(connection)["id"], lacking)

        return self.column(f"{column} present", build, subject=column)

    def values(self, connection: sqlite3.Connection, column: str, dtype: np.dtype[Any]) -> Array:
        """The records in a column of the catalogue, with zeros for absent ones."""
        query = f"""SELECT coalesce({column}, zeroblob({dtype.itemsize})) FROM descriptions
                    WHERE picture BETWEEN ? AND ? ORDER BY picture"""
        data = b"".join([value for (value,) in connection.execute(query, self._ids)])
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
                    prefix = self.prefixes.get(subject, self.prefixes[PICTURES])
                    path = self._folder / f"{prefix}{digest}"
                    if (array := _load(path, dtype)) is None:
                        array = np.ascontiguousarray(build())
                        array.flags.writeable = False
                        self._make_room(array)
                        _save(path, array)
                        if array.nbytes >= _LEAST_MAPPED_BYTES:
                            mapped = _load(path, dtype)
                            array = array if mapped is None else mapped
                    self._columns[name] = array
        return array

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
        self._segments: dict[tuple[range, Revisions], Segment] = {}

    def current(self, connection: sqlite3.Connection) -> list[Segment]:
        """The segments as a connection sees them."""
        known = self._segments
        query = "SELECT id, revision, entries_revision FROM segments ORDER BY id"
        refills = tuple(connection.execute("SELECT segment, descriptor, revision FROM refills"))
        merged = _merged(tuple(connection.execute(query)), refills)
        self._segments = segments = {
            key: known.get(key) or Segment(self._folder, *key) for key in merged.items()
        }
        if segments.keys() != known.keys():
            self._delete_all_but([p for each in segments.values() for p in each.prefixes.values()])
        return list(segments.values())

    def clear(self) -> None:
        """Let go of the mapped files."""
        self._segments = {}

    def _delete_all_but(self, prefixes: Collection[str]) -> None:
        """Readers of other revisions keep what they have mapped, and can build the rest."""
        with contextlib.suppress(OSError):
            for name in os.listdir(self._folder):
                if not name.startswith(tuple(prefixes)):
                    with contextlib.suppress(OSError):
                        (self._folder / name).unlink()


@lru_cache(maxsize=1)
def _merged(rows: _Rows, refills: _Rows) -> dict[range, Revisions]:
    """Join the catalogue's segments by eights, since large ones search faster.

    The newest stay apart: pictures are still being added there, and small ones rebuild faster.
    """
    changes = [(number, PICTURES, revision) for number, revision, _ in rows]
    changes += [(number, ENTRIES, revision) for number, _, revision in rows]
    changes += [(number, f"d{descriptor}", revision) for number, descriptor, revision in refills]
    merged: defaultdict[range, defaultdict[str, int]] = defaultdict(lambda: defaultdict(int))
    for number, subject, revision in changes:
        start, newest = (each << _CATALOGUE_SEGMENT_BITS for each in (number, rows[-1][0]))
        is_settled = start >> SEGMENT_BITS < newest >> SEGMENT_BITS
        size = 1 << (SEGMENT_BITS if is_settled else _CATALOGUE_SEGMENT_BITS)
        merged[range(start - start % size, start - start % size + size)][subject] ^= revision
    return {ids: frozenset(revisions.items()) for ids, revisions in merged.items()}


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
