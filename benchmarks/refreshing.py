"""A run over an unchanged folder, against a bare walk that calls `stat` on every file."""

import os
import tempfile
from pathlib import Path

from PIL import Image

import lookalike
from benchmarks.measuring import print_table, race


def make_library(folder, files, files_a_folder):
    """Tiny JPEGs, each with bytes of its own."""
    Image.new("RGB", (16, 16), "teal").save(folder / "first.jpg")
    data = (folder / "first.jpg").read_bytes()
    for number in range(1, files):
        album = folder / f"{number // files_a_folder // 50}/{number // files_a_folder}"
        album.mkdir(parents=True, exist_ok=True)
        (album / f"IMG_{number:07}.jpg").write_bytes(data + number.to_bytes(4))


def bare_walk(folder):
    with os.scandir(folder) as entries:
        for entry in entries:
            bare_walk(entry.path) if entry.is_dir() else entry.stat()


def measure(files, files_a_folder):
    with tempfile.TemporaryDirectory() as library, tempfile.TemporaryDirectory() as home:
        make_library(Path(library), files, files_a_folder)

        def refresh():
            with lookalike.Index(home) as index:
                return index.add(library, descriptors="cld")

        assert refresh().added == refresh().unchanged == files
        times = race({"walk": lambda: bare_walk(library), "refresh": refresh})
    ratio = times["refresh"] / times["walk"]
    return [f"{files:,}", files_a_folder, f"{times['refresh']:.2f} s", f"{ratio:.2f}x"]


def main(files=100_000):
    print_table(
        ["Files", "In each folder", "Unchanged run", "Over a bare walk"],
        [measure(files, files_a_folder) for files_a_folder in (20, 200, 5000)],
    )
