"""Words, copies, the clean-up, metadata and the page, through each interface, small and large.

The first 1,000 files are Corel's photographs. Describing more is not timed here, so each further
file is one of them with an ending of its own, and values that are like no other's. One in a hundred
has an exact copy. `meaning` is random, and the words go through the real model.
"""

import itertools
import os
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import numpy as np
import xxhash
from PIL import Image

import lookalike
from benchmarks.crops import HOME
from benchmarks.measuring import COMMAND, pictures, print_table, race, seconds
from benchmarks.serving import serving
from benchmarks.shop import fields
from lookalike.descriptors.meaning import DIMENSIONS, Meaning
from lookalike.descriptors.miniature import DTYPE
from lookalike.images.decode import LOADER_VERSION, Facts
from lookalike.sources.files import stamp_of
from lookalike.store import metadata
from lookalike.store.editor import EntryRow, PictureRow

REAL, A_FOLDER = 1000, 1000
SIZES = (1000, 100_000)


def collection(size):
    """The folder of an index, and that of its files."""
    home, sources = HOME / f"features-{size}", pictures("corel")[::2][:REAL]
    files = home / "files"
    if not (home / "done").exists():
        (files / "0").mkdir(parents=True, exist_ok=True)
        for number, source in enumerate(sources):
            (files / f"0/{number}.jpg").write_bytes(source.read_bytes())
        with lookalike.Index(home / "index") as index:
            index.add(files, descriptors="default,meaning", fill=False)
            for start in range(REAL, size, A_FOLDER):
                add_unlike(index, files / str(start), sources)
            label(index)
            for entry in index.browse(size)[::100]:
                with open(entry.path, "rb") as file, open(f"{entry.path}.copy.jpg", "wb") as copy:
                    copy.write(file.read())
            index.add(files)
        (home / "done").touch()
    return home / "index", files


def add_unlike(index, folder, sources):
    folder.mkdir(exist_ok=True)
    chance, rows, stamps = np.random.default_rng(int(folder.name)), [], []
    with index.editor() as editor:
        stored = [each for each in editor.stored if each[0] != "meaning"]
        real = list(editor.descriptions_of(list(range(1, REAL + 1)), stored).values())
        for number, source in enumerate(sources):
            data, path = source.read_bytes() + folder.name.encode(), folder / f"{number}.jpg"
            path.write_bytes(data)
            values = dict(zip(stored, real[number % len(real)], strict=True))
            for key in stored:
                if key[0] == "landmarks":  # The same places, with other codes.
                    marks = np.frombuffer(values[key], np.int64)
                    flips = chance.integers(1 << 38, size=len(marks)) * (marks != 0)
                    values[key] = (marks ^ flips).tobytes()
                elif key[0] == "miniature":
                    values[key] = shuffled(values[key], chance)
            rows.append(PictureRow(xxhash.xxh3_128_digest(data), Facts(192, 128, "jpeg"), values))
            stamps.append((path.name.encode(), stamp_of(path.stat())))
        ids = editor.put_pictures(rows, LOADER_VERSION)
        place = editor.put_folder(editor.roots()[0], folder.name.encode(), is_anchor=False)
        editor.put_entries(
            [
                EntryRow(place, name, stamp, ids[row.content_hash])
                for (name, stamp), row in zip(stamps, rows, strict=True)
            ]
        )


def shuffled(miniature, chance):
    record = np.frombuffer(miniature, DTYPE).copy()
    for name in DTYPE.names:
        if record[name].size > 100:
            record[name] = chance.permutation(record[name].ravel()).reshape(record[name].shape)
    return record.tobytes()


def label(index):
    chance = np.random.default_rng(0)
    for entries in itertools.batched(index.browse(10**9), 10_000, strict=False):
        vectors = chance.integers(-40, 41, (len(entries), DIMENSIONS), np.int8)
        with index.editor() as editor:
            values = [(e.content_hash, v.tobytes()) for e, v in zip(entries, vectors, strict=True)]
            editor.put_values(Meaning().using(editor.models).versioned, values)
            metadata.replace(
                editor.connection, [(e.id, fields(random.Random(e.id))) for e in entries]
            )


