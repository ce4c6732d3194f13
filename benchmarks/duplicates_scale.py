"""Time and peak memory of `lookalike duplicates` as the collection grows, also with crowds."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

import lookalike
from benchmarks.measuring import COMMAND, pictures, print_table

_SIDE = 128
# A process inherits its parent's peak, so a small one has to start the command.
_WITH_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stderr=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def varied(photos, count):
    """Different pictures: each a blend of two random parts of photographs."""
    chance = random.Random(0)

    def part():
        photo = chance.choice(photos)
        side = min(photo.size) * chance.uniform(0.4, 1)
        left, top = (chance.uniform(0, room - side) for room in photo.size)
        return photo.resize((_SIDE, _SIDE), Image.BILINEAR, (left, top, left + side, top + side))

    return ((f"varied {number}", Image.blend(part(), part(), 0.5)) for number in range(count))


def save_identical(photo, folder, count):
    photo.save(folder / "0.jpg")
    for number in range(1, count):
        (folder / f"{number}.jpg").write_bytes((folder / "0.jpg").read_bytes())


def save_nearly_identical(photo, folder, count):
    noise, pixels = np.random.default_rng(0), np.asarray(photo, np.int16)
    for number in range(count):
        noisy = (pixels + noise.integers(-6, 7, pixels.shape)).clip(0, 255).astype(np.uint8)
        Image.fromarray(noisy).save(folder / f"{number}.jpg", quality=60 + number % 36)


def measure(index):
    """One run of the command: seconds, peak MiB, groups, and the size of the largest."""
    command = [COMMAND, "duplicates", "--json", "--index", index]
    start = time.perf_counter()
    output = subprocess.check_output([sys.executable, "-c", _WITH_PEAK, *command])
    seconds = time.perf_counter() - start
    *document, peak = output.splitlines()
    sizes = [len(group["paths"]) for group in json.loads(b"".join(document))]
    peak = int(peak) / (2**20 if sys.platform == "darwin" else 2**10)
    return [f"{seconds:.1f}", f"{peak:.0f}", len(sizes), max(sizes, default=0)]


def rows_at(photos, size):
    """A twentieth of the pictures is the crowd."""
    with tempfile.TemporaryDirectory() as home, lookalike.Index(f"{home}/index") as index:
        index.add_images(varied(photos, size - size // 20), descriptors="miniature")
        measure(index.path)  # Compiles, and builds the scan columns.
        yield [f"{len(index):,} varied", *measure(index.path)]
        for name, save in (("identical", save_identical), ("nearly so", save_nearly_identical)):
            folder = Path(home, name)
            folder.mkdir()
            save(photos[0], folder, size // 20)
            index.add(folder)
            yield [f"{len(index):,}, of which {size // 20:,} {name}", *measure(index.path)]
            index.remove(folder)


def main(sizes=(10_000, 100_000), index=None):
    if index:
        with lookalike.Index(index) as opened:
            rows = [[f"{len(opened):,} in {index}", *measure(index)]]
    else:
        photos = [Image.open(path).convert("RGB").reduce(2) for path in pictures("wang")]
        rows = [row for size in sizes for row in rows_at(photos, size)]
    print_table(["Pictures", "Seconds", "Peak MiB", "Groups", "Largest group"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[10_000, 100_000])
    parser.add_argument("--index", help="measure an existing index instead")
    main(**vars(parser.parse_args()))
