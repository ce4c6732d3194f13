"""Opening the catalogue: creation, format checks, transactions and the writer's lock."""

import errno
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from lookalike.common.paths import reason_for
from lookalike.errors import StoreError

CATALOGUE_NAME = "lookalike-catalogue.sqlite3"
CACHE_MARK = ".lookalike-cache"
"""Marks a folder of ours that is not an index. Indexing passes over both kinds."""
THUMBNAILS = "thumbnails"
"""The folder in an index where the web page keeps its small copies."""
FORMAT_VERSION = 1

_APPLICATION_ID = int.from_bytes(b"Look")
_LOCK_NAME = "writer.lock"
_WAIT_SECONDS = 30
_LITTER = (".DS_Store", "lost+found")
_NO_SHARED_MEMORY = {
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_IOERR_SHMOPEN,
    sqlite3.SQLITE_IOERR_SHMSIZE,
    sqlite3.SQLITE_READONLY_CANTINIT,
    sqlite3.SQLITE_READONLY_DIRECTORY,
}
_DAMAGE = ("no such", "Could not decode", "unsupported file format")


class Database:
    """The SQLite file of one index. Safe to share between threads; makes nothing until a write."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._file = folder / CATALOGUE_NAME
        self._idle: list[sqlite3.Connection] = []
        self._is_checked = False
        self._exists()

    def close(self) -> None:
        """Close the connections. A later call opens new ones."""
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A connection that sees one state throughout. An index not yet made reads as empty."""
        with self.translating_errors():
            if not self._exists():
                with closing(sqlite3.connect(":memory:")) as connection:
                    _create_tables(connection)
                    yield connection
            elif shared := self._shared_if_possible():
                with self._transaction(shared, "BEGIN") as connection:
                    yield connection
            else:
                with closing(self._connect_unshared()) as connection:
                    yield connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction: all of it is stored, or nothing."""
        with self.translating_errors():
            if not self._exists():
                self._create()
            with self._transaction(self._shared(), "BEGIN IMMEDIATE") as connection:
                yield connection

    @contextmanager
    def sole_writer(self, on_wait: Callable[[], object] = lambda: None) -> Iterator[None]:
        """Keep other runs out across many transactions. The lock ends with its process."""
        with self.translating_errors():
            if not self._exists():
                self._create()
            lock = sqlite3.connect(self.folder / _LOCK_NAME, timeout=0.2, isolation_level=None)
        with closing(lock):
            deadline = time.monotonic() + _WAIT_SECONDS
            with self.translating_errors():
                while not _try_to_lock(lock):
                    if time.monotonic() > deadline:
                        raise StoreError(
                            f"another run is writing to the index {self.folder}:"
                            " try again when it has finished"
                        )
                    on_wait()
            yield

    def _exists(self) -> bool:
        """Whether there is an index. Whatever else is there is refused, untouched."""
        if self._is_checked:
            return True
        with self.translating_errors():
            if not self._file.exists():
                names = os.listdir(self.folder) if self.folder.exists() else []
                if any(not name.startswith((CATALOGUE_NAME, *_LITTER)) for name in names):
                    if self._file.exists():  # Another process has just made it.
                        return self._exists()
                    raise StoreError(
                        f"{self.folder} is not an index, and is not empty:"
                        " choose a new or empty folder"
                    )
                return False
            with closing(self._shared_if_possible() or self._connect_unshared()) as connection:
                application = connection.execute("PRAGMA application_id").fetchone()[0]
                version = connection.execute("PRAGMA user_version").fetchone()[0]
        if application != _APPLICATION_ID:
            raise StoreError(f"{self._file} is damaged or is not ours: index into another folder")
        if version > FORMAT_VERSION:
            raise StoreError(
                f"the index {self.folder} has format {version}, from a newer Lookalike:"
                " upgrade, or choose another index"
            )
        self._is_checked = True
        return True

    def _create(self) -> None:
        """Build the file under another name, so that the real one is never seen half made."""
        self.folder.mkdir(parents=True, exist_ok=True)
        self.folder.chmod(0o700)
        turn = self._file.with_name(f"{CATALOGUE_NAME}.creating")
        draft = self._file.with_name(f"{CATALOGUE_NAME}.draft")
        with closing(sqlite3.connect(turn, timeout=_WAIT_SECONDS, isolation_level=None)) as lock:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
            if not self._file.exists():
                draft.unlink(missing_ok=True)
                with closing(sqlite3.connect(draft, isolation_level=None)) as connection:
                    connection.executescript("PRAGMA journal_mode = OFF; PRAGMA page_size = 8192")
                    _create_tables(connection)
                    connection.execute("PRAGMA journal_mode = WAL")
                draft.replace(self._file)
        turn.unlink(missing_ok=True)

    def _shared(self) -> sqlite3.Connection:
        """A connection that takes part in SQLite's locking."""
        try:
            return self._idle.pop()
        except IndexError:
            return self._connect("mode=rw", "synchronous = NORMAL")

    def _shared_if_possible(self) -> sqlite3.Connection | None:
        """None on a disk that is read-only or full, where SQLite cannot make its lock file."""
        try:
            return self._shared()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode not in _NO_SHARED_MEMORY:
                raise
            return None

    def _connect_unshared(self) -> sqlite3.Connection:
        """A reader without locks, which is safe for as long as nobody is able to write."""
        if not Path(f"{self._file}-wal").exists():
            return self._connect("immutable=1", "query_only = ON")
        system = "win32" if os.name == "nt" else "unix"
        return self._connect(f"mode=ro&vfs={system}-none", "locking_mode = EXCLUSIVE")

    def _connect(self, options: str, pragma: str) -> sqlite3.Connection:
        connection = sqlite3.connect(
            f"{self._file.as_uri()}?{options}",
            uri=True,
            timeout=_WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        try:
            connection.executescript(f"PRAGMA {pragma}; PRAGMA cache_size = -32768")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    @contextmanager
    def _transaction(
        self, connection: sqlite3.Connection, begin: str
    ) -> Iterator[sqlite3.Connection]:
        try:
            connection.execute(begin)
            yield connection
            connection.commit()
        finally:
            connection.rollback()
            self._idle.append(connection)

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        """Turn what SQLite and the disk raise into a `StoreError` that names the index."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            if type(error) is sqlite3.DatabaseError or str(error).startswith(_DAMAGE):
                raise StoreError(
                    f"the catalogue {self._file} is damaged ({error}):"
                    " restore it from a backup, or index into another folder"
                ) from error
            if not isinstance(error, sqlite3.OperationalError):  # The others are our own bugs.
                raise
            raise self._unusable(str(error)) from error
        except OSError as error:
            is_ours = str(error.filename).startswith(str(self.folder)) or not self._is_checked
            if not is_ours and error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            raise self._unusable(reason_for(error)) from error

    def _unusable(self, reason: str) -> StoreError:
        return StoreError(
            f"cannot use the index {self.folder} ({reason}):"
            " check that it is a folder that you may write to, on a disk with free space"
        )


def _create_tables(connection: sqlite3.Connection) -> None:
    schema = Path(__file__).with_name("schema.sql").read_text()
    stamps = f"PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};"
    connection.executescript(f"BEGIN; {schema} {stamps} COMMIT;")


def _try_to_lock(lock: sqlite3.Connection) -> bool:
    try:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        return False
    return True
