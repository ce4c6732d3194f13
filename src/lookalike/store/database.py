"""Opening the catalogue: creation, format checks, transactions and the writer's lock."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from lookalike.errors import StoreError

CATALOGUE_NAME = "lookalike-catalogue.sqlite3"
CACHE_MARK = ".lookalike-cache"
"""Marks a folder of ours that is not an index. Indexing passes over both kinds."""
FORMAT_VERSION = 1

_APPLICATION_ID = int.from_bytes(b"Look")
_LOCK_NAME = "writer.lock"
_WAIT_SECONDS = 30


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
        with self._translating_errors():
            if self._exists():
                with self._transaction("BEGIN") as connection:
                    yield connection
            else:
                with closing(sqlite3.connect(":memory:")) as connection:
                    _create_tables(connection)
                    yield connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction: all of it is stored, or nothing."""
        with self._translating_errors():
            if not self._exists():
                self._create()
            with self._transaction("BEGIN IMMEDIATE") as connection:
                yield connection

    @contextmanager
    def sole_writer(self, on_wait: Callable[[], object] = lambda: None) -> Iterator[None]:
        """Keep other runs out across many transactions. The lock ends with its process."""
        with self._translating_errors():
            if not self._exists():
                self._create()
            lock = sqlite3.connect(self.folder / _LOCK_NAME, timeout=0.2, isolation_level=None)
        with closing(lock):
            deadline = time.monotonic() + _WAIT_SECONDS
            with self._translating_errors():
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
        with self._translating_errors():
            if not self._file.exists():
                names = os.listdir(self.folder) if self.folder.exists() else []
                if any(not name.startswith((CATALOGUE_NAME, ".DS_Store")) for name in names):
                    if self._file.exists():  # Another process has just made it.
                        return self._exists()
                    raise StoreError(
                        f"{self.folder} is not an index, and is not empty:"
                        " choose a new or empty folder"
                    )
                return False
            with closing(self._connect()) as connection:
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

    def _connect(self) -> sqlite3.Connection:
        # On a read-only disk SQLite cannot make its shared-memory file, and needs none.
        is_fixed = not os.access(self.folder, os.W_OK) and not Path(f"{self._file}-wal").exists()
        connection = sqlite3.connect(
            f"{self._file.as_uri()}?{'immutable=1' if is_fixed else 'mode=rw'}",
            uri=True,
            timeout=_WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        try:
            connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32768")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = self._connect()
        try:
            connection.execute(begin)
            yield connection
            connection.commit()
        finally:
            connection.rollback()
            self._idle.append(connection)

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise StoreError(f"cannot use the index {self.folder}: {error}") from error
        except sqlite3.DatabaseError as error:
            if type(error) is not sqlite3.DatabaseError:  # Its other subclasses are our own bugs.
                raise
            raise StoreError(
                f"the catalogue {self._file} is damaged ({error}):"
                " restore it from a backup, or index into another folder"
            ) from error
        except OSError as error:
            if not str(error.filename).startswith(str(self.folder)) and self._is_checked:
                raise
            raise StoreError(f"cannot use the index {self.folder}: {error.strerror}") from error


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
