"""Describe files on a Dask cluster that shares our file system. The client alone writes."""

import os
import pkgutil
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from distributed import Client, Future, KilledWorker, get_worker

import lookalike
from lookalike.common.progress import Progress, ProgressCallback
from lookalike.errors import LookalikeError
from lookalike.images.decode import LOADER_VERSION, decode
from lookalike.images.isolated import CRASHED, decode_in_child
from lookalike.indexing.executor import Results, batches
from lookalike.indexing.plan import Job, Plan
from lookalike.indexing.recipe import Recipe
from lookalike.indexing.worker import Outcome, Problem, describe_file
from lookalike.store.catalogue import Catalogue, Versioned
from lookalike.store.database import Database
from lookalike.store.editor import PictureRow

# A task costs the scheduler as much as several small pictures cost a worker.
_BATCH_FILES = 256
_BATCH_BYTES = 32 << 20
_IN_FLIGHT_A_THREAD = 4
_CONNECT_SECONDS = 10
_NO_WORKER_SECONDS = 120
_POLL_SECONDS = 2


@dataclass
class _Answer:
    """What a worker made of a batch, or why it is not fit to."""

    worker: str
    edition: str
    outcomes: list[Outcome] = field(default_factory=list)
    unseen: list[bytes] = field(default_factory=list)
    """The paths at which this worker has nothing."""


class Cluster:
    """An executor whose batches are Dask tasks."""

    def __init__(self, client: Client, address: str, progress: ProgressCallback) -> None:
        self._client: Any = client
        self._address = address
        self._progress = progress
        self._threads = 0

    def describe(self, database: Database, plan: Plan, recipe: Recipe) -> Results:
        """See `Executor`."""
        try:
            self._wait_for_a_worker()
            self._check_workers(next(iter(plan.jobs)).path)
            pending: deque[tuple[list[Job], Future[_Answer]]] = deque()
            for jobs in batches(plan, self._threads, _BATCH_FILES, _BATCH_BYTES):
                with database.reading() as connection:
                    stored = _likely_stored(Catalogue(connection), plan, jobs)
                pending.append((jobs, self._submit(jobs, recipe, stored, is_suspect=False)))
                while len(pending) >= _IN_FLIGHT_A_THREAD * self._threads:
                    yield self._collect(*pending.popleft(), recipe)
            while pending:
                yield self._collect(*pending.popleft(), recipe)
        except (OSError, CancelledError, RuntimeError) as error:
            raise LookalikeError(
                f"the cluster at {self._address} has failed ({' '.join(str(error).split())}):"
                " what was finished is kept, so run again when it is back"
            ) from error

    def _submit(
        self,
        jobs: list[Job],
        recipe: Recipe,
        stored: dict[bytes, set[Versioned]],
        *,
        is_suspect: bool,
    ) -> Future[_Answer]:
        paths = [job.path for job in jobs]
        task = partial(describe_batch, _edition(recipe), paths, recipe, stored, is_suspect)
        future: Future[_Answer] = self._client.submit(task, pure=False)
        return future

    def _collect(
        self, jobs: list[Job], future: Future[_Answer], recipe: Recipe
    ) -> tuple[list[Job], list[Outcome]]:
        """Dask reruns a lost batch, and gives up on one that has killed several workers."""
        if (outcomes := self._outcomes(future, recipe)) is None:
            trials = [self._submit([job], recipe, {}, is_suspect=True) for job in jobs]
            outcomes = [
                (self._outcomes(trial, recipe) or [Problem(CRASHED)])[0] for trial in trials
            ]
        return jobs, outcomes

    def _outcomes(self, future: Future[_Answer], recipe: Recipe) -> list[Outcome] | None:
        while True:
            try:
                answer = future.result(timeout=_POLL_SECONDS)
            except KilledWorker:
                return None
            except TimeoutError:
                self._wait_for_a_worker()
            else:
                _check_version(answer.worker, answer.edition, _edition(recipe))
                for path in answer.unseen:
                    _check_unseen(answer.worker, path)
                return answer.outcomes

    def _wait_for_a_worker(self) -> None:
        deadline = time.monotonic() + _NO_WORKER_SECONDS
        while not (threads := sum(self._client.nthreads().values())):
            if time.monotonic() > deadline:
                raise LookalikeError(
                    f"the cluster has no worker: start one with `dask worker {self._address}`"
                )
            self._progress(Progress("Waiting for a worker"))
            time.sleep(_POLL_SECONDS / 10)
        self._threads = threads

    def _check_workers(self, path: bytes) -> None:
        """Ask through the standard library, which a worker has even if it lacks this package."""
        ask = partial(self._client.run, on_error="return")
        for worker, version in ask(pkgutil.resolve_name, "lookalike:__version__").items():
            if not isinstance(version, OSError):  # One that has just died is Dask's to replace.
                theirs = version if isinstance(version, str) else None
                _check_version(worker, theirs, lookalike.__version__)
        for worker, is_seen in ask(os.path.exists, path).items():
            if not is_seen:
                _check_unseen(worker, path)


@contextmanager
def connected(address: str, progress: ProgressCallback) -> Iterator[Cluster]:
    """The cluster whose scheduler is at an address. Leaving the block cancels its tasks."""
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise LookalikeError(
            f"cannot reach a Dask scheduler at {address}: check that it runs, and that the"
            " address is of the form tcp://HOST:PORT"
        ) from error
    with client:
        yield Cluster(client, address, progress)


def describe_batch(
    edition: str,
    paths: list[bytes],
    recipe: Recipe,
    stored: dict[bytes, set[Versioned]],
    is_suspect: bool,
) -> _Answer:
    """The task. It repeats the checks, for the sake of workers that join during a run."""
    answer = _Answer(get_worker().address, _edition(recipe))
    if answer.edition == edition:
        decoder = decode_in_child if is_suspect else decode
        for path in paths:
            outcome = describe_file(path, recipe, lambda digest: stored.get(digest, ()), decoder)
            answer.outcomes.append(outcome)
            if not isinstance(outcome, PictureRow) and not os.path.exists(path):
                answer.unseen.append(path)
    return answer


def _likely_stored(
    catalogue: Catalogue, plan: Plan, jobs: list[Job]
) -> dict[bytes, set[Versioned]]:
    """Workers cannot ask the catalogue, so they are told of the content that they may meet."""
    pictures = [job.had or plan.vanished_stamps.get(job.stamp[:2]) for job in jobs]
    entries = catalogue.entries_of(list(filter(None, pictures)))
    hashes = {entry.content_hash for entry in entries}
    return {digest: catalogue.described_as(digest, LOADER_VERSION) for digest in hashes}


def _edition(recipe: Recipe) -> str:
    """Two checkouts of one release can differ in their loader or their descriptors."""
    parts = "".join(f", {kind.name} {kind.version}" for kind in recipe.descriptors)
    return f"{lookalike.__version__} (loader {LOADER_VERSION}{parts})"


def _check_version(worker: str, theirs: str | None, ours: str) -> None:
    if theirs != ours:
        raise LookalikeError(
            f"the worker {worker} has {f'Lookalike {theirs}' if theirs else 'no Lookalike'},"
            f" and this is {ours}: install the same version on every machine"
        )


def _check_unseen(worker: str, path: bytes) -> None:
    if os.path.exists(path):
        raise LookalikeError(
            f"the worker {worker} cannot see {os.fsdecode(path)}:"
            " mount the folder at the same path on every machine"
        )
