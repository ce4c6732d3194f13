"""States of the catalogue that outlast one call.

While nothing is written, each search finds what the last one has learnt. And a state can be held
open for a little while, so that work on it is done only if somebody wants the result.
"""

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import partial
from typing import Any

_HELD_SECONDS = 1.0  # For so long, other processes' writes pile up in SQLite's log.

type Viewing = Callable[[], AbstractContextManager[tuple[sqlite3.Connection, Moment | None]]]


class Moment:
    """One state. Any thread may use it."""

    def __init__(self) -> None:
        self.memo: dict[Any, Any] = {}
        """For whatever follows from this state."""
        self._lock = threading.RLock()
        self._holding, self._last_asked = ExitStack(), -_HELD_SECONDS
        self._held: sqlite3.Connection | None = None
        self._waiting: list[weakref.ref[Later[Any]]] = []

    def put_off[T](
        self, work: Callable[[sqlite3.Connection], T], viewing: Viewing
    ) -> Later[T] | None:
        """Do some work on this state when its result is wanted, or else in a second.

        None if the caller has to do it now. Holding a state pays only for calls that come often.
        """
        if not self._lock.acquire(blocking=False):
            return None
        try:
            if self._held is None and not self._hold(viewing):
                return None
            assert self._held is not None
            later = Later(self._lock, partial(work, self._held))
            self._waiting.append(weakref.ref(later))
            return later
        finally:
            self._lock.release()

    def settle(self, *, is_patient: bool = True) -> None:
        """Do the work that is still wanted, and let go of the state."""
        if self._lock.acquire(blocking=is_patient):
            try:
                for waiting in self._waiting:
                    if later := waiting():
                        later.do()
                self._held, self._waiting = None, []
                self._holding.close()
            finally:
                self._lock.release()

    def _hold(self, viewing: Viewing) -> bool:
        before, self._last_asked = self._last_asked, time.monotonic()
        if self._last_asked - before > _HELD_SECONDS:
            return False
        with ExitStack() as holding, suppress(RuntimeError):  # No thread can be started.
            connection, moment = holding.enter_context(viewing())
            if moment is self:
                timer = threading.Timer(_HELD_SECONDS, self.settle)
                timer.daemon = True
                timer.start()
                holding.callback(timer.cancel)
                _HELD.add(self)
                self._held, self._holding = connection, holding.pop_all()
        return self._held is not None


class Later[T]:
    """The result of work that was put off."""

    __slots__ = ("__weakref__", "_lock", "_outcome", "_work")

    def __init__(self, lock: threading.RLock, work: Callable[[], T]) -> None:
        self._lock = lock
        self._work: Callable[[], T] | None = work

    def result(self) -> T:
        """What the work has returned or raised."""
        if self._work:
            self.do()
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome

    def do(self) -> None:
        """Unless it is done."""
        with self._lock:
            if self._work:
                try:
                    self._outcome: T | Exception = self._work()
                except Exception as error:  # It is for whoever wants the result.
                    self._outcome = error
                self._work = None


class Moments:
    """Tells readers which state they see."""

    def __init__(self, connect: Callable[[], sqlite3.Connection]) -> None:
        self._connect, self._lock = connect, threading.Lock()
        self._watcher: sqlite3.Connection | None = None
        self._version, self._latest = None, Moment()

    def seen_by(self, connection: sqlite3.Connection) -> Moment | None:
        """For a reader that has just begun. None if others write too often to tell."""
        for _ in range(2):
            before = self._latest
            connection.execute("PRAGMA data_version")  # The first read fixes what is seen.
            if self._now() is before:
                return before
            connection.rollback()
            connection.execute("BEGIN")
            before.settle(is_patient=False)
        return None

    def end(self) -> None:
        """Before a write, which a held state could keep from wiping the log."""
        with self._lock:
            before, self._latest = self._latest, Moment()
        before.settle()

    def close(self) -> None:
        """A later call starts anew."""
        self.end()
        with self._lock:
            if self._watcher:
                self._watcher.close()
            self._watcher = self._version = None

    def _now(self) -> Moment:
        with self._lock:
            self._watcher = self._watcher or self._connect()
            version = self._watcher.execute("PRAGMA data_version").fetchone()
            if version != self._version:
                self._version, self._latest = version, Moment()
            return self._latest


_HELD = weakref.WeakSet[Moment]()


def _settle_all() -> None:
    """A forked child would have neither the timer nor the locks that keep a state whole."""
    for moment in list(_HELD):
        moment.settle()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_settle_all)
