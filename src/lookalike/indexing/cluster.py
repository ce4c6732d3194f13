"""Describe files on a Dask cluster that sees our folders and buckets. The client alone writes."""

import os
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from distributed import Client, Future, KilledWorker, get_worker

import lookalike
from lookalike.common.paths import is_object
from lookalike.common.progress import Progress, ProgressCallback, silent
from lookalike.descriptors import parse_descriptor
from lookalike.descriptors.base import Model
from lookalike.errors import LookalikeError, UsageError
from lookalike.images.decode import LOADER_VERSION, decode
from lookalike.images.isolated import decode_in_child
from lookalike.indexing.connecting import check_version, check_workers, connect
from lookalike.indexing.executor import Results, Task, Tasks, batches
from lookalike.indexing.recipe import Recipe
from lookalike.indexing.worker import Outcome, Problem, described, picture_downloads, read_file
from lookalike.sources.places import is_file
from lookalike.store.catalogue import Catalogue, Content
from lookalike.store.database import Database
from lookalike.store.editor import PictureRow

# A task costs the scheduler as much as several small pictures cost a worker.
_BATCH_FILES = 256
_BATCH_BYTES = 32 << 20
_IN_FLIGHT_A_THREAD = 4
_NO_WORKER_SECONDS = 120
_POLL_SECONDS = 2


class _Order(NamedTuple):
    """A recipe by name, which each worker builds from what it has installed."""

    descriptors: list[tuple[str, Model | None]]
    working_size: int
    edition: str

    @classmethod
    def of(cls, recipe: Recipe) -> _Order:
        named = [(each.key, each.model) for each in recipe.descriptors]
        return cls(named, recipe.working_size, _edition(recipe))

    def recipe(self) -> Recipe:
        """Without the descriptors that this machine lacks, which then shows in its edition."""
        descriptors = []
        for key, model in self.descriptors:
            with suppress(UsageError):
                kind = parse_descriptor(key)
                is_chosen = model and kind.has_choice_of_model
                descriptors.append(replace(kind, model=model) if is_chosen else kind)
        return Recipe(tuple(descriptors), self.working_size)


class _File(NamedTuple):
    path: bytes
    size: int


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

    def describe[T: Task](self, database: Database, tasks: Tasks[T], recipe: Recipe) -> Results[T]:
        """See `Executor`."""
        try:
            self._wait_for_a_worker()
            self._check_workers(next(iter(tasks)).path)
            pending: deque[tuple[list[T], Future[_Answer]]] = deque()
            for jobs in batches(
                tasks, len(tasks), recipe, self._threads, _BATCH_FILES, _BATCH_BYTES
            ):
                with database.reading() as connection:
                    stored = _likely_stored(Catalogue(connection), jobs)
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
        jobs: Sequence[Task],
        recipe: Recipe,
        stored: dict[bytes, Content | None],
        *,
        is_suspect: bool,
    ) -> Future[_Answer]:
        files = [_File(job.path, job.size) for job in jobs]
        task = partial(describe_batch, _Order.of(recipe), files, stored, is_suspect)
        future: Future[_Answer] = self._client.submit(task, pure=False)
        return future

    def _collect[T: Task](
        self, jobs: list[T], future: Future[_Answer], recipe: Recipe
    ) -> tuple[list[T], list[Outcome]]:
        """Dask reruns a lost batch, and gives up on one that has killed several workers."""
        if (outcomes := self._outcomes(future, recipe)) is None:
            trials = [self._submit([job], recipe, {}, is_suspect=True) for job in jobs]
            # A trial decodes in a child, so a worker lost even then is not the file's doing.
            lost: list[Outcome] = [Problem("its worker was lost", may_pass=True)]
            outcomes = [(self._outcomes(trial, recipe) or lost)[0] for trial in trials]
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
                check_version(answer.worker, answer.edition, _edition(recipe))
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
        check_workers(self._client)
        if is_object(path):  # Asking for it would hold up a worker's heartbeat. The tasks tell.
            return
        for worker, is_seen in self._client.run(os.path.exists, path, on_error="return").items():
            if not is_seen:
                _check_unseen(worker, path)


@contextmanager
def connected(address: str, progress: ProgressCallback) -> Iterator[Cluster]:
    """The cluster whose scheduler is at an address. Leaving the block cancels its tasks."""
    with connect(address) as client:
        yield Cluster(client, address, progress)


def describe_batch(
    order: _Order, files: list[_File], stored: dict[bytes, Content | None], is_suspect: bool
) -> _Answer:
    """The task. It repeats the checks, for the sake of workers that join during a run."""
    recipe = order.recipe()
    answer = _Answer(get_worker().address, _edition(recipe))
    if answer.edition == order.edition:
        for descriptor in recipe.descriptors:
            descriptor.fetched(None, silent)
        decoder = decode_in_child if is_suspect else decode
        with closing(picture_downloads()) as downloads:
            readings = (
                read_file(file.path, downloads, recipe, stored.get, decoder)
                for file in downloads.ahead(files)
            )
            answer.outcomes = list(described(readings, recipe))
        answer.unseen = _unseen(files, answer.outcomes)
    return answer


def _unseen(files: list[_File], outcomes: list[Outcome]) -> list[bytes]:
    """Of the objects only one is asked for again, since a store that is down answers slowly."""
    paths, objects = [], []
    for (path, _), outcome in zip(files, outcomes, strict=True):
        if not is_object(path):
            paths += [] if isinstance(outcome, PictureRow) or os.path.exists(path) else [path]
        elif isinstance(outcome, Problem) and outcome.may_pass:
            objects.append(path)
    return paths + [url for url in objects[:1] if not is_file(url)]


def _likely_stored(catalogue: Catalogue, jobs: Sequence[Task]) -> dict[bytes, Content | None]:
    """Workers cannot ask the catalogue, so they are told of the content that they may meet."""
    entries = catalogue.entries_of([job.likely for job in jobs if job.likely])
    return {digest: catalogue.content(digest) for digest in {e.content_hash for e in entries}}


def _edition(recipe: Recipe) -> str:
    """Two checkouts of one release can differ in their loader or their descriptors."""
    parts = "".join(", {} {}".format(*kind.versioned) for kind in recipe.descriptors)
    return f"{lookalike.__version__} (loader {LOADER_VERSION}{parts})"


def _check_unseen(worker: str, path: bytes) -> None:
    if is_object(path):
        is_there, remedy = is_file(path), "give every worker s3fs, credentials and the endpoint"
    else:
        is_there, remedy = (
            os.path.exists(path),
            "mount the folder at the same path on every machine",
        )
    if is_there:
        raise LookalikeError(f"the worker {worker} cannot see {os.fsdecode(path)}: {remedy}")
