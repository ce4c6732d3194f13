"""What the suites share: the data, the clock, the unit D and the tables."""

import io
import os
import platform
import statistics
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

DATA = Path(os.environ.get("LOOKALIKE_TEST_DATA", Path(__file__).parents[2] / "shared/data"))
COMMAND = str(Path(sys.executable).with_name("lookalike"))

# Until it has freed one large block, glibc hands every picture's memory back to the system, and
# Pillow decodes at half its speed. That would flatter every ratio.
bytearray(30 << 20)


def pictures(name):
    """The files of one data set."""
    paths = sorted(path for path in (DATA / name).rglob("*") if path.is_file())
    if not paths:
        sys.exit(f"No pictures in {DATA / name}: set LOOKALIKE_TEST_DATA.")
    return paths


def first_release(home):
    """The environment in which the command and the library are those of 0.1.0."""
    if not (home / "0.1.0").exists():
        archive = subprocess.check_output(
            ["git", "archive", "028e076:src"], cwd=Path(__file__).parents[1]
        )
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(home / "0.1.0")
    return os.environ | {"PYTHONPATH": str(home / "0.1.0")}


def pillow_decode(path):
    """The work that takes one D, on a Wang picture."""
    return np.asarray(Image.open(path).convert("RGB"))


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(contenders, rounds=5):
    """Each contender's median time. They take turns, after a round that is not counted."""
    times = {name: [] for name in contenders}
    for _ in range(rounds + 1):
        for name, work in contenders.items():
            times[name].append(seconds(work))
    return {name: statistics.median(each[1:]) for name, each in times.items()}


def on_each(function, items):
    """A contender that calls a function on every item, and keeps no result."""

    def work():
        for item in items:
            function(item)

    return work


def print_table(headings, rows):
    for row in (headings, ["---"] * len(headings), *rows):
        print(f"| {' | '.join(map(str, row))} |")
    print(flush=True)


def machine():
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    model = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), "")
    return (
        f"{model or platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    )
