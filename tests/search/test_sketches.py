"""Search by sketch."""

import numpy as np
import pytest
from PIL import Image

import lookalike
from benchmarks.asking import sketch_ranks
from tests.search.bands import banded


def test_transparent_parts_of_a_sketch_mean_anything(index, tmp_path):
    pictures = {
        "left": banded(red=50, blue=50),
        "right": banded(blue=50, red=50),
        "white": banded(orange=50, white=50),
    }
    index.add_images(pictures.items(), descriptors="grid")
    for hidden in ("white", "blue", "black"):
        painting = np.dstack(
            [banded(red=50, **{hidden: 50}), np.repeat([[255, 0]], 50, axis=1).repeat(60, 0)]
        ).astype(np.uint8)
        Image.fromarray(painting).save(tmp_path / "sketch.png")
        for sketch in (painting, tmp_path / "sketch.png"):
            hits = index.search_sketch(sketch)
            assert ([hit.path for hit in hits], hits[0].distance) == (["left", "white", "right"], 0)


def test_a_blank_sketch_is_refused(scene_index):
    with pytest.raises(lookalike.UsageError, match="blank"):
        scene_index.search_sketch(np.zeros((40, 40, 4), np.uint8))


def test_rough_paintings_find_their_sources(wang_index, data):
    assert np.mean(sketch_ranks(wang_index, sorted((data / "wang").iterdir())[::5]) <= 10) >= 0.85
