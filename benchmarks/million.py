"""Exact search in large collections, against Faiss on one thread. See crops.py for the pictures."""

import itertools
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from unittest import mock

import faiss
import numpy as np

import lookalike
from benchmarks import crops
from benchmarks.asking import rough_painting
from benchmarks.measuring import COMMAND, DATA, print_table, race, seconds
from lookalike.search.collection import Collection
from lookalike.search.methods import parse_method

K = 20
NEW_CROPS = range(max(crops.SIZES), max(crops.SIZES) + 500)
FIRST_STAGE = "combined:rerank=off"
DIMENSIONS = {"cld": 12, "frcfe": 38, "ehd": 150, "csd": 256, FIRST_STAGE: 256}
PEAK_MEMORY = """
import pickle, sys, threading, time, lookalike

def own_mib():
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("RssAnon")) / 1024

def watch():
    while True:
        seen.append(own_mib())
        time.sleep(0.005)

seen, pictures = [], pickle.load(sys.stdin.buffer)
renamed = ((f"extra-{n}", pictures[n % 100][n // 1500 :, n // 100 % 15 :]) for n in range(5000))
threading.Thread(target=watch, daemon=True).start()
with lookalike.Index(sys.argv[1]) as index:
    index.add_images(renamed)
    print(max(seen))
    index.remove(*(f"extra-{n}" for n in range(5000)))
"""


def milliseconds(search, queries):
    """The median and the 99th percentile, after one pass that is not counted."""
    for query in queries[:10]:
        search(query)
    return np.percentile([seconds(partial(search, query)) for query in queries], [50, 99]) * 1e3


def shown(times):
    return "{:.2f} / {:.2f}".format(*times)


def faiss_milliseconds(index, method):
    """The faster of the flat and the 8-bit index, holding our own points as bytes."""
    (term,) = parse_method(method).terms
    embedding, dimensions = term.metric.embedding(term.descriptor), DIMENSIONS[method]
    peers = [
        faiss.IndexFlatL2(dimensions),
        faiss.IndexScalarQuantizer(dimensions, faiss.ScalarQuantizer.QT_8bit_direct),
    ]
    with index.snapshot() as snapshot:
        collection = Collection(snapshot, lookalike.Filter(), [term.descriptor])
        for part in (part for part in collection.parts if len(part.rows)):
            points = embedding.points(collection.vectors(part, term))[:, :dimensions].astype(
                np.float32
            )
            points = ((points - points.min()) * (255 / np.ptp(points))).round()
            for peer in peers:
                peer.add(points)
    return min(
        (
            milliseconds(lambda query, peer=peer: peer.search(query[None], K), points[:30])
            for peer in peers
        ),
        key=lambda times: times[0],
    )


def against_faiss(index, values):
    """Table rows, and the times of Faiss's scan of 256 bytes."""
    for path in index.path.glob("*.sqlite3"):  # Into the system's cache: Faiss is in memory too.
        with path.open("rb") as file, open(os.devnull, "wb") as nowhere:
            shutil.copyfileobj(file, nowhere)
    rows = []
    for method in [*DIMENSIONS, "combined"]:
        ours = milliseconds(partial(index.search, k=K, method=method), values)
        if method in DIMENSIONS:
            theirs = faiss_milliseconds(index, method)
        rows.append([f"`{method}`", shown(ours), shown(theirs), f"{theirs[0] / ours[0]:.2f}x"])
    return rows, theirs


def own_colors(path):
    """Common colours, which are harder to rule out than random ones."""
    colors = np.reshape(lookalike.describe(path, "palette").to_dict()["Colors"], (-1, 3))
    return {"#{:02x}{:02x}{:02x}".format(*color): 0.12 for color in colors[:8]}


def other_searches(index, paths, values, scan):
    rng = np.random.default_rng(0)
    colors = [{f"#{rng.integers(1 << 24):06x}": 0.12 for _ in range(8)} for _ in range(40)]
    judged = [(value, [hit.entry for hit in index.search(value)]) for value in values[:40]]
    widths = itertools.count(1)
    ways = {
        "One colour": (index.search_colors, [dict([*each.items()][:1]) for each in colors]),
        "Three colours": (index.search_colors, [dict([*each.items()][:3]) for each in colors]),
        "Eight colours": (index.search_colors, colors),
        "Eight colours of a photograph": (index.search_colors, list(map(own_colors, paths[:40]))),
        "Sketch": (index.search_sketch, [rough_painting(path, rng) for path in paths[:40]]),
        "Feedback on 20": (
            lambda pair: index.search(pair[0], like=pair[1][:10], unlike=pair[1][10:]),
            judged,
        ),
        "A new filter each time": (
            lambda value: index.search(
                value, where=lookalike.Filter(min_width=next(widths), orientation="square")
            ),
            values[:40],
        ),
        **{
            f"`{method}`": (partial(index.search, method=method), values[:20])
            for method in ("scd", "htd", "gla", "cld+ehd", "csd+ehd")
        },
    }
    rows = []
    for name, way in ways.items():
        with mock.patch("lookalike.search.scan.worker_count", return_value=1):
            alone = milliseconds(*way)
        rows.append([name, shown(alone), f"{alone[0] / scan[0]:.2f}x", shown(milliseconds(*way))])
    batch = seconds(lambda: index.search_many(values)) / len(values) * 1e3
    return [*rows, ["`search_many`, a query", "", "", f"{batch:.2f}"]]


