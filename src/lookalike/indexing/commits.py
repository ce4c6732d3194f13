"""Gather results and commit them together, often enough that an interrupted run loses little."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lookalike.store.database import Database
from lookalike.store.editor import Editor

_MOST_ITEMS = 4096
_MOST_SECONDS = 0.25


@contextmanager
def committing[Item](
    database: Database, write: Callable[[Editor, list[Item]], None]
) -> Iterator[Callable[[list[Item]], None]]:
    """Yields a function that takes results. What it has taken is written even after an error."""
    waiting: list[Item] = []
    due = time.monotonic() + _MOST_SECONDS

    def commit() -> None:
        nonlocal waiting, due
        items, waiting = waiting, []
        if items:
            with database.writing(is_patient=True) as connection:
                write(Editor(connection), items)
        due = time.monotonic() + _MOST_SECONDS

    def take(items: list[Item]) -> None:
        waiting.extend(items)
        if len(waiting) >= _MOST_ITEMS or time.monotonic() >= due:
            commit()

    try:
        yield take
    finally:
        commit()
