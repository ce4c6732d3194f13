"""Opening the catalogue: creation, format checks, transactions and the lock of a run."""

import errno
import os
import sqlite3
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path, PurePath
from urllib.parse import quote

from lookalike.common.paths import reason_for
from lookalike.errors import StoreError, UsageError
from lookalike.store.migrations import FORMAT_VERSION, migrate
from lookalike.store.moments import Moment, Moments

CATALOGUE_NAME = "lookalike-catalogue.sqlite3"
DIVISION_NAME = "lookalike-shards.json"
"""Makes a folder one of shards."""
CACHE_MARK = ".lookalike-cache"
"""Marks a folder of ours that is not an index. Indexing passes over both kinds."""
REMOVED_MARK = ".lookalike-removed"
"""Marks a folder that a clean-up has moved files to, which indexing passes over too."""
THUMBNAILS = "thumbnails"
"""The folder in an index where the web page keeps its small copies."""
COMPARISONS = "comparisons"
"""The folder in an index where the search for duplicates keeps what it has found out."""

_APPLICATION_ID = int.from_bytes(b"Look")
_LOCK_NAME = "writer.lock"
_WAIT_SECONDS = 30
_LEAST_SQLITE = (3, 35)  # For RETURNING and DROP COLUMN.
LITTER = (".DS_Store", "lost+found")
_NO_SHARED_MEMORY = {
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_IOERR_SHMOPEN,
    sqlite3.SQLITE_IOERR_SHMSIZE,
    sqlite3.SQLITE_READONLY_CANTINIT,
    sqlite3.SQLITE_READONLY_DIRECTORY,
}
_UNWRITABLE = {sqlite3.SQLITE_READONLY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR}
_DAMAGE = ("no such", "Could not decode", "unsupported file format")


