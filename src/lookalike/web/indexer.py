"""Indexing in the background, one folder after another. Slow descriptors come last."""

import logging
import os
import threading
from typing import NamedTuple

from lookalike.common.paths import is_within
from lookalike.common.progress import Progress
from lookalike.common.text import as_text
from lookalike.errors import LookalikeError
from lookalike.index import Index
from lookalike.web.models import Indexing, Outcome


class _StoppedError(Exception):
    """Raised from the progress callback, which ends a run and keeps what it has done."""


class _Job(NamedTuple):
    folder: str
    descriptors: str | None = None
    is_filling: bool = False
    """Filling can take hours, so it gives way to any other job, and is then taken up again."""
    changed: tuple[str, ...] = ()
    """If the watcher asked for it: all the folders, in one run so that a move is known as one."""


class Indexer:
    """A queue of folders, and the thread that works through it."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._waiting: list[_Job] = []
        self._current: _Job | None = None
        self._progress = Progress("")
        self._last: Outcome | None = None
        self._runs = 0
        self._stopping = False
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()

    def add(self, folder: str, descriptors: str | None = None) -> None:
        """Add or refresh a folder once those before it are done."""
        self._start(_Job(folder, descriptors))

    def follow(self, folders: list[str]) -> None:
        """Refresh folders in which something may have changed."""
        self._start(_Job(folders[0], changed=tuple(folders)))

    def _start(self, job: _Job) -> None:
        with self._lock:
            self._queue(job)
            if self._current is None:
                self._advance()
                self._thread = threading.Thread(target=self._work, name="lookalike", daemon=True)
                self._thread.start()

    def stop(self) -> None:
        """End the run under way, and drop those that wait."""
        with self._lock:
            self._waiting.clear()
            self._stopping = True

    def note_change(self) -> None:
        """Have pages read the index again, as they do after a run."""
        with self._lock:
            self._last, self._runs = None, self._runs + 1

    def wait(self, most_seconds: float | None = None) -> None:
        """Return when nothing is left to do."""
        if self._thread:
            self._thread.join(most_seconds)

    def status(self) -> Indexing:
        """Where the work stands. It asks nothing of the index."""
        with self._lock:
            progress = self._progress
            return Indexing(
                folder=self._current and as_text(self._current.folder),
                stage=progress.stage,
                done=progress.done,
                total=progress.total,
                waiting=len(self._waiting),
                queued=[as_text(job.folder) for job in self._waiting],
                runs=self._runs,
                last=self._last,
            )

    def _queue(self, job: _Job) -> None:
        if job not in self._waiting:
            self._waiting.append(job)
            self._waiting.sort(key=lambda each: each.is_filling)

    def _advance(self) -> _Job | None:
        self._current = self._waiting.pop(0) if self._waiting else None
        self._progress, self._stopping = Progress("Listing" if self._current else ""), False
        return self._current

    def _work(self) -> None:
        job = self._current
        while job is not None:
            outcome, is_unfilled = self._run(job)
            with self._lock:
                if is_unfilled and not self._stopping:
                    for folder in job.changed or [job.folder]:
                        self._queue(_Job(folder, is_filling=True))
                if outcome or not job.changed:
                    self._last, self._runs = outcome or self._last, self._runs + 1
                job = self._advance()

    def _run(self, job: _Job) -> tuple[Outcome | None, bool]:
        """What came of a job, and whether it left slow descriptors to fill."""
        folder, descriptors, fill, changed = job
        try:
            # One that has been taken out meanwhile must not come back.
            folders = list(filter(self._is_added, changed)) if changed else [folder]
            if not folders:
                return None, False
            report = self._index.add(
                *folders, descriptors=descriptors, fill=fill, progress=self._note
            )
            if changed and not report.has_changes:
                return None, False
            return Outcome.of(folder, report), bool(report.unfilled)
        except _StoppedError:
            if not self._stopping:
                return None, True
            problem = "stopped: what was finished is kept, and a refresh goes on from there"
        except (LookalikeError, OSError) as error:
            problem = str(error)
        except Exception as error:  # The page would wait for ever on a thread that has died.
            logging.getLogger(__name__).exception("Indexing failed")
            problem = f"indexing failed: {error!r}"
        return Outcome(folder=as_text(folder), problem=as_text(problem)), False

    def _is_added(self, folder: str) -> bool:
        return any(
            is_within(os.fsencode(folder), os.fsencode(each)) for each in self._index.folders()
        )

    def _note(self, progress: Progress) -> None:
        with self._lock:
            self._progress = progress
            is_filling = self._current and self._current.is_filling
            if self._stopping or (is_filling and not all(job.is_filling for job in self._waiting)):
                raise _StoppedError
