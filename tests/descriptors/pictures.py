"""Pictures to test with."""

import numpy as np
from hypothesis import strategies as st

from lookalike.descriptors import parse_descriptor


def flat(color, rows=40, columns=60):
    return np.full((rows, columns, 3), color, np.uint8)


def bands(*colors_and_widths, rows=20):
    return np.hstack([flat(color, rows, width) for color, width in colors_and_widths])


def patchwork(seed, rows, columns, patch=7, noise=12):
    """Squares of random colours under noise: edges, textures and areas all at once."""
    random = np.random.default_rng(seed)
    squares = random.integers(0, 256, (rows // patch + 1, columns // patch + 1, 3), np.int16)
    picture = squares[np.arange(rows) // patch][:, np.arange(columns) // patch]
    picture += random.integers(-noise, noise + 1, picture.shape, np.int16)
    return picture.clip(0, 255).astype(np.uint8)


def pictures(least=1, most=100):
    side = st.integers(least, most)
    patch, noise = st.sampled_from([1, 3, 7, 20, 45]), st.sampled_from([0, 4, 30])
    return st.builds(patchwork, st.integers(0, 10**6), side, side, patch, noise)


def every_color():
    """All 2^24 colours, as 256 pictures of 256x256."""
    for red in range(256):
        picture = np.empty((256, 256, 3), np.uint8)
        picture[..., 0] = red
        picture[..., 1], picture[..., 2] = np.indices((256, 256))
        picture.flags.writeable = False
        yield picture


def from_fields(key, fields):
    descriptor = parse_descriptor(key)
    return descriptor.wrap(descriptor.from_fields(fields))