def thresholds(index, values):
    rows = []
    for lossy, exact in (
        ("threshold-cld", "cld"),
        ("threshold-ehd", "ehd"),
        ("threshold", "cld+ehd"),
    ):
        found, true = (
            [{hit.path for hit in index.search(value, K, method)} for value in values]
            for method in (lossy, exact)
        )
        recall = np.mean([len(some & every) / K for some, every in zip(found, true, strict=True)])
        times = [
            milliseconds(partial(index.search, method=method), values) for method in (lossy, exact)
        ]
        rows.append([f"`{lossy}`", *map(shown, times), f"{recall:.3f}"])
    return rows


def whole_commands(folder, query):
    with tempfile.TemporaryDirectory() as small:
        with lookalike.Index(small) as index:
            index.add(DATA / "wang")

        def running(home, *arguments):
            return partial(
                subprocess.run,
                [COMMAND, *arguments, "--index", home],
                capture_output=True,
                check=True,
            )

        return [
            [
                f"`{arguments[0]}` command, s",
                *(
                    f"{time:.2f}"
                    for time in race(
                        {home: running(home, *arguments) for home in (small, folder)}
                    ).values()
                ),
            ]
            for arguments in (("search", query), ("info",))
        ]


def add_and_search(folder, query):
    """The median time to add 100 pictures to an open index and search it."""
    pairs, times = list(crops.crops(NEW_CROPS)), []
    with lookalike.Index(folder) as index:
        index.search(query)
        for start in range(0, len(pairs), 100):
            times.append(
                seconds(
                    lambda start=start: (
                        index.add_images(pairs[start : start + 100]),
                        index.search(query),
                    )
                )
            )
        index.remove(*(name for name, _ in pairs))
    return np.median(times)


def main():
    faiss.omp_set_num_threads(1)
    paths = crops.sources(held_out=True)[::2]
    # Queries come described, as Faiss's do. Their sources are not in the collection.
    values = [
        [lookalike.describe(pixels, name) for name in crops.SEARCHED.split(",")]
        for pixels in map(lookalike.load_image, paths)
    ]
    rows = []
    for size in crops.SIZES:
        with lookalike.Index(crops.collection(size)) as index:
            compared, scan = against_faiss(index, values)
            rows += [[f"{size:,}", *row] for row in compared]
    print_table(["Pictures", "Method", "Ours, ms: median / 99%", "Faiss", "Faiss over ours"], rows)

    smallest, largest = (crops.collection(size) for size in (min(crops.SIZES), max(crops.SIZES)))
    with lookalike.Index(largest) as index:
        checks = [
            (value, method)
            for value in values[:3]
            for method in [*DIMENSIONS, "combined", "gla", "grid", "cld+ehd"]
        ]
        same = sum(
            index.search(value, K, method) == index.search(value, 12_000, method)[:K]
            for value, method in checks
        )
        print(f"Equal to the start of an unpruned scan: {same} of {len(checks)} searches.\n")
        print_table(
            [
                "Search",
                "One thread, ms: median / 99%",
                "Over Faiss's scan of 256 bytes",
                "All cores",
            ],
            other_searches(index, paths, values, scan),
        )
        print_table(
            ["Method", "ms: median / 99%", "Exact search", f"Recall of its top {K}"],
            thresholds(index, values[:40]),
        )
        disk = index.info().disk_bytes / len(index) / 1024
        catalogue = (
            sum(path.stat().st_size for path in largest.glob("*.sqlite3*")) / len(index) / 1024
        )
    print_table(["", "On Wang", f"On {max(crops.SIZES):,}"], whole_commands(largest, paths[0]))
    adding = [add_and_search(folder, paths[0]) for folder in (smallest, largest)]
    print(
        f"Adding 100 and searching: {adding[0]:.2f} s on the smallest,"
        f" {adding[1]:.2f} s on the largest."
    )
    print(
        f"Disk a picture: {catalogue:.2f} KiB of catalogue, {disk:.2f} KiB with the scan columns."
    )
    if os.path.exists("/proc/self/status"):
        pictures = pickle.dumps([pixels for _, pixels in crops.crops(NEW_CROPS[:100])])
        peak = float(
            subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, largest], input=pictures)
        )
        print(f"Memory while adding 5,000 to the largest, mapped files aside: {peak:.0f} MiB.")
