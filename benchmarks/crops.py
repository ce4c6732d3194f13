"""Large collections of varied crops of the test pictures, built once and kept.

Describing a million takes hours. So the first segment's crops are real, and each further segment
holds their values again under other names and hashes. A scan then reads as much of each segment as
of a real one, and the 20th hit lies at the same quantile of the distances.
"""

import itertools
import os
import shutil
import sys
from pathlib import Path
from random import Random

import numpy as np
import platformdirs
import xxhash
from PIL import Image

import lookalike
from benchmarks.measuring import pictures
from lookalike.images.decode import LOADER_VERSION, Facts
from lookalike.indexing.named import put_named
from lookalike.store.editor import PictureRow
from lookalike.store.segments import SEGMENT_BITS

SIZES = [
    int(size)
    for size in os.environ.get("LOOKALIKE_BENCHMARK_SIZES", "10000,100000,1000000").split(",")
]
HOME = Path(
    os.environ.get("LOOKALIKE_BENCHMARK_HOME")
    or platformdirs.user_cache_path("lookalike-benchmarks")
)
SIDE = 128
REAL = 1 << SEGMENT_BITS
SEARCHED = "look,cld,frcfe,ehd,csd,scd,htd,gla,palette,grid"
_HELD_OUT_EVERY = 20


def sources(held_out=False):
    """The pictures that the crops come from, or those that none comes from."""
    paths = [path for name in ("wang", "corel", "holidays") for path in pictures(name)]
    return [
        path for number, path in enumerate(paths) if (number % _HELD_OUT_EVERY == 0) == held_out
    ]


def crops(numbers):
    """(name, pixels) pairs. A number always gives the same crop, mirroring, light and tint."""
    originals = [Image.fromarray(lookalike.load_image(path)) for path in sources()]
    for number in numbers:
        dice = Random(number)
        original = dice.choice(originals)
        width, height = (side * dice.uniform(0.3, 1) for side in original.size)
        left, top = (
            dice.uniform(0, original.width - width),
            dice.uniform(0, original.height - height),
        )
        crop = original.resize(
            (SIDE, SIDE), Image.Resampling.BILINEAR, (left, top, left + width, top + height)
        )
        gains = dice.uniform(0.75, 1.25) * np.array([dice.uniform(0.9, 1.1) for _ in range(3)])
        curves = 255 * (np.arange(256) / 255 * gains[:, None]) ** dice.uniform(0.8, 1.25)
        pixels = np.asarray(crop.point(curves.clip(0, 255).astype(np.uint8).ravel().tolist()))
        yield f"crop-{number}", pixels[:, :: dice.choice((1, -1))]


def repeat(index, numbers):
    for batch in itertools.batched(numbers, 8192, strict=False):
        with index.editor() as editor:
            stored = list(editor.stored)
            values = editor.descriptions_of([number % REAL + 1 for number in batch], stored)
            named = [
                (
                    name := b"crop-%d" % number,
                    PictureRow(
                        xxhash.xxh3_128_digest(name),
                        Facts(SIDE, SIDE),
                        dict(zip(stored, values[number % REAL + 1], strict=True)),
                    ),
                )
                for number in batch
            ]
            put_named(editor, named, LOADER_VERSION, lookalike.Report())


def collection(size):
    """The folder of an index of `size` crops. An interrupted build goes on where it stopped."""
    folder = HOME / str(size)
    smaller = [each for each in SIZES if each < size]
    if smaller and not folder.exists():
        shutil.copytree(collection(max(smaller)), HOME / "draft", dirs_exist_ok=True)
        (HOME / "draft").rename(folder)
    with lookalike.Index(folder) as index:
        if (built := len(index)) < size:
            print(f"Building {folder} from {built:,} on.", file=sys.stderr, flush=True)
            real = crops(range(built, min(size, REAL)))
            index.add_images(real, descriptors=SEARCHED, thumbnails=False)
            repeat(index, range(max(built, REAL), size))
    return folder


if __name__ == "__main__":
    collection(max(SIZES))
