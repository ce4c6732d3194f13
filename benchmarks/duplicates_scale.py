"""`duplicates` and `copies` in a large collection of files, beside release 0.1.0."""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import lookalike
from benchmarks.crops import HOME
from benchmarks.duplicates import save_edits, sources_of
from benchmarks.edits import HEAVY_EDITS
from benchmarks.measuring import COMMAND, DATA, first_release, pictures, print_table, seconds

_SIDE = 128
# A process inherits its parent's peak, so a small one has to start the command.
_WITH_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stderr=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def save_varied(folder, count):
    """Different pictures: each a blend of two random parts of Corel's photographs."""
    photos = [Image.open(path).convert("RGB") for path in pictures("corel")]
    chance = random.Random(folder.name)

    def part():
        photo = chance.choice(photos)
        side = min(photo.size) * chance.uniform(0.4, 1)
        left, top = (chance.uniform(0, room - side) for room in photo.size)
        return photo.resize((_SIDE, _SIDE), Image.BILINEAR, (left, top, left + side, top + side))

    for number in range(count):
        (album := folder / str(number // 1000)).mkdir(parents=True, exist_ok=True)
        Image.blend(part(), part(), 0.5).save(album / f"{number}.jpg", quality=85)


def save_nearly_identical(folder, count):
    noise = np.random.default_rng(0)
    pixels = np.asarray(Image.open(DATA / "coco/000000391895.jpg").reduce(3), np.int16)
    for number in range(count):
        noisy = (pixels + noise.integers(-6, 7, pixels.shape)).clip(0, 255).astype(np.uint8)
        Image.fromarray(noisy).save(folder / f"{number}.jpg", quality=60 + number % 36)


class Release:
    """One release's index of the collection: the blends, with Wang, Corel and Holidays."""

    def __init__(self, index, folders, environment):
        self.index, self._environment = index, environment
        self.run("index", *folders)
        self.run("duplicates", folders[1])  # Compiles, and builds the scan columns.

    def run(self, *arguments):
        command = [sys.executable, "-c", _WITH_PEAK, COMMAND, *arguments, "--index", self.index]
        return subprocess.check_output(command, env=self._environment)

    def duplicates(self, *, remembers=False):
        """Seconds, peak MiB, groups, and the size of the largest."""
        if not remembers:
            shutil.rmtree(self.index / "comparisons", ignore_errors=True)
        start = time.perf_counter()
        *document, peak = self.run("duplicates", "--json").splitlines()
        taken = time.perf_counter() - start
        sizes = [len(group["paths"]) for group in json.loads(b"".join(document))]
        peak = int(peak) / (2**20 if sys.platform == "darwin" else 2**10)
        return taken, peak, len(sizes), max(sizes, default=0)


def row(name, ours, theirs):
    (taken, peak, *groups), baseline = ours, theirs[0]
    return [
        name,
        f"{taken:.1f}",
        f"{baseline:.1f}",
        f"{taken / baseline:.2f}x",
        f"{peak:.0f}",
        *groups,
    ]


def grouping(ours, theirs, more, size):
    yield row("The first run", first := ours.duplicates(), theirs.duplicates())
    for name, count, save in (
        ("Again after adding {:,}, over the first run", 100, save_varied),
        ("With {:,} nearly identical files", size // 20, save_nearly_identical),
    ):
        more.mkdir()
        save(more, count)
        for release in (ours, theirs):
            release.run("index", more)
        if save is save_varied:
            yield row(name.format(count), ours.duplicates(remembers=True), first)
        else:
            yield row(name.format(count), ours.duplicates(), theirs.duplicates())
        for release in (ours, theirs):
            release.run("forget", more)
        shutil.rmtree(more)


def tracing(index, more):
    for name, edit in HEAVY_EDITS.items():
        sources = save_edits(more, edit, sources_of("odd")[::4], f"copies {name}")
        found, ours, search = {}, [], []
        for query in sources:
            search.append(seconds(partial(index.search, query)))
            start = time.perf_counter()
            found[query] = [copy.path for copy in index.copies_of(query)]
            ours.append(time.perf_counter() - start)
        true = sum(sources[query] in paths for query, paths in found.items())
        shares = true / len(sources), true / max(1, sum(map(len, found.values())))
        taken = np.median(ours)
        yield [
            name,
            *(f"{share:.3f}" for share in shares),
            f"{taken * 1e3:.0f}",
            f"{taken / np.median(search):.1f}x",
        ]
        shutil.rmtree(more)


def main(size=100_000):
    home = Path(HOME).resolve() / f"files-{size}"
    sets, more = [DATA / name for name in ("wang", "corel", "holidays")], home / "more"
    shutil.rmtree(more, ignore_errors=True)
    if not (home / "blends").exists():
        save_varied(home / "blends", size - sum(len(pictures(each.name)) for each in sets))
    ours = Release(home / "index", [home / "blends", *sets], os.environ)
    theirs = Release(home / "old-index", [home / "blends", *sets], first_release(home))
    headings = [
        f"`duplicates` on {size:,}",
        "Seconds",
        "0.1.0",
        "Ratio",
        "Peak MiB",
        "Groups",
        "Largest",
    ]
    print_table(headings, grouping(ours, theirs, more, size))
    with lookalike.Index(ours.index) as index:
        headings = [f"`copies` among {size:,}", "Recall", "Precision", "ms", "Over `combined`"]
        print_table(headings, tracing(index, more))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", nargs="?", type=int, default=100_000)
    main(**vars(parser.parse_args()))
