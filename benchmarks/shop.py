"""Metadata filters, counts and single writes in a large index, over a plain search."""

import argparse
import io
import itertools
import os
import random
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx2
import numpy as np
import psutil
from PIL import Image

import lookalike
from benchmarks.crops import crops
from benchmarks.measuring import COMMAND, print_table, race
from lookalike.images.decode import LOADER_VERSION, Facts
from lookalike.indexing.named import put_named
from lookalike.store import metadata
from lookalike.store.catalogue import NO_FOLDER
from lookalike.store.editor import PictureRow

_DESCRIBED = 20_000


def grow(index, size):
    """Describing is not timed here, so each `look` is one of some real ones, slightly disturbed."""
    look, noise = (
        lookalike.describe(np.zeros((8, 8, 3), np.uint8), "look").descriptor,
        np.random.default_rng(size),
    )
    if not len(index):
        named = ((*each, fields(random.Random(each[0]))) for each in crops(range(_DESCRIBED)))
        index.add_images(named, descriptors="look", thumbnails=False)
    real = b"".join(index.descriptions(each)["look"].data for each in index.browse(_DESCRIBED))
    real = np.frombuffer(real, np.uint8).reshape(_DESCRIBED, -1)
    for start in range(len(index), size, _DESCRIBED):
        values = (real + noise.integers(-2, 3, real.shape)).clip(0, 255).astype(np.uint8)
        rows = [
            (b"%d" % n, PictureRow(n.to_bytes(16), Facts(1, 1), {look.versioned: value.tobytes()}))
            for n, value in zip(range(start, size), values, strict=False)
        ]
        with index.editor() as editor:
            put_named(editor, rows, LOADER_VERSION, lookalike.Report())
            numbers = [editor.entry_id(NO_FOLDER, name) for name, _ in rows]
            metadata.replace(editor.connection, [(n, fields(random.Random(n))) for n in numbers])


def fields(chance):
    return {
        "brand": f"brand {chance.randrange(100)}",
        "price": chance.randrange(1000) + 0.5,
        "tags": chance.sample(["sale", "new", "gift", "eco"], 2),
        "since": f"20{chance.randrange(10, 27)}-0{chance.randrange(1, 10)}-15",
        "stock": chance.randrange(50),
    }


def one_at_a_time(index):
    pictures = [pixels for _, pixels in crops(range(10**7, 10**7 + 100))]
    query, fresh, chance = (
        [lookalike.describe(pictures.pop(), "look")],
        itertools.count(1),
        random.Random(0),
    )
    search = partial(index.search, query)
    names = map(str, chance.sample(range(len(index) // 5, len(index)), 200))

    def filtered(share):
        return search(where=lookalike.Filter(metadata={"price": (-next(fresh), 1000 * share)}))

    def changed(change, then=search):
        return lambda: (change(), then())

    def add(name):
        index.add_images([(name, pictures.pop(), fields(chance))])

    reads = {
        **{
            f"A new filter that keeps {share:.1%}": partial(filtered, share)
            for share in (0.001, 0.1, 0.9)
        },
        "Counts of 100 brands": partial(index.facets, "brand"),
        "The same, under a new filter": lambda: index.facets(
            "brand", lookalike.Filter(metadata={"price": (-next(fresh), 500)})
        ),
    }
    writes = {
        "Add one, and search": changed(lambda: add(f"new {next(fresh)}")),
        "Replace one, and search": changed(lambda: add(next(names))),
        "Remove one, and search": changed(lambda: index.remove(next(names))),
        "Replace one, and search with a filter": changed(
            lambda: add(next(names)), partial(filtered, 0.1)
        ),
    }
    plain = "A search by `combined`"
    times = race({plain: search, **reads}, rounds=15) | race(writes, rounds=15)
    return [
        [name, f"{taken * 1e3:.1f}", f"{taken / times[plain]:.1f}x"]
        for name, taken in times.items()
    ]


def under_load(index, duration=60):
    """16 clients search while 4 add, replace and remove."""
    files = []
    for _, pixels in crops(range(10**7, 10**7 + 500)):
        Image.fromarray(pixels).save(stream := io.BytesIO(), "JPEG")
        files.append(stream.getvalue())
    command = [COMMAND, "serve", "--no-browser", "--port", "0", "--index", index.path]
    environment, expected = os.environ | {"LOOKALIKE_TOKEN": "t"}, {}
    server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment)
    address = server.stdout.readline().partition("?")[0] + "api"
    options = {"headers": {"Authorization": "Bearer t"}, "timeout": 60, "trust_env": False}

    def ask(client, chance, _):
        where = {"where": f"price=..{chance.randrange(1000)}"}
        return client.post("/search/image", params=where, content=chance.choice(files))

    def write(client, chance, number):
        name, price = f"live-{number}-{chance.randrange(50)}", chance.random()
        if name in expected and price < 0.3:
            del expected[name]
            return client.delete(f"/named/{name}")
        expected[name] = price
        priced = {"metadata": f'{{"price": {price}}}'}
        return client.put(f"/named/{name}", params=priced, content=chance.choice(files))

    def work(number):
        chance, outcomes = random.Random(number), []
        with httpx2.Client(base_url=address, **options) as client:
            while time.monotonic() < end:
                outcomes.append((write if number < 4 else ask)(client, chance, number).is_success)
        return outcomes

    with server, ThreadPoolExecutor(20) as pool:
        try:
            end, process, peaks = time.monotonic() + duration, psutil.Process(server.pid), []
            results = pool.map(work, range(20))
            for _ in range(4):
                time.sleep(duration / 4)
                memory = process.memory_info()
                peaks.append(f"{(memory.rss - getattr(memory, 'shared', 0)) >> 20}")
            outcomes = list(results)
        finally:
            server.kill()
    stored = {each.path: each.metadata["price"] for each in index if each.path.startswith("live")}
    counts = (sum(map(len, each)) for each in (outcomes[4:], outcomes[:4]))
    errors = sum(each.count(False) for each in outcomes)
    return [*counts, errors, len(set(stored.items()) ^ set(expected.items())), ", ".join(peaks)]


def main(size=1_000_000):
    with tempfile.TemporaryDirectory() as home, lookalike.Index(home) as index:
        grow(index, size // 10)
        headings = [f"Searches of {size // 10:,}", "Writes", "Errors", "Lost", "MiB by quarter"]
        print_table(headings, [under_load(index)])
        grow(index, size)
        print_table([f"At {size:,}", "ms", "Over a search"], one_at_a_time(index))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", nargs="?", type=int, default=1_000_000)
    main(**vars(parser.parse_args()))
