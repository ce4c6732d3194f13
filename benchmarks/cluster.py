"""Dask workers against local threads, and the most pictures that the one writer can take."""

import contextlib
import os
import pickle
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path
from unittest import mock

import lookalike
from benchmarks.measuring import pictures, print_table, race
from benchmarks.refreshing import make_library
from benchmarks.workers import workers
from lookalike.indexing import cluster, folders
from lookalike.indexing.executor import batches
from lookalike.indexing.worker import described, picture_downloads, read_file


def build(folder, **options):
    with tempfile.TemporaryDirectory() as home, lookalike.Index(home) as index:
        assert not index.add(folder, **options).skipped


def workers_against_threads(copies, rounds):
    photos = pictures("camera")
    with (
        tempfile.TemporaryDirectory() as folder,
        workers(2) as dask,
    ):
        for number, photo in enumerate(photos * copies):  # A new index decodes every copy.
            Path(folder, f"{number}.jpg").symlink_to(photo.resolve())
        contenders = {
            "Two local threads": partial(build, folder, workers=2),
            "Two one-thread workers": partial(build, folder, cluster=dask.scheduler_address),
        }
        times = race(contenders, rounds)
    local = times["Two local threads"]
    print_table(
        ["Camera photos", "Pictures a second", "Share of the threads' speed"],
        [
            [name, f"{len(photos) * copies / each:.1f}", f"{local / each:.0%}"]
            for name, each in times.items()
        ],
    )


class InstantWorkers:
    """Answers at once, with pickled batches of real descriptors under random content hashes."""

    def describe(self, database, jobs, recipe):
        paths = pictures("wang")[: cluster._BATCH_FILES]
        readings = (read_file(os.fsencode(p), picture_downloads(), recipe, None) for p in paths)
        samples = list(described(readings, recipe))
        limits = cluster._BATCH_FILES, cluster._BATCH_BYTES
        all_batches = partial(batches, jobs, len(jobs), recipe, 1, *limits)
        answers = [self._answer(samples[: len(batch)]) for batch in all_batches()]
        self.start = time.perf_counter()
        for batch, answer in zip(all_batches(), answers, strict=True):
            yield batch, pickle.loads(answer)

    def _answer(self, rows):
        return pickle.dumps([row._replace(content_hash=os.urandom(16)) for row in rows])


def writer_alone(files, rounds):
    instant, rates = InstantWorkers(), []
    with (
        tempfile.TemporaryDirectory() as library,
        mock.patch.object(folders, "_executor", return_value=contextlib.nullcontext(instant)),
    ):
        make_library(Path(library), files, 200)
        for _ in range(rounds):
            with tempfile.TemporaryDirectory() as home:
                with lookalike.Index(home) as index:
                    assert index.add(library).added == files
                rates.append(files / (time.perf_counter() - instant.start))
    print_table(
        ["Pictures, with the default descriptors", "Unpickled and committed a second"],
        [[f"{files:,}", f"{statistics.median(rates):,.0f}"]],
    )


def main(copies=40, files=200_000, rounds=3):
    workers_against_threads(copies, rounds)
    writer_alone(files, rounds)
