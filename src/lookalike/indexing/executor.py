"""Where a plan's files are described. This is the way for one machine."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import Protocol

from lookalike.common.threads import map_batches
from lookalike.images.decode import LOADER_VERSION
from lookalike.images.isolated import CRASHED, decode_in_child
from lookalike.indexing.journal import Journal
from lookalike.indexing.plan import Job, Plan
from lookalike.indexing.recipe import Recipe
from lookalike.indexing.worker import AlreadyStored, Outcome, Problem, describe_file
from lookalike.store.catalogue import Catalogue, Versioned
from lookalike.store.database import Database

Results = Generator[tuple[list[Job], list[Outcome]]]
"""Batches of jobs, each with its outcomes."""

_BATCH_FILES = 32
_BATCH_BYTES = 1 << 20


class Executor(Protocol):
    """Threads, or a cluster."""

    def describe(self, database: Database, plan: Plan, recipe: Recipe) -> Results:
        """Read and describe the plan's files, a few batches ahead of the caller."""


class Threads:
    """Describes files in this process, and decodes in a child those that may have crashed it."""

    def __init__(self, count: int) -> None:
        self._count = count

    def describe(self, database: Database, plan: Plan, recipe: Recipe) -> Results:
        """See `Executor`."""
        with database.reading() as connection:
            stored = partial(_stored, database) if Catalogue(connection).has_pictures() else None
        with database.translating_errors():
            journal = Journal(database.folder, self._count)
        with closing(journal):
            work = partial(_describe_batch, journal, recipe, stored)
            jobs = batches(plan, self._count, _BATCH_FILES, _BATCH_BYTES)
            yield from map_batches(work, jobs, self._count)


def batches(plan: Plan, workers: int, most_files: int, most_bytes: int) -> Iterator[list[Job]]:
    """Large enough to be worth handing over, and smaller towards the end, so that none idles."""
    jobs, remaining = iter(plan.jobs), len(plan.jobs)
    while remaining:
        batch = list(_take(jobs, min(most_files, remaining // (2 * workers)), most_bytes))
        remaining -= len(batch)
        yield batch


def _take(jobs: Iterable[Job], files: int, size: int) -> Iterator[Job]:
    for job in jobs:
        yield job
        files, size = files - 1, size - job.stamp[0]
        if files <= 0 or size <= 0:
            return


def _describe_batch(
    journal: Journal, recipe: Recipe, stored: AlreadyStored | None, jobs: list[Job]
) -> list[Outcome]:
    outcomes = []
    with journal.noting() as note:
        for job in jobs:
            path = job.path
            note(path)
            if path not in journal.suspects:
                outcomes.append(describe_file(path, recipe, stored))
                continue
            outcome = describe_file(path, recipe, stored, decode_in_child)
            if not isinstance(outcome, Problem) or not (
                outcome.may_pass or outcome.reason == CRASHED
            ):
                journal.acquit(path)
            outcomes.append(outcome)
    return outcomes


def _stored(database: Database, content_hash: bytes) -> set[Versioned]:
    with database.reading() as connection:
        return Catalogue(connection).described_as(content_hash, LOADER_VERSION)
