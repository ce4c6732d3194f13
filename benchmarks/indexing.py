"""`Index.add` from file to commit, against decoding alone."""

import tempfile
from functools import partial

import numpy as np
from PIL import Image

import lookalike
from benchmarks.measuring import DATA, on_each, pictures, pillow_decode, print_table, race

THREE = "frcfe,cld,ehd"


def build(folder, descriptors, workers):
    with tempfile.TemporaryDirectory() as home, lookalike.Index(home) as index:
        index.add(folder, descriptors=descriptors, workers=workers)


def draft_decode(path):
    """Pillow's decoding at the least scale that keeps 384 pixels on the long side."""
    with Image.open(path) as image:
        image.draft("RGB", tuple(side * 384 // max(image.size) for side in image.size))
        return np.asarray(image.convert("RGB"))


def main():
    rows = []
    for name, decode in (
        ("wang", pillow_decode),
        ("holidays", pillow_decode),
        ("camera", draft_decode),
    ):
        paths = pictures(name)
        runs = [(descriptors, workers) for descriptors in (THREE, "default") for workers in (1, 2)]
        times = race(
            {
                "decode": on_each(decode, paths),
                **{run: partial(build, DATA / name, *run) for run in runs},
            }
        )
        for descriptors in (THREE, "default"):
            one, two = times[descriptors, 1], times[descriptors, 2]
            rows.append(
                [
                    name,
                    f"`{descriptors}`",
                    f"{one / times['decode']:.2f}",
                    f"{one / two:.2f}x",
                    f"{len(paths) / two:,.0f}",
                ]
            )
    print_table(
        ["Set", "Descriptors", "One worker, over decoding", "Gain from two", "Pictures a second"],
        rows,
    )
