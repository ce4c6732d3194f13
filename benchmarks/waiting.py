"""Where users wait, against 0.1.0: phone photos, the first run, and a search's fixed cost."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.measuring import DATA, first_release, pictures, print_table, seconds

INDEXING = """
import sys, tempfile, time, lookalike

def once():
    with tempfile.TemporaryDirectory() as home, lookalike.Index(home) as index:
        start = time.perf_counter()
        added = index.add(sys.argv[1], workers=1).added
        return (time.perf_counter() - start) / added

print([[once() for _ in range(3)][-1]])
"""
# On 50 pictures by Color Layout, the scan itself takes next to nothing.
SEARCHING = """
import statistics, sys, tempfile, time, lookalike

def median(search, queries):
    times = []
    for query in queries * 40:
        start = time.perf_counter()
        search(query)
        times.append(time.perf_counter() - start)
    return statistics.median(times)

with tempfile.TemporaryDirectory() as home, lookalike.Index(home) as index:
    index.add(sys.argv[1], descriptors="cld")
    entries = list(index.entries())
    values = [lookalike.describe(entry.path, "cld") for entry in entries]
    search = lambda query: index.search(query, 20, "cld")
    paths = lambda query: [hit.path for hit in search(query)]
    print([median(search, values), median(paths, values), median(search, entries)])
"""


def copies(file, folder, count=20):
    """With a byte of their own at the end, so that each is decoded."""
    folder.mkdir()
    for number in range(count):
        tail = (9).to_bytes(4) + b"free" + bytes([number])
        (folder / f"{number}{file.suffix}").write_bytes(file.read_bytes() + tail)
    return folder


def printed(script, folder, environment):
    return json.loads(
        subprocess.check_output([sys.executable, "-c", script, folder], env=environment)
    )


def first_search(folder, environment):
    with tempfile.TemporaryDirectory() as home:
        cold = environment | {
            "NUMBA_CACHE_DIR": f"{home}/cache",
            "LOOKALIKE_INDEX": f"{home}/index",
        }
        command = [
            sys.executable,
            "-m",
            "lookalike",
            "search",
            min(folder.iterdir()),
            "--in",
            folder,
        ]
        return [
            seconds(partial(subprocess.run, command, env=cold, capture_output=True, check=True))
        ]


def main(rounds=3):
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        releases = [first_release(home), dict(os.environ)]
        (few := home / "few").mkdir()
        for path in pictures("wang")[::20]:
            (few / path.name).write_bytes(path.read_bytes())
        heic = copies(DATA / "formats/heic/arrow.heic", home / "heic", 10)
        progressive = copies(DATA / "camera/lake-sherburne.jpg", home / "progressive", 10)
        works = {
            ("Indexing an iPhone's HEIC",): partial(printed, INDEXING, heic),
            ("Indexing a progressive camera JPEG",): partial(printed, INDEXING, progressive),
            ("Indexing a picture of Wang",): partial(printed, INDEXING, few),
            (
                "A search's fixed cost",
                "The same, and reading 20 paths",
                "The same, by an entry",
            ): partial(printed, SEARCHING, few),
            ("The first `search --in` of 50 pictures, on all cores",): partial(first_search, few),
        }
        rows = []
        for names, work in works.items():
            turns = [[work(release) for release in releases] for _ in range(rounds)]
            for at, label in enumerate(names):
                old, new = (statistics.median(turn[side][at] for turn in turns) for side in (0, 1))
                rows.append([label, f"{new * 1e3:,.3f}", f"{old * 1e3:,.3f}", f"{old / new:.1f}x"])
    print_table(["Work", "ms", "0.1.0", "Speed"], rows)