def ways(index, client, folder, crop):
    """For each feature: through the library, the command and HTTP."""
    fresh, first = itertools.count(1), index.browse(1)[0]

    def command(*arguments):
        whole = [COMMAND, *arguments, "--index", folder]
        return partial(
            subprocess.run, whole, capture_output=True, check=True, stdin=subprocess.DEVNULL
        )

    def filtered():
        return lookalike.Filter(metadata={"price": (next(fresh), 500), "tags": "sale"})

    def conditions():
        return {"price": [next(fresh), 500], "tags": "sale"}

    return {
        "Words": (
            lambda: [hit.path for hit in index.search_text(f"{next(fresh)} red buses")],
            command("search", "--text", "a red bus"),
            lambda: client.ask("search", {"text": f"{next(fresh)} red buses"}),
        ),
        "`copies`": (
            partial(index.copies_of, crop),
            command("copies", crop),
            partial(client.fetch, "copies/image", crop.read_bytes()),
        ),
        "The plan of `clean`": (
            index.plan_clean_up,
            command("clean", "--json"),
            partial(client.ask, "cleanup"),
        ),
        "A search with a new metadata filter": (
            lambda: [hit.path for hit in index.search(first, where=filtered())],
            command("search", first.path, "--where", "price=1..500", "--where", "tags=sale"),
            lambda: client.ask("search", {"picture": first.id, "metadata": conditions()}),
        ),
        "Counts of 100 brands": (
            partial(index.facets, "brand"),
            command("facets", "brand"),
            partial(client.ask, "facets/brand"),
        ),
        "Set metadata, and count again": (
            lambda: (index.set_metadata(first, {"brand": f"{next(fresh)}"}), index.facets("brand")),
            None,
            lambda: (
                client.ask(f"pictures/{first.id}/metadata", {"brand": f"{next(fresh)}"}, "PATCH"),
                client.ask("facets/brand"),
            ),
        ),
        "What the page's first screen asks for": (
            lambda: (index.info(), index.browse(100), index.census()),
            command("info"),
            lambda: [
                client.ask(each) for each in ("indexing", "info", "pictures?limit=100", "census")
            ],
        ),
    }


def thumbnails(index, connect):
    """Forty that the server has not made yet, as a browser asks for them: six at a time."""

    def fetch(entries):
        with closing(connect()) as client:
            return [client.fetch(f"pictures/{each.id}/thumbnail") for each in entries]

    for cached in (index.path / "thumbnails").glob("*"):
        cached.unlink()
    entries = index.browse(40, offset=len(index) // 2)
    with ThreadPoolExecutor(6) as pool:
        return seconds(lambda: list(pool.map(fetch, (entries[at::6] for at in range(6)))))


def measured(size, rounds):
    folder, files = collection(size)
    with Image.open(files / "0/7.jpg") as image:
        image.crop((20, 10, image.width - 10, image.height - 10)).save(
            crop := folder.parent / "q.png"
        )
    with (
        lookalike.Index(folder) as index,
        serving(folder) as (_, connect),
        closing(connect()) as client,
    ):
        assert [os.path.basename(copy.path) for copy in index.copies_of(crop)] == ["7.jpg"]
        while client.ask("indexing")["folder"]:
            time.sleep(0.2)

        def anew(way):
            client.close()  # The server drops a connection that has waited for a command.
            way()

        times = {
            name: race({at: partial(anew, way) for at, way in enumerate(three) if way}, rounds)
            for name, three in ways(index, client, folder, crop).items()
        }
        return times | {"40 new thumbnails": {2: thumbnails(index, connect)}}


def main(rounds=3):
    by_size = [measured(size, rounds) for size in SIZES]
    print_table(
        ["ms, at {:,}; {:,}".format(*SIZES), "Library", "Command", "HTTP"],
        [
            [
                name,
                *(
                    "; ".join(f"{t[name][at] * 1e3:,.0f}" for t in by_size if at in t[name])
                    for at in range(3)
                ),
            ]
            for name in by_size[0]
        ],
    )
