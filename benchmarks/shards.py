"""Shards against one index of the same pictures, here and on Dask workers. See crops.py."""

import contextlib
import pickle
import shutil
import sqlite3
import subprocess
import sys
from functools import partial

import numpy as np

import lookalike
from benchmarks import crops
from benchmarks.measuring import print_table, seconds
from benchmarks.workers import workers
from lookalike.store.database import CATALOGUE_NAME

METHODS = ["combined", "combined:rerank=off", "cld", "cld+ehd"]
PEAK_MEMORY = """
import pickle, sys, lookalike, psutil

process, peak = psutil.Process(), 0
with lookalike.Shards(sys.argv[1], sys.argv[2]) as shards:
    for query in pickle.load(sys.stdin.buffer):
        assert len(shards.search(query)) == 20
        peak = max(peak, process.memory_info().rss)
print(peak / 2**20)
"""


def divided(size, count):
    """A folder of shards with the rows of the index of `size` crops, each with one run of them."""
    folder, draft = crops.HOME / f"{size}-in-{count}", crops.HOME / "draft-of-shards"
    if not folder.exists():
        print(f"Building {folder}.", file=sys.stderr, flush=True)
        shutil.rmtree(draft, ignore_errors=True)
        with (
            lookalike.Index(crops.collection(size)) as whole,
            lookalike.Shards.create(draft, count) as shards,
        ):
            for number, shard in enumerate(shards.info().shards):
                copy(whole, shard.path, size * number // count, size * (number + 1) // count)
            assert len(shards) == len(whole)
        draft.rename(folder)
    return folder


def copy(whole, folder, after, last):
    with lookalike.Index(folder) as shard:
        shard.add_images([], descriptors=crops.SEARCHED)
        with shard.snapshot() as own, whole.snapshot() as source:
            columns = {own.stored[key]: source.stored[key] for key in own.stored}
    with contextlib.closing(sqlite3.connect(shard.path / CATALOGUE_NAME)) as connection:
        connection.execute("ATTACH ? AS whole", (str(whole.path / CATALOGUE_NAME),))
        # The new ids start at 1, as those of a shard that was indexed by itself.
        connection.executescript(f"""
            BEGIN;
            INSERT INTO pictures SELECT id - {after}, hash, width, height, format, taken, loader
                FROM whole.pictures WHERE id > {after} AND id <= {last};
            REPLACE INTO descriptions (picture, {", ".join(columns)})
                SELECT picture - {after}, {", ".join(columns.values())}
                FROM whole.descriptions WHERE picture > {after} AND picture <= {last};
            INSERT INTO entries (folder, name, size, modified, changed, picture)
                SELECT folder, name, size, modified, changed, picture - {after}
                FROM whole.entries WHERE picture > {after} AND picture <= {last};
            COMMIT;
        """)


def medians(indexes, queries, method):
    """Each index's, in ms. They take turns, after a round that shows them to agree."""
    for query in queries[:10]:
        first, *others = ([hit.path for hit in one.search(query, method=method)] for one in indexes)
        assert all(paths == first for paths in others)
    times = [
        [seconds(partial(index.search, query, method=method)) for index in indexes]
        for query in queries
    ]
    return np.median(times, axis=0) * 1e3


def local_shards(size, queries):
    rows = []
    with (
        lookalike.Index(crops.collection(size)) as whole,
        lookalike.Shards(divided(size, 4)) as shards,
    ):
        for method in METHODS:
            one, four = medians([whole, shards], queries, method)
            rows.append([f"`{method}`", f"{one:.2f}", f"{four:.2f}", f"{four / one:.2f}x"])
    print_table([f"{size:,} pictures", "One index, ms", "Four local shards", "Ratio"], rows)


def added_by_the_cluster(sizes, queries, paths):
    """On the smallest shards, the scan is too short to hide any of the cluster's own time."""
    rows, ways = [], {"described": queries, "a file": list(map(str, paths))}
    for count in (2, 8):
        with workers(count) as dask:
            for folder in (divided(size, 8) for size in sizes):
                with (
                    lookalike.Shards(folder) as here,
                    lookalike.Shards(folder, dask.scheduler_address) as there,
                ):
                    for way, asked in ways.items():
                        local, remote = medians([here, there], asked, "combined")
                        times = (f"{each:.2f}" for each in (local, remote, remote - local))
                        rows.append([f"{len(here):,}", count, way, *times])
    print_table(["In eight shards", "Workers", "Query", "Local, ms", "Cluster", "Added"], rows)


def memory_of_the_client(sizes, queries):
    rows = []
    with workers(2) as dask:
        for size in sizes:
            command = [sys.executable, "-c", PEAK_MEMORY, divided(size, 8), dask.scheduler_address]
            peak = float(subprocess.check_output(command, input=pickle.dumps(queries)))
            rows.append([f"{size:,}", f"{peak:.0f}"])
    print_table(["In eight shards", "The client's resident memory, MiB"], rows)


def main(most_queries=60):
    paths = crops.sources(held_out=True)[:most_queries]
    queries = [
        [lookalike.describe(pixels, name) for name in ("look", "cld", "ehd")]
        for pixels in map(lookalike.load_image, paths)
    ]
    local_shards(max(crops.SIZES), queries)
    added_by_the_cluster(sorted({min(crops.SIZES), max(crops.SIZES)}), queries, paths)
    memory_of_the_client(sorted(crops.SIZES), queries)
