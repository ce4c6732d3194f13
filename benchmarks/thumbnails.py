"""What it costs in ranking and in finding copies to index a HEIC file by its thumbnail."""

import contextlib
import itertools
import os
import random
import shutil
import tempfile
from pathlib import Path
from unittest import mock

import pillow_heif
from PIL import Image

import lookalike
from benchmarks.crops import HOME
from benchmarks.edits import EDITS, HEAVY_EDITS
from benchmarks.measuring import pictures, print_table

METHODS = ["combined", "frcfe", "cld", "ehd", "csd"]
QUALITY = 48
"""At which the iPhone's photo in the test data gets a thumbnail of its own one's length."""


def as_heic(path):
    """Twice as large, with a thumbnail as an iPhone's. Made once, and kept."""
    target = HOME / "heic" / path.parent.name / f"{path.stem}.heic"
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        image = Image.open(path).convert("RGB")
        large = image.resize((2 * image.width, 2 * image.height), Image.Resampling.LANCZOS)
        pillow_heif.from_pillow(large).save(
            target, quality=QUALITY, thumbnails=[320], enc_params={"preset": "ultrafast"}
        )
    return target


def both_ways(measure):
    """With the whole pictures decoded, and then their thumbnails."""

    def keep_the_picture(image, bound):
        """A mock would keep every image that it was called with."""

    whole = mock.patch("lookalike.images.decode.choose_thumbnail", keep_the_picture)
    for way in (whole, contextlib.nullcontext()):
        with way, tempfile.TemporaryDirectory() as home, mock.patch.dict(os.environ):
            os.environ["XDG_CACHE_HOME"] = home
            yield measure(Path(home).resolve())


def mean_precisions(files):
    def measure(home):
        (home / "set").mkdir()
        for file in files:
            shutil.copy(file, home / "set")
        truth = {file.name: str(int(file.stem) // 100) for file in files}
        return [row["map"] for row in lookalike.evaluate(home / "set", truth, METHODS).to_list()]

    return both_ways(measure)


def recalls(originals):
    """Each picture has a JPEG copy, with the next of the edits."""

    def measure(home):
        (home / "set").mkdir()
        for path, edit in zip(originals, itertools.cycle((EDITS | HEAVY_EDITS).values())):
            shutil.copy(as_heic(path), home / "set")
            edited = edit(Image.open(path).convert("RGB"), random.Random(path.name))
            edited.save(home / "set" / path.name, quality=90)
        with lookalike.Index(home / "index") as index:
            index.add(home / "set")
            groups = [{Path(path).stem for path in group.paths} for group in index.duplicates()]
        return sum(len(group) == 1 for group in groups) / len(originals)

    return both_ways(measure)


def main():
    rows = []
    for name, paths in (
        ("Holidays", pictures("holidays")),
        ("Half of Wang", pictures("wang")[::2]),
    ):
        mixed = [as_heic(path) if at % 2 else path for at, path in enumerate(paths)]
        for kind, files in (("all HEIC", list(map(as_heic, paths))), ("every other", mixed)):
            pairs = zip(*mean_precisions(files), strict=True)
            rows.append([f"{name}, {kind}", *("{:.3f}, {:.3f}".format(*pair) for pair in pairs)])
    print_table(["mAP by the picture, by the thumbnail", *(f"`{m}`" for m in METHODS)], rows)
    print("Copies found: {:.3f}, {:.3f}".format(*recalls(pictures("wang")[::2])))
