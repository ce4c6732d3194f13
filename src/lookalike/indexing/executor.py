"""Where files are described. This is the way for one machine."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, nullcontext
from functools import partial
from typing import Protocol

from lookalike.common.threads import map_batches
from lookalike.images.isolated import CRASHED, decode_in_child
from lookalike.indexing.journal import Journal
from lookalike.indexing.recipe import Recipe
from lookalike.indexing.worker import (
    Decoded,
    Lookup,
    Outcome,
    Problem,
    described,
    picture_downloads,
    read_file,
)
from lookalike.sources.downloads import Downloads
from lookalike.store.catalogue import Catalogue, Content
from lookalike.store.database import Database

_BATCH_FILES = 32
_BATCH_BYTES = 1 << 20
_SLOW_SHARE = 8  # A batch of slow work is so much smaller, so that stopping loses little.


class Task(Protocol):
    """A file to describe."""

    @property
    def path(self) -> bytes:
        """Absolute, or a URL."""

    @property
    def size(self) -> int:
        """In bytes."""

    @property
    def likely(self) -> int | None:
        """The stored picture that it probably holds."""


class Tasks[T: Task](Protocol):
    """Files to describe."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[T]: ...


type Results[T] = Generator[tuple[list[T], list[Outcome]]]
"""Batches of tasks, each with its outcomes."""


class Executor(Protocol):
    """Threads, or a cluster."""

    def describe[T: Task](self, database: Database, tasks: Tasks[T], recipe: Recipe) -> Results[T]:
        """Read and describe files, a few batches ahead of the caller."""


class Threads:
    """Describes files in this process, and decodes in a child those that may have crashed it."""

    def __init__(self, count: int) -> None:
        self._count = count

    def describe[T: Task](self, database: Database, tasks: Tasks[T], recipe: Recipe) -> Results[T]:
        """See `Executor`."""
        with database.reading() as connection:
            lookup = partial(_stored, database) if Catalogue(connection).has_pictures() else None
        with database.translating_errors():
            # Slow work is on files that have been decoded before, and holds no lock for a journal.
            journal = None if recipe.is_slow else Journal(database.folder, self._count)
        with (
            closing(journal) if journal else nullcontext(),
            closing(picture_downloads()) as downloads,
        ):
            work = partial(_describe_batch, journal, downloads, recipe, lookup)
            coming = downloads.ahead(tasks)
            shared_out = batches(
                coming, len(tasks), recipe, self._count, _BATCH_FILES, _BATCH_BYTES
            )
            yield from map_batches(work, shared_out, self._count)


def batches[T: Task](
    tasks: Iterable[T], total: int, recipe: Recipe, workers: int, most_files: int, most_bytes: int
) -> Iterator[list[T]]:
    """Large enough to be worth handing over, and smaller towards the end, so that none idles."""
    liked = max((descriptor.batch_size for descriptor in recipe.descriptors), default=1)
    most_files = max(liked, most_files // _SLOW_SHARE if recipe.is_slow else most_files)
    waiting, remaining = iter(tasks), total
    while batch := list(
        _take(waiting, min(most_files, remaining // (2 * workers)), most_bytes * liked)
    ):
        remaining -= len(batch)
        yield batch


def _take[T: Task](tasks: Iterable[T], files: int, size: int) -> Iterator[T]:
    for task in tasks:
        yield task
        files, size = files - 1, size - task.size
        if files <= 0 or size <= 0:
            return


def _describe_batch(
    journal: Journal | None,
    downloads: Downloads,
    recipe: Recipe,
    lookup: Lookup | None,
    tasks: Iterable[Task],
) -> list[Outcome]:
    if journal is None:
        readings = (read_file(task.path, downloads, recipe, lookup) for task in tasks)
        return list(described(readings, recipe))

    def read(path: bytes, note: Callable[[bytes], None]) -> Decoded | Outcome:
        note(path)
        if path not in journal.suspects:
            return read_file(path, downloads, recipe, lookup)
        reading = read_file(path, downloads, recipe, lookup, decode_in_child)
        if not isinstance(reading, Problem) or not (reading.may_pass or reading.reason == CRASHED):
            journal.acquit(path)
        return reading

    with journal.noting() as note:
        return list(described((read(task.path, note) for task in tasks), recipe))


def _stored(database: Database, content_hash: bytes) -> Content | None:
    with database.reading() as connection:
        return Catalogue(connection).content(content_hash)
