"""Pictures with enough detail to be told apart, as photographs have."""

import numpy as np
import pytest
from PIL import Image


def photo(seed, size=(300, 200)):
    noise = np.random.default_rng(seed)
    layers = [
        Image.fromarray(noise.integers(0, 256, (cells, cells * 3 // 2, 3), np.uint8))
        for cells in (2, 4, 8, 16, 64)
    ]
    total = sum(np.asarray(layer.resize(size, Image.BICUBIC), float) for layer in layers)
    return Image.fromarray((total * 0.3 - 70).clip(0, 255).astype(np.uint8))


def names(groups):
    return [[path.rpartition("/")[2] for path in group.paths] for group in groups]


@pytest.fixture
def folder(tmp_path):
    """Three different pictures: 0.png to 2.png."""
    folder = tmp_path.resolve() / "pictures"
    folder.mkdir()
    for seed in range(3):
        photo(seed).save(folder / f"{seed}.png")
    return folder


@pytest.fixture
def find(index, folder):
    """Brings the index up to date with the folder, and returns its groups."""

    def find(**options):
        index.add(folder, descriptors="miniature")
        return index.duplicates(**options)

    return find