class Database:
    """The SQLite file of one index. Safe to share between threads; makes nothing until a write."""

    def __init__(self, folder: Path) -> None:
        if sqlite3.sqlite_version_info < _LEAST_SQLITE:
            raise StoreError(
                f"this Python has SQLite {sqlite3.sqlite_version}, and an index needs 3.35:"
                " upgrade SQLite, or use a Python from python.org or conda-forge"
            )
        self.folder = folder
        self._file = folder / CATALOGUE_NAME
        self._idle: list[sqlite3.Connection] = []
        self._is_checked = False
        self._checking = threading.RLock()
        self._stand_in: _StandIn | None = None
        self._moments = Moments(partial(_connect, self._file, "mode=rw", "query_only = ON"))
        self._exists()

    def close(self) -> None:
        """Close the connections. A later call opens new ones."""
        self._moments.close()
        while self._idle:
            self._idle.pop().close()
        if stand_in := self._stand_in:
            self._stand_in, self._is_checked = None, False
            stand_in.close()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A connection that sees one state throughout. An index not yet made reads as empty."""
        with self.translating_errors():
            if not self._exists():
                with closing(sqlite3.connect(":memory:")) as connection:
                    _create_tables(connection)
                    yield connection
            elif self._stand_in:
                with self._stand_in.database.reading() as connection:
                    yield connection
            elif shared := self._shared_if_possible():
                try:
                    shared.execute("BEGIN")
                    yield shared
                finally:
                    self._give_back(shared)
            else:
                with closing(self._connect_unshared()) as connection:
                    yield connection

    @contextmanager
    def viewing(self) -> Iterator[tuple[sqlite3.Connection, Moment | None]]:
        """As `reading`, with the state that the connection sees, where that can be told."""
        with self.reading() as connection:
            is_shared = connection.in_transaction and not self._stand_in
            yield connection, self._moments.seen_by(connection) if is_shared else None

    @contextmanager
    def writing(
        self, *, is_patient: bool = False, is_durable: bool = False
    ) -> Iterator[sqlite3.Connection]:
        """A transaction: all of it is stored, or nothing.

        A patient one outwaits any other. Each survives a kill, and a durable one a power cut.
        """
        with self.translating_errors():
            self._be_writable()
            self._moments.end()
            connection = self._shared()
            connection.execute(f"PRAGMA synchronous = {'FULL' if is_durable else 'NORMAL'}")
            while not _try_to_begin(connection, "BEGIN IMMEDIATE"):
                if not is_patient:
                    self._idle.append(connection)
                    raise self._busy()
            try:
                yield connection
                connection.commit()
            finally:
                self._give_back(connection)

    @contextmanager
    def sole_run(self, on_wait: Callable[[], object] = lambda: None) -> Iterator[None]:
        """Keep other runs over folders out, across many transactions. Other writers go on."""
        deadline = time.monotonic() + _WAIT_SECONDS
        while True:
            with self.unless_running(patience=0.2) as is_free:
                if is_free:
                    yield
                    return
            if time.monotonic() > deadline:
                raise self._busy()
            on_wait()

    @contextmanager
    def unless_running(self, patience: float = 0) -> Iterator[bool]:
        """Yields whether the lock of a run was free, and is now held. It ends with its process."""
        with self.translating_errors():
            self._be_writable()
            lock = sqlite3.connect(self.folder / _LOCK_NAME, timeout=patience, isolation_level=None)
        with closing(lock):
            with self.translating_errors():
                is_free = _try_to_begin(lock, "PRAGMA journal_mode = OFF", "BEGIN EXCLUSIVE")
            yield is_free

    def back_up(self, folder: Path) -> None:
        """Copy one state of the catalogue into an empty folder, while others go on writing."""
        if not self._exists():
            raise StoreError(f"there is no index at {self.folder} to back up")
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise UsageError(f"{folder} is not empty: name a new folder for the backup")
        draft = folder / f"{CATALOGUE_NAME}.draft"
        with self.reading() as connection, Database(folder).translating_errors():
            folder.mkdir(0o700, parents=True, exist_ok=True)
            draft.touch(0o600)
            try:
                with closing(sqlite3.connect(draft)) as copy:
                    connection.execute("SELECT 1 FROM settings").fetchall()  # Pins the state.
                    connection.backup(copy)
                draft.replace(folder / CATALOGUE_NAME)
            finally:
                draft.unlink(missing_ok=True)

    def _be_writable(self) -> None:
        if self._stand_in:
            self.close()  # The disk may have room by now.
        if not self._exists():
            self._create()
        if self._stand_in:
            raise self._unusable("it has to be upgraded, and cannot be written")

    def _exists(self) -> bool:
        """Whether there is an index. Whatever else is there is refused, untouched."""
        if self._is_checked:
            return True
        with self._checking, self.translating_errors():
            if not self._file.exists():
                names = os.listdir(self.folder) if self.folder.exists() else []
                if any(not name.startswith((CATALOGUE_NAME, *LITTER)) for name in names):
                    if self._file.exists():  # Another process has just made it.
                        return self._exists()
                    if DIVISION_NAME in names:
                        raise StoreError(f"{self.folder} holds shards: open it with Shards")
                    raise StoreError(
                        f"{self.folder} is not an index, and is not empty:"
                        " choose a new or empty folder"
                    )
                return False
            if not self._is_checked:
                self._check_format()
                self._is_checked = True
        return True

    def _check_format(self) -> None:
        with closing(self._shared_if_possible() or self._connect_unshared()) as connection:
            application = connection.execute("PRAGMA application_id").fetchone()[0]
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            if application != _APPLICATION_ID or version < 1:
                raise StoreError(
                    f"{self._file} is damaged or is not ours: index into another folder"
                )
            if version > FORMAT_VERSION:
                raise StoreError(
                    f"the index {self.folder} has format {version}, from a newer Lookalike:"
                    " upgrade, or choose another index"
                )
            if version < FORMAT_VERSION:
                try:
                    _upgrade(connection)
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode & 0xFF not in _UNWRITABLE:
                        raise
                    self._stand_in = _StandIn(connection)

    def _create(self) -> None:
        """Build the file under another name, so that the real one is never seen half made."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with suppress(PermissionError):  # It is writable, but another user owns it.
            self.folder.chmod(0o700)
        turn = self._file.with_name(f"{CATALOGUE_NAME}.creating")
        draft = self._file.with_name(f"{CATALOGUE_NAME}.draft")
        with closing(sqlite3.connect(turn, timeout=_WAIT_SECONDS, isolation_level=None)) as lock:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
            if not self._file.exists():
                draft.unlink(missing_ok=True)
                is_shared = self.folder.stat().st_mode & 0o077
                draft.touch(0o600 if is_shared else 0o644)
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
            return _connect(self._file, "mode=rw", "synchronous = NORMAL")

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
            return _connect(self._file, "immutable=1", "query_only = ON")
        system = "win32" if os.name == "nt" else "unix"
        return _connect(self._file, f"mode=ro&vfs={system}-none", "locking_mode = EXCLUSIVE")

    def _give_back(self, connection: sqlite3.Connection) -> None:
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

    def _busy(self) -> StoreError:
        return StoreError(
            f"another run is writing to the index {self.folder}: try again when it has finished"
        )

    def _unusable(self, reason: str) -> StoreError:
        return StoreError(
            f"cannot use the index {self.folder} ({reason}):"
            " check that it is a folder that you may write to, on a disk with free space"
        )


class _StandIn:
    """An upgraded, temporary copy of an old catalogue that cannot be written."""

    def __init__(self, old: sqlite3.Connection) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="lookalike-")
        folder = Path(self._folder.name)
        with closing(sqlite3.connect(folder / CATALOGUE_NAME, isolation_level=None)) as copy:
            old.backup(copy)
            _upgrade(copy)
        self.database = Database(folder)

    def close(self) -> None:
        self.database.close()
        self._folder.cleanup()


def file_uri(path: PurePath) -> str:
    """As SQLite takes it, which refuses a server's name before the path."""
    text = path.as_posix()
    return "file://" + quote(os.fsencode(text if text.startswith("/") else f"/{text}"), safe="/:")


def _connect(file: Path, options: str, pragma: str) -> sqlite3.Connection:
    connection = sqlite3.connect(
        f"{file_uri(file)}?{options}",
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


def _upgrade(connection: sqlite3.Connection) -> None:
    """In one transaction, so that a kill leaves the old format whole."""
    while not _try_to_begin(connection, "BEGIN IMMEDIATE"):
        pass  # Another process is upgrading it.
    with connection:
        migrate(connection)


def _create_tables(connection: sqlite3.Connection) -> None:
    schema = Path(__file__).with_name("schema.sql").read_text()
    stamps = f"PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};"
    connection.executescript(f"BEGIN; {schema} {stamps} COMMIT;")


def _try_to_begin(connection: sqlite3.Connection, *statements: str) -> bool:
    """False if another connection has held the lock for as long as this one waits."""
    try:
        for statement in statements:
            connection.execute(statement)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
            raise
        return False
    return True
