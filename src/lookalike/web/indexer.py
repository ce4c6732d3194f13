"""Indexing in the background, one folder after another."""

import logging
import threading

from lookalike.common.progress import Progress
from lookalike.common.text import as_text
from lookalike.errors import LookalikeError
from lookalike.index import Index
from lookalike.web.models import Indexing, Outcome


class _StoppedError(Exception):
    """Raised from the progress callback, which ends a run and keeps what it has done."""


class Indexer:
    """A queue of folders, and the thread that works through it."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._waiting: list[str] = []
        self._current: str | None = None
        self._progress = Progress("")
        self._last: Outcome | None = None
        self._runs = 0
        self._stopping = False
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()

    def add(self, folder: str) -> None:
        """Add or refresh a folder once those before it are done."""
        with self._lock:
            if folder not in self._waiting:
                self._waiting.append(folder)
            if self._current is None:
                self._advance()
                self._thread = threading.Thread(target=self._work, name="lookalike", daemon=True)
                self._thread.start()

    def stop(self) -> None:
        """End the run under way, and drop those that wait."""
        with self._lock:
            self._waiting.clear()
            self._stopping = True

    def wait(self, most_seconds: float | None = None) -> None:
        """Return when nothing is left to do."""
        if self._thread:
            self._thread.join(most_seconds)

    def status(self) -> Indexing:
        """Where the work stands. It asks nothing of the index."""
        with self._lock:
            progress = self._progress
            return Indexing(
                folder=self._current and as_text(self._current),
                stage=progress.stage,
                done=progress.done,
                total=progress.total,
                waiting=len(self._waiting),
                runs=self._runs,
                last=self._last,
            )

    def _advance(self) -> str | None:
        self._current = self._waiting.pop(0) if self._waiting else None
        self._progress, self._stopping = Progress("Listing" if self._current else ""), False
        return self._current

    def _work(self) -> None:
        folder = self._current
        while folder is not None:
            outcome = self._run(folder)
            with self._lock:
                self._last, self._runs = outcome, self._runs + 1
                folder = self._advance()

    def _run(self, folder: str) -> Outcome:
        try:
            return Outcome.of(folder, self._index.add(folder, progress=self._note))
        except _StoppedError:
            problem = "stopped: what was finished is kept, and a refresh goes on from there"
        except (LookalikeError, OSError) as error:
            problem = str(error)
        except Exception as error:  # The page would wait for ever on a thread that has died.
            logging.getLogger(__name__).exception("Indexing failed")
            problem = f"indexing failed: {error!r}"
        return Outcome(folder=as_text(folder), problem=as_text(problem))

    def _note(self, progress: Progress) -> None:
        self._progress = progress
        if self._stopping:
            raise _StoppedError
